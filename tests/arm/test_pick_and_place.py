"""Whole jobs in MuJoCo, where the gripper holds blocks by friction alone."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from opaque_ros.arm.control.braking import is_stop
from opaque_ros.arm.control.topic_arm import TopicArm
from opaque_ros.arm.errors import ControllerLost, GraspFailed, Stopped
from opaque_ros.arm.job import Job
from opaque_ros.arm.pick_and_place import do_job
from opaque_ros.perception.calibration.file import load_calibration
from opaque_ros.perception.reader import TowerReader
from opaque_ros.perception.sight import HeldBlock
from opaque_ros.perception.tracking.held_block import HeldBlockDetector
from opaque_ros.rig.geometry import Box
from opaque_ros.sim.mujoco.world import MujocoWorld
from opaque_ros.sim.restocking import Restocking
from opaque_ros.sim.simulation import Simulation
from tests.support.stepped_hardware import SteppedHardware

pytestmark = pytest.mark.slow

JOB = Job("yellow", ("red",), ())


@pytest.fixture
def hardware(rig):
    stepped = SteppedHardware(Simulation(rig, MujocoWorld, Restocking(8, 20)))
    stepped.person_stacks("red")
    yield stepped
    stepped.simulation.world.close()


@pytest.fixture
def arm(rig, hardware):
    return TopicArm(rig, hardware)


def camera(rig, hardware):
    """A `Look` at the block above the present tower.

    It renders only the frames that are asked for.
    """
    calibration = load_calibration(rig.calibration)

    def picture():
        hardware.run(0.1)
        return cv2.cvtColor(hardware.simulation.frame()[0], cv2.COLOR_RGB2BGR)

    finder = HeldBlockDetector(calibration)
    top = TowerReader(calibration).read(picture()).boxes[-1][1]
    return lambda: finder.find(picture(), np.ones(3), top)


def true_camera(rig, hardware):
    """A `Look` that reads the highest block's true pose, for tests that are not about pixels."""

    def look():
        poses = [state.pose for state in hardware.simulation.world.blocks().values()]
        pose = max(poses, key=lambda pose: pose.z)
        return HeldBlock((pose.x - rig.tower.x) / rig.block_width, pose.yaw)

    return look


def misplace(rig, hardware, x, y, yaw):
    """Stand the first yellow supply block so many millimetres and degrees off its mark."""
    mark = rig.block("yellow").supply[0]
    pose = replace(mark, x=mark.x + x / 1000, y=mark.y + y / 1000, yaw=yaw)
    hardware.simulation.world.carry("robot_block_3_0", pose)


def test_the_tallest_tower_is_built_within_two_millimetres_and_stays_up(rig, hardware, arm):
    hardware.simulation.reset(seed=3)
    for number in range(3):
        hardware.person_stacks("blue")
        look, began = camera(rig, hardware), hardware.time
        do_job(arm, rig, Job("yellow", hardware.standing_names(), ("yellow",) * number), look=look)
        assert hardware.time - began < 9.5
    hardware.run(30)
    assert hardware.standing_names() == ("blue", "yellow") * 3
    assert max(block.offset for block in hardware.simulation.standing()[1::2]) < 0.002


@pytest.mark.parametrize("error", [(0, 0, 20), (7.5, 1.5, -19), (-4.8, -3, -18.6), (0, 8, 20)])
def test_a_block_far_off_its_mark_ends_centred_and_square(rig, hardware, arm, error):
    """The fingers jam on the first. The next two swing by 30° if they are lifted after one grip."""
    misplace(rig, hardware, *error)
    do_job(arm, rig, JOB, look=camera(rig, hardware))
    _, placed = hardware.simulation.standing()
    assert placed.offset < 0.002 and abs(placed.pose.yaw) < 5


def test_a_block_is_set_down_as_it_was_gripped_where_there_is_no_room_to_shift_it(rig, hardware):
    wall = Box((rig.tower.x - 0.024, rig.tower.y, 0.025), (0.002, 0.01, 0.05))
    walled = replace(rig, obstacles=rig.obstacles | {"wall": wall})
    misplace(rig, hardware, 6, 0, 0)
    do_job(TopicArm(walled, hardware), walled, JOB, look=true_camera(rig, hardware))
    assert hardware.simulation.standing()[1].offset == pytest.approx(0.006, abs=0.001)


@pytest.mark.parametrize("width", [math.nan, math.inf])
@pytest.mark.parametrize(
    "readings", [0, 1, 3], ids=["at the start", "in the supply", "at the tower"]
)
def test_a_finger_width_that_is_not_finite_is_neither_holding_nor_empty(rig, arm, width, readings):
    widths = iter([0.07, 0.04, 0.04][:readings])
    arm.execute = arm.grasp = lambda _: None
    arm.release, arm.finger_width = lambda: None, lambda: next(widths, width)
    message = f"width of the fingers .* is {width}, not a finite number"
    with pytest.raises(ControllerLost, match=message):
        do_job(arm, rig, JOB)


@pytest.mark.parametrize("seconds", [0.5, 1.5, 1.9, 2.2, 2.5, 3.2, 4.7, 5.0, 5.3, 6.2])
def test_a_job_stopped_at_any_moment_halts_and_can_be_finished(rig, hardware, arm, seconds):
    misplace(rig, hardware, 5, -3, -17)
    look = true_camera(rig, hardware)
    hardware.call_later(seconds, arm.stop)
    with pytest.raises(Stopped):
        do_job(arm, rig, JOB, look=look)
    hardware.run(0.3)
    assert np.abs(hardware.peek().velocities).max() < 0.02

    arm.rearm()
    do_job(arm, rig, Job("yellow", ("red",), (), park=True))
    if hardware.standing_names() == ("red",):
        do_job(arm, rig, Job("yellow", ("red",), (), resumed=True), look=look)
    assert hardware.standing_names() == ("red", "yellow")
    assert hardware.simulation.standing()[1].offset < 0.002


def test_a_stop_before_the_job_sends_nothing_but_the_brake(rig, hardware, arm):
    arm.stop()
    with pytest.raises(Stopped):
        do_job(arm, rig, JOB)
    assert all(is_stop(trajectory) for trajectory in hardware.sent)


def test_a_missed_grasp_is_noticed_and_not_tried_again(rig, hardware, arm):
    hardware.simulation.person.empty_supply()
    with pytest.raises(GraspFailed, match="missed the yellow block"):
        do_job(arm, rig, JOB)
    assert arm.tool_pose().y == pytest.approx(rig.block("yellow").supply[0].y, abs=0.001)


def test_a_controller_that_ignores_trajectories_is_reported(rig, hardware, arm):
    hardware.send = lambda trajectory: None
    with pytest.raises(ControllerLost):
        do_job(arm, rig, JOB)
