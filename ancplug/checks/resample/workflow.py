"""The bootstrap: do the estimates survive resampling?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from ancplug.checks.analysis import Analysis, open_analysis
from ancplug.checks.given_fit.reading import fit_and_origin, with_supervision_of_q
from ancplug.checks.options import with_keywords
from ancplug.checks.plugin_types import AlignPlugin
from ancplug.checks.resample import variables
from ancplug.checks.resample.fates import component_fates
from ancplug.checks.resample.linkage import (
    block_choices,
    shifts_by_block,
    spanning_blocks,
    stretches_of,
)
from ancplug.checks.resample.options import ResampleOptions, ResampleSettings
from ancplug.checks.resample.positions import Positions, proportions, sample_positions
from ancplug.checks.resample.summary import (
    RunningMoments,
    calls_by_sample,
    central_spread,
    replicates_for_interval,
    summarise_q,
    t_interval,
)
from ancplug.checks.resample.tasks import Refitting, refit_replicates
from ancplug.checks.resample.zeros import Corrected, corrected
from ancplug.checks.results import final_result, result_dataset
from ancplug.checks.supervised.workflow import supervised_result
from ancplug.checks.variables import F, Q
from ancplug.host.fitting import Fitter
from ancplug.host.plugin import Plugin
from ancplug.model.ancestry import AncestryFit, Replicate
from ancplug.model.arrays import Array
from ancplug.model.blocks import Blocks
from ancplug.model.variables import Variable

REPLICATES_PER_TASK = 10
"""A task returns only the moments of its replicates' F, so checkpoints stay small."""


@with_keywords(ResampleOptions)
def resample(data: object, options: ResampleOptions) -> xr.Dataset:
    """Bootstrap the ancestry estimates at one K.

    Another program's Q and P are first refitted to the nearest optimum, since that is what the
    replicates vary about. The components keep their order.

    Parameters
    ----------
    data
        A path, an sgkit Dataset, a scikit-allel array or a numpy array.

    Returns
    -------
    xarray.Dataset
        Each variable's ``description`` attribute says what it holds.

        - The fit: ``ancestry_q``, ``ancestry_f`` and, if a Q was given, ``resample_given_q``.
        - By replicate: ``resample_q``, ``resample_converged`` and ``resample_iterations``.
        - By sample and component: ``resample_`` + ``mean``, ``median``, ``sd``, ``min``, ``max``,
          ``above``, ``corrected``, ``se``, ``lower`` and ``upper``.
        - By sample: ``resample_sample_blocks`` and ``resample_sample_calls``.
        - By variant: ``resample_`` + ``f_mean``, ``f_sd``, ``f_draws`` and ``block``.
        - By fresh start: ``resample_`` + ``fate``, ``match``, ``partner`` and ``fresh_converged``.

    Raises
    ------
    InputError
        If there is neither one K nor a Q, a Q or P does not match the genotypes, or the scheme
        has nothing to draw.
    PluginError
        If a plugin is unknown or fails.

    References
    ----------
    Künsch (1989), Annals of Statistics 17:1217–1241, for the block bootstrap.

    Alexander, Novembre and Lange (2009), Genome Research 19:1655–1664, for its use on ancestry.

    Examples
    --------
    >>> import ancplug
    >>> genotypes, _ = ancplug.simulate(samples=30, variants=1000, k=2)
    >>> ancplug.resample(genotypes, k=2, replicates=10)["resample_sd"].shape
    (30, 2)
    """
    options = with_supervision_of_q(data, options)
    with open_analysis(data, options) as analysis:
        fitter = analysis.fitter(options.fitter)
        bootstrap = plan_resampling(analysis, options, fitter, options.aligner)
        fit, origin = fit_and_origin(analysis, options)
        resampled = resample_result(analysis, fit, bootstrap, origin=origin)
        return final_result(analysis, resampled, supervised_result(analysis))


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """A bootstrap's settings and plugins, resolved before any fit starts."""

    settings: ResampleSettings
    scheme: Plugin
    fitter: Fitter
    aligner: Plugin
    block_choices: Sequence[Blocks]
    draws_variants: bool
    draws_samples: bool


