"""Extrapolation from the last few steps."""

from collections import deque

import numpy as np

from ancplug.builtin.fit.quadratic import onto_simplex
from ancplug.builtin.fit.sweep import Sweep
from ancplug.model.arrays import Array

DEPTH = 5
MOST_BYTES = 64 << 20
FLATTEST = 0.02
"""The least share of a step's own curvature that any direction is taken to have."""
MOST_GROWTH, LONGEST_MOVE = 1.5, 0.15
"""An extrapolation is at most so many times the last move, and moves no proportion further."""


class Mixer:
    """A Newton step in the space of the last few moves, whose gradients show the curvature there.

    Near an optimum this is the method of conjugate gradients. The curvature's sign is ignored, so
    the step leads away from a saddle, where Anderson acceleration would lead back to it.
    """

    def __init__(self, f_bytes: int) -> None:
        depth = min(DEPTH, max(2, MOST_BYTES // f_bytes))
        self.history: deque[tuple[Array, Array, Array, Array]] = deque(maxlen=depth)

    def mix(self, start: Sweep, gradient: Array, q: Array, f: Array) -> tuple[Array, Array]:
        """A better point than ``q`` and ``f``, which one step from ``start`` has reached.

        ``gradient`` is the start's, without what presses on the bounds.
        """
        self.history.append((start.q, gradient, q, f))
        if len(self.history) == 1:
            return q, f
        starts, gradients, qs, fs = zip(*self.history, strict=True)
        multiples = _multiples(np.diff(starts, axis=0), np.array(gradients), start.curvature)
        move = np.tensordot(multiples, np.diff(qs, axis=0), 1)
        kept = LONGEST_MOVE / max(LONGEST_MOVE, np.abs(move).max())

        mixed_f, difference = f.copy(), np.empty_like(f)
        for multiple, earlier, later in zip(multiples, fs, fs[1:], strict=False):
            np.subtract(later, earlier, out=difference)
            mixed_f += np.multiply(difference, np.float32(kept * multiple), out=difference)
        return onto_simplex(q + kept * move), mixed_f


def _multiples(moves: Array, gradients: Array, curvature: Array) -> Array:
    """How much of each move to add, given the gradients before and after each."""
    count = len(moves)
    resisted = (moves.swapaxes(0, 1) @ curvature).swapaxes(0, 1).reshape(count, -1)
    moves, gradients = moves.reshape(count, -1), gradients.reshape(count + 1, -1)
    assumed, seen = moves @ resisted.T, moves @ (gradients[:-1] - gradients[1:]).T

    # In these directions the assumed curvature is 1, and the curvature seen is ``shares``.
    sizes, axes = np.linalg.eigh(assumed + np.diag(1e-4 * assumed.diagonal()))
    whitening = axes / np.sqrt(np.maximum(sizes, 1e-12))
    shares, turn = np.linalg.eigh(whitening.T @ (seen + seen.T) @ whitening / 2)
    directions = whitening @ turn

    step = directions.T @ (moves @ gradients[-1]) / np.maximum(np.abs(shares), FLATTEST)
    longest = MOST_GROWTH * np.sqrt(abs(assumed[-1, -1]))
    return np.asarray(directions @ step * min(1, longest / (np.linalg.norm(step) + 1e-30)))
