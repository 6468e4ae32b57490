"""Newton's method for a batch of logistic models. No model's path depends on its neighbours."""

import numpy as np

from ancplug.model.arrays import Array
from ancplug.model.logistic import LogisticBatch, LogisticFit, invert, variance

# The last step is still taken, so the error left in a coefficient is about its square.
TOLERANCE = {4: 1e-4, 8: 1e-10}
"""The largest step that counts as converged, by the bytes in a float."""
SAFE_STEP = 0.05
LONGEST_STEP = 10.0
UNBOUNDED_VARIANCE = 1e10
HALVINGS = 20


def maximise(batch: LogisticBatch, max_iterations: int = 50) -> LogisticFit:
    """Maximum-likelihood fits, in the precision of the batch."""
    active, coefficients = np.arange(len(batch)), _cheap_start(batch)
    fit = None
    for iteration in range(1, max_iterations + 1):
        probability = batch.probability(coefficients)
        covariance = invert(batch.information(variance(probability)))
        step = np.vecdot(covariance, batch.cross(batch.residual(probability))[:, None])
        variances = np.einsum("mii->mi", covariance)
        bounded = ((variances > 0) & (variances < UNBOUNDED_VARIANCE)).all(1)
        converged = bounded & (np.abs(step).max(1) < TOLERANCE[batch.own.itemsize])
        estimates = np.where(converged[:, None], coefficients + step, coefficients)
        state = (estimates, converged, np.full(len(batch), iteration), covariance, probability)
        if fit is None:
            fit = state
        else:
            for whole, part in zip(fit, state, strict=True):
                whole[active] = part
        going = np.flatnonzero(bounded & ~converged)
        if not going.size:
            break
        active, batch = active[going], batch.take(going)
        coefficients = _ascend(batch, coefficients[going], step[going])
    assert fit is not None
    return LogisticFit(*fit)


def log_likelihood(batch: LogisticBatch, coefficients: Array) -> Array:
    losses = np.logaddexp(0, (1 - 2 * batch.outcome) * batch.log_odds(coefficients))
    if batch.included is not None:
        losses *= batch.included
    return np.asarray(-losses.sum(1, dtype=np.float64))


def _cheap_start(batch: LogisticBatch) -> Array:
    """Two steps that reuse the start's shared information, which is most of a full step's cost."""
    start = np.zeros((len(batch), batch.n_terms))
    if batch.start is None:
        return start
    start[:, : len(batch.start)] = batch.start
    probability, block = batch.shared.at(batch.start)
    weight = variance(probability)
    block, coefficients = block / weight.sum(), start
    if batch.included is not None:
        weight = weight * batch.included
    for refresh in (False, True):
        if refresh:
            probability = batch.probability(coefficients)
            weight = variance(probability)
        total = np.vecdot(weight, np.ones_like(weight[0]))
        covariance = invert(batch.information(weight, block * total[:, None, None]))
        step = np.vecdot(covariance, batch.cross(batch.residual(probability))[:, None])
        sensible = np.abs(step).max(1, keepdims=True) < 3
        coefficients = np.where(sensible, coefficients + step, start)
    return coefficients


def _ascend(batch: LogisticBatch, coefficients: Array, step: Array) -> Array:
    """Take the steps, halving any long one until its likelihood rises."""
    length = np.abs(step).max(1)
    step = step * np.minimum(1, LONGEST_STEP / length)[:, None]
    risky = np.flatnonzero(length > SAFE_STEP)
    if risky.size:
        batch, origin = batch.take(risky), coefficients[risky]
        floor = log_likelihood(batch, origin) * (1 + 4 * np.finfo(batch.own.dtype).eps)
        for _ in range(HALVINGS):
            fell = log_likelihood(batch, origin + step[risky]) < floor
            if not fell.any():
                break
            step[risky[fell]] /= 2
    return np.asarray(coefficients + step)
