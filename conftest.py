"""Lets the tests run on any supported installation: `make test`, `colcon test`, or Ubuntu's
libraries with no ROS.

A test that needs a component which this installation lacks is skipped, with the reason.
"""

import importlib
import re
import sys

import pytest

from opaque_ros.extras import EXTRAS
from opaque_ros.nodes.bringup.isolation import keep_to_this_machine

OPTIONAL = EXTRAS["demo"] - EXTRAS["study"] - EXTRAS["vision"]
"""rosdep does not install the simulator or `mcap`. Any other module's absence is an error."""


class SkipWhenMissing:
    """The import system's last resort, so it is asked only for what is not installed."""

    @staticmethod
    def find_spec(name, path=None, target=None):
        if name in OPTIONAL:
            extra = next(extra for extra, modules in EXTRAS.items() if name in modules)
            pytest.skip(
                f"{name}, from the {extra!r} extra, is not installed", allow_module_level=True
            )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """A command or a node, in a process of its own, names the module that it lacks.

    Importing that here skips.
    """
    try:
        return (yield)
    except Exception as error:
        if lacking := re.search(r"this needs (\w+), from the", str(error)):
            importlib.import_module(lacking[1])
        if "comes with the 'sim' extra" in str(error):  # The arms' models, which are no module.
            importlib.import_module("mujoco")
        raise


pytest_runtest_setup = pytest_runtest_call

keep_to_this_machine()
sys.meta_path.append(SkipWhenMissing)
