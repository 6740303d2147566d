from pathlib import Path

import cv2

from opaque_ros.arm.control.topic_arm import TopicArm
from opaque_ros.arm.job import Job
from opaque_ros.arm.pick_and_place import do_job
from opaque_ros.perception.calibration.file import load_calibration
from opaque_ros.perception.tracking.background import BackgroundModel
from opaque_ros.sim.mujoco.world import MujocoWorld
from opaque_ros.sim.simulation import Simulation
from tests.support.stepped_hardware import SteppedHardware


def test_an_arm_that_carries_half_of_the_scenes_corners_is_no_bumped_camera(rig):
    hardware = SteppedHardware(simulation := Simulation(rig, MujocoWorld))
    scene, moved = BackgroundModel(load_calibration(Path(rig.calibration))), []

    def look():
        if frame := simulation.frame():
            moved.append(scene.has_moved(scene.compare(cv2.cvtColor(frame[0], cv2.COLOR_RGB2BGR))))

    hardware.on_step = look
    for number in range(3):
        hardware.person_stacks("green")
        standing = tuple(block.name for block in simulation.standing())
        do_job(TopicArm(rig, hardware), rig, Job("red", standing, ("red",) * number))
    simulation.world.close()
    assert len(moved) > 300 and not any(moved)
