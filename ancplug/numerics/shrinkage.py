"""Component frequencies with their sampling noise taken out.

At a variant of pooled frequency p, the differences between components are modelled as a draw with
covariance p(1 − p)Σ. The calls measure them with an error that depends on who was called there.
Σ is estimated across variants by the method of moments, and each variant gets its posterior mean.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ancplug.model.arrays import Array, one_row_if_alike, row_slices
from ancplug.model.genotypes import Genotypes

CHUNK_CELLS = 1 << 17
TYPICAL_VARIANTS = 512
"""How many variants stand for the pattern of missing calls, where Σ is estimated."""
BAND_EDGES, FEWEST_IN_BAND = (0.0101, 0.0251, 0.0501, 0.1501), 1_000
"""Just above round numbers, at which many variants of a panel can lie."""
FEW_COPIES = 20
"""With more copies of the minor allele, a variant's spread is taken as it is."""
LEAST_NOISE = 0.05
"""The variance of a call, as a share of the binomial one, is taken to be at least this."""


def shrunken_frequencies(
    genotypes: Genotypes, q: Array, f: Array | None = None, *, sample_weights: Array | None = None
) -> Array:
    """The frequencies, variants × K, that best predict new calls from these proportions.

    Without ``f`` they are estimated from the calls, with no iteration. With it, the calls only
    say how far to shrink, and it is the differences within ``f`` that shrink, toward its own mean.
    A missing call adds nothing to any sum. A weight below 1 marks a sample whose relatives repeat
    its sampling noise.
    """
    weights = np.ones(len(q)) if sample_weights is None else sample_weights
    design = _CalledDesign(genotypes, q, weights.astype(np.float32))
    observed, scatter = design.observed_sums()
    signal = _signal(design, observed, scatter)
    return _shrunken(design, observed if f is None else design.fitted_sums(f, observed), signal)


def shrunken_estimates(f: Array, q: Array, copies: Array, depth: Array) -> Array:
    """The same from a fit alone, whose calls are not at hand and are taken to be binomial.

    Each sample had ``copies`` allele copies at a typical variant, and ``depth`` times as many at
    each particular one. Rare alleles differ less between components, so each band of frequency
    gets its own Σ.
    """
    shrunken = np.empty(f.shape, np.float32)
    for rows in _frequency_bands(f @ np.average(q, 0, copies)):
        design = _StoredDesign(q, copies.astype(np.float32), depth[rows].astype(np.float32))
        sums = design.fitted_sums(f[rows])
        # Each allele copy is an observation, whose square is itself.
        scatter = np.array([sums.counted - sums.counted**2 / sums.copies, sums.copies - 1])
        # Of t minor copies only t − 1 can gather with another, but all t predict new calls.
        minor = np.maximum(np.minimum(sums.counted, sums.copies - sums.counted), 2)
        signal = _signal(design, sums, scatter) / np.sqrt(1 - np.mean((minor < FEW_COPIES) / minor))
        shrunken[rows] = _shrunken(design, sums, signal)
    return shrunken


def _frequency_bands(pooled: Array) -> list[Array]:
    """The rows of each band of minor allele frequency. A band with few variants joins the next."""
    minor, edges = np.minimum(pooled, 1 - pooled), [-1.0]
    for edge in BAND_EDGES:
        below, above = ((edges[-1] <= minor) & (minor < edge)).sum(), (minor >= edge).sum()
        if min(below, above) >= FEWEST_IN_BAND:
            edges.append(edge)
    band = np.digitize(minor, edges[1:])
    return [np.flatnonzero(band == number) for number in range(len(edges))]


def _shrunken(design: "_Design", estimated: "_Sums", signal: Array) -> Array:
    shift = _posterior_shift(design, estimated, signal)
    pooled = estimated.pooled[:, None]
    corners = design.corners @ signal
    mean_shift = np.einsum("vd,vd->v", estimated.centre @ signal, shift)
    shrunken = pooled + shift @ corners.T - mean_shift[:, None]
    # A straight line can pass 0 or 1. It stops where one more allele copy would have left it.
    margin = 1 / (estimated.copies[:, None] * design.shares + 1)
    bounded: Array = np.clip(shrunken, pooled * margin, 1 - (1 - pooled) * margin)
    return bounded


