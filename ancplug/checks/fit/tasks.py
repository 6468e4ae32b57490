"""One fit, as a worker runs it."""

from dataclasses import dataclass
from typing import Any, Literal

from ancplug.host.fitting import Fitter
from ancplug.model.genotypes import Genotypes
from ancplug.numerics.likelihood import log_likelihood


@dataclass(frozen=True)
class FitTask:
    k: int
    number: int
    start: Literal["spectral", "random"]
    seed: int


def fit_once(genotypes: Genotypes, fitter: Fitter, task: FitTask, threads: int) -> dict[str, Any]:
    fit = fitter(genotypes, task.k, seed=task.seed, start=task.start, threads=threads)
    return {
        "q": fit.q,
        "f": fit.f,
        "converged": fit.converged,
        "iterations": fit.iterations,
        "loglik": log_likelihood(genotypes, fit, threads=threads),
    }
