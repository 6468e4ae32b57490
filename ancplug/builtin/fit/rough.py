"""A fit for prediction alone: Q from the principal components, and F shrunk.

Near its optimum the likelihood hardly changes a prediction, and above the true K the ascent
spends nearly all its time on components that shrinking will remove.
"""

import math
from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np

from ancplug.builtin.fit.frequencies import HIGH, LOW
from ancplug.builtin.fit.quadratic import simplex_step
from ancplug.builtin.fit.starts import centred_counts, fit_simplex
from ancplug.builtin.fit.sweep import Likelihood
from ancplug.model.ancestry import AncestryFit
from ancplug.model.arrays import Array, row_slices
from ancplug.model.genotypes import Genotypes
from ancplug.numerics.shrinkage import shrunken_frequencies

MOST_SAMPLES_FOR_PAIRS = 1_500
"""With more, the products of all pairs of samples cost more than several passes do."""
PASSES, SPARE_AXES = 8, 12
LINKED_VARIANTS = 100
AXES_AT_ONCE = 8
TRACE = 0.05

_KNOWN_SCORES: WeakKeyDictionary[Genotypes, dict[tuple[int, bytes | None], Array]]
_KNOWN_SCORES = WeakKeyDictionary()
"""The axes cost more than the rest of a fit, and serve each K that is fitted to the same calls."""


def rough_fit(
    genotypes: Genotypes, k: int, fixed_q: Array | None, sample_weights: Array | None
) -> AncestryFit:
    if fixed_q is not None or k == 1:
        q = np.ones((genotypes.n_samples, 1)) if fixed_q is None else fixed_q
        return AncestryFit(q, shrunken_frequencies(genotypes, q, sample_weights=sample_weights))
    q = _principal_q(genotypes, k, sample_weights)
    f = shrunken_frequencies(genotypes, q, sample_weights=sample_weights)
    return AncestryFit(_without_traces(genotypes, q, f), f)


def _without_traces(genotypes: Genotypes, q: Array, f: Array) -> Array:
    """Least squares leaves traces of ancestry that are costly where components have fixed alleles.

    A Newton step shows which to lower. The rest of that step is left out: F has seen these very
    calls, so among few samples it would push the admixed ones to the corners.
    """
    weights = np.ones(genotypes.n_variants, np.float32)
    likelihood = Likelihood(genotypes.calls, q.shape[1], weights, None, move_f=False)
    sweep = likelihood.sweep(q, np.ascontiguousarray(f.T.clip(LOW, HIGH)), f_share=0.0)
    stepped = simplex_step(sweep.curvature, sweep.gradient, q)[0]
    lowered = np.where(q < TRACE, np.minimum(q, stepped), q)
    return np.asarray(lowered / lowered.sum(1, keepdims=True))


def _principal_q(genotypes: Genotypes, k: int, sample_weights: Array | None) -> Array:
    """The samples' places in a simplex on the leading axes."""
    count = AXES_AT_ONCE * math.ceil(k / AXES_AT_ONCE)
    known = _KNOWN_SCORES.setdefault(genotypes, {})
    key = count, None if sample_weights is None else sample_weights.tobytes()
    if key not in known:
        known[key] = _principal_scores(genotypes, count, sample_weights)
    return fit_simplex(known[key][:, 1 - k :])


def _principal_scores(genotypes: Genotypes, count: int, sample_weights: Array | None) -> Array:
    """The samples' places on the leading axes, the strongest last, once their noise is equal."""
    from scipy import linalg

    n_samples = genotypes.n_samples
    by_pairs = n_samples <= MOST_SAMPLES_FOR_PAIRS
    products = np.zeros((n_samples, n_samples) if by_pairs else 0)
    squares, depth = np.full(n_samples, 1e-6), np.full(n_samples, 1e-6)
    variant_scale = np.empty((genotypes.n_variants, 1), np.float32)
    for rows, standardised, copies in _standardised(genotypes):
        variant_scale[rows, 0] = _linked_copies(standardised) ** -0.5
        standardised *= variant_scale[rows]
        depth += variant_scale[rows, 0] ** 2 @ copies.astype(np.float32)
        squares += np.einsum("vs,vs->s", standardised, standardised)
        if by_pairs:
            products += standardised.T @ standardised
    scale = np.sqrt((1 if sample_weights is None else sample_weights + 1e-6) / squares)
    if by_pairs:
        scaled = (products * np.outer(scale, scale)).astype(np.float32)
        axes = linalg.eigh(scaled, subset_by_index=(max(n_samples - count, 0), n_samples - 1))[1]
    else:
        axes = _iterated_axes(genotypes, variant_scale, scale, count + SPARE_AXES)
    # A sample with few calls is pulled to the centre in proportion.
    return np.asarray(axes / (scale * np.maximum(depth, 0.2 * depth.mean()))[:, None])


def _linked_copies(standardised: Array) -> Array:
    """How many times each variant is repeated by itself and its neighbours: its LD score.

    Chance and structure correlate distant variants just as much, so they set the baseline.
    """
    lengths = np.sqrt(np.einsum("vs,vs->v", standardised, standardised) + np.float32(1e-6))
    directions, scores = standardised / lengths[:, None], np.ones(len(lengths), np.float32)
    if len(directions) < 2 * LINKED_VARIANTS:
        return scores
    opposite = np.roll(directions, len(directions) // 2, axis=0)
    for rows in row_slices((len(directions), 1), LINKED_VARIANTS):
        near, far = directions[rows] @ directions[rows].T, directions[rows] @ opposite[rows].T
        scores[rows] = np.vecdot(near, near) / (1 + np.vecdot(far, far))
    return np.maximum(scores, 1)


def _iterated_axes(genotypes: Genotypes, variant_scale: Array, scale: Array, count: int) -> Array:
    """The leading axes by subspace iteration, the strongest last."""
    image = np.random.default_rng(0).standard_normal((len(scale), count))
    for _ in range(PASSES):
        basis = np.linalg.qr(image)[0]
        scaled, image = (basis * scale[:, None]).astype(np.float32), np.zeros_like(basis)
        for rows, standardised, _ in _standardised(genotypes):
            image += standardised.T @ (standardised @ scaled * variant_scale[rows] ** 2)
        # Noise has a variance of 1 on every axis. Without it, weak structure stands out sooner.
        image = image * scale[:, None] - basis
    return np.asarray(basis @ np.linalg.eigh(basis.T @ image)[1])


def _standardised(genotypes: Genotypes) -> Iterator[tuple[slice, Array, Array]]:
    """Along the genome, with the copies. A missing call is 0, and adds nothing to a product."""
    n_samples, variants = genotypes.n_samples, genotypes.variants
    along_genome = np.lexsort((variants.position, variants.contig))
    for rows in row_slices(genotypes.calls.shape, max(4 * LINKED_VARIANTS * n_samples, 1 << 18)):
        counted, copies = genotypes.counts(along_genome[rows])
        centred, frequency = centred_counts(counted, copies)
        centred /= np.sqrt(frequency * (1 - frequency) + np.float32(1 / n_samples))[:, None]
        yield rows, centred, copies
