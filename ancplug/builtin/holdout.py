"""Held-out designs. Each scores every call once over its folds."""

from dataclasses import dataclass

import numpy as np

from ancplug.errors import InputError
from ancplug.hookspecs import hookimpl
from ancplug.model.arrays import Array
from ancplug.model.blocks import Blocks
from ancplug.model.genotypes import Genotypes
from ancplug.model.split import CallMask, Prediction, Split
from ancplug.numerics.folds import deal

PATTERN_CELLS = 1 << 20
FEWEST_PATTERNS, MOST_PATTERNS = 64, 512


class _Grid:
    """Folds of genomic blocks crossed with folds of samples."""

    def __init__(self, blocks: Blocks, sample_folds: Array, folds: int, seed: int) -> None:
        dealt = {"genomic blocks": blocks.count, "samples or families": len(set(sample_folds))}
        for name, count in dealt.items():
            if count < folds:
                raise InputError(
                    f"{folds} folds need as many {name}, and there are {count}. Use fewer folds."
                )
        rng = np.random.default_rng(seed)
        by_block = deal(np.arange(blocks.count), np.zeros(blocks.count), folds, rng)
        self._variant_folds, self._sample_folds = by_block[blocks.index], sample_folds
        self.folds = np.eye(folds, dtype=bool)
        self.everything = np.ones(folds, bool)

    def calls(self, *, loci: Array, samples: Array) -> CallMask:
        return CallMask(np.outer(loci, samples[self._sample_folds]), self._variant_folds)


@dataclass(frozen=True)
class Individuals:
    """Hold out individuals, and place them from blocks other than those scored."""

    @hookimpl
    def ancplug_holdout(
        self, blocks: Blocks, sample_folds: Array, folds: int, seed: int
    ) -> list[Split]:
        grid = _Grid(blocks, sample_folds, folds, seed)
        return [
            Split(
                grid.calls(loci=grid.everything, samples=~held),
                tuple(
                    Prediction(
                        grid.calls(loci=scored, samples=held),
                        "q",
                        grid.calls(loci=~scored, samples=held),
                    )
                    for scored in grid.folds
                ),
                "F is estimated from the training individuals at all loci. A held-out "
                "individual's Q is estimated from genomic blocks other than those it is scored on.",
            )
            for held in grid.folds
        ]


@dataclass(frozen=True)
class Loci:
    """Hold out genomic blocks, and estimate their F from individuals other than those scored."""

    @hookimpl
    def ancplug_holdout(
        self, blocks: Blocks, sample_folds: Array, folds: int, seed: int
    ) -> list[Split]:
        grid = _Grid(blocks, sample_folds, folds, seed)
        return [
            Split(
                grid.calls(loci=~held, samples=grid.everything),
                tuple(
                    Prediction(
                        grid.calls(loci=held, samples=scored),
                        "f",
                        grid.calls(loci=held, samples=~scored),
                    )
                    for scored in grid.folds
                ),
                "Q is estimated from all individuals at the training blocks. F at a held-out "
                "block is estimated from individuals other than those scored there.",
            )
            for held in grid.folds
        ]


@dataclass(frozen=True)
class Entries:
    """Mask single calls at random, as ADMIXTURE's ``--cv`` does."""

    by_block: bool = False
    """Mask a sample's whole block at once, so that no linked neighbour is in training."""

    @hookimpl
    def ancplug_holdout(
        self, genotypes: Genotypes, blocks: Blocks, folds: int, seed: int
    ) -> list[Split]:
        rng, samples = np.random.default_rng(seed), genotypes.samples
        names = samples.id if samples.family is None else samples.family
        units = np.unique(names.astype(str), return_inverse=True)[1]
        labels = np.zeros(len(units)) if samples.label is None else samples.label.astype(str)
        strata = np.unique(labels, return_inverse=True)[1]
        count = int(np.clip(PATTERN_CELLS // len(units), FEWEST_PATTERNS, MOST_PATTERNS))
        patterns = np.array([deal(units, strata, folds, rng) for _ in range(count)])
        if self.by_block:
            pattern = rng.integers(count, size=blocks.count)[blocks.index]
        else:
            pattern = np.empty(len(blocks.index), np.intp)
            along_genome = np.lexsort((genotypes.variants.position, blocks.index))
            pattern[along_genome] = rng.integers(count, size=len(pattern))
        masks = [CallMask(patterns == fold, pattern) for fold in range(folds)]
        description = "Q and F are estimated together from the calls that are not masked."
        return [Split(~scored, (Prediction(scored),), description) for scored in masks]
