"""One pass over the genotypes: a Newton step in F, then the derivatives in Q."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ancplug.builtin.fit.derivatives import Tiles, pair_index, pair_products, single_precision
from ancplug.builtin.fit.quadratic import box_step
from ancplug.model.ancestry import BOUND
from ancplug.model.arrays import Array, Rows
from ancplug.model.genotypes import unpack_calls

BAND_CELLS = 1 << 22
BAND_HESSIAN_CELLS = 1 << 19
LOW, HIGH = np.float32(BOUND), np.float32(1 - BOUND)

Mapper = Callable[[Callable[[Any], Any], list[slice]], Iterator[Any]]


@dataclass(frozen=True, eq=False)
class Sweep:
    """The state at ``q`` (samples × K) and ``f`` (K × variants), after F's step."""

    q: Array
    f: Array
    loglik: float
    f_gain: float
    """What the step in F was expected to add."""
    f_pressure: Array
    """The weighted gradient that the step in F left."""
    f_stiffness: Array
    """The weighted diagonal of F's curvature."""
    gradient: Array
    curvature: Array
    """Samples × K × K."""


class Likelihood:
    """Weighted calls, in bands whose edges do not depend on the number of threads."""

    def __init__(
        self,
        calls: Rows,
        k: int,
        variant_weights: Array,
        sample_weights: Array | None,
        *,
        move_f: bool,
        mapper: Mapper,
    ) -> None:
        self.calls, self.move_f, self.map = calls, move_f, mapper
        self._variant_weights, self._sample_weights = variant_weights, sample_weights
        self._local = threading.local()
        n_variants, n_samples = calls.shape
        copies = unpack_calls(calls[:: 1 + n_variants // 64])[1]
        self.ploidy, self.mean_copies = max(1, int(copies.max())), max(0.1, float(copies.mean()))
        tallest = max(256, min(BAND_CELLS // n_samples, BAND_HESSIAN_CELLS // k**2))
        edges = np.linspace(0, n_variants, -(-n_variants // tallest) + 1).astype(int).tolist()
        self.bands = list(map(slice, edges[:-1], edges[1:]))

    def sweep(self, q: Array, f: Array, f_share: float) -> Sweep:
        """Take ``f_share`` of F's Newton step, unless F is held fixed."""
        k, q32 = len(f), single_precision(q)
        q_pairs = pair_products(q32, q32)
        members = q32.sum(1) if self._sample_weights is None else q32 @ self._sample_weights
        copies = self.ploidy * members[:, None]
        new_f = np.empty_like(f) if self.move_f else f
        pressure, stiffness = np.empty((2, k, f.shape[1] * self.move_f), np.float32)

        def band(rows: slice) -> tuple[float, float, Array, Array]:
            calls, weights, gain = self.calls[rows], self._variant_weights[rows], 0.0
            if self.move_f:
                old = f[:, rows]
                gradient, pairs = self._tiles().in_f(calls, old, q32, q_pairs)
                diagonal = pairs[pair_index(k).diagonal()]
                step, left = box_step(pairs[pair_index(k)], gradient, *_reach(old, diagonal))
                gain = float(np.vdot(gradient + left, step * weights)) / 2
                _free_from_bounds(step, diagonal, gradient, old, copies)
                step *= np.float32(f_share)
                step += old
                np.clip(step, LOW, HIGH, out=new_f[:, rows])
                np.multiply(left, weights, out=pressure[:, rows])
                np.multiply(diagonal, weights, out=stiffness[:, rows])
            return gain, *self._tiles().in_q(calls, new_f[:, rows], q32, weights)

        totals: list[Any] = [np.float64(0)] * 4
        for parts in self.map(band, self.bands):
            totals = [total + part for total, part in zip(totals, parts, strict=True)]
        f_gain, loglik, gradient, pairs = totals
        curvature = pairs.T[:, pair_index(k)]
        return Sweep(q, new_f, loglik, f_gain, pressure, stiffness, gradient.T, curvature)

    def _tiles(self) -> Tiles:
        if not hasattr(self._local, "tiles"):
            self._local.tiles = Tiles(self.calls.shape[1], self._sample_weights)
        tiles: Tiles = self._local.tiles
        return tiles


def _reach(f: Array, curvature: Array) -> tuple[Array, Array]:
    """How far each frequency may fall and rise in one step.

    Newton's parabola overshoots a logarithm. ``curvature × distance²`` is about the number of
    allele copies that rest on a frequency, and where any do it stops short of the bound.
    """
    reach = np.stack([f - LOW, HIGH - f])
    copies = reach * reach
    copies *= curvature
    share = (copies <= 0.25).astype(np.float32)
    reach *= np.maximum(share, np.float32(0.75), out=share)
    return np.negative(reach[0], out=reach[0]), reach[1]


def _free_from_bounds(
    step: Array, curvature: Array, gradient: Array, f: Array, copies: Array
) -> None:
    """Take the EM step where it is the longer one, and lower the curvature to match.

    From a frequency far too small for the alleles seen, Newton can only double it. That shows
    as more curvature than the component's ``copies`` could give at the optimum.
    """
    spread = f * (1 - f)
    stuck = np.divmod(np.flatnonzero(curvature * spread > 1.3 * copies), f.shape[1])
    spread, newton_step = spread[stuck], step[stuck]
    em_step = spread * gradient[stuck] / copies[stuck[0], 0]
    step[stuck] = taken = np.where(em_step * newton_step > newton_step**2, em_step, newton_step)
    curvature[stuck] *= (spread / np.maximum(spread, np.abs(taken))) ** 2
