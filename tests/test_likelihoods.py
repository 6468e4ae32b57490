"""The ancestry checks on genotype likelihoods."""

import gzip
from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.stats import binom

import ancplug
from ancplug.builtin.fit.newton import Newton
from ancplug.host.call_subset import CallSubsets
from ancplug.host.fitting import Fitter
from ancplug.host.held_out import Predictor
from ancplug.model.likelihoods import pack_likelihoods
from ancplug.model.split import CallMask, Prediction, Split
from ancplug.numerics.relatives import find_relatives
from ancplug.simulation import sequenced
from ancplug.testing import conformance

QUIET = {"jobs": 1, "progress": False}


@pytest.fixture(scope="module")
def calls():
    return ancplug.simulate(samples=30, variants=800, k=2, fst=0.2, missing=0.1, seed=3)[0]


@pytest.fixture(scope="module")
def reads(calls):
    return sequenced(calls, 2)


def certain(calls):
    counted, copies = calls.counts()
    packed = pack_likelihoods(np.array([(counted == g) | (copies == 0) for g in range(3)], float))
    return replace(calls, calls=packed, holds_likelihoods=True)


def kinds(result):
    return [each.kind for answer in ancplug.findings(result).values() for each in answer.findings]


def test_the_fit_is_at_the_maximum_of_the_marginal_likelihood():
    # These are not the likelihoods of any reads, and so need not be concave in p.
    values = np.random.default_rng(0).dirichlet([0.5] * 3, (20, 60)).transpose(2, 0, 1)

    def loss(p, row):
        return -np.log(binom.pmf([0, 1, 2], 2, p) @ values[:, row]).sum()

    best = [minimize_scalar(loss, args=(row,), bounds=(0, 1)) for row in range(20)]
    result = ancplug.fit(ancplug.Genotypes.from_likelihoods(values), k=1, **QUIET)
    assert result["fit_loglik"].item() == pytest.approx(-sum(each.fun for each in best), abs=5e-3)
    np.testing.assert_allclose(result["ancestry_f"][:, 0], [each.x for each in best], atol=5e-3)


def test_certain_likelihoods_give_the_results_of_calls(calls):
    options = {"k": "1-2", "runs": 2, "replicates": 5, "score": ["log", "deviance"], **QUIET}
    ours, theirs = (ancplug.check(each, **options) for each in (certain(calls), calls))
    counted, copies = calls.counts()
    constant = np.log(2) * (counted == 1).sum() - np.log(3) * (copies == 0).sum()
    np.testing.assert_allclose(ours["fit_loglik"], theirs["fit_loglik"] + constant, atol=0.02)
    # The reliability table of calls draws one allele of each, and single z-scores magnify rounding.
    apart = ("fit_loglik", "reliability", "discrepancy", "impossible", "iterations", "_z")
    compared = [n for n in theirs if theirs[n].dtype.kind == "f" and not any(a in n for a in apart)]
    assert {"ancestry_q", "resample_upper", "holdout_loss", "residual_correlation_matrix"} < {
        *compared
    }
    for name in (each for each in compared if "loglik" not in each):
        np.testing.assert_allclose(ours[name], theirs[name], rtol=5e-3, atol=5e-3, err_msg=name)
    assert kinds(ours) == kinds(theirs)
    projected = [
        ancplug.project(each, reference=theirs, **QUIET) for each in (certain(calls), calls)
    ]
    for name in ("ancestry_q", "project_upper", "project_distance", "project_drift"):
        np.testing.assert_allclose(projected[0][name], projected[1][name], atol=1e-3, err_msg=name)


def test_depth_is_no_misfit_but_relatives_and_inbreeding_still_show():
    calls = ancplug.simulate(samples=48, variants=12_000, k=2, siblings=1, seed=1)[0]
    packed, rng = np.array(calls.calls), np.random.default_rng(0)
    lost = (packed[:, 10] == 17) & (rng.random(len(packed)) < 0.5)
    packed[lost, 10] = rng.choice([2, 32], lost.sum())
    reads = sequenced(replace(calls, calls=packed), np.resize([1, 8], 48), seed=2)
    result = ancplug.residual(reads, k=2, runs=1, labels=["low", "high"] * 24, **QUIET)
    found = {each.kind: each.subjects for each in ancplug.findings(result)["residual"].findings}
    assert found == {"relatives": ("S0", "S1"), "inbreeding": ("S10",)}
    assert result["residual_correlation_pair_kinship"].item() == pytest.approx(0.25, abs=0.05)
    excess = result["residual_heterozygosity_sample_excess"].values
    assert abs(np.median(excess[::2]) - np.median(excess[1::2])) < 0.025
    relatives = find_relatives(reads, 8)
    assert (relatives.first.tolist(), relatives.second.tolist()) == ([0], [1])


