import csv
import os
import shutil
import sqlite3
from pathlib import Path

import pytest
from hypothesis import settings

from opaque_ros.io.resources import shipped_path
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.solver import load_table
from opaque_ros.study.design.loading import load_plan

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["GZ_IP"] = "127.0.0.1"
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"

CHROMIUM_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")
"""The first is the same engine without the windows and services, which cost more than the pages."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="session", autouse=True)
def state_folder(tmp_path_factory):
    """Commands remember what they wrote, and tests leave the user's home alone."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="session")
def shared():
    """The folder of published data and real photographs, which lies beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the published data (../shared) is absent")
    return folder


@pytest.fixture(scope="module")
def browser():
    """For one module only, since `asyncio.run` fails while Playwright's event loop runs."""
    chromium = next(filter(None, map(shutil.which, CHROMIUM_PROGRAMS)), None)
    if chromium is None:
        pytest.skip("Chromium is not installed")
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    quiet = [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def page(browser):
    """A browser tab that fails the test on any script error."""
    context = browser.new_context(viewport={"width": 1440, "height": 810})
    tab, errors = context.new_page(), []
    tab.on("pageerror", errors.append)
    yield tab
    context.close()
    assert not errors


@pytest.fixture(scope="session")
def tables():
    return {
        name: load_table(shipped_path("policies", f"tower-{name}.json"))
        for name in ("opaque", "transparent")
    }


@pytest.fixture(scope="session")
def published_towers(shared):
    with (shared / "reference" / "in_person_towers.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="session")
def rig():
    return load_rig("simulation")


@pytest.fixture
def connections(monkeypatch):
    """Every SQLite connection that the test opens, in order."""
    opened, connect = [], sqlite3.connect

    def connect_and_keep(*arguments, **options):
        opened.append(connect(*arguments, **options))
        return opened[-1]

    monkeypatch.setattr(sqlite3, "connect", connect_and_keep)
    return opened


@pytest.fixture
def edited_rig(tmp_path):
    """Writes a copy of the shipped rig with one piece of text replaced."""

    def write(old, new):
        text = shipped_path("config", "rigs", "simulation.yaml").read_text()
        assert old in text
        path = tmp_path / "lab.yaml"
        path.write_text(
            text.replace(old, new).replace(
                "../calibrations", str(shipped_path("config", "calibrations"))
            )
        )
        return str(path)

    return write


@pytest.fixture(scope="session")
def plans():
    return {name: load_plan(name) for name in ("towers", "driving", "horizons", "trust")}