def plan_resampling(
    analysis: Analysis,
    settings: ResampleSettings,
    fitter: Fitter,
    aligner: AlignPlugin | None = None,
) -> Bootstrap:
    """Resolve the plugins, and learn from one draw what the scheme resamples."""
    genotypes, scheme = analysis.genotypes, analysis.plugin("resample", settings.scheme)
    choices = block_choices(genotypes.variants, settings.blocks)
    draw = scheme(genotypes=genotypes, blocks=choices[0], seed=analysis.seed_for("resample", 0))
    draws_samples = draw.sample_weights is not None
    if aligner is None:
        aligner = "f" if draws_samples else "q"
    aligning, draws_variants = analysis.plugin("align", aligner), draw.variant_weights is not None
    return Bootstrap(settings, scheme, fitter, aligning, choices, draws_variants, draws_samples)


def resample_result(
    analysis: Analysis,
    fit: AncestryFit,
    bootstrap: Bootstrap,
    *,
    origin: Mapping[str, Any] | None = None,
) -> xr.Dataset:
    """Bootstrap a fit. If its ``origin`` names a Q from elsewhere, it is refitted first."""
    settings, values = bootstrap.settings, {}
    if origin and "q" in origin:
        values[variables.GIVEN_Q] = fit.q.copy()
        fit = _nearest_optimum(analysis, fit, bootstrap)
    refitting, centre = _measure_blocks(analysis, fit, bootstrap)
    values |= _run_replicates(analysis, refitting, settings)
    values |= _q_summaries(analysis, values[variables.REPLICATE_Q], centre, refitting, bootstrap)
    enough = settings.replicates >= replicates_for_interval(settings.level)
    return result_dataset(
        "resample",
        values | {Q: fit.q.copy(), F: fit.f.copy()},
        plugins=[bootstrap.scheme, bootstrap.fitter.plugin, bootstrap.aligner],
        k=fit.k,
        origin=origin,
        converged=fit.converged,
        replicates=settings.replicates,
        fresh_starts=settings.fresh_starts,
        level=settings.level,
        threshold=float(settings.threshold),
        interval="corrected" if enough else "range",
        draws_variants=bootstrap.draws_variants,
        draws_samples=bootstrap.draws_samples,
        block_definition=refitting.blocks.definition,
        blocks=refitting.blocks.count,
        effective_blocks=refitting.blocks.effective_count,
        blocks_tried=[blocks.definition for blocks in bootstrap.block_choices],
    )


def _nearest_optimum(analysis: Analysis, given: AncestryFit, bootstrap: Bootstrap) -> AncestryFit:
    seed, jobs = analysis.seed_for("resample optimum"), analysis.workers.jobs
    fit = bootstrap.fitter(analysis.genotypes, given.k, seed=seed, warm_start=given, threads=jobs)
    return fit.permuted(bootstrap.aligner(reference=given, fit=fit))


def _measure_blocks(
    analysis: Analysis, fit: AncestryFit, bootstrap: Bootstrap
) -> tuple[Refitting, Corrected]:
    """One pass gives the blocks' length, the replicates' starts and the intervals' centres."""
    stretch = stretches_of(bootstrap.block_choices[0], fit.q.size)
    positions = sample_positions(
        analysis.genotypes, fit.q, stretch, Replicate(), fit, threads=analysis.workers.jobs
    )
    blocks = spanning_blocks(bootstrap.block_choices, positions, stretch)
    by_block = Positions(positions.q, shifts_by_block(positions.shifts, stretch, blocks))
    centre = corrected(by_block, analysis.supervision)
    plugins = bootstrap.scheme, bootstrap.fitter, bootstrap.aligner
    return Refitting(*plugins, blocks, fit, stretch, positions.shifts, centre.anchors), centre


