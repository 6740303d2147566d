import pytest

from opaque_ros.io.resources import shipped_path
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.store.event_log import EventLog


@pytest.fixture
def log(tmp_path):
    opened = EventLog(tmp_path / "study.sqlite", durable=False)
    yield opened
    opened.close()


@pytest.fixture
def edited_plan(tmp_path):
    """Loads a shipped protocol with pieces of its text replaced."""

    def load(name, *changes):
        text = shipped_path("config", "protocols", f"{name}.yaml").read_text()
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "mine.yaml").write_text(text)
        return load_plan(str(tmp_path / "mine.yaml"))

    return load
