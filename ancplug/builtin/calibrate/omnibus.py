"""Tests of overall fit, which say that something is wrong but not what."""

from dataclasses import dataclass, replace

import numpy as np

from ancplug.builtin.calibrate.reference import Test, Tester, added_term_test, on
from ancplug.hookspecs import hookimpl
from ancplug.model.arrays import Array
from ancplug.model.diagnostic import Diagnostic
from ancplug.model.logistic import FittedBatch, LogisticModel
from ancplug.numerics.logistic_bootstrap import as_fitted
from ancplug.numerics.logistic_groups import Counts, quantile_counts
from ancplug.numerics.logistic_scores import chi_squared_p, score_test

LEAST_EXPECTED = 1.0
FEW_PATTERNS = 20


@dataclass(frozen=True)
class HosmerLemeshow(Tester):
    """Observed against expected cases in quantile groups of the probability."""

    groups: int = 10

    def __post_init__(self) -> None:
        if self.groups < 3:
            raise ValueError("groups must be at least 3.")

    @hookimpl
    def ancplug_calibrate(
        self,
        outcome: Array,
        probability: Array,
        model: LogisticModel | None,
        scan: FittedBatch | None,
        seed: int | None,
    ) -> Diagnostic:
        fitted = scan or as_fitted(outcome, probability, model)
        counts = self._counts(fitted)
        df = np.maximum(0, (counts.n > 0).sum(1) - _df_spent(fitted, counts))
        statistic = np.where(df > 0, counts.pearson.sum(1), np.nan)
        least = counts.least_expected.min(1)
        if scan:
            p = np.where(least < LEAST_EXPECTED, np.nan, chi_squared_p(statistic, df))
            columns = {"statistic": statistic, "df": df, "p": p, "least_expected": least}
            return Diagnostic("Hosmer–Lemeshow test", on("variants", columns))
        test = Test(
            "probability groups",
            statistic[0],
            int(df[0]),
            least[0] < LEAST_EXPECTED,
            lambda replicates: self._counts(replicates).pearson.sum(1),
            {"least_expected": least[0]},
        )
        values = self.test_values([test], probability, model, seed)
        return Diagnostic("Hosmer–Lemeshow test", values, self.__doc__ or "")

    def _counts(self, fitted: FittedBatch) -> Counts:
        batch, used = fitted.batch, None
        if batch.included is not None:
            used = np.vecdot(batch.included, batch.included).astype(np.intp)
        return quantile_counts(batch.outcome, fitted.fit.probability, self.groups, used)


def _df_spent(fitted: FittedBatch, counts: Counts) -> Array | int:
    """How many degrees of freedom fitting takes from the table: 2, but for few covariate patterns.

    With few patterns the groups nearly determine the fit, and the loss is the trace of the
    information that the groups hold over the whole information.
    """
    batch, probability = fitted.batch, fitted.fit.probability
    if not batch.n_terms:
        return 0
    # In a batch of one the genotype is among the shared columns, and triples the patterns.
    if batch.shared.distinct_rows > FEW_PATTERNS * (1 if batch.own.shape[1] else 3):
        return 2
    last = probability.shape[1] - 1 - (counts.n.sum(1, keepdims=True) - counts.n.cumsum(1))
    tops = np.take_along_axis(np.sort(probability), np.maximum(last, 0), axis=1)
    trace, before = np.zeros(len(batch)), np.zeros((len(batch), batch.n_terms))
    for top, n, expected in zip(tops.T, counts.n.T, counts.expected.T, strict=True):
        sums = np.where(
            n[:, None] > 0, batch.cross(fitted.fit.weight * (top >= probability.T).T), before
        )
        within, before = sums - before, sums
        spread = np.maximum(expected * (n - expected) / np.maximum(n, 1), 1e-100)
        trace += np.einsum("mi,mij,mj->m", within, fitted.fit.covariance, within) / spread
    return np.asarray(np.rint(trace).astype(int))


@dataclass(frozen=True)
class LeCessie(Tester):
    """The sum of squared residuals against its expectation, with no grouping."""

    @hookimpl
    def ancplug_calibrate(
        self, probability: Array, model: LogisticModel | None, scan: FittedBatch | None, seed: int
    ) -> Diagnostic:
        title = "le Cessie–van Houwelingen test"
        if scan:
            scores = score_test(scan, _squared_error_column(scan))
            z = np.sign(scores.score[:, 0]) * np.sqrt(scores.statistic)
            p = chi_squared_p(scores.statistic, scores.df)
            return Diagnostic(title, on("variants", {"z": z, "p": p}))
        if model is None:
            return Diagnostic(title, description="It needs a model fitted to these outcomes.")
        test = added_term_test("squared error", model.fitted, _squared_error_column)
        sizes = {
            "z": test.extra["estimate"] / test.extra["se"],
            "squared_error": (model.fitted.fit.residual**2).sum(),
            "expected": model.fitted.fit.weight.sum(),
            "sd": 2 / test.extra["se"],
        }
        values = self.test_values([replace(test, extra=sizes)], probability, model, seed)
        return Diagnostic(title, values, self.__doc__ or "")


def _squared_error_column(fitted: FittedBatch) -> Array:
    """Σ(y − p)² − Σp(1 − p) is Σ(1 − 2p)(y − p), so this is the score test of ½ − p."""
    return np.asarray(0.5 - fitted.fit.probability)[:, None]
