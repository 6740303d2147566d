"""Stops and hesitations, in lockstep with MuJoCo."""

import time
from dataclasses import replace

import numpy as np
import pytest

from opaque_ros.arm.control.braking import is_stop
from opaque_ros.arm.control.topic_arm import TopicArm
from opaque_ros.arm.errors import Stopped
from opaque_ros.arm.job import Job
from opaque_ros.arm.pick_and_place import do_job, plan_ahead
from opaque_ros.arm.route import group_into_motions, plan_route
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.sim.mujoco.world import MujocoWorld
from opaque_ros.sim.restocking import Restocking
from opaque_ros.sim.simulation import Simulation
from tests.support.stepped_hardware import SteppedHardware
from tests.support.stop_measures import measure_stop

pytestmark = pytest.mark.slow

JOB = Job("yellow", ("red",), ())


@pytest.fixture
def hardware(rig):
    stepped = SteppedHardware(Simulation(rig, MujocoWorld, Restocking(0, 0)))
    stepped.person_stacks("red")
    return stepped


def stop_after(seconds, rig, hardware):
    arm, readings = TopicArm(rig, hardware), []
    hardware.call_later(seconds, arm.stop)
    with pytest.raises(Stopped):
        do_job(arm, rig, JOB)
    for reading in (hardware.peek(), *(hardware.read() for _ in range(50))):
        readings.append((reading.stamp, reading.positions, reading.velocities))
    return measure_stop(rig.arm, readings)


@pytest.mark.parametrize("seconds", [0.2, 0.7, 1.3, 2.7, 3.1, 3.9, 5.2])
def test_the_arm_is_at_rest_within_30_mm_and_never_goes_back(rig, hardware, seconds):
    stop = stop_after(seconds, rig, hardware)
    assert stop.travel < 0.03
    assert stop.backwards < 2e-4
    assert stop.hardest < 1


@pytest.mark.parametrize("seconds", [0.7, 1.15, 1.6])
def test_servos_that_move_in_steps_stop_within_their_braking_limits(seconds):
    rig = load_rig("so101")
    hardware = SteppedHardware(Simulation(rig, MujocoWorld))
    stop = stop_after(seconds, rig, hardware)
    assert stop.travel < 0.03
    assert stop.hardest < 1


def test_a_hesitating_arm_waits_and_then_finishes_the_same_path_without_a_step(rig, hardware):
    arm, speeds_at_proceed, references = TopicArm(rig, hardware), [], []
    read = hardware.read

    def read_and_record():
        reading = read()
        references.append(reading.reference)
        return reading

    def proceed():
        speeds_at_proceed.append(np.abs(hardware.peek().velocities).max())
        arm.proceed()

    def hesitate():
        arm.hesitate()
        hardware.call_later(5.0, proceed)

    hardware.read = read_and_record
    hardware.call_later(3.1, hesitate)
    do_job(arm, rig, JOB)
    assert speeds_at_proceed == [pytest.approx(0, abs=1e-3)]
    assert [block.offset < 0.002 for block in hardware.simulation.standing()[1:]] == [True]
    assert np.abs(np.diff(references, 2, axis=0)).max() < 1.5e-3


@pytest.mark.parametrize("moment", ["in mid-motion", "between two motions"])
def test_after_a_hesitation_the_arm_restarts_gently(rig, hardware, moment):
    arm, readings = TopicArm(rig, hardware), []
    (motion, *_) = arm.plan_motions(
        group_into_motions(plan_route(rig, JOB, rig.home, holding=False).segments)
    )

    def record():
        reading = hardware.peek()
        readings.append((reading.stamp, reading.positions, reading.velocities))

    def proceed():
        arm.proceed()
        hardware.on_step = record

    def hesitate():
        arm.hesitate()
        hardware.call_later(0.5, proceed)

    if moment == "in mid-motion":
        hardware.call_later(0.7, hesitate)
    else:
        hesitate()
    arm.execute(motion)
    first_half_second = readings[:50]
    assert measure_stop(rig.arm, first_half_second).travel < 0.008
    assert readings[-1][1] == pytest.approx(motion.positions[-1], abs=1e-3)


def test_starts_that_are_braked_at_once_are_no_fault_however_many(rig, hardware):
    arm, send = TopicArm(rig, hardware), hardware.send
    starts = iter(range(8))

    def hesitate_briefly():
        arm.hesitate()
        hardware.call_later(0.3, arm.proceed)

    def interrupted(trajectory):
        send(trajectory)
        if not is_stop(trajectory) and next(starts, None) is not None:
            hardware.call_later(0.01, hesitate_briefly)

    hardware.send = interrupted
    do_job(arm, rig, JOB)
    assert hardware.standing_names() == ("red", "yellow")


def test_a_job_at_a_tenth_of_a_new_rigs_speed_is_waited_for(rig, hardware):
    """Under a pendant's slider, no joint is then fast enough to count as moving."""
    slow = replace(rig, limits=replace(rig.limits, tool_speed=0.05, tool_acceleration=0.25))
    arm = TopicArm(slow, hardware)
    hardware.simulation.arm.scale(0.1, hardware.time)
    first = plan_route(slow, JOB, rig.home, holding=False).segments[0]
    (short,) = arm.planner.plan([replace(first, goal=rig.home.raised(-0.03))])
    arm.execute(short)
    assert arm.tool_pose().z == pytest.approx(rig.home.z - 0.03, abs=5e-4)


def test_a_job_that_was_planned_ahead_is_not_planned_again(rig, hardware):
    arm = TopicArm(rig, hardware)
    plan_ahead(arm, rig, replace(JOB, tower=("green",)))
    arm.planner.plan_motions = None
    do_job(arm, rig, JOB)
    assert hardware.standing_names() == ("red", "yellow")


def test_an_arm_has_not_stalled_while_any_joint_moves(rig, hardware, monkeypatch):
    """The joint that has turned furthest comes to rest a second before the wrist does."""
    monkeypatch.setattr(time, "monotonic", lambda: hardware.time)
    arm, stalled = TopicArm(rig, hardware), []
    positions = np.tile(hardware.peek().positions, (3, 1))
    positions[1:, 0] += 0.2
    positions[2:, -1] += 0.1
    motion = Trajectory(rig.arm.joints, np.arange(3.0), positions, np.zeros_like(positions))
    hardware.on_step = lambda: stalled.append(arm.stalled)
    arm.execute(motion)
    assert len(stalled) > 100 and not any(stalled)


@pytest.mark.parametrize("scaling", [1.0, 0.5, 0.25])
def test_a_gentle_start_from_rest_is_no_stall_but_a_paused_controller_is(
    rig, hardware, monkeypatch, scaling
):
    monkeypatch.setattr(time, "monotonic", lambda: hardware.time)
    arm, stalled = TopicArm(rig, hardware), []
    hardware.run(1.0)
    positions = np.tile(hardware.peek().positions, (2, 1))
    positions[1, 0] += 0.1
    motion = Trajectory(rig.arm.joints, np.arange(2.0), positions, np.zeros_like(positions))
    hardware.simulation.arm.scale(scaling, hardware.time)
    paused_at = hardware.time + 1 / scaling

    def watch():
        if hardware.time >= paused_at:
            hardware.simulation.arm.scale(1e-9, hardware.time)
        if arm.stalled:
            stalled.append(hardware.time)
            arm.stop()

    hardware.on_step = watch
    arm.hesitate()
    arm.proceed()
    with pytest.raises(Stopped):
        arm.execute(motion)
    assert paused_at < stalled[0] < paused_at + 1.0
