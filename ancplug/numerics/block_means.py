"""Means over calls whose standard errors come from genomic blocks, and so respect linkage."""

import numpy as np

from ancplug.model.arrays import Array

TIE_ERRORS = 2.0
"""A paired difference within this many standard errors cannot be told from none."""


def mean_and_error(totals: Array, counts: Array) -> tuple[Array, Array]:
    """The ratio of sums over the last axis, and its leave-one-block-out jackknife error."""
    count = counts.sum(-1, keepdims=True)
    mean = totals.sum(-1, keepdims=True) / count
    shift = (totals - mean * counts) / np.maximum(count - counts, 1)
    blocks = np.count_nonzero(counts, axis=-1)
    return mean[..., 0], np.sqrt((blocks - 1) / blocks * (shift**2).sum(-1))
