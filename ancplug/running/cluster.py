"""Runs tasks on a dask cluster."""

import pickle
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from weakref import WeakSet

import numpy as np
from threadpoolctl import threadpool_limits

from ancplug.errors import InputError, WorkerError
from ancplug.model.arrays import Array, Rows, row_slices
from ancplug.model.genotypes import Genotypes
from ancplug.running.pools import TaskFunction, run_task


class ClusterPool:
    """The workers of a ``dask.distributed`` client, which need not see this machine's files."""

    def __init__(self, client: Any) -> None:
        if not hasattr(client, "amm"):
            raise InputError(f"client must be a distributed.Client, not {type(client).__name__}.")
        self._client = client
        self._futures: WeakSet[Any] = WeakSet()
        # Between stages, dask's memory manager would drop all but one copy of the genotypes.
        with self._watching():
            self._paused_manager = client.amm.running()
            client.amm.stop()

    @property
    def size(self) -> int:
        """Asked each time, since a batch system's workers come and go."""
        with self._watching():
            return max(1, sum(self._client.nthreads().values()))

    def share(self, value: object) -> Any:
        if isinstance(value, Genotypes):
            dosages = None if value.dosages is None else _in_memory(value.dosages)
            value = replace(value, calls=_in_memory(value.calls), dosages=dosages)
        # Unlike scattered data, a task's result is made again if the worker that held it dies.
        return self._start(_Parcel.open, _Parcel(value))

    def submit(
        self, function: TaskFunction, genotypes: object, shared: object, task: object
    ) -> Any:
        return self._start(_run_on_cluster, _Parcel((function, task)), genotypes, shared)

    def wait(self, futures: list[Any]) -> set[Any]:
        from distributed import wait

        with self._watching(), self._client.as_current():
            return set(wait(futures, return_when="FIRST_COMPLETED").done)

    def result(self, future: Any) -> dict[str, Array]:
        with self._watching():
            arrays: dict[str, Array] = future.result()
        return arrays

    def close(self) -> None:
        if self._client.status == "running":
            self._client.cancel(list(self._futures))
            if self._paused_manager:
                self._client.amm.start()

    def _start(self, *call: object) -> Any:
        with self._watching(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            self._futures.add(future := self._client.submit(*call, pure=False))
        return future

    @contextmanager
    def _watching(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker as error:
            raise WorkerError(f"A task killed each cluster worker that ran it: {error}") from error
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise WorkerError("The dask scheduler was lost, or cancelled the work.") from error


class _Parcel:
    """A value that only a worker unpickles, so that dask neither takes it apart nor imports it."""

    def __init__(self, value: object) -> None:
        import cloudpickle  # type: ignore[import-untyped]

        buffers: list[pickle.PickleBuffer] = []
        self._pickled = cloudpickle.dumps(value, 5, buffers.append)
        self._arrays = [np.frombuffer(buffer.raw(), np.uint8) for buffer in buffers]

    def open(self) -> Any:
        try:
            return pickle.loads(self._pickled, buffers=self._arrays)
        except (ImportError, AttributeError) as error:
            raise WorkerError(
                f"A cluster worker cannot load its task: {error}. Install the same versions of "
                "ancplug and its plugins on every worker."
            ) from error


def _in_memory(matrix: Rows) -> Array:
    whole = np.empty(matrix.shape, matrix[:1].dtype)
    for rows in row_slices(matrix.shape):
        whole[rows] = matrix[rows]
    return whole


def _run_on_cluster(parcel: _Parcel, genotypes: Genotypes, shared: object) -> dict[str, Array]:
    function, task = parcel.open()
    with threadpool_limits(1):
        return run_task(function, genotypes, shared, task)
