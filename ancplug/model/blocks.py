"""Genomic blocks: the unit that keeps linked variants together."""

import re
from dataclasses import dataclass

import numpy as np

from ancplug.errors import InputError
from ancplug.model.arrays import Array
from ancplug.model.genotypes import Variants

DEFAULT_LENGTH = 5_000_000
FEWEST_DEFAULT_BLOCKS = 50
BLOCKS_WITHOUT_POSITIONS = 200
_BASE_PAIRS = {"bp": 1, "kb": 1_000, "mb": 1_000_000}


@dataclass(frozen=True, eq=False)
class Blocks:
    """A partition of the variants. No block crosses a contig."""

    index: Array
    """Each variant's block, from 0 to ``count - 1``, numbered along the genome."""
    count: int
    definition: str


def genomic_blocks(variants: Variants, size: str | int | None = None) -> Blocks:
    """Blocks of ``"5Mb"``, ``"2cM"``, ``100`` variants, a ``"contig"`` or sgkit ``"windows"``.

    With no size, the definition suits the data.
    """
    if size is None:
        return _default(variants)
    text = str(size).strip().lower()
    if text in ("contig", "contigs"):
        return _within_contigs(variants, np.zeros(len(variants.id)), "whole contigs")
    if text in ("window", "windows"):
        return _by_window(variants)
    match = re.fullmatch(r"(\d*\.?\d+)\s*(bp|kb|mb|cm|variants?|snps?|)", text)
    if not match or float(match[1]) <= 0:
        raise InputError(
            f"Cannot read the block size {size!r}. Give a length (5Mb, 500kb, 2cM), "
            "a number of variants (100), 'contig' or 'windows'."
        )
    amount, unit = float(match[1]), match[2]
    if unit == "cm":
        if variants.centimorgan is None or not variants.centimorgan.any():
            raise InputError("The variants have no genetic map. Give blocks in Mb or in variants.")
        return _within_contigs(variants, variants.centimorgan // amount, f"{amount:g} cM")
    if unit in _BASE_PAIRS:
        if not _placed(variants).any():
            raise InputError("The variants have no positions. Give blocks as a number of variants.")
        return _by_length(variants, amount * _BASE_PAIRS[unit])
    if not amount.is_integer():
        raise InputError(f"A block holds a whole number of variants, not {size!r}.")
    return _by_count(variants, int(amount))


def _placed(variants: Variants) -> Array:
    placed: Array = (variants.contig >= 0) & (variants.position >= 0)
    return placed


def _default(variants: Variants) -> Blocks:
    if variants.window is not None:
        windows = _by_window(variants)
        if windows.count >= FEWEST_DEFAULT_BLOCKS:
            return windows
    n = len(variants.id)
    if _placed(variants).mean() > 0.5:
        blocks = _by_length(variants, DEFAULT_LENGTH)
        contigs = genomic_blocks(variants, "contig")
        if blocks.count >= FEWEST_DEFAULT_BLOCKS:
            return contigs if contigs.count == blocks.count else blocks
        return _by_count(variants, max(1, n // FEWEST_DEFAULT_BLOCKS))
    return _by_count(variants, max(1, n // BLOCKS_WITHOUT_POSITIONS))


def _by_window(variants: Variants) -> Blocks:
    if variants.window is None:
        raise InputError(
            "The data have no usable windows. Call sgkit.window_by_position or "
            "window_by_variant after any isel or ld_prune."
        )
    return _within_contigs(variants, variants.window, "sgkit windows")


def _by_length(variants: Variants, length: float) -> Blocks:
    name = f"{length / 1e6:g} Mb" if length >= 1e6 else f"{length / 1e3:g} kb"
    placed = _placed(variants)
    # Variants with no place are taken in file order, in blocks as large as the others.
    usual = placed.sum() / _within_contigs(variants, variants.position // length, name).count
    unplaced = -1 - np.cumsum(~placed) // max(1, round(usual))
    return _within_contigs(variants, np.where(placed, variants.position // length, unplaced), name)


def _by_count(variants: Variants, count: int) -> Blocks:
    order = np.lexsort((variants.position, variants.contig))
    contig = variants.contig[order]
    rank = np.empty(len(order), np.int64)
    rank[order] = np.arange(len(order)) - np.searchsorted(contig, contig)
    return _within_contigs(variants, rank // count, f"{count:,} variant{'s' * (count > 1)}")


def _within_contigs(variants: Variants, step: Array, definition: str) -> Blocks:
    # Contigs are ranked by name, so that the order of the file changes no block's number.
    rank = np.append(np.argsort(np.argsort(np.array(variants.contig_names, str))), -1)
    step = step.astype(np.int64) - int(step.min())
    key = (rank[variants.contig] + 1) * (int(step.max()) + 1) + step
    distinct, index = np.unique(key, return_inverse=True)
    return Blocks(index, len(distinct), definition)
