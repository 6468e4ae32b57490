"""One pass over the genotypes: a Newton step in F, then the derivatives in Q."""

import math
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ancplug.builtin.fit.derivatives import LikelihoodTiles, Tiles, pair_index, single_precision
from ancplug.builtin.fit.frequencies import OUTLYING, SAMPLES_WORTH_EXTRA, FrequencyStepper
from ancplug.builtin.fit.softening import SAMPLED_VARIANTS, give_of_f, softened
from ancplug.model.arrays import Array, Rows, Subset
from ancplug.model.genotypes import unpack_calls
from ancplug.model.likelihoods import crude_counts

BAND_CELLS = 1 << 22
BAND_HESSIAN_CELLS = 1 << 19
THREADED_FROM = 3_000_000
"""With fewer genotypes, threads would spend their time waiting for the GIL."""
STACKED_FOR_THREADS = 6
FEWEST_FOR_MOVERS = 2000
"""Among so many samples, a few are always far from where their curvature was measured."""
MOST_KEPT_CALL_BYTES = 32 << 20
"""Calls that are no larger than this are read, or picked out of the whole, only once."""
MOST_KEPT_PAIRS = 1 << 23
"""F's curvature is kept for the next sweep, unless it is larger than this or cheap to measure."""

_Result = TypeVar("_Result")


def starting_counts(calls: Array) -> tuple[Array, Array]:
    """Counted copies and copies, from calls or, well enough for a start, from likelihoods."""
    return crude_counts(calls) if np.iscomplexobj(calls) else unpack_calls(calls)


