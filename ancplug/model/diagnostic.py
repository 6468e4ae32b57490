"""What a ``residual`` or ``calibrate`` plugin returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, eq=False)
class Diagnostic:
    """Named arrays, and words about them, that reach the result files and the report."""

    title: str
    values: Mapping[str, tuple[str | tuple[str, ...], Any]] = field(default_factory=dict)
    """``name: (dimensions, array)``, with ``()`` for a scalar.

    ``samples``, ``samples_0``, ``samples_1``, ``variants`` and ``ancestries`` are shared with
    the rest of the result. Any other dimension is the plugin's own.
    """
    description: str = ""
    findings: tuple[str, ...] = ()
    """Sentences on what looks wrong. None means that nothing does."""
