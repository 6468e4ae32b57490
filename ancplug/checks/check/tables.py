"""The comparison of the values of K, overall and for each group."""

from typing import Any

import pandas as pd
import xarray as xr

from ancplug.model.provenance import provenance

TYPES = {
    "residual_axis": "float64",
    "poorly_fitted_groups": "Int64",
    "runs_agree": "boolean",
    "residual_pattern": "boolean",
    "residuals_flat": "boolean",
}
HEADINGS = (
    "K",
    "Held-out loss",
    "As good as best",
    "Runs",
    "Solutions",
    "Structure left",
    "Poorly fitted groups",
)
LEGEND = (
    "A K with a lower loss predicts held-out genotypes better. The best may be a neighbouring K "
    "that was only scored. The structure left in the residuals is a multiple of what chance gives, "
    "so 1 or less means none. In a poorly fitted group, the members are more alike than the model "
    "allows."
)


def tables(result: xr.Dataset) -> dict[str, pd.DataFrame]:
    record = provenance(result)["check"]
    frames = {
        name: pd.DataFrame(record[name]) for name in ("by_k", "by_k_groups") if name in record
    }
    return {
        name: frame.astype({column: TYPES[column] for column in frame if column in TYPES})
        for name, frame in frames.items()
    }


def opening_table(result: xr.Dataset) -> list[tuple[str, ...]]:
    """The headings and rows that open a report, as text. Only ``check`` has any."""
    rows = provenance(result).get("check", {}).get("by_k")
    return [HEADINGS, *map(_cells, rows)] if rows else []


def _cells(row: dict[str, Any]) -> tuple[str, ...]:
    judged = row["residual_axis"] is not None
    return (
        str(row["k"]),
        f"{row['loss']:.5f}",
        "yes" if row["tied"] else "no",
        str(row["runs"]),
        str(row["modes"]),
        f"{row['residual_axis']:.1f}" if judged else "–",
        str(row["poorly_fitted_groups"]) if judged else "–",
    )
