import numpy as np
import pytest
from scipy import optimize, special

import ancplug
from ancplug.builtin.fit import derivatives, sweep
from ancplug.builtin.fit.quadratic import simplex_step
from ancplug.host.fitting import Fitter

BOUND = 1e-5
fit = Fitter.resolve()


def naive_loglik(genotypes, q, f):
    counted, copies = (part.astype(float) for part in genotypes.counts())
    p = f.astype(float) @ q.T
    return (special.xlogy(counted, p) + special.xlog1py(copies - counted, -p)).sum()


def naive_em(genotypes, q, f, steps):
    counted, copies = (part.astype(float) for part in genotypes.counts())
    for _ in range(steps):
        p = f @ q.T
        a, b = counted / p, (copies - counted) / (1 - p)
        with_allele, without = f * (a @ q), (1 - f) * (b @ q)
        q = np.maximum(q * (a.T @ f + b.T @ (1 - f)) / copies.sum(0)[:, None], BOUND)
        q /= q.sum(1, keepdims=True)
        f = np.clip(with_allele / (with_allele + without), BOUND, 1 - BOUND)
    return q, f


def test_log_likelihood_matches_the_formula(simulated):
    genotypes, truth = simulated
    expected = naive_loglik(genotypes, truth.q, truth.f)
    assert ancplug.log_likelihood(genotypes, truth) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("start", ["spectral", "random"])
def test_em_cannot_improve_a_converged_fit(simulated, start):
    genotypes, truth = simulated
    found = fit(genotypes, 3, start=start, seed=3)
    loglik = naive_loglik(genotypes, found.q, found.f)
    assert found.converged
    assert naive_loglik(genotypes, *naive_em(genotypes, found.q, found.f, 100)) < loglik + 0.02
    assert loglik > naive_loglik(
        genotypes, *naive_em(genotypes, truth.q * 0.97 + 0.01, truth.f, 100)
    )


def test_rare_alleles_in_many_samples_reach_the_optimum():
    genotypes, _ = ancplug.simulate(samples=400, variants=800, k=3, rare=True, missing=0.2)
    found = fit(genotypes, 3)
    polished = naive_em(genotypes, found.q, found.f, 50)
    assert found.converged
    assert naive_loglik(genotypes, *polished) < naive_loglik(genotypes, found.q, found.f) + 0.02


def test_one_component_is_the_observed_frequency(simulated):
    counted, copies = simulated[0].counts()
    found = fit(simulated[0], 1)
    assert found.converged
    assert (found.q == 1).all()
    np.testing.assert_allclose(found.f[:, 0], counted.sum(1) / copies.sum(1), atol=2e-5)


def test_projection_matches_a_general_optimiser(simulated):
    genotypes, truth = simulated
    f = truth.f.clip(BOUND, 1 - BOUND)
    found = fit(genotypes, 3, fixed_f=f)
    np.testing.assert_allclose(found.f, f, atol=1e-7)
    for sample in (0, 50, 59):
        one = genotypes.take(samples=np.array([sample]))
        best = optimize.minimize(
            lambda q, one=one: -naive_loglik(one, q[None] / q.sum(), f),
            np.full(3, 1 / 3),
            bounds=[(BOUND, 1)] * 3,
        )
        np.testing.assert_allclose(found.q[sample], best.x / best.x.sum(), atol=1e-3)


def test_fixed_q_matches_a_general_optimiser(simulated):
    genotypes, truth = simulated
    found = fit(genotypes, 3, fixed_q=truth.q)
    np.testing.assert_allclose(found.q, truth.q, atol=1e-12)
    for variant in (0, 700, 1499):
        one = genotypes.take(variants=np.array([variant]))
        best = optimize.minimize(
            lambda f, one=one: -naive_loglik(one, truth.q, f[None]),
            np.full(3, 0.5),
            bounds=[(BOUND, 1 - BOUND)] * 3,
        )
        np.testing.assert_allclose(found.f[variant], best.x, atol=1e-3)


def test_weights_are_repeats(simulated):
    genotypes, rng = simulated[0], np.random.default_rng(0)
    by_variant, by_sample = rng.poisson(1, 1500), rng.poisson(1.5, 60)
    variants, samples = np.repeat(np.arange(1500), by_variant), np.repeat(np.arange(60), by_sample)
    repeated = genotypes.take(variants=variants, samples=samples)
    weighted = fit(genotypes, 3, variant_weights=by_variant, sample_weights=by_sample)
    plain = fit(repeated, 3)
    assert naive_loglik(repeated, weighted.q[samples], weighted.f[variants]) == pytest.approx(
        naive_loglik(repeated, plain.q, plain.f), abs=0.02
    )