def _run_replicates(
    analysis: Analysis, refitting: Refitting, settings: ResampleSettings
) -> dict[Variable, Array]:
    fit, fresh = refitting.reference, settings.fresh_starts
    seeds = tuple(analysis.seed_for("resample", n) for n in range(settings.replicates))
    tasks: list[tuple[tuple[int, ...], bool]] = [
        (seeds[first : first + REPLICATES_PER_TASK], False)
        for first in range(0, len(seeds), REPLICATES_PER_TASK)
    ]
    # Fresh starts can take longest, so they go first and no worker is left with one at the end.
    tasks[:0] = [((analysis.seed_for("resample fresh", n),), True) for n in range(fresh)]
    f, parts = RunningMoments(fit.f.shape), []
    work = (fresh + len(seeds)) * len(fit.q) * len(fit.f)
    answers = analysis.workers.map(
        refit_replicates, tasks, shared=refitting, label="Bootstrap", work=work
    )
    for n, answer in enumerate(answers):
        parts.append((answer["q"], answer["converged"], answer["iterations"]))
        if n >= fresh:
            f.merge(answer)
    q, converged, iterations = map(np.concatenate, zip(*parts, strict=True))
    if analysis.supervision is not None:
        q[:, analysis.supervision.held] = fit.q[analysis.supervision.held]
    values = {
        variables.REPLICATE_Q: q[fresh:],
        variables.CONVERGED: converged[fresh:],
        variables.ITERATIONS: iterations[fresh:],
        variables.F_MEAN: f.mean.astype(np.float32),
        variables.F_SD: f.sd.astype(np.float32),
        variables.F_DRAWS: f.count,
        variables.BLOCK: refitting.blocks.index,
    }
    if fresh:
        fates, match, partner = zip(
            *(component_fates(fit.q, one) for one in q[:fresh]), strict=True
        )
        values[variables.FATE] = np.array(fates).astype(object)
        values[variables.CORRELATION] = np.array(match)
        values[variables.PARTNER] = np.array(partner, np.int64)
        values[variables.FRESH_CONVERGED] = converged[:fresh]
    return values


def _q_summaries(
    analysis: Analysis, q: Array, centre: Corrected, refitting: Refitting, bootstrap: Bootstrap
) -> dict[Variable, Array]:
    level, estimate, blocks = bootstrap.settings.level, refitting.reference.q, refitting.blocks
    summary = summarise_q(q, threshold=bootstrap.settings.threshold)
    if len(q) >= replicates_for_interval(level):
        # The odd draw of individuals lacks a whole population, and says nothing of this fit.
        middle = 0.5 if bootstrap.draws_samples else 0.8
        spread = np.maximum(centre.se, central_spread(q, middle))
        lower, upper = t_interval(estimate, centre.q, spread, level, blocks.effective_count)
    else:
        lower, upper = np.minimum(q.min(0), estimate), np.maximum(q.max(0), estimate)
    (called, calls), se = calls_by_sample(analysis.genotypes, blocks), centre.se.copy()
    if q.shape[2] > 1:
        # One block shows no spread, and a spread of 0 would read as certainty.
        lower[called < 2], upper[called < 2], se[called < 2] = 0, 1, np.nan
        unmoved = called < (2 if bootstrap.draws_variants else 1)
        summary[variables.SD][unmoved] = summary[variables.ABOVE][unmoved] = np.nan
    centres = proportions(centre.q)
    if analysis.supervision is not None:
        held = analysis.supervision.held
        lower[held] = upper[held] = centres[held] = estimate[held]
        se[held] = 0
    return summary | {
        variables.CORRECTED: centres,
        variables.SE: se,
        variables.LOWER: lower,
        variables.UPPER: upper,
        variables.SAMPLE_BLOCKS: called,
        variables.SAMPLE_CALLS: calls,
    }
