"""Firth's penalised likelihood, log L + ½ log det XᵀWX, whose maximum is always finite."""

from dataclasses import dataclass

import numpy as np

from ancplug.model.arrays import Array
from ancplug.model.logistic import expit, invert, variance

MAX_ITERATIONS = 1000
LONGEST_STEP = 5.0
TOLERANCE = 1e-8
CHI_SQUARED_95 = 3.841458820694124


@dataclass(frozen=True, eq=False)
class FirthFit:
    coefficients: Array
    covariance: Array
    """The inverse information, as in PLINK and brglm2."""
    penalised_loglik: float
    converged: bool


def firth(columns: Array, outcome: Array, start: Array | None = None, *, held: int = 0) -> FirthFit:
    """Fit on orthogonal columns, with the last ``held`` coefficients kept at their start."""
    coefficients = np.zeros(columns.shape[1]) if start is None else start
    free = columns[:, : columns.shape[1] - held]
    value, probability, covariance = _evaluate(columns, outcome, coefficients)
    step, converged = np.zeros_like(coefficients), False
    for _ in range(MAX_ITERATIONS):
        if not np.isfinite(value):
            break
        weight = variance(probability)
        leverage = weight * np.vecdot(columns @ covariance, columns)
        score = (outcome - probability + leverage * (0.5 - probability)) @ free
        curvature = (free.T * (weight * (1 + leverage))) @ free
        step[: len(score)] = invert(curvature[None])[0] @ score
        length = np.abs(step).max()
        if not length >= TOLERANCE:
            converged = bool(length < TOLERANCE)
            break
        step *= min(1, LONGEST_STEP / length)
        while (trial := _evaluate(columns, outcome, coefficients + step))[0] < value - 1e-10:
            step /= 2
        coefficients, (value, probability, covariance) = coefficients + step, trial
    return FirthFit(coefficients, covariance, value, converged)


def penalised_ratio(
    columns: Array, outcome: Array, fit: FirthFit, value: float = 0.0, *, held: int = 1
) -> float:
    """The penalised likelihood-ratio statistic for this value of the last ``held`` coefficients."""
    gap = np.linalg.solve(fit.covariance[-held:, -held:], value - fit.coefficients[-held:])
    plain = np.zeros_like(fit.coefficients)
    plain[-held:] = value
    starts = (fit.coefficients + fit.covariance[:, -held:] @ gap, plain)
    start = max(starts, key=lambda start: _evaluate(columns, outcome, start)[0])
    restricted = firth(columns, outcome, start, held=held)
    return max(0.0, 2 * (fit.penalised_loglik - restricted.penalised_loglik))


def profile_interval(columns: Array, outcome: Array, fit: FirthFit) -> Array:
    """The last coefficient's 95% limits from the profile of the penalised likelihood."""
    from scipy.optimize import brentq

    estimate, se = fit.coefficients[-1], np.sqrt(fit.covariance[-1, -1])

    def excess(distance: float) -> float:
        ratio = penalised_ratio(columns, outcome, fit, estimate + distance * se)
        return min(ratio, 1e6) - CHI_SQUARED_95

    limits = []
    for reach in (-1.0, 1.0):
        while excess(reach) < 0:
            reach *= 2
        limits.append(estimate + se * brentq(excess, 0, reach, xtol=1e-8))
    return np.array(limits)


def _evaluate(columns: Array, outcome: Array, coefficients: Array) -> tuple[float, Array, Array]:
    log_odds = columns @ coefficients
    probability = expit(log_odds)
    information = (columns.T * variance(probability)) @ columns
    sign, log_determinant = np.linalg.slogdet(information)
    with np.errstate(divide="ignore"):
        loglik = np.log(expit((2 * outcome - 1) * log_odds)).sum()
    value = loglik + log_determinant / 2 if sign > 0 else -np.inf
    return float(value), probability, invert(information[None])[0]
