"""Checks on a real cluster of processes."""

import os
import time
import warnings
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import pytest
import xarray as xr
from click.testing import CliRunner

import ancplug
from ancplug import Genotypes, InputError, PluginError, WorkerError, hookimpl
from ancplug.checks.calibrate import scan as calibrate_scan
from ancplug.cli.main import main
from ancplug.running import scratch
from ancplug.running.cluster import ClusterPool
from ancplug.running.workers import Workers
from tests.plugins.installing import ROOT

SMALL = ROOT / "fixtures" / "small.bed"


@dataclass(frozen=True)
class Witness:
    """Leaves a file named for each process that fits."""

    folder: Path

    @hookimpl(wrapper=True)
    def ancplug_fit(self):
        (self.folder / str(os.getpid())).touch()
        return (yield)

    @hookimpl(wrapper=True)
    def ancplug_fit_logistic(self):
        (self.folder / str(os.getpid())).touch()
        return (yield)


CHECKS = {
    "fit": (ancplug.fit, {"k": "2-3", "runs": 3}),
    "holdout": (ancplug.holdout, {"k": "2-5", "folds": 3}),
    "resample": (ancplug.resample, {"k": 3, "replicates": 12}),
    "scan": (ancplug.calibrate, {"pheno": np.arange(60) % 3 == 0, "repeats": 0}),
    "plugins": (ancplug.holdout, {"k": 3, "folds": 3, "fitter": "snmf", "score": "spherical"}),
}


@pytest.mark.parametrize("name", CHECKS)
def test_results_are_those_of_one_process(name, client, tmp_path, monkeypatch):
    # So that these few calls make several tasks, and are held in a scratch file.
    monkeypatch.setattr(calibrate_scan, "batch_cells", lambda samples: 8 * samples)
    monkeypatch.setattr(scratch, "LARGEST_IN_MEMORY", 0)
    check, options = CHECKS[name]
    before = client.cluster.scheduler.n_tasks
    remote = check(SMALL, seed=5, client=client, wrappers=[Witness(tmp_path)], **options)
    xr.testing.assert_identical(remote, check(SMALL, seed=5, jobs=1, **options))
    assert client.cluster.scheduler.n_tasks >= before + 6
    assert {int(file.name) for file in tmp_path.iterdir()} & set(client.run(os.getpid).values())


def test_the_command_line_takes_a_schedulers_address(client, tmp_path):
    def tables(folder, *where):
        command = ["holdout", SMALL, "-k", 2, "--fitter", "snmf", "--no-report", "-o", folder]
        assert CliRunner().invoke(main, list(map(str, [*command, *where]))).exit_code == 0
        return {file.name: file.read_bytes() for file in folder.glob("*.tsv")}

    before = client.cluster.scheduler.n_tasks
    remote = tables(tmp_path / "remote", "--scheduler", client.scheduler.address)
    assert client.cluster.scheduler.n_tasks >= before + 10
    assert "holdout.tsv" in remote
    assert remote == tables(tmp_path / "local", "--jobs", 1)


def count_uses(genotypes, shared, task, threads):
    """Marks the worker's copy of the genotypes, so that a second copy would show."""
    time.sleep(0.05)
    here = os.getpid(), id(genotypes)
    first, vars(genotypes)["used"] = vars(genotypes).get("used") != here, here
    return {"process": os.getpid(), "first": first, "call": genotypes.calls[task : task + 1][0, 0]}


def test_genotypes_are_sent_once_a_worker_and_released(client):
    counted = np.random.default_rng(0).integers(3, size=(2000, 1000))
    genotypes = Genotypes.from_counts(counted, np.full_like(counted, 2))
    with closing(Workers(genotypes, client=client)) as workers:
        answers = list(workers.map(count_uses, range(40), label=""))
    assert [answer["call"] for answer in answers] == list(genotypes.calls[:40, 0])
    copies = sorted(int(answer["process"]) for answer in answers if answer["first"])
    assert copies == sorted(client.run(os.getpid).values())
    deadline = time.monotonic() + 30
    while client.cluster.scheduler.tasks:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_workers_keep_their_genotypes_between_stages(client, simulated):
    """dask's memory manager drops a copy that no task is waiting for."""
    with closing(Workers(simulated[0], client=client)) as workers:
        list(workers.map(count_uses, range(16), label=""))
        time.sleep(client.cluster.scheduler.extensions["amm"].interval + 0.5)
        assert not any(answer["first"] for answer in workers.map(count_uses, range(16), label=""))
    assert client.amm.running()


