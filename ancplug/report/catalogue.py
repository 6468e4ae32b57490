"""Which checks a report knows, the modules that describe each, and the files that each writes."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

TITLES = {
    "fit": "The fits",
    "align": "Agreement between runs",
    "resample": "Stability under resampling",
    "residual": "Residual structure",
    "holdout": "Held-out prediction",
    "calibrate": "Calibration of the trait models",
}
"""Each check's heading, in the order of the report."""

_ROWS = ("ancestry_samples.tsv", "ancestry_variants.tsv")
_FILES = {
    "fit": ("fits.tsv", "K[0-9]*.[QP]", *_ROWS),
    "align": ("modes.tsv", "align_*.tsv", "aligned/*.[QP]", "consensus/K*.Q"),
    "resample": ("q_bootstrap.tsv", "bootstrap_*.tsv", *_ROWS),
    "residual": ("residual_*.tsv", *_ROWS),
    "holdout": ("holdout.tsv", "holdout_*.tsv"),
    "calibrate": ("variants.tsv", "calibration_*.tsv"),
}
_FIGURE_STEMS = {"resample": "bootstrap"}


def parts(kind: str, checks: Iterable[str]) -> Iterator[tuple[str, ModuleType]]:
    """Each of these checks that has a module in ``findings``, ``tables`` or ``plots``."""
    present = set(checks)
    for check in TITLES:
        name = f"ancplug.report.{kind}.{check}"
        if check in present and find_spec(name):
            yield check, import_module(name)


def file_patterns(checks: Iterable[str], *, page: bool) -> list[str]:
    """Globs for what these checks may write, so that a clash is found before the work starts."""
    known = [check for check in checks if check in TITLES]
    patterns = ["summary.json", "result.npz", *(name for check in known for name in _FILES[check])]
    figures = [f"figures/{_FIGURE_STEMS.get(check, check)}_*" for check in known]
    return [*patterns, "report.html", *figures] if page else patterns


def command_patterns(command: str, *, page: bool, trait: bool) -> list[str]:
    """The same for a command, which may run several checks."""
    several = [check for check in TITLES if trait or check != "calibrate"]
    return file_patterns([command] if command in TITLES else several, page=page)
