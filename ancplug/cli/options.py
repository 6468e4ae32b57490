"""Options that several commands share. An option left at ``None`` takes the library's default."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import click

Decorator: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
"""An input file. Arguments that arrive as a ``Path`` are never overwritten by results."""
COUNT = click.IntRange(min=1)
PLUGIN = "NAME[:OPTION=VALUE,...]"


def together(*decorators: Decorator) -> Decorator:
    """Several click decorators as one, listed in the help in this order."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def k_option(*, required: bool = True) -> Decorator:
    return click.option(
        "-k", "-K", "k", required=required, metavar="K", help="Components: 5, 2-8 or 4,6,8."
    )


block_options = together(
    click.option(
        "--blocks", metavar="SIZE", help="5Mb, 2cM, contig or windows.  [default: suits the data]"
    ),
    click.option("--block-variants", type=COUNT, metavar="N", help="Blocks of N variants."),
)
given_fit_options = together(
    k_option(required=False),
    click.option("--q", type=FILE, help="A Q file from any program, in place of -k."),
    click.option("--p", type=FILE, help="Its P file. Without one, F is estimated from Q."),
    click.option(
        "--p-allele",
        type=click.Choice(["counted", "other"]),
        help="The allele whose frequency P gives.  [default: the genotypes decide]",
    ),
)
diagnostics_option = click.option(
    "--diagnostic",
    "diagnostics",
    multiple=True,
    metavar=PLUGIN,
    help="A residual plugin to run; may be repeated.  [default: all installed]",
)
replicates_option = click.option(
    "--replicates", type=click.IntRange(min=2), metavar="N", help="Bootstrap draws.  [default: 100]"
)
fold_options = together(
    click.option(
        "--design", metavar=PLUGIN, help="Hold out loci, individuals or entries.  [default: loci]"
    ),
    click.option(
        "--folds", type=click.IntRange(min=2), metavar="N", help="Held-out folds.  [default: 5]"
    ),
    click.option(
        "--score",
        multiple=True,
        metavar=PLUGIN,
        help="May be repeated; the first ranks the candidates.  [default: log, deviance and brier]",
    ),
    click.option("--families", is_flag=True, help="Keep samples that share an FID in one fold."),
)
runs_option = click.option("--runs", type=COUNT, metavar="N", help="Independent fits at each K.")
fitter_option = click.option(
    "--fitter", metavar=PLUGIN, help="The fit plugin, such as newton:tolerance=0.01."
)

genotype_options = together(
    click.argument("genotypes", metavar="GENO", type=click.Path(path_type=Path)),
    click.option("--labels", type=FILE, help="A table of population labels, joined on ID."),
    click.option("--label-column", metavar="COL", help="Its column, by name or number from 1."),
    click.option("--keep", type=FILE, help="Use only the samples listed."),
    click.option("--remove", type=FILE, help="Leave out the samples listed."),
    click.option("--extract", type=FILE, help="Use only the variants listed."),
    click.option("--exclude", type=FILE, help="Leave out the variants listed."),
    click.option("--maf", type=float, metavar="X", help="Leave out variants with a rarer allele."),
    click.option("--geno", type=float, metavar="X", help="Leave out variants missing more often."),
    click.option("--mind", type=float, metavar="X", help="Leave out samples missing more often."),
    click.option("--autosomes", type=COUNT, metavar="N", help="The species' number of autosomes."),
    click.option("--keep-sex-chromosomes", is_flag=True, help="Use X, Y and MT too."),
    click.option(
        "--ploidy", type=COUNT, metavar="N", help="Of dosages that have no calls.  [default: 2]"
    ),
)
"""GENO, and each option of ``ancplug.read_genotypes``."""

quiet_option = click.option("--quiet", is_flag=True, help="Print errors only.")
overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Delete another run's results in the output folder."
)
run_options = together(
    click.option(
        "-o",
        "--out",
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="The folder for results.  [default: ancplug-COMMAND]",
    ),
    overwrite_option,
    click.option("--no-report", is_flag=True, help="Write no figures and no report.html."),
    quiet_option,
    click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="[default: 0]"),
    click.option(
        "-j", "--jobs", type=COUNT, metavar="N", help="Processes.  [default: the cores available]"
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this dask scheduler's cluster."),
)
