from pathlib import Path

import numpy as np
import pytest

from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.errors import InputError
from opaque_ros.perception.calibration.file import load_calibration
from opaque_ros.sim.calibrating import calibrate_simulation
from opaque_ros.sim.controller import TrajectoryController
from opaque_ros.sim.mujoco.world import MujocoWorld
from opaque_ros.sim.simulation import Simulation
from tests.support.stepped_hardware import SteppedHardware


@pytest.fixture
def simulation(rig):
    made = Simulation(rig, MujocoWorld)
    yield made
    made.world.close()


def test_the_person_is_imperfect_within_five_millimetres_and_ten_degrees(simulation):
    placed = []
    for seed in range(12):
        simulation.reset(seed)
        SteppedHardware(simulation).person_stacks("green")
        placed += simulation.standing()
    assert len(placed) == 12
    assert 0.003 < max(block.offset for block in placed) < 0.0052
    assert 5 < max(abs(block.pose.yaw) for block in placed) < 10.2


def test_the_person_runs_out_of_blocks(simulation):
    with pytest.raises(InputError, match="no 'red' block left"):
        simulation.person.stack("red", "red", "red", "red")


def test_the_shipped_calibration_is_what_the_simulated_camera_gives(rig, simulation):
    fresh, kept = calibrate_simulation(simulation), load_calibration(Path(rig.calibration))
    assert (fresh.names, fresh.person_zone) == (kept.names, kept.person_zone)
    assert fresh.stand.box == pytest.approx(kept.stand.box, abs=2)
    for name in fresh.names:
        assert fresh.blocks[name].colours[0] == pytest.approx(kept.blocks[name].colours[0], abs=4)


def test_a_new_trajectory_takes_over_smoothly_in_any_joint_order():
    controller = TrajectoryController(("a", "b"), np.zeros(2))
    controller.follow(Trajectory.to_rest(("b", "a"), np.array([2.0, 1.0]), 1.0), now=0.0)
    before = controller.set_point(0.5)
    assert before[0] == pytest.approx([0.5, 1.0])
    controller.follow(Trajectory.to_rest(("a", "b"), before[0] + 0.05 * before[1], 0.1), now=0.5)
    assert np.concatenate(controller.set_point(0.5)) == pytest.approx(np.concatenate(before))
    assert not controller.set_point(0.61)[1].any()


def test_a_trajectory_for_other_joints_is_rejected():
    with pytest.raises(InputError, match="does not match"):
        TrajectoryController(("a",), np.zeros(1)).follow(
            Trajectory.to_rest(("c",), np.ones(1), 1.0), now=0.0
        )
