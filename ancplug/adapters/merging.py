"""Results into the sgkit Dataset that they came from, and back out."""

import json
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from ancplug.errors import InputError
from ancplug.model.arrays import Array
from ancplug.model.genotypes import Genotypes, Samples, Variants
from ancplug.model.provenance import CHECK_ATTRIBUTE

_PREFIX = "ancplug_"
"""Marks our attributes, and our variables whose names are the user's, such as ``sample_id``."""
_MERGED = "ancplug_merged"
"""On each merged variable: its name here, and its name and type in the plain result."""
_DATA = "data"
_MAIN_JOB = "check"
"""It has no variables of its own, and its choice of K stands only while all its parts do."""
_AXES = ("sample", "variant")
_PAIR_DIMENSIONS = ("samples_0", "samples_1")
_LABELS = f"{_PREFIX}sample_label"


def merge_into(dataset: xr.Dataset, result: xr.Dataset, genotypes: Genotypes) -> xr.Dataset:
    """The Dataset with the result's variables, padded where samples or variants were left out.

    Earlier results stay only while they describe the same data and the same fit.
    """
    earlier = _ours(dataset)
    added = _as_merged(result, genotypes, taken=set(dataset.variables) - set(earlier))
    stale = _stale_checks(earlier, added)
    dropped = [name for name, variable in earlier.items() if _check(variable) in stale]
    if _LABELS in dropped and {_check(v) for v in earlier.values()} - stale:
        dropped.remove(_LABELS)  # The results that stay were made with these labels.
    kept = dataset.drop_vars(dropped)
    for variable in added.values():
        for dimension, size in variable.sizes.items():
            if kept.sizes.get(dimension, size) != size:
                raise InputError(
                    f"The result has {size} {dimension}, but variables of the Dataset have "
                    f"{kept.sizes[dimension]}. Drop those with drop_dims, or use merge=False."
                )
    merged = kept.assign(added)
    if (stale - {_DATA}) & {_check(variable) for variable in earlier.values()}:
        stale.add(_MAIN_JOB)
    gone = {f"{_PREFIX}{check}" for check in stale}
    merged.attrs = {k: v for k, v in dataset.attrs.items() if k not in gone} | result.attrs
    return merged


def own_result(dataset: xr.Dataset) -> xr.Dataset:
    """The result as ``merge=False`` would have given it. A plain result is returned as it is."""
    ours = _ours(dataset)
    if f"{_PREFIX}sample_used" not in ours:
        return dataset
    _refuse_subset(ours)
    rows = {f"{axis}s": np.flatnonzero(ours[f"{_PREFIX}{axis}_used"].values) for axis in _AXES}
    rows |= dict.fromkeys(_PAIR_DIMENSIONS, rows["samples"])
    variables = {}
    for variable in ours.values():
        record = _record(variable)
        if record["plain"]:
            values = variable.values
            for place, dimension in enumerate(map(str, variable.dims)):
                index = rows.get(dimension)
                if index is not None and not np.array_equal(index, range(values.shape[place])):
                    values = values.take(index, place)
            variables[record["plain"]] = xr.Variable(
                [str(dimension).removeprefix(_PREFIX) for dimension in variable.dims],
                values.astype(record["type"], copy=False),
                {key: value for key, value in variable.attrs.items() if key != _MERGED},
            )
    attrs = {key: value for key, value in dataset.attrs.items() if key.startswith(_PREFIX)}
    return xr.Dataset(variables, attrs=attrs)


def _refuse_subset(ours: Mapping[Hashable, xr.Variable]) -> None:
    """Any rows of a fit are still a fit, but other checks hold row numbers and totals."""
    if {_check(variable) for variable in ours.values()} <= {_DATA, "fit"}:
        return
    for axis in _AXES:
        row = ours[f"{_PREFIX}{axis}_row"]
        if not np.array_equal(row.values, np.arange(row.attrs["count"])):
            raise InputError(
                f"The Dataset's {axis}s were subset or reordered after it was checked, so its "
                "results no longer describe them. Pass it as it was returned, or give k= to a "
                "check to fit it anew."
            )


