"""Variants in genome order, cut into the stretches that a block jackknife leaves out in turn."""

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

    def pieces(self, stretch: int, height: int, step: int = 1) -> list[Array]:
        """Every ``step``-th of a stretch's variants, at most ``height`` at a time."""
        rows = self.order[self.edges[stretch] : self.edges[stretch + 1] : step]
        return np.array_split(rows, -(-len(rows) // height))