@dataclass(frozen=True, eq=False)
class Sweep:
    """The state at ``q`` (samples × K) and ``f`` (K × variants), after F's step."""

    q: Array
    f: Array
    loglik: float
    """As it was last measured."""
    f_gain: float
    """What the step in F was expected to add."""
    f_pressure: Array
    """The weighted gradient that the step in F left."""
    f_stiffness: Array
    """The weighted diagonal of F's curvature."""
    gradient: Array
    curvature: Array
    """Samples × K × K, as it was last measured, and softened for F's answer."""
    age: int
    """The sweeps since the likelihood and the curvature were measured."""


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
        pool: Executor | None = None,
        held: Array | None = None,
    ) -> None:
        """The samples that are ``held`` get no gradient, and so their Q stays where it starts."""
        n_variants, n_samples = calls.shape
        self.calls, self.move_f, self.held = calls, move_f, held
        self._variant_weights, self._sample_weights = variant_weights, sample_weights
        self._k, self._local = k, threading.local()
        self._pool = pool if n_variants * n_samples >= THREADED_FROM else None
        self._bands = _bands(n_variants, n_samples, k)
        self._kept_calls: dict[int, Array] = {}
        self._kept_pairs: dict[int, Array] = {}
        pairs = n_variants * k * (k + 1) // 2
        self._keeps_pairs = n_samples >= SAMPLES_WORTH_EXTRA and pairs <= MOST_KEPT_PAIRS

        some = calls[:: 1 + n_variants // SAMPLED_VARIANTS]
        self._kind = LikelihoodTiles if np.iscomplexobj(some) else Tiles
        copies = starting_counts(some)[1]
        self.ploidy, self.mean_copies = max(1, int(copies.max())), max(0.1, float(copies.mean()))
        depth = copies.sum(0, np.float64) * (1 if sample_weights is None else sample_weights)
        self._depth = depth / (depth.mean() + 1e-9)

    def by_band(self, function: Callable[[slice], _Result]) -> Iterator[_Result]:
        if self._pool is None:
            return map(function, self._bands)
        return self._pool.map(function, self._bands)

    def at_variants(self, variants: Array) -> "Likelihood":
        return Likelihood(
            Subset(self.calls, variants, None),
            self._k,
            self._variant_weights[variants],
            self._sample_weights,
            move_f=self.move_f,
            pool=self._pool,
            held=self.held,
        )

    def sweep(self, q: Array, f: Array, f_share: float, latest: Sweep | None = None) -> Sweep:
        """Take ``f_share`` of F's Newton step, unless F is held fixed.

        Given the ``latest`` sweep, its curvature serves again and the likelihood is not measured,
        which saves nearly half of the arithmetic.
        """
        k, q32 = len(f), single_precision(q)
        members = q32.sum(1) if self._sample_weights is None else q32 @ self._sample_weights
        stepper = FrequencyStepper(q32, self.ploidy * members[:, None])
        new_f = np.empty_like(f) if self.move_f else f
        pressure, stiffness = np.empty((2, k, f.shape[1] if self.move_f else 0), np.float32)

        movers = _movers(latest, q)

        def band(rows: slice) -> tuple[float, float, Array, Array]:
            calls, weights, gain = self._calls(rows), self._variant_weights[rows], 0.0
            if self.move_f:
                old = f[:, rows]
                kept = None if latest is None else self._kept_pairs.get(rows.start)
                step = stepper.polished(self._tiles(), calls, old, kept)
                if self._keeps_pairs:
                    self._kept_pairs[rows.start] = step.pairs
                gain = float(step.gains @ weights)
                new_f[:, rows] = step.f if f_share == 1 else old + f_share * (step.f - old)
                np.multiply(step.pressure, weights, out=pressure[:, rows])
                np.multiply(step.stiffness, weights, out=stiffness[:, rows])
            loglik, gradient, pairs = self._tiles().in_q(
                calls, new_f[:, rows], q32, weights, measured=latest is None
            )
            if len(movers):
                by_sample = None if self._sample_weights is None else self._sample_weights[movers]
                pairs = self._kind(len(movers), k, by_sample, 1).in_q(
                    calls.take(movers, 1), new_f[:, rows], q32[:, movers], weights, measured=True
                )[2]
            return gain, loglik, gradient, pairs

        totals: list[Any] = [np.float64(0)] * 4
        for parts in self.by_band(band):
            totals = [total + part for total, part in zip(totals, parts, strict=True)]
        f_gain, loglik, gradient, pairs = totals
        if self.held is not None:
            gradient[:, self.held] = 0
        state = f_gain, pressure, stiffness, gradient.T
        if latest is None:
            return Sweep(q, new_f, loglik, *state, self._curvature(pairs, q, new_f), age=0)
        curvature = latest.curvature
        if len(movers):
            curvature = curvature.copy()
            curvature[movers] = self._curvature(pairs, q, new_f, movers)
        return Sweep(q, new_f, latest.loglik, *state, curvature, latest.age + 1)

    def _curvature(
        self, pairs: Array, q: Array, f: Array, samples: Array | slice = slice(None)
    ) -> Array:
        curvature: Array = pairs.T[:, pair_index(self._k)]
        if not self.move_f:
            return curvature
        give = give_of_f(q, f, self._variant_weights, self._depth)
        return softened(curvature, give, self._depth[samples])

    def _calls(self, rows: slice) -> Array:
        calls = self._kept_calls.get(rows.start)
        if calls is None:
            calls = self.calls[rows]
            if calls.nbytes * len(self._bands) <= MOST_KEPT_CALL_BYTES:
                self._kept_calls[rows.start] = calls
        return calls

    def _tiles(self) -> Tiles:
        if not hasattr(self._local, "tiles"):
            stacked = 1 if self._pool is None else STACKED_FOR_THREADS
            n_samples = self.calls.shape[1]
            self._local.tiles = self._kind(n_samples, self._k, self._sample_weights, stacked)
        tiles: Tiles = self._local.tiles
        return tiles


def _movers(latest: Sweep | None, q: Array) -> Array:
    """The few samples that have moved far more than the rest, and need their curvature anew."""
    if latest is None or len(q) < FEWEST_FOR_MOVERS:
        return np.empty(0, np.intp)
    move = q - latest.q
    lengths = np.einsum("ni,nij,nj->n", move, latest.curvature, move)
    return np.flatnonzero(lengths > OUTLYING * lengths.mean())


def _bands(n_variants: int, n_samples: int, k: int) -> list[slice]:
    tallest = max(256, min(BAND_CELLS // n_samples, BAND_HESSIAN_CELLS // k**2))
    count = math.ceil(n_variants / tallest)
    if n_variants * n_samples >= THREADED_FROM and n_variants > count:
        count += count % 2  # So that two threads finish together.
    edges = np.linspace(0, n_variants, count + 1).astype(int).tolist()
    return list(map(slice, edges[:-1], edges[1:]))
