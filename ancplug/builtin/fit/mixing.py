"""Extrapolation from the last few steps."""

from collections import deque

import numpy as np

from ancplug.builtin.fit.quadratic import onto_simplex
from ancplug.model.arrays import Array

DEPTH = 5
MOST_BYTES = 64 << 20
FAR_FROM_OPTIMUM = 0.3


class Mixer:
    """Anderson acceleration near an optimum, and momentum on the way to one."""

    def __init__(self, f_bytes: int) -> None:
        depth = min(DEPTH, max(2, MOST_BYTES // f_bytes))
        self.history: deque[tuple[Array, Array, Array]] = deque(maxlen=depth)

    def mix(self, start: Array, q: Array, f: Array, gain: float) -> tuple[Array, Array]:
        """A better point than ``q`` and ``f``, which one step from ``start`` has reached."""
        self.history.append((q, f, (q - start).ravel()))
        if len(self.history) == 1:
            return q, f
        qs, fs, steps = zip(*self.history, strict=True)
        gram = np.array(steps) @ np.array(steps).T
        gram += np.diag(1e-6 * gram.diagonal() + 1e-30)
        weights = np.linalg.solve(gram, np.ones(len(gram)))
        weights /= weights.sum()

        # Anderson seeks any point where steps vanish, and so leads back to a saddle.
        turns_back = (np.tensordot(weights, qs, 1) - q).ravel() @ steps[-1] < 0
        straight = gram[-1, -2] > 0.5 * np.sqrt(gram[-1, -1] * gram[-2, -2])
        growth = gram[-1, -2] / gram[-2, -2]
        if (turns_back and straight) or (gain > FAR_FROM_OPTIMUM and growth > 0.5):
            momentum = 1.0 if growth > 1 and gain < 300 else 0.8
            weights = np.r_[np.zeros(len(gram) - 2), -momentum, 1 + momentum]

        mixed_f, difference = f.copy(), np.empty_like(f)
        for weight, earlier in zip(weights[:-1], fs, strict=False):
            if weight:
                np.subtract(earlier, f, out=difference)
                mixed_f += np.multiply(difference, np.float32(weight), out=difference)
        return onto_simplex(np.tensordot(weights, qs, 1)), mixed_f
