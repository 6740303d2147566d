"""Stops and hesitations in lockstep with the physics, where nothing depends on the machine's
load.
"""

from dataclasses import replace

import numpy as np
import pytest

from opaque_ros.arm.control.braking import is_stop
from opaque_ros.arm.control.topic_arm import TopicArm
from opaque_ros.arm.errors import Stopped
from opaque_ros.arm.job import Job
from opaque_ros.arm.pick_and_place import do_job, plan_ahead
from opaque_ros.arm.route import group_into_motions, plan_route
from opaque_ros.sim.mujoco.world import MujocoWorld
from opaque_ros.sim.restocking import Restocking
from opaque_ros.sim.simulation import Simulation
from tests.support.stepped_hardware import SteppedHardware
from tests.support.stop_measures import measure_stop

JOB = Job("yellow", ("red",), ())


@pytest.fixture
def hardware(rig):
    bench = SteppedHardware(Simulation(rig, MujocoWorld, Restocking(0, 0)))
    bench.person_stacks("red")
    return bench


def after(hardware, seconds, act):
    moment = hardware.simulation.world.time + seconds

    def once():
        if hardware.simulation.world.time >= moment:
            hardware.on_step = lambda: None
            act()

    hardware.on_step = once


@pytest.mark.parametrize("seconds", [0.2, 0.7, 1.3, 2.7, 3.1, 3.9, 5.2])
def test_the_arm_is_at_rest_within_30_mm_and_never_goes_back(rig, hardware, seconds):
    arm, readings = TopicArm(rig, hardware), []
    after(hardware, seconds, arm.stop)
    with pytest.raises(Stopped):
        do_job(arm, rig, JOB)
    for joints in (hardware.peek(), *(hardware.read() for _ in range(50))):
        readings.append((joints.stamp, joints.positions, joints.velocities))
    stop = measure_stop(rig.arm, readings)
    assert (stop.travel < 0.03, stop.backwards < 2e-4, stop.hardest < 1) == (True, True, True), stop


def test_a_hesitating_arm_waits_and_then_finishes_the_same_path_without_a_step(rig, hardware):
    arm, held, references = TopicArm(rig, hardware), [], []
    read = hardware.read
    hardware.read = lambda: references.append((joints := read()).reference) or joints

    def proceed():
        held.append(np.abs(hardware.peek().velocities).max())
        arm.proceed()

    def hesitate():
        arm.hesitate()
        after(hardware, 5.0, proceed)

    after(hardware, 3.1, hesitate)
    do_job(arm, rig, JOB)
    assert held == [pytest.approx(0, abs=1e-3)]
    assert [block.offset < 0.002 for block in hardware.simulation.standing()[1:]] == [True]
    assert np.abs(np.diff(references, 2, axis=0)).max() < 1.5e-3


@pytest.mark.parametrize("moment", ["in mid-motion", "between two motions"])
def test_after_a_hesitation_the_arm_sets_out_gently(rig, hardware, moment):
    arm, readings = TopicArm(rig, hardware), []
    (motion, *_) = arm.plan_motions(
        group_into_motions(plan_route(rig, JOB, rig.home, holding=False).segments)
    )

    def record():
        joints = hardware.peek()
        readings.append((joints.stamp, joints.positions, joints.velocities))

    def proceed():
        arm.proceed()
        hardware.on_step = record

    def hesitate():
        arm.hesitate()
        after(hardware, 0.5, proceed)

    if moment == "in mid-motion":
        after(hardware, 0.7, hesitate)
    else:
        hesitate()
    arm.execute(motion)
    first_half_second = readings[:50]
    assert measure_stop(rig.arm, first_half_second).travel < 0.008
    assert readings[-1][1] == pytest.approx(motion.positions[-1], abs=1e-3)


def test_starts_that_are_braked_at_once_are_no_fault_however_many(rig, hardware):
    arm, send = TopicArm(rig, hardware), hardware.send
    starts = iter(range(8))

    def interrupted(trajectory):
        send(trajectory)
        if not is_stop(trajectory) and next(starts, None) is not None:
            after(hardware, 0.01, lambda: (arm.hesitate(), after(hardware, 0.3, arm.proceed)))

    hardware.send = interrupted
    do_job(arm, rig, JOB)
    assert [block.name for block in hardware.simulation.standing()] == ["red", "yellow"]


def test_a_job_at_a_tenth_of_a_new_rigs_speed_is_waited_for(rig, hardware):
    """As under a Universal Robots pendant's slider: no joint is then fast enough to count as
    moving.
    """
    slow = replace(rig, limits=replace(rig.limits, tool_speed=0.05, tool_acceleration=0.25))
    arm = TopicArm(slow, hardware)
    hardware.simulation.arm.scale(0.1, hardware.simulation.world.time)
    (short,) = arm.planner.plan(
        [replace(plan_route(slow, JOB, rig.home, False).segments[0], goal=rig.home.raised(-0.03))]
    )
    arm.execute(short)
    assert arm.tool_pose().z == pytest.approx(rig.home.z - 0.03, abs=5e-4)


def test_a_job_that_was_planned_ahead_is_not_planned_again(rig, hardware):
    arm = TopicArm(rig, hardware)
    plan_ahead(arm, rig, replace(JOB, tower=("green",)))
    arm.planner.plan_motions = None
    do_job(arm, rig, JOB)
    assert [block.name for block in hardware.simulation.standing()] == ["red", "yellow"]
