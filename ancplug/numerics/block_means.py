"""Means over calls whose standard errors come from genomic blocks, and so respect linkage."""

from collections.abc import Callable

import numpy as np

from ancplug.model.arrays import Array

TIE_ERRORS = 2.0
"""A paired difference within this many standard errors cannot be told from none."""


def ratio(top: Array, bottom: Array) -> Array:
    """NaN where there is nothing to divide by."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan))


def jackknife(statistic: Callable[..., Array], *sums: Array) -> tuple[Array, Array]:
    """A statistic of totals, and its standard error. Each of ``sums`` has one row a block."""
    totals, count = [each.sum(0) for each in sums], len(sums[0])
    without = statistic(*(total - each for total, each in zip(totals, sums, strict=True)))
    return statistic(*totals), without.std(0) * (count - 1) ** 0.5


def mean_and_error(totals: Array, counts: Array) -> tuple[Array, Array]:
    """The ratio of sums over the last axis, and its jackknife error over the blocks with calls."""
    used = counts.reshape(-1, counts.shape[-1]).any(0)
    return jackknife(ratio, *(np.moveaxis(each[..., used], -1, 0) for each in (totals, counts)))
