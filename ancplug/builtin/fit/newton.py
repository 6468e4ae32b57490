"""The ``newton`` plugin."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from ancplug.builtin.fit.ascent import ascend
from ancplug.builtin.fit.frequencies import HIGH, LOW
from ancplug.builtin.fit.quadratic import onto_simplex
from ancplug.builtin.fit.rough import rough_fit
from ancplug.builtin.fit.starts import after_first_steps, random_q, regressed_f, spectral_q
from ancplug.builtin.fit.sweep import Likelihood
from ancplug.hookspecs import hookimpl
from ancplug.model.ancestry import AncestryFit
from ancplug.model.arrays import Array, Subset
from ancplug.model.genotypes import Genotypes
from ancplug.model.likelihoods import Likelihoods

LAST_STEP = 50
"""A replicate that converges fast ends with a step that gains up to this many tolerances."""


@dataclass(frozen=True)
class Newton:
    """Maximum likelihood in the binomial admixture model."""

    tolerance: float = 1e-3
    """Stop when a full step is expected to add less than this to the log-likelihood."""
    refit_tolerance: float = 1e-4
    """The same for a bootstrap replicate, for each entry that it moves. Each gains about a half."""
    max_iterations: int = 1000

    def __post_init__(self) -> None:
        if not (self.tolerance > 0 and self.refit_tolerance > 0 and self.max_iterations > 0):
            raise ValueError("the tolerances and max_iterations must be above 0")

    @hookimpl
    def ancplug_fit(
        self,
        genotypes: Genotypes,
        likelihoods: Likelihoods | None,
        k: int,
        seed: int,
        start: str,
        warm_start: AncestryFit | None,
        fixed_q: Array | None,
        fixed_f: Array | None,
        held_at: Array | None,
        variant_weights: Array | None,
        sample_weights: Array | None,
        rough: bool,
        threads: int,
    ) -> AncestryFit:
        if rough:
            return rough_fit(genotypes, k, fixed_q, sample_weights)
        n_variants, n_samples = genotypes.calls.shape
        all_q = np.full((n_samples, k), 1 / k) if warm_start is None else warm_start.q
        all_f = np.broadcast_to(0.5, (n_variants, k)) if warm_start is None else warm_start.f
        all_q = np.array(all_q if fixed_q is None else fixed_q, np.float64)
        all_f = all_f if fixed_f is None else fixed_f
        if held_at is not None:
            if warm_start is None and start == "random":
                all_q = np.random.default_rng(seed).dirichlet(np.ones(k), n_samples)
            all_q[held_at >= 0] = np.eye(k)[held_at[held_at >= 0]]

        # What has no weight is not read at all.
        variants, samples = _weighted(variant_weights), _weighted(sample_weights)
        rows, columns = (slice(None) if kept is None else kept for kept in (variants, samples))
        calls = Subset(genotypes.calls, variants, samples)
        by_variant = np.ones(n_variants) if variant_weights is None else variant_weights
        by_sample = None if sample_weights is None else sample_weights[columns].astype(np.float32)
        q = onto_simplex(all_q[columns])
        f = np.array(all_f[rows].T, np.float32, order="C").clip(LOW, HIGH)
        move_q, move_f = fixed_q is None and k > 1, fixed_f is None
        weighted = variant_weights is not None or sample_weights is not None
        tolerance, replicate = self.tolerance, weighted and warm_start is not None
        if replicate:
            entries = n_samples * (k - 1) if move_q else f.size
            tolerance = max(tolerance, self.refit_tolerance * entries)

        with ThreadPoolExecutor(threads) as pool:
            weights = by_variant[rows].astype(np.float32)
            held = None if held_at is None else held_at[columns] >= 0
            likelihood = Likelihood(
                calls,
                k,
                weights,
                by_sample,
                move_f=move_f,
                pool=pool if threads > 1 else None,
                held=held,
            )
            if move_f and warm_start is None:
                rng = np.random.default_rng(seed)
                if held is not None:
                    q = after_first_steps(likelihood, q, rng)
                elif move_q:
                    q = (spectral_q if start == "spectral" else random_q)(likelihood, k, rng)
                f = regressed_f(likelihood, q)
            # A warm start is measured as it stands, so that nothing below it is ever returned.
            # A replicate's start is only a guess, and F answers it at once.
            outcome = ascend(
                likelihood,
                likelihood.sweep(q, f, f_share=1.0 if warm_start is None or replicate else 0.0),
                move_q=move_q,
                tolerance=tolerance,
                max_iterations=self.max_iterations,
                last_step=LAST_STEP * tolerance if replicate and move_q else 0.0,
            )
        if move_q:
            all_q[columns] = outcome.q
        all_f = all_f.astype(np.float32)
        if move_f:
            all_f[rows] = outcome.f
        return AncestryFit(all_q, all_f, outcome.converged, outcome.iterations)


def _weighted(weights: Array | None) -> Array | None:
    return None if weights is None or weights.all() else np.flatnonzero(weights)
