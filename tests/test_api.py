"""The public API is what docs/reference/python-api.md lists."""

import ast
import importlib
import inspect
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
ROW = re.compile(r"^\| `(opaque_ros[\w.]*)` \| (.*?) \|", re.MULTILINE)
PAGE = (ROOT / "docs" / "reference" / "python-api.md").read_text(encoding="utf-8")
DOCUMENTED = {module: re.findall(r"`(\w+)`", names) for module, names in ROW.findall(PAGE)}


def has_own_docstring(value):
    """A dataclass makes up a `__doc__`, so this reads the source."""
    (definition,) = ast.parse(inspect.getsource(value)).body
    return bool(ast.get_docstring(definition))


@pytest.mark.parametrize("name", DOCUMENTED)
def test_a_public_module_exports_its_documented_names_each_with_a_docstring(name):
    if name.endswith((".sac", ".mixture")):
        pytest.importorskip("stable_baselines3", reason="the 'learned' extra is not installed")
    module = importlib.import_module(name)
    assert sorted(module.__all__) == sorted(DOCUMENTED[name])
    values = [getattr(module, export) for export in module.__all__]
    ours = [value for value in values if value.__module__.startswith("opaque_ros.")]
    assert [value for value in ours if not has_own_docstring(value)] == []
