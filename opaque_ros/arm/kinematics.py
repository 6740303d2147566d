"""Forward and inverse kinematics of the chain from an arm's base frame to its grasp frame."""

import math
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from opaque_ros.arm.errors import PlanFailed
from opaque_ros.arm.trajectory import Floats
from opaque_ros.errors import InputError
from opaque_ros.rig.arm_file import GRASP_FRAME, ArmModel
from opaque_ros.rig.geometry import Pose, cos_sin
from opaque_ros.rig.links import chain, is_moving, joint_axis, joint_range
from opaque_ros.rig.urdf import joint_limits, read_origin, read_urdf

_MAX_ITERATIONS = 100
_MAX_STEP = 0.3
"""Radians by which a joint may move in one iteration."""
_TOLERANCE = 1e-4
"""Metres and radians of pose error, and radians of step, below which a solution is found."""
_DAMPING = 1e-8
_FIVE_JOINT_WEIGHTS = np.array([1, 1, 1, 0.03, 0.03, 0.0005])
"""Of the errors in position, level and yaw. Five joints cannot cancel all six, so yaw gives way."""
_FIVE_JOINT_TOLERANCES = np.array([_TOLERANCE] * 3 + [math.radians(0.5)] * 2 + [math.inf])


class Kinematics:
    """Relates joint angles to the tool's pose. It needs only the URDF, and no simulator.

    Attributes:
        max_speeds: each joint's velocity limit in the URDF, in rad/s.
        continuous: whether each joint turns without limit.
        lower, upper: each joint's limits.

    Raises:
        InputError: when the arm file's joints are not the URDF's chain from base to tool.
    """

    def __init__(self, arm: ArmModel) -> None:
        robot = read_urdf(arm)
        joints = chain(robot, arm.base_frame, GRASP_FRAME)
        moving = list(filter(is_moving, joints))
        _check_joint_names(arm, moving)
        self._posture = np.array(arm.posture)
        self._origins, self._tool_offset = _joint_origins(joints)
        self.lower, self.upper = np.array([joint_range(joint) for joint in moving]).T
        self.continuous = np.array([joint.get("type") == "continuous" for joint in moving])
        self._weights = np.ones(6) if arm.has_full_wrist else _FIVE_JOINT_WEIGHTS
        self._damping = _DAMPING * self._weights.min() * np.eye(6)
        self._tolerances = _TOLERANCE if arm.has_full_wrist else _FIVE_JOINT_TOLERANCES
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

    def random_postures(self, count: int) -> Floats:
        """Rows of joint angles within the limits, and within one turn. They are always the same."""
        lower = np.maximum(self.lower, np.minimum(self.upper, np.pi) - 2 * np.pi)
        upper = np.minimum(self.upper, lower + 2 * np.pi)
        return np.random.default_rng(0).uniform(lower, upper, (count, len(lower)))

    def joint_frames(self, angles: Floats) -> Floats:
        """Each joint's 4×4 transform in the base frame, with its axis as z."""
        frames, _ = self._frames(angles)
        return frames

    def solve(self, pose: Pose, guess: Floats | None = None) -> Floats:
        """The joint angles nearest the arm file's posture that put the tool at `pose`.

        The answer does not depend on where the arm comes from, which makes paths repeatable.
        An arm that cannot choose its yaw keeps the pose's position, and stays level.

        Raises:
            PlanFailed: when there are none within the joint limits.
        """
        angles = self.solve_near(pointing_down(pose), self._posture, guess)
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
            jacobian = self._weights[:, None] * _jacobian(joint_frames, tool)
            position_error = goal[:3, 3] - tool[:3, 3]
            rotation_error = rotation_vector(goal[:3, :3] @ tool[:3, :3].T)
            error = np.concatenate([position_error, rotation_error])

            pull = posture - angles
            residual = self._weights * error - jacobian @ pull
            correction = np.linalg.solve(jacobian @ jacobian.T + self._damping, residual)
            step = pull + jacobian.T @ correction
            size = np.abs(step).max()
            scale = min(1, _MAX_STEP / max(size, _TOLERANCE))
            angles = np.clip(angles + step * scale, self.lower, self.upper)
            if size < _TOLERANCE and (np.abs(error) < self._tolerances).all():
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


def pointing_down(pose: Pose) -> Floats:
    """The 4×4 transform of a tool at `pose`."""
    cos, sin = cos_sin(pose.yaw)
    return np.array(
        [[cos, sin, 0, pose.x], [sin, -cos, 0, pose.y], [0, 0, -1, pose.z], [0, 0, 0, 1]]
    )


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


def _check_joint_names(arm: ArmModel, moving: list[Element]) -> None:
    names = tuple(joint.attrib["name"] for joint in moving)
    rotating = all(joint.get("type") in ("revolute", "continuous") for joint in moving)
    if names != arm.joints or not names or not rotating:
        raise InputError(
            f"{arm.urdf}: joints must list the revolute joints from {arm.base_frame} to "
            f"{arm.tool_frame}, in order; between them lie: {', '.join(names) or 'no joint'}"
        )


def _joint_origins(joints: list[Element]) -> tuple[Floats, Floats]:
    """Each moving joint's frame in the previous one's, and the tool's frame in the last one's.

    Fixed joints are folded in, and each frame is rotated so that its joint's axis is z.
    """
    origins, pending = [], np.eye(4)
    for joint in joints:
        pending = pending @ read_origin(joint)
        if is_moving(joint):
            alignment = _z_to_axis(joint)
            origins.append(pending @ alignment)
            pending = alignment.T
    return np.array(origins), pending


def _z_to_axis(joint: Element) -> Floats:
    x, y, z = joint_axis(joint)
    inclination, azimuth = math.atan2(math.hypot(x, y), z), math.atan2(y, x)
    transform = np.eye(4)
    transform[:3, :3] = Rotation.from_euler("yz", [inclination, azimuth]).as_matrix()
    return transform
