import importlib
import sys

import pytest

from opaque_ros._moved import MOVED


def test_an_old_module_has_the_names_of_all_its_new_homes(monkeypatch):
    monkeypatch.setitem(MOVED, "bygone", ("errors", "trial.events"))
    from opaque_ros.bygone import Cause, InputError

    del sys.modules["opaque_ros.bygone"]
    assert InputError is importlib.import_module("opaque_ros.errors").InputError
    assert Cause is importlib.import_module("opaque_ros.trial.events").Cause


@pytest.mark.parametrize("old", MOVED)
def test_every_old_module_imports(old):
    try:
        module = importlib.import_module(f"opaque_ros.{old}")
    except ModuleNotFoundError as error:
        assert not error.name.startswith("opaque_ros"), "only an outside package may be missing"
    else:
        assert any(not name.startswith("_") for name in vars(module))


def test_a_module_that_never_existed_is_still_missing():
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("opaque_ros.never")
