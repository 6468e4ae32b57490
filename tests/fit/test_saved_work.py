import threading
from dataclasses import dataclass

import numpy as np
import pytest

import ancplug


def constant(frequency):
    @dataclass(frozen=True)
    class Constant:
        lock: object = None

        @ancplug.hookimpl
        def ancplug_fit(self, genotypes, k):
            q = np.full((genotypes.n_samples, k), 1 / k)
            return ancplug.AncestryFit(q, np.full((genotypes.n_variants, k), frequency))

    return Constant


@pytest.mark.parametrize("importable", [False, True])
def test_a_redefined_plugin_does_not_reuse_saved_work(simulated, tmp_path, monkeypatch, importable):
    import __main__

    for frequency in (0.25, 0.75):
        kind = constant(frequency)
        if importable:
            kind.__module__, kind.__qualname__ = "__main__", "Constant"
            monkeypatch.setattr(__main__, "Constant", kind, raising=False)
        result = ancplug.fit(simulated[0], k=2, fitter=kind(), checkpoint=tmp_path)
        assert (result["ancestry_f"] == frequency).all()


@pytest.mark.parametrize("check", [ancplug.fit, ancplug.holdout])
def test_a_plugin_that_cannot_be_pickled_gets_a_message(simulated, check):
    with pytest.raises(ancplug.PluginError, match="cannot be sent to a worker"):
        check(simulated[0], k="2-3", fitter=constant(0.5)(threading.Lock()), jobs=2)
