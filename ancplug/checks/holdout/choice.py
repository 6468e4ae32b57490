"""Which candidates cannot be told from the best, and so which K the held-out calls support."""

import numpy as np
import xarray as xr

from ancplug.checks.holdout import variables as stored
from ancplug.model.arrays import Array
from ancplug.model.provenance import provenance
from ancplug.numerics.block_means import TIE_ERRORS, mean_and_error

NEGLIGIBLE_SHARE = 0.002
ROUNDING = 1e-7


def negligible_loss(gain_over_one: float, calls_a_sample: float) -> float:
    """All blocks share the error in Q, so their jackknife misses it. This much is put down to it.

    It is a small share of the gain over K=1, and never more than one unit of loss a sample, which
    is the usual price of estimating one more proportion.
    """
    return float(np.clip(NEGLIGIBLE_SHARE * gain_over_one, ROUNDING, 1 / calls_a_sample))


def ties(difference: Array, error: Array, negligible: float) -> Array:
    return difference <= TIE_ERRORS * error + negligible


def supported_k(result: xr.Dataset) -> int:
    return min(tied_ks(result))


def tied_ks(result: xr.Dataset) -> list[int]:
    """The K that tie with the best of all scored, whether asked for or not."""
    totals = stored.BY_BLOCK.total.of(result)[:, 0]
    best = totals[totals.sum(1).argmin()]
    difference, error = mean_and_error(totals - best, stored.BY_BLOCK.calls.of(result)[None])
    tied = ties(difference, error, provenance(result)["holdout"].get("negligible", 0))
    return [int(k) for k in stored.K.of(result)[tied]]
