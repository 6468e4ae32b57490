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

_FILES = {
    "fit": ("fits.tsv", "K[0-9]*.[QP]"),
    "align": ("modes.tsv",),
    "resample": ("q_bootstrap.tsv",),
    "residual": ("residual_*.tsv",),
    "holdout": ("holdout*.tsv",),
    "calibrate": ("variants.tsv",),
}


def parts(kind: str, checks: Iterable[str]) -> Iterator[tuple[str, ModuleType]]:
    """Each of these checks that has a module in ``findings``, ``tables`` or ``plots``."""
    present = set(checks)
    for check in TITLES:
        name = f"ancplug.report.{kind}.{check}"
        if check in present and find_spec(name):
            yield check, import_module(name)


def file_patterns(checks: Iterable[str], *, page: bool) -> list[str]:
    """Globs for what these checks may write, so that a clash is found before the work starts."""
    patterns = [pattern for check in checks for pattern in _FILES.get(check, ())]
    return ["summary.json", "result.npz", *patterns, *(["report.html"] if page else [])]


def command_patterns(command: str, *, page: bool, trait: bool) -> list[str]:
    """The same for a command, which may run several checks."""
    several = [check for check in TITLES if trait or check != "calibrate"]
    return file_patterns([command] if command in TITLES else several, page=page)
