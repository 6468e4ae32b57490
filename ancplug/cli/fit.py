"""``ancplug fit``."""

from typing import Any

import click

from ancplug.cli import options
from ancplug.cli.runner import run_check


@click.command("fit")
@options.genotype_options
@options.k_option()
@options.runs_option
@options.fitter_option
@options.run_options
def command(**arguments: Any) -> None:
    """Fit the admixture model at each K, once unless given --runs.

    GENO is a PLINK prefix or .bed, a .pgen, a VCF or BCF, or a Zarr store. Writes fits.tsv, and
    the best run at each K as ADMIXTURE's .Q and .P files.
    """
    run_check("fit", arguments)
