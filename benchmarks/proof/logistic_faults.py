"""Faults planted in simulated case-control studies, and correct models to compare them with.

Each scenario is ``(name, size, the finding kinds that name it, run)``, where ``run(seed)`` returns
the result of the default analysis.
"""

from functools import partial

import numpy as np
import pandas as pd

import ancplug

SAMPLES, SCANNED = 2_000, 200


def expit(log_odds):
    return 1 / (1 + np.exp(-log_odds))


def study(seed, effect, *, samples=SAMPLES, frequency=0.3):
    """A SNP g, age, sex and two principal components, and a trait y with about 40% cases."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "g": rng.binomial(2, frequency, samples),
            "age": rng.normal(55, 10, samples).round(),
            "sex": rng.integers(0, 2, samples),
            "pc1": rng.normal(0, 0.02, samples),
            "pc2": rng.normal(0, 0.02, samples),
        }
    )
    covariates = 0.05 * (table.age - 55) + 0.4 * table.sex + 10 * table.pc1
    table["truth"] = expit(-0.8 + covariates + effect(table))
    table["y"] = (rng.random(samples) < table.truth).astype(int)
    return table, rng


def analyse(table, rng, *, scan=False, missing=0.0, **options):
    counts = table.g.to_numpy()[None]
    if scan:
        frequencies = rng.uniform(0.05, 0.5, (SCANNED - 1, 1))
        counts = np.vstack([counts, rng.binomial(2, frequencies, (SCANNED - 1, len(table)))])
    called = rng.random(counts.shape) >= missing
    return ancplug.calibrate(
        ancplug.Genotypes.from_counts(counts * called, 2 * called),
        pheno=table.y.to_numpy(),
        covar=table[["age", "sex", "pc1", "pc2"]].reset_index(drop=True),
        snp=None if scan else "V0",
        jobs=1,
        progress=False,
        **options,
    )


def planted(effect, seed, **options):
    return analyse(*study(seed, effect), **options)


def additive(table):
    return 0.3 * table.g


def recessive(ratio, table):
    return np.log(ratio) * (table.g == 2)


def bent(table):
    return additive(table) - 0.25 * ((table.age - 55) / 10) ** 2


def in_one_sex(table):
    return np.log(2.2) * table.g * table.sex


def separated(seed, **options):
    table, rng = study(seed, lambda table: 0)
    table["g"] = table.y * (table.y.cumsum() <= 6)
    return analyse(table, rng, **options)


def validated(controls_kept, seed):
    """The second half is a validation sample that keeps only some of its controls."""
    table, rng = study(seed, additive, samples=2 * SAMPLES)
    later = table.index >= SAMPLES
    kept = ~later | (table.y == 1) | (rng.random(len(table)) < controls_kept)
    return analyse(table[kept], rng, validate=later[kept])


def external(controls_kept, seed):
    table, rng = study(seed, additive)
    table = table[(table.y == 1) | (rng.random(len(table)) < controls_kept)]
    return ancplug.calibrate(table.y, probability=table.truth)


ONE, SCAN = f"one SNP, n = {SAMPLES:,}", f"a scan of {SCANNED} SNPs, n = {SAMPLES:,}"
SHIFT = "the odds of being a case 1.5 times as high"
CODING, BENT = ("genotype_coding",), ("nonlinear_covariate",)

SCENARIOS = [
    (
        "wrong genotype coding",
        f"a recessive odds ratio of 4 at frequency 0.3; {ONE}",
        CODING,
        partial(planted, partial(recessive, 4)),
    ),
    (
        "wrong genotype coding, in a scan",
        f"a recessive odds ratio of 7 at frequency 0.3; {SCAN}",
        CODING,
        partial(planted, partial(recessive, 7), scan=True),
    ),
    (
        "nonlinear covariate",
        f"−0.25 log odds per squared SD of age; {ONE}",
        BENT,
        partial(planted, bent),
    ),
    (
        "omitted interaction",
        f"an allelic odds ratio of 2.2 in one sex and 1 in the other; {ONE}",
        ("interaction",),
        partial(planted, in_one_sex),
    ),
    (
        "separation",
        f"6 carriers, all cases; {SCAN}",
        ("separation",),
        partial(separated, scan=True),
    ),
    (
        "shifted case fraction",
        f"{SHIFT} in a validation sample; {ONE}",
        ("case_fraction",),
        partial(validated, 2 / 3),
    ),
    (
        "shifted case fraction, external",
        f"{SHIFT} as external predictions assume",
        ("case_fraction",),
        partial(external, 2 / 3),
    ),
    ("correct model", ONE, (), partial(planted, additive)),
    (
        "correct model, missing calls",
        f"20% missing; {ONE}",
        (),
        partial(planted, additive, missing=0.2),
    ),
    ("correct scan", SCAN, (), partial(planted, additive, scan=True)),
    (
        "correct scan, missing calls",
        f"20% missing; {SCAN}",
        (),
        partial(planted, additive, scan=True, missing=0.2),
    ),
    ("correct external predictions", f"n = {SAMPLES:,}", (), partial(external, 1)),
]
