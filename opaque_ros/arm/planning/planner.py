"""The planning algorithm: follow each segment's line, time it, check it, and blend the corners."""

import abc
import itertools
import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from opaque_ros.arm.errors import PlanFailed, require_finite
from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.arm.planning.blending import candidate_blends, limit_speed, superpose
from opaque_ros.arm.planning.timing import MotionLimits, rest_to_rest
from opaque_ros.arm.route import Segment
from opaque_ros.arm.time_scaling import braking_distance, slowed
from opaque_ros.arm.trajectory import Floats, Trajectory, joint_distance, unwrapped
from opaque_ros.rig.geometry import Pose
from opaque_ros.rig.rig_file import Rig

FAR_FROM_POSTURE = "it is far from its usual posture; guide it by hand to near home, pointing down"

_MIN_KNOTS = 4
_METRES_PER_KNOT = 0.03
_DEGREES_PER_KNOT = 10
_MAX_KNOT_JUMP = 0.5
"""Radians between neighbouring knots. A larger jump means that the line passes a singularity."""
_MAX_POSTURE_ERROR = 0.15
"""Radians by which a joint may start away from the usual solution for the tool's pose."""
_MAX_YAW_ERROR = 10.0
"""Degrees by which an arm that cannot choose its yaw may miss that of a block."""
_TOOL_LIMIT_FRACTION = 0.98
"""Of the rig's tool limits, so that interpolation stays within them."""
_JOINT_SPEED_FRACTION = 0.5
"""Of the joints' velocity limits."""
_JOINT_ACCELERATION_FRACTION = 0.75
"""Of the arm file's `braking` limits. A brake may use more, so one can begin at any moment."""
_MAX_BRAKING_DISTANCE, _AT_TOOL_SPEED = 0.02, 0.25
"""Metres, and m/s. A rig that allows a higher speed gets a distance in proportion to its square."""
_SLOWING = 0.95
"""The factor by which a motion is slowed, again and again, until it can be braked in time."""


