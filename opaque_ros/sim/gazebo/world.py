"""A `World` in Gazebo.

With friction alone the gripper drops blocks there. So once both fingers press on a block, it is
attached to the wrist by a `DetachableJoint`.
"""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.arm.trajectory import Floats
from opaque_ros.errors import OpaqueError
from opaque_ros.rig.geometry import Pose, yaw_quaternion
from opaque_ros.sim.gazebo import transport
from opaque_ros.sim.gazebo.sdf import (
    HAND,
    HIDDEN,
    TIMESTEP,
    WORLD,
    mark_name,
    parking_pose,
    stand_in,
)
from opaque_ros.sim.gazebo.server import GazeboServer
from opaque_ros.sim.gazebo.servos import JointServos
from opaque_ros.sim.scene import Scene
from opaque_ros.sim.world import SERVO_TIME_CONSTANT, BlockState, RgbImage

# Real seconds.
_START_UP_TIMEOUT = 120.0
_STALL_TIMEOUT = 30.0
_POLL_PERIOD = 0.002

_PRESSING_DEPTH = 0.001
"""Metres by which the fingers' target must lie inside a block, for them to press on it."""
_STALLED_SPEED = 0.01
"""The rate of change of width below which closing fingers have met a block, in m/s."""
_RESET_ATTEMPTS = 10
_RESET_OFFSET = 0.001
"""Metres from its pose within which a block has been reset."""
_RESET_TILT = 1.0
"""Degrees."""


