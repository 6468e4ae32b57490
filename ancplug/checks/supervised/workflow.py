"""Each reference sample, placed among the populations as if it had no label."""

import numpy as np
import xarray as xr

from ancplug.checks.analysis import Analysis
from ancplug.checks.resample.linkage import shifts_by_block, spanning_blocks, stretches_of
from ancplug.checks.resample.positions import proportions, sample_positions
from ancplug.checks.results import result_dataset
from ancplug.checks.supervised import variables as stored
from ancplug.model.ancestry import Replicate
from ancplug.model.blocks import default_choices


def supervised_result(analysis: Analysis) -> xr.Dataset:
    """Empty if the analysis is not supervised."""
    supervision, genotypes = analysis.supervision, analysis.genotypes
    if supervision is None:
        return xr.Dataset()
    from scipy.special import stdtr

    held = np.flatnonzero(supervision.held)
    own = np.arange(len(held)), supervision.held_at[held]
    choices = default_choices(genotypes.variants)
    stretch = stretches_of(choices[0], supervision.held_q.size)
    references = genotypes.take(samples=held)
    positions = sample_positions(
        references, supervision.held_q, stretch, Replicate(), threads=analysis.workers.jobs
    )
    blocks = spanning_blocks(choices, positions, stretch)
    shifts = shifts_by_block(positions.shifts, stretch, blocks)

    q = np.full((genotypes.n_samples, supervision.k), np.nan)
    se, p = np.full((2, genotypes.n_samples), np.nan)
    # Noise between two other populations that are alike must not dilute a sample's own share.
    share = positions.q[own].clip(0, 1)[:, None]
    others = proportions((positions.q.clip(0) + 1e-9) * (1 - supervision.held_q))
    q[held] = share * supervision.held_q + (1 - share) * others
    # Calls in one block show no spread, and so allow no test.
    spread = np.sqrt(np.square(shifts).sum(0))[own]
    se[held] = np.where(spread > 1e-6, spread, np.nan)
    p[held] = stdtr(max(blocks.effective_count - 1, 1), (positions.q[own] - 1) / se[held])
    variables = {
        stored.POPULATION: np.array(supervision.populations, object),
        stored.HELD_AT: supervision.held_at,
        stored.LEFT_OUT_Q: q,
        stored.SE: se,
        stored.P: p,
    }
    return result_dataset(
        "supervised",
        variables,
        populations=supervision.populations,
        sizes=supervision.sizes,
        blocks=blocks.count,
        block_definition=blocks.definition,
    )
