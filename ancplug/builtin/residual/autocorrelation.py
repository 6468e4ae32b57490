"""How far along the genome residuals stay correlated."""

from dataclasses import dataclass

import numpy as np

from ancplug.builtin.residual.tiles import TILE_CELLS, Tiles
from ancplug.hookspecs import hookimpl
from ancplug.model.ancestry import AncestryFit
from ancplug.model.arrays import Array
from ancplug.model.blocks import Blocks
from ancplug.model.diagnostic import Diagnostic
from ancplug.model.genotypes import Genotypes
from ancplug.numerics.block_means import jackknife, ratio
from ancplug.numerics.stretches import STRETCHES

TITLE = "Residual autocorrelation"
LONGEST_LAG = 4096
CELLS_A_LAG, FEWEST_PAIRS, MOST_PAIRS = 1 << 20, 100, 5_000
NEGLIGIBLE, FADED = 0.002, 0.05
"""Linkage ends where r² is below the first, or below the second's share of its first value."""
REACHES_A_BLOCK = 5


@dataclass(frozen=True)
class Autocorrelation:
    """The squared correlation of residuals between variants, and the block length it suggests.

    A correlation's sign depends on which alleles are counted, so its square is averaged.
    """

    @hookimpl
    def ancplug_residual(
        self, genotypes: Genotypes, fit: AncestryFit, blocks: Blocks
    ) -> Diagnostic:
        tiles = Tiles(genotypes, fit, blocks)
        order, variants = tiles.genome.order, genotypes.variants
        contig, position = variants.contig[order], variants.position[order]
        count = np.clip(CELLS_A_LAG // genotypes.n_samples, FEWEST_PAIRS, MOST_PAIRS)
        lags, distances, sums = [], [], []
        for lag in 2 ** np.arange(min(LONGEST_LAG, len(order) // 4).bit_length()):
            first = np.flatnonzero(contig[lag:] == contig[:-lag])
            if len(first) < FEWEST_PAIRS:
                break
            first = first[np.unique(np.arange(count) * len(first) // count)]
            placed = first[(position[first] >= 0) & (contig[first] >= 0)]
            lags.append(int(lag))
            apart = position[placed + lag] - position[placed]
            distances.append(np.median(apart) if len(placed) else np.nan)
            sums.append(_sums(tiles, order[first], order[first + lag]))
        if not lags:
            return Diagnostic(TITLE, description="Too few variants share a contig.")

        # Unlinked variants are correlated too, by any structure that the model misses.
        first = np.unique(np.arange(count) * len(order) // count)
        far = _sums(tiles, order[first], np.roll(order, len(order) // 2)[first])
        background, background_se = jackknife(ratio, *far)
        r2, se = jackknife(ratio, *np.stack(sums, -1))
        r2, se = r2 - background, np.hypot(se, background_se)
        linked = r2 > np.maximum(3 * se, max(NEGLIGIBLE, FADED * r2[0]))
        reach = len(lags) - 1 if linked.all() else int(linked.argmin())
        longest = np.unique(contig, return_counts=True)[1].max()
        block = min(REACHES_A_BLOCK * lags[reach], longest) if linked[0] else 1
        return Diagnostic(
            TITLE,
            {
                "lag": ("lags", lags),
                "distance": ("lags", distances),
                "r2": ("lags", r2),
                "se": ("lags", se),
                "block_variants": ((), block),
                "block_length": ((), np.round(block * distances[reach] / lags[reach])),
            },
            "r² between the residuals of variants a lag apart, less that of unlinked variants.",
        )


def _sums(tiles: Tiles, first: Array, second: Array) -> Array:
    """The top and bottom of r² over these pairs of variants, by stretch of the pairs."""
    parts = []
    for piece in np.array_split(
        np.arange(len(first)), 1 + len(first) * tiles.genotypes.n_samples // TILE_CELLS
    ):
        a, b = tiles.read(first[piece]), tiles.read(second[piece])
        x, y = a.raw * b.called, b.raw * a.called
        xy = x * y
        # Without each sample's own square, chance adds nothing to r², however many are called.
        own, xx, yy = (np.einsum("li,li->l", each, each) for each in (xy, x, y))
        parts.append([xy.sum(1) ** 2 - own, xx * yy - own])
    starts = np.unique(np.arange(STRETCHES) * len(first) // STRETCHES)
    return np.add.reduceat(np.concatenate(parts, 1), starts, 1, np.float64)
