"""Plants each fault in simulated data, and counts how often the default report names it."""

import argparse
from collections import Counter
from functools import partial

from loky import get_reusable_executor

import ancplug
from ancplug.numerics.block_means import TIE_ERRORS
from benchmarks.proof import ancestry_faults, logistic_faults

FIRST_SEED = 1_000
"""The findings' thresholds were set on seeds below this."""
ANCESTRY = ancestry_faults.UNSEEN_IN_RESIDUALS + ancestry_faults.SCENARIOS


def ancestry_report(make, seed, **options):
    genotypes, k = make(seed)
    return ancplug.check(genotypes, k=k, seed=seed, jobs=1, progress=False, **options)


def kinds_by_question(result):
    return {
        question: {finding.kind for finding in answer.findings}
        for question, answer in ancplug.findings(result).items()
    }


def is_named(result, expected):
    return any(kinds & set(expected) for kinds in kinds_by_question(result).values())


def true_k_ties(result):
    """Whether no other K, of K = 1 and the two neighbours, predicts clearly better."""
    gain, error = -result["holdout_difference"][:, 0], result["holdout_difference_se"][:, 0]
    return bool((gain <= TIE_ERRORS * error).all())


def row(name, size, expected, run, data_sets):
    results = map(run, range(FIRST_SEED, FIRST_SEED + data_sets))
    if expected:
        named = [is_named(result, expected) for result in results]
        return f"| {name} | {size} | named in {sum(named)} of {len(named)} |"
    raised, count, ties = Counter(), 0, []
    for result in results:
        raised.update({q: bool(kinds) for q, kinds in kinds_by_question(result).items()})
        count += 1
        ties += [true_k_ties(result)] if "holdout_k" in result else []
    findings = ", ".join(f"{question} {times}" for question, times in raised.items())
    true_k = f"; true K tied in {sum(ties)}" if ties else ""
    return f"| {name} | {size} | of {count}, a finding in: {findings}{true_k} |"


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.proof.faults", description=__doc__)
    parser.add_argument("--ancestry", type=int, default=20, help="Data sets a scenario.")
    parser.add_argument("--logistic", type=int, default=100, help="Data sets a scenario.")
    arguments = parser.parse_args()
    print("| Planted | Size | Result |\n|---|---|---|")
    ancestry = [(*s[:3], partial(ancestry_report, s[3]), arguments.ancestry) for s in ANCESTRY]
    logistic = [(*scenario, arguments.logistic) for scenario in logistic_faults.SCENARIOS]
    pool = get_reusable_executor()
    for line in [pool.submit(row, *scenario) for scenario in ancestry + logistic if scenario[-1]]:
        print(line.result(), flush=True)


if __name__ == "__main__":
    main()
