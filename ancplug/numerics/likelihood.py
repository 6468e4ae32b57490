"""The binomial admixture log-likelihood, in double precision."""

import numpy as np

from ancplug.model.ancestry import BOUND, AncestryFit
from ancplug.model.genotypes import Genotypes


def log_likelihood(genotypes: Genotypes, fit: AncestryFit) -> float:
    """Without the binomial coefficient, as ADMIXTURE gives it. Missing calls add nothing."""
    total, q = 0.0, np.ascontiguousarray(fit.q.T, np.float64)
    for rows, counted, copies in genotypes.chunks(1 << 15):
        f = fit.f[rows].astype(np.float64)
        # float32 cannot hold the upper bound, and its error would add up over fixed alleles.
        f[f == np.float32(1 - BOUND)] = 1 - BOUND
        for count, frequency in ((counted, f), (copies - counted, 1 - f)):
            # The floor keeps 0 × log 0 at 0, and an impossible call finite.
            probability = np.maximum(frequency, 1e-300) @ q
            total += float(np.vdot(count.astype(np.float64), np.log(probability, out=probability)))
    return total