class GazeboWorld:
    """A `World` whose server keeps its own time, at up to `speed` times real time.

    `advance` only waits for that time to pass.

    Raises:
        MissingComponent: when Gazebo is not installed.
        OpaqueError: from any method, when the server has ended or stalled.
    """

    def __init__(
        self, scene: Scene, start: Floats, speed: float = 1.0, window: bool = False
    ) -> None:
        arm = scene.rig.arm
        self._scene, self._gripper = scene, arm.gripper
        self._joint_servos = JointServos(arm, start)
        self._first_finger = len(arm.joints)
        self._blocks = {block.id: block for block in scene.blocks}
        self._kinematics = Kinematics(arm)

        self._server = GazeboServer(scene, self._joint_servos, speed, window)
        self._node = node = transport.connect(self._server.partition)
        self._servos = node.advertise("/servos", transport.JointTrajectory)
        self._detach_all = node.advertise("/let_go", transport.Empty)
        self._attach = {
            block.id: node.advertise(f"/grip/{block.id}", transport.Empty)
            for block in scene.robot_blocks
        }
        poses_topic = f"/world/{WORLD}/dynamic_pose/info"
        self._joints = transport.LatestMessage(node, "/joints", transport.Model)
        self._poses = transport.LatestMessage(node, poses_topic, transport.Poses)
        self._camera = transport.LatestMessage(node, "/camera", transport.Image)

        self._joint_state: Any = None
        """The message at the end of the last `advance`, which defines the present time."""
        self._last_image: Any = None
        self._gripping_at: Floats | None = None
        """The fingers' positions, while a block is attached to the wrist."""
        self._pending_poses: dict[str, Pose] = {}
        """The models to move at the next `advance`."""
        self._to_carry: dict[str, Pose] = {}
        """The blocks that the person holds during the next `advance`."""
        self._carried: dict[str, Pose] = {}
        """Those held during the last one."""
        try:
            self._start_up()
        except BaseException:
            self.close()
            raise

    @property
    def time(self) -> float:
        return _stamp(self._joint_state)

    def drive(self, positions: Floats, velocities: Floats) -> None:
        target_width = self._gripper.width(positions[self._first_finger])
        if self._gripping_at is None:
            self._attach_if_pressing(target_width)
        elif target_width > self._gripper.width(self._gripping_at[0]):
            self._detach()
        targets = positions + SERVO_TIME_CONSTANT * velocities
        if self._gripping_at is not None:
            # An attached block is part of the arm, and no longer stops the fingers.
            targets[self._first_finger :] = self._gripping_at
        self._send_targets(targets)

    def advance(self, seconds: float) -> None:
        self._swap_stand_ins()
        if self._pending_poses:
            self._set_poses(self._pending_poses)
            self._pending_poses = {}
        until = self.time + seconds - TIMESTEP / 2
        self._wait("its clock to advance", lambda: _stamp(self._joints.get()) >= until)
        self._joint_state = self._joints.get()

    def joints(self) -> tuple[Floats, Floats]:
        axes = {joint.name: joint.axis1 for joint in self._joint_state.joint}
        servos = self._joint_servos
        positions = np.array([servos.start[name] + axes[name].position for name in servos.driven])
        velocities = np.array([axes[name].velocity for name in servos.driven])
        return positions, velocities

    def frame(self) -> tuple[RgbImage, float] | None:
        image = self._camera.get()
        if image is self._last_image:
            return None
        self._last_image = image
        return _pixels(image), _stamp(image)

    def portrait(self) -> RgbImage:
        latest = transport.LatestMessage(self._node, "/portrait", transport.Image)
        try:
            self._wait("a picture of the bench", latest.get)
        finally:
            self._node.unsubscribe("/portrait")
        return _pixels(latest.get())

    def move_hand(self, pose: Pose) -> None:
        self._pending_poses[HAND] = replace(pose, yaw=0.0)

    def move_mark(self, index: int, pose: Pose) -> None:
        self._pending_poses[mark_name(index)] = replace(pose, yaw=0.0)

    def carry(self, block: str, pose: Pose) -> None:
        self._to_carry[block] = pose

    def blocks(self) -> dict[str, BlockState]:
        poses = self._poses.get().pose
        states = {pose.name: _block_state(pose) for pose in poses if pose.name in self._blocks}
        for block, pose in self._carried.items():
            states[block] = BlockState(pose, 0.0, yaw_quaternion(pose.yaw))
        return states

    def reset(self, poses: Mapping[str, Pose]) -> None:
        self._detach()
        self._to_carry, self._carried = {}, {}
        hidden_stand_ins = {stand_in(block): HIDDEN for block in self._scene.blocks}
        # Setting a pose keeps the velocity, so a falling block may need it again after landing.
        for _ in range(_RESET_ATTEMPTS):
            self._pending_poses |= dict(poses) | hidden_stand_ins
            self.advance(0.2)
            if all(_rests_at(state, poses[block]) for block, state in self.blocks().items()):
                return
        raise OpaqueError("Gazebo's blocks do not stay in their supplies; is the arm in the way?")

    def close(self) -> None:
        for topic in self._node.subscribed_topics():
            self._node.unsubscribe(topic)
        self._server.close()

    def _start_up(self) -> None:
        """Gazebo starts with all of the robot's blocks attached."""
        publishers = (self._servos, self._detach_all, *self._attach.values())

        def connected() -> bool:
            return all(publisher.has_connections() for publisher in publishers)

        def publishing() -> bool:
            return bool(self._camera.get() and self._joints.get() and self._poses.get())

        self._wait("its plugins", connected, _START_UP_TIMEOUT)
        self._wait("its camera", publishing, _START_UP_TIMEOUT)
        self._joint_state = self._joints.get()
        self._detach()
        self.advance(0.1)
        self.reset({block.id: block.start for block in self._scene.blocks})

    def _send_targets(self, positions: Floats) -> None:
        measured, _ = self.joints()
        targets = self._joint_servos.targets(positions, measured)
        message = transport.JointTrajectory(joint_names=list(targets))
        message.points.add(positions=list(targets.values()))
        self._servos.publish(message)

    def _attach_if_pressing(self, target_width: float) -> None:
        """Attach the block, square or rotated, on which the fingers stall short of their target."""
        gripper, block_width = self._gripper, self._scene.rig.block_width
        positions, velocities = self.joints()
        angles, fingers = positions[: self._first_finger], positions[self._first_finger :]
        width = gripper.width(fingers[0])
        speed = gripper.width_speed(fingers[0], np.abs(velocities[self._first_finger :]).max())
        fits_a_block = block_width - gripper.tolerance < width < math.sqrt(2) * block_width
        pressing = width - target_width > _PRESSING_DEPTH and speed < _STALLED_SPEED
        if not (fits_a_block and pressing):
            return
        tool = gripper.held_at(self._kinematics.tool_pose(angles), width)
        for block, state in self.blocks().items():
            between_fingers = state.pose.horizontal_distance(tool) < block_width / 2
            at_tool_height = 0 < tool.z - state.pose.z < self._blocks[block].height
            if block in self._attach and between_fingers and at_tool_height:
                self._attach[block].publish(transport.Empty())
                self._gripping_at = fingers

    def _detach(self) -> None:
        self._detach_all.publish(transport.Empty())
        self._gripping_at = None

    def _swap_stand_ins(self) -> None:
        """Park each carried block and show its stand-in. Swap back those that were let go."""
        for block, pose in self._carried.items():
            if block not in self._to_carry:
                self._pending_poses |= {block: pose, stand_in(self._blocks[block]): HIDDEN}
        for block, pose in self._to_carry.items():
            self._pending_poses[stand_in(self._blocks[block])] = pose
            if block not in self._carried:
                self._pending_poses[block] = parking_pose(self._scene, self._blocks[block])
        self._carried, self._to_carry = self._to_carry, {}

    def _set_poses(self, poses: dict[str, Pose]) -> None:
        request = transport.Poses()
        for name, pose in poses.items():
            position = dict(zip("xyz", pose.position, strict=True))
            orientation = dict(zip("wxyz", yaw_quaternion(pose.yaw), strict=True))
            request.pose.add(name=name, position=position, orientation=orientation)
        # The bindings hold the GIL while they wait, which keeps the answer from arriving. So the
        # timeout is 0.
        service = f"/world/{WORLD}/set_pose_vector"
        self._node.request(service, request, transport.Poses, transport.Boolean, 0)

    def _wait(self, what: str, done: Callable[[], object], seconds: float = _STALL_TIMEOUT) -> None:
        deadline = time.monotonic() + seconds
        while not done():
            self._server.check()
            if time.monotonic() > deadline:
                raise OpaqueError(
                    f"Gazebo: waited {seconds:g} s for {what}{self._server.last_error()}"
                )
            time.sleep(_POLL_PERIOD)


def _stamp(message: Any) -> float:
    return float(message.header.stamp.sec + 1e-9 * message.header.stamp.nsec)


def _pixels(image: Any) -> RgbImage:
    return np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 3)


def _block_state(pose: Any) -> BlockState:
    position, rotation = pose.position, pose.orientation
    return BlockState.at(
        (position.x, position.y, position.z), (rotation.w, rotation.x, rotation.y, rotation.z)
    )


def _rests_at(state: BlockState, pose: Pose) -> bool:
    offset = math.dist(state.pose.position, pose.position)
    return offset < _RESET_OFFSET and state.tilt < _RESET_TILT
