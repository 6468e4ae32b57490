"""Finds and runs a program, in a folder that does not outlive it."""

import os
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from loky.backend import resource_tracker


def locate(command: str) -> Path:
    """Look beside this Python first, since its environment need not have been activated."""
    folders = [sysconfig.get_path("scripts"), *os.get_exec_path()]
    found = shutil.which(command, path=os.pathsep.join(folders))
    if found is None:
        raise FileNotFoundError(f"{command} is not on PATH. Install it, or set command=FILE.")
    return Path(found).absolute()


def run(command: str, arguments: Iterable[object], folder: Path) -> str:
    """What the program printed."""
    ended = subprocess.run(
        [locate(command), *map(str, arguments)],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if ended.returncode:
        last = (ended.stderr.strip() or ended.stdout.strip()).rpartition("\n")[2]
        raise RuntimeError(f"{command} ended with status {ended.returncode}: {last}")
    return ended.stdout


@contextmanager
def working_folder() -> Iterator[Path]:
    """It holds genotypes, so loky's tracker removes it even if this process is killed."""
    with tempfile.TemporaryDirectory(prefix="ancplug-external-") as name:
        resource_tracker.register(name, "folder")
        try:
            yield Path(name)
        finally:
            resource_tracker.unregister(name, "folder")
