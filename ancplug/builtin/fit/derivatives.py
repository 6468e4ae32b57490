"""The likelihood and its derivatives for a band of variants, in tiles that stay in cache.

With ``p = FᵀQ``, ``a`` counted and ``b`` other copies, a call adds ``a/p - b/(1-p)`` to the
gradient in ``p`` and ``a/p² + b/(1-p)²`` to the curvature. Every gradient and Hessian in Q or F
is a matrix product of those. Here Q is K × samples and F is K × variants, both float32.

Genotype likelihoods change only those two terms, to the derivatives of ``ln Σ L(g) Binomial(g)``.
"""

import math
from collections.abc import Iterator
from functools import cache, lru_cache

import numpy as np

from ancplug.model.arrays import Array
from ancplug.model.likelihoods import EVEN

TILE_CELLS = 48 * 1024
SMALL_PRODUCT = 1_000_000
"""OpenBLAS multiplies matrices without copying them first, up to this many products."""
TILE_WIDTH = 1024
_LOW_BITS, _SIXTEEN = np.array(15, np.uint8), np.array(16, np.uint8)


@cache
def pair_index(k: int) -> Array:
    """Where entry ``(i, j)`` of a symmetric matrix lies among its stored pairs."""
    rows, columns = np.triu_indices(k)
    index = np.empty((k, k), np.intp)
    index[rows, columns] = index[columns, rows] = np.arange(len(rows))
    return index


