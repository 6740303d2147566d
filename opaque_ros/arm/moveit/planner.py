"""Plans each segment with Pilz's LIN planner, and checks collisions in MoveIt's planning scene."""

import atexit
import copy
import ctypes
import itertools
import json
import logging
import os
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from geometry_msgs import msg as geometry
from geometry_msgs.msg import PoseStamped
from moveit.planning import MoveItPy, PlanRequestParameters
from moveit_msgs.msg import AttachedCollisionObject, CollisionObject, MoveItErrorCodes
from rclpy.logging import set_logger_level
from scipy.interpolate import CubicSpline
from shape_msgs.msg import SolidPrimitive

from opaque_ros.arm.errors import PlanFailed
from opaque_ros.arm.kinematics import rotation_vector
from opaque_ros.arm.moveit.config import configured_limits, moveit_parameters
from opaque_ros.arm.planning.planner import FAR_FROM_POSTURE, Planner, knot_count
from opaque_ros.arm.route import Segment
from opaque_ros.arm.trajectory import Floats
from opaque_ros.errors import InputError
from opaque_ros.io.files import discard_output
from opaque_ros.rig.arm_file import GRASP_FRAME, ArmModel
from opaque_ros.rig.geometry import Box, Quaternion, Vector, tool_quaternion, yaw_quaternion
from opaque_ros.rig.links import hand_links
from opaque_ros.rig.rig_file import Rig
from opaque_ros.rig.urdf import links_beyond, read_urdf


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
            block = _collision_box("held block", segment.held, GRASP_FRAME)
            self.scene.process_attached_collision_object(
                AttachedCollisionObject(link_name=GRASP_FRAME, object=block, touch_links=hand_links)
            )
        self._state = copy.copy(self.scene.current_state)
        fingers = arm.gripper.positions(arm.gripper.position(segment.finger_width))
        self._state.joint_positions = dict(zip(arm.gripper.joints, fingers, strict=True))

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


_METRES_PER_RADIAN = 0.1
"""The weight of rotation against translation, in the distance between two tool frames."""
_MAX_POSTURE_ERROR = 1.0
"""Radians by which a joint may end LIN's line away from the usual solution for the goal."""
_NODE_NAME = "_moveit"
"""The name of all of MoveIt's nodes, which hides them. Nothing spins its logger's node, so
`ros2 param list` would wait for that one for ever.
"""
_DISCOVERY_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
_STDERR_DESCRIPTOR = 2
_ERROR_NAMES = {
    getattr(MoveItErrorCodes, name): name for name in dir(type(MoveItErrorCodes)) if name.isupper()
}


