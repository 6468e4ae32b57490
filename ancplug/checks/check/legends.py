"""The titles of this check's tables, and what their columns mean."""

import xarray as xr

from ancplug.presentation.content import Legend


def legends(result: xr.Dataset) -> dict[str, Legend]:
    return {
        "by_k": Legend(
            "The values of K side by side",
            {
                "loss": "The error in predicting held-out genotypes. Lower is better.",
                "tied": "Whether this K predicts as well as the best of those scored, within "
                "sampling error. The neighbours of a single K are scored too.",
                "runs": "The runs made from different starts.",
                "modes": "The distinct solutions that they found.",
                "residual_axis": "The strongest structure left in the residuals (the leading "
                "eigenvalue of their correlation), as a multiple of what chance gives. About 1 or "
                "less means none.",
                "poorly_fitted_groups": "The groups whose members are more alike than the model "
                "allows.",
                "runs_agree": "Whether no other solution rivals the best.",
                "residual_pattern": "Whether the structure left is clearly beyond chance.",
                "residuals_flat": "Whether there is neither such structure nor a poorly fitted "
                "group.",
            },
        ),
        "by_k_groups": Legend(
            "Which K is enough for each group",
            {
                "group": "The label or, without labels, the samples' main ancestry.",
                "samples": "Its size.",
                "runs_agree": "Whether the runs agree on its members' ancestry.",
                "shift": "The share of its members' ancestry that a rival solution places "
                "differently.",
                "residuals_flat": "Whether the model fits the group.",
                "correlation": "The mean correlation of its members' residuals, which should be 0.",
                "se": "That mean's standard error.",
            },
        ),
    }
