"""The embedded planner: straight tool lines, timed under the rig's limits and then checked for collisions."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.interpolate import CubicSpline

from opaque_ros.arm.collisions import CollisionChecker
from opaque_ros.arm.interface import Leg, PlanFailed
from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.arm.trajectory import Floats, Trajectory
from opaque_ros.rig import Pose, Rig
from opaque_ros.rig.urdf import joint_limits, read_urdf

_KNOT_SPACING = 0.03
_PERIOD = 0.02
"""Seconds between a trajectory's points. Each is checked, so at 0.25 m/s the tool is checked every 5 mm."""
_JOINT_SPEED_SHARE = 0.5
_SPEED_MARGIN = 0.98
_MAX_KNOT_JUMP = 0.5
_SETTLED = 0.002
_MAX_STRAY = 0.15


class LinePlanner:
    """Plans legs for one rig. The same legs from the same pose always give the same trajectories."""

    def __init__(self, rig: Rig) -> None:
        self.kinematics = Kinematics(rig.arm)
        self._rig = rig
        self._checker = CollisionChecker(rig.arm)
        speeds = joint_limits(read_urdf(rig.arm), "velocity")
        self._joint_speeds = _JOINT_SPEED_SHARE * np.array([speeds[name] for name in rig.arm.joints])

    def plan(self, legs: Sequence[Leg], angles: Floats | None = None) -> list[Trajectory]:
        """A trajectory for each leg, starting at the joint `angles`, or at home.

        Raises:
            PlanFailed: saying which leg fails, and what is out of reach or in the way.
        """
        start = self._start(angles)
        trajectories = []
        for leg in legs:
            try:
                trajectory = self._time(self._line(start, leg.goal))
                self._checker.check(leg, trajectory.positions)
            except PlanFailed as error:
                raise PlanFailed(f"the arm cannot {leg.purpose}: {error}") from None
            trajectories.append(trajectory)
            start = trajectory.positions[-1]
        return trajectories

    def _start(self, angles: Floats | None) -> Floats:
        """Home's exact angles for an arm that rests there, so that sensor noise does not change the path."""
        try:
            home = self.kinematics.solve(self._rig.home)
        except PlanFailed as error:
            raise PlanFailed(f"the arm cannot wait at home: {error}") from None
        return home if angles is None or np.abs(angles - home).max() < _SETTLED else angles

    def _line(self, start: Floats, goal: Pose) -> Floats:
        """Joint angles at even steps along the straight line from the tool's pose at `start` to `goal`."""
        self.kinematics.solve(goal)
        origin = self.kinematics.tool_pose(start)
        turn = math.remainder(goal.yaw - origin.yaw, 360)
        count = 4 + math.ceil(math.dist(origin.position, goal.position) / _KNOT_SPACING + abs(turn) / 10)
        knots = [start]
        for point in np.linspace((*origin.position, origin.yaw), (*goal.position, origin.yaw + turn), count):
            knots.append(self.kinematics.solve(Pose(*point), knots[-1]))
        line, stray = np.array(knots[1:]), start - knots[1]
        if np.abs(stray).max() > _MAX_STRAY:
            raise PlanFailed("it is far from its usual posture; guide it by hand to near home, pointing down")
        if np.abs(np.diff(line, axis=0)).max() > _MAX_KNOT_JUMP:
            raise PlanFailed(f"the line to {goal} passes a singularity")
        return line + np.outer(np.linspace(1, 0, count), stray)

    def _time(self, knots: Floats) -> Trajectory:
        """Rest to rest, with half-cosine ramps so that acceleration has no steps."""
        limits, along = self._rig.limits, np.linspace(0, 1, len(knots))
        path = CubicSpline(along, knots)
        tool = np.array([self.kinematics.tool_pose(angles).position for angles in knots])
        length = np.linalg.norm(np.diff(tool, axis=0), axis=1).max() / along[1]
        joint_time = (np.abs(path(along, 1)) / self._joint_speeds).max()
        cruise = max(length / (_SPEED_MARGIN * limits.tool_speed), joint_time, _PERIOD)
        ramp = math.pi / 2 * limits.tool_speed / limits.tool_acceleration
        if cruise < ramp:
            cruise = ramp = math.sqrt(cruise * ramp)

        times = np.linspace(0, cruise + ramp, math.ceil((cruise + ramp) / _PERIOD) + 1)
        (risen, rising), (fallen, falling) = _ramp(times, ramp), _ramp(times - cruise, ramp)
        progress, rate = (risen - fallen) / cruise, (rising - falling) / cruise
        rate[-1] = 0.0
        return Trajectory(self._rig.arm.joints, times, path(progress), path(progress, 1) * rate[:, None])


def _ramp(times: Floats, duration: float) -> tuple[Floats, Floats]:
    """Distance and speed while speed rises from 0 at time 0 to 1 at `duration`, and stays there."""
    rising = np.clip(times, 0, duration)
    phase = math.pi * rising / duration
    return (rising - duration / math.pi * np.sin(phase)) / 2 + np.maximum(times - duration, 0), (1 - np.cos(phase)) / 2
