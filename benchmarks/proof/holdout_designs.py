"""How often each held-out design recovers the true K: ``holdout_designs.py FIRST_SEED COUNT``."""

import sys

import numpy as np

import ancplug

DESIGNS = ("loci", "individuals", "entries")
BASE = {"samples": 80, "variants": 2_000, "k": 3, "fst": 0.1, "linkage": 0.5}
SETTINGS = {
    "no structure": {"k": 1},
    "FST 0.1": {},
    "FST 0.04": {"fst": 0.04},
    "strong linkage": {"linkage": 0.95},
    "30% missing": {"missing": 0.3},
    "rare variants": {"rare": True},
    "80% admixed": {"admixed": 0.8, "fst": 0.2},
}


def recovered(setting, design, seed):
    """Whether the true K is the one chosen, and whether it is among those tied with the best."""
    genotypes, truth = ancplug.simulate(**BASE | setting, seed=seed)
    options = {"design": design, "score": "log", "seed": seed, "jobs": 1}
    result = ancplug.holdout(genotypes, k=range(1, truth.k + 2), **options)
    tied = result["holdout_k"].values[result["holdout_tied"].values]
    return tied.min() == truth.k, truth.k in tied


def main(first_seed, count):
    print("| Data |", " | ".join(DESIGNS), "|\n|---|---|---|---|")
    for name, setting in SETTINGS.items():
        seeds = range(first_seed, first_seed + count)
        hits = [np.sum([recovered(setting, design, s) for s in seeds], 0) for design in DESIGNS]
        print(f"| {name} |", " | ".join(f"{a} ({b})" for a, b in hits), "|", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
