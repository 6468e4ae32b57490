"""Finished tasks kept on disk, so that a broken run carries on where it stopped."""

import hashlib
import io
import os
import pickle
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ancplug import __version__
from ancplug.model.arrays import Array, row_slices
from ancplug.model.genotypes import Genotypes


def fingerprint(genotypes: Genotypes) -> str:
    """A digest of the calls and dosages, and of all about them that can change a result."""
    samples, variants = genotypes.samples, genotypes.variants
    layout = (samples, variants.contig, variants.position, variants.centimorgan)
    digest = hashlib.sha256(_pickled(layout))
    for matrix in (genotypes.calls, genotypes.dosages):
        if matrix is not None:
            for rows in row_slices(matrix.shape):
                digest.update(np.ascontiguousarray(matrix[rows]).data)
    return digest.hexdigest()


def _pickled(value: object) -> bytes:
    """Bytes that depend on the value alone. They are only hashed, never stored or loaded."""
    stream = io.BytesIO()
    pickler = pickle.Pickler(stream, protocol=4)  # Later ones record whether an array is writable.
    pickler.fast = True  # Otherwise the bytes would depend on which equal parts are one object.
    pickler.dump(value)
    return stream.getvalue()


class SavedWork:
    """One ``.npz`` file a task, named by a digest of everything that its result depends on."""

    def __init__(self, folder: Path, data_fingerprint: str) -> None:
        self._folder, self._data = folder, data_fingerprint
        folder.mkdir(parents=True, exist_ok=True)

    def path(self, function: Callable[..., Any], shared_digest: str, task: object) -> Path:
        name = f"{function.__module__}.{function.__qualname__}"
        key = (__version__, np.__version__, self._data, name, shared_digest, task)
        return self._folder / f"{self.digest(key)}.npz"

    @staticmethod
    def digest(value: object) -> str:
        try:
            return hashlib.sha256(_pickled(value)).hexdigest()[:40]
        except (pickle.PicklingError, AttributeError, TypeError, ValueError, RecursionError):
            return os.urandom(20).hex()  # Such as a local class, whose work is never reused.

    @staticmethod
    def has(path: Path) -> bool:
        """A file that a power cut left short counts as not done."""
        return zipfile.is_zipfile(path)

    @staticmethod
    def load(path: Path) -> dict[str, Array]:
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)

    @staticmethod
    def save(path: Path, arrays: Mapping[str, Any]) -> None:
        partial = path.with_suffix(".partial")
        try:
            with partial.open("wb") as stream:
                np.savez(stream, **arrays)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
