"""``ancplug align``."""

from pathlib import Path
from typing import Any

import click

from ancplug.cli import options
from ancplug.cli.runner import run_check


@click.command("align")
@click.argument("data", metavar="RUNS...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--labels", type=options.FILE, help="Population labels: one a row, or a table joined on ID."
)
@click.option("--label-column", metavar="COL", help="The labels' column, by name or number.")
@click.option(
    "--aligner", metavar=options.PLUGIN, help="Match components on q, f or both.  [default: q]"
)
@click.option(
    "--similarity",
    type=click.FloatRange(0, 1, min_open=True),
    help="The least G' between two runs of a mode.  [default: 0.9]",
)
@click.option(
    "--frequencies/--no-frequencies",
    default=True,
    help="Read and align the P files beside the Q files.  [default: yes]",
)
@options.run_options
def command(**arguments: Any) -> None:
    """Align replicate runs and find their modes.

    RUNS are files, folders, zips or pong filemaps from ADMIXTURE, fastmixture, fastStructure,
    NGSadmix, sNMF, STRUCTURE or CLUMPP. P files and logs beside them are read too. Writes
    modes.tsv, each run's Q and P in aligned/, and each mode's mean Q in consensus/.
    """
    run_check("align", arguments)
