"""Residuals by group and genomic window."""

from dataclasses import dataclass

import numpy as np

from ancplug.builtin.residual.tiles import Tile, Tiles
from ancplug.hookspecs import hookimpl
from ancplug.model.ancestry import AncestryFit
from ancplug.model.arrays import Array
from ancplug.model.blocks import Blocks
from ancplug.model.diagnostic import Diagnostic
from ancplug.model.genotypes import Genotypes
from ancplug.numerics.block_means import ratio
from ancplug.numerics.residuals import sample_groups

ABSORBED = 0.1
"""Below this share of its variance, a group's summed residual is zero by construction."""
FEWEST_WINDOWS, FEWEST_VARIANTS, FEWEST_ALLELES = 15, 2.0, 20.0
MAD_TO_SD = 1.4826


@dataclass(frozen=True)
class Window:
    """Each group's dispersion and frequency shift in each block, against its own genome."""

    @hookimpl
    def ancplug_residual(
        self, genotypes: Genotypes, fit: AncestryFit, blocks: Blocks, threads: int
    ) -> Diagnostic:
        members = sample_groups(genotypes.samples.label, fit.q).members
        sums = np.zeros((4, blocks.count, members.shape[1]))

        def record(tile: Tile) -> tuple[()]:
            raw, block = tile.raw, blocks.index[tile.rows]
            expected = tile.expected_square @ members
            parts = [(raw * raw) @ members, (raw @ members) ** 2, expected, expected**2]
            # A block lies within one stretch, so no two threads add to the same place.
            starts = np.flatnonzero(np.diff(block, prepend=-1))
            sums[:, block[starts]] += np.add.reduceat(parts, starts, 1, np.float64)
            return ()

        tiles = Tiles(genotypes, fit, blocks, threads)
        tiles.sums(record)
        squares, group_squares, expected, expected_squares = sums
        worth = np.nan_to_num(ratio(expected**2, expected_squares))
        scored = (worth >= FEWEST_VARIANTS) & (expected >= FEWEST_ALLELES)
        dispersion = ratio(squares, expected)
        usual = ratio(group_squares.sum(0), expected.sum(0))
        shift = ratio(group_squares, expected * usual * (usual > ABSORBED))

        sizes, order = np.bincount(blocks.index), tiles.genome.order
        ends, variants = np.cumsum(sizes), genotypes.variants
        first, last = order[ends - sizes], order[ends - 1]
        by_group = {
            "dispersion": dispersion,
            "dispersion_z": _scores(dispersion, expected * scored),
            "shift": shift,
            "shift_z": _scores(shift, worth * scored),
        }
        return Diagnostic(
            "Residuals along the genome",
            {
                "contig": (
                    "windows",
                    np.array([*variants.contig_names, ""], object)[variants.contig[first]],
                ),
                "start": ("windows", variants.position[first]),
                "end": ("windows", variants.position[last]),
                "first_variant": ("windows", first),
                "last_variant": ("windows", last),
                "variants": ("windows", sizes),
                **{n: (("windows", "groups"), v.astype(np.float32)) for n, v in by_group.items()},
            },
            "Shift is a group's squared summed residual, relative to its genome-wide mean.",
        )


def _scores(ratios: Array, degrees: Array) -> Array:
    """z-scores for ratios that are roughly χ² over its degrees of freedom.

    A cube root makes them near normal. Their spread across windows then sets the scale, which
    allows for linkage.
    """
    z = np.full(ratios.shape, np.nan)
    for group in range(ratios.shape[1]):
        used = (degrees[:, group] > 0) & np.isfinite(ratios[:, group])
        if used.sum() >= FEWEST_WINDOWS:
            root = np.cbrt(ratios[used, group])
            scores = (root - np.median(root)) * np.sqrt(4.5 * degrees[used, group])
            z[used, group] = scores / max(1.0, MAD_TO_SD * np.median(np.abs(scores)))
    return z
