"""The simulated camera, as perception sees it."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from opaque_ros.arm.control.topic_arm import TopicArm
from opaque_ros.arm.job import Job
from opaque_ros.arm.pick_and_place import do_job
from opaque_ros.perception.calibration.file import load_calibration
from opaque_ros.perception.calibration.fitting import calibrate
from opaque_ros.perception.tracking.background import BackgroundModel
from opaque_ros.sim.mujoco.world import MujocoWorld
from opaque_ros.sim.restocking import Restocking
from opaque_ros.sim.simulation import Simulation
from tests.support.stepped_hardware import SteppedHardware

PERSON_ZONE_FROM = 0.14
"""Metres from the tower toward the person: just beyond the arm's reach over the tower."""


def project(camera, point):
    """The pixel at which a `SceneCamera` sees `point`."""
    forward = np.subtract(camera.target, camera.position)
    forward /= np.linalg.norm(forward)
    right = np.cross(forward, (0, 0, 1))
    right /= np.linalg.norm(right)
    down = np.cross(forward, right)
    ray = np.subtract(point, camera.position)
    focal_length = camera.height / 2 / np.tan(np.radians(camera.field_of_view / 2))
    x, y = focal_length * np.array([ray @ right, ray @ down]) / (ray @ forward)
    return round(camera.width / 2 + x), round(camera.height / 2 + y)


def calibrate_simulation(simulation):
    """Calibrate from one block of each kind, as config/calibrations/mujoco.yaml was made."""
    scene, rig, camera = simulation.scene, simulation.scene.rig, simulation.scene.camera
    names = [block.name for block in rig.blocks]
    for level, name in enumerate(names):
        block = next(block for block in scene.person_blocks if block.name == name)
        simulation.world.carry(block.id, rig.top_of(names[:level]).raised(0.0002 * level))
    SteppedHardware(simulation).run(1.0)
    image, _ = simulation.frame()

    x, y, z = rig.tower.position
    margin = 0.75 * rig.block_width
    left, top = project(camera, (x - margin, y, rig.top_of(names).z + margin / 2))
    right, bottom = project(camera, (x + margin, y, z - margin / 2))
    zone_left, _ = project(camera, (x + PERSON_ZONE_FROM, y, z))
    zone = (zone_left, 0, camera.width, camera.height)
    return calibrate(
        cv2.cvtColor(image, cv2.COLOR_RGB2BGR), names, (left, top, right, bottom), zone
    )


def test_the_shipped_calibration_is_what_the_simulated_camera_gives(rig, simulation):
    fresh, kept = calibrate_simulation(simulation), load_calibration(Path(rig.calibration))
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