class MoveItPlanner(Planner):
    """A `Planner` over moveit_py. It only plans, and a process can have only one.

    Raises:
        InputError: when the arm file and MoveIt's description of the arm disagree.
    """

    def __init__(self, rig: Rig, namespace: str = "") -> None:
        super().__init__(rig)
        arm = rig.arm
        self._moveit = _start_moveit(moveit_parameters(arm), namespace)
        # Destroying MoveItPy races with its own thread, and crashes the process as it exits. So
        # this object is leaked, and MoveIt is only shut down.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))
        atexit.register(_shut_down, self._moveit)

        group = self._moveit.get_robot_model().get_joint_model_group(arm.moveit.group)
        if tuple(group.active_joint_model_names) != arm.joints:
            joints = ", ".join(group.active_joint_model_names)
            raise InputError(
                f"{rig.path}: MoveIt's group {arm.moveit.group!r} moves {joints}, not the arm's "
                "joints"
            )
        self._adopt_limits(group)
        self._component = self._moveit.get_planning_component(arm.moveit.group)
        self._request = PlanRequestParameters(self._moveit, "")
        robot = read_urdf(arm)
        self._hand_links = hand_links(robot, arm)
        links = {link.attrib["name"] for link in robot.findall("link")}
        standing_links = links.difference(links_beyond(robot, arm.joints[0]))
        with self._moveit.get_planning_scene_monitor().read_only() as scene:
            self._empty_scene = copy.copy(scene)
        # The base may reach into the table that it stands on.
        for link, obstacle in itertools.product(standing_links, rig.obstacles):
            self._empty_scene.allowed_collision_matrix.set_entry(link, f"the {obstacle}", True)
        self._cached_scene: SegmentScene | None = None

    def _adopt_limits(self, group: Any) -> None:
        """Plan by MoveIt's velocity limits, and by its acceleration limits where they are lower."""
        arm = self._rig.arm
        bounds = [joint_bounds[0] for joint_bounds in group.active_joint_model_bounds]
        self._max_speeds = np.array(
            [bound.max_velocity if bound.velocity_bounded else np.inf for bound in bounds]
        )
        for joint, limits in configured_limits(arm).items():
            if joint in arm.joints and limits.get("has_acceleration_limits"):
                index = arm.joints.index(joint)
                configured = limits.get("max_acceleration", np.inf)
                self._max_accelerations[index] = min(self._max_accelerations[index], configured)

    def _line_knots(self, start: Floats, segment: Segment) -> Floats:
        if not self._rig.arm.has_full_wrist:  # Pilz needs every pose along the line exactly.
            return super()._line_knots(start, segment)
        usual_end = self.kinematics.solve(segment.goal)
        samples = self._plan_lin(start, segment)
        count = knot_count(self.kinematics.tool_pose(start), segment.goal)
        return self._restore_posture(self._resample(samples, count), usual_end)

    def _check_collisions(self, segment: Segment, path: Floats) -> None:
        if collision := self._scene(segment).first_collision(path):
            raise PlanFailed(collision)

    def _plan_lin(self, start: Floats, segment: Segment) -> Floats:
        """The joint angles that Pilz samples along the line, at even steps of time."""
        arm, scene, goal = self._rig.arm, self._scene(segment), segment.goal
        target = PoseStamped(pose=pose_message(goal.position, tool_quaternion(goal.yaw)))
        target.header.frame_id = arm.base_frame
        self._component.set_start_state(robot_state=scene.robot_state(start))
        self._component.set_goal_state(pose_stamped_msg=target, pose_link=GRASP_FRAME)
        result = self._component.plan(
            single_plan_parameters=self._request, planning_scene=scene.scene
        )
        path = result.trajectory or ()
        samples = np.array(
            [path[index].get_joint_group_positions(arm.moveit.group) for index in range(len(path))]
        )
        if not result:  # A rejected plan may still carry its trajectory, which shows the collision.
            attempted = np.array([start, *samples, self.kinematics.solve(goal)])
            code = _ERROR_NAMES.get(result.error_code.val)
            no_line = f"MoveIt finds no line to {goal} ({code})"
            raise PlanFailed(scene.first_collision(attempted) or no_line)
        return samples

    def _resample(self, samples: Floats, count: int) -> Floats:
        """`count` knots at even steps of distance along the same line."""
        frames = [self.kinematics.tool_frame(angles) for angles in samples]
        distances = np.array([_frame_distance(frames[0], frame) for frame in frames])
        length = distances[-1]
        # Pilz's samples crowd together at rest, and a spline needs distinct ones.
        distinct = np.r_[np.diff(distances) > length / 1000, True]
        distinct[0] = True
        spline = CubicSpline(distances[distinct], samples[distinct])
        return np.asarray(spline(np.linspace(0, length, count)))

    def _restore_posture(self, knots: Floats, usual_end: Floats) -> Floats:
        """Swing the elbow so that the line ends at `usual_end`, with the tool still on the line.

        From line to line, LIN would let a seven-joint arm drift into a singularity.
        """
        posture_error = usual_end - knots[-1]
        if np.abs(posture_error).max() > _MAX_POSTURE_ERROR:
            raise PlanFailed(FAR_FROM_POSTURE)
        fractions = np.linspace(0, 1, len(knots))
        restored = []
        for knot, fraction in zip(knots[:-1], fractions[:-1], strict=True):
            tool = self.kinematics.tool_frame(knot)
            angles = self.kinematics.solve_near(tool, posture=knot + fraction * posture_error)
            if angles is None:
                raise PlanFailed(FAR_FROM_POSTURE)
            restored.append(angles)
        return np.array([*restored, usual_end])

    def _scene(self, segment: Segment) -> SegmentScene:
        if self._cached_scene is None or self._cached_scene.segment is not segment:
            self._cached_scene = SegmentScene(
                self._empty_scene, self._rig.arm, self._hand_links, segment
            )
        return self._cached_scene


def _start_moveit(parameters: dict[str, Any], rig_namespace: str) -> Any:
    """Start `MoveItPy` in a namespace below the rig's, where nothing publishes to its scene.

    The parameters go through a file, because `config_dict` does not work in a namespace.
    """
    namespace = f"{rig_namespace.rstrip('/')}/arm"
    # MoveIt logs forty lines at its start, and five for every segment. Its node's logger is named
    # as well as the root, because it would inherit the arm node's level.
    node_logger = f"{namespace}/{_NODE_NAME}".lstrip("/").replace("/", ".")
    for logger in ("", node_logger):
        set_logger_level(logger, logging.ERROR)
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file, _undiscoverable():
        json.dump({"/**": {"ros__parameters": parameters}}, file, ensure_ascii=False, indent=1)
        file.flush()
        try:
            return MoveItPy(
                _NODE_NAME,
                namespace,
                [file.name],
                provide_planning_service=False,
                remappings={"__node": _NODE_NAME},
            )
        except RuntimeError as error:
            raise InputError(f"MoveIt cannot start with this arm: {error}") from error
        finally:
            for number, handler in handlers.items():  # rclcpp has replaced them with its own.
                signal.signal(number, handler)


@contextmanager
def _undiscoverable() -> Iterator[None]:
    """Keep a ROS context that starts meanwhile out of the graph. MoveIt only plans, and needs none.

    Its TF listener has no parameter services, and `ros2 param list` would wait for them.
    """
    before = os.environ.get(_DISCOVERY_RANGE)
    os.environ[_DISCOVERY_RANGE] = "OFF"
    try:
        yield
    finally:
        if before is None:
            del os.environ[_DISCOVERY_RANGE]
        else:
            os.environ[_DISCOVERY_RANGE] = before


def _shut_down(moveit: Any) -> None:
    """Shut MoveIt down, and hide its harmless SEVERE WARNING about each plugin still loaded."""
    moveit.shutdown()
    discard_output(_STDERR_DESCRIPTOR)


def _frame_distance(one: Floats, other: Floats) -> float:
    """A distance between tool frames that grows evenly along a line, whether it moves or turns."""
    angle = np.linalg.norm(rotation_vector(other[:3, :3] @ one[:3, :3].T))
    return float(np.linalg.norm(other[:3, 3] - one[:3, 3]) + _METRES_PER_RADIAN * angle)
