"""Forward and inverse kinematics of the chain from an arm's base frame to its tool frame."""

import math
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from opaque_ros.arm.errors import PlanFailed
from opaque_ros.arm.trajectory import Floats
from opaque_ros.errors import InputError
from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.rig.geometry import Pose
from opaque_ros.rig.urdf import joint_limits, link_of, read_urdf

_MAX_ITERATIONS = 100
_MAX_STEP = 0.3
_CONVERGED = 1e-4
_DAMPING = 1e-8 * np.eye(6)


class Kinematics:
    """Relates joint angles to the tool's pose.

    It needs only the URDF, so a lab's arm needs no simulator.
    """

    def __init__(self, arm: ArmModel) -> None:
        robot = read_urdf(arm)
        self._posture = np.array(arm.posture)
        chain = _chain(robot, arm.base_frame, arm.tool_frame)
        moving = [joint for joint in chain if joint.get("type") != "fixed"]
        if (
            tuple(joint.get("name") for joint in moving if joint.get("type") != "prismatic")
            != arm.joints
        ):
            found = ", ".join(joint.attrib["name"] for joint in moving) or "no joint"
            raise InputError(
                f"{arm.urdf}: joints must list the turning joints from {arm.base_frame} to "
                f"{arm.tool_frame}, in order; between them lie: {found}"
            )
        # Each joint's frame is turned so that its axis is z.
        origins, carried = [], np.eye(4)
        for joint in chain:
            carried = carried @ _origin(joint)
            if joint in moving:
                onto_axis = _onto_axis(joint)
                origins.append(carried @ onto_axis)
                carried = onto_axis.T
        self._origins, self._tip = np.array(origins), carried
        lower, upper = joint_limits(robot, "lower"), joint_limits(robot, "upper")
        ranges = [
            (lower[name], upper[name]) if joint.get("type") == "revolute" else (-math.inf, math.inf)
            for name, joint in zip(arm.joints, moving, strict=True)
        ]
        self._lower, self._upper = np.array(ranges).T
        speeds = joint_limits(robot, "velocity")
        self.max_speeds: Floats = np.array([speeds.get(name) or math.inf for name in arm.joints])

    def tool_frame(self, angles: Floats) -> Floats:
        """The tool's 4×4 transform in the base frame."""
        return self._frames(angles)[1]

    def tool_pose(self, angles: Floats) -> Pose:
        tool = self.tool_frame(angles)
        x, y, z = tool[:3, 3].tolist()
        return Pose(x, y, z, math.degrees(math.atan2(tool[1, 0], tool[0, 0])))

    def tilt(self, angles: Floats) -> float:
        """Degrees by which the tool is off pointing straight down."""
        return math.degrees(math.acos(np.clip(-self.tool_frame(angles)[2, 2], -1, 1)))

    def solve(self, pose: Pose, guess: Floats | None = None) -> Floats:
        """The angles nearest the arm's posture that put the tool at `pose`.

        The answer does not depend on the way there, which is what makes paths repeatable.

        Raises:
            PlanFailed: when no angles within the joint limits do.
        """
        cos, sin = math.cos(math.radians(pose.yaw)), math.sin(math.radians(pose.yaw))
        goal = np.array(
            [[cos, sin, 0, pose.x], [sin, -cos, 0, pose.y], [0, 0, -1, pose.z], [0, 0, 0, 1]]
        )
        if (angles := self.nearest(goal, self._posture, guess)) is None:
            raise PlanFailed(f"{pose} is out of reach")
        return angles

    def nearest(self, goal: Floats, posture: Floats, guess: Floats | None = None) -> Floats | None:
        """The angles nearest `posture` that put the tool at the transform `goal`, if there are
        any.
        """
        angles: Floats = posture if guess is None else guess
        for _ in range(_MAX_ITERATIONS):
            joints, tool = self._frames(angles)
            axes, levers = joints[:, :3, 2].T, (tool[:3, 3] - joints[:, :3, 3]).T
            jacobian = np.vstack(
                [axes[[1, 2, 0]] * levers[[2, 0, 1]] - axes[[2, 0, 1]] * levers[[1, 2, 0]], axes]
            )
            error = np.concatenate(
                [goal[:3, 3] - tool[:3, 3], rotation_vector(goal[:3, :3] @ tool[:3, :3].T)]
            )
            pull = posture - angles
            step = pull + jacobian.T @ np.linalg.solve(
                jacobian @ jacobian.T + _DAMPING, error - jacobian @ pull
            )
            size = np.abs(step).max()
            angles = np.clip(
                angles + step * min(1, _MAX_STEP / max(size, _CONVERGED)), self._lower, self._upper
            )
            if size < _CONVERGED and np.abs(error).max() < _CONVERGED:
                return angles
        return None

    def _frames(self, angles: Floats) -> tuple[Floats, Floats]:
        cos, sin = np.cos(angles)[:, None], np.sin(angles)[:, None]
        frames, x, y = self._origins.copy(), self._origins[:, :, 0], self._origins[:, :, 1]
        frames[:, :, 0], frames[:, :, 1] = cos * x + sin * y, cos * y - sin * x
        for index in range(1, len(frames)):
            frames[index] = frames[index - 1] @ frames[index]
        return frames, frames[-1] @ self._tip


def rotation_vector(turn: Floats) -> Floats:
    """The axis of a 3×3 rotation, times its angle.

    SciPy's takes longer than a whole step of `solve`.
    """
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = turn.tolist()
    twice_sine = math.hypot(zy - yz, xz - zx, yx - xy)
    if twice_sine < 1e-9:
        return np.zeros(3) if xx + yy + zz > 0 else np.array(Rotation.from_matrix(turn).as_rotvec())
    scale = math.atan2(twice_sine, xx + yy + zz - 1) / twice_sine
    return np.array([scale * (zy - yz), scale * (xz - zx), scale * (yx - xy)])


def _chain(robot: Element, base: str, tool: str) -> list[Element]:
    """The joints from `base` down to `tool`, or none when the one does not carry the other."""
    above = {link_of(joint, "child"): joint for joint in robot.findall("joint")}
    chain, link = [], tool
    while link != base and link in above:
        chain.append(above.pop(link))
        link = link_of(chain[-1], "parent")
    return chain[::-1] if link == base else []


def _numbers(joint: Element, tag: str, attribute: str, default: str) -> Floats:
    element = joint.find(tag)
    return np.array(
        (default if element is None else element.get(attribute, default)).split(), float
    )


def _origin(joint: Element) -> Floats:
    origin = np.eye(4)
    origin[:3, :3] = Rotation.from_euler(
        "xyz", _numbers(joint, "origin", "rpy", "0 0 0")
    ).as_matrix()
    origin[:3, 3] = _numbers(joint, "origin", "xyz", "0 0 0")
    return origin


def _onto_axis(joint: Element) -> Floats:
    x, y, z = _numbers(joint, "axis", "xyz", "1 0 0")
    turn = np.eye(4)
    turn[:3, :3] = Rotation.from_euler(
        "yz", [math.atan2(math.hypot(x, y), z), math.atan2(y, x)]
    ).as_matrix()
    return turn
