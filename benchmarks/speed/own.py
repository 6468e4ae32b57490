"""ancplug against itself: cores, growth, start-up, the report, interfaces and memory."""

import json
import resource
import subprocess
import sys
import time

import psutil

from ancplug import load_result
from benchmarks.speed.datasets import SIMULATED, bed, describe, trait
from benchmarks.speed.setting import environment, fresh_folder, reference
from benchmarks.speed.timing import Row, ancplug, ancplug_command, best, pinned, run

MB = 1e6


def _cost(work, cores, seconds, name, base, target):
    times = f"{seconds:.2f} s", f"{name} {base:.2f} s"
    return Row(work, cores, *times, f"{seconds / base:.2f}× the time", target)


def _commands(name):
    """Each command that reads genotypes, on one data set."""
    k, (pheno, covar) = SIMULATED[name]["k"], trait(name)
    return {
        "fit": ("fit", bed(name), "-k", k),
        "residual": ("residual", bed(name), "-k", k, "--runs", 1),
        "holdout": ("holdout", bed(name), "-k", k, "--folds", 2),
        "resample": ("resample", bed(name), "-k", k, "--runs", 1, "--replicates", 4),
        "calibrate": ("calibrate", bed(name), "--pheno", pheno, "--covar", covar),
    }


def scaling(cores):
    if cores > 1:
        arguments = ("fit", bed("wolves"), "-k", "2-8", "--runs", 10)
        one, many = ancplug(1, *arguments)[0], ancplug(cores, *arguments)[0]
        times = f"{many:.2f} s", f"one core {one:.2f} s"
        yield Row("70 fits: wolves", cores, *times, f"{one / many:.2f}×", "1.8×")


def growth(cores):
    for small, large, axis in (("narrow", "wide", "variants"), ("short", "tall", "samples")):
        for command in ("fit", "calibrate"):
            base, seconds = (ancplug(cores, *_commands(n)[command])[0] for n in (small, large))
            work = f"{command}, ten times the {axis}: {large}"
            yield _cost(work, cores, seconds, small, base, "at most 12×")


def start(cores):
    for name, arguments in {
        "import ancplug": ["-c", "import ancplug"],
        "ancplug --help": ["-m", "ancplug", "--help"],
    }.items():
        seconds, _ = best([sys.executable, *arguments], cores)
        yield Row(name, cores, f"{seconds:.2f} s", "", "", "under 0.3 s")


def report(cores):
    penncath = [reference(f"penncath/penncath{end}") for end in ("_lite", ".pheno", ".covar")]
    for work, arguments in {
        "align: capeverde": ("align", reference("runs/capeverde/capeverde.zip")),
        "calibrate: PennCATH": (
            "calibrate",
            penncath[0],
            "--pheno",
            penncath[1],
            "--covar",
            penncath[2],
        ),
        "residual: tall": _commands("tall")["residual"],
    }.items():
        bare, whole = (ancplug(cores, *arguments, report=page)[0] for page in (False, True))
        yield _cost(f"With its report, {work}", cores, whole, "without", bare, "")


def in_process(cores, case):
    _, output = run([sys.executable, "-m", "benchmarks.speed.in_process", case], cores)
    for line in output.splitlines():
        work, seconds, name, base, target = json.loads(line)
        yield _cost(work, cores, seconds, name, base, target)


def _peak(command, cores):
    """The most memory that a process and its workers hold together, with shared pages once."""
    process, peak = psutil.Popen(pinned(command, cores), env=environment(cores)), 0
    while process.poll() is None:
        try:
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        except psutil.Error:
            continue
        time.sleep(0.05)
    if process.returncode:
        raise SystemExit(f"{command} failed.")
    return peak


def memory(cores):
    plan = {"tall": ("fit", "holdout", "resample", "residual"), "wide": ("fit", "residual")}
    for name, commands in (plan | {"scan-small": ["calibrate"], "scan": ["calibrate"]}).items():
        for command in commands:
            yield _footprint(name, _commands(name)[command], cores)


def dozen(cores):
    """A small file with millions of variants, whose results are far larger than it is."""
    scan = ("calibrate", bed("dozen"), "--pheno", trait("dozen")[0])
    for arguments in (scan, ("check", bed("dozen"), "-k", "2-3")):
        yield _footprint("dozen", arguments, cores)


def _footprint(name, arguments, cores):
    command, out = ancplug_command(*arguments)
    peak = _peak(command, cores)
    cells = SIMULATED[name]["samples"] * SIMULATED[name]["variants"]
    limit = f"at most {(cells + 500 * MB + load_result(out).nbytes) / MB:.0f} MB"
    written = sum(path.stat().st_size for path in out.rglob("*"))
    work = f"Peak memory, {arguments[0]}: {describe(name)}"
    return Row(work, cores, f"{peak / MB:.0f} MB", "", "", limit, f"writes {written / MB:.0f} MB")


def capped(cores):
    """RLIMIT_DATA caps all memory but mapped files, which the system pages in and out."""
    cap, commands = int(700 * MB), _commands("huge")
    q = fresh_folder("capped") / "fit.Q"
    commands["residual"] = ("residual", bed("huge"), "--q", q)
    for name in ("fit", "residual", "calibrate"):
        command, out = ancplug_command(*commands[name])
        began = time.perf_counter()
        subprocess.run(
            pinned(command, cores),
            env=environment(1),
            check=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap, cap)),
        )
        seconds = time.perf_counter() - began
        if name == "fit":
            (out / "K3.Q").rename(q)
        work = f"{name} under a {cap / MB:.0f} MB cap: {describe('huge')}"
        yield Row(work, cores, f"{seconds:.1f} s", "", "", "finishes")
