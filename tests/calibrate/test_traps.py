"""Ways in which the usual tools mislead. benchmarks/proof/logistic_levels.py has the full rates."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.stats import chi2

import ancplug
from tests.calibrate.studies import answer, check, cohort, genotypes_of, kinds, part, scan


@pytest.mark.parametrize("fitter", ["batched", "statsmodels"])
def test_quasi_separation_is_not_silent(fitter):
    table = cohort(1, 300)
    # No single column separates: only those with both are all cases.
    table["g"] = table.sex + (table.y * (table.index < 30))
    glm = smf.glm("y ~ age + sex + g", table, family=sm.families.Binomial()).fit()
    assert glm.converged
    assert glm.params["g"] > 15
    model = part(ancplug.calibrate(glm, snp="g", logistic_fitter=fitter), "snp")
    assert model["separation"] == "quasi-complete"
    assert model["infinite"].tolist() == ["", "", "-inf", "+inf"]
    assert scan([table.g], table, logistic_fitter=fitter).calibrate_status.item() == "separated"


def test_ties_stay_together_whatever_the_row_order():
    table = cohort(2).sort_values("y")
    model = part(check(table, covar=None), "snp")
    assert model["table_n"].tolist() in (
        np.bincount(table.g).tolist(),
        np.add.reduceat(np.bincount(table.g), [0, 2]).tolist(),
    )
    assert model["table_discrepancy"] < 6


def test_in_sample_slope_and_deviance_are_never_offered_as_evidence():
    result = check(cohort(3), repeats=1)
    assert not [name for name in result if "slope" in name and "_cv_" not in name]
    assert "Spiegelhalter" not in set(ancplug.tables(result)["calibration_tests"].term)
    assert result.calibrate_snp_hosmer_lemeshow_df.item() == 8


def test_external_predictions_spend_no_degrees_of_freedom():
    table = cohort(4)
    model = part(ancplug.calibrate(table.y, probability=table.truth), "external")
    assert model["hosmer_lemeshow_df"] == 10
    assert model["hosmer_lemeshow_p"] == pytest.approx(chi2.sf(model["table_discrepancy"], 10))


def test_a_split_sample_allows_for_training_noise():
    table = cohort(5, 600)
    result = check(table, snp=None, validate=table.index >= 300, calibrators=[], repeats=1)
    model = part(result, "base_validation")
    # With equal halves, training noise doubles the variance of calibration-in-the-large.
    statistic = model["statistic"][0]
    assert statistic > 0.5
    assert model["p"][0] == pytest.approx(chi2.sf(statistic / 2, 1), abs=0.08)
    assert model["p"][0] > chi2.sf(statistic, 1) + 0.03
    assert "calibrate_base_cv_p" not in result


def test_the_heterozygote_test_sees_what_omnibus_tests_miss():
    result = check(cohort(6, 1500, lambda table: 1.3 * (table.g == 2)))
    assert result.calibrate_hosmer_lemeshow_p > 0.01
    assert kinds(result) == ["genotype_coding"]
    assert (
        kinds(check(cohort(6, 1500, lambda table: 1.3 * (table.g == 2)), coding="recessive")) == []
    )


def test_prevalence_restores_absolute_risk():
    everyone = cohort(7, 60_000, lambda table: 0.4 * table.g - 3)
    sample = everyone.groupby("y").head(1500)
    result = check(sample, prevalence=everyone.y.mean(), calibrators=[])
    assert np.median(result.calibrate_snp_population_risk / sample.truth.values) == pytest.approx(
        1, abs=0.05
    )
    assert np.median(result.calibrate_snp_probability / sample.truth.values) > 5
    assert "sampled design" not in answer(result).limit
    assert "sampled design" in answer(check(sample, calibrators=[])).limit


def test_firth_standard_errors_are_the_inverse_information():
    table = pd.DataFrame(
        {"g": np.repeat([0, 0, 1], [60, 40, 1]), "y": np.repeat([0, 1, 1], [60, 40, 1])}
    )
    result, p = check(table, covar=None), np.array([40.5 / 101, 1.5 / 2])
    assert result.calibrate_beta.item() == pytest.approx(np.diff(np.log(p / (1 - p)))[0])
    assert result.calibrate_se.item() ** 2 == pytest.approx(sum(1 / ([100, 1] * p * (1 - p))))


@pytest.mark.filterwarnings("ignore")
def test_statsmodels_quirks():
    table, binomial = cohort(8, 300), sm.families.Binomial()
    design = sm.add_constant(table[["age", "g"]])
    with pytest.raises(ancplug.InputError, match="Code it as 0 and 1"):
        ancplug.calibrate(sm.GLM(table.y + 1, design, family=binomial).fit(maxiter=2))
    words = table.assign(y=np.where(table.y, "yes", "no"))
    with pytest.raises(ancplug.InputError, match=r"y\[no\] as the case"):
        ancplug.calibrate(smf.glm("y ~ g", words, family=binomial).fit())
    with pytest.raises(ancplug.InputError, match="not of a Logit"):
        ancplug.calibrate(sm.Probit(table.y, design).fit(disp=False))
    with pytest.raises(ancplug.InputError, match="no offset"):
        ancplug.calibrate(sm.GLM(table.y, design, family=binomial, offset=table.sex).fit())
    logit = sm.Logit(table.y, design).fit(disp=False)
    np.testing.assert_allclose(ancplug.calibrate(logit).calibrate_base_probability, logit.predict())
    assert check(words, covar=["age"]).calibrate_beta.item() == pytest.approx(logit.params["g"])


def test_dosages_are_not_rounded():
    table = cohort(9)
    dosage = np.clip(0.7 + 0.5 * (table.g - 0.7) + np.sin(table.index) / 4, 0, 2).to_numpy()
    genotypes = replace(genotypes_of([dosage.round()]), dosages=dosage[None])
    wanted = smf.logit("y ~ age + sex + d", table.assign(d=dosage)).fit(disp=False).params["d"]
    assert scan(genotypes, table).calibrate_beta.item() == pytest.approx(wanted)
    assert scan(genotypes, table, snp="V0").calibrate_beta.item() == pytest.approx(wanted)


def test_binned_residuals_have_no_trend_under_a_right_model():
    table = cohort(10, 20_000)
    model = part(ancplug.calibrate(table.y, probability=table.truth), "external")
    assert np.abs(model["binned_residual"] / model["binned_se"]).max() < 3.5
    assert model["residuals_deviance"][table.truth < 0.2].mean() < -0.1


def test_a_fault_of_the_covariate_model_is_not_blamed_on_snps():
    table = cohort(11, 2000, lambda table: -0.008 * (table.age - 50) ** 2)
    result = scan(np.random.default_rng(0).binomial(2, 0.3, (40, 2000)), table)
    assert (result.calibrate_hosmer_lemeshow_p < 1e-3).all()
    assert {s for f in answer(result).findings for s in f.subjects} == {"age", "covariates only"}
