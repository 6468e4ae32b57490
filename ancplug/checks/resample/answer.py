"""Do estimates survive resampling?"""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from ancplug.checks.diagnostics import Record
from ancplug.checks.resample import design, variables
from ancplug.checks.resample.fates import FATES, MATCH, MERGES, RECURS, SPLITS, UNMATCHED
from ancplug.checks.resample.summary import replicates_for_interval
from ancplug.checks.supervised.variables import HELD_AT
from ancplug.checks.variables import LABEL, SAMPLE_ID, Q
from ancplug.model.arrays import Array
from ancplug.model.blocks import FEWEST_BLOCKS, too_few_blocks
from ancplug.model.diagnostic import Finding
from ancplug.model.provenance import provenance
from ancplug.presentation.content import Answer
from ancplug.presentation.wording import NAMED, counted, joined

WIDE = 0.3
FEW_CALLS, JUMPS = 0.25, 2.5
"""A wide interval is a finding if the sample has under this share of the median's calls, or if
refits move it this many times as far as the noise in its calls would."""
FEWEST_PER_COMPONENT = 8
"""With fewer samples for each component, one sample can take a component in a draw, or lose it."""
LOST_SHARE = 0.3
"""A component is unstable if more than this share of the fresh starts do not find it."""
BEYOND_NOISE, NO_MATCH = 4, 0.88
"""A component is lost if its match leaves this many times the variance unexplained that noise
would, or this share of it."""
NOISY = 0.05
"""With this share of noise in Q, a sample's jumps between components are no sign of a fault."""
SMALL_MATTER = 0.01
MOVED = 0.05
ONE_COMPONENT = "At K = 1 every proportion is 1, so resampling cannot move it."


def answer(result: xr.Dataset) -> Answer:
    record = provenance(result)["resample"]
    width = variables.UPPER.of(result) - variables.LOWER.of(result)
    if HELD_AT.is_in(result) and (estimated := HELD_AT.of(result) < 0).any():
        width = width[estimated]
    values = {
        "replicates": record["replicates"],
        "interval": record["interval"],
        "median_width": float(np.median(width.max(1))),
        "largest_width": float(width.max()),
        "unconverged": int((~variables.CONVERGED.of(result)).sum()),
    }
    if record["draws_variants"]:
        values |= {name: record[name] for name in ("blocks", "block_definition")}
    rules = (_unstable_components, _wide_intervals, _few_blocks, _unconverged, _moved_start)
    said = _sentences(result, record, values)
    return Answer(
        question="Do estimates survive resampling?",
        headline=" ".join([*said, *_too_few_replicates(record)]),
        brief=_brief(result, record, values),
        results=" ".join(said),
        coverage="partial" if record["interval"] == "range" else "whole",
        findings=tuple(finding for rule in rules for finding in rule(result, record)),
        design=design.describe(result, record),
        limit=design.limit(record),
        method=design.method(record),
        values=values,
    )


def _brief(result: xr.Dataset, record: Record, values: Record) -> str:
    if record["k"] == 1:
        return ONE_COMPONENT
    points = max(1, round(50 * values["median_width"]))
    known = f"A typical sample's ancestry is known to about ±{counted(points, 'percentage point')}"
    if record["interval"] == "range":
        known += f", going by only {counted(record['replicates'], 'replicate')}"
    if not variables.FATE.is_in(result):
        return f"{known}."
    if lost := int((_lost_share(result, record) > LOST_SHARE).sum()):
        return f"{known}, but resampling often loses {counted(lost, 'component')}."
    if (variables.FATE.of(result) == RECURS).all():
        return f"{known}, and every component recurs."
    return f"{known}."


def _sentences(result: xr.Dataset, record: Record, values: Record) -> list[str]:
    if record["k"] == 1:
        return [ONE_COMPONENT]
    sentences = [
        f"At K = {record['k']}, a typical sample's least certain proportion has a "
        f"{design.interval_name(record)} of {100 * values['median_width']:.1f} percentage points "
        f"from end to end, over {record['replicates']:,} bootstrap replicates. The widest in any "
        f"sample is {100 * values['largest_width']:.1f} points."
    ]
    if variables.FATE.is_in(result):
        always = int((variables.FATE.of(result) == RECURS).all(0).sum())
        share = "All" if always == record["k"] else f"{always} of"
        sentences.append(
            f"{share} {record['k']} components were found again whenever resampled data were "
            f"fitted from scratch ({counted(record['fresh_starts'], 'fit')})."
        )
        if always < record["k"] and not _lost_share(result, record).any():
            sentences.append("With so few samples or variants, that is no sign of a fault.")
    if values["median_width"] > WIDE:
        sentences.append("At this K, the data say little about any one sample.")
    return sentences


def _too_few_replicates(record: Record) -> Iterator[str]:
    if record["interval"] == "range" and record["k"] > 1:
        yield (
            f"The range is not a confidence interval: a {100 * record['level']:g}% interval "
            f"needs {replicates_for_interval(record['level']):,} replicates."
        )


