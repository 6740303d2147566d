"""The embedded planner, which needs no MoveIt: our inverse kinematics, and MuJoCo's collisions."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from opaque_ros.arm.errors import PlanFailed
from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.arm.planning.planner import Planner
from opaque_ros.arm.route import Segment
from opaque_ros.arm.trajectory import Floats
from opaque_ros.rig.arm_file import GRASP_FRAME, ArmModel
from opaque_ros.rig.collision_pairs import LinkPair, unchecked_pairs
from opaque_ros.rig.geometry import Box, yaw_quaternion
from opaque_ros.rig.mujoco_arm import ArmJoints, arm_spec, mujoco
from opaque_ros.rig.rig_file import Rig

_ARM, _HELD_BLOCK = 1, 2
"""Bits of MuJoCo's `contype` and `conaffinity` masks. The arm's shapes have the default, 1."""
_OVERLAP_SAMPLES = 100
_OVERLAP_SHARE = 0.5
"""Links that touch in more than this share of random postures overlap by design."""


class EmbeddedPlanner(Planner):
    """A `Planner` that checks for collisions in MuJoCo."""

    def __init__(self, rig: Rig, checker: "CollisionChecker | None" = None) -> None:
        super().__init__(rig)
        self._checker = checker or CollisionChecker(rig.arm)

    def _check_collisions(self, segment: Segment, path: Floats) -> None:
        self._checker.check(segment, path)


class CollisionChecker:
    """Checks the arm against itself and the obstacles, and the held block against the obstacles.

    It is not thread-safe.

    Attributes:
        overlapping: links whose shapes are drawn into each other, though they are not neighbours.
            They are not checked, any more than the `unchecked_pairs`.
    """

    def __init__(self, arm: ArmModel) -> None:
        self._arm = arm
        self._spec = arm_spec(arm)
        self._exclude(unchecked_pairs(arm))
        self._model = self._spec.compile()
        self._scene: object = None
        """What the segment had in it for which `_model` was last compiled."""
        self._joints = ArmJoints(self._model, arm)
        self.overlapping = self._find_overlapping()
        self._exclude(self.overlapping)

    def check(self, segment: Segment, path: Floats) -> None:
        """Raise `PlanFailed`, naming what would touch, if any row of joint angles collides."""
        scene = (segment.obstacles, segment.held)
        if scene != self._scene:
            self._model, self._scene = self._compile(segment), scene
        for touching in self._contacts(path, segment.finger_width):
            if touching:
                first, second = touching[0]
                raise PlanFailed(f"{first} would touch {second}")

    def _contacts(self, path: Floats, finger_width: float) -> Iterator[list[LinkPair]]:
        """The names of what touches, for each row of joint angles."""
        model, data, gripper = self._model, mujoco.MjData(self._model), self._arm.gripper
        fingers = gripper.positions(gripper.position(finger_width))
        for angles in path:
            self._joints.place(data, np.concatenate([angles, fingers]))
            mujoco.mj_kinematics(model, data)
            mujoco.mj_collision(model, data)
            names = ([_geom_name(model, geom) for geom in pair] for pair in data.contact.geom)
            yield [(min(pair), max(pair)) for pair in names]

    def _find_overlapping(self) -> list[LinkPair]:
        postures = Kinematics(self._arm).random_postures(_OVERLAP_SAMPLES)
        contacts = self._contacts(postures, self._arm.gripper.open_width)
        counts = Counter(itertools.chain.from_iterable(map(set, contacts)))
        return sorted(pair for pair in counts if counts[pair] > _OVERLAP_SHARE * _OVERLAP_SAMPLES)

    def _exclude(self, pairs: list[LinkPair]) -> None:
        for first, second in pairs:
            self._spec.add_exclude(bodyname1=first, bodyname2=second)

    def _compile(self, segment: Segment) -> Any:
        """An `MjModel` of the arm in the segment's planning scene."""
        world, tool = self._spec.worldbody, self._spec.body(GRASP_FRAME)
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
