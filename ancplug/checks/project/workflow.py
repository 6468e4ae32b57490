"""Projection: each new sample's proportions of a reference panel's components."""

from dataclasses import replace

import numpy as np
import xarray as xr

from ancplug.checks.analysis import open_analysis
from ancplug.checks.options import with_keywords
from ancplug.checks.project import variables as stored
from ancplug.checks.project.frequencies import shared_frequencies
from ancplug.checks.project.intervals import draws, intervals, unbounded_positions
from ancplug.checks.project.matching import Match, match_variants
from ancplug.checks.project.mixture import mixture_test
from ancplug.checks.project.options import ProjectOptions
from ancplug.checks.project.panel import read_panel
from ancplug.checks.project.sums import sums_by_stretch
from ancplug.checks.resample.linkage import block_choices, spanning_blocks, stretches_of
from ancplug.checks.resample.summary import calls_by_sample
from ancplug.checks.results import final_result, result_dataset
from ancplug.checks.variables import F, Q
from ancplug.host.fitting import Fitter
from ancplug.model.ancestry import AncestryFit
from ancplug.model.arrays import Array
from ancplug.model.filters import without_samples, without_variants
from ancplug.model.genotypes import Genotypes
from ancplug.running.scratch import decoded

FIRST_VARIANTS = 6_000


@with_keywords(ProjectOptions)
def project(data: object, options: ProjectOptions) -> xr.Dataset:
    """Estimate new samples' ancestry against a reference panel, and test whether it suits them.

    Variants are matched by position or ID, and alleles by name. The panel's frequencies are
    shrunk by as much as their sampling noise calls for, and are then held fixed.

    Parameters
    ----------
    data
        A path, an sgkit Dataset, a scikit-allel array, a numpy array or ``Genotypes``. An array
        with no variant IDs or positions must have the panel's rows.

    Returns
    -------
    xarray.Dataset
        - ``ancestry_q``, ``ancestry_f``: the proportions, and the shrunken frequencies of the
          counted allele at the variants that were used.
        - ``project_sd``, ``project_lower``, ``project_upper``: each proportion's uncertainty.
        - ``project_calls``: each sample's number of calls at those variants.
        - ``project_distance``, ``project_drift``, each with its ``_se``, and ``project_p``: the
          test of whether the sample is a mixture of the panel's components.

    Raises
    ------
    InputError
        If the panel cannot be read, or shares no variants with the genotypes, as when the two are
        on different genome builds and have different variant IDs.
    PluginError
        If a plugin is not installed or fails.

    References
    ----------
    Shringarpure, Bustamante, Lange and Alexander (2016). Efficient analysis of large datasets and
    sex bias with ADMIXTURE. BMC Bioinformatics 17, 218.

    Examples
    --------
    >>> import ancplug
    >>> genotypes, _ = ancplug.simulate(samples=40, variants=1000, k=2)
    >>> panel = ancplug.fit(ancplug.read_genotypes(genotypes, remove=["S39"]), k=2)
    >>> new = ancplug.read_genotypes(genotypes, keep=["S39"])
    >>> ancplug.project(new, reference=panel)["project_lower"].shape
    (1, 2)
    """
    panel = read_panel(options)
    with open_analysis(data, options, streamed=True) as whole:
        fitter, scheme = whole.fitter(options.fitter), whole.plugin("resample", options.scheme)
        match = match_variants(
            whole.genotypes.variants,
            panel.variants,
            panel.name,
            keep_ambiguous=options.keep_ambiguous,
        )
        f = shared_frequencies(whole.genotypes, panel, match)
        genotypes = _shared(whole.genotypes, match)
        choices = block_choices(genotypes.variants, options.blocks)
        _, calls = calls_by_sample(genotypes, choices[0])
        genotypes = without_samples(genotypes, calls == 0, "samples with no call in the panel")
        analysis = replace(whole, genotypes=genotypes)

        fit = _fitted(fitter, genotypes, f.shrunken, whole.workers.jobs)
        stretch = stretches_of(choices[0], fit.q.size)
        sums = sums_by_stretch(genotypes, f, fit.q, stretch, whole.workers.jobs)
        positions, least_se = unbounded_positions(fit.q, sums)
        blocks = spanning_blocks(choices, positions, stretch)
        drawn = draws(analysis, scheme, blocks, stretch, options.replicates)
        variables = {
            Q: np.array(fit.q),
            F: f.shrunken,
            stored.CALLS: calls[calls > 0],
            **intervals(fit.q, positions, least_se, drawn, f, blocks, options),
            **mixture_test(sums, fit.q, f.evidence, stretch, blocks),
        }
        projected = result_dataset(
            "project",
            variables,
            plugins=[fitter.plugin_for("fixed_f"), scheme],
            fitter_asked_for=fitter.plugin.name,
            converged=fit.converged,
            reference=panel.name,
            k=fit.k,
            populations=panel.populations,
            panel_size=panel.size,
            in_panel=len(set(panel.sample_id).intersection(genotypes.samples.id)),
            matched_by=match.matched_by,
            other_build=match.other_build,
            variants=match.counts,
            keep_ambiguous=options.keep_ambiguous,
            replicates=options.replicates,
            level=options.level,
            block_definition=blocks.definition,
            blocks=blocks.count,
            effective_blocks=blocks.effective_count,
            **f.record,
        )
        return final_result(analysis, projected)


def _fitted(fitter: Fitter, genotypes: Genotypes, f: Array, threads: int) -> AncestryFit:
    """With many variants, the first steps are taken on a few of them."""
    k, start = f.shape[1], None
    if len(f) > 4 * FIRST_VARIANTS:
        some = np.arange(0, len(f), len(f) // FIRST_VARIANTS)
        start = AncestryFit(fitter(genotypes.take(variants=some), k, fixed_f=f[some]).q, f)
    return fitter(genotypes, k, fixed_f=f, warm_start=start, threads=threads)


def _shared(genotypes: Genotypes, match: Match) -> Genotypes:
    unmatched = np.ones(genotypes.n_variants, bool)
    unmatched[match.rows] = False
    shared = without_variants(genotypes, unmatched, "variants not matched to the panel")
    return replace(shared, calls=decoded(shared.calls))