def with_prior_copies(genotypes: Genotypes, q: Array, f: Array, prior_copies: float) -> Array:
    """F as if each component had this many more allele copies, at the calls' pooled frequency."""
    if not prior_copies:
        return f
    shrunken, shares = np.empty_like(f), q.astype(np.float32)
    for rows, counted, copies in genotypes.chunks(CHUNK_CELLS):
        own = copies.astype(np.float32) @ shares
        total = own.sum(1, keepdims=True)
        pooled = (counted.sum(1, keepdims=True).clip(0, total) + 0.5) / (total + 1)
        shrunken[rows] = pooled + own / (own + prior_copies) * (f[rows] - pooled)
    return shrunken


@dataclass(frozen=True, eq=False)
class _Sums:
    """Weighted sums over each variant's called samples."""

    counted: Array
    copies: Array
    centre: Array
    """The mean place of the allele copies, variants × axes."""
    contrasts: Array
    """How far the counted copies lie from that centre, in sum."""

    @classmethod
    def of(cls, counted: Array, copies: Array) -> "_Sums":
        """From the products of the counts with a design's basis."""
        centre = copies[:, 1:] / np.maximum(copies[:, :1], 1e-6)
        return cls(counted[:, 0], copies[:, 0], centre, counted[:, 1:] - counted[:, :1] * centre)

    @cached_property
    def pooled(self) -> Array:
        # The counts of genotype likelihoods can sum to a little under none, or over all.
        return np.asarray((self.counted.clip(0, self.copies) + 0.5) / (self.copies + 1))


class _Design(ABC):
    """Each sample's place on uncorrelated axes that span the differences in Q."""

    def __init__(self, q: Array, weights: Array) -> None:
        self.q, self.weights = q.astype(np.float32), weights
        mean = np.average(q, 0, weights)
        variances, axes = np.linalg.eigh((q - mean).T * weights @ (q - mean))
        used = variances > 1e-4
        axes = axes[:, used] / np.sqrt(variances[used])
        self.shares = mean.astype(np.float32)
        self.places = ((q - mean) @ axes).astype(np.float32)
        self.corners = ((np.eye(len(mean)) - mean) @ axes).astype(np.float32)
        self._basis = np.c_[np.ones(len(q), np.float32), self.places] * weights[:, None]

    @abstractmethod
    def information(self, rows: slice | Array, axes: Array) -> Array:
        """Axes × axes × variants: the spread of the called copies' places on these axes."""


class _StoredDesign(_Design):
    """The weights are allele copies, and a variant's missing calls fall evenly on the samples."""

    def __init__(self, q: Array, copies: Array, depth: Array) -> None:
        super().__init__(q, copies)
        self._depth = depth

    def fitted_sums(self, f: Array) -> _Sums:
        counted, depth = f.astype(np.float32) @ (self.q.T @ self._basis), self._depth[:, None]
        return _Sums.of(depth * counted, depth * self._basis.sum(0))

    def information(self, rows: slice | Array, axes: Array) -> Array:
        return np.asarray((axes.T @ axes)[:, :, None] * self._depth[rows])


class _CalledDesign(_Design):
    def __init__(self, genotypes: Genotypes, q: Array, weights: Array) -> None:
        super().__init__(q, weights)
        self.genotypes = genotypes

    def observed_sums(self) -> tuple[_Sums, Array]:
        """The calls' sums, and each variant's squares about its mean with their freedom."""
        n_variants, width = self.genotypes.n_variants, self._basis.shape[1]
        counts = np.empty((2, n_variants, width), np.float32)
        squares, called = np.empty((2, n_variants), np.float32)
        for rows, counted, copies in self.genotypes.chunks(CHUNK_CELLS):
            counted, copies = counted.astype(np.float32), one_row_if_alike(copies)
            counts[0, rows], counts[1, rows] = counted @ self._basis, copies @ self._basis
            called[rows] = (copies > 0).astype(np.float32) @ self.weights
            counted *= counted
            counted /= np.maximum(copies, np.float32(1e-6))
            squares[rows] = counted @ self.weights
        sums = _Sums.of(*counts)
        squares -= sums.counted**2 / np.maximum(sums.copies, 1e-6)
        return sums, np.array([squares, called - self.weights.mean()])

    def fitted_sums(self, f: Array, observed: _Sums) -> _Sums:
        """The sums that the calls would have if each were its fitted value."""
        counted = np.empty((len(f), self._basis.shape[1]), np.float32)
        for rows, _, copies in self.genotypes.chunks(CHUNK_CELLS):
            counted[rows] = (copies * (f[rows].astype(np.float32) @ self.q.T)) @ self._basis
        copies = np.c_[np.ones(len(f), np.float32), observed.centre] * observed.copies[:, None]
        return _Sums.of(counted, copies)

    def information(self, rows: slice | Array, axes: Array) -> Array:
        """Variants that all have the same samples called share a single matrix."""
        copies, places = one_row_if_alike(self.genotypes.counts(rows)[1]), axes.T @ self.places.T
        weighted, size = places * self.weights, len(places)
        squares = (weighted[:, None] * places).reshape(size * size, -1) @ copies.T
        totals = weighted @ copies.T
        centre = totals / np.maximum(copies @ self.weights, 1e-6)
        return np.asarray(squares.reshape(size, size, -1) - totals[:, None] * centre)


