"""Results into the sgkit Dataset that they came from, and back out."""

import json
from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

from ancplug.model.arrays import Array
from ancplug.model.genotypes import Genotypes
from ancplug.model.provenance import CHECK_ATTRIBUTE

_AXIS_OF = {
    "samples": "samples",
    "samples_0": "samples",
    "samples_1": "samples",
    "variants": "variants",
}
_DATA = "data"
_OWN_COPY = "ancplug_"
"""Prefixes our description of the data, beside the user's ``sample_id`` and the like."""
_PLAIN = "ancplug_plain"
"""On each merged variable, its name and type in the plain result."""


def merge_into(dataset: xr.Dataset, result: xr.Dataset, genotypes: Genotypes) -> xr.Dataset:
    """The Dataset with the result's variables, padded where samples or variants were left out."""
    axes = {"samples": genotypes.samples, "variants": genotypes.variants}
    added = {}
    for name, variable in result.variables.items():
        plain = json.dumps([name, variable.dtype.str])
        if variable.attrs.get(CHECK_ATTRIBUTE) == _DATA:
            name = f"{_OWN_COPY}{name}"
            variable = xr.Variable(
                ["ancplug_contigs" if d == "contigs" else d for d in variable.dims],
                variable.data,
                variable.attrs,
            )
        values = variable.values
        for place, dimension in enumerate(variable.dims):
            if axis := axes.get(_AXIS_OF.get(str(dimension), "")):
                values = _padded(values, place, axis.source_index, axis.source_count)
        added[name] = xr.Variable(variable.dims, values, {**variable.attrs, _PLAIN: plain})
    for name, axis in axes.items():
        used = _padded(np.ones(len(axis.id), bool), 0, axis.source_index, axis.source_count)
        added[_used(name)] = xr.Variable(name, used, {CHECK_ATTRIBUTE: _DATA})

    stale = _stale_checks(dataset, added, result)
    kept = dataset.drop_vars([n for n, v in dataset.variables.items() if _check_of(v) in stale])
    attrs = {k: v for k, v in dataset.attrs.items() if k not in {f"ancplug_{c}" for c in stale}}
    merged = kept.assign(added)
    merged.attrs = {**attrs, **result.attrs}
    return merged


def own_result(dataset: xr.Dataset) -> xr.Dataset:
    """The result as ``merge=False`` would have given it. A plain result is returned as it is."""
    if _used("samples") not in dataset:
        return dataset
    rows = {d: np.flatnonzero(dataset[_used(axis)].values) for d, axis in _AXIS_OF.items()}
    variables = {}
    for variable in dataset.variables.values():
        if _PLAIN in variable.attrs:
            attrs = dict(variable.attrs)
            name, dtype = json.loads(attrs.pop(_PLAIN))
            values = variable.values
            for place, dimension in enumerate(map(str, variable.dims)):
                if dimension in rows and len(rows[dimension]) < values.shape[place]:
                    values = values.take(rows[dimension], place)
            dims = ["contigs" if d == "ancplug_contigs" else d for d in variable.dims]
            variables[name] = xr.Variable(dims, values.astype(dtype, copy=False), attrs)
    ours = {k: v for k, v in dataset.attrs.items() if k.startswith("ancplug_")}
    return xr.Dataset(variables, attrs=ours)


def _used(axis: str) -> str:
    return f"ancplug_{axis.removesuffix('s')}_used"


def _check_of(variable: xr.Variable) -> Any:
    return variable.attrs.get(CHECK_ATTRIBUTE)


def _padded(values: Array, place: int, index: Array, size: int) -> Array:
    if len(index) == size:
        return values
    fill = {"f": np.nan, "b": False, "i": -1, "u": 0}.get(values.dtype.kind, "")
    whole = np.full((*values.shape[:place], size, *values.shape[place + 1 :]), fill, values.dtype)
    whole[(slice(None),) * place + (index,)] = values
    return whole


def _stale_checks(
    dataset: xr.Dataset, added: dict[Hashable, xr.Variable], result: xr.Dataset
) -> set[str]:
    """Earlier checks that the new result replaces or contradicts."""
    earlier = {_check_of(variable) for variable in dataset.variables.values()} - {None}
    return earlier