def _noise_share(result: xr.Dataset) -> float:
    """Of the best determined component's variance, since a needless one is mostly noise."""
    noise = np.median(np.nan_to_num(variables.SE.of(result)), 0) ** 2
    return float((noise / (Q.of(result).var(0) + 1e-12)).min())


def _few_samples(result: xr.Dataset) -> bool:
    samples, k = Q.of(result).shape
    return bool(samples < FEWEST_PER_COMPONENT * k)


def _lost_share(result: xr.Dataset, record: Record) -> Array:
    """The share of fresh starts that lose each component by more than noise explains."""
    if not variables.FATE.is_in(result):
        return np.zeros(record["k"])
    lost = variables.FATE.of(result) != RECURS
    if variables.SE.is_in(result):
        unexplained = 1 - np.maximum(variables.CORRELATION.of(result), 0) ** 2
        lost &= unexplained > min(BEYOND_NOISE * _noise_share(result), NO_MATCH)
        if record["draws_samples"] and _few_samples(result):
            lost[:] = False
    share: Array = lost.mean(0)
    return share


def _unstable_components(result: xr.Dataset, record: Record) -> Iterator[Finding]:
    lost = _lost_share(result, record)
    unstable = np.flatnonzero(lost > LOST_SHARE).tolist()
    if not variables.SE.is_in(result):  # Results of version 0.1.0 have a finding for each.
        for j in sorted(unstable, key=lambda j: -lost[j]):
            yield _unstable_finding(result, [j], lost)
    elif unstable:
        match = np.median(variables.CORRELATION.of(result), 0)
        yield _unstable_finding(result, sorted(unstable, key=lambda j: (-lost[j], match[j])), lost)


def _unstable_finding(result: xr.Dataset, unstable: list[int], lost: Array) -> Finding:
    """Led by the first, since a needless component unsettles those that it draws on."""
    fates, match = variables.FATE.of(result), np.median(variables.CORRELATION.of(result), 0)
    j, *others = unstable
    counts = {fate: int((fates[:, j] == fate).sum()) for fate in FATES}
    partners = sorted({int(p) + 1 for p in variables.PARTNER.of(result)[:, j] if p >= 0})
    phrases = {
        SPLITS: "split in two",
        MERGES: f"merged with component {' or '.join(map(str, partners))}",
        UNMATCHED: "could not be matched",
    }
    happened = [f"{words} in {counts[fate]}" for fate, words in phrases.items() if counts[fate]]
    names = [f"component {each + 1}" for each in unstable]
    text = (
        f"Component {j + 1}, {_carriers(result, j)}, recurred in {counts[RECURS]} of "
        f"{counted(len(fates), 'fit')} of resampled data from scratch: it {joined(happened)}. Its "
        f"median correlation with its match is {match[j]:.2f}, where {MATCH} counts as "
        "recurring."
    )
    if others:
        text += f" Those fits also often lose {joined(names[1:])}."
    return Finding(
        "unstable_component",
        text,
        advice="Do not read it as a population yet. Compare the modes of independent runs, and "
        "look for relatives among its carriers.",
        subjects=tuple(names),
        values={"ancestry": j + 1, **counts, "partners": partners, "match": float(match[j])},
        size=min(1.0, float(lost[unstable] @ Q.of(result)[:, unstable].mean(0))),
    )


def _carriers(result: xr.Dataset, j: int) -> str:
    q = Q.of(result)[:, j]
    if LABEL.is_in(result) and (q > 0.5).sum() >= NAMED:
        labels, group = np.unique(LABEL.of(result).astype(str), return_inverse=True)
        mass = np.bincount(group, q) / q.sum()
        if mass.max() > 0.5 and labels[mass.argmax()]:
            return f"found mostly in {labels[mass.argmax()]}"
    top = np.argsort(-q, kind="stable")[: np.clip((q > 0.5).sum(), 1, NAMED)]
    return f"highest in {joined(SAMPLE_ID.of(result)[top].tolist())}"


def _stands_out(result: xr.Dataset, record: Record) -> Array:
    """Whether each sample is uncertain for a reason that the others do not share."""
    calls = variables.SAMPLE_CALLS.of(result)
    few_calls: Array = calls < FEW_CALLS * np.median(calls)
    unstable = (_lost_share(result, record) > LOST_SHARE).any()
    if record["draws_samples"] or unstable or _few_samples(result) or _noise_share(result) > NOISY:
        return few_calls
    jumps: Array = variables.SD.of(result).max(1) > JUMPS * variables.SE.of(result).max(1)
    return few_calls | jumps


