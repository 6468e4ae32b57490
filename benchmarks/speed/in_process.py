"""Python functions timed inside one process. Prints a JSON line for each comparison."""

import json
import sys
import timeit
from functools import partial

import numpy as np

import ancplug
from benchmarks.speed.datasets import bed, trait


def _seconds(function, *arguments, **options):
    return min(timeit.repeat(partial(function, *arguments, **options), number=1, repeat=2))


def interfaces():
    import allel
    from sgkit.io.plink import read_plink

    path = bed("two")
    dataset = read_plink(path=path, fam_sep=r"\s+").compute()
    array = allel.GenotypeArray(dataset["call_genotype"].values)
    pheno, covar = (np.loadtxt(file, str, skiprows=1)[:, 2:].astype(float) for file in trait("two"))
    calls = {
        "fit": {"k": 2},
        "align": {"k": 2, "runs": 2},
        "resample": {"k": 2, "replicates": 10, "runs": 1},
        "residual": {"k": 2, "runs": 1},
        "holdout": {"k": 2},
        "calibrate": {"pheno": pheno[:, 0], "covar": covar},
    }
    for name, options in calls.items():
        base = _seconds(getattr(ancplug, name), path, **options)
        for kind, data in {"an sgkit Dataset": dataset, "a GenotypeArray": array}.items():
            seconds = _seconds(getattr(ancplug, name), data, **options)
            yield f"ancplug.{name} on {kind}", seconds, "bed", base, "at most 1.2×"


def correlation():
    from ancplug.host.plugin import resolve
    from ancplug.model.blocks import genomic_blocks

    x = np.random.default_rng(0).random((100_000, 1_000), np.float32)
    base = _seconds(lambda: x.T @ x)
    for name, target in {"long": "at most 4×", "long-missing": "at most 10×"}.items():
        genotypes = ancplug.read_genotypes(bed(name))
        result = ancplug.fit(genotypes, k=5)
        fit = ancplug.AncestryFit(result["ancestry_q"].values, result["ancestry_f"].values)
        blocks, plugin = genomic_blocks(genotypes.variants), resolve("residual", "correlation")
        seconds = _seconds(plugin, genotypes=genotypes, fit=fit, blocks=blocks, threads=1)
        yield f"Residual correlation: {name}, 1,000 × 100,000", seconds, "XᵀX", base, target


if __name__ == "__main__":
    for row in {"interfaces": interfaces, "correlation": correlation}[sys.argv[1]]():
        print(json.dumps(row))
