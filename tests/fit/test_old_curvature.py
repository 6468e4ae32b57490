"""Reusing the curvature saves arithmetic, and must not end a climb short of its optimum."""

import numpy as np
import pytest

import ancplug
from ancplug.builtin.fit import ascent, sweep
from ancplug.host.fitting import Fitter


@pytest.fixture(scope="module")
def genotypes():
    return ancplug.simulate(samples=320, variants=500, k=2, fst=0.2, admixed=0.5, seed=3)[0]


@pytest.fixture
def ages(monkeypatch):
    seen, whole = [], sweep.Likelihood.sweep

    def recorded(*arguments, **named):
        made = whole(*arguments, **named)
        seen.append(made.age)
        return made

    monkeypatch.setattr(sweep.Likelihood, "sweep", recorded)
    return seen


@pytest.mark.parametrize("seed", [4, 5, 6])
def test_a_slow_climb_ends_where_fresh_curvature_gains_no_more(genotypes, ages, monkeypatch, seed):
    quick = Fitter.resolve()(genotypes, 3, seed=seed, start="random")
    assert quick.converged
    assert (max(ages), ages[-1]) == (ascent.OLDEST_CURVATURE, 0)

    monkeypatch.setattr(ascent, "OLDEST_CURVATURE", 0)
    # Above the true K, another path from the same start may lead to another optimum.
    slow = Fitter.resolve("newton:tolerance=1e-6")(genotypes, 3, warm_start=quick)
    expected = ancplug.log_likelihood(genotypes, slow)
    assert ancplug.log_likelihood(genotypes, quick) == pytest.approx(expected, abs=0.05)


def test_replicates_end_as_near_their_optima_as_with_fresh_curvature(ages, monkeypatch):
    genotypes = ancplug.simulate(samples=320, variants=500, k=4, fst=0.02, admixed=0.5, seed=3)[0]
    whole = Fitter.resolve()(genotypes, 4)
    draws = np.random.default_rng(0).poisson(1.0, (12, 500)).astype(float)

    def replicates(request):
        fitter = Fitter.resolve(request)
        return np.array(
            [fitter(genotypes, 4, warm_start=whole, variant_weights=w).q for w in draws]
        )

    ages.clear()
    quick = replicates("newton")
    assert max(ages) > 0
    monkeypatch.setattr(ascent, "OLDEST_CURVATURE", 0)
    slow, exact = replicates("newton"), replicates("newton:refit_tolerance=1e-9")
    # The median, since the odd replicate climbs on to another optimum.
    errors = [np.median(np.std(each - exact, axis=(1, 2))) for each in (quick, slow)]
    assert errors[0] < 1.1 * errors[1]
    assert np.std(quick - whole.q) == pytest.approx(np.std(slow - whole.q), rel=0.01)
