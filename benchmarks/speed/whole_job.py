"""The job that users run, over a range of K, against one fastmixture2 run at each K."""

import re
from functools import cache

import pandas as pd

import ancplug as library
from benchmarks.speed.datasets import SIMULATED, bed, describe
from benchmarks.speed.peers import fastmixture, final_loglik, table
from benchmarks.speed.setting import fresh_folder
from benchmarks.speed.timing import Row, ancplug_command, run, versus

LARGEST_K = {"wolves": 8, "hapmap3": 8} | {n: SIMULATED[n]["k"] + 3 for n in ("medium", "standard")}
SEEDS = (0, 1, 2)


@cache
def _peer_fit(name, k, seed, cores):
    """Seconds and log-likelihood. A run is made once, however many cases use it."""
    command = fastmixture(name, k, fresh_folder("peer") / "fit", cores, "-s", seed)
    seconds, output = run(command, cores)
    return seconds, final_loglik(output)


def check(cores, name):
    ks = range(2, LARGEST_K[name] + 1)
    fits = [_peer_fit(name, k, SEEDS[0], cores) for k in ks]
    theirs = pd.DataFrame(fits, ks, ["seconds", "loglik"])
    # Only the wolves are small enough for the report to count.
    for report in (True, False) if name == "wolves" else (True,):
        command, folder = ancplug_command("check", bed(name), "-k", f"2-{ks[-1]}", report=report)
        command.remove("--quiet")
        ours, log = run(command, cores, log=True)
        forecast = re.search(r"should take about (.*?),", log)[1]
        chosen = library.provenance(library.load_result(folder))["check"]["k"]
        runs = table(folder, "fits")
        leads = (runs.groupby("k")["loglik"].max() - theirs["loglik"]).loc[:chosen]
        agreement = (
            f"{len(runs)} runs; log-likelihoods {leads.min():+.2f} to {leads.max():+.2f} at "
            f"K=2–{chosen}; forecast {forecast}"
        )
        work = f"check{'' if report else ' with no report'}, K=2–{ks[-1]}: {describe(name)}"
        seconds, agrees = theirs["seconds"].sum(), leads.min() >= -0.1
        yield versus(work, cores, ours, "fastmixture2", seconds, "1×", agreement, agrees)


def above(cores, extra):
    """Above the true K each seed has its own optimum, so no lead is taken as a disagreement."""
    k, fits = SIMULATED["medium"]["k"] + extra, []
    for seed in SEEDS:
        command, folder = ancplug_command("fit", bed("medium"), "-k", k, "--seed", seed)
        seconds, _ = run(command, cores)
        loglik = table(folder, "fits")["loglik"].item()
        fits.append((seconds, loglik, *_peer_fit("medium", k, seed, cores)))
    fits = pd.DataFrame(fits, columns=["ours", "our_loglik", "theirs", "their_loglik"])
    ours, theirs = fits["ours"].mean(), fits["theirs"].mean()
    leads = ", ".join(f"{lead:+.0f}" for lead in fits["our_loglik"] - fits["their_loglik"])
    yield Row(
        f"One fit, K={k}, {extra} above the truth: {describe('medium')}",
        cores,
        f"{ours:.2f} s",
        f"fastmixture2 {theirs:.2f} s",
        f"{theirs / ours:.1f}×",
        "4×",
        f"log-likelihoods {leads}",
    )
