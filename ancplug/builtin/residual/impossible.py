"""Genotypes that the model rules out."""

from dataclasses import dataclass

import numpy as np

from ancplug.hookspecs import hookimpl
from ancplug.model.ancestry import AncestryFit
from ancplug.model.arrays import row_slices
from ancplug.model.diagnostic import Diagnostic
from ancplug.model.genotypes import Genotypes
from ancplug.numerics.residuals import impossible, on_bound


@dataclass(frozen=True)
class Impossible:
    """Counts the calls that hold an allele of probability 0, and lists the first ``listed``."""

    listed: int = 10_000

    @hookimpl
    def ancplug_residual(self, genotypes: Genotypes, fit: AncestryFit) -> Diagnostic:
        by_sample = np.zeros(genotypes.n_samples, np.int64)
        by_variant = np.zeros(genotypes.n_variants, np.int32)
        bounded, expected, room, found = 0, 0.0, max(0, self.listed), [np.zeros((5, 0))]
        # A probability lies between its variant's frequencies, so most variants need no reading.
        candidates = np.flatnonzero(on_bound(fit.f, fit.k).any(1))
        for piece in row_slices((len(candidates), genotypes.n_samples), 1 << 17):
            rows = candidates[piece]
            (counted, copies), p = genotypes.counts(rows), fit.probability(rows)
            where = np.nonzero(on_bound(p, fit.k) & (copies > 0))
            variant, sample = rows[where[0]], where[1]
            counted, copies, p = counted[where], copies[where], p[where]
            bounded += len(p)
            expected += float(copies @ np.minimum(p, 1 - p))
            wrong = np.flatnonzero(impossible(counted, copies, p, fit.k))
            np.add.at(by_sample, sample[wrong], 1)
            np.add.at(by_variant, variant[wrong], 1)
            found.append(np.array([c[wrong[:room]] for c in (variant, sample, counted, copies, p)]))
            room -= found[-1].shape[1]
        *whole, probability = np.concatenate(found, 1)
        names = ("variant", "sample", "counted", "copies")
        return Diagnostic(
            "Impossible genotypes",
            {
                "count": ((), by_sample.sum()),
                "expected": ((), max(expected, 0.0)),
                "on_bound": ((), bounded),
                "by_sample": ("samples", by_sample),
                "by_variant": ("variants", by_variant),
                **{n: ("calls", c.astype(np.int64)) for n, c in zip(names, whole, strict=True)},
                "probability": ("calls", probability),
            },
            "Calls that hold an allele whose probability is 0, or is on the fitter's bound.",
        )
