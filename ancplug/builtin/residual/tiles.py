"""Residuals a few variants at a time, in single precision, with what they should average to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ancplug.model.ancestry import AncestryFit
from ancplug.model.arrays import Array, in_threads, row_slices
from ancplug.model.blocks import Blocks
from ancplug.model.genotypes import Genotypes
from ancplug.model.likelihoods import Posterior, marginal, unpack_likelihoods
from ancplug.numerics.residuals import on_bound
from ancplug.numerics.stretches import Genome

TILE_CELLS = 1 << 16
TRIAL_VARIANTS = 400


@dataclass(frozen=True, eq=False)
class Tile:
    """Variants × samples. A missing call has no copies, so it adds nothing to any sum."""

    rows: Array
    counted: Array
    copies: Array
    p: Array
    q: Array
    influence: Array | None
    """Components × samples: Q weighted by leverage, if F was estimated from these calls."""

    @property
    def called(self) -> Array:
        return (self.copies > 0).astype(np.float32)

    @property
    def raw(self) -> Array:
        raw: Array = self.copies * self.p
        return np.subtract(self.counted, raw, out=raw)

    def standardised(self, raw: Array) -> tuple[Array, Array]:
        """``z``, which is 0 where it is undefined, and where it is defined."""
        defined = (self.copies > 0) & ~on_bound(self.p, self.q.shape[1])
        z = 1 - self.p
        z *= self.p
        z *= self.copies
        np.sqrt(np.maximum(z, np.float32(1e-12), out=z), out=z)
        np.divide(raw, z, out=z)
        z *= defined
        return z, defined

    @property
    def towards_minor(self) -> Array:
        """A sign for each variant, so that no signed summary depends on which allele is counted."""
        return np.asarray(np.sign(self.copies.sum(1) - 2 * self.counted.sum(1)))

    def _spread(self) -> tuple[Array, Array | float]:
        """An unbiased p(1 − p), and the variance of the fitted p as a share of it."""
        spread = self.p * (1 - self.p)
        if self.influence is None:
            return spread, 0.0
        share = np.reciprocal(np.maximum(self.copies @ self.q, 1)) @ self.influence
        np.minimum(share, 0.5, out=share)
        spread /= 1 - share
        return spread, share

    @property
    def expected_square(self) -> Array:
        """The mean of ``raw²``. A call draws the fit towards itself, which makes it smaller."""
        spread, share = self._spread()
        return np.asarray(self.copies * spread * np.maximum(1 - self.copies * share, 0))

    @property
    def unlike_pairs(self) -> Array:
        """Pairs of a call's copies that differ: 1 for a diploid heterozygote."""
        return np.asarray(self.counted * (self.copies - self.counted))

    @property
    def expected_unlike_pairs(self) -> Array:
        return np.asarray(self.copies * (self.copies - 1) * self._spread()[0])

    def log_likelihood(self, p: Array) -> Array:
        """Of each call at another probability, up to a constant."""
        return np.asarray(self.counted * np.log(p) + (self.copies - self.counted) * np.log(1 - p))


@dataclass(frozen=True, eq=False)
class LikelihoodTile(Tile):
    """Observed and expected are both cut to the part that the reads resolve.

    So their ratio means the same at any depth, and only its noise grows as the depth falls.
    """

    packed: Array
    posterior: Posterior
    trust: Array

    @property
    def expected_square(self) -> Array:
        _, share = self._spread()
        kept = np.maximum(1 - self.copies * share, 0) / (1 - share)
        return np.asarray(self.posterior.expected_square * kept)

    @property
    def unlike_pairs(self) -> Array:
        posterior, (score, information) = self.posterior, self._inbreeding
        by_count = (self.copies - 1) * (1 - 2 * posterior.p) * posterior.residual
        return np.asarray((2 * posterior.spread * (information - score) + by_count) * self.trust)

    @property
    def expected_unlike_pairs(self) -> Array:
        return np.asarray(2 * self._inbreeding[1] * self._spread()[0] * self.trust)

    def log_likelihood(self, p: Array) -> Array:
        return np.asarray(np.log(marginal(unpack_likelihoods(self.packed), p)))

    @cached_property
    def _inbreeding(self) -> tuple[Array, Array]:
        return self.posterior.inbreeding(self._spread()[1])


@dataclass(frozen=True, eq=False)
class Tiles:
    genotypes: Genotypes
    fit: AncestryFit
    blocks: Blocks
    threads: int = 1

    @cached_property
    def genome(self) -> Genome:
        return Genome.of(self.genotypes.variants, self.blocks)

    def sums(self, summarise: Callable[[Tile], Sequence[Array]], *, step: int = 1) -> Array:
        """Each array that ``summarise`` returns, added up by stretch: arrays × stretches × ….

        Only every ``step``-th variant of a stretch is read.
        """
        height, influence = max(8, TILE_CELLS // self.genotypes.n_samples), self._influence()

        def over(stretch: int) -> Array:
            pieces = self.genome.pieces(stretch, height, step)
            parts = (np.array(summarise(self.read(r, influence)), np.float64) for r in pieces)
            return np.asarray(sum(parts))

        # Filled in place, since with many samples a second copy is large.
        first, count = over(0), self.genome.stretches
        sums = np.empty((count, *first.shape))
        sums[0] = first
        for stretch, part in enumerate(in_threads(over, range(1, count), self.threads), 1):
            sums[stretch] = part
        return sums.swapaxes(0, 1)

    def read(self, rows: Array, influence: Array | None = None) -> Tile:
        p = self.fit.f[rows].astype(np.float32) @ self._q.T
        np.minimum(p, 1, out=p)
        if (likelihoods := self.genotypes.likelihoods) is None:
            counted, copies = (n.astype(np.float32) for n in self.genotypes.counts(rows))
            return Tile(rows, counted, copies, p, self._q, influence)
        packed = likelihoods.packed[rows]
        posterior = Posterior.of(packed, p)
        counted, copies = posterior.counts(likelihoods.copies)
        trust = likelihoods.trust(likelihoods.frequency[rows, None])
        return LikelihoodTile(
            rows, counted, copies, p, self._q, influence, packed, posterior, trust
        )

    @cached_property
    def _q(self) -> Array:
        return np.asfortranarray(self.fit.q, np.float32)

    def _influence(self) -> Array | None:
        # An F fitted to these calls leaves each variant's residuals summing to about zero.
        trial = self.genome.order[:: max(1, len(self.genome.order) // TRIAL_VARIANTS)]
        of_sums = of_calls = 0.0
        for piece in row_slices((len(trial), self.genotypes.n_samples), TILE_CELLS):
            raw = self.read(trial[piece]).raw
            of_sums += np.square(raw.sum(1)).sum()
            of_calls += np.square(raw).sum()
        if of_sums > 0.4 * of_calls:
            return None
        q = self.fit.q
        leverage = (q * np.linalg.pinv(q, 1e-4).T).sum(1)
        return np.ascontiguousarray((q * q.sum(0)).T * leverage, np.float32)
