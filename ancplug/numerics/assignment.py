"""Exact one-to-one matching."""

from functools import cache
from itertools import permutations

import numpy as np

from ancplug.model.arrays import Array

_ENUMERATED = 6


@cache
def _orders(size: int) -> tuple[Array, Array]:
    """Every order, and the cells of a flattened square matrix that each one takes."""
    orders = np.array(list(permutations(range(size))))
    return orders, (orders + size * np.arange(size)).T.copy()


def best_assignment(gain: Array) -> Array:
    """The column for each row, none used twice, that makes the sum of a square matrix largest."""
    if len(gain) <= _ENUMERATED:
        # Trying every order takes microseconds, where importing scipy.optimize takes 0.3 s.
        orders, cells = _orders(len(gain))
        order: Array = orders[gain.take(cells).sum(0).argmax()].copy()
        return order
    from scipy.optimize import linear_sum_assignment

    return np.asarray(linear_sum_assignment(gain, maximize=True)[1])
