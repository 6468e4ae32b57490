import math
from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy import stats

import ancplug
from ancplug import CallMask, Prediction, Split
from ancplug.checks.analysis import open_analysis
from ancplug.checks.holdout.options import HoldoutOptions
from ancplug.checks.holdout.plan import plan_holdout
from ancplug.host.call_subset import CallSubsets
from ancplug.host.fitting import Fitter
from ancplug.host.held_out import Predictor, draw_splits
from ancplug.host.plugin import resolve
from ancplug.model.blocks import genomic_blocks
from ancplug.model.genotypes import pack_calls
from ancplug.numerics.block_means import mean_and_error

DESIGNS = ["loci", "individuals", "entries", "entries:by_block=true"]


def splits_of(genotypes, design, folds=3):
    blocks, dealt = genomic_blocks(genotypes.variants), np.arange(genotypes.n_samples) % folds
    return draw_splits(resolve("holdout", design), genotypes, blocks, dealt, folds, 0)


def predictions(genotypes, split, fitter="newton"):
    parts = Predictor(Fitter.resolve(fitter), 3, rough=True).predict(CallSubsets(genotypes), split)
    return [estimate.fit.probability()[part.scored[:]] for part, estimate in parts]


@dataclass(frozen=True)
class Memoriser:
    """Would predict perfectly whatever it was shown."""

    @ancplug.hookimpl
    def ancplug_fit(self, genotypes, k):
        counted, copies = genotypes.counts()
        f = (counted[:, :k] + counted.sum(1, keepdims=True) + 1.0) / (copies.sum(1)[:, None] + 4)
        q = np.eye(k)[counted.sum(0) % k]
        return ancplug.AncestryFit(q, f)


@pytest.mark.parametrize("fitter", ["newton", Memoriser()])
@pytest.mark.parametrize("design", DESIGNS)
def test_changing_the_scored_calls_changes_no_prediction(simulated, design, fitter):
    genotypes, rng = simulated[0], np.random.default_rng(0)
    split = splits_of(genotypes, design)[1]
    before = predictions(genotypes, split, fitter)
    for number, part in enumerate(split.predictions):
        noise = pack_calls(rng.integers(0, 3, (1500, 60)), np.full((1500, 60), 2))
        changed = replace(genotypes, calls=np.where(part.scored[:], noise, genotypes.calls))
        np.testing.assert_array_equal(predictions(changed, split, fitter)[number], before[number])
    unscored = replace(genotypes, calls=np.where(split.training[:], noise, genotypes.calls))
    assert not np.array_equal(predictions(unscored, split, fitter)[0], before[0])


@pytest.mark.parametrize("design", DESIGNS)
def test_every_call_is_scored_once(simulated, design):
    masks = [p.scored[:] for split in splits_of(simulated[0], design) for p in split.predictions]
    assert (np.sum(masks, axis=0) == 1).all()


@pytest.mark.parametrize("design", DESIGNS)
def test_the_true_k_is_chosen(simulated, design):
    result = ancplug.holdout(simulated[0], k="1-4", design=design, folds=3)
    assert ancplug.provenance(result)["holdout"]["chosen_k"] == 3


@dataclass(frozen=True)
class Given:
    split: Split

    @ancplug.hookimpl
    def ancplug_holdout(self, genotypes):
        assert not genotypes.counts()[1].any()
        return [self.split]


def test_losses_match_a_direct_calculation(simulated):
    genotypes = simulated[0]
    split = splits_of(genotypes, "loci")[0]
    result = ancplug.holdout(genotypes, k=3, design=Given(split))
    scored = [part.scored[:] for part in split.predictions]
    g, n = (np.concatenate([values[mask] for mask in scored]) for values in genotypes.counts())
    p = np.concatenate(predictions(genotypes, split))[n > 0].astype(float)
    g = g[n > 0].astype(float)
    log = -stats.binom.logpmf(g, 2, p)
    deviance = log + stats.binom.logpmf(g, 2, g / 2)
    brier = (g * (1 - p) ** 2 + (2 - g) * p**2) / 2
    expected = [log.mean(), deviance.mean(), brier.mean()]
    np.testing.assert_allclose(result["holdout_loss"][1], expected, rtol=1e-4)
    tables = ancplug.tables(result)
    for name in ("holdout_samples", "holdout_groups", "holdout_frequencies"):
        mean = np.average(tables[name]["log"], weights=tables[name]["calls"])
        assert mean == pytest.approx(tables["holdout"]["loss"][0])