def pair_products(x: Array, weighted: Array) -> Array:
    """``weighted[i] * x[j]`` for each stored pair."""
    k = len(x)
    products = np.empty((k * (k + 1) // 2, x.shape[1]), np.float32)
    for i, first in enumerate(pair_index(k).diagonal()):
        np.multiply(weighted[i], x[i:], out=products[first : first + k - i])
    return products


def single_precision(q: Array) -> Array:
    """K × samples in float32, each sample summing to exactly one.

    A sum that is off by one rounding would shift the likelihood of every call of that sample.
    """
    whole = np.rint(q * 2**24)
    whole[np.arange(len(q)), q.argmax(1)] += 2**24 - whole.sum(1)
    return np.ascontiguousarray(whole.T / 2**24, np.float32)


def _aligned(cells: int, dtype: type) -> Array:
    # Vector loads that straddle cache lines cost about a third more.
    size = cells * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype)


class Tiles:
    """One thread's buffers.

    With threads, several tiles are stacked in each numpy call, so that they seldom wait for the
    GIL. Every sum is still made tile by tile, and so the answer is the same to the last bit.
    """

    def __init__(self, n_samples: int, k: int, sample_weights: Array | None, stacked: int) -> None:
        cells = int(np.clip(SMALL_PRODUCT // (k * (k + 1) // 2), TILE_CELLS // 2, TILE_CELLS))
        width = math.ceil(n_samples / math.ceil(n_samples / TILE_WIDTH))
        self._columns = [slice(start, start + width) for start in range(0, n_samples, width)]
        self._height, self._stacked = max(8, cells // width // 8 * 8), stacked
        self._sample_weights = sample_weights
        kinds = np.float32, np.float32, np.float32, np.uint8
        self._flat = [_aligned(2 * stacked * self._height * width, kind) for kind in kinds]
        self._views: dict[tuple[int, ...], list[Array]] = {}

    def in_f(self, calls: Array, f: Array, q: Array, q_pairs: Array) -> tuple[Array, Array]:
        """Each variant's gradient, and the pairs of its curvature unless ``q_pairs`` is empty."""
        by_sample, curved = np.ascontiguousarray(q.T), len(q_pairs) > 0
        gradient = np.empty(f.shape[::-1], np.float32)
        curvature = np.empty((len(q_pairs), f.shape[1]), np.float32)
        for rows, columns, given, p in self._tiles(calls, f, q):
            first, second = self._differentiate(given, columns, p, None, curved)
            shape, is_first = first.shape[:2], columns.start == 0
            _accumulate(gradient[rows].reshape(*shape, -1), first, by_sample[columns], is_first)
            if curved:
                total = _by_tile(curvature[:, rows], shape)
                _accumulate(total, q_pairs[:, columns], second.mT, is_first)
        return np.ascontiguousarray(gradient.T), curvature

    def in_q(
        self, calls: Array, f: Array, q: Array, weights: Array, *, measured: bool
    ) -> tuple[float, Array, Array]:
        """The log-likelihood, each sample's gradient and the pairs of its curvature.

        Only the gradient is worked out, unless they are ``measured``.
        """
        # On the simplex a constant taken from F changes no step, and it saves precision.
        centred = f - f.mean(0)
        weighted = centred * weights
        pairs = pair_products(centred, weighted) if measured else centred[:0]
        gradient = np.zeros(q.shape, np.float32)
        curvature = np.zeros((len(pairs), q.shape[1]), np.float32)
        loglik = np.zeros(f.shape[1])
        for rows, columns, given, p in self._tiles(calls, f, q):
            total = loglik[rows] if measured else None
            first, second = self._differentiate(given, columns, p, total, measured)
            _add_tiles(gradient[:, columns], weighted[:, rows], first)
            if measured:
                _add_tiles(curvature[:, columns], pairs[:, rows], second)
        return float(loglik @ weights * math.log(2)), gradient, curvature

    def _tiles(
        self, calls: Array, f: Array, q: Array
    ) -> Iterator[tuple[slice, slice, Array, Array]]:
        """Yield each stack's place, its unpacked calls and both alleles' probabilities.

        The last two are 2 × tiles × variants × samples, and may be overwritten.
        """
        other = 1 - f
        both = np.stack([1 - other, other]).mT  # They sum to exactly one.
        stacks = _stacks(f.shape[1], self._height, self._stacked)
        for columns in self._columns:
            strip, q_strip = np.ascontiguousarray(calls[:, columns]), q[:, columns]
            for rows, shape in stacks:
                given, p, *_ = self._buffers((2, *shape, q_strip.shape[1]))
                self._unpack(strip[rows].reshape(given.shape[1:]), given)
                np.matmul(both[:, rows].reshape(2, *shape, -1), q_strip, out=p)
                yield rows, columns, given, p

    def _unpack(self, calls: Array, counts: Array) -> None:
        """The counted copies and the other copies."""
        small = self._buffers(counts.shape)[3]
        np.bitwise_and(calls, _LOW_BITS, out=small[0])
        np.floor_divide(calls, _SIXTEEN, out=small[1])  # Older numpy does not vectorise a shift.
        counts[...] = small

    def _differentiate(
        self, counts: Array, columns: slice, p: Array, log2_total: Array | None, curved: bool
    ) -> tuple[Array, Array]:
        """The gradient in p and, if ``curved``, the curvature."""
        if self._sample_weights is not None:
            counts *= self._sample_weights[columns]
        if log2_total is not None:
            of_alleles = np.vecdot(counts, np.log2(p, out=self._buffers(p.shape)[2]))
            log2_total += np.add(*of_alleles, dtype=np.float64).ravel()
        counts /= p
        first, second = counts[0], p[0]
        if curved:
            np.divide(counts, p, out=p)
            second += p[1]
        first -= counts[1]
        return first, second

    def _buffers(self, shape: tuple[int, ...]) -> list[Array]:
        if shape not in self._views:
            self._views[shape] = [each[: math.prod(shape)].reshape(shape) for each in self._flat]
        return self._views[shape]


class LikelihoodTiles(Tiles):
    """For genotype likelihoods, whose log-likelihood is here off by a constant."""

    def _unpack(self, calls: Array, given: Array) -> None:
        """The likelihoods of two counted copies and of none."""
        np.add(calls.imag, EVEN, out=given[0])
        np.add(calls.real, EVEN, out=given[1])

    def _differentiate(
        self, given: Array, columns: slice, p: Array, log2_total: Array | None, curved: bool
    ) -> tuple[Array, Array]:
        spare = self._buffers(p.shape)[2]
        weights = None if self._sample_weights is None else self._sample_weights[columns]
        heterozygote = np.subtract(3 * EVEN, given[0], out=spare[0])
        heterozygote -= given[1]
        # These become the likelihood if one of the two copies is the counted allele, or the other.
        given *= p
        given[0] += np.multiply(heterozygote, p[1], out=spare[1])
        given[1] += np.multiply(heterozygote, p[0], out=spare[1])
        p *= given
        marginal = np.add(p[0], p[1], out=p[0])
        if log2_total is not None:
            logs = np.log2(marginal, out=p[1])
            log2_total += (
                logs @ (np.ones_like(logs[0, 0]) if weights is None else weights)
            ).ravel()
        scale = np.divide(2, marginal, out=marginal)
        first = np.subtract(given[0], given[1], out=given[0])
        first *= scale
        if not curved:
            return (first if weights is None else first * weights), scale
        second = np.subtract(heterozygote, EVEN, out=heterozygote)
        second *= 3
        second *= scale
        square = np.square(first, out=given[1])
        second += square
        # Independent reads always curve this much. Other likelihoods are made to, so steps ascend.
        square /= 2
        np.maximum(second, square, out=second)
        if weights is not None:
            first *= weights
            second *= weights
        return first, second


@lru_cache(maxsize=16)
def _stacks(variants: int, height: int, most: int) -> list[tuple[slice, tuple[int, int]]]:
    """Each stack's rows, and its tiles and their height. The rows left over make a lower tile."""
    whole, left = divmod(variants, height)
    stacks = []
    for first in range(0, whole, most):
        tiles = min(most, whole - first)
        stacks.append((slice(first * height, (first + tiles) * height), (tiles, height)))
    if left:
        stacks.append((slice(variants - left, variants), (1, left)))
    return stacks


def _by_tile(by_variant: Array, shape: tuple[int, ...]) -> Array:
    return by_variant.reshape(-1, *shape).swapaxes(0, 1)


def _add_tiles(total: Array, by_variant: Array, tiles: Array) -> None:
    for part in _by_tile(by_variant, tiles.shape[:2]) @ tiles:
        total += part


def _accumulate(total: Array, left: Array, right: Array, is_first: bool) -> None:
    if is_first:
        np.matmul(left, right, out=total)
    else:
        total += left @ right
