"""Draws the bars, with regions above them and panels beneath, and saves the figure."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from ancplug.checks import bars
from ancplug.checks.align.workflow import align
from ancplug.checks.options import with_keywords
from ancplug.checks.project import variables as projected
from ancplug.checks.resample import variables as resampled
from ancplug.checks.resample.plots import draw_intervals
from ancplug.checks.shown import component_names, main_k, shown_qs
from ancplug.checks.stored import plain_result
from ancplug.checks.variables import FAMILY_ID, LABEL, SAMPLE_ID, Q
from ancplug.errors import InputError
from ancplug.io.results.store import load_result
from ancplug.io.tables.labels import read_labels, refuse_ids
from ancplug.model.arrays import Array
from ancplug.model.genotypes import Samples
from ancplug.model.provenance import provenance
from ancplug.presentation import style
from ancplug.report.figure import choices
from ancplug.report.figure.fit_map import draw_fit_map
from ancplug.report.figure.options import PlotOptions
from ancplug.report.figures import STYLE

_UNDATED = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}, ".png": {}}
"""Each format's metadata, with which the same result gives the same file."""
_WIDTH, _ROW_INCHES, _STRIP_INCHES, _MAP_INCHES = 7.0, 0.6, 0.35, 0.18
_RULE = "#BBBBBB"


@with_keywords(PlotOptions)
def plot(result: xr.Dataset | str | os.PathLike[str], options: PlotOptions) -> Any:
    """Draw the ancestry bar plot for a paper. Every row is a real run, drawn as vectors.

    Parameters
    ----------
    result
        The result of ``fit``, ``align``, ``resample``, ``residual``, ``project`` or ``check``, or
        the folder that holds it.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which is also saved if ``out`` is given. Without ``out``, it is pyplot's.

    Raises
    ------
    InputError
        If the result does not hold what is to be drawn, or an option cannot be read.

    Examples
    --------
    >>> import ancplug
    >>> runs = [[[0.9, 0.1], [0.2, 0.8], [0.7, 0.3]]]
    >>> figure = ancplug.plot(ancplug.align(runs, labels=["a", "b", "a"]), order=["b", "a"])
    >>> [name.get_text() for name in figure.axes[0].get_xticklabels()]
    ['b', 'a']
    """
    from matplotlib.style import context

    out = None if options.out is None else Path(options.out)
    if out and out.suffix.lower() not in _UNDATED:
        raise InputError(f"Cannot tell the format of {out}. End its name in .pdf, .svg or .png.")
    result = plain_result(result if isinstance(result, xr.Dataset) else load_result(result))
    if "align" not in provenance(result) and len(shown_qs(result)) > 1:
        # A fit numbers its components anew at each K, so colours would jump from row to row.
        result = align(result)
    with context(STYLE):
        figure = _draw(result, options)
        if out:
            out.parent.mkdir(parents=True, exist_ok=True)
            figure.savefig(out, dpi=options.dpi, metadata=_UNDATED[out.suffix.lower()])
    return figure


def _labelled(result: xr.Dataset, options: PlotOptions) -> xr.Dataset:
    if options.labels is None:
        return result
    ids = SAMPLE_ID.of(result)
    family = FAMILY_ID.of(result) if FAMILY_ID.is_in(result) else None
    samples = Samples(ids, np.arange(len(ids)), len(ids), family)
    unnamed = np.array_equal(ids, Samples.numbered(len(ids)).id) and "fit" not in provenance(result)
    if unnamed:
        advice = "Run align again with --fam (fam=), or give one label a row in the runs' order."
        refuse_ids(options.labels, len(ids), advice)
    labels, _ = read_labels(options.labels, len(ids) if unnamed else samples, options.label_column)
    return result.assign({LABEL.name: (LABEL.dimensions, labels)})


def _draw(checked: xr.Dataset, options: PlotOptions) -> Any:
    result = _labelled(checked, options)
    ks = choices.chosen_ks(result, options)
    qs, titles = choices.chosen_rows(result, ks, options.modes)
    groups, names, regions = choices.arranged(result, options)
    heights = {"bars": max(1.2, _ROW_INCHES * len(qs))}
    largest = max(ks)
    if options.intervals:
        bounds = _interval_bounds(result)
        heights["intervals"] = _STRIP_INCHES * main_k(result)
        largest = max(largest, main_k(result))
    if options.fit_map:
        heights["fit"] = _MAP_INCHES * len(ks)
    colours = choices.chosen_colours(options.colors, largest)

    text_inches = style.name_inches(names) if names else bars.label_inches(result)
    height = sum(heights.values()) + text_inches + (0.9 if regions else 0.6)
    figure = _new_figure(options, (_WIDTH, min(height, choices.MOST_INCHES)))
    axes = figure.subplot_mosaic([[name] for name in heights], height_ratios=[*heights.values()])
    bars.draw_bars(axes["bars"], [q[groups.order] for q in qs], titles, colours)
    if options.intervals:
        ax = style.axes(axes["intervals"])
        draw_intervals(ax, Q.of(result), bounds, list(range(main_k(result))), groups, colours)
        ax.set_ylabel(f"Intervals at K = {main_k(result)}", fontsize=style.LABEL_POINTS)
    if options.fit_map:
        draw_fit_map(axes["fit"], checked, ks, groups.order)
    for name, ax in axes.items():
        ax.set_xticks([])
        style.rule_between(ax, groups, colour=_RULE if name == "intervals" else "white")
    bars.label_samples(figure.axes[-1], result, replace(groups, names=names), lines=None)
    if regions:
        _draw_regions(axes["bars"], regions)
    components = choices.listed(options.components) or component_names(result)
    style.ancestry_legend(figure, colours, components, loc="outside upper center")
    return figure


def _interval_bounds(result: xr.Dataset) -> tuple[Array, Array]:
    for stored in (resampled, projected):
        if stored.LOWER.is_in(result):
            return stored.LOWER.of(result), stored.UPPER.of(result)
    raise InputError("This result has no intervals. Plot the result of check, resample or project.")


def _new_figure(options: PlotOptions, default_size: tuple[float, float]) -> Any:
    from matplotlib.figure import Figure

    size = default_size if options.size is None else choices.chosen_size(options.size)
    if options.out is not None:
        return Figure(size, layout="constrained")
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, layout="constrained")


def _draw_regions(ax: Any, regions: style.Groups) -> None:
    """A line above each region's groups, with its name."""
    above = ax.twiny()
    above.set_xlim(ax.get_xlim())
    above.spines[:].set_visible(False)
    style.label_groups(above, regions, lines=None)
    above.tick_params(length=0, pad=5)
    named = np.array(regions.names) != ""
    inset = np.minimum(0.002 * regions.edges[-1], 0.2 * np.diff(regions.edges))
    starts, ends = (regions.edges[:-1] + inset)[named], (regions.edges[1:] - inset)[named]
    ax.hlines(np.full(named.sum(), -0.02), starts, ends, style.INK, linewidths=1, clip_on=False)
