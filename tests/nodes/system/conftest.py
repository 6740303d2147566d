import pytest


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    from tests.support.live_rig import (
        live_rig,
    )  # A conftest cannot be skipped, and this needs ROS and MuJoCo.

    with live_rig(tmp_path_factory.mktemp("rig"), speed=3.0) as rig:
        rig.client.check = lambda: None
        yield rig


@pytest.fixture
def live(running):
    """A new tower, at the person's turn."""
    running.begin()
    return running
