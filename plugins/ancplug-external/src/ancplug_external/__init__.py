"""fastmixture2 and ADMIXTURE as ancplug fitters, so that every check works on their fits."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ancplug import AncestryFit, Genotypes, hookimpl
from ancplug_external.fileset import PREFIX, fit_through_files
from ancplug_external.process import locate, run


@dataclass(frozen=True)
class Fastmixture2:
    """Runs fastmixture2."""

    command: str = "fastmixture2"
    """The program's name or path."""
    tolerance: float = 1e-10
    max_iterations: int = 1000
    threads: int = 1
    """For each fit. ancplug's ``jobs`` runs several fits at once."""

    def __post_init__(self) -> None:
        locate(self.command)

    @hookimpl
    def ancplug_fit(self, genotypes: Genotypes, k: int, seed: int, start: str) -> AncestryFit:
        def fit(folder: Path) -> AncestryFit:
            arguments = [
                *("--bfile", PREFIX, "--out", PREFIX, "--K", k, "--seed", seed),
                *("--tole", self.tolerance, "--iter", self.max_iterations),
                *("--threads", self.threads, *["--random-init"] * (start == "random")),
            ]
            run(self.command, arguments, folder)
            stem = folder / f"{PREFIX}.K{k}.s{seed}"
            q, p = (np.loadtxt(f"{stem}.{kind}", ndmin=2) for kind in "QP")
            log = Path(f"{stem}.log").read_text("utf-8")
            # Earlier lines report on the initialisation.
            status, iterations = re.findall(r"Status: (.+)\s+Iterations: (\d+)", log)[-1]
            return AncestryFit(q, p, status == "Converged", int(iterations))

        return fit_through_files(genotypes, k, fit)


@dataclass(frozen=True)
class Admixture:
    """Runs ADMIXTURE, which you install yourself."""

    command: str = "admixture"
    """The program's name or path."""
    threads: int = 1
    """For each fit. ancplug's ``jobs`` runs several fits at once."""

    def __post_init__(self) -> None:
        locate(self.command)

    @hookimpl
    def ancplug_fit(self, genotypes: Genotypes, k: int, seed: int) -> AncestryFit:
        def fit(folder: Path) -> AncestryFit:
            arguments = [f"--seed={seed}", f"{PREFIX}.bed", k, f"-j{self.threads}"]
            log = run(self.command, arguments, folder)
            q, p = (np.loadtxt(folder / f"{PREFIX}.{k}.{kind}", ndmin=2) for kind in "QP")
            converged = re.search(r"^Converged in (\d+) iterations", log, re.MULTILINE)
            # ADMIXTURE's P is the frequency of the allele that ancplug does not count.
            return AncestryFit(q, 1 - p, bool(converged), int(converged[1]) if converged else 0)

        return fit_through_files(genotypes, k, fit)
