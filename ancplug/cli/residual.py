"""``ancplug residual``."""

from typing import Any

import click

from ancplug.cli import options
from ancplug.cli.runner import run_check


@click.command("residual")
@options.genotype_options
@options.given_fit_options
@options.diagnostics_option
@options.block_options
@options.runs_option
@options.fitter_option
@options.run_options
def command(**arguments: Any) -> None:
    """Look for structure in the residuals of one fit.

    GENO is a PLINK prefix or .bed, a .pgen, a VCF or BCF, or a Zarr store. Writes
    residual_correlation.tsv, a square matrix, and summaries by sample, group, variant and window.
    """
    run_check("residual", arguments)
