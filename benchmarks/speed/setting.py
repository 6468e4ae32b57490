"""Where the benchmarks keep their files, and the peers that they install."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

WORK = Path(__file__).parents[1] / ".work"
PYTHON_PEERS = {
    "fastmixture2": "fastmixture2==2.0.4",
    "adamixture": "adamixture==1.8.8",
    "clumppling": "clumppling==2.0.10",
}


def reference(name: str) -> Path:
    folder = os.environ.get("ANCPLUG_REFERENCE_DATA")
    if not folder:
        raise SystemExit("This case needs real data: set ANCPLUG_REFERENCE_DATA.")
    return Path(folder).resolve() / name


@cache
def peer(name: str) -> list[str]:
    """The command that runs a peer, which is installed on first use."""
    if name not in PYTHON_PEERS:
        if not shutil.which(name):
            subprocess.run(["apt-get", "update"], check=True)
            subprocess.run(["apt-get", "install", "-y", name], check=True)
        return [name]
    python = WORK / "peers/bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
    subprocess.run([python, "-m", "pip", "install", "-q", PYTHON_PEERS[name]], check=True)
    command = [str(python), "-m", name] if name == "clumppling" else [str(python.with_name(name))]
    subprocess.run([*command, "--help"], env=environment(1), capture_output=True, check=True)
    return command


def environment(threads: int) -> dict[str, str]:
    """The same for every program: native BLAS kernels and cached bytecode, as users have them."""
    dropped = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE")
    kept = {name: value for name, value in os.environ.items() if name not in dropped}
    limits = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), str(threads))
    return kept | limits | {"PYTHONPYCACHEPREFIX": str(WORK / "bytecode")}


def fresh_folder(name: str) -> Path:
    folder = WORK / "out" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder
