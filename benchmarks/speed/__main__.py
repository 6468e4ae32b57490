"""Runs the speed and memory benchmarks, and prints a Markdown table."""

import argparse
import fnmatch
from dataclasses import astuple
from functools import partial

from benchmarks.speed import features, own, peers, whole_job

CASES = {
    **{f"check-{name}": partial(whole_job.check, name=name) for name in whole_job.LARGEST_K},
    **{f"above-{extra}": partial(whole_job.above, extra=extra) for extra in (1, 2, 3)},
    **{f"fit-{name}": partial(peers.fit, name=name) for name in peers.FITS},
    **{case.__name__: case for case in (peers.folds, peers.bootstrap, peers.pipeline, peers.align)},
    **{name: partial(peers.likelihoods, name=name) for name in peers.LOW_DEPTH},
    "features": features.features,
    "prune": peers.prune,
    "supervised": peers.supervised,
    "project": peers.project,
    **{name: partial(peers.scan, name=name) for name in ("scan", "scan-missing")},
    "scan-rare": peers.rare_scan,
    **{name: partial(own.in_process, case=name) for name in ("interfaces", "correlation")},
    **{
        c.__name__: c
        for c in (own.scaling, own.growth, own.start, own.report, own.memory, own.dozen, own.capped)
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument(
        "cases",
        nargs="*",
        help=f"Any of {', '.join(CASES)}, or a pattern such as 'check-*'. By default, all.",
    )
    parser.add_argument("--no-adamixture", action="store_true", help="Time fastmixture2 alone.")
    parser.add_argument("--cores", type=int, nargs="+", default=[1, 2])
    arguments = parser.parse_args()
    names = []
    for pattern in arguments.cases or ["*"]:
        names += fnmatch.filter(CASES, pattern) or parser.error(f"unknown case {pattern}")
    print("| Work | Cores | ancplug | Against | Ratio | Target | Agreement |")
    print("|---" * 7 + "|")
    for name in names:
        options = {"adamixture": not arguments.no_adamixture} if name.startswith("fit-") else {}
        for cores in arguments.cores:
            for row in CASES[name](cores, **options):
                print("|", " | ".join(map(str, astuple(row))), "|", flush=True)


main()
