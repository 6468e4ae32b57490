"""Bar plots of the best run at each K."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from ancplug.adapters.merging import own_result
from ancplug.errors import InputError
from ancplug.model.provenance import provenance
from ancplug.report.content import Figure
from ancplug.report.plots import style
from ancplug.report.plots.align import ROWS_A_FIGURE, _bars


def figures(result: xr.Dataset) -> list[Figure]:
    if "align" in provenance(result):  # Its bar plots show every mode, in matched colours.
        return []
    ks = result["fit_best_k"].values.tolist()
    caption = "Ancestry proportions of the best run. Components are numbered as in the .Q files"
    caption += ", and are not matched from K to K." if len(ks) > 1 else "."
    pages = [ks[start : start + ROWS_A_FIGURE] for start in range(0, len(ks), ROWS_A_FIGURE)]
    return [
        Figure(
            f"fit_bars_{number}" if number > 1 else "fit_bars",
            caption,
            partial(_draw, result, page),
            _size(result, page),
        )
        for number, page in enumerate(pages, 1)
    ]


def plot_ancestry(
    result: xr.Dataset, *, k: int | Iterable[int] | None = None, ax: Any = None
) -> Any:
    """Stacked bars of the best run's ancestry proportions, with samples grouped by label.

    Parameters
    ----------
    result
        The result of ``fit`` or ``check``.
    k
        The K to draw, a row each. By default, all that were fitted.
    ax
        The matplotlib Axes to draw on and return.
    """
    result = own_result(result)
    fitted = result["fit_best_k"].values.tolist()
    ks = fitted if k is None else list(k) if isinstance(k, Iterable) else [k]
    if not ks or not set(ks) <= set(fitted):
        raise InputError(f"Cannot draw K={k}. The result has K={', '.join(map(str, fitted))}.")
    return _draw(result, ks, style.axes(ax, _size(result, ks)))


def _size(result: xr.Dataset, ks: list[int]) -> tuple[float, float]:
    return 7.0, 0.9 + style.label_inches(result) + max(1.2, 0.62 * len(ks))


def _draw(result: xr.Dataset, ks: list[int], ax: Any) -> Any:
    best = dict(zip(result["fit_best_k"].values, result["fit_best_run"].values, strict=True))
    runs = result["fit_run"].values.tolist()
    qs = [result["fit_q"].values[runs.index(best[k]), :, :k] for k in ks]
    groups, colours = style.group_order(result, qs[-1]), style.ancestry_colours(max(ks))
    for row, q in enumerate(qs):
        extent = (0, len(q), row + 0.95, row + 0.05)
        ax.imshow(_bars(q[groups.order], colours), extent=extent, aspect="auto")
    ax.set(xlim=(0, len(groups.order)), ylim=(len(ks), 0))
    ax.set_yticks(np.arange(len(ks)) + 0.5, [f"K = {k}" for k in ks])
    ax.tick_params(axis="y", length=0)
    ax.spines[:].set_visible(False)
    style.label_groups(ax, groups)
    if not groups.names:
        ax.set_xlabel(f"{len(groups.order):,} samples, by main ancestry")
    style.ancestry_legend(ax, max(ks))
    return ax
