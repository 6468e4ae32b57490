"""Small simulated studies, and shorthands, for the calibration tests."""

import numpy as np
import pandas as pd
from scipy.special import expit

import ancplug


def cohort(seed, n=1000, effect=lambda table: 0.4 * table.g):
    """A trait y with a SNP g, a numeric age and a binary sex."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"g": rng.binomial(2, 0.35, n), "age": rng.normal(50, 10, n), "sex": rng.integers(0, 2, n)}
    )
    table["truth"] = expit(-0.8 + 0.06 * (table.age - 50) + 0.4 * table.sex + effect(table))
    return table.assign(y=(rng.random(n) < table.truth).astype(int))


def check(table, **options):
    defaults = {"pheno": "y", "covar": ["age", "sex"], "snp": "g", "repeats": 0}
    return ancplug.calibrate(table, **defaults | options)


def genotypes_of(counts):
    """From variants × samples of diploid counts, with -1 for missing."""
    counts = np.asarray(counts)
    return ancplug.Genotypes.from_counts(np.maximum(counts, 0), 2 * (counts >= 0))


def scan(counts, table, **options):
    genotypes = counts if isinstance(counts, ancplug.Genotypes) else genotypes_of(counts)
    defaults = {"pheno": table.y.values, "covar": table[["age", "sex"]], "repeats": 0, "jobs": 1}
    return ancplug.calibrate(genotypes, **defaults | options)


def answer(result):
    return ancplug.findings(result)["calibrate"]


def kinds(result):
    return [finding.kind for finding in answer(result).findings]


def part(result, prefix):
    """The variables under a prefix, as plain values by their short names."""
    prefix = f"calibrate_{prefix}_"
    return {n.removeprefix(prefix): v.values[()] for n, v in result.items() if n.startswith(prefix)}
