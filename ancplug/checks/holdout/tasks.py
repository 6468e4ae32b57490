"""Some candidates on one split, as a worker runs it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ancplug.host.call_subset import CallSubset, CallSubsets
from ancplug.host.fitting import Fitter
from ancplug.host.held_out import Estimate, Predictor
from ancplug.host.plugin import Plugin
from ancplug.model.arrays import Array, row_slices
from ancplug.model.blocks import Blocks
from ancplug.model.genotypes import Genotypes, unpack_calls
from ancplug.model.likelihoods import Posterior, unpack_likelihoods
from ancplug.model.split import Split

FREQUENCY_EDGES = (0.0, 0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5)
RELIABILITY_CALLS = 50_000
PLAIN_PRIOR_COPIES = 1.0
"""Even a plain score's F gets this, so that no allele is priced by a fitter's bound."""


@dataclass(frozen=True, eq=False)
class Scoring:
    """What every candidate shares."""

    splits: tuple[Split, ...]
    plain_splits: tuple[Split, ...]
    """The same, drawn without regard to the relatives that were found."""
    scores: tuple[Plugin, ...]
    blocks: Blocks
    prior_copies: float | None
    sample_weights: Array | None
    rough: bool

    @property
    def is_plain(self) -> list[bool]:
        """For each score, whether the design keeps it comparable with another program's."""
        return [score.name in self.splits[0].plain_scores for score in self.scores]


@dataclass(frozen=True)
class FoldTask:
    fitter: Fitter
    split: int
    seeds: dict[int, tuple[int, ...]]
    """Those of each K that is to be scored."""


def score_fold(
    genotypes: Genotypes, scoring: Scoring, task: FoldTask, threads: int
) -> dict[str, Any]:
    """Each K's sums, named as in ``"3 by_block"``."""
    calls = CallSubsets(genotypes)
    return {
        f"{k} {name}": sums
        for k in task.seeds
        for name, sums in _score(calls, scoring, task, k, threads).items()
    }


def _score(
    calls: CallSubsets, scoring: Scoring, task: FoldTask, k: int, threads: int
) -> dict[str, Any]:
    """Sums by block, sample and frequency. Row 0 counts calls, and the rest are the scores."""
    is_plain, tallies, converged = scoring.is_plain, {}, True
    for plain in dict.fromkeys(is_plain):
        split, prior = scoring.splits[task.split], scoring.prior_copies
        if plain:
            split = scoring.plain_splits[task.split]
            prior = PLAIN_PRIOR_COPIES if prior is None else prior
        scores = [s for s, own in zip(scoring.scores, is_plain, strict=True) if own == plain]
        tallies[plain] = tally = _Tally(calls.whole, scores, scoring.blocks, task.split)
        predictor = Predictor(
            task.fitter, k, task.seeds[k], prior, scoring.sample_weights, scoring.rough, threads
        )
        for prediction, estimate in predictor.predict(calls, split):
            converged &= estimate.fit.converged
            tally.add(calls.of(prediction.scored), estimate)

    first = tallies[is_plain[0]]
    lines = [(first, 0)]
    lines += [(tallies[plain], is_plain[: n + 1].count(plain)) for n, plain in enumerate(is_plain)]
    return {
        "by_block": np.array([tally.by_block[line] for tally, line in lines]),
        "by_sample": np.array([tally.by_sample[line] for tally, line in lines]),
        "by_frequency": np.array([tally.by_frequency[line] for tally, line in lines]),
        "converged": converged,
        "unseen": first.unseen,
        "unscored": first.unscored,
        "examples": np.hstack(first.examples),
    }


class _Tally:
    """The running sums of one split's scored calls."""

    def __init__(self, whole: Genotypes, scores: list[Plugin], blocks: Blocks, seed: int) -> None:
        self._scores, self._blocks, self._rng = scores, blocks, np.random.default_rng(seed)
        self._likelihoods = whole.likelihoods
        self._example_share = min(1, RELIABILITY_CALLS / (whole.n_variants * whole.n_samples))
        self.by_block, self.by_sample, self.by_frequency = (
            np.zeros((1 + len(scores), size))
            for size in (blocks.count, whole.n_samples, len(FREQUENCY_EDGES) - 1)
        )
        self.unseen, self.unscored = 0, 0
        self.examples = [np.empty((3, 0), np.float32)]

    def add(self, scored: CallSubset, estimate: Estimate) -> None:
        f, columns = estimate.fit.f, scored.columns
        q = np.ascontiguousarray(estimate.fit.q[columns].T, f.dtype)
        for part in row_slices(scored.genotypes.calls.shape, 1 << 17):
            rows, calls = scored.rows[part], np.array(scored.genotypes.calls[part])
            counted, copies = estimate.counted[rows], estimate.copies[rows]
            present = np.count_nonzero(calls)
            calls[copies == 0], calls[:, ~estimate.has_q[columns]] = 0, 0
            self.unscored += int(present - np.count_nonzero(calls))
            if self._likelihoods is None:
                self.unseen += int(np.count_nonzero(calls[counted == 0] & 15))
                self.unseen += int(np.count_nonzero(calls[counted == copies] >> 4))
            if not calls.any():
                continue
            minor = np.minimum(counted, copies - counted) / np.maximum(copies, 1)
            band = np.searchsorted(FREQUENCY_EDGES[1:-1], minor)
            block = self._blocks.index[rows]
            for line, loss in enumerate(self._losses(calls, np.clip(f[rows] @ q, 0, 1), columns)):
                totals = loss @ np.ones(len(columns))
                self.by_block[line] += np.bincount(block, totals, self._blocks.count)
                self.by_frequency[line] += np.bincount(band, totals, self.by_frequency.shape[1])
                self.by_sample[line, columns] += np.ones(len(rows)) @ loss

    def _losses(self, calls: Array, probability: Array, columns: Array) -> Array:
        """A count and then each score, in the shape of the calls. A score sees no missing call."""
        cells = slice(None) if calls.all() else np.flatnonzero(calls != 0)
        present, probability, likelihoods = calls.ravel()[cells], probability.ravel()[cells], None
        if self._likelihoods is None:
            counted, copies = unpack_calls(present)
        else:
            worth = np.tile(self._likelihoods.copies[columns], len(calls))[cells]
            counted, copies = Posterior.of(present, probability).counts(worth)
            likelihoods = unpack_likelihoods(present)
        losses = np.zeros((1 + len(self._scores), calls.size))
        losses[0] = calls.ravel() != 0
        for loss, score in zip(losses[1:], self._scores, strict=True):
            loss[cells] = score(
                counted=counted, copies=copies, probability=probability, likelihoods=likelihoods
            )
        count = self._rng.binomial(len(counted), self._example_share)
        some = self._rng.choice(len(counted), count, replace=False, shuffle=False)
        self.examples.append(np.array([counted[some], copies[some], probability[some]], np.float32))
        return losses.reshape(-1, *calls.shape)
