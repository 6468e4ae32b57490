"""Checks whether an ancestry model or a logistic SNP model can be trusted."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Each name is imported on first use, so `import ancplug` and worker processes start fast.
_HOMES = {
    "AncestryFit": "model.ancestry",
    "AncplugError": "errors",
    "Blocks": "model.blocks",
    "CallMask": "model.split",
    "Diagnostic": "model.diagnostic",
    "Genotypes": "model.genotypes",
    "InputError": "errors",
    "PluginError": "errors",
    "Prediction": "model.split",
    "Replicate": "model.ancestry",
    "Split": "model.split",
    "fit": "checks.fit",
    "hookimpl": "hookspecs",
    "simulate": "simulation",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from ancplug.checks.fit import fit as fit
    from ancplug.errors import AncplugError as AncplugError
    from ancplug.errors import InputError as InputError
    from ancplug.errors import PluginError as PluginError
    from ancplug.hookspecs import hookimpl as hookimpl
    from ancplug.model.ancestry import AncestryFit as AncestryFit
    from ancplug.model.ancestry import Replicate as Replicate
    from ancplug.model.blocks import Blocks as Blocks
    from ancplug.model.diagnostic import Diagnostic as Diagnostic
    from ancplug.model.genotypes import Genotypes as Genotypes
    from ancplug.model.split import CallMask as CallMask
    from ancplug.model.split import Prediction as Prediction
    from ancplug.model.split import Split as Split
    from ancplug.simulation import simulate as simulate


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ancplug' has no attribute {name!r}")
    return getattr(import_module(f"ancplug.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
