"""The parts of a step, against slow and obvious versions."""

import numpy as np
import pytest

import ancplug
from ancplug.builtin.fit import mixing, softening, starts, sweep
from ancplug.host.fitting import Fitter
from ancplug.numerics.assignment import matched

fit = Fitter.resolve()


def test_softened_curvature_is_that_of_the_profile_likelihood():
    genotypes, truth = ancplug.simulate(samples=200, variants=3000, k=2, fst=0.02, admixed=1)
    best = fit(genotypes, 2, fixed_q=truth.q)
    sample, direction, step = np.abs(truth.q[:, 0] - 0.5).argmin(), np.array([1.0, -1.0]), 0.2

    def profile(move, refit):
        q = np.array(best.q)
        q[sample] += move * direction
        f = fit(genotypes, 2, fixed_q=q, warm_start=best).f if refit else best.f
        return ancplug.log_likelihood(genotypes, ancplug.AncestryFit(q, f))

    held, followed = (
        (2 * profile(0, refit) - profile(step, refit) - profile(-step, refit)) / step**2
        for refit in (False, True)
    )
    assert 0.3 * held < followed < 0.8 * held
    likelihood = sweep.Likelihood(genotypes.calls, 2, np.ones(3000, np.float32), None, move_f=True)
    curvature = likelihood.sweep(np.array(best.q), np.ascontiguousarray(best.f.T), 1.0).curvature
    found = direction @ curvature[sample] @ direction
    assert found == pytest.approx(followed, abs=0.05 * held)


def test_softening_never_leaves_a_direction_without_curvature():
    rng = np.random.default_rng(0)
    roots = rng.normal(size=(200, 5, 8)) * np.exp(rng.normal(0, 2, (200, 1, 8)))
    roots -= roots.mean(1, keepdims=True)
    curvature, give = roots @ roots.mT, np.cov(rng.normal(size=(5, 9))) * 30
    left = softening.softened(curvature, give, np.ones(200))
    spare = np.linalg.eigvalsh(left - (1 - softening.MOST_CANCELLED) * curvature)
    assert (spare.min(1) > -1e-5 * np.trace(curvature, axis1=1, axis2=2)).all()


@pytest.mark.parametrize("flat", [0.3, -0.3])
def test_extrapolation_reaches_a_peak_and_leaves_a_saddle(flat):
    hessian = np.diag([1.0, flat])
    points = np.array([[[1.0, 1.0]], [[-0.5, 0.7]], [[0.1, 0.2]]])
    moves = np.diff(points, axis=0)
    multiples = mixing._multiples(moves, -points @ hessian, np.eye(2)[None])
    reached = points[-1] + np.tensordot(multiples, moves, 1)
    np.testing.assert_allclose(reached, [[0, 0 if flat > 0 else 0.4]], atol=1e-2)


def test_measuring_the_movers_anew_changes_no_optimum(monkeypatch):
    genotypes = ancplug.simulate(samples=400, variants=600, k=3, fst=0.2, seed=2)[0]
    plain, counts, movers = fit(genotypes, 3), [], sweep._movers
    monkeypatch.setattr(sweep, "FEWEST_FOR_MOVERS", 0)
    monkeypatch.setattr(sweep, "_movers", lambda *a: counts.append(len(movers(*a))) or movers(*a))
    found = fit(genotypes, 3)
    assert max(counts) > 0
    assert found.converged
    expected = ancplug.log_likelihood(genotypes, plain)
    assert ancplug.log_likelihood(genotypes, found) == pytest.approx(expected, abs=0.02)


def test_a_fit_that_is_cut_short_keeps_what_it_has_gained():
    genotypes = ancplug.simulate(samples=200, variants=1500, k=3, fst=0.05)[0]
    fits = [Fitter.resolve(f"newton:max_iterations={n}")(genotypes, 3) for n in (1, 2, 3)]
    assert (np.diff([ancplug.log_likelihood(genotypes, each) for each in fits]) > 0.01).all()


def test_a_start_from_few_variants_is_mended_by_a_pass_over_all(monkeypatch):
    genotypes, truth = ancplug.simulate(samples=300, variants=6000, k=3, fst=0.1, seed=0)
    likelihood = sweep.Likelihood(genotypes.calls, 3, np.ones(6000, np.float32), None, move_f=True)
    monkeypatch.setattr(starts, "SPECTRAL_CELLS", 0)
    errors = []
    for enough in (0, starts.ENOUGH_VARIANTS_A_SAMPLE):
        monkeypatch.setattr(starts, "ENOUGH_VARIANTS_A_SAMPLE", enough)
        q = starts.spectral_q(likelihood, 3, np.random.default_rng(0))
        errors.append(np.abs(matched(truth.q, q) - truth.q).mean())
    assert errors[1] < 0.6 * errors[0]


def test_threads_do_not_change_the_log_likelihood():
    genotypes, truth = ancplug.simulate(samples=300, variants=8000, seed=0)
    one, two = (ancplug.log_likelihood(genotypes, truth, threads=n) for n in (1, 2))
    assert one == two
