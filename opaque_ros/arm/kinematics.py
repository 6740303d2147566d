"""Forward and inverse kinematics of the chain from an arm's base frame to its tool frame."""

import math
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from opaque_ros.arm.errors import PlanFailed
from opaque_ros.arm.trajectory import Floats
from opaque_ros.errors import InputError
from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.rig.geometry import Pose, cos_sin
from opaque_ros.rig.urdf import joint_limits, link_of, read_urdf, read_vector

_MAX_ITERATIONS = 100
_MAX_STEP = 0.3
"""Radians by which a joint may move in one iteration."""
_TOLERANCE = 1e-4
"""Metres and radians of pose error, and radians of step, below which a solution is found."""
_DAMPING = 1e-8 * np.eye(6)


class Kinematics:
    """Relates joint angles to the tool's pose. It needs only the URDF, and no simulator.

    Attributes:
        max_speeds: each joint's velocity limit in the URDF, in rad/s.
        continuous: whether each joint turns without limit.

    Raises:
        InputError: when the arm file's joints are not the URDF's chain from base to tool.
    """

    def __init__(self, arm: ArmModel) -> None:
        robot = read_urdf(arm)
        chain = _chain(robot, arm.base_frame, arm.tool_frame)
        moving = [joint for joint in chain if joint.get("type") != "fixed"]
        _check_joint_names(arm, moving)
        self._posture = np.array(arm.posture)
        self._origins, self._tool_offset = _joint_origins(chain)
        self._lower, self._upper = _angle_limits(robot, moving)
        self.continuous = np.array([joint.get("type") == "continuous" for joint in moving])
        speeds = joint_limits(robot, "velocity")
        self.max_speeds: Floats = np.array([speeds.get(name) or math.inf for name in arm.joints])

    def tool_frame(self, angles: Floats) -> Floats:
        """The tool's 4×4 transform in the base frame."""
        _, tool = self._frames(angles)
        return tool

    def tool_pose(self, angles: Floats) -> Pose:
        tool = self.tool_frame(angles)
        x, y, z = tool[:3, 3].tolist()
        return Pose(x, y, z, yaw=math.degrees(math.atan2(tool[1, 0], tool[0, 0])))

    def tool_path(self, path: Floats) -> Floats:
        """The tool's position for each row of joint angles."""
        return np.array([self.tool_frame(angles)[:3, 3] for angles in path])

    def tilt(self, angles: Floats) -> float:
        """Degrees by which the tool is off pointing straight down."""
        return math.degrees(math.acos(np.clip(-self.tool_frame(angles)[2, 2], -1, 1)))

    def solve(self, pose: Pose, guess: Floats | None = None) -> Floats:
        """The joint angles nearest the arm file's posture that put the tool at `pose`.

        The answer does not depend on where the arm comes from, which makes paths repeatable.

        Raises:
            PlanFailed: when there are none within the joint limits.
        """
        cos, sin = cos_sin(pose.yaw)
        goal = np.array(
            [[cos, sin, 0, pose.x], [sin, -cos, 0, pose.y], [0, 0, -1, pose.z], [0, 0, 0, 1]]
        )
        angles = self.solve_near(goal, self._posture, guess)
        if angles is None:
            raise PlanFailed(f"{pose} is out of reach")
        return angles

    def solve_near(
        self, goal: Floats, posture: Floats, guess: Floats | None = None
    ) -> Floats | None:
        """The joint angles nearest `posture` that put the tool at the transform `goal`, or None.

        This is damped least squares, with a pull toward `posture` in the Jacobian's null space.
        """
        angles: Floats = posture if guess is None else guess
        for _ in range(_MAX_ITERATIONS):
            joint_frames, tool = self._frames(angles)
            jacobian = _jacobian(joint_frames, tool)
            position_error = goal[:3, 3] - tool[:3, 3]
            rotation_error = rotation_vector(goal[:3, :3] @ tool[:3, :3].T)
            error = np.concatenate([position_error, rotation_error])

            pull = posture - angles
            correction = np.linalg.solve(jacobian @ jacobian.T + _DAMPING, error - jacobian @ pull)
            step = pull + jacobian.T @ correction
            size = np.abs(step).max()
            scale = min(1, _MAX_STEP / max(size, _TOLERANCE))
            angles = np.clip(angles + step * scale, self._lower, self._upper)
            if size < _TOLERANCE and np.abs(error).max() < _TOLERANCE:
                return angles
        return None

    def _frames(self, angles: Floats) -> tuple[Floats, Floats]:
        """Each joint's transform in the base frame, and the tool's."""
        cos, sin = np.cos(angles)[:, None], np.sin(angles)[:, None]
        x_axes, y_axes = self._origins[:, :, 0], self._origins[:, :, 1]
        frames = self._origins.copy()
        frames[:, :, 0] = cos * x_axes + sin * y_axes
        frames[:, :, 1] = cos * y_axes - sin * x_axes
        for index in range(1, len(frames)):
            frames[index] = frames[index - 1] @ frames[index]
        return frames, frames[-1] @ self._tool_offset


