"""The embedded planner, which needs no MoveIt: our inverse kinematics, and MuJoCo's collisions."""

from typing import Any

import numpy as np

from opaque_ros.arm.errors import PlanFailed
from opaque_ros.arm.planning.planner import FAR_FROM_POSTURE, Planner, knot_count
from opaque_ros.arm.route import Segment
from opaque_ros.arm.trajectory import Floats
from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.rig.geometry import Box, Pose, yaw_quaternion
from opaque_ros.rig.mujoco_arm import arm_spec, mujoco
from opaque_ros.rig.rig_file import Rig

_MAX_POSTURE_ERROR = 0.15
"""Radians by which a joint may start away from the usual solution for the tool's pose."""
_ARM, _HELD_BLOCK = 1, 2
"""Bits of MuJoCo's `contype` and `conaffinity` masks. The arm's shapes have the default, 1."""


class EmbeddedPlanner(Planner):
    """A `Planner` that solves inverse kinematics at each knot of a line."""

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self._checker = CollisionChecker(rig.arm)

    def _line_knots(self, start: Floats, segment: Segment) -> Floats:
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

    def _check_collisions(self, segment: Segment, path: Floats) -> None:
        self._checker.check(segment, path)


class CollisionChecker:
    """Checks the arm against itself and the obstacles, and the held block against the obstacles.

    It is not thread-safe.
    """

    def __init__(self, arm: ArmModel) -> None:
        self._arm = arm
        self._spec = arm_spec(arm)
        # MuJoCo ignores contact between a body and its parent, unless that is welded to the world.
        first_link = self._spec.joint(arm.joints[0]).parent
        self._spec.add_exclude(bodyname1=first_link.name, bodyname2=first_link.parent.name)
        fingers = [self._spec.joint(name).parent.name for name in arm.gripper.joints]
        for finger in fingers[1:]:
            self._spec.add_exclude(bodyname1=fingers[0], bodyname2=finger)

    def check(self, segment: Segment, path: Floats) -> None:
        """Raise `PlanFailed`, naming what would touch, if any row of joint angles collides."""
        model = self._compile(segment)
        data = mujoco.MjData(model)
        joint_ids = [model.joint(name).id for name in self._arm.joints]
        for name in self._arm.gripper.joints:
            data.joint(name).qpos = self._arm.gripper.position(segment.finger_width)
        for angles in path:
            data.qpos[joint_ids] = angles
            mujoco.mj_kinematics(model, data)
            mujoco.mj_collision(model, data)
            if data.ncon:
                first, second = sorted(_geom_name(model, geom) for geom in data.contact.geom[0])
                raise PlanFailed(f"{first} would touch {second}")

    def _compile(self, segment: Segment) -> Any:
        """An `MjModel` of the arm in the segment's planning scene."""
        world, tool = self._spec.worldbody, self._spec.body(self._arm.tool_frame)
        added = [
            _add_box(world, name, box, contype=0, conaffinity=_ARM | _HELD_BLOCK)
            for name, box in segment.obstacles.items()
        ]
        if segment.held:
            added.append(
                _add_box(tool, "held block", segment.held, contype=_HELD_BLOCK, conaffinity=0)
            )
        try:
            return self._spec.compile()
        finally:
            for geom in added:
                self._spec.delete(geom)


def _add_box(body: Any, name: str, box: Box, contype: int, conaffinity: int) -> Any:
    return body.add_geom(
        name=f"the {name}",
        type=mujoco.mjtGeom.mjGEOM_BOX,
        pos=box.centre,
        quat=yaw_quaternion(box.yaw),
        size=np.divide(box.size, 2),
        contype=contype,
        conaffinity=conaffinity,
    )


def _geom_name(model: Any, geom: int) -> str:
    """The shape's name, or its link's if it has none."""
    return str(model.geom(geom).name or model.body(model.geom_bodyid[geom]).name)
