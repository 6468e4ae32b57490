"""The benchmarks' inputs: real data, and simulations that are written once."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import ancplug
from ancplug.simulation import sequenced
from benchmarks.speed.setting import WORK, reference

REAL = {"wolves": "wolves/wolvesadmix", "hapmap3": "hapmap3/HM3_thinned_autosomal_overlap"}
SIMULATED = {
    "medium": {"samples": 500, "variants": 20_000, "k": 4, "admixed": 0.5},
    "standard": {"samples": 1_000, "variants": 50_000, "k": 5, "admixed": 0.5},
    "linked": {"samples": 1_500, "variants": 40_000, "k": 8, "fst": 0.05, "linkage": 0.8},
    "missing": {"samples": 600, "variants": 30_000, "k": 4, "missing": 0.3},
    "rare": {"samples": 800, "variants": 30_000, "k": 3, "rare": True},
    "two": {"samples": 500, "variants": 40_000, "k": 2, "fst": 0.02},
    "twenty": {"samples": 1_000, "variants": 20_000, "k": 20},
    "wide": {"samples": 100, "variants": 1_000_000, "k": 4},
    "tall": {"samples": 20_000, "variants": 20_000, "k": 6},
    "narrow": {"samples": 100, "variants": 100_000, "k": 4},
    "short": {"samples": 2_000, "variants": 20_000, "k": 6},
    "long": {"samples": 1_000, "variants": 100_000, "k": 5},
    "long-missing": {"samples": 1_000, "variants": 100_000, "k": 5, "missing": 0.1},
    "scan": {"samples": 5_000, "variants": 50_000, "k": 2, "fst": 0.01},
    "scan-missing": {"samples": 5_000, "variants": 50_000, "k": 2, "fst": 0.01, "missing": 0.02},
    "scan-small": {"samples": 5_000, "variants": 5_000, "k": 2, "fst": 0.01},
    "small": {"samples": 80, "variants": 6_000, "k": 3},
    "patchy": {"samples": 1_200, "variants": 70_000, "k": 4, "missing": 0.15, "linkage": 0.6},
    "dozen": {"samples": 12, "variants": 3_500_000, "k": 2},
    "huge": {"samples": 5_000, "variants": 200_000, "k": 3},
}
LOW_DEPTH = {
    "beagle": {"samples": 300, "variants": 40_000, "k": 4, "fst": 0.05},
    "beagle-large": {"samples": 500, "variants": 80_000, "k": 5, "fst": 0.05},
}
DEPTH = 2
COVARIATES = 10
RARE_SCAN = "scan-rare"
"""5,000 × 20,000, with allele frequencies from 0.05% to 2% and 5% cases."""


def bed(name: str) -> Path:
    """A PLINK prefix. Invariant sites are left out, because fastmixture2 refuses them."""
    if name in REAL:
        return reference(REAL[name])
    prefix = WORK / "data" / name
    if not prefix.with_suffix(".fam").exists():
        prefix.parent.mkdir(parents=True, exist_ok=True)
        if name == RARE_SCAN:
            genotypes = _rare_variants()
        else:
            genotypes, _ = ancplug.simulate(**SIMULATED[name], seed=2027)
        varies = [(a.max(1) > 0) & (n - a).any(1) for _, a, n in genotypes.chunks()]
        ancplug.write_bed(genotypes.take(variants=np.flatnonzero(np.concatenate(varies))), prefix)
    return prefix


def beagle(name: str) -> Path:
    """A gzipped file of genotype likelihoods, written as ANGSD does."""
    path = WORK / "data" / f"{name}.beagle.gz"
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    reads = sequenced(ancplug.simulate(**LOW_DEPTH[name], seed=2027)[0], DEPTH)
    variants, partial = reads.variants, path.with_suffix(".part")
    decimals = np.array([b"\t%.6f" % (n / 1e6) for n in range(1_000_001)])
    with gzip.open(partial, "wb", compresslevel=4) as file:
        names = "".join(f"\tInd{n}" * 3 for n in range(reads.n_samples))
        file.write(f"marker\tallele1\tallele2{names}\n".encode())
        for row, place in enumerate(zip(variants.contig + 1, variants.position, strict=True)):
            millionths = np.rint(1e6 * reads.likelihoods[row : row + 1].T).astype(int)
            file.write(b"%d_%d\t2\t0%b\n" % (*place, decimals[millionths.ravel()].tobytes()))
    return partial.rename(path)


def _rare_variants() -> ancplug.Genotypes:
    rng = np.random.default_rng(2027)
    frequencies = np.exp(rng.uniform(np.log(0.0005), np.log(0.02), 20_000))
    counts = np.array([rng.binomial(2, each, 5_000).astype(np.uint8) for each in frequencies])
    return ancplug.Genotypes.from_counts(counts, np.full_like(counts, 2))


def describe(name: str) -> str:
    variants, samples = ancplug.read_genotypes(bed(name)).calls.shape
    return f"{name}, {samples:,} × {variants:,}"


def trait(name: str) -> tuple[Path, Path]:
    """A phenotype file and a covariate file for the samples of a data set."""
    prefix, rng = bed(name), np.random.default_rng(2027)
    ids = pd.read_csv(prefix.with_suffix(".fam"), sep=r"\s+", header=None, dtype=str)[[0, 1]]
    ids.columns = ["FID", "IID"]
    covariates = rng.normal(size=(len(ids), COVARIATES)).round(5)
    draws, effects = rng.random(len(ids)), rng.normal(0, 0.3, COVARIATES)
    status = 1 + (draws < expit(covariates @ effects - (3.3 if name == RARE_SCAN else 0.5)))
    pheno, covar = (WORK / "data" / f"{name}.{ending}" for ending in ("pheno", "covar"))
    ids.assign(status=status).to_csv(pheno, sep="\t", index=False)
    columns = {f"C{number}": values for number, values in enumerate(covariates.T, 1)}
    ids.assign(**columns).to_csv(covar, sep="\t", index=False)
    return pheno, covar
