"""Q's curvature once F is free to follow it.

When a sample moves towards a component, that component's frequencies move towards the sample's
own alleles, which draws it further. Between components that differ by little more than noise,
this cancels most of the curvature, and a step that ignores it falls short several times over.
"""

import numpy as np

from ancplug.builtin.fit.frequencies import HIGH, LOW
from ancplug.builtin.fit.quadratic import RIDGE
from ancplug.model.arrays import Array

SAMPLED_VARIANTS = 300
MOST_CANCELLED = 0.8


def softened(curvature: Array, give: Array, depth: Array) -> Array:
    """Each sample's K × K curvature, less the pull of its own residuals on F.

    ``give`` is how readily F moves. ``depth`` is each sample's copies, as a share of the mean.
    """
    k = len(give)
    identity, centring = np.eye(k), np.eye(k) - 1 / k
    pull = depth[:, None, None] * (centring @ give @ centring)
    # The curvature is blind to a change in q's sum, so that direction is filled in.
    size = np.trace(curvature, axis1=1, axis2=2)[:, None, None]
    cancelled = np.linalg.solve(curvature + size + (1e-7 * size + RIDGE) * identity, pull)
    # This norm lies a little above the largest share that is cancelled in any direction.
    largest = np.abs(np.trace(np.linalg.matrix_power(cancelled, 8), axis1=1, axis2=2)) ** (1 / 8)
    kept = MOST_CANCELLED / np.maximum(largest, MOST_CANCELLED)
    return np.asarray(curvature - kept[:, None, None] * pull)


def give_of_f(q: Array, f: Array, weights: Array, depth: Array) -> Array:
    """The inverse curvature of F summed over variants, in which an entry at a bound stays put."""
    stride = 1 + f.shape[1] // SAMPLED_VARIANTS
    some, drawn = f[:, ::stride].T, weights[::stride]
    free = (some > 2 * LOW) & (some < HIGH - LOW)
    both_free = free[:, :, None] & free[:, None]
    gram = q.T @ (q * depth[:, None])
    inverse = np.linalg.inv(gram * both_free + np.eye(len(f)) * (~free[:, None] + RIDGE))
    return np.asarray(np.tensordot(drawn, inverse * both_free, 1) * weights.sum() / drawn.sum())
