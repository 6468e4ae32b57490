import numpy as np
import pytest

import ancplug


def one_individual(counts, probabilities, **options):
    return ancplug.genotype_residuals(
        np.array(counts)[:, None], q=[[1.0]], p=np.array(probabilities)[:, None], **options
    )


def test_worked_example():
    result = one_individual([2, 0, 2, 0], [0.40, 0.25, 0.60, 0.50])
    np.testing.assert_allclose(result["residual_raw"][:, 0], [1.2, -0.5, 0.8, -1.0])
    expected = [1.732, -0.8165, 1.155, -1.414]
    np.testing.assert_allclose(result["residual_standardised"][:, 0], expected, atol=5e-4)


def test_exercise():
    result = one_individual([2], [0.30])
    assert result["residual_raw"].item() == pytest.approx(1.4)
    assert result["residual_standardised"].item() == pytest.approx(1.4 / 0.42**0.5)


def test_probabilities_on_a_bound_are_not_standardised():
    result = one_individual([1, 0, 2, 1, -1, 1], [0, 0, 1, 1 - 1e-5, 0, 0.5], p_allele="counted")
    assert result["residual_impossible"].values[:, 0].tolist() == [1, 0, 0, 1, 0, 0]
    np.testing.assert_array_equal(result["residual_standardised"][:, 0], [*[np.nan] * 5, 0])
    np.testing.assert_allclose(result["residual_raw"][:, 0], [1, 0, 0, -1, np.nan, 0], atol=1e-4)


@pytest.mark.parametrize(
    "choice", [slice(3, 6), [3, 4, 5], ["S3", "S4", "S5"], np.isin(np.arange(60), [3, 4, 5])]
)
def test_a_slice_is_that_part_of_the_whole(simulated, choice):
    genotypes, truth = simulated
    counted, copies = genotypes.counts()
    raw = np.where(copies, counted - 2 * truth.probability(), np.nan)
    result = ancplug.genotype_residuals(
        genotypes, q=truth, variants=slice(9, 99, 2), samples=choice
    )
    np.testing.assert_allclose(result["residual_raw"], raw[9:99:2, 3:6])
    assert result["sample_id"].values.tolist() == ["S3", "S4", "S5"]


@pytest.mark.parametrize(
    ("choice", "message"), [(["nobody"], "nobody"), ([60], "60 samples"), (slice(0), "empty")]
)
def test_a_bad_slice_is_refused(simulated, choice, message):
    with pytest.raises(ancplug.InputError, match=message):
        ancplug.genotype_residuals(simulated[0], q=simulated[1], samples=choice)
