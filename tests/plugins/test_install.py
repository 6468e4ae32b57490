"""Real installs into clean environments outside the checkout. They need uv and a package index."""

import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from tests.plugins.installing import PACKAGES, ROOT

pytestmark = [
    pytest.mark.install,
    pytest.mark.skipif(not shutil.which("uv"), reason="uv is not on PATH"),
]


class Environment:
    def __init__(self, folder):
        self.folder = folder
        self.run("uv", "venv", "--python", sys.executable, "venv")
        self.programs = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")

    def run(self, *command):
        clean = {n: v for n, v in os.environ.items() if n not in ("PYTHONPATH", "VIRTUAL_ENV")}
        ended = subprocess.run(command, cwd=self.folder, env=clean, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stderr
        return ended.stdout

    def install(self, *requirements):
        self.run("uv", "pip", "install", "--python", "venv", *requirements)

    def ancplug(self, arguments):
        return self.run(self.programs / "ancplug", *arguments.split())

    def expect_the_demo_to_run(self):
        home = self.run(self.programs / "python", "-c", "import ancplug; print(ancplug.__file__)")
        assert str(self.folder) in home
        self.ancplug("demo -o demo")
        assert "<img" in (self.folder / "demo" / "report.html").read_text("utf-8")
        assert pd.read_table(self.folder / "demo" / "q_bootstrap.tsv")["ancestry"].nunique() == 3


def test_a_wheel_runs_the_demo_and_takes_up_each_plugin_package(tmp_path):
    environment = Environment(tmp_path)
    # The wheel is built from the source distribution, so both must be complete.
    environment.run("uv", "build", "--python", sys.executable, "--out-dir", "dist", ROOT)
    environment.install(*tmp_path.glob("dist/*.whl"))
    environment.expect_the_demo_to_run()

    assert "ancplug-" not in environment.ancplug("plugins")
    environment.install(*PACKAGES)
    listing = environment.ancplug("plugins")
    assert all(package.name in listing for package in PACKAGES)
    environment.ancplug(
        "holdout demo/demo.bed -k 1,3 --folds 2 --fitter snmf --fitter fastmixture2 "
        "--score spherical --jobs 2 --no-report -o compared"
    )
    table = pd.read_table(tmp_path / "compared" / "holdout.tsv")
    losses = table[table["score"] == "spherical"].pivot(index="fitter", columns="k", values="loss")
    assert list(losses.index) == ["fastmixture2", "snmf"]
    assert (losses[3] < losses[1]).all()
    environment.ancplug("residual demo/demo.bed --q demo/K3.Q --no-report -o residuals")
    assert len(pd.read_table(tmp_path / "residuals" / "residual_reference_bias_samples.tsv")) == 120


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_a_git_url_runs_the_demo(tmp_path):
    environment = Environment(tmp_path)
    environment.install(f"git+{ROOT.as_uri()}")
    environment.expect_the_demo_to_run()
