"""``ancplug calibrate``."""

from typing import Any

import click

from ancplug.cli import options
from ancplug.cli.runner import run_check


def trait_options(*, required: bool) -> options.Decorator:
    """The options that describe a trait's model, which ``check`` takes too."""
    codings = click.Choice(["additive", "dominant", "recessive", "genotypic"])
    return options.together(
        click.option("--pheno", type=options.FILE, required=required, help="The case status."),
        click.option("--pheno-name", metavar="COL", help="Its column, by name or number from 1."),
        click.option("--case", metavar="VALUE", help="A case's value, if not 1, PLINK's 2 or yes."),
        click.option("--covar", type=options.FILE, help="Covariates. Text columns are categories."),
        click.option("--covar-name", metavar="A,B", multiple=True, help="Columns.  [default: all]"),
        click.option("--formula", metavar="TERMS", help="Such as 'sex + cr(age, df=5) + C(site)'."),
        click.option("--snp", metavar="ID", multiple=True, help="Check it in full; no scan."),
        click.option("--coding", type=codings, help="Of the genotype.  [default: additive]"),
        click.option("--prevalence", type=float, metavar="X", help="Also give population risks."),
    )


@click.command("calibrate")
@options.genotype_options
@trait_options(required=True)
@click.option(
    "--group", "groups", metavar="COL", multiple=True, help="Also tabulate by this column."
)
@click.option("--cuts", metavar="P,P", help="Cut the calibration table here, not at deciles.")
@click.option("--folds", type=click.IntRange(min=2), metavar="N", help="[default: 5]")
@click.option(
    "--repeats", type=click.IntRange(min=0), metavar="N", help="Of the folds.  [default: 3]"
)
@click.option("--families", metavar="COL", help="Keep these together in folds; FID is PLINK's.")
@click.option("--validate", metavar="COL=VALUE|FILE", help="Samples to test on and not to fit.")
@click.option("--firth", is_flag=True, help="Give Firth's estimates even with no separation.")
@click.option("--fitter", "logistic_fitter", metavar=options.PLUGIN, help="[default: batched]")
@click.option(
    "--diagnostic",
    "calibrators",
    metavar=options.PLUGIN,
    multiple=True,
    help="A calibrate plugin to run.  [default: all installed]",
)
@options.run_options
def command(**arguments: Any) -> None:
    """Check the probabilities of logistic SNP models.

    The covariate-only model is checked first. Then each --snp is checked in full or, with none,
    every variant is scanned. Writes variants.tsv.
    """
    run_check("calibrate", arguments)
