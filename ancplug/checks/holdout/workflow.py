"""Held-out prediction: does the model predict genotypes that it has not seen?"""

import math
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any

import numpy as np
import xarray as xr

from ancplug.checks.analysis import Analysis, open_analysis
from ancplug.checks.fit.workflow import parse_ks
from ancplug.checks.holdout import variables as stored
from ancplug.checks.holdout.choice import negligible_loss, ties
from ancplug.checks.holdout.options import HoldoutOptions
from ancplug.checks.holdout.plan import Comparison, plan_holdout
from ancplug.checks.holdout.tasks import FREQUENCY_EDGES, FoldTask, score_fold
from ancplug.checks.options import one_or_more, with_keywords
from ancplug.checks.results import final_result, result_dataset
from ancplug.errors import InputError
from ancplug.host.plugin import distinct_names
from ancplug.model.arrays import Array
from ancplug.model.variables import Variable
from ancplug.numerics.block_means import mean_and_error
from ancplug.numerics.logistic.groups import calibration_table

RELIABILITY_GROUPS = 20
ROUGH_FITS_A_TASK = 4


@with_keywords(HoldoutOptions)
def holdout(data: object, options: HoldoutOptions) -> xr.Dataset:
    """Compare values of K, or fitters, by how well they predict held-out genotypes.

    F is shrunk by an amount estimated from the training calls, and close relatives share a fold.
    K=1 is always scored, as a baseline. Standard errors are jackknifed over genomic blocks.

    Parameters
    ----------
    data
        A path, an sgkit Dataset, a scikit-allel array, a numpy array or ``Genotypes``.

    Returns
    -------
    xarray.Dataset
        - ``holdout_k``, ``holdout_fitter``, ``holdout_asked``: each candidate, and whether it
          was asked for.
        - ``holdout_score``: the scores' names.
        - ``holdout_loss``, ``holdout_se``: the mean loss by candidate and score.
        - ``holdout_difference``, ``holdout_difference_se``, ``holdout_tied``: the paired
          difference from the best candidate, and whether the two cannot be told apart.
        - ``holdout_unconverged``: the folds whose fit did not converge.
        - ``holdout_family``: a number that close relatives share.
        - ``holdout_block_calls``, ``holdout_block_total``: the scored calls and their summed
          loss by block. ``holdout_sample_*`` and ``holdout_frequency_*`` are the same by sample
          and by band of minor allele frequency.
        - ``holdout_reliability_*``: a calibration table of the best candidate's predictions.

    Raises
    ------
    InputError
        If the genotypes cannot be read, an option is out of range, or there are too few samples,
        blocks or calls for the folds.
    PluginError
        If a plugin is not installed or fails, or a design scores calls that it trains on.

    References
    ----------
    Alexander and Lange (2011). Enhancements to the ADMIXTURE algorithm for individual ancestry
    estimation. BMC Bioinformatics 12, 246.

    Gneiting and Raftery (2007). Strictly proper scoring rules, prediction, and estimation.
    Journal of the American Statistical Association 102, 359-378.

    Manichaikul, Mychaleckyj, Rich, Daly, Sale and Chen (2010). Robust relationship inference in
    genome-wide association studies. Bioinformatics 26, 2867-2873.
    """
    with open_analysis(data, options) as analysis:
        ks = parse_ks(options.k, analysis.genotypes)
        fitters = [analysis.fitter(each) for each in one_or_more(options.fitter, "fitter")]
        plan = plan_holdout(analysis, options, fitters)
        return final_result(analysis, holdout_result(analysis, ks, plan))


def holdout_result(
    analysis: Analysis, ks: Sequence[int], plan: Comparison, context: Iterable[int] = ()
) -> xr.Dataset:
    """Score the K asked for, beside K=1 and any others that give them ``context``."""
    scoring = plan.scoring
    candidates = [(n, k) for n in range(len(plan.fitters)) for k in sorted({1, *context, *ks})]
    totals = _score_candidates(analysis, candidates, plan)
    calls, losses = totals["by_block"][:, :1], totals["by_block"][:, 1:]
    if np.count_nonzero(calls, axis=-1).min() < 2:
        raise InputError(
            "Too few calls: those that can be predicted lie in fewer than two genomic blocks, "
            "which gives no standard error. Use smaller blocks, or more variants."
        )
    if not np.isfinite(losses).all():
        raise InputError(
            "A held-out genotype was given probability 0, so its loss is infinite. "
            "Set prior_copies above 0."
        )
    loss, error = mean_and_error(losses, calls)
    asked = np.array([k in ks for _, k in candidates])
    best = int(np.where(asked, loss[:, 0], np.inf).argmin())
    difference, difference_error = mean_and_error(losses - losses[best], calls)
    calls_a_sample = calls[best].sum() / analysis.genotypes.n_samples / plan.settings.repeats
    baseline = min(difference[n, 0] for n, (_, k) in enumerate(candidates) if k == 1)
    negligible = negligible_loss(baseline, calls_a_sample)
    tied = asked & ties(difference[:, 0], difference_error[:, 0], negligible)
    fitters = np.array(distinct_names([fitter.plugin for fitter in plan.fitters]), object)

    variables = {
        stored.K: [k for _, k in candidates],
        stored.FITTER: fitters[[n for n, _ in candidates]],
        stored.ASKED: asked,
        stored.TIED: tied,
        stored.UNCONVERGED: len(scoring.splits) - totals["converged"],
        stored.SCORE: np.array(distinct_names(scoring.scores), object),
        stored.LOSS: loss,
        stored.SE: error,
        stored.DIFFERENCE: difference,
        stored.DIFFERENCE_SE: difference_error,
        **_sums(stored.BY_BLOCK, totals["by_block"]),
        **_sums(stored.BY_SAMPLE, totals["by_sample"]),
        **_sums(stored.BY_FREQUENCY, totals["by_frequency"]),
        stored.FAMILY: plan.relatives.joining(np.arange(analysis.genotypes.n_samples)),
        stored.BAND_UPPER: list(FREQUENCY_EDGES[1:]),
        **_reliability(analysis, totals["examples"][best]),
    }
    return result_dataset(
        "holdout",
        variables,
        plugins=[plan.design, *(fitter.plugin for fitter in plan.fitters), *scoring.scores],
        design=plan.design.name,
        roles=list(dict.fromkeys(split.description for split in scoring.splits)),
        best=best,
        chosen_k=min(k for (_, k), close in zip(candidates, tied, strict=True) if close),
        block_definition=scoring.blocks.definition,
        blocks=scoring.blocks.count,
        prior_copies=scoring.prior_copies,
        scored_calls=int(calls[best].sum()),
        unseen_calls=None if analysis.genotypes.holds_likelihoods else totals["unseen"][best],
        skipped_scores=plan.skipped_scores,
        unscored_calls=totals["unscored"][best],
        folds=plan.settings.folds,
        repeats=plan.settings.repeats,
        runs=plan.settings.runs,
        stratified=plan.stratified,
        families=plan.by_family,
        find_relatives=plan.settings.find_relatives,
        related_pairs=len(plan.relatives.share),
        negligible=negligible,
        rough=_is_rough(plan),
        plain_scores=[score.name for score in compress(scoring.scores, scoring.is_plain)],
        **_substitutes(plan, fitters),
    )


