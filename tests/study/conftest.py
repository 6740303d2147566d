from contextlib import closing, contextmanager

import pytest

from opaque_ros.cli.main import main
from opaque_ros.io.resources import shipped_path
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.store.event_log import EventLog
from tests.support.online_participants import read_rows


@pytest.fixture
def log(tmp_path, connections):
    """A new store. Its connection is the first of `connections`."""
    with closing(EventLog(tmp_path / "study.sqlite", durable=False)) as opened:
        yield opened


@pytest.fixture
def full_disk(log, connections):
    """A context in which `log` cannot grow. SQLite's page limit gives a full disk's error."""

    @contextmanager
    def filled():
        connections[0].execute("PRAGMA max_page_count = 1")
        yield
        connections[0].execute("PRAGMA max_page_count = 100000")

    return filled


@pytest.fixture
def exported(log, tmp_path):
    """Exports `log`, and returns the rows of one of the files."""

    def export_and_read(name):
        assert main(["study", "export", str(log.path), "--output", str(tmp_path / "export")]) == 0
        return read_rows(tmp_path / "export" / name)

    return export_and_read


@pytest.fixture
def edited_plan(tmp_path):
    """Loads a shipped protocol with pieces of its text replaced: old, new, old, new and so on."""

    def load(name, *changes):
        text = shipped_path("config", "protocols", f"{name}.yaml").read_text()
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "mine.yaml").write_text(text)
        return load_plan(str(tmp_path / "mine.yaml"))

    return load
