"""``ancplug check``."""

from typing import Any

import click

import ancplug
from ancplug.cli import options
from ancplug.cli.calibrate import trait_options
from ancplug.cli.runner import run_check


@click.command("check")
@options.genotype_options
@options.k_option()
@click.option(
    "--chosen-k",
    type=options.COUNT,
    metavar="K",
    help="The K to resample and examine.  [default: chosen by held-out prediction]",
)
@options.runs_option
@click.option(
    "--replicates", type=click.IntRange(min=2), metavar="N", help="Bootstrap draws.  [default: 100]"
)
@click.option("--scheme", metavar=options.PLUGIN, help="Resample blocks (default) or individuals.")
@click.option(
    "--design", metavar=options.PLUGIN, help="Hold out loci (default), individuals or entries."
)
@click.option(
    "--folds", type=click.IntRange(min=2), metavar="N", help="Held-out folds.  [default: 5]"
)
@click.option("--score", multiple=True, metavar=options.PLUGIN, help="The first one ranks the K.")
@click.option("--families", is_flag=True, help="Keep samples that share an FID in one fold.")
@click.option("--blocks", metavar="SIZE", help="5Mb, 2cM or contig.  [default: suits the data]")
@options.block_variants_option
@click.option(
    "--diagnostic",
    "diagnostics",
    multiple=True,
    metavar=options.PLUGIN,
    help="A residual plugin to run.  [default: all installed]",
)
@options.fitter_option
@click.option("--aligner", metavar=options.PLUGIN, help="Match components on q, f or both.")
@trait_options(required=False)
@options.run_options
def command(block_variants: int | None, **arguments: Any) -> None:
    """Run every check. This is the main job.

    Fits and aligns 10 runs (or --runs) at each K, scores each K on held-out genotypes, then
    bootstraps the chosen K and looks for structure in its residuals. With --pheno, it also checks
    logistic SNP models that adjust for the fitted ancestry.

    GENO is a PLINK prefix or .bed, a .pgen, a VCF or BCF, or a Zarr store.
    """
    arguments["blocks"] = options.blocks_of(arguments["blocks"], block_variants)
    run_check(ancplug.check, arguments)
