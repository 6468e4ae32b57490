"""A scan's task: fit and check a run of variants, in batches where that is safe."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ancplug.checks.calibrate_coding import Copies, read_copies
from ancplug.checks.calibrate_estimate import STATUSES, Estimate, estimate
from ancplug.host.plugin import Plugin
from ancplug.model.arrays import Array, row_slices
from ancplug.model.genotypes import Genotypes
from ancplug.model.logistic import TILE, FittedBatch, LogisticBatch, SharedColumns
from ancplug.numerics.logistic_firth import penalised_ratio
from ancplug.numerics.logistic_scores import chi_squared_p
from ancplug.numerics.logistic_separation import plainly_finite, sides

BATCH_CELLS = 1 << 19
LARGEST_INFLATION = 50
"""A variant that inflates a covariate's variance more than this is fitted again with care."""


@dataclass(frozen=True, eq=False)
class Scan:
    """What every variant's model shares."""

    samples: Array
    outcome: Array
    columns: Array
    """The covariate model's orthogonal columns, samples × terms."""
    shared: SharedColumns
    """The same, in the precision of the scan."""
    start: Array | None
    variances: Array
    """Of the covariate model's coefficients on those columns."""
    separated: Array
    """The samples that the covariates alone separate."""
    coding: str
    fitter: Plugin
    diagnostics: tuple[Plugin, ...]
    seed: int


@dataclass(frozen=True)
class Rows:
    """Columns of a scan's table, filled in a few variants at a time."""

    size: int
    columns: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def of_variants(cls, size: int) -> Self:
        table = cls(size)
        table.put(slice(None), {"status": STATUSES.index("constant")})
        table.put(slice(None), dict.fromkeys(("beta", "se", "wald", "wald_df"), np.nan))
        return table

    def finished(self) -> dict[str, Array]:
        columns = dict(self.columns)
        columns["p"] = chi_squared_p(columns.pop("wald"), columns.pop("wald_df"))
        return columns

    def put(self, rows: Array | int | slice, values: Mapping[str, object]) -> None:
        for name, value in values.items():
            if name not in self.columns:
                text = np.asarray(value).dtype.kind in "OU"
                self.columns[name] = np.full(self.size, *(("", object) if text else (np.nan,)))
            self.columns[name][rows] = value


def scan_variants(genotypes: Genotypes, scan: Scan, task: slice, threads: int) -> dict[str, Array]:
    copies = read_copies(genotypes, task, scan.samples)
    table = Rows.of_variants(len(copies.values))
    for rows in row_slices(copies.values.shape, batch_cells(len(scan.samples))):
        _scan_batch(scan, copies[rows], np.arange(rows.start, rows.stop), table)
    return table.columns


def batch_cells(samples: int) -> int:
    """Whole tiles of variants: few enough to stay in cache, and enough to hide Python's cost."""
    height = BATCH_CELLS // samples
    return samples * max(1, min(1024, height - height % TILE or height))


def allele_summary(copies: Copies) -> dict[str, Array]:
    """Each variant's called samples, and the counted allele's frequency among them."""
    count, width = copies.values.shape
    n = np.full(count, width) if copies.called is None else _row_sums(copies.called)
    chromosomes = np.where(n > 0, n * copies.ploidy[:, 0].astype(float), np.nan)
    return {"n": n, "frequency": _row_sums(copies.values) / chromosomes}


def effect(fit: Estimate, outcome: Array, terms: int) -> dict[str, float]:
    """A carefully fitted variant's status, estimate and test statistic."""
    status = "not_converged" if fit.status == "separated" and not fit.usable else fit.status
    row = {"status": float(STATUSES.index(status))}
    if not fit.usable:
        return row
    own = np.flatnonzero(fit.basis.kept[-terms:]) - terms
    wald = _wald(fit.coefficients[None, own], fit.covariance[np.ix_(own, own)][None])
    if fit.firth:
        # Wald's test is useless near separation; the penalised likelihood's is not.
        wald["wald"][:] = penalised_ratio(fit.basis.columns, outcome, fit.firth, held=len(own))
    return row | {name: float(value[0]) for name, value in wald.items()}


