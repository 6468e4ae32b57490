"""Hands a program the calls that it accepts as PLINK files, and fills in the rest of its fit."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ancplug import AncestryFit, Genotypes, InputError, write_bed
from ancplug_external.process import working_folder

PREFIX = "data"
BOUND = 1e-5
"""Both programs keep frequencies this far from 0 and 1."""


def fit_through_files(
    genotypes: Genotypes, k: int, program: Callable[[Path], AncestryFit]
) -> AncestryFit:
    """Call ``program`` on a folder that holds the fileset ``PREFIX``.

    The programs refuse invariant variants, and variants and samples with no calls. None of those
    says anything of ancestry, so they get the pooled frequency and equal proportions.
    """
    n_variants, n_samples = genotypes.calls.shape
    pooled, varies = np.empty(n_variants), np.empty(n_variants, bool)
    called, diploid, informed = np.zeros((3, n_samples), bool)
    for rows, counted, copies in genotypes.chunks():
        pooled[rows] = (counted.sum(1) + BOUND) / (copies.sum(1) + 2 * BOUND)
        whole = copies == 2
        varies[rows] = (whole & (counted > 0)).any(1) & (whole & (counted < 2)).any(1)
        called |= copies.any(0)
        diploid |= whole.any(0)
        informed |= whole[varies[rows]].any(0)
    if (other_ploidy := called & ~diploid).any():
        raise InputError(
            f"fastmixture2 and ADMIXTURE read diploids only, and {other_ploidy.sum():,} samples, "
            f"such as {genotypes.samples.id[other_ploidy][0]}, are not. Use the default fitter."
        )
    q = np.full((n_samples, k), 1 / k)
    f = np.repeat(pooled.clip(BOUND, 1 - BOUND)[:, None], k, axis=1)
    if k == 1:
        return AncestryFit(q, f)
    if k > min(varies.sum(), informed.sum()):
        raise InputError(
            f"K={k} is above the {varies.sum():,} variants that vary or the {informed.sum():,} "
            "samples called at them. Give a smaller K."
        )
    kept = genotypes.take(variants=np.flatnonzero(varies), samples=np.flatnonzero(informed))
    # Plain names, since ADMIXTURE refuses a chromosome that is not a number.
    kept = replace(
        kept,
        samples=kept.samples.numbered(kept.n_samples),
        variants=kept.variants.numbered(kept.n_variants),
    )
    with working_folder() as folder:
        write_bed(kept, folder / PREFIX)
        fit = program(folder)
    q[informed], f[varies] = fit.q, fit.f
    return replace(fit, q=q, f=f)
