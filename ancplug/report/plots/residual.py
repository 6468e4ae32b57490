"""Figures of the residuals."""

from functools import partial

import xarray as xr

from ancplug.report.content import Figure
from ancplug.report.plots.residual_maps import plot_correlation, plot_group_correlation
from ancplug.report.plots.residual_trends import (
    plot_autocorrelation,
    plot_genome,
    plot_heterozygosity,
    plot_probability,
)
from ancplug.report.plots.style import label_inches
from ancplug.report.residual_view import View

__all__ = [
    "figures",
    "plot_autocorrelation",
    "plot_correlation",
    "plot_genome",
    "plot_group_correlation",
    "plot_heterozygosity",
    "plot_probability",
]


def figures(result: xr.Dataset) -> list[Figure]:
    view = View(result)
    listed = [
        (
            "correlation",
            "correlation",
            plot_correlation,
            "Corrected residual correlation between samples, which is 0 if the model fits. A red "
            "block is a group that shares what the model misses. Circles mark close pairs.",
            (7.0, 6.0),
        ),
        (
            "correlation",
            "group_correlation",
            plot_group_correlation,
            "Mean residual correlation within and between groups. A dot marks a mean that is "
            "clearly not 0, given its block-jackknife SE. Grey cells have no pairs.",
            (6.2, 5.2),
        ),
        (
            "heterozygosity",
            "heterozygosity",
            plot_heterozygosity,
            "Each sample's heterozygotes against the model's, ± 2 SE. Inbreeding and merged "
            "populations give too few, and contamination too many.",
            (
                7.0,
                2.7 + label_inches(xr.Dataset({"sample_label": ("samples", view.sample_groups)})),
            ),
        ),
        (
            "window",
            "genome",
            plot_genome,
            "The largest z-score of any group's residuals in each window; those above the dashed "
            "line stand out. Windows too small to score show their dispersion, which should be 1.",
            (7.0, 2.6),
        ),
        (
            "probability",
            "probability",
            plot_probability,
            "Residuals against the predicted probability, ± 2 SE; both should be near 0, though "
            "small groups move the lowest bin by a few percent. Allele copies are of admixed "
            "samples only, since the fit forces their residual to 0 in the rest.",
            (5.0, 3.0),
        ),
        (
            "autocorrelation",
            "autocorrelation",
            plot_autocorrelation,
            "Squared correlation of residuals between variants, less that of unlinked ones, "
            "± 2 SE. Bootstrap blocks should be much longer than its reach.",
            (5.0, 3.0),
        ),
    ]
    return [
        Figure(
            f"residual_{name}", caption, partial(lambda plot, ax: plot(result, ax=ax), plot), size
        )
        for plugin, name, plot, caption, size in listed
        if view.has(plugin)
    ]
