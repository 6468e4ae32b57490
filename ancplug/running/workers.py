"""Runs independent tasks on one set of genotypes, in order and with the same result anywhere."""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ancplug.errors import InputError
from ancplug.model.arrays import Array
from ancplug.model.genotypes import Genotypes
from ancplug.running.pools import ClusterPool, Pool, ProcessPool, TaskFunction, run_task
from ancplug.running.saved_work import SavedWork, fingerprint

# Below this many genotypes × tasks, starting worker processes costs more than it saves.
SMALL_WORK = 3_000_000
TASKS_AHEAD = 4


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
        if jobs is not None and jobs < 1:
            raise InputError(f"jobs must be at least 1, not {jobs}.")
        self._genotypes, self._jobs = genotypes, jobs
        self._checkpoint, self._progress = checkpoint, progress
        self._pool: Pool | None = None if client is None else ClusterPool(client)
        self._on_cluster = client is not None
        self._genotypes_handle: object = None

    @cached_property
    def jobs(self) -> int:
        from loky import cpu_count

        return self._jobs or int(cpu_count())

    def map(
        self,
        function: TaskFunction,
        tasks: Sequence[Any],
        *,
        shared: object = None,
        label: str,
        save: bool = True,
        work: float | None = None,
    ) -> Iterator[dict[str, Array]]:
        """Yield ``function(genotypes, shared, task, threads)`` for each task, in order.

        ``shared`` is sent once a worker. ``work`` is the genotypes that all tasks read together,
        if each does not read them all. With ``save``, finished tasks go to the checkpoint folder.
        """
        paths: list[Path | None] = [None] * len(tasks)
        if save and self._checkpoint and tasks:
            digest = SavedWork.digest(shared)
            paths = [self._saved.path(function, digest, task) for task in tasks]
        done = [path is not None and path.exists() for path in paths]
        todo = [task for task, finished in zip(tasks, done, strict=True) if not finished]
        if work is None:
            work = len(todo) * self._genotypes.n_variants * self._genotypes.n_samples
        results = self._run(function, todo, shared, work)
        for path, finished in self._with_bar(list(zip(paths, done, strict=True)), label):
            arrays = SavedWork.load(path) if path and finished else next(results)
            if path and not finished:
                SavedWork.save(path, arrays)
            yield arrays

    def close(self) -> None:
        if self._pool is not None:
            self._pool.close()
        self._pool = self._genotypes_handle = None

    @cached_property
    def _saved(self) -> SavedWork:
        assert self._checkpoint is not None
        return SavedWork(self._checkpoint, fingerprint(self._genotypes))

    def _with_bar(self, items: list[Any], label: str) -> Iterator[Any]:
        if not self._progress:
            return iter(items)
        from tqdm import tqdm

        return iter(tqdm(items, desc=label, disable=None, leave=False))

    def _run(
        self, function: TaskFunction, tasks: list[Any], shared: object, work: float
    ) -> Iterator[dict[str, Array]]:
        too_small = self._jobs is None and self._pool is None and work < SMALL_WORK
        if not self._on_cluster and (len(tasks) == 1 or too_small or self.jobs == 1):
            threads = 1 if too_small else self.jobs
            yield from (run_task(function, self._genotypes, shared, t, threads) for t in tasks)
            return
        pool = self._pool = self._pool or ProcessPool(self.jobs)
        if self._genotypes_handle is None:
            self._genotypes_handle = pool.share(self._genotypes)
        handle = pool.share(shared)
        # A bounded window, so that results are not all in memory at once.
        running: deque[object] = deque()
        for task in tasks:
            running.append(pool.submit(function, self._genotypes_handle, handle, task))
            if len(running) >= TASKS_AHEAD * pool.size:
                yield pool.result(running.popleft())
        while running:
            yield pool.result(running.popleft())
