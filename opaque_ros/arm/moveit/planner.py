"""Plans each leg with Pilz's LIN through moveit_py, and validates what is sent in the planning
scene.
"""

import atexit
import copy
import ctypes
import json
import logging
import os
import signal
import tempfile
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from moveit.planning import MoveItPy, PlanRequestParameters
from moveit_msgs.msg import MoveItErrorCodes
from rclpy.logging import set_logger_level
from scipy.interpolate import CubicSpline

from opaque_ros.arm.errors import PlanFailed
from opaque_ros.arm.kinematics import rotation_vector
from opaque_ros.arm.moveit.config import configured_limits, moveit_parameters
from opaque_ros.arm.moveit.scene import SegmentScene, pose_message
from opaque_ros.arm.planning.planner import STRAYED, Planner, knot_count
from opaque_ros.arm.route import Segment
from opaque_ros.arm.trajectory import Floats
from opaque_ros.errors import InputError
from opaque_ros.rig.geometry import tool_quaternion
from opaque_ros.rig.rig_file import Rig
from opaque_ros.rig.urdf import links_beyond, read_urdf

_METRES_PER_RADIAN = 0.1
_MAX_STRAY = 1.0
_STANDARD_ERROR = 2
_ERRORS = {
    getattr(MoveItErrorCodes, name): name for name in dir(type(MoveItErrorCodes)) if name.isupper()
}


class MoveItPlanner(Planner):
    """It moves nothing and hears no topic. MoveIt allows one in a process.

    Raises:
        InputError: when the arm file and MoveIt's description of the arm do not agree.
    """

    def __init__(self, rig: Rig, namespace: str = "") -> None:
        super().__init__(rig)
        arm = rig.arm
        self._moveit = _start(moveit_parameters(arm), namespace)
        # Destroying MoveItPy races its own thread, and crashes the process as it exits. So it is
        # only shut down.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))
        atexit.register(_shut_down, self._moveit)
        group = self._moveit.get_robot_model().get_joint_model_group(arm.moveit.group)
        if tuple(group.active_joint_model_names) != arm.joints:
            moved = ", ".join(group.active_joint_model_names)
            raise InputError(
                f"{rig.path}: MoveIt's group {arm.moveit.group!r} moves {moved}, not the arm's "
                "joints"
            )
        bounds = [joint[0] for joint in group.active_joint_model_bounds]
        self._max_speeds = np.array(
            [each.max_velocity if each.velocity_bounded else np.inf for each in bounds]
        )
        for joint, limits in configured_limits(arm).items():
            if joint in arm.joints and limits.get("has_acceleration_limits"):
                index, configured = arm.joints.index(joint), limits.get("max_acceleration", np.inf)
                self._max_accelerations[index] = min(self._max_accelerations[index], configured)
        self._component = self._moveit.get_planning_component(arm.moveit.group)
        self._request = PlanRequestParameters(self._moveit, "")
        self._hand = links_beyond(read_urdf(arm), arm.joints[-1])
        with self._moveit.get_planning_scene_monitor().read_only() as scene:
            self._empty = copy.copy(scene)
        self._latest: SegmentScene | None = None

    def _line(self, start: Floats, segment: Segment) -> Floats:
        usual = self.kinematics.solve(segment.goal)
        samples = self._lin(start, segment)
        frames = [self.kinematics.tool_frame(angles) for angles in samples]
        covered = np.array([_distance(frames[0], frame) for frame in frames])
        apart = np.r_[np.diff(covered) > covered[-1] / 1000, True]
        even = np.linspace(
            0, covered[-1], knot_count(self.kinematics.tool_pose(start), segment.goal)
        )
        apart[0] = True
        return self._settle(CubicSpline(covered[apart], samples[apart])(even), usual)

    def _settle(self, knots: Floats, usual: Floats) -> Floats:
        """Swing the elbow to `usual` with the tool on its line.

        LIN lets a seventh joint creep into singularities.
        """
        stray = usual - knots[-1]
        swung = [
            self.kinematics.nearest(self.kinematics.tool_frame(knot), knot + share * stray)
            for knot, share in zip(knots[:-1], np.linspace(0, 1, len(knots)), strict=False)
        ]
        if np.abs(stray).max() > _MAX_STRAY or any(angles is None for angles in swung):
            raise PlanFailed(STRAYED)
        return np.array([*swung, usual])

    def _check(self, segment: Segment, path: Floats) -> None:
        if touching := self._scene(segment).collision(path):
            raise PlanFailed(touching)

    def _lin(self, start: Floats, segment: Segment) -> Floats:
        arm, scene = self._rig.arm, self._scene(segment)
        goal = PoseStamped(
            pose=pose_message(segment.goal.position, tool_quaternion(segment.goal.yaw))
        )
        goal.header.frame_id = arm.base_frame
        self._component.set_start_state(robot_state=scene.state(start))
        self._component.set_goal_state(pose_stamped_msg=goal, pose_link=arm.tool_frame)
        result = self._component.plan(
            single_plan_parameters=self._request, planning_scene=scene.scene
        )
        path = result.trajectory or ()
        samples = np.array(
            [path[index].get_joint_group_positions(arm.moveit.group) for index in range(len(path))]
        )
        if not result:  # A refused plan may still carry its trajectory.
            touching = scene.collision(
                np.array([start, *samples, self.kinematics.solve(segment.goal)])
            )
            raise PlanFailed(
                touching
                or f"MoveIt finds no line to {segment.goal} ({_ERRORS.get(result.error_code.val)})"
            )
        return samples

    def _scene(self, segment: Segment) -> SegmentScene:
        if self._latest is None or self._latest.segment is not segment:
            self._latest = SegmentScene(self._empty, self._rig.arm, self._hand, segment)
        return self._latest


def _start(parameters: dict[str, Any], namespace: str) -> Any:
    """Below the rig's namespace, where nothing publishes to its scene.

    `config_dict` works only outside one.
    """
    below = f"{namespace.rstrip('/')}/arm"
    # It says forty lines at its start, and five about every leg. Its node's logger would take the
    # arm node's level.
    for logger in ("", f"{below}/planner".lstrip("/").replace("/", ".")):
        set_logger_level(logger, logging.ERROR)
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        json.dump({"/**": {"ros__parameters": parameters}}, file, ensure_ascii=False, indent=1)
        file.flush()
        try:
            return MoveItPy("planner", below, [file.name], provide_planning_service=False)
        except RuntimeError as error:
            raise InputError(f"MoveIt cannot start with this arm: {error}") from error
        finally:
            for number, handler in handlers.items():  # rclcpp has put its own in their place.
                signal.signal(number, handler)


def _shut_down(moveit: Any) -> None:
    """The last thing that the process says would be a harmless SEVERE WARNING about each plugin
    still loaded.
    """
    moveit.shutdown()
    os.dup2(os.open(os.devnull, os.O_WRONLY), _STANDARD_ERROR)


def _distance(one: Floats, other: Floats) -> float:
    """A measure between two tool frames that grows evenly along a line, whether it moves, turns or
    both.
    """
    turn = np.linalg.norm(rotation_vector(other[:3, :3] @ one[:3, :3].T))
    return float(np.linalg.norm(other[:3, 3] - one[:3, 3]) + _METRES_PER_RADIAN * turn)
