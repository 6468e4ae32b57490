"""The iteration: Newton steps, a change of basis and Anderson mixing, kept only if they gain."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from ancplug.builtin.fit import basis
from ancplug.builtin.fit.quadratic import onto_simplex, simplex_step
from ancplug.builtin.fit.sweep import HIGH, LOW, Likelihood, Sweep
from ancplug.model.arrays import Array

MIXING_DEPTH = 7
MIXING_BYTES = 160 << 20
LARGEST_K_FOR_BASIS = 30
SMALLEST_SHARE = 1e-3
import os
DEBUG = os.environ.get("FITDEBUG")
X = eval(os.environ.get("FITX", "{}"))


@dataclass(frozen=True, eq=False)
class Outcome:
    q: Array
    f: Array
    converged: bool
    iterations: int


class _Mixer:
    """Anderson acceleration, with weights taken from the change in Q."""

    def __init__(self, f_bytes: int) -> None:
        depth = min(X.get("depth", MIXING_DEPTH), max(3, MIXING_BYTES // f_bytes))
        self.history: deque[tuple[Array, Array, Array]] = deque(maxlen=depth)

    def mix(self, start: Array, q: Array, f: Array) -> tuple[Array, Array]:
        self.history.append((q, f, (q - start).ravel()))
        if len(self.history) == 1:
            return q, f
        qs, fs, changes = zip(*self.history, strict=True)
        stacked = np.array(changes)
        gram = stacked @ stacked.T
        gram += np.diag(1e-6 * gram.diagonal() + 1e-30)
        weights = np.linalg.solve(gram, np.ones(len(gram)))
        weights /= weights.sum()
        mixed_q = np.tensordot(weights, qs, 1)
        if (mixed_q - start).ravel() @ changes[-1] < 0 and X.get("saddle", 1):
            # Leaving a saddle, each step is longer than the last and mixing would lead back.
            weights = np.zeros(len(gram))
            weights[-2:] = -1, 2
            mixed_q = np.tensordot(weights, qs, 1)
        mixed_f = f.copy()
        for weight, earlier in zip(weights[:-1], fs, strict=False):
            if weight:
                mixed_f += np.float32(weight) * (earlier - f)
        return onto_simplex(mixed_q), mixed_f


def _short_of_bounds(new: Array, old: Array) -> Array:
    """An extrapolated F that goes only part of the way to a bound, where a logarithm lurks."""
    share = np.float32(X.get("short", 0.3))
    limit = share * old
    kept: Array = np.maximum(new, limit)
    limit += 1 - share
    np.minimum(kept, limit, out=kept)
    return np.clip(kept, LOW, HIGH, out=kept)


def ascend(
    likelihood: Likelihood,
    q: Array,
    f: Array,
    *,
    move_q: bool,
    move_f: bool,
    tolerance: float,
    max_iterations: int,
) -> Outcome:
    """Climb until a full step is expected to add less than ``tolerance`` to the log-likelihood.

    Each iteration measures the likelihood. One that lost some is undone, and followed by a plain
    Newton step that is halved until it gains.
    """
    joint = move_q and move_f
    best = likelihood.sweep(q, f, 0.0, None)
    mixer, share, iteration = _Mixer(f.nbytes), 1.0, 0
    f_gain, plain = np.inf if move_f else 0.0, True
    curvature_q, damping = best.q, X.get("damp", basis.DAMPING)
    while True:
        q, f, gain = best.q, best.f, 0.0
        if move_q and (iteration or not move_f):
            q, pressure = simplex_step(best.curvature, best.gradient, best.q)
            gain = _expected_gain(best, q)
            q_gain = gain
            b_gain = 0
            if joint and not plain and len(f) <= LARGEST_K_FOR_BASIS and X.get("basis", 1):
                change, f, b_gain = basis.balance(best, q, pressure, damping)
                f = np.clip(f, LOW, HIGH, out=f)
                pushed = best.gradient + np.einsum("nij,nj->ni", best.curvature, q @ change)
                q = simplex_step(best.curvature, pushed, best.q)[0]
                gain += b_gain
            if DEBUG:
                print(f"{iteration} {best.loglik:.3f} f {f_gain:.4f} q {q_gain:.4f} b {b_gain:.4f} {share} {plain} {len(mixer.history)}")
        converged = gain + f_gain < tolerance
        if converged or iteration == max_iterations or share < SMALLEST_SHARE:
            return Outcome(best.q, best.f, converged, iteration)
        if plain:
            q = best.q + share * (q - best.q)
        elif joint:
            q, f = mixer.mix(best.q, q, f)
            f = _short_of_bounds(f, best.f)
        stale = (plain and iteration) or np.abs(q - curvature_q).max() > X.get("stale", 0.01)
        known = None if move_q and stale else best.curvature
        trial = likelihood.sweep(q, f, share * move_f, known)
        iteration += 1
        if trial.loglik >= best.loglik - _rounding(best):
            curvature_q = trial.q if known is None else curvature_q
            best, f_gain, share, plain = trial, trial.f_gain, 1.0, False
        else:
            share, plain = share / 2 if plain else 1.0, True
            mixer.history.clear()


def _expected_gain(sweep: Sweep, q: Array) -> float:
    step = q - sweep.q
    slope = sweep.gradient - np.einsum("nij,nj->ni", sweep.curvature, step) / 2
    return float(np.vdot(slope, step))


def _rounding(sweep: Sweep) -> float:
    """The noise in a log-likelihood that is summed from float32 totals for each variant."""
    return 2e-7 * abs(sweep.loglik) / float(np.sqrt(sweep.f.shape[1]))
