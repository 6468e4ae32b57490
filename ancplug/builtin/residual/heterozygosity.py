"""Heterozygotes beyond, or short of, what the model expects."""

from dataclasses import dataclass

import numpy as np

from ancplug.builtin.residual.tiles import Tile, Tiles
from ancplug.hookspecs import hookimpl
from ancplug.model.ancestry import AncestryFit
from ancplug.model.arrays import Array
from ancplug.model.blocks import Blocks
from ancplug.model.diagnostic import Diagnostic
from ancplug.model.genotypes import Genotypes
from ancplug.numerics.block_means import jackknife, ratio
from ancplug.numerics.residuals import sample_groups

TITLE = "Heterozygote excess"
FEWEST_EXPECTED = 5
"""With fewer heterozygotes expected, a variant's count is too far from normal for a z-score."""


def excess(observed: Array, expected: Array) -> Array:
    return ratio(observed, expected) - 1


@dataclass(frozen=True)
class Heterozygosity:
    """Observed over expected heterozygotes, less one: minus the inbreeding coefficient."""

    @hookimpl
    def ancplug_residual(
        self, genotypes: Genotypes, fit: AncestryFit, blocks: Blocks, threads: int
    ) -> Diagnostic:
        by_variant = np.zeros((3, genotypes.n_variants), np.float32)

        def summarise(tile: Tile) -> tuple[Array, Array]:
            observed, expected = tile.unlike_pairs, tile.expected_unlike_pairs
            spread = tile.p * (1 - tile.p)
            variance_share = 2 * spread + (tile.copies - 1) * (1 - 4 * spread)
            variance = np.einsum("li,li->l", expected, variance_share)
            by_variant[:, tile.rows] = observed.sum(1), expected.sum(1), variance
            return observed.sum(0), expected.sum(0)

        sums = Tiles(genotypes, fit, blocks, threads).sums(summarise)
        if not sums[1].any():
            return Diagnostic(TITLE, description="No call can be heterozygous.")
        members = sample_groups(genotypes.samples.label, fit.q).members
        by_sample, by_group = jackknife(excess, *sums), jackknife(excess, *sums @ members)
        observed, expected, variance = by_variant
        z = ratio(observed - expected, np.sqrt(variance * (expected >= FEWEST_EXPECTED)))
        values = {
            "sample_excess": ("samples", by_sample[0]),
            "sample_se": ("samples", by_sample[1]),
            "sample_expected": ("samples", sums[1].sum(0)),
            "group_excess": ("groups", by_group[0]),
            "group_se": ("groups", by_group[1]),
            "variant_excess": ("variants", excess(observed, expected * (expected > 0.5))),
            "variant_z": ("variants", z),
        }
        description = "Observed over expected heterozygotes, less one."
        return Diagnostic(TITLE, values, description)
