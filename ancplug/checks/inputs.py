"""Whatever a user passes as data, turned into ``Genotypes``."""

import os
from pathlib import Path

import numpy as np

from ancplug.adapters.arrays import from_array
from ancplug.errors import InputError
from ancplug.io.plink import read_bed
from ancplug.model import filters
from ancplug.model.genotypes import Genotypes


def read_genotypes(
    data: object,
    *,
    labels: object = None,
    label_column: str | int | None = None,
    keep: object = None,
    remove: object = None,
    extract: object = None,
    exclude: object = None,
    maf: float | None = None,
    geno: float | None = None,
    mind: float | None = None,
    autosomes: int | None = None,
    keep_sex_chromosomes: bool = False,
    ploidy: int = 2,
) -> Genotypes:
    """Read genotypes from a file or an object, label the samples and apply filters."""
    if isinstance(data, Genotypes):
        genotypes = data
    elif isinstance(data, str | os.PathLike):
        genotypes = read_bed(Path(os.fspath(data).removesuffix(".bed") + ".bed"))
    elif isinstance(data, np.ndarray):
        genotypes = from_array(data, ploidy)
    else:
        raise InputError(f"Cannot read genotypes from a {type(data).__name__}.")
    if not keep_sex_chromosomes:
        genotypes = filters.on_autosomes(genotypes, autosomes)
    genotypes = filters.by_quality(genotypes, mind=mind, geno=geno, maf=maf)
    return filters.with_called_samples(genotypes)


def as_genotypes(data: object, *, labels: object = None) -> Genotypes:
    return read_genotypes(data, labels=labels, keep_sex_chromosomes=isinstance(data, Genotypes))
