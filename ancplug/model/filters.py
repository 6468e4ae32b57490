"""Leaves samples and variants out, and counts them by reason."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ancplug.errors import InputError
from ancplug.model.arrays import Array, row_slices
from ancplug.model.genotypes import Genotypes
from ancplug.model.naming import examples

_SEX_OR_ORGANELLE = re.compile(r"[XYZW]|XY|PAR[12]|MT?|MITO|PT|PLTD")
HUMAN_AUTOSOMES = 22
PLINK_EXTRA_CODES = 4
"""PLINK numbers X, Y, XY and MT after the last autosome."""


def with_notes(genotypes: Genotypes, *notes: str) -> Genotypes:
    return replace(genotypes, notes=tuple(dict.fromkeys((*genotypes.notes, *notes))))


def without_variants(genotypes: Genotypes, dropped: Array, reason: str, fix: str = "") -> Genotypes:
    if not dropped.any():
        return genotypes
    return _counted(genotypes, dropped, reason, fix).take(variants=np.flatnonzero(~dropped))


def without_samples(genotypes: Genotypes, dropped: Array, reason: str, fix: str = "") -> Genotypes:
    if not dropped.any():
        return genotypes
    return _counted(genotypes, dropped, reason, fix).take(samples=np.flatnonzero(~dropped))


def _counted(genotypes: Genotypes, dropped: Array, reason: str, fix: str) -> Genotypes:
    count = int(dropped.sum())
    if count == len(dropped):
        message = f"{genotypes.source}: nothing is left after leaving out {count:,} {reason}. {fix}"
        raise InputError(message.strip())
    left_out = {**genotypes.left_out, reason: genotypes.left_out.get(reason, 0) + count}
    return replace(genotypes, left_out=left_out)


def on_autosomes(genotypes: Genotypes, autosomes: int | None) -> Genotypes:
    """Without sex chromosomes and organelles, whose calls are often haploid but stored as pairs."""
    variants = genotypes.variants
    dropped = np.append(_not_autosomes(variants.contig_names, autosomes), False)[variants.contig]
    if not dropped.any():
        return genotypes
    names = [variants.contig_names[index] for index in np.unique(variants.contig[dropped])]
    fix = "To analyse them, use --keep-sex-chromosomes (keep_sex_chromosomes= in read_genotypes)."
    if autosomes is None and any(name.isdecimal() for name in names):
        fix = (
            "23–26 were read as PLINK's codes for human X, Y, XY and MT. For another species, "
            "give its number of autosomes with --autosomes (autosomes= in read_genotypes)."
        )
    kept = without_variants(genotypes, dropped, "sex-chromosome and organelle variants", fix)
    return with_notes(kept, f"Chromosomes were left out ({examples(names, 8)}). {fix}")


def _not_autosomes(names: Sequence[str], autosomes: int | None) -> Array:
    bare = [re.sub(r"^CHR(OMOSOME|OM)?_?", "", name.upper()) for name in names]
    named = np.array([bool(_SEX_OR_ORGANELLE.fullmatch(name)) for name in bare], bool)
    if "IX" in bare:  # Roman numerals
        named &= np.array(bare) != "X"
    number = np.array([float(name) if name.isdecimal() else 0 for name in names])
    if autosomes is None:
        lettered = any(name in ("X", "Z") for name in bare)
        if lettered or number.max(initial=0) > HUMAN_AUTOSOMES + PLINK_EXTRA_CODES:
            return named
        autosomes = HUMAN_AUTOSOMES
    dropped: Array = named | (number > autosomes)
    return dropped


def with_called_samples(genotypes: Genotypes) -> Genotypes:
    """Without samples that have no data. The first rows nearly always settle it."""
    called = np.zeros(genotypes.n_samples, bool)
    for rows in row_slices(genotypes.calls.shape):
        called |= genotypes.calls[rows].any(axis=0)
        if called.all():
            return genotypes
    imputed = np.zeros_like(called)
    if genotypes.dosages is not None:
        for rows in row_slices(genotypes.calls.shape):
            imputed |= ~called & ~np.isnan(genotypes.dosages[rows]).all(axis=0)
    ids, empty = genotypes.samples.id, ~called & ~imputed
    genotypes = without_samples(genotypes, empty, "samples with no calls")
    if empty.any():
        genotypes = with_notes(
            genotypes, f"Samples with no calls ({examples(ids[empty])}) are left out."
        )
    if imputed.any():
        note = f"Samples with dosages but no calls ({examples(ids[imputed])})"
        genotypes = with_notes(genotypes, f"{note} have no usable ancestry estimate.")
    return genotypes


def by_quality(
    genotypes: Genotypes, *, mind: float | None, geno: float | None, maf: float | None
) -> Genotypes:
    """PLINK's three thresholds, in PLINK's order."""
    fix = "Loosen that threshold."
    if mind is not None:
        missing = np.zeros(genotypes.n_samples, np.int64)
        for rows in row_slices(genotypes.calls.shape):
            missing += (genotypes.calls[rows] == 0).sum(axis=0, dtype=np.int32)
        reason = f"samples with more than {mind:g} of calls missing"
        genotypes = without_samples(genotypes, missing / genotypes.n_variants > mind, reason, fix)
    if geno is None and maf is None:
        return genotypes
    totals = np.empty((3, genotypes.n_variants), np.int64)
    for rows, *counts in genotypes.chunks():
        totals[:, rows] = [part.sum(axis=1, dtype=np.int32) for part in (*counts, counts[1] == 0)]
    if geno is not None:
        gappy = totals[2] / genotypes.n_samples > geno
        reason = f"variants with more than {geno:g} of calls missing"
        genotypes, totals = without_variants(genotypes, gappy, reason, fix), totals[:, ~gappy]
    if maf is not None:
        counted, copies, _ = totals
        rare = np.minimum(counted, copies - counted) / np.maximum(copies, 1) < maf
        reason = f"variants with minor allele frequency below {maf:g}"
        genotypes = without_variants(genotypes, rare, reason, fix)
    return genotypes
