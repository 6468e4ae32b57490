"""A scan's task: fit and check a run of variants, in batches where that is safe."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ancplug.checks.calibrate import variables as var
from ancplug.checks.calibrate.categories import among_called
from ancplug.checks.calibrate.coding import Copies, read_copies
from ancplug.checks.calibrate.contexts import of_samples
from ancplug.checks.calibrate.counts import variant_counts
from ancplug.checks.calibrate.estimate import estimate
from ancplug.checks.calibrate.rows import Rows, effect, firth_columns, wald_columns
from ancplug.checks.calibrate.study import Study
from ancplug.host.plugin import Plugin
from ancplug.model.arrays import Array, row_slices
from ancplug.model.diagnostic import Context
from ancplug.model.genotypes import Genotypes
from ancplug.model.logistic import TILE, FittedBatch, LogisticBatch, SharedColumns
from ancplug.numerics.logistic.association import association_p
from ancplug.numerics.logistic.firth import firth_batch, penalised_ratios
from ancplug.numerics.logistic.separation import LARGEST_VARIANCE, count_signs, plainly_finite

BATCH_CELLS = 1 << 19
UFUNC_BUFFER = 1024
"""numpy copies the rows that it broadcasts over if they are shorter than its buffer."""
FIRTH_ITERATIONS = 60
LARGEST_INFLATION = 50
"""A variant that inflates a covariate's variance more than this is fitted again with care."""


@dataclass(frozen=True, eq=False)
class Scan:
    """What every variant's model shares."""

    study: Study
    columns: Array
    """The covariate model's orthogonal columns, samples × terms."""
    shared: SharedColumns
    """The same, in the precision of the scan."""
    start: Array | None
    """Its coefficients. With ``None``, every variant is fitted alone."""
    firth_start: Array | None
    """Its coefficients by Firth's method, if the sample is too large for that to have two peaks."""
    variances: Array
    """Of the covariate model's coefficients on those columns."""
    separated: Array
    """The samples that the covariates alone separate."""
    coding: str
    firth: bool
    fitter: Plugin
    diagnostics: tuple[Plugin, ...]
    seed: int
    context: Context
    """Each task puts its own variants in it."""

    @property
    def outcome(self) -> Array:
        return self.study.outcome


@dataclass(frozen=True, eq=False)
class _Variants:
    rows: Array
    """Their places in the task's table."""
    copies: Copies
    coded: list[Array]

    def take(self, chosen: Array) -> "_Variants":
        if len(chosen) == len(self.rows):
            return self
        return _Variants(self.rows[chosen], self.copies[chosen], [c[chosen] for c in self.coded])


