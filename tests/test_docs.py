"""Runs the Python examples of each page of the manual, top to bottom, beside the fixtures."""

import re
import shutil
import sys
from pathlib import Path
from types import ModuleType

import matplotlib
import pytest

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
EXTRAS = {"sgkit", "allel", "dask", "distributed", "zarr"}
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    if EXAMPLE.search(page.read_text("utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    text = page.read_text("utf-8")
    examples = list(EXAMPLE.finditer(text))
    code = "".join(example[1] for example in examples)
    for extra in EXTRAS.intersection(re.findall(r"^\s*(?:from|import) (\w+)", code, re.MULTILINE)):
        pytest.importorskip(extra)
    shutil.copytree(ROOT / "fixtures", tmp_path / "fixtures")
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    # As in a user's script, what the examples define belongs to __main__.
    monkeypatch.setitem(sys.modules, "__main__", script := ModuleType("__main__"))
    for example in examples:
        to_its_line = "\n" * text.count("\n", 0, example.start(1))
        exec(compile(to_its_line + example[1], str(page), "exec"), vars(script))


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for target in re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
