"""A scan: one logistic model a variant, streamed so that memory holds only the table."""

from dataclasses import replace

import numpy as np

from ancplug.checks.analysis import Analysis
from ancplug.checks.calibrate.contexts import of_samples, scan_context
from ancplug.checks.calibrate.estimate import Estimate
from ancplug.checks.calibrate.plan import CalibrationPlan
from ancplug.checks.calibrate.rows import Rows
from ancplug.checks.calibrate.study import Study
from ancplug.checks.calibrate.tasks import BATCH_CELLS, Scan, batch_cells, scan_variants
from ancplug.model.arrays import row_slices
from ancplug.model.diagnostic import Context
from ancplug.model.genotypes import Genotypes, Variants
from ancplug.model.logistic import SharedColumns
from ancplug.numerics.logistic.firth import firth
from ancplug.numerics.logistic.separation import separated_samples

BATCHES_PER_TASK = 12
LARGEST_IN_DOUBLE = 30_000_000
"""Scans of more calls than this use single precision, which is twice as fast."""
SAMPLES_PER_TERM = 100
"""With fewer, Firth's likelihood can have two peaks, so a batch starts at 0, like one model."""
WORK_PER_CALL = 0.1
"""A scan reads each call once and does little with it, so workers pay only for a large one."""


def start_workers(analysis: Analysis) -> None:
    """A scan of several tasks has them start while the trait is read and its model checked."""
    calls = analysis.genotypes.n_variants * analysis.genotypes.n_samples
    if calls > BATCHES_PER_TASK * BATCH_CELLS:
        modules = (scan_variants.__module__, "scipy.special")
        analysis.workers.start_early(modules, calls * WORK_PER_CALL)


def scan(
    analysis: Analysis, plan: CalibrationPlan, base: Estimate, study: Study, context: Context
) -> Rows:
    """The table. ``base`` is the study's covariate-only model."""
    samples, outcome = study.samples, study.outcome
    genotypes, columns = analysis.genotypes, base.basis.columns
    calls = genotypes.n_variants * len(samples)
    start, covariance = base.on_basis()
    separated = np.zeros(len(outcome), bool)
    if base.status == "separated":
        separated = separated_samples(columns, outcome)
    firth_start = None
    if base.status == "ok" and len(outcome) >= SAMPLES_PER_TERM * len(start):
        firth_start = firth(columns, outcome, start).coefficients
    shared = Scan(
        study=study,
        columns=columns,
        shared=SharedColumns(columns.T.astype("f4" if calls > LARGEST_IN_DOUBLE else "f8")),
        # With most samples separated, Firth's likelihood can have several peaks and is nearly flat.
        start=start if base.usable and separated.mean() < 0.5 else None,
        firth_start=firth_start,
        variances=covariance.diagonal(),
        separated=separated,
        coding=plan.settings.coding,
        firth=plan.settings.firth,
        fitter=plan.fitter,
        diagnostics=tuple(plugin for plugin in plan.diagnostics if plugin.takes("scan")),
        seed=analysis.seed_for("calibrate scan"),
        context=replace(scan_context(of_samples(context, samples)), variant_id=np.empty(0, object)),
    )
    batches = max(1, BATCHES_PER_TASK * len(samples) // genotypes.n_samples)
    tasks = list(
        row_slices((genotypes.n_variants, len(samples)), batches * batch_cells(len(samples)))
    )
    work = calls * WORK_PER_CALL
    parts = analysis.workers.map(
        scan_variants,
        [(rows, genotypes.variants.id[rows]) for rows in tasks],
        shared=shared,
        label="Scanning",
        save=False,
        work=work,
        genotypes=_with_contigs_alone(genotypes),
    )
    table = Rows(genotypes.n_variants)
    for rows, part in zip(tasks, parts, strict=True):
        table.put_arrays(rows, part)
    return table


def _with_contigs_alone(genotypes: Genotypes) -> Genotypes:
    """Millions of variants' names would take most of each worker's memory."""
    bare = replace(
        Variants.numbered(0),
        contig=genotypes.variants.contig,
        contig_names=genotypes.variants.contig_names,
    )
    return replace(genotypes, variants=bare)
