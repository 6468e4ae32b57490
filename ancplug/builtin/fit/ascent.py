"""The iteration: Newton steps, a change of basis and extrapolation, kept only if they gain."""

import math
from dataclasses import dataclass

import numpy as np

from ancplug.builtin.fit.basis import LARGEST_K, balance
from ancplug.builtin.fit.derivatives import TILE_WIDTH
from ancplug.builtin.fit.frequencies import HIGH, LOW
from ancplug.builtin.fit.mixing import Mixer
from ancplug.builtin.fit.quadratic import simplex_step
from ancplug.builtin.fit.sweep import Likelihood, Sweep
from ancplug.model.ancestry import AncestryFit
from ancplug.model.arrays import Array

SMALLEST_SHARE = 1e-3
FAST_CONVERGENCE = 0.06
OLDEST_CURVATURE, SMALL_MOVE = 8, 0.2
SMALL_GAIN_A_VARIANT, SMALL_GAIN_A_CALL = 0.05, 2e-5
"""F has hardly moved if its step gained less than either."""


def ascend(
    likelihood: Likelihood,
    start: Sweep,
    *,
    move_q: bool,
    tolerance: float,
    max_iterations: int,
    last_step: float = 0.0,
) -> AncestryFit:
    """Climb until the next step is expected to add less than ``tolerance`` to the log-likelihood.

    A step that lost any is undone. The next try does without extrapolation, then without the
    change of basis, and then halves its step.

    A step that gains under ``last_step``, and a small share of what the one before it did, leaves
    next to nothing. It is taken without the sweep that would judge it.

    While steps are short, a sweep that measures the likelihood and the curvature serves the next
    few, which need only the gradient. Only a measured sweep, as high as the others within
    rounding, can end the climb. A bootstrap replicate, which has a ``last_step``, may end on any.
    """
    joint = move_q and likelihood.move_f
    free_basis = joint and likelihood.held is None and len(start.f) <= LARGEST_K
    best = measured = start
    mixer, iteration = Mixer(best.f.nbytes), 0
    share, plain, f_gain = 1.0, False, best.f_gain
    previous_gain, gained, replicate = 0.0, True, last_step > 0
    while True:
        step = _Step(best.q, best.f, 0.0, best.gradient)
        if move_q:
            step = _step(best, free_basis and not plain)
        q, f, expected = step.q, step.f, step.gain + f_gain
        if not plain and expected < min(last_step, FAST_CONVERGENCE * previous_gain):
            return AncestryFit(q, f.T, True, iteration)
        previous_gain = expected
        if expected < tolerance and (replicate or best is measured):
            return AncestryFit(best.q, best.f.T, True, iteration)
        if iteration == max_iterations or share < SMALLEST_SHARE:
            if best is not measured and _loglik(likelihood, best) < measured.loglik:
                best = measured
            return AncestryFit(best.q, best.f.T, False, iteration)
        if plain:
            q = best.q + share * (q - best.q)
        elif joint:
            q, f = mixer.mix(best, step.free_gradient, q, f)
            f = _short_of_bounds(f, best.f)
        goes_on = replicate or (move_q and expected > 2 * tolerance)
        reuse = goes_on and gained and _curvature_holds(best, measured, q)
        trial = likelihood.sweep(q, f, share, best if reuse else None)
        iteration += 1
        gained = _rise(best, trial, measured) >= -_rounding(measured)
        if gained:
            # F's next step is not known yet. It is taken to shrink as its last one did.
            shrinkage = trial.f_gain / best.f_gain if best.f_gain > trial.f_gain > 0 else 1
            f_gain = trial.f_gain * max(shrinkage, 0.1)
            best, share, plain = trial, 1.0, False
            if not reuse:
                measured = trial
            continue
        if len(mixer.history) < 2 and not reuse:
            if plain:
                best, share, f_gain = measured, share / 2, measured.f_gain
            plain = True
        mixer.history.clear()


def _loglik(likelihood: Likelihood, unmeasured: Sweep) -> float:
    return likelihood.sweep(unmeasured.q, unmeasured.f, f_share=0.0).loglik


def _rise(before: Sweep, after: Sweep, measured: Sweep) -> float:
    """The gain in log-likelihood. Where either end was not measured, the gradients give it."""
    if before is measured and after.age == 0:
        return after.loglik - before.loglik
    estimate = float(np.vdot(before.gradient + after.gradient, after.q - before.q)) / 2
    return min(estimate, after.loglik - measured.loglik) if after.age == 0 else estimate


def _curvature_holds(latest: Sweep, measured: Sweep, q: Array) -> bool:
    return (
        latest.age < OLDEST_CURVATURE
        and latest.f_gain
        < latest.f.shape[1] * max(SMALL_GAIN_A_VARIANT, SMALL_GAIN_A_CALL * len(q))
        and bool(np.abs(q - measured.q).max() < SMALL_MOVE)
    )


@dataclass(frozen=True, eq=False)
class _Step:
    q: Array
    """Q after its Newton step."""
    f: Array
    """The F to go with it."""
    gain: float
    free_gradient: Array
    """The gradient in Q, without what presses on the bounds."""


def _step(sweep: Sweep, change_basis: bool) -> _Step:
    q, pressure = simplex_step(sweep.curvature, sweep.gradient, sweep.q)
    free_gradient = _times(sweep.curvature, q - sweep.q)
    gain = abs(float(np.vdot(sweep.gradient - free_gradient / 2, q - sweep.q)))
    if not change_basis:
        return _Step(q, sweep.f, gain, free_gradient)
    change, f, basis_gain = balance(sweep, q, pressure)
    pushed = sweep.gradient + _times(sweep.curvature, q @ change)
    q = simplex_step(sweep.curvature, pushed, sweep.q, at_bound=pressure > 0)[0]
    return _Step(q, f, gain + basis_gain, free_gradient)


def _times(matrices: Array, vectors: Array) -> Array:
    product: Array = np.einsum("nij,nj->ni", matrices, vectors)
    return product


def _short_of_bounds(new: Array, old: Array) -> Array:
    """An extrapolated F that goes only part of the way to a bound, where a logarithm may lie."""
    limit = np.float32(0.1) * old
    kept: Array = np.maximum(new, limit)
    limit += np.float32(0.9)
    np.minimum(kept, limit, out=kept)
    return np.clip(kept, LOW, HIGH, out=kept)


def _rounding(sweep: Sweep) -> float:
    """The noise in a log-likelihood that is summed from float32 terms."""
    sums = sweep.f.shape[1] * math.ceil(len(sweep.q) / TILE_WIDTH)
    return 2e-7 * abs(sweep.loglik) / math.sqrt(min(sums, 100_000))
