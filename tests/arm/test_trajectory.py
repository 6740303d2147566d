from dataclasses import replace

import numpy as np
import pytest

from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.errors import InputError

TIMES = np.array([0.0, 0.5, 2.0])
CUBIC = Trajectory(("a",), TIMES, TIMES[:, None] ** 3, 3 * TIMES[:, None] ** 2)


def test_points_are_joined_by_the_cubic_through_their_positions_and_velocities():
    times = np.linspace(0, 2, 9)
    positions, velocities = CUBIC.at(times)
    assert positions.ravel() == pytest.approx(times**3)
    assert velocities.ravel() == pytest.approx(3 * times**2)


def test_a_linear_trajectory_ignores_its_velocities():
    positions, velocities = replace(CUBIC, linear=True).at(np.array([0.25]))
    assert (positions.item(), velocities.item()) == pytest.approx((0.0625, 0.25))


def test_it_rests_before_its_start_and_after_its_end():
    positions, velocities = CUBIC.at(np.array([-1.0, 3.0]))
    assert positions.ravel() == pytest.approx([0, 8])
    assert not velocities.any()


def test_a_single_point_rests_there_at_all_times():
    point = Trajectory.to_rest(("a",), np.array([0.7]), 1.0)
    positions, velocities = point.at(np.array([0.0, 1.0, 2.0]))
    assert positions.ravel().tolist() == [0.7] * 3
    assert not velocities.any()


def test_a_position_is_located_between_the_points():
    time, error = CUBIC.locate(np.array([1.0]))
    assert time == pytest.approx(1.0, abs=2e-3)
    assert error < 6e-3


@pytest.mark.parametrize("times", [[0, 1, 1], [0, 2, 1], [0, np.nan, 2], [0, 1, np.inf]])
def test_times_that_do_not_rise_or_are_not_finite_are_refused(times):
    with pytest.raises(InputError, match="times must rise"):
        replace(CUBIC, times=np.array(times, float))
