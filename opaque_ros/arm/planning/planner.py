"""What both planners do with a leg: find its line, time it under the rig's limits, and check what
was timed.
"""

import abc
import itertools
import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from opaque_ros.arm.errors import PlanFailed, require_finite
from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.arm.planning.blending import capped, overlapped, tool_path, turns
from opaque_ros.arm.planning.timing import Allowed, rest_to_rest
from opaque_ros.arm.route import Segment
from opaque_ros.arm.time_scaling import peak_accelerations
from opaque_ros.arm.trajectory import Floats, Trajectory
from opaque_ros.rig.geometry import Pose
from opaque_ros.rig.rig_file import Rig

_KNOT_SPACING = 0.03
_JOINT_SPEED_SHARE = 0.5
_JOINT_ACCELERATION_SHARE = 0.75
"""Of the arm file's `braking` limits.

It is less than a brake may use, so that one can begin at any moment.
"""
_SPEED_MARGIN = 0.98
_MAX_KNOT_JUMP = 0.5

STRAYED = "it is far from its usual posture; guide it by hand to near home, pointing down"


class Planner(abc.ABC):
    """Plans legs for one rig.

    The same legs from the same pose always give the same trajectories.
    """

    def __init__(self, rig: Rig) -> None:
        self.kinematics = Kinematics(rig.arm)
        self._rig = rig
        self._max_speeds = self.kinematics.max_speeds
        makers = np.array([rig.arm.braking.get(joint, math.inf) for joint in rig.arm.joints])
        self._max_accelerations = _JOINT_ACCELERATION_SHARE * makers

    def plan(self, segments: Sequence[Segment], angles: Floats | None = None) -> list[Trajectory]:
        """A trajectory for each leg, starting at the joint `angles`, or at home.

        Raises:
            PlanFailed: saying which leg fails, and what is out of reach or in the way.
        """
        start = self.start_angles(angles)
        trajectories = []
        for segment in segments:
            try:
                knots = self._line(start, segment)
                if np.abs(np.diff(knots, axis=0)).max() > _MAX_KNOT_JUMP:
                    raise PlanFailed(f"the line to {segment.goal} passes a singularity")
                trajectory = self._time(knots)
                self._check(segment, trajectory.positions)
            except PlanFailed as error:
                raise PlanFailed(f"the arm cannot {segment.purpose}: {error}") from None
            trajectories.append(trajectory)
            start = trajectory.positions[-1]
        return trajectories

    def plan_motions(
        self, runs: Sequence[Sequence[Segment]], angles: Floats | None = None
    ) -> list[Trajectory]:
        """A trajectory for each run of legs, which stops at none of its corners.

        Raises as `plan` does.
        """
        segments = [segment for run in runs for segment in run]
        timed = iter(self.plan(segments, angles))
        return [self._blend(run, list(itertools.islice(timed, len(run)))) for run in runs]

    def start_angles(self, angles: Floats | None) -> Floats:
        """Home's exact angles for an arm that rests there, so that sensor noise does not change the
        path.
        """
        if angles is not None:
            require_finite("position", self._rig.arm.joints, angles, "the arm")
        try:
            home = self.kinematics.solve(self._rig.home)
        except PlanFailed as error:
            raise PlanFailed(f"the arm cannot wait at home: {error}") from None
        return (
            home
            if angles is None or np.abs(angles - home).max() < self._rig.arm.tolerance
            else angles
        )

    @abc.abstractmethod
    def _line(self, start: Floats, segment: Segment) -> Floats:
        """Joint angles at even steps along the straight line from the tool's pose at `start` to the
        leg's goal.
        """

    @abc.abstractmethod
    def _check(self, segment: Segment, path: Floats) -> None:
        """Raise `PlanFailed`, naming what would touch, unless every row of joint angles in `path`
        is free.
        """

    def _blend(self, segments: Sequence[Segment], timed: Sequence[Trajectory]) -> Trajectory:
        motion = timed[0]
        for segment, (before, after) in zip(segments[1:], itertools.pairwise(timed), strict=True):
            motion = self._turn(motion, segment, before, after)
        return motion

    def _turn(
        self, motion: Trajectory, segment: Segment, before: Trajectory, after: Trajectory
    ) -> Trajectory:
        """Join `after` to `motion`, which ends in `before`, by the widest turn that is free and
        within the limits.
        """
        for turn in turns(self._rig, self.kinematics, segment, before, after):
            joined, corner = overlapped(motion, after, turn.seconds)
            joined = capped(
                joined, corner, self.kinematics, _SPEED_MARGIN * self._rig.limits.tool_speed
            )
            if (peak_accelerations(joined) <= self._max_accelerations).all():
                with suppress(PlanFailed):
                    self._check(turn.scene, joined.positions[corner])
                    return joined
        return overlapped(motion, after, 0.0)[0]

    def _time(self, knots: Floats) -> Trajectory:
        limits, tool = self._rig.limits, tool_path(self.kinematics, knots)
        length = np.linalg.norm(np.diff(tool, axis=0), axis=1).max() * (len(knots) - 1)
        tool_limits = _SPEED_MARGIN * limits.tool_speed, _SPEED_MARGIN * limits.tool_acceleration
        allowed = Allowed(
            *tool_limits, _JOINT_SPEED_SHARE * self._max_speeds, self._max_accelerations
        )
        return rest_to_rest(self._rig.arm.joints, knots, length, allowed)


def knot_count(origin: Pose, goal: Pose) -> int:
    turn = math.remainder(goal.yaw - origin.yaw, 360)
    return 4 + math.ceil(math.dist(origin.position, goal.position) / _KNOT_SPACING + abs(turn) / 10)
