"""Genotype calls, with what is known of their samples and variants."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from ancplug.model.ancestry import AncestryFit
from ancplug.model.arrays import CHUNK_CELLS, Array, Rows, Subset, read_only, row_slices
from ancplug.model.likelihoods import Likelihoods, pack_likelihoods


def pack_calls(counted: Array, copies: Array) -> Array:
    """One byte a call: counted copies in the low four bits, other copies in the high four.

    A missing call has no copies of either, so it is 0 and adds nothing to any sum.
    """
    counted = counted.astype(np.uint8, copy=False)
    packed: Array = (copies.astype(np.uint8, copy=False) - counted) * np.uint8(16) + counted
    return packed


def unpack_calls(calls: Array) -> tuple[Array, Array]:
    """Copies of the counted allele, and copies observed, as uint8."""
    counted = calls & 15
    return counted, counted + calls // 16  # Older numpy does not vectorise a shift.


@dataclass(frozen=True, eq=False)
class Samples:
    """One entry a sample. Text is held in object arrays."""

    id: Array
    source_index: Array
    """Each sample's row in the file or object that it came from."""
    source_count: int
    family: Array | None = None
    """PLINK's FID."""
    label: Array | None = None
    """A population or cohort; ``""`` where a sample has none."""
    label_note: str = ""
    """The note that says where the labels came from, which new labels replace."""
    sid: Array | None = None
    """PLINK 2's SID, which tells apart the samples of one individual."""
    male: Array | None = None
    """Whether the source says that the sample is male."""
    repeats: Array | None = None
    """How many times the source stores each allele: 2 for a pseudo-haploid sample, else 1."""

    @classmethod
    def numbered(cls, count: int) -> Self:
        return cls(_numbered("S", count), np.arange(count), count)


@dataclass(frozen=True, eq=False)
class Variants:
    """One entry a variant, in the source's order, which need not be sorted."""

    id: Array
    contig: Array
    """An index into ``contig_names``, or -1 if unknown."""
    contig_names: tuple[str, ...]
    position: Array
    """Base pairs as int64, or -1 if unknown."""
    counted_allele: Array
    other_allele: Array
    source_index: Array
    source_count: int
    centimorgan: Array | None = None
    window: Array | None = None
    """The sgkit window that holds each variant, or -1."""
    failed_filter: Array | None = None
    """Whether the source's FILTER column names a filter that the variant failed."""
    autosomes: int | None = None
    """The species' number of autosomes, if the source states it."""

    @classmethod
    def numbered(cls, count: int) -> Self:
        unknown = np.full(count, -1, np.int64)
        alt, ref = (np.full(count, name, object) for name in ("ALT", "REF"))
        return cls(_numbered("V", count), unknown, (), unknown, alt, ref, np.arange(count), count)


@dataclass(frozen=True, eq=False)
class Genotypes:
    """Variants × samples. Each call holds the copies of the counted allele and the copies seen."""

    calls: Rows
    """In the form of :func:`pack_calls`, or of ``pack_likelihoods``. In both, 0 is missing."""
    samples: Samples
    variants: Variants
    dosages: Rows | None = None
    """Imputed copies of the counted allele, NaN if missing. Only logistic checks use them."""
    source: str = "array"
    left_out: Mapping[str, int] = field(default_factory=dict)
    """How much of the source is not here, by reason, such as ``{"multi-allelic variants": 3}``."""
    notes: tuple[str, ...] = ()
    """How the input was read, in sentences that the output repeats."""
    holds_likelihoods: bool = False

    @classmethod
    def from_counts(cls, counted: Array, copies: Array) -> Self:
        """Genotypes with numbered samples and variants, from two variants × samples arrays."""
        calls = pack_calls(counted, copies)
        return cls(calls, Samples.numbered(calls.shape[1]), Variants.numbered(len(calls)))

    @classmethod
    def from_likelihoods(cls, likelihoods: Array) -> Self:
        """The same from 3 × variants × samples likelihoods, of 0, 1 and 2 counted copies."""
        packed = pack_likelihoods(likelihoods)
        samples, variants = Samples.numbered(packed.shape[1]), Variants.numbered(len(packed))
        return cls(packed, samples, variants, holds_likelihoods=True)

    @cached_property
    def likelihoods(self) -> Likelihoods | None:
        return Likelihoods(self.calls) if self.holds_likelihoods else None

    @property
    def n_variants(self) -> int:
        return self.calls.shape[0]

    @property
    def n_samples(self) -> int:
        return self.calls.shape[1]

    def counts(
        self, rows: slice | Array = slice(None), near: AncestryFit | None = None
    ) -> tuple[Array, Array]:
        """Copies of the counted allele and copies observed, both 0 where a call is missing.

        Likelihoods give fractions that have a call's mean and variance. They are most exact for
        models close to ``near``, or without it to the pooled frequencies.
        """
        if self.likelihoods is None:
            return unpack_calls(self.calls[rows])
        p = None if near is None else near.probability(rows)
        return self.likelihoods.posterior(rows, p).counts(self.likelihoods.copies)

    def stored_calls(self, rows: slice | Array) -> Array:
        """Packed calls, with those of pseudo-haploid samples as homozygotes again."""
        calls, repeats = self.calls[rows], self.samples.repeats
        return calls if repeats is None else calls * repeats

    def chunks(self, cells: int = CHUNK_CELLS) -> Iterator[tuple[slice, Array, Array]]:
        """Yield ``(rows, counted, copies)`` for about ``cells`` calls at a time."""
        for rows in row_slices(self.calls.shape, cells):
            yield rows, *self.counts(rows)

    def take(self, *, variants: Array | None = None, samples: Array | None = None) -> Self:
        """A view of the variants and samples at these indices, which may repeat."""
        return replace(
            self,
            calls=Subset(self.calls, variants, samples),
            dosages=None if self.dosages is None else Subset(self.dosages, variants, samples),
            samples=_take(self.samples, samples),
            variants=_take(self.variants, variants),
        )

    def __post_init__(self) -> None:
        if isinstance(self.calls, np.ndarray):
            object.__setattr__(self, "calls", read_only(self.calls))

    def __repr__(self) -> str:
        return f"<Genotypes: {self.n_variants:,} variants × {self.n_samples:,} samples>"


_Axis = TypeVar("_Axis", Samples, Variants)


def _take(axis: _Axis, index: Array | None) -> _Axis:
    if index is None:
        return axis
    values = {column.name: getattr(axis, column.name) for column in fields(axis)}
    taken: dict[str, Any] = {n: v[index] for n, v in values.items() if isinstance(v, np.ndarray)}
    return replace(axis, **taken)


def _numbered(prefix: str, count: int) -> Array:
    return np.array([f"{prefix}{number}" for number in range(count)], object)
