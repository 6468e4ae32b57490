"""Residuals for each person, and their means in bins."""

from dataclasses import dataclass

import numpy as np

from ancplug.builtin.calibrate.reference import on
from ancplug.hookspecs import hookimpl
from ancplug.model.arrays import Array
from ancplug.model.diagnostic import Diagnostic
from ancplug.model.logistic import LogisticModel, variance

TINY = 1e-300


@dataclass(frozen=True)
class Residuals:
    """Response, Pearson and deviance residuals, with leverage and Cook's distance."""

    @hookimpl
    def ancplug_calibrate(
        self, outcome: Array, probability: Array, model: LogisticModel | None
    ) -> Diagnostic:
        response, weight = outcome - probability, variance(probability)
        likelihood = np.maximum(np.where(outcome, probability, 1 - probability), TINY)
        pearson = response / np.sqrt(np.maximum(weight, TINY))
        deviance = np.sign(response) * np.sqrt(-2 * np.log(likelihood))
        columns = {"response": response, "pearson": pearson, "deviance": deviance}
        if model is not None:
            rows = model.fitted.batch.model(0)[0]
            leverage = weight * np.vecdot(rows @ model.fitted.fit.covariance[0], rows)
            cooks = pearson**2 * leverage / (rows.shape[1] * (1 - leverage) ** 2)
            columns |= {"leverage": leverage, "cooks": cooks}
        return Diagnostic("Residuals", on("samples", columns), self.__doc__ or "")


@dataclass(frozen=True)
class Binned:
    """Mean response residuals against the probability, the genotype and each covariate."""

    bins: int = 20

    @hookimpl
    def ancplug_calibrate(
        self, outcome: Array, probability: Array, model: LogisticModel | None
    ) -> Diagnostic:
        # Rounding keeps probabilities that differ only in their last bits in one bin.
        axes = [("probability", probability.round(12))]
        if model is not None:
            axes += [("genotype", model.genotype)] if model.genotype is not None else []
            axes += model.covariates.items()
        # Deviance residuals do not have mean zero, so their bins would show a false trend.
        residual, weight = outcome - probability, variance(probability)
        tables = [self._table(name, values, residual, weight) for name, values in axes]
        rows = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
        return Diagnostic("Binned residuals", on("bins", rows), self.__doc__ or "")

    def _table(self, name: str, values: Array, residual: Array, weight: Array) -> dict[str, Array]:
        if values.dtype == object:
            levels, group = np.unique(values.astype(str), return_inverse=True)
            values = group
        else:
            cuts, bins = np.unique(values), max(2, min(self.bins, int(len(values) ** 0.5)))
            if len(cuts) > bins:
                cuts = np.unique(np.quantile(values, np.arange(1, bins + 1) / bins, method="lower"))
            levels, group = np.full(len(cuts), ""), np.searchsorted(cuts, values)
        n = np.bincount(group)
        return {
            "against": np.full(len(n), name, object),
            "level": levels.astype(object),
            "centre": np.bincount(group, values) / n,
            "n": n,
            "residual": np.bincount(group, residual) / n,
            "se": np.sqrt(np.bincount(group, weight)) / n,
        }
