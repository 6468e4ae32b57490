"""Simulated ancestry data, each with one planted fault or none, for measuring the findings.

A scenario is ``(name, size_in_words, expected_finding_kinds, make)``. ``make(seed)`` returns the
genotypes and the K to fit. A fault counts as named if a finding has any of the expected kinds; a
correct model expects none. Unless said otherwise there are 120 samples and 4,000 linked variants
from three sources at an FST of 0.1, a fifth of the samples are admixed, and 2% of calls are
missing.
"""

from dataclasses import replace
from functools import partial

import numpy as np

import ancplug
from ancplug.model.genotypes import pack_calls

SAMPLES, VARIANTS, K = 120, 4_000, 3
LINKAGE, MISSING = 0.7, 0.02
SEGMENT = 100
"""Variants between crossovers: 50 cM in the simulated genome."""


def _base(seed, **changes):
    settings = {"samples": SAMPLES, "variants": VARIANTS, "k": K, "admixed": 0.2}
    genotypes, truth = ancplug.simulate(**settings | {"linkage": LINKAGE, "seed": seed} | changes)
    return genotypes, truth, np.random.default_rng([seed, 1])


def _finished(genotypes, rng, counted=None, *, missing=MISSING, labels=False):
    """The data as a user has them: with missing calls and, unless asked, without labels."""
    counted = genotypes.counts()[0] if counted is None else counted
    called = rng.random(counted.shape) >= missing
    samples = genotypes.samples if labels else replace(genotypes.samples, label=None)
    return replace(genotypes, calls=pack_calls(counted * called, 2 * called), samples=samples)


def _haplotypes(rng, probability):
    """One linked haplotype for each column of variants × haplotypes probabilities."""
    draws = rng.random(probability.shape)
    fresh = np.where(rng.random(draws.shape) < LINKAGE, 0, np.arange(len(draws))[:, None])
    linked = np.take_along_axis(draws, np.maximum.accumulate(fresh), 0)
    return (linked < probability).astype(np.uint8)


def _individuals(rng, probability):
    return _haplotypes(rng, probability) + _haplotypes(rng, probability)


def _drifted(rng, frequency, fst):
    frequency, shape = frequency.clip(1e-3, 1 - 1e-3), 1 / fst - 1
    return rng.beta(frequency * shape, (1 - frequency) * shape)


def _segments(rng, share):
    """A mask over this share of the genome, in whole segments."""
    count = VARIANTS // SEGMENT
    return (rng.permutation(count) < share * count).repeat(SEGMENT)


def _founders(rng, truth, count):
    """Haplotypes from the first source, one a row."""
    return _haplotypes(rng, truth.f[:, [0] * count]).T


def k_too_small(seed):
    genotypes, _, rng = _base(seed, k=K + 1, fst=0.03)
    return _finished(genotypes, rng), K


def k_too_large(seed):
    genotypes, _, rng = _base(seed)
    return _finished(genotypes, rng), K + 1


def competing_optima(sources, seed):
    genotypes, _, rng = _base(seed, k=sources)
    return _finished(genotypes, rng), K


def unsampled_source(seed):
    genotypes, truth, rng = _base(seed)
    counted = genotypes.counts()[0]
    ghost, share = _drifted(rng, truth.f.mean(1, keepdims=True), 0.2), rng.uniform(0.4, 0.6, 16)
    counted[:, :16] = _individuals(rng, (1 - share) * truth.f[:, :1] + share * ghost)
    return _finished(genotypes, rng, counted), K


def drift_after_admixture(seed):
    genotypes, truth, rng = _base(seed)
    counted = genotypes.counts()[0]
    frequency = _drifted(rng, truth.f[:, :2].mean(1, keepdims=True), 0.02)
    counted[:, -24:] = _individuals(rng, frequency.repeat(24, 1))
    return _finished(genotypes, rng, counted), K


def duplicates(seed):
    genotypes, _, rng = _base(seed)
    counted = genotypes.counts()[0]
    first, second = rng.choice(SAMPLES, 2, replace=False)
    errors = rng.random(VARIANTS) < 0.01
    counted[:, second] = np.where(errors, rng.integers(3, size=VARIANTS), counted[:, first])
    return _finished(genotypes, rng, counted), K


