"""Summaries of bootstrap replicates, and of how many blocks they rest on."""

import math
from collections.abc import Mapping

import numpy as np

from ancplug.checks.resample import variables
from ancplug.model.arrays import Array, row_slices
from ancplug.model.blocks import Blocks
from ancplug.model.genotypes import Genotypes
from ancplug.model.variables import Variable


def replicates_for_interval(level: float) -> int:
    """The fewest replicates whose range holds a further one with this probability: 39 for 0.95."""
    return math.ceil(2 / (1 - level) - 1 - 1e-9)


def summarise_q(q: Array, *, threshold: float) -> dict[Variable, Array]:
    """Samples × K summaries of replicates × samples × K proportions."""
    return {
        variables.MEAN: q.mean(0, np.float64),
        variables.MEDIAN: np.median(q, 0).astype(np.float64),
        variables.SD: q.std(0, np.float64, ddof=1),
        variables.MIN: q.min(0).astype(np.float64),
        variables.MAX: q.max(0).astype(np.float64),
        variables.ABOVE: (q > q.dtype.type(threshold)).mean(0),
    }


def central_spread(q: Array, middle: float) -> Array:
    """The SD of the normal curve whose ``middle`` share is as wide as that of the replicates."""
    from scipy.special import ndtri

    low, high = np.quantile(q, [(1 - middle) / 2, (1 + middle) / 2], axis=0)
    spread: Array = (high - low) / (2 * ndtri((1 + middle) / 2))
    return spread


def t_interval(
    estimate: Array, centre: Array, se: Array, level: float, blocks: float
) -> tuple[Array, Array]:
    """Student's interval about a centre, kept within 0 to 1 and extended to hold the estimate."""
    from scipy.special import stdtrit

    reach, centre = stdtrit(max(blocks - 1, 1), (1 + level) / 2) * se, centre.clip(0, 1)
    lower, upper = np.minimum(centre - reach, estimate), np.maximum(centre + reach, estimate)
    return lower.clip(0, 1), upper.clip(0, 1)


class RunningMoments:
    """Means and SDs of a matrix that arrives some rows at a time, by Welford's updates."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.count = np.zeros(shape[0], np.int64)
        self._mean, self._squares = np.zeros(shape), np.zeros(shape)

    def add(self, rows: Array, values: Array) -> None:
        self.count[rows] += 1
        change = values - self._mean[rows]
        step = change / self.count[rows, None]
        self._mean[rows] += step
        self._squares[rows] += change * (change - step)

    def sums(self) -> dict[str, Array]:
        """All that :meth:`merge` needs, in single precision."""
        mean, squares = self._mean.astype(np.float32), self._squares.astype(np.float32)
        return {"count": self.count.astype(np.uint16), "mean": mean, "squares": squares}

    def merge(self, sums: Mapping[str, Array]) -> None:
        """Take in the rows that another has seen."""
        before, change = self.count[:, None].copy(), sums["mean"] - self._mean
        self.count += sums["count"]
        step = change * (sums["count"] / np.maximum(self.count, 1))[:, None]
        self._mean += step
        self._squares += sums["squares"] + change * step * before

    @property
    def mean(self) -> Array:
        """NaN in rows that never came."""
        return np.where(self.count[:, None] > 0, self._mean, np.nan)

    @property
    def sd(self) -> Array:
        """NaN in rows that came less than twice."""
        sd: Array = np.sqrt(
            self._squares / np.where(self.count > 1, self.count - 1, np.nan)[:, None]
        )
        return sd


def calls_by_sample(genotypes: Genotypes, blocks: Blocks) -> tuple[Array, Array]:
    """For each sample, the number of blocks in which it has a call, and the number of calls."""
    order = np.argsort(blocks.index, kind="stable")
    count, calls = np.zeros((2, genotypes.n_samples), np.int64)
    last_block = np.full(genotypes.n_samples, -1)
    for rows in row_slices(genotypes.calls.shape):
        block = blocks.index[order[rows]]
        starts = np.flatnonzero(np.diff(block, prepend=-1))
        present = genotypes.calls[order[rows]] != 0
        called = np.logical_or.reduceat(present, starts)
        calls += present.sum(0, np.int32)
        # A block that spans two chunks counts once.
        count += called.sum(0) - (called[0] & (last_block == block[0]))
        last_block[called[-1]] = block[-1]
    return count, calls
