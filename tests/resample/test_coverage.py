import pytest

pytest.importorskip("msprime")

from benchmarks.proof.bootstrap_coverage import Study, measure


def test_default_blocks_match_fresh_simulations_and_single_loci_do_not():
    study = Study(
        contigs=4, length=25_000_000, mutation=2e-8, simulations=25, bootstrapped=5, replicates=20
    )
    rows = measure(study, {"default": (None, True), "single loci": (1, True)})
    ratio = {name: ratio for name, population, ratio, *_ in rows if population == "old"}
    assert ratio["default"] == pytest.approx(1, abs=0.15)
    assert ratio["single loci"] < 0.6
