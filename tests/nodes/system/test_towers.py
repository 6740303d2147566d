"""A published tower of each condition, and a game in a plane, on the whole running rig.

tests/trial/test_rules.py replays all of the paper's towers, without an arm.
"""

from dataclasses import replace

import pytest
from sensor_msgs.msg import Joy
from visualization_msgs.msg import MarkerArray

from opaque_ros.nodes.clients.episodes import (
    episode_result,
    play_episode,
    rounds_scored,
    start_episode,
)
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.node import LATCHED
from opaque_ros.trial.state import Phase
from opaque_ros.web.screen import PersonMove
from tests.support.live_rig import live_rig, table_path
from tests.support.patient_rig import patient_rig
from tests.support.plane_games import short_table

pytestmark = pytest.mark.system

BEST, SECOND_BEST, WORST = 0, 1, -1
"""A tower's rank by reward in its condition, which also seeds its restocking."""
OFFSET = 0.002
"""Metres from the tower's position within which a centred block stands."""
UNCENTRED_OFFSET = 0.005
"""On a busy machine, the arm has been seen to set one block down as it was gripped."""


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
    assert episode_result(live.client).standing == standing


def test_a_joystick_steers_the_arm_and_a_move_for_another_round_does_not(live, tmp_path):
    client, path, markers = live.client, tmp_path / "plane.json", []
    path.write_text(short_table(steps=2).to_json())
    joystick = client.node.create_publisher(Joy, messages.JOY, 10)
    send_move = client.node.publisher(messages.MOVE)
    client.node.create_subscription(MarkerArray, messages.GOALS, markers.append, LATCHED)
    client.request(messages.ClearTable)
    start_episode(client, path, "confused")
    client.wait("the person's turn", lambda: client.trial.phase is Phase.PERSON)

    def push_right():
        for axes in ([0.0, 0.0], [-1.0, 0.1]):
            joystick.publish(Joy(axes=axes))
            client.spin_for(0.2)
        return client.trial.placed or client.trial.rounds

    send_move(PersonMove(client.trial.game_number, round=1, move="down"))
    client.wait("the push to count", push_right)
    client.wait("the second turn", lambda: rounds_scored(client) == 1)
    joystick.publish(Joy(axes=[-1.0, 0.1]))  # It is still held.
    client.spin_for(0.2)
    client.steer("up")
    client.wait("the end", lambda: rounds_scored(client) == 2)

    game = episode_result(client)
    assert game.human_moves == ("right", "up")
    x, y = game.path[-1]
    side = 0.45 * 0.55
    assert game.tool == pytest.approx((0.55 - side * y, side * (x - 0.5), 0.1), abs=1e-3)
    assert [marker.ns for marker in markers[-1].markers].count("goals") == 3


@pytest.mark.parametrize(
    ("algorithm", "robot_type", "rank"),
    [
        ("opaque", "confused", BEST),
        ("opaque", "capable", WORST),
        ("transparent", "confused", SECOND_BEST),
        ("transparent", "capable", WORST),
    ],
)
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

    tower = play_episode(
        live.client, table_path(algorithm), robot_type, human, seed=rank, say=print
    )

    assert list(tower.human_blocks) == human
    assert list(tower.robot_blocks) == robot
    assert tower.reward == float(row["reward"])
    assert tower.standing[::2] == tower.human_blocks
    assert tower.standing[1::2] == tower.robot_blocks
    *others, worst = sorted(tower.offsets[1::2])
    assert max(others) < OFFSET
    assert worst < UNCENTRED_OFFSET
    if (algorithm, rank) == ("opaque", BEST):
        assert tower.standing == ("red",) * 6