def _ours(dataset: xr.Dataset) -> dict[Hashable, xr.Variable]:
    """A copy that the user made under another name keeps our attributes, but is theirs."""
    marked = {name: v for name, v in dataset.variables.items() if _MERGED in v.attrs}
    return {name: v for name, v in marked.items() if _record(v)["name"] == name}


def _record(variable: xr.Variable) -> Any:
    return json.loads(variable.attrs[_MERGED])


def _check(variable: xr.Variable) -> str:
    return str(variable.attrs.get(CHECK_ATTRIBUTE))


def _as_merged(
    result: xr.Dataset, genotypes: Genotypes, taken: set[Hashable]
) -> dict[Hashable, xr.Variable]:
    axes: dict[Hashable, Samples | Variants] = {"variants": genotypes.variants}
    axes |= dict.fromkeys(("samples", *_PAIR_DIMENSIONS), genotypes.samples)
    added: dict[Hashable, xr.Variable] = {}

    def add(name: str, plain: str, dims: list[Any], values: Array, attrs: Any) -> None:
        record = {"name": name, "plain": plain, "type": values.dtype.str}
        record["fit"] = "ancestry_q" if "ancestry_q" in result else ""
        added[name] = xr.Variable(dims, values, {**attrs, _MERGED: json.dumps(record)})

    for name, variable in result.variables.items():
        values = variable.values
        for place, dimension in enumerate(variable.dims):
            if dimension in axes:
                values = _padded(values, place, axes[dimension])
        # The user's contigs dimension may have been subset since.
        dims = [f"{_PREFIX}{d}" if d == "contigs" else d for d in variable.dims]
        prefix = _PREFIX * (_check(variable) == _DATA or name in taken)
        add(f"{prefix}{name}", str(name), dims, values, variable.attrs)
    for noun in _AXES:
        axis, attrs = axes[f"{noun}s"], {CHECK_ATTRIBUTE: _DATA}
        used = _padded(np.ones(len(axis.id), bool), 0, axis)
        add(f"{_PREFIX}{noun}_used", "", [f"{noun}s"], used, attrs)
        add(f"{_PREFIX}{noun}_row", "", [f"{noun}s"], np.arange(len(used)), attrs)
        added[f"{_PREFIX}{noun}_row"].attrs["count"] = len(used)
    return added


def _padded(values: Array, place: int, axis: Samples | Variants) -> Array:
    if len(axis.source_index) == axis.source_count:
        return values
    fill = {"f": np.nan, "b": False, "i": -1, "u": 0}.get(values.dtype.kind, "")
    shape = (*values.shape[:place], axis.source_count, *values.shape[place + 1 :])
    whole = np.full(shape, fill, values.dtype)
    whole[(slice(None),) * place + (axis.source_index,)] = values
    return whole


def _stale_checks(
    earlier: Mapping[Hashable, xr.Variable], added: Mapping[Hashable, xr.Variable]
) -> set[str]:
    """Earlier checks that the new result replaces or contradicts."""

    def changed(name: str) -> bool:
        if name not in earlier or name not in added:
            return False
        old, new = earlier[name], added[name]
        if old.shape != new.shape or old.attrs.get("count") != new.attrs.get("count"):
            return True
        if new.dtype.kind == "f":
            return not np.allclose(old.values, new.values, rtol=0, atol=1e-6, equal_nan=True)
        return not np.array_equal(old.values, new.values)

    layout = [f"{_PREFIX}{axis}_{part}" for axis in _AXES for part in ("row", "used")]
    if any(map(changed, (*layout, _LABELS))):
        return {_check(variable) for variable in earlier.values()}
    stale = {_check(variable) for variable in added.values()}
    if any(changed(f"{prefix}ancestry_q") for prefix in ("", _PREFIX)):
        stale |= {_check(variable) for variable in earlier.values() if _record(variable)["fit"]}
    return stale
