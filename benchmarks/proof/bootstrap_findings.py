"""On data from the model itself: coverage of the true q, and how often findings are raised.

python benchmarks/proof/bootstrap_findings.py [DATA_SETS]
"""

import sys

import numpy as np

import ancplug

FIRST_SEED = 1_000
"""The findings' thresholds were set on lower seeds."""


def measure(seed):
    """Every other data set has 20% missing calls."""
    genotypes, truth = ancplug.simulate(k=3, linkage=0.5, missing=0.2 * (seed % 2), seed=seed)
    options = {"runs": 1, "jobs": 1, "progress": False}
    right = ancplug.resample(genotypes, k=3, **options)
    # Fresh starts alone decide whether a component is unstable.
    too_large = ancplug.resample(genotypes, k=4, replicates=2, **options)
    q = truth.q[:, (truth.q.T @ right["ancestry_q"].values).argmax(0)]
    covered = (right["resample_lower"].values <= q) & (q <= right["resample_upper"].values)
    kinds = [finding.kind for finding in ancplug.findings(too_large)["resample"].findings]
    return {
        "Intervals that hold a true q between 0.05 and 0.95": covered[abs(q - 0.5) < 0.45].mean(),
        "Data sets with any finding at the true K": bool(
            ancplug.findings(right)["resample"].findings
        ),
        "Data sets with an unstable component at one K more": "unstable_component" in kinds,
    }


def main(data_sets=40):
    rows = [measure(FIRST_SEED + number) for number in range(data_sets)]
    for name in rows[0]:
        print(f"{name}: {np.mean([row[name] for row in rows]):.1%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