def block(variants, samples):
    return CallMask.crossing(
        variants=np.isin(np.arange(1500), variants), samples=np.isin(np.arange(60), samples)
    )


ALL, PEOPLE = range(1500), range(60)


@pytest.mark.parametrize(
    ("training", "prediction", "message"),
    [
        (block(ALL, PEOPLE), Prediction(block([3], [4])), "also trains on"),
        (block(ALL, range(50)), Prediction(block([3], [55]), "q", block(ALL, [55])), "also trains"),
        (block(range(1000), PEOPLE), Prediction(block([1200], PEOPLE)), "no call estimates F"),
        (block(ALL, range(50)), Prediction(block(ALL, [55])), "no call estimates Q"),
    ],
)
def test_a_design_that_leaks_or_has_no_training_data_is_refused(
    simulated, training, prediction, message
):
    with pytest.raises(ancplug.PluginError, match=f"'given'.*{message}"):
        ancplug.holdout(simulated[0], k=2, design=Given(Split(training, (prediction,))))


@dataclass(frozen=True)
class Predicts:
    p: tuple

    @ancplug.hookimpl
    def ancplug_fit(self, genotypes, k, fixed_f):
        f = np.array([*self.p, 0.5])[:, None] if fixed_f is None else fixed_f
        return ancplug.AncestryFit(np.ones((genotypes.n_samples, 1)), f)


def test_worked_example_of_two_candidates():
    calls = np.array([[1, 1, 0], [1, 1, 2], [1, 1, 1], [1, 1, 1]])
    held, scoring = np.array([False, False, True]), np.array([True, True, True, False])
    part = Prediction(
        CallMask.crossing(variants=scoring, samples=held),
        "q",
        CallMask.crossing(variants=~scoring, samples=held),
    )
    split = Split(CallMask.crossing(variants=np.ones(4, bool), samples=~held), (part,))
    candidates = [Predicts((0.5, 0.5, 0.4)), Predicts((0.3, 0.7, 0.5))]
    result = ancplug.holdout(
        calls, k=1, design=Given(split), fitter=candidates, folds=2, prior_copies=0
    )
    logliks = -3 * result["holdout_loss"].values[:, 0]
    np.testing.assert_allclose(logliks, [-3.507, -2.120], atol=5e-4)
    np.testing.assert_allclose(np.exp(logliks), [0.03, 0.12005])
    assert ancplug.provenance(result)["holdout"]["best"] == 1


def test_exercise_a_better_score_is_not_offered_as_proof(simulated):
    result = ancplug.holdout(simulated[0], k=3, folds=2)
    assert "not show that the model is true" in ancplug.findings(result)["holdout"].limit


@pytest.mark.parametrize(("k", "kinds"), [(1, []), (3, ["k_too_large"])])
def test_structure_is_not_claimed_where_there_is_none(k, kinds):
    genotypes, _ = ancplug.simulate(samples=40, variants=600, k=1)
    answer = ancplug.findings(ancplug.holdout(genotypes, k=k, folds=3))["holdout"]
    assert [finding.kind for finding in answer.findings] == kinds


def test_the_fitters_bound_does_not_price_unseen_alleles():
    @dataclass(frozen=True)
    class Bounded:
        bound: float

        @ancplug.hookimpl
        def ancplug_fit(self, genotypes, k, fixed_q):
            fit = Fitter.resolve()(genotypes, k, fixed_q=fixed_q)
            return replace(fit, f=np.where(fit.f < 2e-5, self.bound, fit.f))

    genotypes, _ = ancplug.simulate(samples=40, variants=800, k=2, rare=True)
    options = {"k": 2, "folds": 3, "fitter": [Bounded(1e-5), Bounded(1e-12)], "jobs": 1}
    result = ancplug.holdout(genotypes, **options)
    raw = ancplug.holdout(genotypes, prior_copies=0, **options)
    smoothed, bare = (abs(np.diff(r["holdout_loss"].values[[1, 3], 0])) for r in (result, raw))
    assert smoothed < bare / 100
    assert ancplug.findings(result)["holdout"].values["unseen_share"] > 0.001


