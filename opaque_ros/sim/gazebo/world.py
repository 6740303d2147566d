"""The bench in Gazebo.

A block that both fingers press on is joined to the wrist: friction alone drops blocks there.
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
from opaque_ros.sim.gazebo.sdf import HAND, OFFSTAGE, TIMESTEP, WORLD, backstage, stand_in
from opaque_ros.sim.gazebo.server import GazeboServer
from opaque_ros.sim.scene import Scene
from opaque_ros.sim.world import SERVO_LAG, BlockState, RgbImage

_START_UP = 120.0
_STALL = 30.0
_POLL = 0.002
_PRESSING = 0.001
"""Metres by which the fingers are sent inside a block that they press on."""
_STALLED = 0.01
"""Metres of width a second below which closing fingers have met a block."""


class GazeboWorld:
    """A `World` whose server keeps its own time, at up to `speed` times real time; `advance` waits
    for it.

    Raises:
        MissingComponent: when Gazebo is not installed.
        OpaqueError: from any method, when the server has ended or stalled.
    """

    def __init__(
        self, scene: Scene, start: Floats, speed: float = 1.0, window: bool = False
    ) -> None:
        arm = scene.rig.arm
        self._scene, self._names = scene, [*arm.joints, *arm.gripper.joints]
        self._blocks = {block.id: block for block in scene.blocks}
        self._kinematics = Kinematics(arm)
        self._server = GazeboServer(scene, speed, window)
        self._node = node = transport.connect(self._server.partition)
        self._servos = node.advertise("/servos", transport.JointTrajectory)
        self._let_go = node.advertise("/let_go", transport.Empty)
        robots = [block.id for block in scene.blocks if not block.for_person]
        self._grips = {block: node.advertise(f"/grip/{block}", transport.Empty) for block in robots}
        self._joints = transport.Latest(node, "/joints", transport.Model)
        self._poses = transport.Latest(node, f"/world/{WORLD}/dynamic_pose/info", transport.Poses)
        self._camera = transport.Latest(node, "/camera", transport.Image)
        self._state: Any = None
        self._shown: Any = None
        self._held_at: Floats | None = None
        """The fingers' positions on the block that is joined to the wrist."""
        self._moves: dict[str, Pose] = {}
        self._carried: dict[str, Pose] = {}
        self._in_hand: dict[str, Pose] = {}
        try:
            self._start_up(start)
        except BaseException:
            self.close()
            raise

    @property
    def time(self) -> float:
        return _stamp(self._state)

    def drive(self, positions: Floats, velocities: Floats) -> None:
        gripper, count = self._scene.rig.arm.gripper, len(self._scene.rig.arm.joints)
        wanted = gripper.width(positions[count])
        if self._held_at is None:
            self._grip_if_pressing(wanted)
        elif wanted > gripper.width(self._held_at[0]):
            self._release()
        targets = positions + SERVO_LAG * velocities
        if (
            self._held_at is not None
        ):  # A joined block is part of the arm, and no longer stops the fingers.
            targets[count:] = self._held_at
        self._send(targets)

    def advance(self, seconds: float) -> None:
        self._swap_stand_ins()
        if self._moves:
            self._place(self._moves)
            self._moves = {}
        until = self.time + seconds - TIMESTEP / 2
        self._wait("its clock to advance", lambda: _stamp(self._joints.get()) >= until, _STALL)
        self._state = self._joints.get()

    def joints(self) -> tuple[Floats, Floats]:
        axes = {joint.name: joint.axis1 for joint in self._state.joint}
        positions, velocities = np.array(
            [(axes[name].position, axes[name].velocity) for name in self._names]
        ).T
        return positions, velocities

    def frame(self) -> tuple[RgbImage, float] | None:
        if (image := self._camera.get()) is self._shown:
            return None
        self._shown = image
        return _picture(image), _stamp(image)

    def portrait(self) -> RgbImage:
        latest = transport.Latest(self._node, "/portrait", transport.Image)
        try:
            self._wait("a picture of the bench", latest.get, _STALL)
        finally:
            self._node.unsubscribe("/portrait")
        return _picture(latest.get())

    def move_hand(self, pose: Pose) -> None:
        self._moves[HAND] = replace(pose, yaw=0.0)

    def carry(self, block: str, pose: Pose) -> None:
        self._carried[block] = pose

    def blocks(self) -> dict[str, BlockState]:
        states = {
            pose.name: _block_state(pose)
            for pose in self._poses.get().pose
            if pose.name in self._blocks
        }
        return states | {block: BlockState(pose, 0.0) for block, pose in self._in_hand.items()}

    def reset(self, places: Mapping[str, Pose]) -> None:
        self._release()
        self._carried, self._in_hand = {}, {}
        # Placing does not take away speed, so a block that was falling may need placing again once
        # it has landed.
        for _ in range(10):
            self._moves |= dict(places) | {
                stand_in(block): OFFSTAGE for block in self._scene.blocks
            }
            self.advance(0.2)
            if all(_rests_at(state, places[block]) for block, state in self.blocks().items()):
                return
        raise OpaqueError("Gazebo's blocks do not stay in their supplies; is the arm in the way?")

    def close(self) -> None:
        for topic in self._node.subscribed_topics():
            self._node.unsubscribe(topic)
        self._server.close()

    def _start_up(self, start: Floats) -> None:
        """Gazebo starts with every joint at zero, and every one of the robot's blocks joined to the
        wrist.
        """
        publishers = (self._servos, self._let_go, *self._grips.values())
        self._wait(
            "its plugins",
            lambda: all(publisher.has_connections() for publisher in publishers),
            _START_UP,
        )
        self._wait(
            "its camera",
            lambda: self._camera.get() and self._joints.get() and self._poses.get(),
            _START_UP,
        )
        self._state = self._joints.get()
        self._release()
        self.advance(0.1)
        for share in np.linspace(0, 1, 30):
            self._send(share * start)
            self.advance(0.05)
        self._wait("the arm to reach home", lambda: self._arrived(start), _STALL)
        self.reset({block.id: block.start for block in self._scene.blocks})

    def _arrived(self, positions: Floats) -> bool:
        self._state = self._joints.get()
        return bool(np.abs(self.joints()[0] - positions).max() < 5e-4)

    def _send(self, positions: Floats) -> None:
        message = transport.JointTrajectory(joint_names=self._names)
        message.points.add(positions=positions.tolist())
        self._servos.publish(message)

    def _grip_if_pressing(self, wanted: float) -> None:
        """Join a block on which the fingers have stalled, short of the width `wanted`.

        It may be turned.
        """
        rig, count = self._scene.rig, len(self._scene.rig.arm.joints)
        positions, velocities = self.joints()
        width = rig.arm.gripper.width(positions[count])
        speed = max(
            abs(rig.arm.gripper.width(velocity) - rig.arm.gripper.width(0))
            for velocity in velocities[count:]
        )
        could_hold = (
            rig.block_width - rig.arm.gripper.tolerance < width < math.sqrt(2) * rig.block_width
        )
        if not (could_hold and width - wanted > _PRESSING and speed < _STALLED):
            return
        tool = self._kinematics.tool_pose(positions[:count])
        for name, state in self.blocks().items():
            between = math.dist(state.pose.position[:2], tool.position[:2]) < rig.block_width / 2
            if (
                name in self._grips
                and between
                and 0 < tool.z - state.pose.z < self._blocks[name].height
            ):
                self._grips[name].publish(transport.Empty())
                self._held_at = positions[count:]

    def _release(self) -> None:
        self._let_go.publish(transport.Empty())
        self._held_at = None

    def _swap_stand_ins(self) -> None:
        """While a block is carried it waits on the floor, out of sight, and its stand-in is
        shown.
        """
        for name, pose in self._in_hand.items():
            if name not in self._carried:
                self._moves |= {name: pose, stand_in(self._blocks[name]): OFFSTAGE}
        for name, pose in self._carried.items():
            self._moves[stand_in(self._blocks[name])] = pose
            if name not in self._in_hand:
                self._moves[name] = backstage(self._scene, self._blocks[name])
        self._in_hand, self._carried = self._carried, {}

    def _place(self, moves: dict[str, Pose]) -> None:
        request = transport.Poses()
        for name, pose in moves.items():
            position, turn = (
                zip("xyz", pose.position, strict=True),
                zip("wxyz", yaw_quaternion(pose.yaw), strict=True),
            )
            request.pose.add(name=name, position=dict(position), orientation=dict(turn))
        # The bindings hold the GIL while they wait, which keeps the answer from arriving. So do not
        # wait for it.
        self._node.request(
            f"/world/{WORLD}/set_pose_vector", request, transport.Poses, transport.Boolean, 0
        )

    def _wait(self, what: str, done: Callable[[], object], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not done():
            self._server.check()
            if time.monotonic() > deadline:
                raise OpaqueError(
                    f"Gazebo: waited {seconds:g} s for {what}{self._server.complaint()}"
                )
            time.sleep(_POLL)


def _stamp(message: Any) -> float:
    return float(message.header.stamp.sec + 1e-9 * message.header.stamp.nsec)


def _picture(image: Any) -> RgbImage:
    return np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 3)


def _block_state(pose: Any) -> BlockState:
    place, turn = pose.position, pose.orientation
    yaw = math.atan2(2 * (turn.w * turn.z + turn.x * turn.y), 1 - 2 * (turn.y**2 + turn.z**2))
    tilt = 2 * math.asin(min(1.0, math.hypot(turn.x, turn.y)))
    quaternion = turn.w, turn.x, turn.y, turn.z
    return BlockState(
        Pose(place.x, place.y, place.z, math.degrees(yaw)), math.degrees(tilt), quaternion
    )


def _rests_at(state: BlockState, pose: Pose) -> bool:
    return math.dist(state.pose.position, pose.position) < 0.001 and state.tilt < 1
