"""The paper's published towers, rebuilt by the whole running rig."""

from dataclasses import replace

import pytest

from opaque_ros.nodes.clients.towers import play_tower, tower_result
from tests.support.live_rig import live_rig, table_path
from tests.support.patient_rig import patient_rig

pytestmark = pytest.mark.system

OFFSET = 0.002
"""Metres from the tower's position within which the robot's blocks stand."""
SWINGING_SEED, SWUNG_OFFSET = 1, 0.005
"""With this restocking, a block swings 7° in the fingers and nudges the tower as it lands."""


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    folder = tmp_path_factory.mktemp("towers")
    rig = patient_rig(folder, tool_speed=0.5, tool_acceleration=3)
    with live_rig(folder, speed=5.0, rig=rig) as live:
        yield live


def test_a_tower_is_not_reported_from_an_outdated_truth(live):
    live.client.wait("the simulator", lambda: live.client.truth)
    standing = live.client.truth.standing
    live.client.truth = replace(live.client.truth, standing=("out of date",))
    assert tower_result(live.client).standing == standing


@pytest.mark.parametrize("rank", [0, 1, -1], ids=["best", "second best", "worst"])
@pytest.mark.parametrize("robot_type", ["confused", "capable"])
@pytest.mark.parametrize("algorithm", ["opaque", "transparent"])
def test_a_published_tower_is_rebuilt_and_scored(
    live, published_towers, algorithm, robot_type, rank
):
    rows = [
        row
        for row in published_towers
        if (row["algorithm"], row["robot_type"]) == (algorithm, robot_type)
    ]
    distinct = {row["human_blocks"]: row for row in rows}.values()
    row = sorted(distinct, key=lambda row: -float(row["reward"]))[rank]
    human, robot = row["human_blocks"].split(), row["robot_blocks"].split()

    tower = play_tower(live.client, table_path(algorithm), robot_type, human, seed=rank, say=print)

    assert list(tower.human_blocks) == human
    assert list(tower.robot_blocks) == robot
    assert tower.reward == float(row["reward"])
    assert tower.standing[::2] == tower.human_blocks
    assert tower.standing[1::2] == tower.robot_blocks
    assert max(tower.offsets[1::2]) < (SWUNG_OFFSET if rank == SWINGING_SEED else OFFSET)
    if (algorithm, rank) == ("opaque", 0):
        assert tower.standing == ("red",) * 6