def _is_rough(plan: Comparison) -> bool:
    estimated = plan.scoring.prior_copies is None and not all(plan.scoring.is_plain)
    return plan.scoring.rough and estimated and plan.fitters[0].plugin.takes("rough")


def _substitutes(plan: Comparison, names: Array) -> dict[str, Any]:
    """What was done for the fitters that cannot hold fixed the half that the design needs."""
    halves = {part.estimate for split in plan.scoring.splits for part in split.predictions}
    named = list(zip(names, plan.fitters, strict=True))
    return {
        "stand_ins": {
            name: fitter.stand_in.name
            for name, fitter in named
            if "q" in halves and fitter.plugin_for("fixed_f") is not fitter.plugin
        },
        "refitted": [
            name for name, fitter in named if "f" in halves and not fitter.plugin.takes("fixed_q")
        ],
    }


def _score_candidates(
    analysis: Analysis, candidates: Sequence[tuple[int, int]], plan: Comparison
) -> dict[str, Any]:
    """Each candidate's sums over all splits."""
    work = [
        (n, FoldTask(fitter, split, {k: _seeds(analysis, k, split, plan) for k in ks}))
        for ks in _grouped({k for _, k in candidates}, plan)
        for n, fitter in enumerate(plan.fitters)
        for split in range(len(plan.scoring.splits))
    ]
    tasks, genotypes = [task for _, task in work], analysis.genotypes
    answers = analysis.workers.map(
        score_fold,
        tasks,
        shared=plan.scoring,
        label="Held-out",
        work=sum(len(task.seeds) for task in tasks) * genotypes.n_variants * genotypes.n_samples,
    )
    totals: dict[str, Any] = {"examples": [[] for _ in candidates]}
    for answer, (n, _) in zip(answers, work, strict=True):
        for key, value in answer.items():
            k, name = key.split()
            index = candidates.index((n, int(k)))
            if name == "examples":
                totals[name][index].append(value)
            else:
                empty = np.zeros((len(candidates), *value.shape), np.result_type(value, np.int64))
                totals.setdefault(name, empty)[index] += value
    return totals


def _grouped(ks: Iterable[int], plan: Comparison) -> list[list[int]]:
    """The K that share a task, the slowest first. Rough fits share their principal components."""
    falling = sorted(ks, reverse=True)
    tasks = math.ceil(len(falling) / ROUGH_FITS_A_TASK) if _is_rough(plan) else len(falling)
    return [falling[first::tasks] for first in range(tasks)]


def _seeds(analysis: Analysis, k: int, split: int, plan: Comparison) -> tuple[int, ...]:
    runs = plan.settings.runs if k > 1 else 1
    return tuple(analysis.seed_for("holdout fit", k, split, run) for run in range(runs))


def _sums(variables: stored.Sums, sums: Array) -> dict[Variable, Array]:
    return {variables.calls: sums[0, 0], variables.total: sums[:, 1:]}


def _reliability(analysis: Analysis, examples: Sequence[Array]) -> dict[Variable, Array]:
    """A calibration table of one allele copy from each of a sample of the scored calls."""
    counted, copies, probability = np.hstack(examples).astype(np.float64)
    if analysis.genotypes.holds_likelihoods:
        # Their counts can pass 0 and all, so no copy can be drawn. The shares are summed instead.
        cuts = np.quantile(probability, np.arange(1, RELIABILITY_GROUPS) / RELIABILITY_GROUPS)
        table = calibration_table(counted / copies, probability, RELIABILITY_GROUPS, cuts.tolist())
    else:
        rng = np.random.default_rng(analysis.seed_for("reliability"))
        outcome = (rng.random(len(counted)) * copies < counted).astype(np.float64)
        table = calibration_table(outcome, probability, RELIABILITY_GROUPS)
    columns = {variable: table[column] for column, variable in stored.RELIABILITY.items()}
    return columns | {stored.DISCREPANCY: table["pearson"].sum()}
