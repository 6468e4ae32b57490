"""The Newton step in F, for which each variant is a problem of its own."""

from dataclasses import dataclass

import numpy as np

from ancplug.builtin.fit.derivatives import Tiles, pair_index, pair_products
from ancplug.builtin.fit.quadratic import box_step
from ancplug.model.ancestry import BOUND
from ancplug.model.arrays import Array

LOW, HIGH = np.float32(BOUND), np.float32(1 - BOUND)
EXTRA_STEPS = 2
SAMPLES_WORTH_EXTRA = 300
"""With fewer samples, a whole sweep costs little more than the extra steps do."""
EXTRA_SHARE = 0.1
OUTLYING = 10
"""An old curvature no longer suits a variant or sample that moves this many times the mean."""
GAIN_WORTH_EXTRA = 0.003


@dataclass(frozen=True, eq=False)
class Step:
    """Arrays whose last axis is variants."""

    f: Array
    pressure: Array
    """The gradient that the step left."""
    pairs: Array
    """The curvature."""
    stiffness: Array
    """Its diagonal, lowered where a frequency was freed from its bound."""
    gains: Array
    unfinished: Array
    """The gain, where the step was too long for a parabola to be trusted."""


class FrequencyStepper:
    def __init__(self, q: Array, copies: Array) -> None:
        """``copies`` is the most allele copies that each component has at a variant."""
        self._q, self._q_pairs, self._copies = q, pair_products(q, q), copies

    def polished(self, tiles: Tiles, calls: Array, f: Array, pairs: Array | None) -> Step:
        """One step for all, and more for the few variants that would else cost whole sweeps.

        The first step uses the curvature ``pairs`` of an earlier one, if that is given.
        """
        whole = latest = self._step(tiles, calls, f, pairs)
        if calls.shape[1] < SAMPLES_WORTH_EXTRA:
            return whole
        variants, most = np.arange(f.shape[1]), int(f.shape[1] * EXTRA_SHARE)
        for _ in range(EXTRA_STEPS):
            worth = latest.unfinished > GAIN_WORTH_EXTRA
            if latest is whole and pairs is not None:
                worth |= latest.gains > OUTLYING * latest.gains.mean()
            worst = np.flatnonzero(worth)
            variants = variants[worst[np.argsort(-latest.gains[worst])[:most]]]
            if not len(variants):
                break
            latest = self._step(tiles, calls[variants], whole.f.take(variants, 1))
            whole.f[:, variants] = latest.f
            whole.pressure[:, variants] = latest.pressure
            whole.pairs[:, variants] = latest.pairs
            whole.stiffness[:, variants] = latest.stiffness
        return whole

    def _step(self, tiles: Tiles, calls: Array, f: Array, pairs: Array | None = None) -> Step:
        index = pair_index(len(f))
        if pairs is None:
            gradient, pairs = tiles.in_f(calls, f, self._q, self._q_pairs)
        else:
            gradient, _ = tiles.in_f(calls, f, self._q, self._q_pairs[:0])
        diagonal = pairs[index.diagonal()]
        step, left = box_step(pairs[index], gradient, *_reach(f, diagonal))
        gains = np.einsum("kv,kv->v", gradient + left, step) / 2
        _free_from_bounds(step, diagonal, gradient, f, self._copies)
        new = np.clip(f + step, LOW, HIGH)
        long = (np.abs(step) > 0.3 * new * (1 - new)).any(0)
        return Step(new, left, pairs, diagonal, gains, gains * long)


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
