"""One pass over the calls, which gives all that the intervals and the test need."""

from dataclasses import dataclass

import numpy as np

from ancplug.checks.project.frequencies import Frequencies
from ancplug.model.arrays import Array, in_threads, one_row_if_alike, row_slices
from ancplug.model.genotypes import Genotypes
from ancplug.model.likelihoods import Likelihoods

TILE_CELLS = 1 << 16
RARE = 0.03
"""Added to p(1 − p) in the test's weights, so that miscalls at the rarest alleles cannot decide."""


@dataclass(frozen=True, eq=False)
class Sums:
    scores: Array
    """Stretches × samples × K: the gradient of the log-likelihood in q."""
    information: Array
    """Samples × K × K."""
    excess: Array
    """Stretches × samples × 2: the numerators of the distance and the drift."""
    scale: Array
    """The same shape: their denominators."""


def sums_by_stretch(
    genotypes: Genotypes, f: Frequencies, q: Array, stretch: Array, threads: int
) -> Sums:
    (n, k), count = q.shape, int(stretch.max()) + 1
    scores, misfit = np.zeros((count, n, k), np.float32), np.zeros((count, 4, n), np.float32)
    by_sample = np.ascontiguousarray(q.T, np.float32)
    centred = f.shrunken - f.shrunken.mean(1, keepdims=True)
    depth, behind = (each.astype(np.float32) for each in (f.evidence.depth, f.evidence.behind(q)))
    members = np.split(np.argsort(stretch, kind="stable"), np.cumsum(np.bincount(stretch))[:-1])

    def of_stretch(number: int) -> Array:
        """Fills in the stretch's scores and misfit, and returns its information."""
        information = np.zeros((n, k * k), np.float32)
        for part in row_slices((len(members[number]), n), TILE_CELLS):
            rows = members[number][part]
            contrasts, p = centred[rows], f.shrunken[rows] @ by_sample
            panel_copies = np.maximum(one_row_if_alike(depth[rows, None]) * behind, 1)
            panel = f.estimated[rows] @ by_sample, panel_copies
            if genotypes.likelihoods is None:
                counted, copies = genotypes.counts(rows)
                counted, copies = counted.astype(np.float32), one_row_if_alike(copies)
                residual = counted - copies * p
                misfit[number] += _misfit_of_calls(counted, copies, *panel)
            else:
                posterior = genotypes.likelihoods.posterior(rows, p)
                residual, copies = posterior.residual, posterior.expected_square / posterior.spread
                misfit[number] += _misfit_of_reads(genotypes.likelihoods, rows, *panel)
            spread = p - p * p
            scores[number] += (residual / spread).T @ contrasts
            pairs = (contrasts[:, None] * contrasts[..., None]).reshape(-1, k * k)
            information += (copies / spread).T @ pairs
        return information

    information = sum(in_threads(of_stretch, range(count), threads), np.zeros((n, k * k)))
    excess, scale = np.split(misfit.swapaxes(1, 2), 2, axis=2)
    return Sums(scores, information.reshape(n, k, k), excess, scale)


def _misfit_of_calls(counted: Array, copies: Array, p: Array, panel_copies: Array) -> list[Array]:
    """The two numerators and the two denominators, summed over these variants.

    The sample's copies are pooled with those behind the panel's unshrunken ``p``. If they are
    draws from one frequency, both numerators have a mean of 0 given the pooled frequency. So
    neither the panel's noise nor weights that depend on that frequency can bias them.
    """
    total = panel_copies + copies
    p += (counted - copies * p) / total
    skew, spread = 1 - 2 * p, p - p * p
    residual, variance = counted - copies * p, copies * spread
    # The products of the residuals of a call's different copies, less their expectation.
    together = residual * (residual - skew) - variance
    return _misfit(skew, spread, total, residual, variance, together, variance * (copies - 1))


def _misfit_of_reads(
    likelihoods: Likelihoods, rows: Array, p: Array, panel_copies: Array
) -> list[Array]:
    """The same from the scores of genotype likelihoods."""
    total = panel_copies + likelihoods.copies
    # From a frequency of 0, a read would be put down to error however few the panel's copies.
    start = (p * panel_copies + 0.5) / (panel_copies + 1)
    counted, copies = likelihoods.posterior(rows, start).counts(likelihoods.copies)
    pooled = likelihoods.posterior(rows, p + (counted - copies * p) / total)
    score, information = pooled.inbreeding(1 / total)
    together, of_pairs = 2 * pooled.spread * score, 2 * pooled.spread * information
    trust = likelihoods.trust(pooled.p)
    terms = pooled.residual, pooled.expected_square, together, of_pairs
    skew, spread = 1 - 2 * pooled.p, pooled.p - pooled.p * pooled.p
    return _misfit(skew, spread, total, *(term * trust for term in terms))


def _misfit(
    skew: Array,
    spread: Array,
    total: Array,
    residual: Array,
    variance: Array,
    together: Array,
    of_pairs: Array,
) -> list[Array]:
    """``skew`` is 1 − 2p and ``spread`` is p(1 − p), at the pooled frequency."""
    weight = 1 / (spread + np.float32(RARE))
    together += of_pairs / np.maximum(total - 1, 1)
    terms = residual * skew, together, variance * (2 + skew * skew * weight), of_pairs
    ones = np.ones(len(weight), np.float32)
    return [ones @ np.multiply(term, weight, out=term) for term in terms]
