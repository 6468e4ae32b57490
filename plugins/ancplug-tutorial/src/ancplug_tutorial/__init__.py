"""A scoring rule and a residual diagnostic for ancplug."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ancplug import AncestryFit, Blocks, Diagnostic, Genotypes, hookimpl

Array = NDArray[Any]


@dataclass(frozen=True)
class Spherical:
    """The spherical score. It is bounded, so one wild call cannot decide a comparison."""

    @hookimpl
    def ancplug_score(self, counted: Array, copies: Array, probability: Array) -> Array:
        given = (counted * probability + (copies - counted) * (1 - probability)) / copies
        return np.asarray(1 - given / np.hypot(probability, 1 - probability))


@dataclass(frozen=True)
class ReferenceBias:
    """Samples with fewer or more ALT alleles than their ancestry predicts."""

    level: float = 0.01

    @hookimpl
    def ancplug_residual(
        self, genotypes: Genotypes, fit: AncestryFit, blocks: Blocks
    ) -> Diagnostic:
        sums = np.zeros((blocks.count, genotypes.n_samples))
        for rows, counted, copies in genotypes.chunks():
            np.add.at(sums, blocks.index[rows], counted - copies * fit.probability(rows))
        # Whole blocks give the standard error, since linked variants are not independent.
        z = sums.sum(0) / np.maximum(np.linalg.norm(sums, axis=0), 1e-9)
        biased = np.abs(z) > -NormalDist().inv_cdf(self.level / 2 / len(z))
        findings = tuple(
            f"{name} has too {'few' if score < 0 else 'many'} ALT alleles (z = {score:.1f})."
            for name, score in zip(genotypes.samples.id[biased], z[biased], strict=True)
        )
        return Diagnostic("Reference bias", {"z": ("samples", z)}, self.__doc__ or "", findings)
