"""``ancplug resample``."""

from typing import Any

import click

from ancplug.cli import options
from ancplug.cli.runner import run_check


@click.command("resample")
@options.genotype_options
@options.given_fit_options
@options.replicates_option
@click.option(
    "--scheme",
    metavar=options.PLUGIN,
    help="blocks, individuals, or individuals:stratify=true to draw within each label.  "
    "[default: blocks]",
)
@options.block_options
@click.option(
    "--fresh-starts",
    type=click.IntRange(min=0),
    metavar="N",
    help="Further draws fitted from scratch, to see whether components recur.  [default: 5]",
)
@click.option("--level", type=float, metavar="P", help="The intervals' level.  [default: 0.95]")
@click.option(
    "--threshold",
    type=float,
    metavar="Q",
    help="Report the share of replicates above this proportion.  [default: 0.5]",
)
@options.runs_option
@options.fitter_option
@click.option(
    "--aligner",
    metavar=options.PLUGIN,
    help="The align plugin.  [default: q, or f if individuals are drawn]",
)
@options.run_options
def command(**arguments: Any) -> None:
    """Bootstrap the ancestry estimates at one K.

    GENO is a PLINK prefix or .bed, a .pgen, a VCF or BCF, or a Zarr store. Writes
    q_bootstrap.tsv, with an SD and an interval for each sample and component.
    """
    run_check("resample", arguments)