def test_a_warm_start_at_the_optimum_stays_there(simulated):
    first = fit(simulated[0], 3)
    again = fit(simulated[0], 3, warm_start=first.permuted(np.array([2, 0, 1])))
    assert again.converged
    assert again.iterations <= 1
    np.testing.assert_allclose(again.q, first.q[:, [2, 0, 1]], atol=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_the_likelihood_never_falls_and_a_cut_short_fit_says_so(simulated, seed):
    genotypes = simulated[0]
    steps = [
        Fitter.resolve(f"newton:max_iterations={n}")(genotypes, 5, start="random", seed=seed)
        for n in range(1, 16)
    ]
    assert np.diff([naive_loglik(genotypes, step.q, step.f) for step in steps]).min() > -1e-3
    assert not any(step.converged for step in steps)


@pytest.mark.parametrize("ploidy", [1, 4, 15])
def test_any_ploidy(simulated, ploidy):
    truth, rng = simulated[1], np.random.default_rng(ploidy)
    copies = rng.integers(0, ploidy + 1, (1500, 60))
    genotypes = ancplug.Genotypes.from_counts(rng.binomial(copies, truth.probability()), copies)
    found = fit(genotypes, 3)
    polished = naive_em(genotypes, found.q, found.f, 50)
    assert found.converged
    assert naive_loglik(genotypes, *polished) < naive_loglik(genotypes, found.q, found.f) + 0.02


@pytest.mark.parametrize("start", ["spectral", "random"])
@pytest.mark.parametrize(
    ("variants", "samples", "k", "frequency"),
    [
        (1, 5, 2, 0.5),
        (50, 2, 2, 0.5),
        (40, 6, 6, 0.3),
        (3, 40, 5, 0.3),
        (60, 10, 3, 0),
        (80, 40, 33, 0.3),
    ],
)
def test_degenerate_data_give_a_valid_fit(variants, samples, k, frequency, start):
    rng = np.random.default_rng(0)
    copies = 2 * (rng.random((variants, samples)) > 0.1)
    copies[1:2] = 0
    genotypes = ancplug.Genotypes.from_counts(rng.binomial(copies, frequency), copies)
    found, one = fit(genotypes, k, start=start), fit(genotypes, 1)
    assert found.converged
    assert naive_loglik(genotypes, found.q, found.f) >= naive_loglik(genotypes, one.q, one.f) - 0.01


def test_threads_change_nothing_and_tiles_only_rounding(simulated, monkeypatch):
    whole = fit(simulated[0], 3)
    monkeypatch.setattr(sweep, "BAND_CELLS", 1)
    monkeypatch.setattr(derivatives, "TILE_WIDTH", 17)
    monkeypatch.setattr(derivatives, "TILE_CELLS", 700)
    monkeypatch.setattr(sweep, "THREADED_FROM", 0)
    one, three = (fit(simulated[0], 3, threads=threads) for threads in (1, 3))
    np.testing.assert_array_equal(one.q, three.q)
    np.testing.assert_array_equal(one.f, three.f)
    np.testing.assert_allclose(one.q, whole.q, atol=1e-3)


def test_simplex_step_meets_the_optimality_conditions():
    rng = np.random.default_rng(0)
    roots = rng.normal(size=(300, 6, 9))
    curvature, gradient = roots @ roots.transpose(0, 2, 1), 5 * rng.normal(size=(300, 6))
    q = rng.dirichlet(np.ones(6), 300)
    new, _ = simplex_step(curvature, gradient, q)
    slope = gradient - np.einsum("nij,nj->ni", curvature, new - q)
    np.testing.assert_allclose(new.sum(1), 1)
    assert (slope.max(1, keepdims=True) - slope)[new > 2 * BOUND].max() < 1e-4


def test_projection_of_a_sample_whose_alleles_no_component_has():
    f = np.r_[np.zeros((300, 4)), np.eye(4)[[0, 0, 1]].repeat(50, 0)]
    genotypes = ancplug.Genotypes.from_counts(np.full((450, 1), 2), np.full((450, 1), 2))
    found = fit(genotypes, 4, fixed_f=f)
    assert found.converged
    np.testing.assert_allclose(found.q[0], [2 / 3, 1 / 3, 0, 0], atol=1e-3)
