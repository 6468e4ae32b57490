"""How often the true K is chosen.

    python -m benchmarks.proof.choosing_k ancplug|admixture FIRST_SEED COUNT [ROW...]

Each data set is printed as it ends, on standard error, and each row of the table after its last.
"""

import sys
from dataclasses import dataclass
from functools import partial

import msprime
import numpy as np

import ancplug
from ancplug.builtin.holdout import Entries
from benchmarks.proof.tree_sequences import common_genotypes

SAMPLES, VARIANTS, TRUE_KS, FSTS = 150, 16_000, (2, 3, 4, 5, 6), (0.01, 0.03, 0.1)
POPULATION_SIZE, CONTIGS, CONTIG_LENGTH = 10_000, 40, 1_000_000


def from_model(k, fst, seed, samples=SAMPLES, variants=VARIANTS, **extras):
    size = {"samples": samples, "variants": variants}
    return ancplug.simulate(**size, k=k, fst=fst, seed=seed, **extras)[0]


def from_coalescent(k, fst, seed):
    """Populations that split at one time, at common variants that are not pruned for linkage."""
    history, names = msprime.Demography(), [f"source{n}" for n in range(k)]
    for name in (*names, "ancestor"):
        history.add_population(name=name, initial_size=POPULATION_SIZE)
    split = -2 * POPULATION_SIZE * np.log1p(-fst)
    history.add_population_split(split, derived=names, ancestral="ancestor")
    sizes = dict(zip(names, np.bincount(np.arange(SAMPLES) % k).tolist(), strict=True))
    rng = np.random.default_rng(seed)
    contigs = msprime.sim_ancestry(
        sizes,
        demography=history,
        sequence_length=CONTIG_LENGTH,
        recombination_rate=1e-8,
        num_replicates=CONTIGS,
        random_seed=seed + 1,
    )
    mutated = (
        msprime.sim_mutations(trees, 5e-9, model="binary", random_seed=rng.integers(1, 2**31))
        for trees in contigs
    )
    return common_genotypes(
        mutated, lambda common: np.sort(rng.permutation(common)[: VARIANTS // CONTIGS])
    )


COMPLICATIONS = {
    "30% missing": partial(from_model, missing=0.3),
    "rare variants": partial(from_model, rare=True),
    "ten sibling pairs": partial(from_model, siblings=10),
    "msprime linkage": from_coalescent,
}
ROWS = [(f"FST {fst}", from_model, TRUE_KS, (fst,)) for fst in FSTS]
ROWS.append(("no structure", from_model, (1,), FSTS[:1]))
for complication, simulator in COMPLICATIONS.items():
    ROWS.append((complication, simulator, TRUE_KS, FSTS))
    ROWS.append((f"{complication}, no structure", simulator, (1,), FSTS[:1]))
few = partial(from_model, samples=16, variants=80_000)
ROWS.append(("16 samples and 80,000 variants", few, (2, 3), (0.03, 0.1, 0.4)))


@dataclass(frozen=True)
class OneFoldOfEntries:
    @ancplug.hookimpl
    def ancplug_holdout(self, genotypes, blocks, folds, seed):
        return Entries().ancplug_holdout(genotypes, blocks, folds, seed)[:1]


def our_choice(genotypes, seed):
    result = ancplug.holdout(genotypes, k="1-7", score="log", seed=seed, jobs=1, progress=False)
    return ancplug.provenance(result)["holdout"]["chosen_k"]


def admixture_choice(genotypes, true_k, seed):
    """The lowest deviance of masked calls. To save time, no K above the truth plus one is tried."""
    result = ancplug.holdout(
        genotypes,
        k=range(1, true_k + 2),
        design=OneFoldOfEntries(),
        score="deviance",
        prior_copies=0,
        find_relatives=False,
        fitter="newton:tolerance=10,max_iterations=8",
        seed=seed,
        jobs=1,
        progress=False,
    )
    return int(result["holdout_k"][result["holdout_loss"].values[:, 0].argmin()])


def main(criterion, first_seed, count, *rows):
    print("| Data | Right | Too small | Too large |\n|---|---|---|---|")
    for row in rows or range(len(ROWS)):
        (name, simulate, ks, fsts), errors = ROWS[row], np.zeros(count, int)
        for number in range(count):
            k, fst = ks[number % len(ks)], fsts[number % len(fsts)]
            seed = first_seed + count * row + number
            genotypes = simulate(k, fst, seed)
            if criterion == "admixture":
                choice = admixture_choice(genotypes, k, seed)
            else:
                choice = our_choice(genotypes, seed)
            print(f"{name}: seed {seed}, FST {fst}, K {k}, chosen {choice}", file=sys.stderr)
            errors[number] = choice - k
        right, small, large = map(np.count_nonzero, (errors == 0, errors < 0, errors > 0))
        print(f"| {name} | {right} | {small} | {large} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
