"""An arm whose first joint turns without limit, and stands at π when it is at home.

Kinova's driver wraps such a joint to ±π. Universal Robots' counts its every turn.
"""

import math
from dataclasses import replace

import numpy as np
import pytest

from opaque_ros.arm.control.braking import Brake
from opaque_ros.arm.control.controller_state import ControllerReport
from opaque_ros.arm.control.hardware import JointReading
from opaque_ros.arm.control.topic_arm import TopicArm
from opaque_ros.arm.errors import Stopped
from opaque_ros.arm.teaching import PoseTeacher
from opaque_ros.arm.trajectory import unwrapped
from opaque_ros.sim.controller import TrajectoryController
from tests.support.arms import job_motions, with_continuous_base
from tests.support.stepped_hardware import SteppedLink

CYCLE = 0.02  # s
NOISE = 1e-5  # rad
LARGEST_STEP = 0.05  # rad in a cycle


class Driver:
    """`outputs` has the positions that the controller gave the hardware in each cycle."""

    def __init__(self, arm, start, wraps):
        self.now, self.outputs, self.stops, self.wraps = 100.0, [start], [], wraps
        self.on_read = lambda: None
        self._controller = TrajectoryController(arm.joints, start)
        self._link = SteppedLink(self._send_stop)
        self.arm_brake = Brake(arm, self._link, lambda: self.now)
        self._rng = np.random.default_rng(0)

    def read(self):
        self.now += CYCLE
        reference, velocities = self._controller.set_point(self.now)
        self.outputs.append(reference)
        measured = reference + self._rng.uniform(-NOISE, NOISE, len(reference))
        if self.wraps:
            measured = unwrapped(measured, near=0)
        report = ControllerReport(self.now, reference, measured, velocities, reference, self.now)
        self._link.reports.append(report)
        self.arm_brake.watch()
        self.on_read()
        return JointReading(self.now, measured, velocities, 0.035, 0.0, reference)

    def send(self, trajectory):
        self.arm_brake.expect(trajectory)
        self._follow(trajectory)

    def brake(self):
        self.arm_brake.apply()

    def largest_step(self):
        return np.abs(np.diff(self.outputs, axis=0)).max()

    def _send_stop(self, stop):
        self.stops.append(stop)
        self._follow(stop)

    def _follow(self, trajectory):
        """The real controller starts a continuous joint in the turn of the first point."""
        start = unwrapped(self.outputs[-1], near=trajectory.positions[0])
        self._controller = TrajectoryController(trajectory.joints, start)
        self._controller.follow(trajectory, self.now)


@pytest.fixture(scope="module")
def rig(rig, tmp_path_factory):
    return with_continuous_base(rig, tmp_path_factory.mktemp("continuous"))


@pytest.fixture(scope="module")
def motions(rig):
    return job_motions(rig)


@pytest.fixture(params=[(True, 0), (True, -1), (False, 2)], ids=["at π", "at -π", "two turns on"])
def driver(rig, motions, request):
    wraps, turns = request.param
    return Driver(rig.arm, motions[0].positions[0] + turns * math.tau * np.eye(7)[0], wraps)


@pytest.fixture
def arm(rig, driver):
    return TopicArm(rig, driver)


def test_a_job_plans_from_home_and_its_commands_never_jump(rig, arm, driver, motions):
    start = arm.planner.start_angles(driver.read().positions)
    assert start == pytest.approx(motions[0].positions[0], abs=1e-9)
    for motion in motions:
        arm.execute(motion)
    first_joint = np.array(driver.outputs)[:, 0] - driver.outputs[0][0]
    assert first_joint.min() < -0.05 and first_joint.max() > 0.05
    assert driver.largest_step() < LARGEST_STEP
    assert arm.tool_pose().position == pytest.approx(rig.home.position)


def test_an_arm_that_stands_at_the_wrap_is_still(rig, driver):
    readings = [driver.read() for _ in range(20)]
    assert driver.arm_brake.still
    teacher = PoseTeacher(rig.arm, start=readings[0])
    pose = teacher.record(readings, rig, is_home=True)
    assert pose.position == pytest.approx(rig.home.position, abs=1e-3)


@pytest.mark.parametrize("stop", ["brake", "hold"])
def test_a_stop_across_the_wrap_neither_jumps_nor_releases(arm, driver, motions, stop):
    fetch, deliver, _ = motions
    arm.execute(fetch)

    def stop_before_the_wrap():
        if driver.outputs[-1][0] - driver.outputs[0][0] < 0.01:
            driver.on_read = lambda: None
            if stop == "hold":  # The brake no longer knows the path.
                driver.arm_brake.expect(replace(deliver, positions=deliver.positions + 0.1))
            arm.stop()

    driver.on_read = stop_before_the_wrap
    with pytest.raises(Stopped):
        arm.execute(deliver)
    for _ in range(50):
        driver.read()
    assert driver.arm_brake.still
    assert driver.largest_step() < LARGEST_STEP
    if stop == "brake":
        assert [trajectory.linear for trajectory in driver.stops] == [False]
        assert driver.outputs[-1][0] < driver.outputs[0][0], "it braked across the wrap"