def scan_variants(
    genotypes: Genotypes, scan: Scan, task: tuple[slice, Array], threads: int
) -> dict[Any, Array]:
    """The table for some rows. Their IDs come with the task, since the genotypes have none."""
    task_rows, ids = task
    scan = replace(scan, context=replace(scan.context, variant_id=ids))
    table = Rows.of_variants(len(ids), firth=scan.firth)
    copies, cells = (
        read_copies(genotypes, task_rows, scan.study.samples),
        batch_cells(len(scan.study.samples)),
    )
    table.put(slice(None), variant_counts(copies, scan.outcome))

    def batches(chosen: Array, cells: int) -> Iterator[_Variants]:
        """The variants that need more work are gathered from the whole task, to fill batches."""
        rows = np.flatnonzero(chosen)
        for part in row_slices((len(rows), len(scan.study.samples)), cells):
            yield _coded(scan, copies[rows[part]], rows[part], table)

    with np.errstate():  # This restores the buffer size.
        np.setbufsize(UFUNC_BUFFER)
        separated = np.zeros(table.size, bool)
        for rows in row_slices(copies.values.shape, cells):
            variants = _coded(scan, copies[rows], np.arange(rows.start, rows.stop), table)
            separated[rows] = _fit_ordinary(scan, variants, table)
        if scan.firth:
            lacking = np.isnan(table.columns[var.VARIANT_FIRTH[var.BETA]])
            for variants in batches(table.has_status("ok") & lacking, cells // 2):
                _fit_firth(scan, variants, table, separated=False)
        for variants in batches(separated, cells // 2):
            _fit_firth(scan, variants, table, separated=True)
        doubtful = table.needs_saddlepoint(len(copies[:1].coded(scan.coding)))
        if scan.separated.any():
            doubtful &= table.has_status("ok")
        for variants in batches(doubtful, cells):
            table.put_saddlepoint(variants.rows, association_p(_batch(scan, variants)))
    return table.as_arrays()


def batch_cells(samples: int) -> int:
    """Whole tiles of variants: few enough to stay in cache, and enough to hide Python's cost."""
    height = BATCH_CELLS // samples
    return samples * max(1, min(1024, height - height % TILE or height))


def _coded(scan: Scan, copies: Copies, rows: Array, table: Rows) -> _Variants:
    coded = copies.coded(scan.coding)
    # Measuring from the commonest genotype keeps single precision accurate for either allele.
    mean = table.columns[var.FREQUENCY][rows] * copies.ploidy[:, 0]
    if coded[0] is not copies.values:
        mean = coded[0].sum(1, dtype=float) / np.maximum(table.columns[var.VARIANT_N][rows], 1)
    coded[0] = coded[0] - np.rint(np.nan_to_num(mean))[:, None].astype(coded[0].dtype)
    if copies.called is not None:
        coded[0] *= copies.called
    return _Variants(rows, copies, coded)


def _fit_ordinary(scan: Scan, variants: _Variants, table: Rows) -> Array:
    """Fit the variants but for those that are plainly separated, and say which those are."""
    signs, called = np.full(len(variants.rows), 2), variants.copies.called
    # Only a variant that lacks some genotype among the cases or the controls can separate them.
    lacking = np.min([table.columns[each][variants.rows] for each in var.GENOTYPE_COUNTS], 0) == 0
    signs[lacking] = count_signs(variants.coded[0][lacking], scan.outcome)
    inherited = scan.separated.any() if called is None else called[:, scan.separated].any(1)
    separated = (signs == 1) | ((signs == 2) & inherited)
    careful = (signs == 2) & ~separated
    if careful.any() and scan.start is not None:
        careful[careful] = ~_fit_together(scan, variants.take(np.flatnonzero(careful)), table)
    _fit_each(scan, variants, careful, table)
    return np.asarray(separated)


def _fit_together(scan: Scan, variants: _Variants, table: Rows) -> Array:
    """Fill in the variants whose fit in a batch can be trusted, and say which they are."""
    batch, k = _batch(scan, variants), len(scan.variances)
    heterozygous = variants.copies.heterozygous().astype(batch.own.dtype)
    fitted = FittedBatch(batch, scan.fitter(batch=batch), heterozygous)
    sound: Array = plainly_finite(fitted) & _well_conditioned(scan, fitted.fit.covariance)
    if sound.any():
        fitted = fitted if sound.all() else fitted.take(np.flatnonzero(sound))
        wald = wald_columns(fitted.fit.coefficients[:, k:], fitted.fit.covariance[:, k:, k:])
        table.put(variants.rows[sound], wald)
        _diagnose(scan, fitted, variants.rows[sound], table)
    return sound


def _fit_firth(scan: Scan, variants: _Variants, table: Rows, *, separated: bool) -> None:
    sound = np.zeros(len(variants.rows), bool)
    if scan.start is not None:
        batch, k = _batch(scan, variants), len(scan.start)
        fit = firth_batch(batch, _firth_start(scan, batch), max_iterations=FIRTH_ITERATIONS)
        sound = fit.converged & _well_conditioned(scan, fit.covariance)
        if (called := variants.copies.called) is not None:
            # Cases and controls remain.
            sound &= count_signs(called.view(np.int8), scan.outcome) == 2
        # Firth's test doubles the work, and is needed only where the saddlepoint cannot be had.
        p = np.full(len(batch), np.nan)
        if separated and not scan.separated.any():
            p = association_p(batch)
        ratio = np.full(len(batch), np.nan)
        if len(tested := np.flatnonzero(sound & (np.isnan(p) | scan.firth))):
            ratio[tested], sound[tested] = penalised_ratios(
                batch.take(tested),
                fit.take(tested),
                0,
                held=batch.n_terms - k,
                max_iterations=FIRTH_ITERATIONS,
            )
        own = fit.coefficients[sound, k:], fit.covariance[sound, k:, k:]
        columns = firth_columns(*own, ratio[sound], separated=separated, firth=scan.firth)
        table.put(variants.rows[sound], columns)
        table.put_saddlepoint(variants.rows[sound], p[sound])
    _fit_each(scan, variants, ~sound, table)


def _firth_start(scan: Scan, batch: LogisticBatch) -> Array:
    """The covariates' own fit, and the carriers' log odds ratio with Haldane's correction."""
    start = np.zeros((len(batch), batch.n_terms))
    if scan.firth_start is None:
        return start
    k, genotype = len(scan.firth_start), batch.own[:, 0]
    start[:, :k] = scan.firth_start
    alleles, probability = np.abs(genotype), batch.shared.at(scan.firth_start)[0][0]
    cases, expected = (np.vecdot(alleles, each) for each in (batch.outcome, probability))
    total = alleles.sum(1)
    odds = (cases + 0.5) / (total - cases + 0.5) * (total - expected + 1e-6) / (expected + 1e-6)
    start[:, k] = np.log(np.maximum(odds, 1e-6)) * genotype.sum(1) / np.maximum(total, 1e-6)
    return start


def _batch(scan: Scan, variants: _Variants) -> LogisticBatch:
    dtype, called = scan.shared.values.dtype, variants.copies.called
    own = np.stack(variants.coded, axis=1, dtype=dtype)
    included = None if called is None else called.astype(dtype)
    return LogisticBatch(scan.outcome.astype(dtype), scan.shared, own, included, scan.start)


def _well_conditioned(scan: Scan, covariance: Array) -> Array:
    variances, k = np.einsum("mii->mi", covariance), len(scan.variances)
    limits = np.full(variances.shape[1], LARGEST_VARIANCE)
    limits[:k] = LARGEST_INFLATION * scan.variances
    return np.asarray(((variances > 0) & (variances < limits)).all(1))


def _fit_each(scan: Scan, variants: _Variants, chosen: Array, table: Rows) -> None:
    """One at a time, in double precision and with the exact test of separation."""
    for index in np.flatnonzero(chosen):
        one = variants.take(index[None])
        called = np.arange(len(scan.outcome))
        if one.copies.called is not None:
            called = called[one.copies.called[0]]
        _, used = among_called(scan.study, called)
        if some_set_aside := len(used) < len(called):
            kept = Copies(one.copies.values[:, used], None, one.copies.ploidy)
            table.put(one.rows, variant_counts(kept, scan.outcome[used]))
        outcome = scan.outcome[used]
        design = np.column_stack([scan.columns, *(column[0] for column in one.coded)])[used]
        fit = estimate(
            scan.fitter,
            design,
            outcome,
            genotype_terms=len(one.coded),
            heterozygous=one.copies.heterozygous()[0, used].astype(np.float64),
            separable=bool(scan.separated[used].any()),
        )
        table.put(one.rows, effect(fit, outcome, len(one.coded), firth=scan.firth))
        if some_set_aside:  # A batch would hold them, and so could not make this test.
            table.put_saddlepoint_if_needed(one.rows, design, outcome, len(one.coded))
        if fit.fitted and fit.status == "ok":
            _diagnose(
                replace(scan, context=of_samples(scan.context, used)), fit.fitted, one.rows, table
            )


def _diagnose(scan: Scan, fitted: FittedBatch, rows: Array, table: Rows) -> None:
    context = replace(scan.context, variant_id=scan.context.variant_id[rows])
    table.put_diagnostics(rows, scan.diagnostics, fitted, scan.seed, context)
