"""Whole towers in real Gazebo: six nodes, the server's physics and its camera's pixels."""

import os
import shutil
import signal
from pathlib import Path

import cv2
import pytest

from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.clients.episodes import play_episode
from opaque_ros.nodes.common import messages
from tests.support.live_rig import live_rig, table_path
from tests.support.patient_rig import patient_rig

pytestmark = [
    pytest.mark.system,
    pytest.mark.skipif(
        shutil.which("gz") is None, reason="Gazebo is not installed; see `make test-gazebo`"
    ),
]


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gazebo")
    simulator = {"simulator": "gazebo", "restock_mm": 8.0, "restock_degrees": 20.0}
    with live_rig(
        folder, 2.0, simulator, rig=patient_rig(folder, tool_speed=0.5, tool_acceleration=3)
    ) as rig:
        yield rig


@pytest.mark.parametrize(
    ("algorithm", "person", "robot", "reward"),
    [
        ("opaque", "red red red", "red red red", 15),
        ("transparent", "green yellow blue", "yellow yellow yellow", 0),
    ],
)
def test_a_tower_is_built_and_scored_on_a_cleared_table(live, algorithm, person, robot, reward):
    tower = play_episode(
        live.client, table_path(algorithm), "capable", person.split(), seed=1, say=print
    )
    assert (tower.robot_blocks, tower.reward) == (tuple(robot.split()), reward)
    assert tower.standing[::2] == tuple(person.split())
    assert tower.standing[1::2] == tower.robot_blocks
    assert max(tower.offsets[1::2]) < 0.002


def test_the_portrait_shows_the_lit_bench(live, tmp_path):
    live.client.request(messages.SavePortrait, str(tmp_path / "bench.png"))
    picture = cv2.imread(str(tmp_path / "bench.png"))
    assert picture.shape == (800, 1280, 3)
    assert picture.mean() > 100 and picture.std() > 15


def test_the_simulator_node_ends_and_says_so_when_its_server_dies(live):
    node = live.processes.running["simulator"].pid
    (server,) = Path(f"/proc/{node}/task/{node}/children").read_text().split()
    os.kill(int(server), signal.SIGKILL)
    with pytest.raises(OpaqueError, match=r"simulator node exited.*Gazebo ended"):
        live.client.spin_for(30)
