import inspect
import re

import pytest

from ancplug import hookspecs
from ancplug.host.discovery import installed, package_of
from ancplug.testing import conformance
from tests.plugins.installing import ROOT

PAGE = (ROOT / "docs" / "plugins.md").read_text("utf-8")


def test_the_list_of_hooks_is_complete():
    specified = {name for name in dir(hookspecs) if name.startswith("ancplug_")}
    assert specified == {f"ancplug_{hook}" for hook in hookspecs.HOOKS}


@pytest.mark.parametrize("hook", hookspecs.HOOKS)
def test_every_hook_is_documented_with_its_arguments_built_ins_and_checks(hook):
    section = re.search(rf"^### `ancplug_{hook}`\n(.*?)^##", PAGE, re.MULTILINE | re.DOTALL)[1]
    arguments = inspect.signature(getattr(hookspecs, f"ancplug_{hook}")).parameters
    built_in = [entry.name for entry in installed(hook) if package_of(entry)[0] == "ancplug"]
    assert [name for name in (*arguments, *built_in) if f"`{name}`" not in section] == []
    checks = [outcome.check for outcome in conformance(built_in[0], hook=hook)]
    assert [check for check in checks if f"| {check} |" not in PAGE] == []