class Planner(abc.ABC):
    """Plans for one rig. The same segments from the same start always give the same trajectories.

    A subclass supplies the collision check, and may find the lines in its own way.
    """

    def __init__(self, rig: Rig) -> None:
        self.kinematics = Kinematics(rig.arm)
        self._rig = rig
        self._max_speeds = self.kinematics.max_speeds
        braking = rig.arm.acceleration_limits(unstated=math.inf)
        self._max_accelerations = _JOINT_ACCELERATION_FRACTION * braking

    def plan(self, segments: Sequence[Segment], angles: Floats | None = None) -> list[Trajectory]:
        """A rest-to-rest trajectory for each segment, starting at the joint `angles` or at home.

        Raises:
            PlanFailed: saying which segment fails, and what is out of reach or in the way.
        """
        start = self.start_angles(angles)
        trajectories = []
        for segment in segments:
            try:
                trajectory = self._plan_segment(start, segment)
            except PlanFailed as error:
                raise PlanFailed(f"the arm cannot {segment.purpose}: {error}") from None
            trajectories.append(trajectory)
            start = trajectory.positions[-1]
        return trajectories

    def plan_motions(
        self, groups: Sequence[Sequence[Segment]], angles: Floats | None = None
    ) -> list[Trajectory]:
        """A trajectory with blended corners for each group of segments. Raises as `plan` does."""
        timed = iter(self.plan(list(itertools.chain(*groups)), angles))
        return [self._join(group, list(itertools.islice(timed, len(group)))) for group in groups]

    def start_angles(self, measured: Floats | None) -> Floats:
        """Where a plan starts: at the `measured` angles, or at home if they are None or near it.

        Snapping to home keeps sensor noise from changing the path.
        """
        arm = self._rig.arm
        if measured is not None:
            require_finite("position", arm.joints, measured, "the arm")
        try:
            home = self.kinematics.solve(self._rig.home)
        except PlanFailed as error:
            raise PlanFailed(f"the arm cannot wait at home: {error}") from None
        if measured is None:
            return home
        measured = np.where(self.kinematics.continuous, unwrapped(measured, near=home), measured)
        return home if joint_distance(measured, home) < arm.tolerance else measured

    def _line_knots(self, start: Floats, segment: Segment) -> Floats:
        """Joint angles at even steps along the tool's straight line from `start` to the goal."""
        origin, goal = self.kinematics.tool_pose(start), segment.goal
        self.kinematics.solve(goal)  # If the goal is out of reach, name it and not some knot.
        first = (*origin.position, origin.yaw)
        last = (*goal.position, origin.yaw + origin.yaw_to(goal))
        knots, angles = [], start
        for point in np.linspace(first, last, knot_count(origin, goal)):
            angles = self.kinematics.solve(Pose(*point), guess=angles)
            knots.append(angles)
        # The arm may be in a slightly different posture. Fade that difference out along the line.
        posture_error = start - knots[0]
        if np.abs(posture_error).max() > _MAX_POSTURE_ERROR:
            raise PlanFailed(FAR_FROM_POSTURE)
        return np.array(knots) + np.outer(np.linspace(1, 0, len(knots)), posture_error)

    @abc.abstractmethod
    def _check_collisions(self, segment: Segment, path: Floats) -> None:
        """Raise `PlanFailed`, naming what would touch, if any row of joint angles collides."""

    def _plan_segment(self, start: Floats, segment: Segment) -> Trajectory:
        knots = self._line_knots(start, segment)
        if joint_distance(knots[1:], knots[:-1]) > _MAX_KNOT_JUMP:
            raise PlanFailed(f"the line to {segment.goal} passes a singularity")
        reached = self.kinematics.tool_pose(knots[-1])
        if segment.held and abs(reached.yaw_to(segment.goal)) > _MAX_YAW_ERROR:
            raise PlanFailed(
                f"with {len(start)} joints, it holds a block at {reached} only with a yaw of "
                f"{reached.yaw:.0f}; turn the block's place to that"
            )
        steps = np.linalg.norm(np.diff(self.kinematics.tool_path(knots), axis=0), axis=1)
        length = steps.max() * len(steps)  # By the longest step, so that none exceeds the limits.
        trajectory = rest_to_rest(self._rig.arm.joints, knots, length, self._limits)
        self._check_collisions(segment, trajectory.positions)
        return trajectory

    def _join(self, segments: Sequence[Segment], timed: Sequence[Trajectory]) -> Trajectory:
        motion = timed[0]
        corners = itertools.pairwise(timed)
        for segment, (incoming, outgoing) in zip(segments[1:], corners, strict=True):
            motion = self._blend(motion, incoming, outgoing, segment)
        return self._brakeable(motion)

    def _brakeable(self, motion: Trajectory) -> Trajectory:
        """`motion`, slowed as far as the joints need to stop the tool in time anywhere on it."""
        allowed = _MAX_BRAKING_DISTANCE * max(1, self._rig.limits.tool_speed / _AT_TOOL_SPEED) ** 2
        tool_path = self.kinematics.tool_path(motion.positions)
        while braking_distance(motion, tool_path, self._rig.arm.acceleration_limits()) > allowed:
            motion = slowed(motion, _SLOWING)
        return motion

    def _blend(
        self, motion: Trajectory, incoming: Trajectory, outgoing: Trajectory, scene: Segment
    ) -> Trajectory:
        """Append `outgoing` to `motion`, which ends in `incoming`, by the widest feasible blend.

        If none is collision-free and within the limits, the arm stops at the corner.
        """
        for blend in candidate_blends(self._rig, self.kinematics, incoming, outgoing, scene):
            joined, overlap = superpose(motion, outgoing, blend.seconds)
            joined = limit_speed(joined, overlap, self.kinematics, self._limits.tool_speed)
            if (joined.peak_accelerations() <= self._max_accelerations).all():
                with suppress(PlanFailed):
                    self._check_collisions(blend.scene, joined.positions[overlap])
                    return joined
        unblended, _ = superpose(motion, outgoing, 0.0)
        return unblended

    @property
    def _limits(self) -> MotionLimits:
        return MotionLimits(
            tool_speed=_TOOL_LIMIT_FRACTION * self._rig.limits.tool_speed,
            tool_acceleration=_TOOL_LIMIT_FRACTION * self._rig.limits.tool_acceleration,
            joint_speeds=_JOINT_SPEED_FRACTION * self._max_speeds,
            joint_accelerations=self._max_accelerations,
        )


def knot_count(origin: Pose, goal: Pose) -> int:
    """At how many points inverse kinematics is solved, along the line between two poses."""
    for_distance = math.dist(origin.position, goal.position) / _METRES_PER_KNOT
    for_rotation = abs(origin.yaw_to(goal)) / _DEGREES_PER_KNOT
    return _MIN_KNOTS + math.ceil(for_distance + for_rotation)