def test_a_call_with_no_training_data_is_counted_and_not_scored(simulated):
    calls = simulated[0].calls.copy()
    calls[:7], calls[:7, 0] = 0, 17
    result = ancplug.holdout(replace(simulated[0], calls=calls), k=2, folds=3)
    record = ancplug.provenance(result)["holdout"]
    assert record["unscored_calls"] == 7
    assert record["scored_calls"] == np.count_nonzero(calls) - 7


@pytest.mark.parametrize("design", ["loci", "individuals", "entries"])
def test_families_stay_together_and_labels_are_spread(simulated, design):
    options = HoldoutOptions(k=2, design=design, folds=3, families=np.arange(60) // 2 + 1)
    with open_analysis(simulated[0], options) as analysis:
        plan = plan_holdout(analysis, options, [])
    for part in (part for split in plan.scoring.splits for part in split.predictions):
        scored = part.scored[:][part.scored.variants]
        assert (scored[:, ::2] == scored[:, 1::2]).all()
        assert set(scored[:, :14].sum(1)) <= {4, 6}


def planned(genotypes, **options):
    options = HoldoutOptions(k=3, jobs=1, **options)
    with open_analysis(genotypes, options) as analysis:
        return plan_holdout(analysis, options, [Fitter.resolve()])


@pytest.mark.parametrize("design", ["loci", "individuals", "entries"])
@pytest.mark.parametrize("siblings", [0, 4])
def test_with_the_defaults_changing_the_scored_calls_changes_no_prediction(design, siblings):
    genotypes, _ = ancplug.simulate(samples=40, variants=3000, missing=0.1, siblings=siblings)

    def first_prediction(genotypes):
        plan = planned(genotypes, design=design)
        assert len(plan.relatives.share) == siblings
        scoring = plan.scoring
        predictor = Predictor(plan.fitters[0], 3, [0], None, scoring.sample_weights, scoring.rough)
        part, estimate = next(predictor.predict(CallSubsets(genotypes), scoring.splits[0]))
        return part.scored[:], estimate.fit.probability()

    scored, before = first_prediction(genotypes)
    others, _ = ancplug.simulate(samples=40, variants=3000, seed=1)
    changed = replace(genotypes, calls=np.where(scored, others.calls, genotypes.calls))
    if design == "entries":
        # A fifth of every genome is scored, and to replace so much would change who is related.
        changed = replace(changed, calls=np.vstack([changed.calls[:600], genotypes.calls[600:]]))
    scored_after, after = first_prediction(changed)
    np.testing.assert_array_equal(scored_after, scored)
    np.testing.assert_array_equal(after[scored], before[scored])


def test_without_the_search_for_relatives_the_folds_depend_on_no_call(simulated):
    clones = replace(simulated[0], calls=simulated[0].calls[:, np.arange(60) // 2])
    masks = [
        [planned(g, find_relatives=search).scoring.splits[0].predictions[0].scored[:] for g in pair]
        for search, pair in ((False, (simulated[0], clones)), (True, (simulated[0], clones)))
    ]
    assert np.array_equal(*masks[0])
    assert not np.array_equal(*masks[1])


@dataclass(frozen=True)
class Unbending:
    """Holds nothing fixed. Its Q is good, and its F is too unless one is given."""

    f: float | None = None

    @ancplug.hookimpl
    def ancplug_fit(self, genotypes, k):
        fit = Fitter.resolve("newton:tolerance=1")(genotypes, k)
        return fit if self.f is None else replace(fit, f=np.full_like(fit.f, self.f))


@dataclass(frozen=True)
class HoldsQ:
    @ancplug.hookimpl
    def ancplug_fit(self, genotypes, k, fixed_q):
        fit = Fitter.resolve("newton:tolerance=1")(genotypes, k, fixed_q=fixed_q)
        return replace(fit, f=np.full_like(fit.f, 0.99))


@pytest.mark.parametrize("design", ["loci", "individuals", "entries"])
def test_each_fitter_is_scored_on_its_own_frequencies(simulated, design):
    fitters = ["newton", Unbending(), Unbending(0.99), HoldsQ()]
    result = ancplug.holdout(simulated[0], k=3, design=design, fitter=fitters, folds=3, jobs=1)
    newton, good, *bad = result["holdout_loss"].values[result["holdout_asked"].values, 0]
    assert good == pytest.approx(newton, abs=0.005)
    assert min(bad) > 3 * newton
    record, said = ancplug.provenance(result)["holdout"], ancplug.findings(result)["holdout"].design
    assert list(record["stand_ins"].values()) == (["newton"] * 3 if design == "individuals" else [])
    assert ("newton stood in" in said) == (design == "individuals")
    assert len(record["refitted"]) == (2 if design == "loci" else 0)


def test_prior_copies_are_copies_at_the_pooled_frequency(simulated):
    genotypes, split = simulated[0], splits_of(simulated[0], "entries")[0]
    bare, given = (
        next(
            Predictor(Fitter.resolve(), 3, prior_copies=prior).predict(
                CallSubsets(genotypes), split
            )
        )[1].fit
        for prior in (0, 7)
    )
    counted, copies = split.training.apply(genotypes).counts()
    pooled = (counted.sum(1, keepdims=True) + 0.5) / (copies.sum(1, keepdims=True) + 1)
    own = copies @ bare.q
    np.testing.assert_allclose(given.f, (own * bare.f + 7 * pooled) / (own + 7), atol=1e-5)


def test_the_deviance_of_masked_entries_ignores_shrinkage_and_relatives():
    genotypes, _ = ancplug.simulate(samples=40, variants=2000, siblings=3)
    options = {"k": 3, "design": "entries", "folds": 3, "jobs": 1}
    result = ancplug.holdout(genotypes, **options)
    assert ancplug.provenance(result)["holdout"]["related_pairs"] == 3
    default = result["holdout_loss"].values[1]
    result = ancplug.holdout(genotypes, prior_copies=1, find_relatives=False, **options)
    plain = result["holdout_loss"].values[1]
    assert default[1] == plain[1]
    assert default[0] < plain[0] - 0.001


def test_order_of_samples_and_variants_changes_nothing(simulated):
    rng = np.random.default_rng(0)
    shuffled = simulated[0].take(variants=rng.permutation(1500), samples=rng.permutation(60))
    for design in ("loci", "entries"):
        one, two = (
            ancplug.holdout(g, k=3, design=design, folds=3) for g in (simulated[0], shuffled)
        )
        np.testing.assert_allclose(one["holdout_loss"], two["holdout_loss"], atol=2e-5)


def test_a_k_above_a_folds_samples_is_refused(simulated):
    with pytest.raises(ancplug.InputError, match="above the 4 samples that train a fold"):
        ancplug.holdout(simulated[0].take(samples=np.arange(6)), k=5, design="individuals", folds=3)


def test_block_error_is_the_jackknife():
    rng = np.random.default_rng(0)
    counts = rng.integers(5, 50, 30).astype(float)
    totals = rng.normal(counts, 3)
    without = (totals.sum() - totals) / (counts.sum() - counts)
    # A block with no scored call is no block.
    mean, error = mean_and_error(np.append(totals, 0), np.append(counts, 0))
    assert mean == pytest.approx(totals.sum() / counts.sum())
    assert error == pytest.approx(math.sqrt(29 / 30 * ((without - without.mean()) ** 2).sum()))


def test_hapmap_matches_the_leak_free_peer(reference):
    path = reference / "hapmap3/HM3_thinned_autosomal_overlap"
    result = ancplug.holdout(path, k=6, design="entries", score="deviance", jobs=1)
    assert ancplug.tables(result)["holdout"]["loss"].item() == pytest.approx(0.65418, abs=0.0005)
