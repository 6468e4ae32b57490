"""Runs independent tasks on one set of genotypes, in order and with the same result anywhere."""

import math
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from ancplug.model.arrays import Array
from ancplug.model.genotypes import Genotypes
from ancplug.running.cluster import ClusterPool
from ancplug.running.pools import ProcessPool, TaskFunction, available_cores, run_task
from ancplug.running.progress import Progress
from ancplug.running.saved_work import fingerprint, is_saved, load_task, save_task, task_files

# Below this many genotypes × tasks, starting worker processes costs more than it saves.
SMALL_WORK = 3_000_000
QUICK_SECONDS = 5
"""A job's only task is not saved if it was this quick, since naming its file would add much."""
TASKS_AHEAD, BYTES_AHEAD = 4, 64 << 20


class Workers:
    def __init__(
        self,
        genotypes: Genotypes,
        *,
        jobs: int | None = None,
        client: object = None,
        checkpoint: Path | None = None,
        progress: bool = True,
    ) -> None:
        self._genotypes, self._jobs = genotypes, jobs
        self._checkpoint, self.progress = checkpoint, Progress(progress)
        self._pool: ProcessPool | ClusterPool | None = (
            None if client is None else ClusterPool(client)
        )
        self._on_cluster = client is not None
        self._handles: dict[Genotypes, object] = {}

    @cached_property
    def jobs(self) -> int:
        return self._jobs or available_cores()

    @property
    def size(self) -> int:
        """How many tasks can run at once."""
        return self._pool.size if isinstance(self._pool, ClusterPool) else self.jobs

    def start_early(self, modules: Sequence[str], work: float) -> None:
        """Let local workers import the modules that tasks will need, while those are prepared."""
        size = min(self.jobs, math.ceil(work / SMALL_WORK))
        if self._pool is None and size > 1:
            self._pool = pool = ProcessPool(size, modules)
            pool.start()

    def map(
        self,
        function: TaskFunction,
        tasks: Sequence[Any],
        *,
        shared: object = None,
        label: str,
        save: bool = True,
        work: float | None = None,
        genotypes: Genotypes | None = None,
    ) -> Iterator[dict[str, Array]]:
        """Yield ``function(genotypes, shared, task, threads)`` for each task, in order.

        ``shared`` is sent once a worker. ``work`` is the genotypes that all tasks read together,
        if each does not read them all. With ``save``, finished tasks go to the checkpoint folder.
        ``genotypes`` is a lighter copy of the analysis's, where that is all that the tasks need.
        """
        folder = self._checkpoint if save else None
        is_lone = len(tasks) == 1 and folder is not None and not any(folder.glob("*.npz"))

        @cache
        def paths() -> list[Path]:
            if folder is None or not tasks:
                return []
            return task_files(folder, self._fingerprint, function, shared, tasks)

        saved = set() if is_lone else {n for n, path in enumerate(paths()) if is_saved(path)}
        unsaved = {number: task for number, task in enumerate(tasks) if number not in saved}
        if work is None:
            work = len(unsaved) * self._genotypes.n_variants * self._genotypes.n_samples
        early: dict[int, dict[str, Array]] = {}
        began = time.monotonic()
        with (
            closing(
                self._run(function, genotypes or self._genotypes, unsaved, shared, work)
            ) as finishing,
            self.progress.stage(label, len(tasks), len(saved)) as advance,
        ):
            for number in range(len(tasks)):
                # A task is saved when it ends, not when its turn comes.
                while number in unsaved and number not in early:
                    finished, arrays = next(finishing)
                    is_quick = is_lone and time.monotonic() < began + QUICK_SECONDS
                    if not is_quick and paths():
                        save_task(paths()[finished], arrays)
                    early[finished] = arrays
                    advance()
                yield early.pop(number) if number in unsaved else load_task(paths()[number])

    def close(self) -> None:
        if self._pool is not None:
            self._pool.close()
        self._pool, self._handles = None, {}

    @cached_property
    def _fingerprint(self) -> str:
        return fingerprint(self._genotypes)

    def _too_small(self, work: float) -> bool:
        return self._jobs is None and self._pool is None and work < SMALL_WORK

    def _run(
        self,
        function: TaskFunction,
        genotypes: Genotypes,
        tasks: dict[int, Any],
        shared: object,
        work: float,
    ) -> Generator[tuple[int, dict[str, Array]], None, None]:
        """Yield each task's number and result as it ends."""
        too_small = self._too_small(work)
        if not self._on_cluster and (len(tasks) == 1 or too_small or self.jobs == 1):
            threads = 1 if too_small else self.jobs
            for number, task in tasks.items():
                yield number, run_task(function, genotypes, shared, task, threads)
            return
        size = min(self.jobs, len(tasks))
        pool = self._pool = self._pool or ProcessPool(size)
        if isinstance(pool, ProcessPool):
            pool.grow_to(size)
        if genotypes not in self._handles:
            self._handles[genotypes] = pool.share(genotypes)
        handle = pool.share(shared)
        waiting = deque(tasks)
        running: dict[Any, int] = {}
        largest = 0
        while waiting or running:
            # Stay near the oldest task, so that results waiting on it do not fill the memory.
            oldest = min(running.values()) if running else waiting[0]
            queue = TASKS_AHEAD * pool.size
            furthest = oldest + max(queue, BYTES_AHEAD // largest if largest else 0)
            while waiting and waiting[0] < furthest and len(running) < queue:
                number = waiting.popleft()
                future = pool.submit(function, self._handles[genotypes], handle, tasks[number])
                running[future] = number
            for future in sorted(pool.wait(list(running)), key=running.__getitem__):
                arrays = pool.result(future)
                largest = max(largest, sum(array.nbytes for array in arrays.values()))
                yield running.pop(future), arrays
