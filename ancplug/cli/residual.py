"""``ancplug residual``."""

from typing import Any

import click

import ancplug
from ancplug.cli import options
from ancplug.cli.runner import run_check


@click.command("residual")
@options.genotype_options
@options.k_option(required=False)
@click.option("--q", type=options.FILE, help="Check another program's Q file, in place of -k.")
@click.option("--p", type=options.FILE, help="Its P file. Without one, F is estimated from Q.")
@click.option(
    "--p-allele",
    type=click.Choice(["counted", "other"]),
    help="The allele whose frequency P gives.  [default: the genotypes decide]",
)
@click.option(
    "--diagnostic",
    "diagnostics",
    multiple=True,
    metavar=options.PLUGIN,
    help="A residual plugin to run; may be repeated.  [default: all installed]",
)
@click.option(
    "--blocks",
    metavar="SIZE",
    help="Windows of 5Mb, 2cM, a contig or a number of variants.  [default: suits the data]",
)
@options.runs_option
@options.fitter_option
@options.run_options
def command(**arguments: Any) -> None:
    """Look for structure in the residuals of one fit.

    GENO is a PLINK prefix or .bed, a .pgen, a VCF or BCF, or a Zarr store. Writes
    residual_correlation.tsv, a square matrix, and summaries by sample, group, variant and window.
    """
    run_check(ancplug.residual, arguments)
