"""``ancplug resample``."""

from typing import Any

import click

import ancplug
from ancplug.cli import options
from ancplug.cli.runner import run_check


@click.command("resample")
@options.genotype_options
@options.k_option(required=False)
@click.option("--q", type=options.FILE, help="Start from another program's Q file, in place of -k.")
@click.option("--p", type=options.FILE, help="The P file that goes with --q.")
@click.option(
    "--p-allele",
    type=click.Choice(["counted", "other"]),
    help="Whose frequency P holds.  [default: the one that fits]",
)
@click.option(
    "--replicates", type=click.IntRange(min=2), metavar="N", help="Draws to refit.  [default: 100]"
)
@click.option(
    "--scheme",
    metavar=options.PLUGIN,
    help="blocks, individuals, or individuals:stratify=true to draw within each label.  "
    "[default: blocks]",
)
@click.option(
    "--blocks", metavar="SIZE", help="5Mb, 2cM, contig or windows.  [default: suits the data]"
)
@options.block_variants_option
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
def command(block_variants: int | None, **arguments: Any) -> None:
    """Bootstrap the ancestry estimates at one K.

    GENO is a PLINK prefix or .bed, a .pgen, a VCF or BCF, or a Zarr store. Writes
    q_bootstrap.tsv, with an SD and an interval for each sample and component.
    """
    arguments["blocks"] = options.blocks_of(arguments["blocks"], block_variants)
    run_check(ancplug.resample, arguments)
