import os
from pathlib import Path

import pytest

import ancplug


@pytest.fixture(scope="session")
def reference():
    """The folder of public reference data."""
    folder = os.environ.get("ANCPLUG_REFERENCE_DATA")
    if not folder:
        pytest.skip("ANCPLUG_REFERENCE_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def simulated():
    """Small genotypes from three sources with 5% missing calls, and the true model."""
    return ancplug.simulate(samples=60, variants=1500, k=3, fst=0.15, missing=0.05, seed=1)