def first_degree_relatives(seed):
    genotypes, truth, rng = _base(seed)
    counted, (a, b, c, d) = genotypes.counts()[0], _founders(rng, truth, 4)
    first, second = (
        np.where(_segments(rng, 0.5), a, b) + np.where(_segments(rng, 0.5), c, d) for _ in range(2)
    )
    counted[:, 0], counted[:, 1] = first, second if seed % 2 else a + b
    return _finished(genotypes, rng, counted), K


def inbreeding(seed):
    genotypes, truth, rng = _base(seed)
    counted, (a, b) = genotypes.counts()[0], _founders(rng, truth, 2)
    counted[:, 0] = a + np.where(_segments(rng, 0.25), a, b)
    return _finished(genotypes, rng, counted), K


def contamination(seed):
    genotypes, _, rng = _base(seed)
    counted = genotypes.counts()[0]
    mixed = (counted[:, 0] != counted[:, -1]) & (rng.random(VARIANTS) < 0.3)
    counted[mixed, 0] = 1
    return _finished(genotypes, rng, counted), K


def batch_effect(seed):
    genotypes, _, rng = _base(seed)
    counted = genotypes.counts()[0]
    hit = (rng.random((VARIANTS, 1)) < 0.05) & (rng.permutation(SAMPLES) < SAMPLES / 3)
    counted[hit] = rng.binomial(counted[hit], 0.5)
    return _finished(genotypes, rng, counted), K


def correct(*, missing=0.0, by_group=False, labels=False, **changes):
    def make(seed):
        genotypes, truth, rng = _base(seed, **changes)
        rate = missing
        if by_group:
            rate = (rng.random(truth.f.shape) < missing)[:, truth.q.argmax(1)]
        return _finished(genotypes, rng, missing=rate, labels=labels), truth.k

    return make


_STRUCTURE = ("hidden_structure", "poorly_fitted_group")
SCENARIOS = [
    (
        "K too small",
        "four sources at FST 0.03, fitted with K = 3",
        (*_STRUCTURE, "k_too_small"),
        k_too_small,
    ),
    (
        "unsampled source",
        "16 samples draw 40–60% from an unsampled source at FST 0.2",
        _STRUCTURE,
        unsampled_source,
    ),
    (
        "drift after admixture",
        "24 samples of a 50:50 mixture that has since drifted by FST 0.02",
        _STRUCTURE,
        drift_after_admixture,
    ),
    ("duplicates", "one pair, with 1% of calls redrawn", ("duplicates",), duplicates),
    (
        "first-degree relatives",
        "one pair of siblings, or a parent and child",
        ("relatives",),
        first_degree_relatives,
    ),
    ("inbreeding", "one sample with F = 0.25", ("inbreeding",), inbreeding),
    (
        "contamination",
        "one sample called heterozygous at 30% of the sites where another differs",
        ("excess_heterozygosity",),
        contamination,
    ),
    (
        "batch effect",
        "a third of the samples miss half of one allele's copies at 5% of variants",
        ("batch_effect",),
        batch_effect,
    ),
    ("correct", "no linkage, no missing calls", (), correct(linkage=0.0)),
    ("correct, linked", "linkage and labels", (), correct(labels=True)),
    ("correct, missing at random", "30% of calls, with linkage", (), correct(missing=0.3)),
    (
        "correct, missing by group",
        "each source lacks 30% of variants; labels, no linkage",
        (),
        correct(missing=0.3, by_group=True, labels=True, linkage=0.0),
    ),
    (
        "correct, rare variants",
        "mostly rare alleles and 5% missing calls, with linkage",
        (),
        correct(missing=0.05, rare=True),
    ),
]

UNSEEN_IN_RESIDUALS = [
    (
        "K too large",
        "three sources, fitted with K = 4",
        ("k_too_large", "unstable_component"),
        k_too_large,
    ),
    (
        "competing optima",
        "four equally distant sources, fitted with K = 3",
        ("competing_optima",),
        partial(competing_optima, 4),
    ),
    (
        "competing optima, many",
        "six equally distant sources, fitted with K = 3",
        ("competing_optima",),
        partial(competing_optima, 6),
    ),
]
