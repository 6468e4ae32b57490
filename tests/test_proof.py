"""A quick version of ``benchmarks/proof/faults.py``: one data set a scenario, with fewer refits."""

import pytest

from benchmarks.proof import faults, logistic_faults


def by_name(scenarios):
    return pytest.mark.parametrize(
        ("expected", "make"), [pytest.param(*entry[2:], id=entry[0]) for entry in scenarios]
    )


@by_name(faults.ANCESTRY[:-3])
def test_ancestry_fault_is_named_and_a_correct_model_is_not(expected, make):
    result = faults.ancestry_report(make, 7, replicates=5, folds=3, score="log")
    if expected:
        assert faults.is_named(result, expected)
    else:
        assert not any(faults.kinds_by_question(result).values())
        assert faults.true_k_ties(result)


@by_name(logistic_faults.SCENARIOS)
def test_logistic_fault_is_named_and_a_correct_model_is_not(expected, make):
    result = make(7)
    if expected:
        assert faults.is_named(result, expected)
    else:
        assert not faults.kinds_by_question(result)["calibrate"]
