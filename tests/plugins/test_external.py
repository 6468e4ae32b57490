"""The fitters that run outside programs: fastmixture2 itself, and a mock of ADMIXTURE."""

import os
import subprocess
import sys
import tempfile
from dataclasses import replace

import numpy as np
import pytest

import ancplug
from ancplug import Genotypes, InputError, PluginError
from ancplug.host.fitting import Fitter
from ancplug.host.plugin import resolve
from ancplug.testing import check_plugin
from ancplug.testing.suite import with_gaps
from tests.plugins.installing import ROOT

pytestmark = pytest.mark.usefixtures("packages")

MOCK_ADMIXTURE = """
import sys
import ancplug, numpy as np
from ancplug.host.fitting import Fitter
from bed_reader import open_bed

seed, bed, k, threads = sys.argv[1:]
assert seed.startswith("--seed=") and threads == "-j1"
files = open_bed(bed, count_A1=False)  # Its P is the frequency of column 6.
if not all(map(str.isdigit, files.chromosome)):
    sys.exit("Invalid chromosome code!  Use integers.")
counts = files.read().T
called = ~np.isnan(counts)
if not (called.any(0).all() and called.any(1).all()):
    sys.exit("Error: detected that all genotypes are missing for a SNP locus.")
fit = Fitter.resolve()(ancplug.Genotypes.from_counts(np.nan_to_num(counts), 2 * called), int(k))
np.savetxt(f"{bed[:-4]}.{k}.Q", fit.q, "%.6f")
np.savetxt(f"{bed[:-4]}.{k}.P", fit.f, "%.6f")
print("Summary: \\nConverged in 21 iterations (39.673 sec)")
"""


@pytest.fixture
def scratch(monkeypatch, tmp_path):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def program(monkeypatch, tmp_path):
    """Puts a Python script on PATH as ``mock``."""
    if os.name != "posix":
        pytest.skip("needs scripts that can be run")

    def write(source):
        (tmp_path / "mock").write_text(f"#!{sys.executable}\n{source}")
        (tmp_path / "mock").chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path), os.pathsep)
    return write


def needing(name):
    try:
        resolve("fit", name)
    except PluginError as error:
        pytest.skip(str(error))
    return name


@pytest.mark.parametrize("name", ["fastmixture2", "admixture"])
def test_the_real_programs_conform(name, scratch):
    check_plugin(needing(name))
    assert not list(scratch.iterdir())


def expect_the_default_fit(fitter, tiny):
    """On data with a sample and a variant with no calls, an invariant site and named contigs."""
    names = tuple(f"scaffold {name}" for name in tiny.variants.contig_names)
    genotypes = replace(with_gaps(tiny), variants=replace(tiny.variants, contig_names=names))
    for k in (1, 2):
        outside, own = (Fitter.resolve(name)(genotypes, k) for name in (fitter, "newton"))
        expected = pytest.approx(ancplug.log_likelihood(genotypes, own), abs=0.1)
        assert ancplug.log_likelihood(genotypes, outside) == expected
        assert outside.converged
    assert list(outside.q[0]) == [0.5, 0.5]
    return outside


def test_fastmixture2_agrees_with_the_default_fitter_on_data_that_it_would_refuse(tiny):
    expect_the_default_fit(needing("fastmixture2"), tiny)


def test_every_check_works_on_fastmixture2s_fits(tiny):
    options = {"runs": 2, "replicates": 4, "folds": 2, "jobs": 1, "k": "1-2"}
    outside = ancplug.check(tiny, fitter=needing("fastmixture2"), **options)
    exact = "newton:tolerance=0.0001,refit_tolerance=1e-9"
    own = ancplug.check(tiny, fitter=exact, full_fits=True, **options)
    np.testing.assert_allclose(outside["holdout_loss"], own["holdout_loss"], rtol=1e-3)
    np.testing.assert_allclose(outside["resample_sd"][:, 0], own["resample_sd"][:, 0], atol=2e-3)


def test_admixtures_files_are_read_for_the_counted_allele(program, tiny, scratch):
    program(MOCK_ADMIXTURE)
    assert expect_the_default_fit("admixture:command=mock", tiny).iterations == 21
    assert not list(scratch.iterdir())


def test_a_run_that_does_not_say_that_it_converged_did_not(program, tiny):
    program(MOCK_ADMIXTURE.replace("Converged", "Stopped"))
    assert not ancplug.fit(tiny, k=2, fitter="admixture:command=mock")["fit_converged"].item()


def test_failures_say_why_and_leave_no_file(program, tiny, scratch):
    with pytest.raises(PluginError, match="absent is not on PATH"):
        ancplug.fit(tiny, k=2, fitter="admixture:command=absent")
    program("raise SystemExit('Out of memory')")
    with pytest.raises(PluginError, match=r"'admixture' of ancplug-external .* 1: Out of memory"):
        ancplug.fit(tiny, k=2, fitter="admixture:command=mock")
    haploids = Genotypes.from_counts(np.eye(4), np.ones((4, 4)))
    with pytest.raises(InputError, match="diploids only"):
        ancplug.fit(haploids, k=2, fitter="admixture:command=mock")
    assert not list(scratch.iterdir())


def test_a_killed_process_leaves_no_genotypes_behind(scratch):
    code = (
        "from ancplug_external.process import working_folder\n"
        "with working_folder(): print(flush=True); input()"
    )
    source = ROOT / "plugins" / "ancplug-external" / "src"
    environment = os.environ | {"PYTHONPATH": str(source), "TMPDIR": str(scratch)}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", code], env=environment, **pipes) as process:
        process.stdout.readline()
        assert list(scratch.iterdir())
        process.kill()
        process.stderr.read()  # The tracker holds this open until it has cleaned up.
    assert not list(scratch.iterdir())
