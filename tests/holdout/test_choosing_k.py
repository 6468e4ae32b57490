from dataclasses import replace

import numpy as np
import pytest

import ancplug
from ancplug.builtin.fit import rough
from ancplug.model.genotypes import Samples
from ancplug.report.plots import plot_groups_by_k
from ancplug.report.summary import terminal_summary

QUICK = {"runs": 2, "replicates": 2, "fresh_starts": 0, "score": "log", "jobs": 1}


def chosen(genotypes, k="1-5", **options):
    result = ancplug.holdout(genotypes, k=k, score="log", jobs=1, **options)
    return ancplug.findings(result)["holdout"].values["chosen_k"]


def drifted(rng, p, fst):
    return rng.beta(*np.maximum([p, 1 - p], 1e-6) * (1 / fst - 1))


def sampled(rng, frequencies, each):
    counted = rng.binomial(2, np.repeat(np.transpose(frequencies), each, 1))
    return ancplug.Genotypes.from_counts(counted, np.full_like(counted, 2))


@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize("extra", [{"missing": 0.3}, {"rare": True}, {"linkage": 0.6}])
def test_weak_structure_is_found_and_none_is_invented(k, extra):
    genotypes, _ = ancplug.simulate(samples=75, variants=6000, k=k, fst=0.015, **extra)
    assert chosen(genotypes, "1-4") == k


def test_weak_structure_is_lost_without_shrinking_and_kept_by_the_other_routes(monkeypatch):
    genotypes, _ = ancplug.simulate(samples=75, variants=4000, k=2, fst=0.01)
    assert chosen(genotypes, "1-2", prior_copies=1, fitter="newton:tolerance=3") == 1
    assert chosen(genotypes, "1-2", full_fits=True, fitter="newton:tolerance=3") == 2
    monkeypatch.setattr(rough, "MOST_SAMPLES_FOR_PAIRS", 0)
    assert chosen(genotypes, "1-3") == 2


def test_weak_structure_inside_strong_is_found():
    rng = np.random.default_rng(0)
    species = drifted(rng, np.tile(rng.uniform(0.1, 0.9, 4000), (2, 1)), 0.3)
    assert chosen(sampled(rng, drifted(rng, species[[0, 0, 1, 1]], 0.03), 18)) == 4


def test_families_do_not_inflate_k():
    genotypes, _ = ancplug.simulate(samples=60, variants=3000, k=2, fst=0.03, siblings=4)
    genotypes = genotypes.take(samples=np.r_[:60, [55] * 5])
    genotypes = replace(genotypes, samples=Samples.numbered(65))
    assert chosen(genotypes, find_relatives=False) > 2
    assert chosen(genotypes) == 2


@pytest.fixture(scope="module")
def checked(simulated):
    return ancplug.check(simulated[0], k="2-4", **QUICK)


def test_the_table_agrees_with_each_check_run_alone(simulated, checked):
    tables = ancplug.tables(checked)
    by_k = tables["by_k"]
    documented = "k loss tied runs modes residual_axis poorly_fitted_groups"
    assert " ".join(by_k.columns).startswith(documented)
    assert by_k["loss"].tolist() == tables["holdout"]["loss"].tolist()
    assert by_k["modes"].tolist() == tables["modes"].groupby("k")["mode"].nunique().tolist()
    assert by_k["residuals_flat"].tolist() == [False, True, True]
    alone = ancplug.residual(
        simulated[0], q=ancplug.proportions(checked, k=2).filter(like="ancestry")
    )
    facts = ancplug.findings(alone)["residual"].values
    assert by_k["residual_axis"][0] == pytest.approx(facts["axis_strength"], rel=0.02)
    poor = {name for name, group in facts["group_misfit"].items() if group["poor"]}
    assert by_k["poorly_fitted_groups"].tolist() == [len(poor), 0, 0]
    assert set(tables["by_k_groups"].query("not residuals_flat")["group"]) == poor != set()


def test_the_terminal_opens_with_the_table_and_the_verdict(checked):
    text = " ".join(terminal_summary(checked, ancplug.findings(checked)).split())
    verdict = (
        "K = 3 was examined in depth: it is the smallest K that predicts held-out genotypes as "
        "well as any; residuals are flat at K = 3 and 4; runs agree at K = 3."
    )
    assert text.index("Structure left") < text.index(verdict) < text.index("Do runs agree?")


