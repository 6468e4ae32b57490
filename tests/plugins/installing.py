"""Makes packages look installed, to this process and its workers, without an installer."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGES = sorted(path.parent for path in ROOT.glob("plugins/*/pyproject.toml"))


def declare(monkeypatch, site, name, entry_points, version="1.2"):
    info = site / f"{name.replace('-', '_')}-{version}.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    sections = (
        "\n".join([f"[{group}]", *(f"{key} = {target}" for key, target in entries.items()), ""])
        for group, entries in entry_points.items()
    )
    (info / "entry_points.txt").write_text("\n".join(sections))
    monkeypatch.syspath_prepend(site)


def declare_packages(monkeypatch, site):
    """Each package under plugins/, with the entry points of its own pyproject.toml."""
    for package in PACKAGES:
        project = tomllib.loads((package / "pyproject.toml").read_text("utf-8"))["project"]
        monkeypatch.syspath_prepend(package / "src")
        declare(monkeypatch, site, project["name"], project["entry-points"], project["version"])
