"""Array types, and tall matrices that are read a few rows at a time."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

CHUNK_CELLS = 1 << 20
_Part = TypeVar("_Part")
_Result = TypeVar("_Result")


class Rows(Protocol):
    """A variants × samples matrix that need not be in memory. A numpy array is one."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: slice | Array, /) -> Array:
        """The rows of a slice, or of an index array in any order and with repeats."""


@dataclass(frozen=True, eq=False)
class Subset:
    """Chosen rows and columns of another matrix; ``None`` keeps them all."""

    _whole: Rows
    _rows: Array | None
    _columns: Array | None

    @property
    def shape(self) -> tuple[int, ...]:
        chosen = zip(self._whole.shape, (self._rows, self._columns), strict=True)
        return tuple(size if index is None else len(index) for size, index in chosen)

    def __getitem__(self, rows: slice | Array, /) -> Array:
        chunk = self._whole[rows if self._rows is None else self._rows[rows]]
        return chunk if self._columns is None else chunk.take(self._columns, axis=1)


def row_slices(shape: tuple[int, ...], cells: int = CHUNK_CELLS) -> Iterator[slice]:
    """Consecutive slices of rows that hold about ``cells`` cells each."""
    height = max(1, cells // max(1, shape[1]))
    for start in range(0, shape[0], height):
        yield slice(start, min(start + height, shape[0]))


def in_threads(
    function: Callable[[_Part], _Result], parts: Iterable[_Part], threads: int
) -> Iterator[_Result]:
    """Each part's result in order, so that their sum does not depend on the number of threads."""
    if threads == 1:
        yield from map(function, parts)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(function, parts)


def one_row_if_alike(matrix: Array) -> Array:
    """As float32. One row broadcasts to the same answer, for much less work."""
    return (matrix[:1] if (matrix == matrix[0]).all() else matrix).astype(np.float32, copy=False)


def read_only(array: Array) -> Array:
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view