def test_the_map_has_a_cell_for_each_group_and_k(checked):
    from matplotlib.figure import Figure

    ax = plot_groups_by_k(checked, ax=Figure().add_subplot())
    assert ax.collections[0].get_array().shape[:2] == (4, 3)
    assert len(ax.texts) == ancplug.tables(checked)["by_k"]["poorly_fitted_groups"].sum()


def test_no_advice_asks_for_a_k_that_was_tried(simulated):
    result = ancplug.check(simulated[0], k="2-4", chosen_k=2, **QUICK)
    advice = " ".join(f.advice for a in ancplug.findings(result).values() for f in a.findings)
    assert "gone at K = 3" in advice
    assert "Try K" not in advice
    assert "larger K" not in advice
    assert (
        "K = 3 predicts held-out genotypes better" in ancplug.provenance(result)["check"]["reason"]
    )


@pytest.mark.parametrize(("samples", "k", "fst"), [(9, 2, 0.1), (12, 2, 0.03), (20, 3, 0.4)])
def test_a_few_admixed_samples_with_many_variants_add_no_component(samples, k, fst):
    size = {"samples": samples, "variants": 1_000_000 // samples}
    genotypes, _ = ancplug.simulate(**size, k=k, fst=fst, seed=samples)
    result = ancplug.holdout(genotypes, k=[k, k + 1], score="log", jobs=1, progress=False)
    assert ancplug.provenance(result)["holdout"]["chosen_k"] == k


@pytest.mark.parametrize(("k", "tied"), [(2, False), (3, True)])
def test_a_single_k_is_as_good_as_the_best_only_if_its_neighbours_are_no_better(simulated, k, tied):
    result = ancplug.check(simulated[0], k=k, **QUICK)
    assert ancplug.tables(result)["by_k"]["tied"].tolist() == [tied]
    assert ("genotypes better" in ancplug.provenance(result)["check"]["reason"]) != tied


@pytest.mark.parametrize(("k", "words"), [("1-2", "still improving"), ("1-5", "as on a cline")])
def test_a_cline_has_no_true_k(k, words):
    rng = np.random.default_rng(0)
    demes = [rng.uniform(0.2, 0.8, 3000)]
    while len(demes) < 30:
        demes.append(drifted(rng, demes[-1], 0.02))
    result = ancplug.check(sampled(rng, demes, 2), k=k, **QUICK | {"runs": 1})
    assert words in ancplug.provenance(result)["check"]["reason"]
    assert ancplug.tables(result)["by_k_groups"].groupby("k")["samples"].sum().eq(60).all()


def test_a_range_that_starts_too_high_is_told_so(simulated):
    result = ancplug.check(simulated[0], k="4-5", **QUICK)
    assert "K = 3 is enough" in ancplug.provenance(result)["check"]["reason"]
    assert [f.kind for f in ancplug.findings(result)["holdout"].findings] == ["k_too_large"]


def test_the_wolves_need_at_least_six(reference):
    assert chosen(reference / "wolves/wolvesadmix", "4-7") >= 6


def test_a_gap_below_the_chosen_k_is_not_read_as_a_need_for_more():
    genotypes, _ = ancplug.simulate(samples=40, variants=800, k=3, fst=0.2, seed=4)
    result = ancplug.check(genotypes, k="2,5", refits=0, **QUICK)
    assert "K = 3 and 4 may be enough" in ancplug.provenance(result)["check"]["reason"]
    assert "larger" not in ancplug.findings(result)["holdout"].headline


def test_the_structure_left_is_not_least_where_most_populations_are_missed():
    genotypes, _ = ancplug.simulate(samples=40, variants=1200, k=3, fst=0.2, seed=4)
    result = ancplug.check(genotypes, k="1-3", chosen_k=1, refits=0, **QUICK)
    one, two, three = ancplug.tables(result)["by_k"]["residual_axis"]
    assert one > two / 2 > three
    (finding,) = ancplug.findings(result)["residual"].findings
    assert "species" not in finding.advice


def test_an_imprecise_tie_does_not_make_k_too_large():
    pytest.importorskip("msprime")
    from benchmarks.proof.ancestry_faults import coalescent

    answer = ancplug.findings(coalescent(4, 6).result)["holdout"]
    assert answer.findings == ()
