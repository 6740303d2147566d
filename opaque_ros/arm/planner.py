"""The embedded planner: inverse kinematics along each line, and MuJoCo's collision checks."""

import math

import numpy as np

from opaque_ros.arm.collisions import CollisionChecker
from opaque_ros.arm.interface import Leg, PlanFailed
from opaque_ros.arm.planning import STRAYED, Planner, knot_count
from opaque_ros.arm.trajectory import Floats
from opaque_ros.rig import Pose, Rig

_MAX_STRAY = 0.15


class LinePlanner(Planner):
    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self._checker = CollisionChecker(rig.arm)

    def _line(self, start: Floats, leg: Leg) -> Floats:
        origin, goal = self.kinematics.tool_pose(start), leg.goal
        self.kinematics.solve(goal)
        turn, count = math.remainder(goal.yaw - origin.yaw, 360), knot_count(origin, goal)
        knots = [start]
        for point in np.linspace(
            (*origin.position, origin.yaw), (*goal.position, origin.yaw + turn), count
        ):
            knots.append(self.kinematics.solve(Pose(*point), knots[-1]))
        stray = start - knots[1]
        if np.abs(stray).max() > _MAX_STRAY:
            raise PlanFailed(STRAYED)
        return np.array(knots[1:]) + np.outer(np.linspace(1, 0, count), stray)

    def _check(self, leg: Leg, path: Floats) -> None:
        self._checker.check(leg, path)
