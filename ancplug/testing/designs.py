"""Checks of ``align``, ``resample`` and ``holdout`` plugins."""

from dataclasses import replace

import numpy as np

from ancplug.host.held_out import draw_splits
from ancplug.host.plugin import Plugin
from ancplug.model.ancestry import AncestryFit
from ancplug.model.arrays import Array
from ancplug.model.blocks import genomic_blocks
from ancplug.simulation import simulate
from ancplug.testing.suite import Case, Suite, expect, same, with_gaps

DRAWS = 200
FOLDS = 4


def _planted(k: int) -> tuple[Case, Array]:
    """A model and a noisy, shuffled copy, with the order that puts the copy back."""
    rng = np.random.default_rng(k)
    truth = simulate(samples=12 * k, variants=200, k=k, seed=k)[1]
    noisy = AncestryFit(
        0.9 * truth.q + 0.1 * rng.dirichlet(np.ones(k), len(truth.q)),
        np.clip(truth.f + rng.normal(0, 0.02, truth.f.shape), 0, 1),
    )
    # One long cycle is not its own inverse, so an answer in the wrong direction shows.
    cycle, shuffle = rng.permutation(k), np.empty(k, np.intp)
    shuffle[cycle] = np.roll(cycle, 1)
    return {"reference": truth, "fit": noisy.permuted(shuffle)}, np.argsort(shuffle)


def _permutation(plugin: Plugin) -> None:
    for k in (2, 3, 5, 8):
        case, wanted = _planted(k)
        order = plugin(**case)
        expect(
            same(order, wanted),
            f"It gave {order.tolist()}, not {wanted.tolist()}. Entry j must be the component of "
            "`fit` that is the reference's j.",
        )


def _draw_cases() -> list[Case]:
    genotypes = simulate(samples=40, variants=400, seed=1)[0]
    blocks = genomic_blocks(genotypes.variants, 10)
    return [{"genotypes": genotypes, "blocks": blocks, "seed": seed} for seed in (1, 2)]


def _draws_with_missing_calls(plugin: Plugin) -> None:
    for case in _draw_cases():
        plugin(**case | {"genotypes": with_gaps(case["genotypes"])})


def _draws_vary(plugin: Plugin) -> None:
    case = _draw_cases()[0]
    draws = [plugin(**case | {"seed": seed}) for seed in range(DRAWS)]
    expect(not all(same(draws[0], draw) for draw in draws), "Every seed gives the same draw.")
    for unit in ("variant", "sample"):
        weights = [getattr(draw, f"{unit}_weights") for draw in draws]
        if all(each is not None for each in weights):
            never = (np.sum(weights, axis=0) == 0).sum()
            expect(not never, f"{never} {unit}s are in none of {DRAWS} draws.")


def _split_cases() -> list[Case]:
    cases = _draw_cases()
    for case in cases:
        # As in a real run, a design sees every call as missing.
        genotypes = case["genotypes"]
        case["genotypes"] = replace(genotypes, calls=np.zeros_like(genotypes.calls))
        case |= {"sample_folds": np.arange(genotypes.n_samples) % FOLDS, "folds": FOLDS}
    return cases


def _no_leakage(plugin: Plugin) -> None:
    for case in _split_cases():
        draw_splits(plugin, **case)


def _scores_calls(plugin: Plugin) -> None:
    for split in plugin(**_split_cases()[0]):
        expect(
            any(prediction.scored.variants.any() for prediction in split.predictions),
            "A split scores no call. A design sees every call as missing, and must not look.",
        )


ALIGN = Suite(lambda: [_planted(k)[0] for k in (1, 2, 6)], {"planted permutation": _permutation})
RESAMPLE = Suite(
    _draw_cases, {"missing calls": _draws_with_missing_calls, "draws vary": _draws_vary}
)
HOLDOUT = Suite(_split_cases, {"missing calls": _scores_calls, "no leakage": _no_leakage})
