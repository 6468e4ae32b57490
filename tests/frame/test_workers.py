import socket

import numpy as np
import pytest

import ancplug
from ancplug.errors import InputError
from ancplug.running.scratch import SpooledRows, scratch_folder
from ancplug.running.workers import Workers

CALLS = []


def row_sum(genotypes, shared, task, threads):
    CALLS.append(task)
    return {"sum": genotypes.counts(slice(task, task + 1))[0].sum() + shared}


def test_saved_work_is_reused_only_for_the_same_data_and_options(simulated, tmp_path):
    def run(genotypes, shared, tasks):
        CALLS.clear()
        workers = Workers(genotypes, jobs=1, checkpoint=tmp_path)
        sums = [r["sum"] for r in workers.map(row_sum, tasks, shared=shared, label="")]
        assert sums == list(genotypes.counts(np.array(tasks))[0].sum(1) + shared)
        return list(CALLS)

    genotypes = simulated[0]
    assert run(genotypes, 0, [1, 3]) == [1, 3]
    assert run(genotypes, 0, [0, 1, 2, 3]) == [0, 2]
    assert run(genotypes, 1, [1]) == [1]
    assert run(genotypes.take(samples=np.arange(50)), 0, [1]) == [1]


def test_processes_keep_the_order_pass_errors_on_and_leave_no_file(simulated, tmp_path):
    def task(genotypes, shared, number, threads):
        if number < 0:
            raise InputError("a negative task")
        return {"calls": genotypes.calls[number : number + 1] + shared}

    genotypes = simulated[0]
    workers = Workers(genotypes, jobs=2)
    with scratch_folder(tmp_path):
        try:
            rows = [r["calls"] for r in workers.map(task, range(40), shared=1, label="")]
            with pytest.raises(InputError, match="negative"):
                list(workers.map(task, [0, -1], shared=1, label=""))
        finally:
            workers.close()
    np.testing.assert_array_equal(np.concatenate(rows), genotypes.calls[:40] + 1)
    assert not list(tmp_path.iterdir())


def test_spooled_rows_read_back_and_take_their_file_with_them(tmp_path):
    matrix = np.arange(12, dtype=np.uint8).reshape(4, 3)
    with scratch_folder(tmp_path):
        spooled = SpooledRows([matrix[:1], matrix[1:]], 3)
    np.testing.assert_array_equal(spooled[np.array([3, 0, 3])], matrix[[3, 0, 3]])
    assert len(list(tmp_path.iterdir())) == 1
    del spooled
    assert not list(tmp_path.iterdir())


def test_a_scheduler_gives_the_same_files(cli, fixtures, tmp_path, contents):
    distributed = pytest.importorskip("distributed")
    command = ("fit", fixtures / "small.bed", "-k", "2-3", "--runs", 2, "--no-report", "-o")
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
    ) as cluster:
        remote = cli(*command, tmp_path / "remote", "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks >= 4
    assert remote.exit_code == cli(*command, tmp_path / "local").exit_code == 0
    assert contents(tmp_path / "remote") == contents(tmp_path / "local")


def test_jobs_below_one_are_refused(simulated):
    with pytest.raises(InputError, match="jobs"):
        ancplug.fit(simulated[0], k=2, jobs=0)


def test_an_absent_scheduler_or_dask_gives_one_message(cli, fixtures, tmp_path, monkeypatch):
    monkeypatch.setattr("ancplug.running.scheduler.WAIT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        run = cli("fit", fixtures / "small", "-k", 2, "--scheduler", address, "-o", tmp_path)
    assert (run.exit_code, run.stderr.count("\n")) == (2, 1)
    assert "scheduler" in run.stderr
