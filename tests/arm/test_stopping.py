"""Stops and hesitations in lockstep with the physics, where nothing depends on the machine's load."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opaque_ros.arm._retiming import accelerations
from opaque_ros.arm._stopping import Report, is_stop, smooth_stop
from opaque_ros.arm.embedded import EmbeddedArm
from opaque_ros.arm.interface import Stopped
from opaque_ros.arm.job import Job
from opaque_ros.arm.planner import LinePlanner
from opaque_ros.arm.route import plan_route, runs_of
from opaque_ros.arm.stacking import do_job, prepare
from opaque_ros.sim.mujoco_world import MujocoWorld
from opaque_ros.sim.simulation import Simulation
from tests.stepped_hardware import SteppedHardware
from tests.stop_measures import measure_stop

JOB = Job("yellow", ("red",), ())
LEAD = 0.015


@pytest.fixture(scope="module")
def motions(rig):
    tallest = Job("red", ("blue",) * 5, ("red", "red"))
    return LinePlanner(rig).motions(runs_of(plan_route(rig, tallest, rig.home, holding=False).legs))


@pytest.fixture
def hardware(rig):
    bench = SteppedHardware(Simulation(rig, MujocoWorld))
    bench.person_stacks("red")
    return bench


def report(motion, progress, stamp):
    positions = motion.at(np.array([progress]))[0][0]
    return Report(stamp, positions, positions, positions)


def after(hardware, seconds, act):
    moment = hardware.simulation.world.time + seconds

    def once():
        if hardware.simulation.world.time >= moment:
            hardware.on_step = lambda: None
            act()

    hardware.on_step = once


@given(which=st.integers(0, 2), share=st.floats(0.03, 1), rate=st.floats(0.1, 1))
def test_a_brake_joins_its_motion_keeps_to_its_path_and_stays_within_the_limits(rig, motions, which, share, rate):
    motion = motions[which]
    progress = share * motion.duration
    reports = report(motion, progress - 0.02 * rate, 99.98), report(motion, progress, 100.0)
    brake = smooth_stop(rig.arm, motion, *reports, LEAD)

    assert brake.stamp == 100.0
    commanded = motion.at(np.array([progress + rate * LEAD]))[0]
    assert brake.at(np.array([LEAD]))[0] == pytest.approx(commanded, abs=1e-4)
    along, misses = np.transpose([motion.locate(positions) for positions in brake.positions])
    assert misses.max() < 1e-4
    assert (np.diff(along) >= 0).all()
    assert (accelerations(brake) <= list(rig.arm.braking.values())).all()
    assert not brake.velocities[-1].any()


def test_no_brake_is_made_for_a_set_point_off_the_path_or_joints_far_behind_it(rig, motions):
    earlier, latest = report(motions[0], 0.98, 0.98), report(motions[0], 1.0, 1.0)
    for untrusted in (
        replace(latest, reference=latest.reference + 0.01),
        replace(latest, measured=latest.measured + 0.2),
    ):
        assert smooth_stop(rig.arm, motions[0], earlier, untrusted, LEAD) is None


@pytest.mark.parametrize("seconds", [0.2, 0.7, 1.3, 2.7, 3.1, 3.9, 5.2])
def test_the_arm_is_at_rest_within_30_mm_and_never_goes_back(rig, hardware, seconds):
    arm, readings = EmbeddedArm(rig, hardware), []
    after(hardware, seconds, arm.stop)
    with pytest.raises(Stopped):
        do_job(arm, rig, JOB)
    for joints in (hardware.peek(), *(hardware.read() for _ in range(50))):
        readings.append((joints.stamp, joints.positions, joints.velocities))
    stop = measure_stop(rig.arm, readings)
    assert (stop.travel < 0.03, stop.backwards < 2e-4, stop.hardest < 1) == (True, True, True), stop


def test_a_hesitating_arm_waits_and_then_finishes_the_same_path_without_a_step(rig, hardware):
    arm, held, references = EmbeddedArm(rig, hardware), [], []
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


def test_starts_that_are_braked_at_once_are_no_fault_however_many(rig, hardware):
    arm, send = EmbeddedArm(rig, hardware), hardware.send
    starts = iter(range(8))

    def interrupted(trajectory):
        send(trajectory)
        if not is_stop(trajectory) and next(starts, None) is not None:
            after(hardware, 0.01, lambda: (arm.hesitate(), after(hardware, 0.3, arm.proceed)))

    hardware.send = interrupted
    do_job(arm, rig, JOB)
    assert [block.name for block in hardware.simulation.standing()] == ["red", "yellow"]


def test_a_job_at_a_tenth_of_a_new_rigs_speed_is_waited_for(rig, hardware):
    """As under a Universal Robots pendant's slider: no joint is then fast enough to count as moving."""
    slow = replace(rig, limits=replace(rig.limits, tool_speed=0.05, tool_acceleration=0.25))
    arm = EmbeddedArm(slow, hardware)
    hardware.simulation.arm.scale(0.1, hardware.simulation.world.time)
    (short,) = arm.plan([replace(plan_route(slow, JOB, rig.home, False).legs[0], goal=rig.home.raised(-0.03))])
    arm.execute(short)
    assert arm.tool_pose().z == pytest.approx(rig.home.z - 0.03, abs=5e-4)


def test_a_job_that_was_planned_ahead_is_not_planned_again(rig, hardware):
    arm = EmbeddedArm(rig, hardware)
    prepare(arm, rig, replace(JOB, tower=("green",)))
    arm.planner.motions = None
    do_job(arm, rig, JOB)
    assert [block.name for block in hardware.simulation.standing()] == ["red", "yellow"]
