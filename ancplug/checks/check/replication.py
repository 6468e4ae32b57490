"""How many runs each K gets: as many as can still tell the user something.

Each decision rests on the runs before it alone, so a seed gives the same runs on any number of
cores, and they are the first of those that ``--runs`` would give.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ancplug.checks.align.modes import needs_frequencies
from ancplug.checks.align.options import RUNS
from ancplug.checks.analysis import Analysis
from ancplug.checks.fit.workflow import more_runs, runs_at
from ancplug.host.fitting import Fitter
from ancplug.host.plugin import Plugin
from ancplug.model.ancestry import AncestryFit
from ancplug.model.run import Run
from ancplug.presentation.wording import counted, joined, spans

UNSUPPORTED_RUNS = 2
RECURRENCES = 5
SAME_OPTIMUM = 0.1
"""Runs whose log-likelihoods differ by less than this have reached the same optimum."""
MOST_FREQUENCIES = 3_000_000
"""The most variants × components for which every run keeps its F."""

REASONS = {
    "specified": "as was asked",
    "one solution": "since there is only one solution",
    "examined": "as the K examined in depth",
    "recurred": f"stopping once {RECURRENCES} had reached the best optimum",
    "limit": f"of which fewer than {RECURRENCES} reached the best optimum",
    "unsupported": "since a smaller K predicts as well",
}


@dataclass(frozen=True)
class Replication:
    specified: int | None
    """The user's number of runs, which every K then gets."""
    examined: int
    supported: int
    """The smallest K that predicts as well as any. Further components only fit noise."""

    def reason(self, k: int, runs: Sequence[Run]) -> str:
        if k == 1:
            return "one solution"
        if self.specified is not None:
            return "specified"
        if k == self.examined:
            return "examined"
        if k > self.supported:
            return "unsupported"
        return "recurred" if _at_best(runs) >= RECURRENCES else "limit"

    def needed(self, k: int, runs: Sequence[Run] = ()) -> int:
        """The runs that this K is sure to need in all, given those made so far."""
        fixed = {
            "one solution": 1,
            "specified": self.specified,
            "examined": RUNS,
            "unsupported": UNSUPPORTED_RUNS,
        }
        until_recurred = min(RUNS, len(runs) + RECURRENCES - _at_best(runs))
        return fixed.get(self.reason(k, runs)) or until_recurred


def replicate_runs(
    analysis: Analysis, ks: Sequence[int], replication: Replication, fitter: Fitter, aligner: Plugin
) -> list[Run]:
    """On large data, the runs' F is compared at the K examined or at none, if the aligner can."""
    trial, every_f = Run("", AncestryFit(np.eye(2), np.eye(2))), ks
    most_components = MOST_FREQUENCIES / analysis.genotypes.n_variants
    if sum(ks) > most_components and not needs_frequencies(aligner, [trial]):
        every_f = [replication.examined] if replication.examined <= most_components else []
    runs: list[Run] = []
    while True:
        wanted = {k: replication.needed(k, runs_at(runs, k)) for k in ks}
        if sum(wanted.values()) == len(runs):
            return runs
        runs = more_runs(analysis, runs, wanted, fitter, every_f)


def explanation(replication: Replication, runs: Sequence[Run]) -> str:
    """A sentence on each K's number of runs and the reason for it."""
    by_reason: dict[str, dict[int, int]] = {}
    for k in sorted({run.fit.k for run in runs}):
        made = runs_at(runs, k)
        by_reason.setdefault(replication.reason(k, made), {})[k] = len(made)
    clauses = []
    for reason, by_k in by_reason.items():
        ks, counts = list(by_k), by_k.values()
        number = counted(max(counts), "run")
        if min(counts) < max(counts):
            number = f"{min(counts)} to {number}"
        if len(ks) > 1:
            number += " each"
        clauses.append(f"K = {spans(ks)} had {number}, {REASONS[reason]}")
    return joined(clauses, "; ") + "."


def _at_best(runs: Sequence[Run]) -> int:
    best = max((run.loglik for run in runs), default=0.0)
    return sum(run.fit.converged and run.loglik > best - SAME_OPTIMUM for run in runs)
