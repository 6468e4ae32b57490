import sys
from functools import partial

import pytest
from click.testing import CliRunner

import ancplug
from ancplug.cli.main import main
from tests.plugins.installing import declare, declare_packages


@pytest.fixture
def packages(monkeypatch, tmp_path_factory):
    declare_packages(monkeypatch, tmp_path_factory.mktemp("site"))


@pytest.fixture
def install(monkeypatch, tmp_path_factory):
    """Installs a package whose one module, of the same name, holds this source."""
    site, names = tmp_path_factory.mktemp("site"), []

    def install(name, source, **hooks):
        names.append(name)
        (site / f"{name}.py").write_text(source)
        groups = {
            f"ancplug.{hook}": {key: f"{name}:{target}" for key, target in entries.items()}
            for hook, entries in hooks.items()
        }
        declare(monkeypatch, site, name, groups)

    yield install
    for name in names:
        sys.modules.pop(name, None)


@pytest.fixture(scope="session")
def tiny():
    return ancplug.simulate(samples=30, variants=400, k=2, fst=0.2, missing=0.05, seed=1)[0]


@pytest.fixture(scope="session")
def run():
    """Runs a list of arguments as a command. An uncaught exception fails the test."""
    return partial(CliRunner().invoke, main, catch_exceptions=False)
