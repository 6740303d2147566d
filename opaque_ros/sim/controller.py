"""Follows joint trajectories as ros2_control's joint_trajectory_controller does, habits and all."""

from dataclasses import dataclass, replace

import numpy as np

from opaque_ros.arm.trajectory import Floats, Trajectory
from opaque_ros.errors import InputError


@dataclass(frozen=True)
class _Tolerances:
    """Radians off the path, radians off the goal, and seconds in which to reach it."""

    path: float
    goal: float
    goal_time: float


_ARM_TOLERANCES = _Tolerances(path=0.5, goal=0.01, goal_time=3.0)
"""As in config/ros2_control/controllers.yaml."""


class TrajectoryController:
    """Turns trajectories for some joints into set-points.

    A new trajectory replaces the running one.

    Attributes:
        ended: whether the latest trajectory is over.
        failure: the tolerance that it broke, if any.
    """

    def __init__(self, joints: tuple[str, ...], positions: Floats) -> None:
        self.joints = joints
        self.active, self.ended, self.failure = True, True, ""
        self._measured: tuple[Floats, Floats] | None = None
        self._trajectory = Trajectory.to_rest(joints, positions, 0.0)
        self._scaling = 1.0
        self._progress = self._since = 0.0

    @property
    def end(self) -> float:
        """When the latest trajectory finishes."""
        return self._since + (self._trajectory.duration - self._progress) / self._scaling

    def check(self, trajectory: Trajectory, now: float = 0.0) -> None:
        """Raise `InputError` for a trajectory that the real controller rejects."""
        if not self.active:
            raise InputError("the controller is not active")
        if sorted(trajectory.joints) != sorted(self.joints):
            raise InputError(
                f"a trajectory for {', '.join(trajectory.joints)} does not match "
                f"{', '.join(self.joints)}"
            )
        if np.abs(trajectory.velocities[-1]).max() > np.finfo(np.float32).eps:
            raise InputError("a trajectory must end at rest")
        if trajectory.stamp and trajectory.stamp + trajectory.duration < now:
            raise InputError("the trajectory ends in the past")

    def follow(self, trajectory: Trajectory, now: float) -> None:
        """Check `trajectory`, and start it from the measured state.

        A point that is already due is obeyed as a step.
        """
        self.check(trajectory, now)
        order = [trajectory.joints.index(joint) for joint in self.joints]
        times, positions, velocities = (
            trajectory.times,
            trajectory.positions[:, order],
            trajectory.velocities[:, order],
        )
        progress = now - trajectory.stamp if trajectory.stamp else 0.0
        if progress < times[0]:
            position, velocity = self._measured or self.set_point(now)
            times = np.r_[progress, times]
            positions, velocities = (
                np.vstack([position, positions]),
                np.vstack([velocity, velocities]),
            )
        self._trajectory = replace(
            trajectory, joints=self.joints, times=times, positions=positions, velocities=velocities
        )
        self._progress, self._since = progress, now
        self.ended, self.failure = False, ""
        if self._measured:
            self.measure(*self._measured, now)

    def hold(self, now: float) -> None:
        """Stay where the joints were last measured, as after a cancel.

        In mid-motion that is a step backwards.
        """
        self._trajectory = Trajectory.to_rest(
            self.joints, (self._measured or self.set_point(now))[0], 0.0
        )
        self._progress, self._since, self.ended = 0.0, now, True

    def scale(self, share: float, now: float) -> None:
        """Play trajectories at this share of their speed, as a pendant's slider does."""
        if not 0 < share <= 1:
            raise InputError(f"speed scaling must be above 0 and at most 1, not {share:g}")
        self._progress, self._since, self._scaling = self._progress_at(now), now, share

    def measure(self, positions: Floats, velocities: Floats, now: float) -> None:
        """Take the joints' state, and judge the trajectory by it.

        One that breaks a tolerance is given up.
        """
        self._measured = positions, velocities
        if self.ended:
            return
        error = np.abs(self.set_point(now)[0] - positions).max()
        overdue = self._progress_at(now) - self._trajectory.duration
        if overdue < 0 and error > _ARM_TOLERANCES.path:
            self.failure = "path tolerance violated"
        elif overdue > _ARM_TOLERANCES.goal_time:
            self.failure = "goal tolerance violated"
        if self.failure:
            self.hold(now)
        self.ended |= bool(overdue >= 0 and error <= _ARM_TOLERANCES.goal)

    def set_point(self, now: float) -> tuple[Floats, Floats]:
        """The positions and velocities that the joints should have at `now`."""
        positions, velocities = self._trajectory.at(np.array([self._progress_at(now)]))
        return positions[0], self._scaling * velocities[0]

    def _progress_at(self, now: float) -> float:
        return self._progress + self._scaling * (now - self._since)


_LAG = 0.015
"""Seconds by which the joints trail their set-point."""
_SHORTFALL = 3e-4
"""Radians of error that friction leaves."""


class Servo:
    """Joints that lag, and stop a little short. The worlds' own servos follow this one exactly."""

    def __init__(self, positions: Floats, now: float) -> None:
        self._positions, self._time = positions, now

    def track(self, set_point: Floats, now: float) -> tuple[Floats, Floats]:
        """The positions and velocities that the joints have reached at `now`."""
        error = set_point - self._positions
        elapsed, self._time = now - self._time, now
        velocities = np.sign(error) * np.maximum(np.abs(error) - _SHORTFALL, 0) / (_LAG + elapsed)
        self._positions = self._positions + velocities * elapsed
        return self._positions, velocities
