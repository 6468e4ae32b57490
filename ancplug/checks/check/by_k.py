"""What prediction, replicate runs and residuals each say at every K, as rows for the provenance."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from ancplug.checks.align.agreement import group_agreement, rivals
from ancplug.checks.align.stored_modes import modes_by_k, run_count
from ancplug.checks.analysis import Analysis
from ancplug.checks.holdout import variables as held
from ancplug.checks.holdout.choice import tied_ks
from ancplug.checks.residual.workflow import ResidualPlan, misfit_facts
from ancplug.model.ancestry import AncestryFit
from ancplug.numerics.residuals import UNLABELLED, Groups

Row = dict[str, Any]
UNJUDGED: Row = {"mean": np.nan, "se": np.nan, "poor": None}


def misfit_by_k(
    analysis: Analysis, fits: Sequence[AncestryFit], groups: Groups, plan: ResidualPlan
) -> list[Row]:
    """The residuals' facts at each K. Groups by main ancestry are kept the same at all of them."""
    analysis.workers.progress.log("Comparing the residuals at each K.")
    samples = replace(analysis.genotypes.samples, label=groups.names[groups.index])
    grouped = replace(analysis, genotypes=replace(analysis.genotypes, samples=samples))
    return [{"k": fit.k, **misfit_facts(grouped, fit, plan)} for fit in fits]


def k_rows(held_out: xr.Dataset, aligned: xr.Dataset, misfits: Sequence[Row]) -> list[Row]:
    """``None`` stands for what could not be judged."""
    modes, tied, rows = modes_by_k(aligned), tied_ks(held_out), []
    for misfit in misfits:
        k, judged = misfit["k"], misfit.get("judged", False)
        candidate = held.K.of(held_out).tolist().index(k)
        poor = [name for name, group in misfit.get("group_misfit", {}).items() if group["poor"]]
        rows.append(
            {
                "k": k,
                "loss": float(held.LOSS.of(held_out)[candidate, 0]),
                "tied": k in tied,
                "runs": run_count(modes[k]),
                "modes": len(modes[k]),
                "residual_axis": misfit["axis_strength"] if judged else None,
                "poorly_fitted_groups": len(set(poor) - {UNLABELLED}) if judged else None,
                "runs_agree": _agreement(k, run_count(modes[k]), not rivals(aligned, modes[k])),
                "residual_pattern": misfit["structure"] if judged else None,
                "residuals_flat": not (poor or misfit["structure"]) if judged else None,
            }
        )
    return rows


def group_rows(aligned: xr.Dataset, misfits: Sequence[Row], groups: Groups) -> list[Row]:
    sizes = dict(zip(groups.names, groups.sizes.tolist(), strict=True))
    by_k = {misfit["k"]: misfit.get("group_misfit", {}) for misfit in misfits}
    agreement = group_agreement(aligned, groups.names[groups.index])
    rows = []
    for runs in agreement.to_dict("records"):
        k, name = runs["k"], runs["group"]
        misfit = by_k[k].get(name, UNJUDGED)
        if name == UNLABELLED:
            # They are no population. A cluster among them may fit poorly, but no mean is expected.
            misfit = UNJUDGED | {"poor": misfit["poor"] or None}
        rows.append(
            {
                "group": name,
                "samples": sizes[name],
                "k": k,
                "runs_agree": _agreement(k, runs["runs"], runs["agree"]),
                "shift": runs["shift"],
                "residuals_flat": None if misfit["poor"] is None else not misfit["poor"],
                "correlation": misfit["mean"],
                "se": misfit["se"],
            }
        )
    return rows


def _agreement(k: int, runs: int, agree: bool) -> bool | None:
    return agree if runs > 1 or k == 1 else None
