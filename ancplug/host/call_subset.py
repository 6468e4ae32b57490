"""The calls of one mask, as genotypes of their own."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ancplug.model.arrays import Array, row_slices
from ancplug.model.genotypes import Genotypes
from ancplug.model.split import CallMask

LARGEST_COPY, MOST_KEPT_BYTES = 64 << 20, 96 << 20
BYTES_A_VARIANT = 100
"""What a subset holds of each variant besides its calls."""


@dataclass(frozen=True, eq=False)
class CallSubset:
    """Every other call is missing, and the variants and samples that it never reaches are gone."""

    genotypes: Genotypes
    rows: Array
    columns: Array
    whole_shape: tuple[int, ...]

    @classmethod
    def of(cls, whole: Genotypes, mask: CallMask, rows: Array, columns: Array) -> Self:
        whole_width = len(columns) == whole.n_samples
        genotypes = mask.apply(whole).take(variants=rows, samples=None if whole_width else columns)
        dtype = whole.calls[:1].dtype
        if len(rows) * len(columns) * dtype.itemsize <= LARGEST_COPY:
            calls = np.empty(genotypes.calls.shape, dtype)
            for part in row_slices((len(rows), whole.n_samples)):
                calls[part] = genotypes.calls[part]
            genotypes = replace(genotypes, calls=calls)
        return cls(genotypes, rows, columns, whole.calls.shape)

    @cached_property
    def has_calls(self) -> Array:
        """Whether each of all the samples has a call here."""
        calls = self.genotypes.calls
        called = np.zeros(len(self.columns), bool)
        for rows in row_slices(calls.shape):
            called |= (calls[rows] != 0).any(0)
        return self.of_all_samples(called, False)

    @cached_property
    def totals(self) -> tuple[Array, Array]:
        """The counted copies and all the copies that each of all the variants has here."""
        totals, ones = (
            np.empty((2, len(self.rows)), np.float32),
            np.ones(len(self.columns), np.float32),
        )
        for rows, counted, copies in self.genotypes.chunks(1 << 17):
            totals[:, rows] = counted.astype(np.float32) @ ones, copies.astype(np.float32) @ ones
        return self.of_all_variants(totals[0], 0), self.of_all_variants(totals[1], 0)

    def of_all_samples(self, values: Array, elsewhere: float) -> Array:
        return _spread(values, self.columns, self.whole_shape[1], elsewhere)

    def of_all_variants(self, values: Array, elsewhere: float) -> Array:
        return _spread(values, self.rows, self.whole_shape[0], elsewhere)


class CallSubsets:
    """The subsets of one set of genotypes, kept for the next model to use while they are small."""

    def __init__(self, whole: Genotypes) -> None:
        self.whole = whole
        self._kept: dict[tuple[CallMask, bytes, bytes], CallSubset] = {}
        self._kept_bytes = 0

    def of(
        self, mask: CallMask, *, variants: Array | bool = True, samples: Array | bool = True
    ) -> CallSubset:
        variants, samples = mask.variants & variants, mask.samples & samples
        key = mask, variants.tobytes(), samples.tobytes()
        if key in self._kept:
            return self._kept[key]
        subset = CallSubset.of(self.whole, mask, np.flatnonzero(variants), np.flatnonzero(samples))
        size = getattr(subset.genotypes.calls, "nbytes", 0) + BYTES_A_VARIANT * len(subset.rows)
        if not self._kept or self._kept_bytes + size <= MOST_KEPT_BYTES:
            self._kept[key] = subset
            self._kept_bytes += size
        return subset


def _spread(values: Array, places: Array, size: int, elsewhere: float) -> Array:
    spread = np.full((size, *values.shape[1:]), elsewhere, values.dtype)
    spread[places] = values
    return spread
