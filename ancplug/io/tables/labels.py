"""Population labels from a sample table."""

from collections.abc import Callable

import numpy as np

from ancplug.errors import InputError
from ancplug.io.genotypes.plink import FAM_COLUMNS
from ancplug.io.tables.cell_values import is_measured, is_missing, is_number
from ancplug.io.tables.matched_table import SampleTable
from ancplug.io.tables.sample_table import read_sample_table
from ancplug.io.tables.spellings import one_spelling
from ancplug.io.tables.table_layout import LABEL_NAMES, plain_name
from ancplug.model.arrays import Array
from ancplug.model.genotypes import Samples
from ancplug.model.naming import examples

# "NA" is kept, since it can be North America.
_NO_LABEL = ("-", ".", "#N/A")


def read_labels(
    source: object, samples: Samples | int, column: str | int | None = None
) -> tuple[Array, tuple[str, ...]]:
    """One label a sample, ``""`` for none, and notes on the reading.

    Give a count for ``samples`` if they have no IDs, as in Q files; rows are then taken in order.
    """
    if isinstance(samples, Samples):
        table = read_sample_table(source, samples, "labels")
    else:
        table = read_sample_table(source, Samples.numbered(samples), "labels", ids="ignored")
    chosen = _label_column(table) if column is None else table.find(column)
    labels = table.text(chosen)
    labels[np.isin(labels, _NO_LABEL)] = ""
    notes = list(table.notes)
    labels = one_spelling(labels, table.name, notes)
    groups = [label for label in labels if label]
    note = f"Labels come from {table.title(chosen)}: {len(set(groups)):,} ({examples(groups)})."
    if unlabelled := len(labels) - len(groups):
        note += f" Samples with no label ({unlabelled:,}) stay in the analysis."
    return labels, (*notes, note)


def refuse_ids(source: object, count: int, advice: str) -> None:
    """For runs that name no samples. Labels beside IDs may be in any order, except in a .fam."""
    table = read_sample_table(source, Samples.numbered(count), "labels", ids="ignored")
    if table.join.columns and len(table.header) > 1 and tuple(table.header) != FAM_COLUMNS:
        raise InputError(
            "The labels have IDs, but the runs name no samples, so the two cannot be joined. "
            f"{advice}"
        )


def _label_column(table: SampleTable) -> int:
    columns, names = table.value_columns, [plain_name(name) for name in table.header]
    for name in LABEL_NAMES:
        if name in names:
            return names.index(name)
    if tuple(table.header) == FAM_COLUMNS or (not columns and len(names) > 1):
        return names.index("fid") if "fid" in names else 0
    if len(names) == 1:
        return 0
    words = [column for column in columns if not _mostly(is_number, table, column)]
    for candidates in (columns, words):
        if len(candidates) == 1 and not _mostly(is_measured, table, candidates[0]):
            return candidates[0]
    raise InputError(
        f"{table.name}: cannot tell which column holds the labels: {table.listing(columns)}. "
        "Choose one with --label-column (label_column= in read_genotypes)."
    )


def _mostly(holds: Callable[[str], bool], table: SampleTable, column: int) -> bool:
    known = {cell for cell in table.body.cells[:, column] if not is_missing(cell)}
    return sum(map(holds, known)) >= 0.75 * len(known)
