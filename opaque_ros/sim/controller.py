"""Follows joint trajectories as ros2_control's joint_trajectory_controller does."""

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.errors import InputError
from opaque_ros.sim.world import Floats


class Controller:
    """Turns trajectories for some joints into set-points. A new trajectory replaces the running one."""

    def __init__(self, joints: tuple[str, ...], positions: Floats) -> None:
        self.joints = joints
        self.end = 0.0
        """When the latest trajectory finishes."""
        self.active = True
        self._goal = positions
        self._spline: CubicHermiteSpline | None = None

    def check(self, trajectory: Trajectory) -> None:
        """Raise `InputError` unless this controller is active and `trajectory` moves exactly its joints."""
        if not self.active:
            raise InputError("the controller is not active")
        if sorted(trajectory.joints) != sorted(self.joints):
            raise InputError(f"a trajectory for {', '.join(trajectory.joints)} does not match {', '.join(self.joints)}")

    def follow(self, trajectory: Trajectory, now: float) -> None:
        """Check `trajectory`, and start it from the present set-point."""
        self.check(trajectory)
        order = [trajectory.joints.index(joint) for joint in self.joints]
        later = trajectory.times > 0
        position, velocity = self.set_point(now)
        self._goal, self.end = trajectory.positions[-1, order], now + float(trajectory.times[-1])
        if later.any():
            self._spline = CubicHermiteSpline(
                np.r_[now, now + trajectory.times[later]],
                np.vstack([position, trajectory.positions[later][:, order]]),
                np.vstack([velocity, trajectory.velocities[later][:, order]]),
            )

    def hold(self, now: float) -> None:
        """Stay at the present set-point."""
        self._goal, self.end = self.set_point(now)[0], now

    def set_point(self, now: float) -> tuple[Floats, Floats]:
        """The positions and velocities that the joints should have at `now`."""
        if self._spline is None or now >= self.end:
            return self._goal, np.zeros_like(self._goal)
        return self._spline(now), self._spline(now, 1)
