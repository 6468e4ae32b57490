"""Each everyday job, from the command line and from Python, beside one plain fit."""

import json
import sys

import numpy as np

import ancplug as library
from benchmarks.speed.datasets import SIMULATED, bed, describe
from benchmarks.speed.setting import fresh_folder
from benchmarks.speed.timing import Row, ancplug_command, run

SIZES = ("small", "patchy")
_PYTHON = """
import json, sys, time
import ancplug
name, data, reading, options = json.loads(sys.argv[1])
function, read = getattr(ancplug, name), ancplug.read_genotypes
start = time.perf_counter()
function(data if name == "plot" else read(data, **reading), **options)
print(time.perf_counter() - start)
"""


def _jobs(name):
    """By title: the function, its data, the options of reading, and its own."""
    folder, data, k = fresh_folder("features"), str(bed(name)), SIMULATED[name]["k"]
    fitted, panel = library.fit(data, k=k, progress=False), folder / "panel"
    library.write_report(fitted, panel, page=False)
    q, ids = fitted["ancestry_q"].values, fitted["sample_id"].values
    labels = [f"P{row.argmax()}" if row.max() > 0.9 else "-" for row in q]
    np.savetxt(folder / "labels.pop", labels, "%s")
    np.savetxt(folder / "haploid.txt", ids[::2], "%s")
    (folder / "runs").mkdir()
    np.savetxt(folder / f"runs/run.{k}.Q", q, "%.6f")
    brief = {"k": k, "runs": 2, "replicates": 20, "fresh_starts": 1}
    return {
        "fit": ("fit", data, {}, {"k": k}),
        "fit --supervised": ("fit", data, {}, {"supervised": str(folder / "labels.pop")}),
        "fit --prune": ("fit", data, {"prune": 0.1}, {"k": k}),
        "fit --haploid": ("fit", _homozygous(name), {"haploid": f"{folder}/haploid.txt"}, {"k": k}),
        "project": ("project", data, {}, {"reference": str(panel)}),
        "holdout": ("holdout", data, {}, {"k": f"2-{k + 1}"}),
        "A brief check": ("check", data, {}, brief),
        "The same --from-runs": ("check", data, {}, brief | {"from_runs": str(folder / "runs")}),
        "plot": ("plot", str(panel), {}, {"out": str(folder / "bars.pdf")}),
    }


def _homozygous(name):
    """A copy of the data in which every second sample has one allele, stored twice."""
    counted, copies = library.read_genotypes(bed(name)).counts()
    drawn = np.random.default_rng(0).random(counted[:, ::2].shape, np.float32) * 2
    counted[:, ::2] = 2 * (drawn < counted[:, ::2])
    prefix = fresh_folder("homozygous") / name
    library.write_bed(library.Genotypes.from_counts(counted, copies), prefix)
    return str(prefix)


def features(cores):
    for name in SIZES:
        for title, job in _jobs(name).items():
            function, data, reading, options = job
            flags = [f"--{o.replace('_', '-')}={v}" for o, v in (reading | options).items()]
            flags = [flag.replace("--k=", "-k") for flag in flags]
            command = [sys.executable, "-m", "ancplug", function, data, *flags]
            if function != "plot":
                command, _ = ancplug_command(function, data, *flags)
            seconds, _ = run(command, cores)
            _, printed = run([sys.executable, "-c", _PYTHON, json.dumps(job)], cores)
            python = f"from Python, once imported, {float(printed):.2f} s"
            yield Row(f"{title}: {describe(name)}", cores, f"{seconds:.2f} s", python, "", "")