def _wide_intervals(result: xr.Dataset, record: Record) -> Iterator[Finding]:
    lower, upper = variables.LOWER.of(result), variables.UPPER.of(result)
    width, ids = upper - lower, SAMPLE_ID.of(result)
    widest = np.where(np.isnan(variables.SD.of(result)[:, 0]), 0, width.max(1))
    if variables.SE.is_in(result):
        widest *= _stands_out(result, record)
    elif record["draws_samples"]:
        widest *= widest > min(JUMPS * np.median(widest), 0.8)
    wide = np.argsort(-widest, kind="stable")[: (widest > WIDE).sum()]
    if not len(wide):
        return
    examples = [
        f"{ids[i]} (component {j + 1}: {Q.of(result)[i, j]:.2f}, "
        f"from {lower[i, j]:.2f} to {upper[i, j]:.2f})"
        for i, j in zip(wide[:NAMED], width[wide[:NAMED]].argmax(1), strict=True)
    ]
    yield Finding(
        "wide_interval",
        f"The {design.interval_name(record)} is wider than {WIDE:.2f} for {len(wide):,} of "
        f"{counted(len(ids), 'sample')}, led by {joined(examples)}.",
        advice="Quote these proportions with their intervals. Such a sample has few calls, or "
        "moves between components that are alike.",
        subjects=tuple(ids[wide].tolist()),
        values={"samples": len(wide), "largest_width": float(widest.max())},
        size=float(widest[wide].sum() / len(ids)),
        about="samples",
    )


def _few_blocks(result: xr.Dataset, record: Record) -> Iterator[Finding]:
    blocks, ids = variables.SAMPLE_BLOCKS.of(result), SAMPLE_ID.of(result)
    unknown = np.isnan(variables.SD.of(result)[:, 0])
    if record["k"] == 1:
        return
    if record["draws_variants"] and too_few_blocks(record["blocks"], record["effective_blocks"]):
        yield Finding(
            "few_blocks",
            f"The {record['blocks']:,} blocks are worth {record['effective_blocks']:.0f} of "
            "equal size. With so few, SDs and intervals are noisy.",
            advice="Leave out --blocks and --block-variants, so that the blocks suit the data.",
            values={name: record[name] for name in ("blocks", "effective_blocks")},
            size=SMALL_MATTER,
        )
    # Where every sample has few calls, the headline says so, and none is singled out.
    fewest = min(FEWEST_BLOCKS, record["blocks"] / 2, FEW_CALLS * np.median(blocks))
    sparse = unknown | (blocks < fewest)
    if sparse.any():
        worst = np.argsort(blocks, kind="stable")[: sparse.sum()]
        examples = [f"{ids[i]} ({counted(int(blocks[i]), 'block')})" for i in worst[:NAMED]]
        yield Finding(
            "sparse_sample",
            f"The calls of {counted(len(worst), 'sample')} lie in too few blocks for resampling "
            f"to show their uncertainty, led by {joined(examples)}.",
            advice="Leave these samples out, or treat their proportions as unknown.",
            subjects=tuple(ids[worst].tolist()),
            values={"samples": len(worst), "without_sd": int(unknown.sum())},
            size=len(worst) / len(ids),
            explains=("wide_interval",),
            about="samples",
        )


def _unconverged(result: xr.Dataset, record: Record) -> Iterator[Finding]:
    stopped = np.flatnonzero(~variables.CONVERGED.of(result))
    fresh = int((~variables.FRESH_CONVERGED.of(result)).sum()) if record["fresh_starts"] else 0
    parts = {
        "the fit to the full data": not record["converged"],
        f"{len(stopped):,} of {record['replicates']:,} replicates": len(stopped),
        f"{fresh:,} of {counted(record['fresh_starts'], 'fresh start')}": fresh,
    }
    if affected := [words for words, count in parts.items() if count]:
        yield Finding(
            "unconverged_replicates",
            f"Convergence was not reached by {joined(affected)}. Such fits stay in the "
            "summaries, and a replicate that stops near its start makes intervals too narrow.",
            advice="Allow more iterations, as in --fitter newton:max_iterations=5000.",
            subjects=tuple(f"replicate {number + 1}" for number in stopped),
            values={"replicates": len(stopped), "fresh_starts": fresh},
            size=max(SMALL_MATTER, 0.1 * len(stopped) / record["replicates"]),
        )


def _moved_start(result: xr.Dataset, record: Record) -> Iterator[Finding]:
    if not variables.GIVEN_Q.is_in(result):
        return
    shift, ids = design.shift_from_given(result), SAMPLE_ID.of(result)
    moved = np.argsort(-shift, kind="stable")[: (shift > MOVED).sum()]
    if len(moved):
        yield Finding(
            "start_moved",
            f"The Q given is not a maximum of the likelihood for these genotypes: refitting moved "
            f"{counted(len(moved), 'sample')} by more than {MOVED}, and {ids[moved[0]]} by "
            f"{shift.max():.2f}. The estimates and intervals here are those of the refit.",
            advice="Check that Q was made from these genotypes, in this sample order. A program "
            "with a prior or another loss, or one that stopped early, also differs.",
            subjects=tuple(ids[moved].tolist()),
            values={"samples": len(moved), "largest_shift": float(shift.max())},
            size=float(shift.mean()),
            about="samples",
        )
