"""``ancplug check``."""

from typing import Any

import click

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
@options.replicates_option
@click.option("--scheme", metavar=options.PLUGIN, help="Resample blocks (default) or individuals.")
@options.fold_options
@options.block_options
@options.diagnostics_option
@options.fitter_option
@click.option("--aligner", metavar=options.PLUGIN, help="Match components on q, f or both.")
@trait_options(required=False)
@options.run_options
def command(**arguments: Any) -> None:
    """Run every check. This is the main job.

    Fits and aligns 10 runs (or --runs) at each K, scores each K on held-out genotypes, then
    bootstraps the chosen K and looks for structure in its residuals. With --pheno, it also checks
    logistic SNP models that adjust for the fitted ancestry.

    GENO is a PLINK prefix or .bed, a .pgen, a VCF or BCF, or a Zarr store.
    """
    run_check("check", arguments)
