"""A segment's planning scene in MoveIt."""

import copy
from dataclasses import replace
from typing import Any

from geometry_msgs import msg as geometry
from moveit_msgs.msg import AttachedCollisionObject, CollisionObject
from shape_msgs.msg import SolidPrimitive

from opaque_ros.arm.route import Segment
from opaque_ros.arm.trajectory import Floats
from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.rig.geometry import Box, Quaternion, Vector, yaw_quaternion


class SegmentScene:
    """A copy of the `empty` planning scene, with a segment's obstacles, fingers and held block.

    The `hand_links` may touch the held block.
    """

    def __init__(self, empty: Any, arm: ArmModel, hand_links: list[str], segment: Segment) -> None:
        self._empty, self._arm, self._hand_links = empty, arm, hand_links
        self.segment = segment
        self.scene = copy.copy(empty)
        for name, box in segment.obstacles.items():
            self.scene.apply_collision_object(_collision_box(f"the {name}", box, arm.base_frame))
        if segment.held:
            block = _collision_box("held block", segment.held, arm.tool_frame)
            self.scene.process_attached_collision_object(
                AttachedCollisionObject(
                    link_name=arm.tool_frame, object=block, touch_links=hand_links
                )
            )
        self._state = copy.copy(self.scene.current_state)
        finger_position = arm.gripper.position(segment.finger_width)
        self._state.joint_positions = {arm.gripper.joints[0]: finger_position}

    def robot_state(self, angles: Floats) -> Any:
        """The `RobotState` at these angles. The next call changes the same object."""
        self._state.set_joint_group_active_positions(self._arm.moveit.group, angles)
        self._state.update()
        return self._state

    def first_collision(self, path: Floats) -> str:
        """Describe the first collision along the rows of joint angles, or return "" if none."""
        for angles in path:
            if self._collides(angles):
                return self._describe_collision(angles)
        return ""

    def _describe_collision(self, angles: Floats) -> str:
        """moveit_py does not return contacts, so the obstacles are tried one at a time."""
        suspects: dict[str, dict[str, Box]] = {"rest of the arm": {}}
        suspects |= {name: {name: box} for name, box in self.segment.obstacles.items()}
        for name, obstacles in suspects.items():
            for part, held in (("the arm", None), ("the held block", self.segment.held)):
                alone = replace(self.segment, obstacles=obstacles, held=held)
                if SegmentScene(self._empty, self._arm, self._hand_links, alone)._collides(angles):
                    return f"{part} would touch the {name}"
        return "the arm would touch something"

    def _collides(self, angles: Floats) -> bool:
        state = self.robot_state(angles)
        return bool(self.scene.is_state_colliding(robot_state=state, joint_model_group_name=""))


def pose_message(position: Vector, orientation: Quaternion) -> geometry.Pose:
    x, y, z = map(float, position)
    qw, qx, qy, qz = orientation
    return geometry.Pose(
        position=geometry.Point(x=x, y=y, z=z),
        orientation=geometry.Quaternion(w=qw, x=qx, y=qy, z=qz),
    )


def _collision_box(name: str, box: Box, frame: str) -> CollisionObject:
    shape = SolidPrimitive(type=SolidPrimitive.BOX, dimensions=[float(side) for side in box.size])
    pose = pose_message(box.centre, yaw_quaternion(box.yaw))
    message = CollisionObject(
        id=name, primitives=[shape], primitive_poses=[pose], operation=CollisionObject.ADD
    )
    message.header.frame_id = frame
    return message
