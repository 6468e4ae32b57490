"""Where each sample lies among the components, free of the pull of its own calls.

Maximum likelihood estimates F from the very calls that it then explains, which biases Q however
many variants there are. Here F is regressed on Q instead. That is linear in the calls, so both a
sample's pull on F and the noise in F have expectations that can be subtracted.
"""

from dataclasses import dataclass

import numpy as np

from ancplug.model.ancestry import AncestryFit, Replicate
from ancplug.model.arrays import Array, in_threads, one_row_if_alike, row_slices
from ancplug.model.genotypes import Genotypes

TILE_CELLS = 1 << 17
PRIOR_COPIES = np.float32(0.5)
"""Holds a component that has no calls at a variant to the pooled frequency."""
LEAST_SIGNAL = 0.05
"""The share of F's variance that is taken to be real, where noise could explain it all."""


@dataclass(frozen=True, eq=False)
class Positions:
    q: Array
    """Samples × K. Rows sum to one, and noise can take an entry below 0 or above 1."""
    shifts: Array
    """Stretches × samples × K: how far one more copy of a stretch of the genome would move q."""


def sample_positions(
    genotypes: Genotypes,
    q: Array,
    stretch: Array,
    draw: Replicate,
    near: AncestryFit | None = None,
    *,
    threads: int = 1,
) -> Positions:
    """One Newton step from ``q`` to the unbiased positions. ``stretch`` numbers each variant's.

    Genotype likelihoods are read as counts ``near`` a fit, where there is one.
    """
    by_sample = np.ones(len(q)) if draw.sample_weights is None else draw.sample_weights
    by_variant = np.ones(len(stretch)) if draw.variant_weights is None else draw.variant_weights
    sums = _Scores(q.astype(np.float32), by_sample.astype(np.float32), int(stretch.max()) + 1)
    order = np.argsort(stretch, kind="stable")

    def of_tile(part: slice) -> _Terms:
        rows = order[part]
        weights = by_variant[rows].astype(np.float32)
        return sums.terms(*genotypes.counts(rows, near), weights, stretch[rows])

    tiles = row_slices((len(order), max(len(q), q.shape[1] ** 2)), TILE_CELLS)
    for terms in in_threads(of_tile, tiles, threads):
        sums.add(terms)
    inverse, total = _inverse_curvature(sums.spread, sums.noise), sums.scores.sum(0)
    share = sums.copies / np.maximum(sums.copies.sum(0), 1)
    centred = (sums.scores - share[:, :, None] * total).swapaxes(0, 1)
    shifts = (centred @ inverse.astype(np.float32)).swapaxes(0, 1)
    return Positions(q + np.einsum("nk,nkj->nj", total, inverse), shifts)


def proportions(q: Array) -> Array:
    """Positions as proportions, with no entry below zero."""
    kept: Array = np.maximum(q, 0)
    kept /= kept.sum(1, keepdims=True)
    return kept


@dataclass(frozen=True, eq=False)
class _Terms:
    """What a tile of variants adds to the scores of its stretches, and to the curvature."""

    stretches: Array
    scores: list[Array]
    copies: list[Array]
    spread: Array
    noise: Array


class _Scores:
    """Each sample's score in q by stretch, and the two parts of its curvature."""

    def __init__(self, q: Array, weights: Array, stretches: int) -> None:
        n, k = q.shape
        self._q, self._weights = q, weights[:, None]
        self._pairs = _outer(q) * self._weights
        self.scores = np.zeros((stretches, n, k), np.float32)
        self.copies = np.zeros((stretches, n), np.float32)
        self.spread, self.noise = np.zeros((2, n, k, k))

    def add(self, terms: _Terms) -> None:
        self.scores[terms.stretches] += terms.scores
        self.copies[terms.stretches] += terms.copies
        self.spread += terms.spread
        self.noise += terms.noise

    def terms(self, counted: Array, copies: Array, weights: Array, stretch: Array) -> _Terms:
        q, drawn, pairs, k = self._q, self._weights, self._pairs, self._q.shape[1]
        residual, copies = counted.astype(np.float32), copies.astype(np.float32)
        pooled = np.clip((residual @ drawn + 1e-3) / (copies @ drawn + 2e-3), 0, 1)
        precision = weights[:, None] / (pooled * (1 - pooled) + 1 / drawn.sum())
        residual -= copies * pooled

        gram = (one_row_if_alike(copies) @ pairs).reshape(-1, k, k)
        inverse = np.linalg.inv(gram + PRIOR_COPIES * np.eye(k, dtype=np.float32))
        inverse = np.ascontiguousarray(np.broadcast_to(inverse, (len(copies), k, k)))
        f = np.einsum("lij,lj->li", inverse, residual @ (q * drawn))
        residual -= copies * (f @ q.T)
        leverage = copies * (inverse.reshape(-1, k * k) @ pairs.T)
        variance = residual * residual / np.maximum(1 - leverage, 0.05)
        f_noise = inverse @ (variance @ (pairs * drawn)).reshape(-1, k, k) @ inverse

        spread = (copies.T @ (_outer(f) * precision)).reshape(-1, k, k)
        f_noise, inverse = (each.reshape(-1, k * k) * precision for each in (f_noise, inverse))
        f *= precision
        starts = np.flatnonzero(np.diff(stretch, prepend=-1))
        scores, depths, all_noise = [], [], np.zeros_like(spread)
        for rows in map(slice, starts, [*starts[1:], None]):
            noise = (copies[rows].T @ f_noise[rows]).reshape(-1, k, k)
            own_pull = (variance[rows].T @ inverse[rows] * drawn).reshape(-1, k, k)
            bias = np.einsum("nij,nj->ni", own_pull - noise, q)
            scores.append(residual[rows].T @ f[rows] - bias)
            depths.append(weights[rows] @ copies[rows])
            all_noise += noise
        return _Terms(stretch[starts], scores, depths, spread, all_noise)


def _outer(rows: Array) -> Array:
    products: Array = (rows[:, :, None] * rows[:, None]).reshape(len(rows), -1)
    return products


def _inverse_curvature(spread: Array, noise: Array) -> Array:
    """The inverse of F's spread less its noise, within the steps that keep q's sum at one."""
    contrasts = np.linalg.svd(np.ones((1, spread.shape[1])))[2][1:].T
    spread, noise = (contrasts.T @ each @ contrasts for each in (spread, noise))
    size, axes = np.linalg.eigh(spread)
    whitening = axes / np.sqrt(np.maximum(size, 1e-6 * size[:, -1:] + 1e-3))[:, None]
    noise_share, axes = np.linalg.eigh(whitening.swapaxes(1, 2) @ noise @ whitening)
    basis = contrasts @ whitening @ axes
    signal = np.maximum(1 - noise_share, LEAST_SIGNAL)
    inverse: Array = (basis / signal[:, None]) @ basis.swapaxes(1, 2)
    return inverse
