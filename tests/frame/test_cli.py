import errno
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import ancplug
from ancplug.cli.main import main
from tests.inputs.written import random_alleles, write_vcf


def imported_by(*arguments):
    script = (
        "import sys; from ancplug.cli.main import main; "
        "main(sys.argv[1:], standalone_mode=False); print(*sys.modules)"
    )
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()


def test_help_lists_each_command_and_imports_nothing_heavy():
    words = imported_by("--help")
    assert set(main.commands) <= set(words)
    assert not {"numpy", "pandas", "xarray", "matplotlib"} & set(words)


def test_no_report_imports_no_plotting(fixtures, tmp_path):
    modules = imported_by("fit", fixtures / "small", "-k", 2, "--no-report", "-o", tmp_path)
    assert "xarray" in modules
    assert not {"matplotlib", "jinja2", "PIL"} & set(modules)
    assert not (tmp_path / "report.html").exists()


def test_version(cli):
    assert cli("--version").output == f"ancplug {ancplug.__version__}\n"


def test_fit_writes_what_the_library_returns(cli, fixtures, tmp_path):
    run = cli(
        *("fit", fixtures / "small", "-k", 3, "--runs", 2, "--seed", 5, "--maf", 0.1),
        *("--fitter", "newton:tolerance=0.01", "--no-report", "--quiet", "-o", tmp_path),
    )
    assert (run.exit_code, run.output) == (0, "")
    genotypes = ancplug.read_genotypes(fixtures / "small", maf=0.1)
    result = ancplug.fit(genotypes, k=3, runs=2, seed=5, fitter="newton:tolerance=0.01")
    np.testing.assert_allclose(np.loadtxt(tmp_path / "K3.Q"), result.ancestry_q, atol=6e-7)
    np.testing.assert_allclose(np.loadtxt(tmp_path / "K3.P"), 1 - result.ancestry_f, atol=6e-7)
    fits, variants = (pd.read_table(tmp_path / f"{n}.tsv") for n in ("fits", "ancestry_variants"))
    np.testing.assert_allclose(fits.loglik, result.fit_loglik, atol=1e-6, rtol=0)
    assert list(variants.variant_id) == list(genotypes.variants.id)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["provenance"] == ancplug.provenance(result)
    assert sum(summary["data"]["left_out"].values()) == 600 - genotypes.n_variants > 0


def test_fits_that_did_not_converge_are_named(cli, fixtures, tmp_path):
    fitter = ("--fitter", "newton:max_iterations=1")
    run = cli("fit", fixtures / "small", "-k", 3, *fitter, "--no-report", "-o", tmp_path)
    assert "did not converge: 1 of 1 at K = 3" in run.stdout
    assert json.loads((tmp_path / "summary.json").read_text())["warnings"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent", "-k", 2], "absent"),
        (["small_labels", "-k", 2], "beside it are 'small_labels.tsv'"),
        (["small", "-k", 2, "--ploidy", 1], "up to 2 copies, not 1"),
        (["small", "-k", 61], "above the number of samples"),
        (["small", "-k", "two"], "Cannot read K"),
        (["small", "-k", 2, "--fitter", "nothing"], "no fit plugin named"),
        (["small", "-k", 2, "--labels", "absent.tsv"], "absent.tsv"),
        (["small", "-k", 2, "--jobs", 0], "--jobs"),
    ],
)
def test_a_mistake_gives_one_message_and_no_folder(cli, fixtures, tmp_path, arguments, message):
    run = cli("fit", fixtures / arguments[0], *arguments[1:], "-o", tmp_path / "new" / "out")
    assert (run.exit_code, run.stdout, run.stderr.count("Error")) == (2, "", 1)
    assert message in run.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("error", "message"),
    [(MemoryError(), "Out of memory"), (OSError(errno.ENOSPC, "No space"), "Make room")],
)
def test_a_failed_write_keeps_the_earlier_results(
    cli, fixtures, tmp_path, contents, monkeypatch, error, message
):
    command = ("fit", fixtures / "small", "--no-report", "--overwrite", "-o", tmp_path, "-k")
    cli(*command, 2)
    before = contents(tmp_path)

    def fail(*arguments):
        raise error

    monkeypatch.setattr("ancplug.report.output.write_matrix", fail)
    run = cli(*command, 3)
    assert run.exit_code == 2
    assert message in run.stderr
    assert {n: b for n, b in contents(tmp_path).items() if "/saved/" not in n} == before