def test_errors_at_rare_alleles_do_not_put_shallow_samples_outside_a_panel():
    calls = ancplug.simulate(samples=100, variants=10_000, rare=True, seed=1)[0]
    panel = ancplug.fit(calls.take(samples=np.arange(0, 100, 2)), k=3, **QUIET)
    reads = sequenced(calls.take(samples=np.arange(1, 100, 2)), 1, seed=2)
    result = ancplug.project(reads, reference=panel, **QUIET)
    assert abs(result["project_distance"].mean()) < 0.004


@pytest.mark.parametrize("rough", [False, True])
def test_held_out_reads_change_no_prediction(calls, reads, rough):
    hidden = np.random.default_rng(0).random(calls.calls.shape) < 0.2
    scored = CallMask(hidden, np.arange(len(hidden)))
    changed = replace(reads, calls=np.where(hidden, sequenced(calls, 9).calls[::-1], reads.calls))
    predictor, split = (
        Predictor(Fitter.resolve(), 2, rough=rough),
        Split(~scored, (Prediction(scored),)),
    )
    first, second = (
        next(predictor.predict(CallSubsets(each), split))[1].fit for each in (reads, changed)
    )
    np.testing.assert_array_equal(first.probability(), second.probability())


@pytest.mark.parametrize("design", ["loci", "individuals", "entries"])
def test_every_design_finds_k_and_is_calibrated(reads, design):
    result = ancplug.holdout(reads, k="1-3", design=design, **QUIET)
    assert ancplug.provenance(result)["holdout"]["chosen_k"] == 2
    n, seen, expected = (result[f"holdout_reliability_{x}"] for x in ("n", "observed", "expected"))
    assert abs((seen - expected) / n).mean() < 0.04


@dataclass(frozen=True)
class NeedsCalls:
    @ancplug.hookimpl
    def ancplug_fit(self, genotypes, k):
        raise AssertionError("It was called.")

    @ancplug.hookimpl
    def ancplug_residual(self, genotypes):
        raise AssertionError("It was called.")


def test_a_plugin_that_needs_calls_is_refused_or_skipped_by_name(reads):
    for check, option, name in (
        (ancplug.fit, {"fitter": NeedsCalls()}, "needscalls"),
        (ancplug.residual, {"diagnostics": ["locus", NeedsCalls()]}, "needscalls"),
        (ancplug.holdout, {"score": "brier"}, "brier"),
    ):
        with pytest.raises(ancplug.PluginError, match=f"'{name}'.*needs called genotypes"):
            check(reads, k=2, **option, **QUIET)
    result = ancplug.holdout(reads, k=1, **QUIET)
    assert result["holdout_score"].values.tolist() == ["log", "deviance"]
    assert "brier score needs called genotypes" in ancplug.findings(result)["holdout"].design
    with pytest.raises(ancplug.InputError, match="need calls or dosages"):
        ancplug.calibrate(reads, pheno=np.resize([0, 1], 30), **QUIET)


@dataclass(frozen=True)
class Rounding:
    @ancplug.hookimpl
    def ancplug_fit(self, genotypes, likelihoods, k):
        if likelihoods is not None:
            best = likelihoods[:].argmax(0)
            genotypes = ancplug.Genotypes.from_counts(best, np.full_like(best, 2))
        return Fitter.resolve(Newton(tolerance=0.1))(genotypes, k)

    @ancplug.hookimpl
    def ancplug_score(self, counted, copies, probability, likelihoods):
        share = counted / copies if likelihoods is None else likelihoods.argmax(0) / 2
        return (share - probability) ** 2


def test_the_conformance_kit_catches_rounding():
    outcomes = [each for each in conformance(Rounding()) if each.check == "genotype likelihoods"]
    assert [each.status for each in outcomes] == ["failed", "failed"]


def test_the_demo_data_agree_with_ngsadmix_and_evaladmix(reference, tmp_path):
    reads = ancplug.read_genotypes(reference / "beagle/Demo1input.gz")
    assert ancplug.fit(reads, k=3, **QUIET)["fit_loglik"].item() >= -113206.6
    q, p = (reference / f"runs/ngsadmix/Demo1K3.{end}" for end in ("qopt", "fopt.gz"))
    theirs = ancplug.AncestryFit(np.loadtxt(q), np.loadtxt(p))
    assert ancplug.log_likelihood(reads, theirs) == pytest.approx(-113212.72, abs=0.02)

    rows = gzip.decompress(p.read_bytes()).splitlines(keepends=True)
    (tmp_path / "short.fopt").write_bytes(b"".join(rows[:100] + rows[130:]))
    expected, pairs = (
        np.genfromtxt(reference / "beagle/evaladmix_K3.corres"),
        np.triu_indices(30, 1),
    )
    for frequencies in (p, tmp_path / "short.fopt"):
        result = ancplug.residual(reads, q=q, p=frequencies, **QUIET)
        matrix = result["residual_correlation_matrix"].values
        assert np.corrcoef(matrix[pairs], expected[pairs])[0, 1] >= 0.98
        assert not kinds(result)
    assert "P has only 5,586 rows" in ancplug.findings(result)["residual"].design
