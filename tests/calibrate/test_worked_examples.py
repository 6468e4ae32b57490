"""Textbook examples and exercises, through the public API."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import ancplug
from tests.calibrate.studies import answer, check, cohort, kinds, part, scan


def external(outcome, probability, **options):
    return part(ancplug.calibrate(outcome, probability=probability, **options), "external")


def test_a_case_of_fifty_with_one_allele():
    model = external([1, 0], [expit(-2 + 0.4 * 1 + 0.03 * 50), 0.2])
    assert model["probability"][0] == pytest.approx(0.4750, abs=5e-5)
    assert model["residuals_response"][0] == pytest.approx(0.5250, abs=5e-5)
    assert model["residuals_pearson"][0] == pytest.approx(1.051, abs=5e-4)
    assert model["residuals_deviance"] == pytest.approx([1.2202, -0.6680], abs=1e-4)


def test_opposite_discrepancies_that_a_total_hides():
    outcome = np.repeat([1, 0, 1, 0], [14, 86, 25, 75])
    model = external(outcome, np.repeat([0.1, 0.3], 100))
    assert model["table_observed"].tolist() == [14, 25]
    assert model["table_expected"] == pytest.approx([10, 30])
    assert model["table_pearson"] == pytest.approx([1.778, 1.190], abs=5e-4)
    assert model["table_discrepancy"] == pytest.approx(2.968, abs=5e-4)


def test_thirty_controls_without_the_allele_and_thirty_cases_with_it():
    result = check(
        pd.DataFrame({"g": np.repeat([0, 1], 30), "y": np.repeat([0, 1], 30)}), covar=None
    )
    model = part(result, "snp")
    assert (model["status"], model["separation"]) == ("separated", "complete")
    assert model["infinite"].tolist() == ["-inf", "+inf"]
    assert model["limit_loglik"] == 0
    assert np.isnan(model["coefficient"]).all()
    # Firth's estimate adds a half to each cell of a 2 × 2 table.
    assert result.calibrate_beta.item() == pytest.approx(2 * np.log(30.5 / 0.5))


def test_twenty_cases_where_sixteen_are_expected():
    model = external(np.repeat([1, 0], [20, 60]), np.full(80, 0.2))
    assert model["table_expected"] == pytest.approx([16])
    assert model["table_observed"] / model["table_n"] == pytest.approx([0.25])
    assert model["table_lower"] < 0.2 < model["table_upper"]


def test_residual_variance_follows_the_probability():
    probability = np.repeat([0.1, 0.5], 100)
    model = external(np.repeat([1, 0, 1, 0], [10, 90, 50, 50]), probability)
    assert model["residuals_response"].reshape(2, 100).var(1) == pytest.approx([0.09, 0.25])
    assert model["binned_se"] == pytest.approx([0.03, 0.05])


def test_convergence_does_not_excuse_a_misfit_among_the_highest_risks():
    result = check(
        cohort(1, 3000, lambda t: 0.02 * np.maximum(t.age - 55, 0) ** 2 - 0.05 * (t.age - 50))
    )
    model = part(result, "snp")
    assert model["converged"]
    assert model["table_observed"][-1] > model["table_expected"][-1]
    assert "nonlinear_covariate" in kinds(result)


def test_a_runaway_coefficient_comes_with_the_counts_to_inspect():
    table = cohort(2, 300)
    table["g"] = (table.y.cumsum() <= 4) * table.y
    tables = ancplug.tables(check(table))
    assert tables["calibration_genotypes"].iloc[1, 1:].tolist() == [1, 0, 4, True]
    row = tables["calibration_coefficients"].iloc[-1]
    assert (row.method, row.infinite) == ("Firth", "+inf")


def test_a_scan_says_that_it_is_no_check_of_genomic_inflation():
    table = cohort(3, 200)
    assert "not a check of genomic inflation" in answer(scan([table.g], table)).limit