def _signal(design: _Design, sums: _Sums, scatter: Array) -> Array:
    """A square root of Σ over the noise of one allele copy, without the axes that have none.

    With information A and noise φ, standardised contrasts have covariance AΣA + φA, and
    standardised squares have the mean tr(AΣ) + φ × freedom. Both are summed over variants.
    """
    size, other = design.places.shape[1], sums.copies - sums.counted
    varied = np.flatnonzero((np.minimum(sums.counted, other) > 1e-2) & (scatter[1] > 1e-2))
    if not size or not len(varied):
        return np.zeros((size, 0), np.float32)
    copies = sums.copies[varied]
    # Given a variant's total, this is the variance of a copy exactly, however rare the allele.
    variance = sums.counted[varied] * other[varied] / (copies * np.maximum(copies - 1, 0.5))
    contrasts = (sums.contrasts[varied] / np.sqrt(variance)[:, None]).astype(np.float64)
    # An even spread over how many are called and how lopsidedly, whatever the variants' order.
    by_calls = np.lexsort((np.square(sums.centre[varied]).sum(1), copies))
    stride = 1 + len(varied) // TYPICAL_VARIANTS
    typical = varied[by_calls[stride // 2 :: stride]]
    each = design.information(typical, np.eye(size, dtype=np.float32)).reshape(size * size, -1)
    each = each.astype(np.float64)
    information = each.mean(1)
    products = (each @ each.T / each.shape[1]).reshape(size, size, size, size)
    system = products.transpose(0, 2, 1, 3).reshape(size * size, -1) + 1e-6 * np.eye(size * size)
    moments = np.c_[(contrasts.T @ contrasts).ravel() / len(varied), information]
    total, of_noise = np.linalg.solve(system, moments).T

    squares = float(np.mean(scatter[0, varied] / variance)) - information @ total
    freedom = float(scatter[1, varied].mean()) - information @ of_noise
    noise = max(squares / freedom, LEAST_NOISE) if freedom > 0.5 else 1.0
    variances, axes = np.linalg.eigh((total / noise - of_noise).reshape(size, size))
    kept = variances > 0
    return np.asarray(axes[:, kept] * np.sqrt(variances[kept]), np.float32)


def _posterior_shift(design: _Design, sums: _Sums, signal: Array) -> Array:
    """Each variant's posterior mean on the axes of ``signal``, whose prior is the identity."""
    shift, size = sums.contrasts @ signal, signal.shape[1]
    if size:
        widest = max(len(design.q), size * size)
        for rows in row_slices((len(shift), widest), 4 * CHUNK_CELLS):
            precision = design.information(rows, signal)
            precision[range(size), range(size)] += 1
            shift[rows] = _solve_each(precision, shift[rows].T.copy()).T
    return np.asarray(shift)


def _solve_each(matrices: Array, vectors: Array) -> Array:
    """Positive definite systems along the last axis, in place. LAPACK is slow on so many."""
    for pivot in range(len(vectors)):
        later = slice(pivot + 1, None)
        vectors[pivot] /= matrices[pivot, pivot]
        matrices[pivot, later] /= matrices[pivot, pivot]
        vectors[later] -= matrices[later, pivot] * vectors[pivot]
        matrices[later, later] -= matrices[later, pivot, None] * matrices[pivot, later]
    for pivot in reversed(range(len(vectors))):
        vectors[:pivot] -= matrices[:pivot, pivot] * vectors[pivot]
    return vectors
