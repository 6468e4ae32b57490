"""Keeps scored calls away from their own predictions, whatever the design and the fitter."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ancplug.host.fitting import Fitter
from ancplug.host.plugin import Plugin
from ancplug.model.ancestry import AncestryFit
from ancplug.model.arrays import Array, row_slices
from ancplug.model.blocks import Blocks
from ancplug.model.genotypes import Genotypes
from ancplug.model.split import CallMask, Prediction, Split
from ancplug.numerics.likelihood import log_likelihood

LARGEST_COPY = 64 << 20


def draw_splits(
    design: Plugin, genotypes: Genotypes, blocks: Blocks, sample_folds: Array, folds: int, seed: int
) -> Sequence[Split]:
    """A design's splits, drawn without sight of any call, and refused if they could leak."""
    unseen = np.broadcast_to(np.uint8(0), genotypes.calls.shape)
    splits: Sequence[Split] = design(
        genotypes=replace(genotypes, calls=unseen, dosages=None),
        blocks=blocks,
        sample_folds=sample_folds,
        folds=folds,
        seed=seed,
    )
    for split in splits:
        for prediction in split.predictions:
            scored = prediction.scored
            for_q, for_f = (_source(half, split, prediction) for half in "qf")
            if _overlap(scored, for_q) or _overlap(scored, for_f):
                raise design.error("scores calls that it also trains on.")
            if count := (scored.variants & ~for_f.variants).sum():
                raise design.error(f"scores {count:,} loci at which no call estimates F.")
            if count := (scored.samples & ~for_q.samples).sum():
                raise design.error(f"scores {count:,} samples of which no call estimates Q.")
    return splits


def _source(half: str, split: Split, prediction: Prediction) -> CallMask:
    if prediction.estimate == half and prediction.estimate_from is not None:
        return prediction.estimate_from
    return split.training


def _overlap(first: CallMask, second: CallMask) -> bool:
    count = len(second.patterns)
    pairs = np.unique(first.variant_pattern.astype(np.int64) * count + second.variant_pattern)
    return any(
        (first.patterns[pairs[rows] // count] & second.patterns[pairs[rows] % count]).any()
        for rows in row_slices((len(pairs), first.patterns.shape[1]))
    )


@dataclass(frozen=True, eq=False)
class Estimate:
    """A fit at full size, and what its rows rest on. A row that rests on nothing is not used."""

    fit: AncestryFit
    has_q: Array
    counted: Array
    """Each variant's counted copies among the calls that estimated its F."""
    copies: Array
    component_copies: Array
    """Variants × K: those calls' copies, shared out by Q."""

    def smoothed(self, prior_copies: float) -> AncestryFit:
        """F drawn toward the pooled frequency, so that no allele is priced by a fitter's bound."""
        if not prior_copies:
            return self.fit
        pooled = ((self.counted + 0.5) / (self.copies + 1))[:, None]
        trust = self.component_copies / (self.component_copies + prior_copies)
        return replace(self.fit, f=pooled + trust * (self.fit.f - pooled))


def predict(
    genotypes: Genotypes, split: Split, fitter: Fitter, k: int, seeds: Sequence[int], threads: int
) -> Iterator[tuple[Prediction, Estimate]]:
    """Fit a split from scratch, once a seed, and yield each prediction's estimate."""
    visible, rows, columns = _visible(genotypes, split.training)
    fits = [
        fitter(visible, k, seed=seed, start="random" if n else "spectral", threads=threads)
        for n, seed in enumerate(seeds)
    ]
    best = fits[0] if len(fits) == 1 else max(fits, key=lambda fit: log_likelihood(visible, fit))
    trained = _estimate(genotypes, visible, rows, columns, best)
    for prediction in split.predictions:
        if prediction.estimate is None or prediction.estimate_from is None:
            yield prediction, trained
        elif prediction.estimate == "q":
            mask = prediction.estimate_from
            visible, rows, columns = _visible(genotypes, mask, variants=trained.copies > 0)
            fit = fitter(visible, k, fixed_f=trained.fit.f[rows], threads=threads)
            placed = _estimate(genotypes, visible, rows, columns, fit)
            both = AncestryFit(placed.fit.q, trained.fit.f, best.converged and fit.converged)
            yield prediction, replace(trained, fit=both, has_q=placed.has_q)
        else:
            mask = prediction.estimate_from
            visible, rows, columns = _visible(genotypes, mask, samples=trained.has_q)
            fit = fitter(visible, k, fixed_q=trained.fit.q[columns], threads=threads)
            placed = _estimate(genotypes, visible, rows, columns, fit)
            both = AncestryFit(trained.fit.q, placed.fit.f, best.converged and fit.converged)
            yield prediction, replace(placed, fit=both, has_q=trained.has_q)


def _visible(
    genotypes: Genotypes,
    mask: CallMask,
    *,
    variants: Array | bool = True,
    samples: Array | bool = True,
) -> tuple[Genotypes, Array, Array]:
    """The mask's calls alone, without the variants and samples that it leaves empty."""
    rows, columns = np.flatnonzero(mask.variants & variants), np.flatnonzero(mask.samples & samples)
    whole_width = len(columns) == genotypes.n_samples
    visible = mask.apply(genotypes).take(variants=rows, samples=None if whole_width else columns)
    if len(rows) * len(columns) <= LARGEST_COPY:
        calls = np.empty(visible.calls.shape, np.uint8)
        for part in row_slices((len(rows), genotypes.n_samples)):
            calls[part] = visible.calls[part]
        visible = replace(visible, calls=calls)
    return visible, rows, columns


def _estimate(
    genotypes: Genotypes, visible: Genotypes, rows: Array, columns: Array, fit: AncestryFit
) -> Estimate:
    (n_variants, n_samples), k = genotypes.calls.shape, fit.k
    q, f = np.full((n_samples, k), 1 / k), np.full((n_variants, k), 0.5, fit.f.dtype)
    q[columns], f[rows] = fit.q, fit.f
    counted, has_q = np.zeros(n_variants, np.float32), np.zeros(n_samples, bool)
    shared_out, shares = np.zeros((n_variants, k), np.float32), fit.q.astype(np.float32)
    for part, part_counted, copies in visible.chunks(1 << 17):
        counted[rows[part]] = part_counted.astype(np.float32) @ np.ones(len(columns), np.float32)
        shared_out[rows[part]] = copies.astype(np.float32) @ shares
        has_q[columns] |= copies.max(0) > 0
    full = AncestryFit(q, f, fit.converged)
    return Estimate(full, has_q, counted, np.rint(shared_out.sum(1)), shared_out)