def test_a_folder_of_the_first_release_is_known_by_its_command(cli, fixtures, tmp_path):
    arguments = ("holdout", fixtures / "small", "-k", 1, "-j", 1, "--no-report", "-o", tmp_path)
    recorded = f"holdout genotypes={(fixtures / 'small').resolve()} k=1 seed=0 stratify=True"
    manifest = f"# ancplug wrote these files, for: {recorded}\nholdout.tsv\n"
    (tmp_path / "ancplug-files.txt").write_text(manifest)
    (tmp_path / "holdout.tsv").touch()
    assert "another run" in cli(*arguments, "--no-stratify").stderr
    assert cli(*arguments).exit_code == 0


def test_only_the_same_run_replaces_results_unasked(cli, fixtures, tmp_path, contents):
    def run(command, *arguments):
        return cli(command, fixtures / "small", *arguments, "--no-report", "-o", tmp_path)

    assert run("fit", "-k", 3).exit_code == 0
    before = contents(tmp_path)
    for other in (("holdout", "-k", 3), ("fit", "-k", 2), ("fit", "-k", 3, "--seed", 1)):
        refusal = run(*other)
        assert refusal.exit_code == 2
        assert "another run (fit genotypes=" in refusal.stderr
    assert "is an input" in run("residual", "--q", tmp_path / "K3.Q", "--overwrite").stderr
    other = ancplug.fit(fixtures / "small", k=2)
    with pytest.raises(ancplug.InputError, match="another run"):
        ancplug.write_report(other, tmp_path, page=False)
    ancplug.save_result(other, tmp_path / "other.npz")
    assert "another run" in cli("report", tmp_path / "other.npz").stderr
    (tmp_path / "other.npz").unlink()
    assert run("fit", "--jobs", 1, "--quiet", "-k", 3).exit_code == 0
    assert contents(tmp_path) == before

    assert run("fit", "-k", 2, "--overwrite").exit_code == 0
    assert [file.name for file in tmp_path.glob("*.Q")] == ["K2.Q"]


def test_a_broken_runs_fits_outlast_another_command(cli, fixtures, tmp_path, monkeypatch):
    def fail(*arguments):
        raise MemoryError

    common = (fixtures / "small", "-k", 2, "--no-report", "-o", tmp_path)
    with monkeypatch.context() as broken:
        broken.setattr("ancplug.running.workers.QUICK_SECONDS", 0)
        broken.setattr("ancplug.report.output.write_matrix", fail)
        assert cli("fit", *common).exit_code == 2
    saved = list(tmp_path.glob(".ancplug-work/**/*.npz"))
    assert cli("holdout", *common, "--folds", 2).exit_code == 0
    assert list(tmp_path.glob(".ancplug-work/**/*.npz")) == saved != []


def test_ploidy_serves_dosages_alone(cli, tmp_path):
    pytest.importorskip("cyvcf2")
    dosages = np.random.default_rng(0).integers(0, 5, (30, 7)).astype(float)
    vcf = write_vcf(tmp_path, random_alleles(0), dosages=dosages, calls=False)
    command = ("fit", vcf, "-k", 1, "--no-report", "-o", tmp_path / "out")
    assert "--ploidy" in cli(*command).stderr
    assert cli(*command, "--ploidy", 4).exit_code == 0
    np.testing.assert_allclose(
        np.loadtxt(tmp_path / "out/K1.P"), 1 - dosages.mean(1) / 4, atol=1e-4
    )


def test_report_rebuilds_the_same_files(cli, fixtures, tmp_path, contents):
    command = ("fit", fixtures / "small", "-k", 2, "-o")
    cli(*command, tmp_path / "whole")
    cli(*command, tmp_path / "later", "--no-report")
    assert cli("report", tmp_path / "later").exit_code == 0
    assert "report.html" in contents(tmp_path / "whole")
    assert contents(tmp_path / "later") == contents(tmp_path / "whole")

    run = cli("report", tmp_path)
    assert run.exit_code == 2
    assert "result.npz" in run.stderr


def test_help_that_cannot_be_written_gets_one_message(monkeypatch, capsys):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(type(main), "get_help", full)
    with pytest.raises(SystemExit, match="2"):
        main(["--help"])
    assert capsys.readouterr().err.startswith("Error: No space left")
