"""Keeps scored calls away from their own predictions, whatever the design and the fitter."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from ancplug.errors import InputError
from ancplug.host.call_subset import CallSubset, CallSubsets
from ancplug.host.fitting import Fitter
from ancplug.host.plugin import Plugin
from ancplug.model.ancestry import AncestryFit
from ancplug.model.arrays import Array, row_slices
from ancplug.model.blocks import Blocks
from ancplug.model.genotypes import Genotypes
from ancplug.model.split import CallMask, Prediction, Split
from ancplug.numerics.likelihood import log_likelihood
from ancplug.numerics.shrinkage import shrunken_frequencies, with_prior_copies


def draw_splits(
    design: Plugin, genotypes: Genotypes, blocks: Blocks, sample_folds: Array, folds: int, seed: int
) -> Sequence[Split]:
    """A design's splits, drawn without sight of any call, and refused if they could leak."""
    unseen = np.broadcast_to(np.uint8(0), genotypes.calls.shape)
    splits: Sequence[Split] = design(
        genotypes=replace(genotypes, calls=unseen, dosages=None, holds_likelihoods=False),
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


@dataclass(frozen=True, eq=False)
class Predictor:
    """How one fitter at one K is turned into predictions."""

    fitter: Fitter
    k: int
    seeds: Sequence[int] = (0,)
    """One a start. The start that fits the training calls best is kept."""
    prior_copies: float | None = None
    """A set amount of shrinkage. With ``None`` it is estimated from the training calls."""
    sample_weights: Array | None = None
    """Below 1 for samples with relatives. They serve only where shrinkage is estimated."""
    rough: bool = False
    """Whether a fitter that offers it may stop early, and shrink its own F."""
    threads: int = 1

    def predict(self, calls: CallSubsets, split: Split) -> Iterator[tuple[Prediction, Estimate]]:
        """Fit a split from scratch, and yield each prediction's estimate."""
        training = calls.of(split.training)
        trained = cache(lambda: self._fit(training))
        whole = cache(lambda: self._estimate(training, trained()))
        for prediction in split.predictions:
            mask = prediction.estimate_from
            if prediction.estimate is None or mask is None:
                yield prediction, whole()
            elif prediction.estimate == "q":
                yield prediction, self._with_new_q(calls, mask, whole())
            elif self.fitter.plugin.takes("fixed_q"):
                seen = calls.of(mask, samples=training.has_calls)
                q = training.of_all_samples(trained().q, 1 / self.k)
                estimate = self._with_new_f(seen, q, trained().converged)
                yield prediction, replace(estimate, has_q=training.has_calls)
            else:
                # Another fitter's F would hide this one's faults, so it fits both halves anew.
                seen = calls.of(split.training | mask)
                yield prediction, self._estimate(seen, self._fit(seen))

    def _fit(self, seen: CallSubset) -> AncestryFit:
        if self.k > len(seen.columns):
            raise InputError(
                f"K={self.k} is above the {len(seen.columns)} samples that train a fold. Give a "
                "smaller K, or more folds."
            )
        fits = [
            self._call(seen, seed=seed, start="random" if number else "spectral")
            for number, seed in enumerate(self.seeds)
        ]
        if len(fits) == 1:
            return fits[0]
        return max(fits, key=lambda fit: log_likelihood(seen.genotypes, fit))

    def _with_new_q(self, calls: CallSubsets, mask: CallMask, trained: Estimate) -> Estimate:
        seen = calls.of(mask, variants=trained.copies > 0)
        f = trained.fit.f
        placed = self.fitter(seen.genotypes, self.k, fixed_f=f[seen.rows], threads=self.threads)
        q = seen.of_all_samples(placed.q, 1 / self.k)
        fit = AncestryFit(q, f, trained.fit.converged and placed.converged)
        return replace(trained, fit=fit, has_q=seen.has_calls)

    def _with_new_f(self, seen: CallSubset, q: Array, converged: bool) -> Estimate:
        fit = replace(self._call(seen, fixed_q=q[seen.columns]), q=q[seen.columns])
        f = seen.of_all_variants(self._shrunken(seen, fit), 0.5)
        fit = AncestryFit(q, f, converged and fit.converged)
        return Estimate(fit, np.ones(len(q), bool), *seen.totals)

    def _estimate(self, seen: CallSubset, fit: AncestryFit) -> Estimate:
        q = seen.of_all_samples(fit.q, 1 / self.k)
        f = seen.of_all_variants(self._shrunken(seen, fit), 0.5)
        return Estimate(AncestryFit(q, f, fit.converged), seen.has_calls, *seen.totals)

    def _call(self, seen: CallSubset, **arguments: Any) -> AncestryFit:
        weights = self._weights(seen) if self.fitter.plugin.takes("sample_weights") else None
        return self.fitter(
            seen.genotypes,
            self.k,
            sample_weights=weights,
            rough=self._is_rough,
            threads=self.threads,
            **arguments,
        )

    def _weights(self, seen: CallSubset) -> Array | None:
        if self.sample_weights is None or self.prior_copies is not None:
            return None
        return np.asarray(self.sample_weights[seen.columns])

    @property
    def _is_rough(self) -> bool:
        return self.rough and self.prior_copies is None and self.fitter.plugin.takes("rough")

    def _shrunken(self, seen: CallSubset, fit: AncestryFit) -> Array:
        if self._is_rough:
            return fit.f
        if self.prior_copies is not None:
            return with_prior_copies(seen.genotypes, fit.q, fit.f, self.prior_copies)
        weights = self._weights(seen)
        return shrunken_frequencies(seen.genotypes, fit.q, fit.f, sample_weights=weights)
