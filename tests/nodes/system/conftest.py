"""Tests of the whole running rig: six processes, DDS, physics and pixels."""

import pytest


@pytest.fixture(scope="module")
def running_rig(tmp_path_factory):
    # Imported here because it needs ROS and MuJoCo, and a conftest cannot be skipped.
    from tests.support.live_rig import live_rig

    with live_rig(tmp_path_factory.mktemp("rig"), speed=3.0) as rig:
        rig.client.check = lambda: None  # These tests kill nodes on purpose.
        yield rig


@pytest.fixture
def live(running_rig):
    """The rig with a new tower, at the person's turn."""
    running_rig.new_tower()
    return running_rig
