"""How many runs ``check`` gives each K."""

import numpy as np
import pytest

import ancplug
from ancplug.checks.check import replication
from ancplug.checks.check.replication import Replication, explanation
from ancplug.model.run import Run

QUICK = {"k": "1-5", "replicates": 2, "fresh_starts": 0, "progress": False}


def runs_at(k, logliks, converged=True):
    fit = ancplug.AncestryFit(np.full((2, k), 1 / k), np.full((2, k), 0.5), converged)
    return [Run(str(n), fit, loglik=loglik) for n, loglik in enumerate(logliks)]


@pytest.mark.parametrize(
    ("logliks", "needed"),
    [
        ([], 5),
        ([-9.0, -9.01, -9.0, -9.0, -9.0], 5),
        ([-9.0, -12.0, -9.0, -9.0, -9.0], 6),
        ([-9.0, -9.0, -9.0, -9.0, -7.0], 9),
        (list(range(-9, 0)), 10),
        (list(range(-10, 0)), 10),
    ],
)
def test_a_supported_k_runs_until_its_best_optimum_recurs(logliks, needed):
    assert Replication(None, 4, 4).needed(3, runs_at(3, logliks)) == needed


def test_runs_that_stopped_early_confirm_nothing():
    runs = runs_at(3, [-9.0] * 10, converged=False)
    assert Replication(None, 4, 4).needed(3, runs[:5]) == 10
    assert "fewer than 5 reached the best" in explanation(Replication(None, 4, 4), runs)


def test_the_examined_k_has_ten_runs_even_if_it_is_unsupported():
    assert [Replication(None, 5, 3).needed(k) for k in range(1, 7)] == [1, 5, 5, 2, 10, 2]


def test_the_default_runs_are_the_first_of_a_given_number_on_any_cores():
    genotypes, _ = ancplug.simulate(samples=45, variants=700, k=3, fst=0.2, seed=4)
    planned = ancplug.check(genotypes, jobs=2, **QUICK)
    fits = ancplug.tables(planned)["fits"].set_index("run")
    assert fits.groupby("k").size()[[1, 3, 4, 5]].tolist() == [1, 10, 2, 2]
    reason = ancplug.provenance(planned)["check"]["runs_reason"]
    assert "K = 4 and 5 had 2 runs each, since a smaller K predicts as well" in reason

    given = ancplug.tables(ancplug.check(genotypes, runs=3, jobs=1, **QUICK))["fits"]
    assert given.groupby("k").size().tolist() == [1, 3, 3, 3, 3]
    shared = given.set_index("run")["loglik"].reindex(fits.index).dropna()
    assert len(shared) == 11
    assert shared.equals(fits["loglik"][shared.index])


@pytest.mark.parametrize(
    ("aligner", "most", "ks_with_p"),
    [("q", 3000, {3}), ("q", 1000, set()), ("both", 1000, {2, 3, 4})],
)
def test_on_large_data_only_the_examined_k_keeps_its_modes_frequencies(
    monkeypatch, aligner, most, ks_with_p
):
    genotypes, _ = ancplug.simulate(samples=45, variants=700, k=3, fst=0.2, seed=4)
    options = QUICK | {"k": "2-4", "runs": 2, "jobs": 1, "aligner": aligner, "refits": 0}
    small = ancplug.check(genotypes, **options)
    monkeypatch.setattr(replication, "MOST_FREQUENCIES", most)
    large = ancplug.check(genotypes, **options)
    with_f = large["align_f_run"].values if "align_f" in large else []
    assert set(large["align_k"].values[with_f]) == ks_with_p
    for name in ("fit_q", "fit_best_f", "ancestry_f", "align_mode"):
        assert large[name].equals(small[name])
