"""How long the rest of the job will take, once it is known which K are supported.

Costs are in units of the time that the log-likelihood takes for one genotype, which is measured
on the spot. They were fitted to the default plugins on real and simulated data.
"""

import time
from collections.abc import Sequence

import numpy as np

from ancplug.checks.analysis import Analysis
from ancplug.checks.check.replication import Replication
from ancplug.checks.resample.options import ResampleSettings
from ancplug.model.ancestry import AncestryFit
from ancplug.model.genotypes import Genotypes
from ancplug.numerics.likelihood import log_likelihood

TIMED_SECONDS = 0.1
SUPPORTED_SWEEPS, MOST_SWEEPS, REPLICATE_SWEEPS = 15, 70, 2.5
RESIDUAL_COST, PAIR_COST, WRITING_COST, REPORT_COST = 8, 0.004, 100, 1.2e9


def announce_forecast(
    analysis: Analysis, ks: Sequence[int], replication: Replication, bootstrap: ResampleSettings
) -> None:
    progress = analysis.workers.progress
    if not progress.shown:
        return
    samples, variants = analysis.genotypes.n_samples, analysis.genotypes.n_variants

    def sweep(k: int) -> float:
        return variants * samples * (1.2 + 0.1 * k) + 30 * k * variants + 1000 * k * samples + 6e5

    def fit(k: int) -> float:
        if k <= replication.supported:
            return sweep(k) * SUPPORTED_SWEEPS
        # The more samples there are, the longer a component drifts among them as it fits noise.
        return sweep(k) * min(MOST_SWEEPS, SUPPORTED_SWEEPS + samples / 3)

    shared = sum(replication.needed(k) * fit(k) for k in ks)
    shared += bootstrap.fresh_starts * fit(replication.examined)
    shared += bootstrap.replicates * REPLICATE_SWEEPS * sweep(replication.examined)
    shared += (len(ks) + 3) * variants * samples * (RESIDUAL_COST + PAIR_COST * samples)
    alone = REPORT_COST + WRITING_COST * variants * sum(ks)
    progress.log(f"K = {replication.examined} will be examined in depth.")
    progress.forecast(_unit_seconds() * (shared / analysis.workers.size + alone))


def _unit_seconds() -> float:
    counts = np.ones((500, 500), np.uint8)
    genotypes = Genotypes.from_counts(counts, 2 * counts)
    fit = AncestryFit(np.full((500, 4), 0.25), np.full((500, 4), 0.3))
    began, passes = time.perf_counter(), 0
    while time.perf_counter() < began + TIMED_SECONDS:
        log_likelihood(genotypes, fit)
        passes += 1
    return (time.perf_counter() - began) / passes / counts.size
