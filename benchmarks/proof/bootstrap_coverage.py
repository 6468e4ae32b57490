"""Does the bootstrap's SD match the SD across fresh coalescent simulations with linkage?

    python benchmarks/proof/bootstrap_coverage.py

Two sources are sampled, with two populations that were founded from them at different times. The
exit status is 1 if the default blocks miss the SD by more than 15%.
"""

import argparse
import sys
from dataclasses import dataclass, replace

import msprime
import numpy as np

import ancplug
from ancplug.model.genotypes import Variants

SOURCE_SIZE, ADMIXED_SIZE, SPLIT_GENERATIONS = 300, 5_000, 150
ADMIXED = {"old": (80, 0.35), "recent": (20, 0.6)}
"""Generations since admixture, and the share that came from the first source."""
POPULATIONS = ("first", "second", *ADMIXED)
RECOMBINATION = 1e-8
TOLERANCE = 0.15


@dataclass(frozen=True)
class Study:
    contigs: int = 20
    length: int = 60_000_000
    mutation: float = 4e-9
    per_population: int = 15
    simulations: int = 40
    bootstrapped: int = 8
    replicates: int = 60
    seed: int = 1


def demography():
    history = msprime.Demography()
    for name in ("ancestor", *POPULATIONS):
        size = ADMIXED_SIZE if name in ADMIXED else SOURCE_SIZE
        history.add_population(name=name, initial_size=size)
    sources = ["first", "second"]
    for name, (time, share) in ADMIXED.items():
        history.add_admixture(time, derived=name, ancestral=sources, proportions=[share, 1 - share])
    history.add_population_split(SPLIT_GENERATIONS, derived=sources, ancestral="ancestor")
    history.sort_events()
    return history


def simulate(study, number):
    """Common variants on independent chromosomes, with no pruning for linkage."""
    seeds = np.random.default_rng([study.seed, number]).integers(1, 2**31, (study.contigs, 2))
    counts, positions, history = [], [], demography()
    for ancestry_seed, mutation_seed in seeds:
        trees = msprime.sim_ancestry(
            dict.fromkeys(POPULATIONS, study.per_population),
            demography=history,
            sequence_length=study.length,
            recombination_rate=RECOMBINATION,
            random_seed=ancestry_seed,
        )
        trees = msprime.sim_mutations(
            trees, study.mutation, model=msprime.BinaryMutationModel(), random_seed=mutation_seed
        )
        alleles = trees.genotype_matrix()
        common = np.abs(alleles.mean(1) - 0.5) < 0.45
        counts.append(alleles[common, ::2] + alleles[common, 1::2])
        positions.append(trees.sites_position[common].astype(np.int64) + 1)
    counted = np.vstack(counts)
    genotypes = ancplug.Genotypes.from_counts(counted, np.full_like(counted, 2))
    variants = replace(
        genotypes.variants,
        contig=np.repeat(np.arange(study.contigs), [len(p) for p in positions]),
        contig_names=tuple(str(contig + 1) for contig in range(study.contigs)),
        position=np.concatenate(positions),
    )
    return replace(genotypes, variants=variants)


def first_source(study, result, variable):
    """A variable at the first source's component, as admixed populations × samples."""
    component = result["ancestry_q"].values[: study.per_population].mean(0).argmax()
    return result[variable].values[:, component].reshape(len(POPULATIONS), -1)[2:]


def measure(study, designs):
    """Rows of design, population, SD ratio, bias, and coverage of the truth and the mean estimate.

    ``designs`` maps a name to a block size and whether the positions are known.
    """
    options = {"k": 2, "jobs": 1, "progress": False}
    estimates, results = [], {name: [] for name in designs}
    for number in range(study.simulations):
        genotypes = simulate(study, number)
        estimates.append(first_source(study, ancplug.fit(genotypes, **options), "ancestry_q"))
        unplaced = replace(genotypes, variants=Variants.numbered(genotypes.n_variants))
        for name, (blocks, placed) in designs.items() if number < study.bootstrapped else ():
            result = ancplug.resample(
                genotypes if placed else unplaced,
                blocks=blocks,
                replicates=study.replicates,
                fresh_starts=0,
                seed=number,
                **options,
            )
            names = ("resample_sd", "resample_lower", "resample_upper")
            results[name].append([first_source(study, result, variable) for variable in names])
    fresh_sd = np.sqrt(np.var(estimates, axis=0, ddof=1).mean(1))
    expected = np.mean(estimates, axis=(0, 2))
    for name, found in results.items():
        for p, (population, (_, share)) in enumerate(ADMIXED.items()):
            sd, lower, upper = np.array(found)[:, :, p].swapaxes(0, 1)
            covered = [((lower <= q) & (q <= upper)).mean() for q in (share, expected[p])]
            ratio = np.sqrt(np.mean(sd**2)) / fresh_sd[p]
            yield name, population, ratio, expected[p] - share, *covered


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in vars(Study()).items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=type(default), default=default)
    designs = {
        "default": (None, True),
        "default, no positions": (None, False),
        "5 Mb": ("5Mb", True),
        "single loci": (1, True),
    }
    rows = list(measure(Study(**vars(parser.parse_args())), designs))
    print("| Blocks | Admixture | SD ratio | Bias | Covers the true q | Covers the mean estimate |")
    print("|---|---|---|---|---|---|")
    for name, population, ratio, bias, true, mean in rows:
        age = f"{ADMIXED[population][0]} generations ago"
        print(f"| {name} | {age} | {ratio:.2f} | {bias:+.3f} | {true:.0%} | {mean:.0%} |")
    return any(abs(row[2] - 1) > TOLERANCE for row in rows if row[0].startswith("default"))


if __name__ == "__main__":
    sys.exit(main())