def rotation_vector(rotation: Floats) -> Floats:
    """The axis of a 3×3 rotation, times its angle.

    SciPy's conversion takes longer than a whole iteration of `solve`, so it serves only half turns.
    """
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation.tolist()
    trace = xx + yy + zz
    twice_sine = math.hypot(zy - yz, xz - zx, yx - xy)
    if twice_sine < 1e-9:
        return np.zeros(3) if trace > 0 else np.array(Rotation.from_matrix(rotation).as_rotvec())
    scale = math.atan2(twice_sine, trace - 1) / twice_sine
    return np.array([scale * (zy - yz), scale * (xz - zx), scale * (yx - xy)])


def _jacobian(joint_frames: Floats, tool: Floats) -> Floats:
    """The geometric Jacobian: a column for each joint, with linear above angular velocity."""
    axes = joint_frames[:, :3, 2].T
    levers = (tool[:3, 3] - joint_frames[:, :3, 3]).T
    # The cross product of the two, without the overhead of np.cross.
    linear = axes[[1, 2, 0]] * levers[[2, 0, 1]] - axes[[2, 0, 1]] * levers[[1, 2, 0]]
    return np.vstack([linear, axes])


def _chain(robot: Element, base: str, tool: str) -> list[Element]:
    """The joints from `base` to `tool`. Empty if `base` does not carry `tool`."""
    parent_joints = {link_of(joint, "child"): joint for joint in robot.findall("joint")}
    chain, link = [], tool
    while link != base and link in parent_joints:
        chain.append(parent_joints.pop(link))
        link = link_of(chain[-1], "parent")
    return chain[::-1] if link == base else []


def _check_joint_names(arm: ArmModel, moving: list[Element]) -> None:
    names = tuple(joint.attrib["name"] for joint in moving)
    if names != arm.joints or any(joint.get("type") == "prismatic" for joint in moving):
        raise InputError(
            f"{arm.urdf}: joints must list the revolute joints from {arm.base_frame} to "
            f"{arm.tool_frame}, in order; between them lie: {', '.join(names) or 'no joint'}"
        )


def _joint_origins(chain: list[Element]) -> tuple[Floats, Floats]:
    """Each moving joint's frame in the previous one's, and the tool's frame in the last one's.

    Fixed joints are folded in, and each frame is rotated so that its joint's axis is z.
    """
    origins, pending = [], np.eye(4)
    for joint in chain:
        pending = pending @ _origin(joint)
        if joint.get("type") != "fixed":
            alignment = _z_to_axis(joint)
            origins.append(pending @ alignment)
            pending = alignment.T
    return np.array(origins), pending


def _angle_limits(robot: Element, joints: list[Element]) -> tuple[Floats, Floats]:
    """The joints' lower and upper limits. A continuous joint has none."""
    lower, upper = joint_limits(robot, "lower"), joint_limits(robot, "upper")
    limits = np.full((2, len(joints)), [[-math.inf], [math.inf]])
    for index, joint in enumerate(joints):
        if joint.get("type") == "revolute":
            name = joint.attrib["name"]
            limits[:, index] = lower[name], upper[name]
    return limits[0], limits[1]


def _origin(joint: Element) -> Floats:
    transform = np.eye(4)
    transform[:3, :3] = Rotation.from_euler("xyz", read_vector(joint, "origin", "rpy")).as_matrix()
    transform[:3, 3] = read_vector(joint, "origin", "xyz")
    return transform


def _z_to_axis(joint: Element) -> Floats:
    x, y, z = read_vector(joint, "axis", "xyz", default="1 0 0")
    inclination, azimuth = math.atan2(math.hypot(x, y), z), math.atan2(y, x)
    transform = np.eye(4)
    transform[:3, :3] = Rotation.from_euler("yz", [inclination, azimuth]).as_matrix()
    return transform
