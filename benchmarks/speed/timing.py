"""Times whole processes on a fixed set of cores."""

import math
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.setting import environment, fresh_folder

REPEAT_BELOW_SECONDS = 8
REPEATS = 3


@dataclass(frozen=True)
class Row:
    """One line of the results. ``ratio`` is ``theirs / ours`` unless it is given."""

    work: str
    cores: int
    ours: str
    against: str
    ratio: str
    target: str
    agreement: str = ""


def versus(work, cores, ours, name, theirs, target, agreement, agrees=True) -> Row:
    """A comparison, which has no ratio unless the answers agree."""
    ratio = f"{theirs / ours:.1f}×" if agrees else "answers differ"
    return Row(work, cores, f"{ours:.2f} s", f"{name} {theirs:.2f} s", ratio, target, agreement)


def pinned(command, cores: int) -> list[str]:
    chosen = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    return ["taskset", "-c", chosen, *map(str, command)]


def run(command, cores: int, *, threads=None, timeout=None, log=False) -> tuple[float, str]:
    """Wall seconds, and the output or the ``log``. A run cut off at ``timeout`` takes for ever."""
    start = time.perf_counter()
    try:
        done = subprocess.run(
            pinned(command, cores),
            env=environment(threads or cores),
            capture_output=True,
            text=True,
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        return math.inf, ""
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - start, done.stderr if log else done.stdout


def best(command, cores: int, **options) -> tuple[float, str]:
    """The fastest of three for a short run, and a single run for a long one."""
    first = run(command, cores, **options)
    again = REPEATS - 1 if first[0] < REPEAT_BELOW_SECONDS else 0
    return min([first, *(run(command, cores, **options) for _ in range(again))])


def side_by_side(commands, cores: int) -> tuple[float, list[str]]:
    """Independent single-threaded runs, one a core, which is a peer's best use of the cores."""
    start = time.perf_counter()
    with ThreadPoolExecutor(cores) as pool:
        outputs = list(pool.map(lambda command: run(command, cores, threads=1)[1], commands))
    return time.perf_counter() - start, outputs


def ancplug_command(*arguments, report=False) -> tuple[list, Path]:
    out = fresh_folder("ancplug")
    flags = ["--quiet", *([] if report else ["--no-report"])]
    return [sys.executable, "-m", "ancplug", *arguments, "-o", out, *flags], out


def ancplug(cores: int, *arguments, report=False) -> tuple[float, Path]:
    command, out = ancplug_command(*arguments, report=report)
    return best(command, cores)[0], out
