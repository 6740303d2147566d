import json

import cv2
import pytest

from opaque_ros.sim.mujoco_world import MujocoWorld
from opaque_ros.sim.simulation import Simulation
from tests.browsing import keep_picture
from tests.running_command import running

ROBOT = ("--algorithm", "opaque", "--robot-type", "confused", "--towers", 1, "--json")


@pytest.fixture(scope="module")
def video(rig, tmp_path_factory):
    """A rendered hand stacks both players' blocks, and leaves the tower standing for a while."""
    path, simulation = tmp_path_factory.mktemp("video") / "tabletop.avi", Simulation(rig, MujocoWorld)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 10, (640, 480))

    def film(seconds):
        while simulation.person.busy or (seconds := seconds - 0.01) > 0:
            simulation.step()
            if frame := simulation.frame():
                writer.write(cv2.cvtColor(frame[0], cv2.COLOR_RGB2BGR))

    film(4.0)
    for block in ("blue", "red", "green", "red", "yellow", "red"):
        simulation.person.stack(block)
        film(0.6)
    film(1.0)
    writer.release()
    simulation.world.close()
    return path


def guess_and_read(page, tabletop):
    page.click("#choices button:has-text('confused')")
    page.wait_for_selector("#detail:text('You guessed confused: right!')")
    (tower,) = json.loads(tabletop.stdout.read())["towers"]
    assert tabletop.wait() == 0
    return tower["human_blocks"], tower["reward"]


def test_a_tower_is_played_from_a_video_file(page, rig, video, tmp_path):
    with running("tabletop", "--calibration", rig.calibration, "--camera", video, *ROBOT, cwd=tmp_path) as tabletop:
        page.set_default_timeout(60_000)
        page.goto(tabletop.expect(r"Display: (\S+)"))
        page.wait_for_selector("#turn:text('The robot picks red')")
        keep_picture(page, "tabletop")
        assert guess_and_read(page, tabletop) == (["blue", "green", "yellow"], -13)


def test_blocks_can_be_tapped_in_with_no_camera(page, tmp_path):
    with running("tabletop", "--no-camera", *ROBOT, cwd=tmp_path) as tabletop:
        page.goto(tabletop.expect(r"Display: (\S+)"))
        for height, block in enumerate(("red", "red", "blue", "red", "red", "red"), 1):
            page.click(f"#choices button:has-text('{block}'):enabled")
            page.wait_for_selector(f"#tower li:not(.asked):nth-child({height})")
        assert guess_and_read(page, tabletop) == (["red", "blue", "red"], 6)
