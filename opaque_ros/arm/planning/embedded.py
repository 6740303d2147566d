"""The embedded planner: inverse kinematics along each line, and MuJoCo's collision checks."""

import math
from typing import Any

import numpy as np

from opaque_ros.arm.errors import PlanFailed
from opaque_ros.arm.planning.planner import STRAYED, Planner, knot_count
from opaque_ros.arm.route import Segment
from opaque_ros.arm.trajectory import Floats
from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.rig.geometry import Box, Pose, yaw_quaternion
from opaque_ros.rig.mujoco_arm import arm_spec, mujoco
from opaque_ros.rig.rig_file import Rig

_MAX_STRAY = 0.15


class EmbeddedPlanner(Planner):
    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self._checker = CollisionChecker(rig.arm)

    def _line(self, start: Floats, segment: Segment) -> Floats:
        origin, goal = self.kinematics.tool_pose(start), segment.goal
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

    def _check(self, segment: Segment, path: Floats) -> None:
        self._checker.check(segment, path)


_ARM, _HELD = 1, 2


class CollisionChecker:
    """The arm against itself and the obstacles, and the held block against the obstacles.

    Not thread-safe.
    """

    def __init__(self, arm: ArmModel) -> None:
        self._arm = arm
        self._spec = arm_spec(arm)
        # MuJoCo passes over a body and its parent, but not when the parent is welded to the world.
        first_link = self._spec.joint(arm.joints[0]).parent
        self._spec.add_exclude(bodyname1=first_link.name, bodyname2=first_link.parent.name)
        fingers = [self._spec.joint(name).parent.name for name in arm.gripper.joints]
        for finger in fingers[1:]:
            self._spec.add_exclude(bodyname1=fingers[0], bodyname2=finger)

    def check(self, segment: Segment, path: Floats) -> None:
        """Raise `PlanFailed`, naming what would touch, unless every row of joint angles in `path`
        is free.
        """
        model = self._compile(segment)
        data = mujoco.MjData(model)
        joints = [model.joint(name).id for name in self._arm.joints]
        for name in self._arm.gripper.joints:
            data.joint(name).qpos = self._arm.gripper.position(segment.finger_width)
        for angles in path:
            data.qpos[joints] = angles
            mujoco.mj_kinematics(model, data)
            mujoco.mj_collision(model, data)
            if data.ncon:
                first, second = sorted(_label(model, geom) for geom in data.contact.geom[0])
                raise PlanFailed(f"{first} would touch {second}")

    def _compile(self, segment: Segment) -> Any:
        added = [
            _add_box(self._spec.worldbody, name, box, 0, _ARM | _HELD)
            for name, box in segment.obstacles.items()
        ]
        if segment.held:
            added.append(
                _add_box(
                    self._spec.body(self._arm.tool_frame), "held block", segment.held, _HELD, 0
                )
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


def _label(model: Any, geom: int) -> str:
    return str(model.geom(geom).name or model.body(model.geom_bodyid[geom]).name)
