"""``ancplug holdout``."""

from typing import Any

import click

from ancplug.cli import options
from ancplug.cli.runner import run_check


@click.command("holdout")
@options.genotype_options
@options.k_option()
@options.fold_options
@click.option("--repeats", type=options.COUNT, metavar="N", help="Sets of folds.  [default: 1]")
@options.block_options
@click.option("--stratify/--no-stratify", default=True, help="Spread each label over the folds.")
@click.option(
    "--prior-copies",
    type=float,
    metavar="X",
    help="Shrink each frequency by this many allele copies; 0 is ADMIXTURE's way.  [default: 1]",
)
@click.option("--runs", type=options.COUNT, metavar="N", help="Starts in each fold.  [default: 1]")
@click.option(
    "--fitter", multiple=True, metavar=options.PLUGIN, help="The fit plugin; repeat to compare."
)
@options.run_options
def command(**arguments: Any) -> None:
    """Compare values of K, or fitters, on held-out genotypes.

    GENO is a PLINK prefix or .bed, a .pgen, a VCF or BCF, or a Zarr store. Writes holdout.tsv,
    with each candidate's loss and its paired difference from the best.
    """
    run_check("holdout", arguments)
