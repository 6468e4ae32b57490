"""The IDs and labels of the samples in other programs' runs."""

import os
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from ancplug.checks.align.options import AlignOptions
from ancplug.errors import InputError
from ancplug.io.runs.collection import RunSet
from ancplug.io.runs.named_rows import STRUCTURE_NAME_LENGTH, refuse_misplaced, rows_by_id
from ancplug.io.runs.samples import read_fam
from ancplug.io.tables.labels import read_labels, refuse_ids
from ancplug.io.tables.sample_table import table_ids
from ancplug.io.tables.spellings import one_spelling
from ancplug.model.arrays import Array
from ancplug.model.genotypes import Samples

FAM_ADVICE = "Give the .fam that was fitted, or a list of the IDs in that order, with --fam (fam=)."


def described_samples(found: RunSet, options: AlignOptions) -> tuple[Samples, tuple[str, ...]]:
    """The samples in the order of the runs' rows, and notes on all that was read."""
    cut_names = options.fam is None and any(run.program == "STRUCTURE" for run in found.runs)
    if options.fam is not None:
        found = _with_fam(found, options.fam)
    samples, notes = found.samples, [*found.notes, found.fam_note]
    if options.labels is not None:
        if cut_names and found.named:
            samples = replace(samples, id=_whole_names(samples.id, options.labels))
        if not found.named:
            advice = f"{FAM_ADVICE} If the table of labels is in that order, give it to --fam too."
            refuse_ids(options.labels, len(samples.id), advice)
        known = samples if found.named else len(samples.id)
        label, how = read_labels(options.labels, known, options.label_column)
        samples = replace(samples, label=label)
        notes += how
    elif samples.label is not None:
        samples = replace(samples, label=one_spelling(samples.label, "The runs' labels", notes))
    if not found.named:
        notes.append(
            f"The runs name no samples, so row 1 is called S0, row 2 S1, and so on. {FAM_ADVICE}"
        )
    return samples, tuple(filter(None, notes))


def _with_fam(found: RunSet, path: str | os.PathLike[str]) -> RunSet:
    fam, own = read_fam(path), found.samples
    if len(fam.id) != len(own.id):
        raise InputError(
            f"{path} has {len(fam.id):,} samples, but the runs have {len(own.id):,} rows. "
            f"{FAM_ADVICE}"
        )
    order = np.arange(len(own.id))
    if found.named and not found.fam_note:
        if (rows := rows_by_id([own.id], fam.id)) is None:
            refuse_misplaced(own.id, fam.id, found.runs[0].name)
        else:
            order = np.argsort(rows)
    family = None if fam.family is None else fam.family[order]
    samples = replace(own, id=fam.id[order], family=family)
    note = f"The rows are the samples of {path}."
    return replace(found, samples=samples, named=True, fam_note=note)


def _whole_names(ids: Array, labels: object) -> Array:
    """STRUCTURE's cut names, as the table of labels spells them."""
    listed = table_ids(labels, "labels")
    if listed is None:
        return ids
    spellings, uses = defaultdict(set), Counter(ids)
    for name in listed:
        spellings[name[:STRUCTURE_NAME_LENGTH]].add(name)
    for name in ids:
        if len(name) == STRUCTURE_NAME_LENGTH and max(uses[name], len(spellings[name])) > 1:
            raise InputError(
                f"STRUCTURE cuts names to {STRUCTURE_NAME_LENGTH} characters, and {name!r} stands "
                f"for several samples, so the labels cannot be joined on it. {FAM_ADVICE}"
            )
    return np.array([next(iter(spellings[name]), name) for name in ids], object)
