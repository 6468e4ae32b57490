from pathlib import Path

import pytest
from click.testing import CliRunner

import ancplug
from ancplug.cli.main import main


@pytest.fixture(scope="session")
def fixtures():
    return Path(__file__).parents[2] / "fixtures"


@pytest.fixture(scope="session")
def fitted(simulated):
    return ancplug.fit(simulated[0], k="2-3", runs=2, jobs=1)


@pytest.fixture
def cli():
    """Runs a command in this process. An uncaught exception fails the test."""

    def run(*arguments):
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    return run


@pytest.fixture
def contents():
    """Every file under a folder, hidden ones too, with its bytes."""

    def read(folder):
        files = (file for file in folder.rglob("*") if file.is_file())
        return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}

    return read
