"""Variants in genome order, cut into the stretches that a block jackknife leaves out in turn."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from ancplug.model.arrays import Array
from ancplug.model.blocks import Blocks
from ancplug.model.genotypes import Variants

STRETCHES = 50


@dataclass(frozen=True, eq=False)
class Genome:
    order: Array
    edges: Array
    """Stretch ``s`` is ``order[edges[s]:edges[s + 1]]``. It holds whole blocks."""

    @classmethod
    def of(cls, variants: Variants, blocks: Blocks) -> Self:
        sizes = np.bincount(blocks.index)
        starts = np.cumsum(sizes) - sizes
        first = np.unique(starts * STRETCHES // len(blocks.index), return_index=True)[1]
        edges = np.append(starts[first], len(blocks.index))
        return cls(np.lexsort((variants.position, blocks.index)), edges)

    @property
    def stretches(self) -> int:
        return len(self.edges) - 1

    def pieces(self, stretch: int, height: int) -> list[Array]:
        """A stretch's variants, at most ``height`` at a time."""
        rows = self.order[self.edges[stretch] : self.edges[stretch + 1]]
        return np.array_split(rows, -(-len(rows) // height))


def ratio(top: Array, bottom: Array) -> Array:
    """NaN where there is nothing to divide by."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan))


def jackknife(statistic: Callable[..., Array], *sums: Array) -> tuple[Array, Array]:
    """A statistic of totals, and its standard error. Each of ``sums`` has one row a stretch."""
    totals, count = [each.sum(0) for each in sums], len(sums[0])
    without = statistic(*(total - each for total, each in zip(totals, sums, strict=True)))
    return statistic(*totals), without.std(0) * (count - 1) ** 0.5
