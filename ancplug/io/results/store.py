"""A result as one open file, with no pickle.

It is a zip. ``dataset.json`` holds the format's version, the attributes, and each variable's
dimensions, attributes and member. Numbers are in ``.npy`` members and text is in JSON members.
"""

import io
import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np
import xarray as xr

from ancplug.errors import InputError
from ancplug.model.arrays import Array
from ancplug.model.provenance import FORMAT, encode

RESULT_FILE = "result.npz"
HEADER = "dataset.json"
LEAST_COMPRESSED, SAMPLED = 200_000, 4_000
"""Counts of an array's elements."""


def save_result(result: xr.Dataset, path: str | os.PathLike[str]) -> None:
    """Write a Dataset to one file, whole or not at all.

    Parameters
    ----------
    result
        The result of any check.
    path
        The file to write, by convention ``result.npz``.
    """
    path = Path(path)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with zipfile.ZipFile(partial, "w") as archive:
            variables = {
                str(name): {
                    "dims": variable.dims,
                    "shape": variable.shape,
                    "attrs": variable.attrs,
                    "member": _write_array(archive, str(name), variable.values),
                }
                for name, variable in result.variables.items()
            }
            header = {"format": "ancplug result", "version": FORMAT, "attrs": result.attrs}
            header |= {"variables": variables, "coords": list(result.coords)}
            archive.writestr(zipfile.ZipInfo(HEADER), encode(header))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def load_result(path: str | os.PathLike[str]) -> xr.Dataset:
    """Read a stored result.

    Parameters
    ----------
    path
        A file from :func:`save_result`, or an output folder.

    Returns
    -------
    xarray.Dataset
        The Dataset as it was saved.
    """
    path = Path(path)
    if path.is_dir():
        path /= RESULT_FILE
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(archive.read(HEADER))
            if header["version"] > FORMAT:
                raise InputError(
                    f"{path} is in result format {header['version']}, and this ancplug reads up "
                    f"to format {FORMAT}. Upgrade ancplug."
                )
            variables = {
                name: (entry["dims"], _read_array(archive, entry), entry["attrs"])
                for name, entry in header["variables"].items()
            }
            return xr.Dataset(variables, attrs=header["attrs"]).set_coords(header["coords"])
    except FileNotFoundError:
        raise InputError(f"There is no {path}. Name the folder of a finished run.") from None
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or is not an ancplug result: {error}") from None


def _write_array(archive: zipfile.ZipFile, name: str, array: Array) -> str:
    # Fixed-width text would pad a million alleles to the length of the longest.
    member = f"variables/{name}.{'json' if array.dtype == object else 'npy'}"
    entry = zipfile.ZipInfo(member)
    if _is_worth_compressing(array):
        _write_values(packed := io.BytesIO(), array)
        archive.writestr(entry, packed.getbuffer(), zipfile.ZIP_DEFLATED, compresslevel=1)
    else:
        with archive.open(entry, "w", force_zip64=True) as stream:
            _write_values(stream, array)
    return member


def _write_values(stream: IO[bytes], array: Array) -> None:
    if array.dtype == object:
        stream.write(json.dumps(array.ravel().tolist(), default=bytes.decode).encode())
    else:
        np.save(stream, array, allow_pickle=False)


def _is_worth_compressing(array: Array) -> bool:
    """Text, counts and missing values shrink many times over. Estimates would only cost time."""
    if array.size < LEAST_COMPRESSED or array.ndim > 2:  # Only stacks of estimates have three axes.
        return False
    if array.dtype == object:
        return True
    sample = array.flat[:SAMPLED].tobytes()
    return len(zlib.compress(sample)) < len(sample) / 3


def _read_array(archive: zipfile.ZipFile, entry: dict[str, Any]) -> Array:
    with archive.open(entry["member"]) as stream:
        if entry["member"].endswith(".json"):
            return np.array(json.load(stream), object).reshape(entry["shape"])
        array: Array = np.load(stream, allow_pickle=False)
        return array
