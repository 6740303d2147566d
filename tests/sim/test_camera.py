"""The simulated camera, as perception sees it."""

from pathlib import Path

import cv2
import pytest

from opaque_ros.arm.control.topic_arm import TopicArm
from opaque_ros.arm.job import Job
from opaque_ros.arm.pick_and_place import do_job
from opaque_ros.perception.calibration.file import load_calibration
from opaque_ros.perception.tracking.background import BackgroundModel
from opaque_ros.sim.calibration import calibrate_simulation
from opaque_ros.sim.mujoco.world import MujocoWorld
from opaque_ros.sim.restocking import Restocking
from opaque_ros.sim.simulation import Simulation
from tests.support.stepped_hardware import SteppedHardware


def test_the_shipped_calibration_is_what_the_simulated_camera_gives(rig):
    fresh, kept = calibrate_simulation(rig), load_calibration(Path(rig.calibration))
    assert (fresh.names, fresh.person_zone) == (kept.names, kept.person_zone)
    assert fresh.stand.box == pytest.approx(kept.stand.box, abs=2)
    for name in fresh.names:
        assert fresh.blocks[name].colours[0] == pytest.approx(kept.blocks[name].colours[0], abs=4)


@pytest.mark.slow
def test_the_moving_arm_is_not_taken_for_a_bumped_camera(rig):
    """The tracked corners are on the arm, and on supplies that stand off their marks.

    With this seed, few of the supplies' corners are within a pixel of where they were.
    """
    simulation = Simulation(rig, MujocoWorld, Restocking(8, 20))
    simulation.reset(1973981844)
    hardware = SteppedHardware(simulation)
    scene, moved = BackgroundModel(load_calibration(Path(rig.calibration))), []

    def look():
        if frame := simulation.frame():
            image = cv2.cvtColor(frame[0], cv2.COLOR_RGB2BGR)
            moved.append(scene.camera_has_moved(scene.subtract(image)))

    hardware.on_step = look
    for number, block in enumerate(("blue", "green", "green")):
        hardware.person_stacks(block)
        standing = hardware.standing_names()
        do_job(TopicArm(rig, hardware), rig, Job("red", standing, ("red",) * number))
    simulation.world.close()
    assert len(moved) > 300 and not any(moved)
