"""Many small constrained quadratic problems at once: maximise ``g·d - d·Hd/2`` for each."""

import numpy as np

from ancplug.model.ancestry import BOUND
from ancplug.model.arrays import Array

RIDGE = 1e-6
MOST_BOX_SWEEPS = 20
OVERSHOOT = 1.1
"""Coordinate ascent converges sooner if each step is a little too long."""


def box_step(
    curvature: Array, gradient: Array, lowest: Array, highest: Array
) -> tuple[Array, Array]:
    """Coordinate ascent within limits on the step. The batch is the last axis.

    Returns the step and the gradient that is left after it.
    """
    k = len(gradient)
    diagonal = curvature[range(k), range(k)]
    scale = OVERSHOOT / (diagonal + np.float32(RIDGE))
    curvature[range(k), range(k)] *= 1 - 1 / OVERSHOOT
    step, pull = np.zeros_like(gradient), np.empty_like(gradient[0])
    first_change = 0.0
    for _ in range(MOST_BOX_SWEEPS):
        before = step.copy()
        for j in range(k):
            np.einsum("ib,ib->b", curvature[j], step, out=pull)
            np.subtract(gradient[j], pull, out=pull)
            pull *= scale[j]
            np.maximum(pull, lowest[j], out=pull)
            np.minimum(pull, highest[j], out=step[j])
        before -= step
        change = float(np.vdot(before * diagonal, before))
        first_change = first_change or change
        if change <= 3e-3 * first_change:
            break
    left = gradient - np.einsum("jib,ib->jb", curvature, step) - diagonal / OVERSHOOT * step
    return step, left


def simplex_step(
    curvature: Array, gradient: Array, q: Array, at_bound: Array | None = None
) -> tuple[Array, Array]:
    """An active-set solve with each row of ``q`` kept on the simplex. The batch is the first axis.

    Returns the new rows, and how hard each entry presses on its bound. A good guess at the entries
    that will end ``at_bound`` saves time.
    """
    n, k = q.shape
    system = np.ones((n, k + 1, k + 1))
    system[:, :k, :k], system[:, k, k] = curvature, 0
    # The curvature is summed in float32, so the ridge must rise above its rounding.
    system[:, range(k), range(k)] += RIDGE + 1e-7 * np.trace(curvature, axis1=1, axis2=2)[:, None]
    target = np.c_[gradient + np.einsum("nij,nj->ni", system[:, :k, :k], q), np.ones(n)]
    held = np.zeros((n, k + 1), bool)
    level = np.einsum("nk,nk->n", q, gradient)[:, None]
    held[:, :k] = (q <= 2 * BOUND) & (gradient <= level) if at_bound is None else at_bound
    new, pressure = np.empty((n, k)), np.empty((n, k))
    unsolved, identity = np.arange(n), np.eye(k + 1)
    for attempt in range(6 * k):
        now = held[unsolved]
        pinned = np.where(now[:, :, None], identity, system)
        solution = np.linalg.solve(pinned, np.where(now, BOUND, target)[..., None])
        excess = (system @ solution)[:, :k, 0] - target[:, :k]
        new[unsolved], pressure[unsolved] = solution[:, :k, 0], excess * now[:, :k]
        wrong = np.where(now[:, :k], excess < -1e-7, solution[:, :k, 0] < BOUND - 1e-12)
        if attempt >= 5:  # Swapping one entry at a time cannot cycle.
            wrong &= wrong.cumsum(1) == 1
        held[unsolved, :k] ^= wrong
        again = wrong.any(1)
        if not again.any():
            break
        unsolved, system, target = unsolved[again], system[again], target[again]
    return onto_simplex(new), np.maximum(pressure, 0)


def onto_simplex(q: Array) -> Array:
    """The nearest rows that sum to one with no entry under the bound."""
    k = q.shape[1]
    above = q - BOUND
    shifts = (np.cumsum(-np.sort(-above, 1), 1) - (1 - k * BOUND)) / np.arange(1, k + 1)
    nearest: Array = np.maximum(above - shifts.max(1, keepdims=True), 0) + BOUND
    return nearest
