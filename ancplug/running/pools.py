"""Runs tasks here, or in local worker processes."""

import importlib
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias
from weakref import WeakSet

import numpy as np

from ancplug.errors import PluginError, WorkerError
from ancplug.model.arrays import Array
from ancplug.model.genotypes import Genotypes
from ancplug.running.garbage import collect_garbage_rarely, keep_freed_memory
from ancplug.running.scratch import ScratchFile
from ancplug.running.signals import sheltering_children

TaskFunction: TypeAlias = Callable[[Genotypes, Any, Any, int], Mapping[str, Any]]
"""``function(genotypes, shared, task, threads)`` returns named arrays of numbers or text."""


def run_task(
    function: TaskFunction, genotypes: Genotypes, shared: object, task: object, threads: int = 1
) -> dict[str, Array]:
    answer = function(genotypes, shared, task, threads)
    return {name: np.asarray(value) for name, value in answer.items()}


def available_cores() -> int:
    """The cores that this process may use, within any container's or scheduler's limit."""
    from loky import cpu_count

    return int(cpu_count())


class ProcessPool:
    """Fresh interpreters with one BLAS thread each. They end when their parent does.

    Each imports ``modules`` as it starts.
    """

    def __init__(self, size: int, modules: Sequence[str] = ()) -> None:
        self.size, self._modules = 0, modules
        self._files: WeakSet[ScratchFile] = WeakSet()
        self._executor: Any = None
        self.grow_to(size)

    def grow_to(self, size: int) -> None:
        """Have at least this many workers. Earlier ones finish their tasks and are replaced."""
        import loky

        if size <= self.size:
            return
        if self._executor is not None:
            self._executor.shutdown()
        self.size = size
        limits = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")
        # loky would take mapped genotypes for a leak, and restart the worker with a warning.
        no_restarts = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}
        self._executor = loky.ProcessPoolExecutor(
            size,
            initializer=_start_worker,
            initargs=(os.getpid(), self._modules),
            env=dict.fromkeys((*limits, "VECLIB_MAXIMUM_THREADS"), "1") | no_restarts,
        )

    def start(self) -> None:
        """Start the workers now. Otherwise the first task does."""
        with sheltering_children():
            self._executor.submit(os.getpid)

    def share(self, value: object) -> ScratchFile:
        """Send a value to the workers once; tasks then carry only the handle returned."""
        from loky.backend.reduction import dump

        self._files.add(file := ScratchFile())
        with file.path.open("wb") as stream:
            try:
                dump(value, stream)
            except (pickle.PicklingError, TypeError) as error:
                raise _unsendable(error) from error
        return file

    def submit(
        self, function: TaskFunction, genotypes: object, shared: object, task: object
    ) -> Any:
        with sheltering_children():
            return self._watch(
                self._executor.submit, _run_in_process, function, genotypes, shared, task
            )

    def wait(self, futures: list[Any]) -> set[Any]:
        """Those of the futures that have ended, once there is one."""
        from concurrent.futures import FIRST_COMPLETED, wait

        return wait(futures, return_when=FIRST_COMPLETED).done

    def result(self, future: Any) -> dict[str, Array]:
        arrays: dict[str, Array] = self._watch(future.result)
        return arrays

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)
        for file in self._files:  # A traceback can keep these alive long after the run.
            file.remove()

    @staticmethod
    def _watch(action: Callable[..., Any], *arguments: object) -> Any:
        from loky import BrokenProcessPool

        try:
            return action(*arguments)
        except BrokenProcessPool as error:
            raise WorkerError(
                "A worker process died, most often for lack of memory. Try again with fewer jobs."
            ) from error
        except pickle.PicklingError as error:
            raise _unsendable(error) from error


def _unsendable(error: Exception) -> PluginError:
    return PluginError(f"A plugin cannot be sent to a worker ({error}). Fix it, or use jobs=1.")


def _start_worker(parent: int, modules: Sequence[str]) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C for everyone.
    if os.getppid() == parent or os.name == "posix":
        threading.Thread(target=end_with_parent, daemon=True).start()
    collect_garbage_rarely()
    keep_freed_memory()
    for module in modules:
        importlib.import_module(module)


@lru_cache(maxsize=2)
def _load_shared(path: Path) -> Any:
    return pickle.loads(path.read_bytes())


def _run_in_process(
    function: TaskFunction, genotypes: ScratchFile, shared: ScratchFile, task: object
) -> dict[str, Array]:
    return run_task(function, _load_shared(genotypes.path), _load_shared(shared.path), task)
