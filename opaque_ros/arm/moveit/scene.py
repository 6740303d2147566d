"""A leg's planning scene in MoveIt."""

import copy
from dataclasses import replace
from typing import Any

from geometry_msgs.msg import Point, Pose, Quaternion
from moveit_msgs.msg import AttachedCollisionObject, CollisionObject
from shape_msgs.msg import SolidPrimitive

from opaque_ros.arm.route import Segment
from opaque_ros.arm.trajectory import Floats
from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.rig.geometry import Box, Vector, yaw_quaternion


class SegmentScene:
    """A copy of the `empty` scene with the leg's obstacles, fingers and held block, which `hand`'s
    links may touch.
    """

    def __init__(self, empty: Any, arm: ArmModel, hand: list[str], segment: Segment) -> None:
        self._empty, self._arm, self._hand, self.segment = empty, arm, hand, segment
        self.scene = copy.copy(empty)
        for name, box in segment.obstacles.items():
            self.scene.apply_collision_object(_box(f"the {name}", box, arm.base_frame))
        if segment.held:
            block = _box("held block", segment.held, arm.tool_frame)
            held = AttachedCollisionObject(link_name=arm.tool_frame, object=block, touch_links=hand)
            self.scene.process_attached_collision_object(held)
        self._state = copy.copy(self.scene.current_state)
        self._state.joint_positions = {
            arm.gripper.joints[0]: arm.gripper.position(segment.finger_width)
        }

    def state(self, angles: Floats) -> Any:
        """The robot at these angles. The next call changes the same object."""
        self._state.set_joint_group_active_positions(self._arm.moveit.group, angles)
        self._state.update()
        return self._state

    def collision(self, path: Floats) -> str:
        """What would first touch what along the rows of joint angles in `path`, or nothing."""
        angles = next((angles for angles in path if self._collides(angles)), None)
        if angles is None:
            return ""
        # moveit_py does not return contacts, so the obstacles are tried one by one.
        for name, box in [("rest of the arm", None), *self.segment.obstacles.items()]:
            for part, held in (("the arm", None), ("the held block", self.segment.held)):
                alone = replace(self.segment, obstacles={name: box} if box else {}, held=held)
                if SegmentScene(self._empty, self._arm, self._hand, alone)._collides(angles):
                    return f"{part} would touch the {name}"
        return "the arm would touch something"

    def _collides(self, angles: Floats) -> bool:
        return bool(
            self.scene.is_state_colliding(robot_state=self.state(angles), joint_model_group_name="")
        )


def pose_message(position: Vector, turn: tuple[float, float, float, float]) -> Pose:
    (x, y, z), (w, i, j, k) = map(float, position), turn
    return Pose(position=Point(x=x, y=y, z=z), orientation=Quaternion(w=w, x=i, y=j, z=k))


def _box(name: str, box: Box, frame: str) -> CollisionObject:
    shape = SolidPrimitive(type=SolidPrimitive.BOX, dimensions=[float(side) for side in box.size])
    placed = pose_message(box.centre, yaw_quaternion(box.yaw))
    message = CollisionObject(
        id=name, primitives=[shape], primitive_poses=[placed], operation=CollisionObject.ADD
    )
    message.header.frame_id = frame
    return message
