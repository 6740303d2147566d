import numpy as np
import pytest

from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.errors import InputError
from opaque_ros.sim.controller import TrajectoryController


def test_a_new_trajectory_takes_over_smoothly_in_any_joint_order():
    controller = TrajectoryController(("a", "b"), np.zeros(2))
    controller.follow(Trajectory.to_rest(("b", "a"), np.array([2.0, 1.0]), 1.0), now=0.0)
    positions, velocities = controller.set_point(0.5)
    assert positions == pytest.approx([0.5, 1.0])

    controller.follow(Trajectory.to_rest(("a", "b"), positions + 0.05 * velocities, 0.1), now=0.5)
    assert np.array(controller.set_point(0.5)) == pytest.approx(np.array([positions, velocities]))
    _, final_velocities = controller.set_point(0.61)
    assert not final_velocities.any()


def test_a_trajectory_for_other_joints_is_rejected():
    controller = TrajectoryController(("a",), np.zeros(1))
    with pytest.raises(InputError, match="does not match"):
        controller.follow(Trajectory.to_rest(("c",), np.ones(1), 1.0), now=0.0)
