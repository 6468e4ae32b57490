"""The binomial admixture log-likelihood, in double precision."""

import numpy as np

from ancplug.model.ancestry import BOUND, AncestryFit
from ancplug.model.arrays import Array, in_threads, row_slices
from ancplug.model.genotypes import Genotypes, unpack_calls
from ancplug.model.likelihoods import marginal, unpack_likelihoods

TILE_CELLS = 1 << 16


def log_likelihood(genotypes: Genotypes, fit: AncestryFit, *, threads: int = 1) -> float:
    """Without the binomial coefficient, as ADMIXTURE gives it. Missing calls add nothing.

    That of genotype likelihoods is as NGSadmix gives it, with each genotype's three summing to one.
    """
    q = np.ascontiguousarray(fit.q.T, np.float64)

    def of_band(rows: slice) -> float:
        f, calls = fit.f[rows].astype(np.float64), genotypes.calls[rows]
        # float32 cannot hold the upper bound, and its error would add up over fixed alleles.
        f[f == np.float32(1 - BOUND)] = 1 - BOUND
        of_tile = _of_reads if genotypes.holds_likelihoods else _of_calls
        return sum(of_tile(calls[tile], f[tile], q) for tile in row_slices(calls.shape, TILE_CELLS))

    return sum(in_threads(of_band, row_slices(genotypes.calls.shape), threads))


def _of_calls(calls: Array, f: Array, q: Array) -> float:
    counted, copies = unpack_calls(calls)
    total = 0.0
    for count, frequency in ((counted, f), (copies - counted, 1 - f)):
        # The floor keeps 0 × log 0 at 0, and an impossible call finite.
        probability = np.maximum(frequency, 1e-300) @ q
        total += float(np.vdot(count.astype(np.float64), np.log(probability, out=probability)))
    return total


def _of_reads(calls: Array, f: Array, q: Array) -> float:
    of_reads = marginal(unpack_likelihoods(calls.astype(np.complex128)), f @ q)
    return float(np.log(np.maximum(of_reads, 1e-300)).sum())