def _scan_batch(scan: Scan, copies: Copies, rows: Array, table: Rows) -> None:
    summary = allele_summary(copies)
    table.put(rows, summary)
    coded = copies.coded(scan.coding)
    # Measuring from the commonest genotype keeps single precision accurate for either allele.
    mean = summary["frequency"] * copies.ploidy[:, 0]
    if coded[0] is not copies.values:
        mean = _row_sums(coded[0]) / np.maximum(summary["n"], 1)
    coded[0] = coded[0] - np.rint(np.nan_to_num(mean))[:, None].astype(coded[0].dtype)
    if copies.called is not None:
        coded[0] *= copies.called
    signs = sides(coded[0], scan.outcome)
    careful, plain = signs > 0, np.flatnonzero(signs == 2)
    if len(plain) and scan.start is not None:
        chosen = slice(None) if len(plain) == len(rows) else plain
        terms = [term[chosen] for term in coded]
        careful[plain] = ~_fit_together(scan, copies[chosen], terms, rows[chosen], table)
    for index in np.flatnonzero(careful):
        _fit_alone(
            scan, copies[index : index + 1], [term[index] for term in coded], rows[[index]], table
        )


def _fit_together(
    scan: Scan, copies: Copies, coded: list[Array], rows: Array, table: Rows
) -> Array:
    """Fill in the variants whose fit in a batch can be trusted, and say which they are."""
    assert scan.start is not None
    dtype, k = scan.shared.values.dtype, len(scan.start)
    own = np.stack(coded, axis=1, dtype=dtype)
    included = None if copies.called is None else copies.called.astype(dtype)
    batch = LogisticBatch(scan.outcome.astype(dtype), scan.shared, own, included, scan.start)
    fitted = FittedBatch(batch, scan.fitter(batch=batch), copies.heterozygous().astype(dtype))
    inflation = np.einsum("mii->mi", fitted.fit.covariance)[:, :k] / scan.variances
    sound: Array = plainly_finite(fitted) & (inflation < LARGEST_INFLATION).all(1)
    if sound.any():
        fitted = fitted if sound.all() else fitted.take(np.flatnonzero(sound))
        wald = _wald(fitted.fit.coefficients[:, k:], fitted.fit.covariance[:, k:, k:])
        table.put(rows[sound], {"status": STATUSES.index("ok"), **wald})
        _diagnose(scan, fitted, rows[sound], table)
    return sound


def _fit_alone(scan: Scan, copies: Copies, coded: list[Array], row: Array, table: Rows) -> None:
    used = slice(None) if copies.called is None else copies.called[0]
    outcome = scan.outcome[used]
    fit = estimate(
        scan.fitter,
        np.column_stack([scan.columns, *coded])[used],
        outcome,
        genotype_terms=len(coded),
        heterozygous=copies.heterozygous()[0, used].astype(np.float64),
        separable=bool(scan.separated[used].any()),
    )
    table.put(row, effect(fit, outcome, len(coded)))
    if fit.fitted and fit.status == "ok":
        _diagnose(scan, fit.fitted, row, table)


def _diagnose(scan: Scan, fitted: FittedBatch, rows: Array, table: Rows) -> None:
    for plugin in scan.diagnostics:
        table.put(rows, scan_columns(plugin, fitted, scan.seed))


def scan_columns(plugin: Plugin, fitted: FittedBatch, seed: int) -> dict[str, Array]:
    diagnostic = plugin(
        outcome=fitted.batch.outcome,
        probability=fitted.fit.probability,
        model=None,
        groups=None,
        scan=fitted,
        seed=seed,
    )
    return {
        f"{plugin.name}_{name}": values
        for name, (dimensions, values) in diagnostic.values.items()
        if dimensions == ("variants",)
    }


def _wald(coefficients: Array, covariance: Array) -> dict[str, Array]:
    weighted = np.linalg.solve(covariance, coefficients[:, :, None])[:, :, 0]
    return {
        "beta": coefficients[:, 0],
        "se": np.sqrt(covariance[:, 0, 0]),
        "wald": np.vecdot(weighted, coefficients),
        "wald_df": np.full(len(coefficients), coefficients.shape[1]),
    }


def _row_sums(values: Array) -> Array:
    if values.dtype.kind == "f":
        return np.asarray(values.sum(1, dtype=np.float64))
    # The narrowest total that cannot overflow is the fastest.
    total = np.min_scalar_type(int(values.max(initial=0)) * values.shape[1])
    return np.asarray(values.view(np.uint8).sum(1, dtype=total), np.float64)
