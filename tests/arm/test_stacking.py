import numpy as np
import pytest

from opaque_ros.arm.embedded import EmbeddedArm
from opaque_ros.arm.interface import ControllerLost, GraspFailed, Stopped
from opaque_ros.arm.job import Job
from opaque_ros.arm.stacking import do_job
from opaque_ros.sim.mujoco_world import MujocoWorld
from opaque_ros.sim.simulation import Simulation
from tests.stepped_hardware import SteppedHardware

JOB = Job("yellow", ("red",), ())


@pytest.fixture
def hardware(rig):
    bench = SteppedHardware(Simulation(rig, MujocoWorld))
    bench.person_stacks("red")
    return bench


@pytest.fixture
def arm(rig, hardware):
    return EmbeddedArm(rig, hardware)


def names(hardware):
    return tuple(block.name for block in hardware.simulation.standing())


def test_the_tallest_tower_is_built_by_friction_within_two_millimetres_and_stays_up(rig, hardware, arm):
    hardware.simulation.reset(seed=3)
    for number in range(3):
        hardware.person_stacks("blue")
        do_job(arm, rig, Job("yellow", names(hardware), ("yellow",) * number))
    hardware.run(30)
    assert names(hardware) == ("blue", "yellow") * 3
    assert max(block.offset for block in hardware.simulation.standing()[1::2]) < 0.002


@pytest.mark.parametrize("seconds", np.arange(0.5, 6.5, 0.55).round(1))
def test_a_job_stopped_at_any_moment_halts_and_can_be_finished(rig, hardware, arm, seconds):
    moment = hardware.simulation.world.time + seconds

    def stop_once():
        if hardware.simulation.world.time >= moment:
            hardware.on_step = lambda: None
            arm.stop()

    hardware.on_step = stop_once
    with pytest.raises(Stopped):
        do_job(arm, rig, JOB)
    hardware.run(0.3)
    assert np.abs(hardware.peek().velocities).max() < 0.02

    arm.rearm()
    do_job(arm, rig, Job("yellow", ("red",), (), park=True))
    if names(hardware) == ("red",):
        do_job(arm, rig, Job("yellow", ("red",), (), resumed=True))
    assert names(hardware) == ("red", "yellow")
    assert hardware.simulation.standing()[1].offset < 0.002


def test_a_stop_before_the_job_sends_nothing_but_the_brake(rig, hardware, arm):
    arm.stop()
    with pytest.raises(Stopped):
        do_job(arm, rig, JOB)
    assert len(hardware.sent) == 1


def test_a_missed_grasp_is_noticed_and_not_tried_again(rig, hardware, arm):
    hardware.simulation.person.empty_supply()
    with pytest.raises(GraspFailed, match="missed the yellow block"):
        do_job(arm, rig, JOB)
    assert arm.tool_pose().y == pytest.approx(rig.block("yellow").supply[0].y, abs=0.001)


def test_a_controller_that_ignores_trajectories_is_reported(rig, hardware, arm):
    hardware.send = lambda trajectory: None
    with pytest.raises(ControllerLost):
        do_job(arm, rig, JOB)