def test_large_genotypes_raise_no_warning(client):
    counted = np.ones((4000, 4000), np.uint8)
    with (
        closing(Workers(Genotypes.from_counts(counted, counted), client=client)) as workers,
        warnings.catch_warnings(action="error", category=UserWarning),
    ):
        assert [answer["call"] for answer in workers.map(count_uses, [3999], label="")] == [1]


def test_a_plugin_that_the_workers_lack_is_named(client, tmp_path, monkeypatch):
    source = "import ancplug\nclass Fit:\n    @ancplug.hookimpl\n    def ancplug_fit(self): ..."
    (tmp_path / "only_here.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(WorkerError, match=r"No module named 'only_here'.* Install"):
        ancplug.fit(SMALL, k=2, fitter=__import__("only_here").Fit(), client=client)


def test_something_other_than_a_client_is_refused(client):
    with pytest.raises(InputError, match=r"distributed\.Client"):
        ancplug.fit(SMALL, k=2, client=client.scheduler.address)


def test_a_lost_connection_is_one_error(client, simulated):
    second = type(client)(client.scheduler.address, set_as_default=False)
    with closing(Workers(simulated[0], client=second)) as workers:
        answers = workers.map(count_uses, range(40), label="")
        next(answers)
        second.close()
        with pytest.raises(WorkerError, match="lost"):
            list(answers)
    client.amm.start()


def test_workers_that_join_later_are_used(client, simulated):
    """As on Slurm, where jobs leave the queue one by one."""
    client.cluster.scale(0)
    while client.nthreads():
        time.sleep(0.05)
    pool = ClusterPool(client)
    with closing(pool):
        assert pool.size == 1
        client.cluster.scale(2)
        client.wait_for_workers(2)
        assert pool.size == 2


def test_a_plugins_failure_on_a_worker_names_it(client):
    class Faulty:
        @hookimpl
        def ancplug_fit(self):
            raise OSError("no licence")

    with pytest.raises(PluginError, match="'faulty' raised OSError: no licence"):
        ancplug.fit(SMALL, k=2, fitter=Faulty(), client=client)


@dataclass(frozen=True)
class Killer:
    """Kills the worker that it runs in, once five fits have started."""

    folder: Path
    parent: int

    @hookimpl(wrapper=True)
    def ancplug_fit(self, seed):
        (self.folder / f"{seed}.fit").touch()
        if len(list(self.folder.glob("*.fit"))) > 5 and os.getpid() != self.parent:
            with suppress(FileExistsError):
                (self.folder / "killed").touch(exist_ok=False)
                psutil.Process().kill()
        return (yield)


def test_a_worker_killed_part_way_is_survived(client, tmp_path):
    before, options = set(client.run(os.getpid).values()), {"k": 3, "replicates": 20}
    killer = Killer(tmp_path, os.getpid())
    remote = ancplug.resample(SMALL, client=client, wrappers=[killer], **options)
    xr.testing.assert_identical(remote, ancplug.resample(SMALL, jobs=1, **options))
    client.wait_for_workers(2)
    assert len(before - set(client.run(os.getpid).values())) == 1


def die(genotypes, shared, task, threads):
    psutil.Process().kill()


def test_a_task_that_kills_every_worker_is_one_error(client, simulated, monkeypatch):
    monkeypatch.setattr(client.cluster.scheduler, "allowed_failures", 0)
    with (
        closing(Workers(simulated[0], client=client)) as workers,
        pytest.raises(WorkerError, match="killed each cluster worker"),
    ):
        list(workers.map(die, [0], label=""))
    client.wait_for_workers(2)
