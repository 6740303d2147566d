"""The arm file: one kind of arm, its gripper and its drivers' names.

Field names are the file's keys. config/arms/panda.yaml explains each one.
"""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.io.records import from_plain, to_plain
from opaque_ros.io.yaml_reader import read_versioned

PACKAGE_SCHEME = "package://"
ROS_NAME = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)

_MAX_JOINT_ANGLE = 7.0
"""Radians, a little over a full turn. A larger angle was probably typed in degrees."""


@dataclass(frozen=True)
class Gripper:
    """A parallel gripper.

    A width is the gap between the fingertips in metres. It is taken to be linear in the position of
    the first finger joint.
    """

    joints: tuple[str, ...]
    open_width: float
    open_position: float
    closed_position: float
    effort: float
    squeeze: float
    tolerance: float
    force_controlled: bool = False

    def __post_init__(self) -> None:
        require_positive(self, "open_width", "effort", "squeeze", "tolerance")
        if not self.joints:
            raise InputError("joints must name at least one finger joint")
        if self.open_position == self.closed_position:
            raise InputError(f"open_position and closed_position are both {self.open_position:g}")
        if self.squeeze <= self.tolerance:
            raise InputError(
                "squeeze must be above tolerance, or closing on nothing would count as a grasp"
            )

    def position(self, width: float) -> float:
        """The joint position that gives this width."""
        return self.closed_position + self._stroke * width / self.open_width

    def width(self, position: float) -> float:
        """The width at this joint position."""
        return self.open_width * (position - self.closed_position) / self._stroke

    def width_speed(self, velocity: float) -> float:
        """How fast the width changes at this joint velocity, in m/s and without a sign."""
        return abs(self.open_width * velocity / self._stroke)

    def is_open(self, width: float) -> bool:
        return width >= self.open_width - self.tolerance

    @property
    def _stroke(self) -> float:
        return self.open_position - self.closed_position


@dataclass(frozen=True)
class ControllerNames:
    """The ROS names of the arm's controller, the gripper's action and the joint state topics."""

    arm: str = "arm_controller"
    gripper: str = "gripper_controller/gripper_cmd"
    joint_states: str = "joint_states"
    finger_states: str = "joint_states"

    def __post_init__(self) -> None:
        for key, name in to_plain(self).items():
            if not ROS_NAME.fullmatch(name):
                raise InputError(f"{key}: {name!r} is not a ROS name")

    @property
    def action(self) -> str:
        return f"{self.arm}/follow_joint_trajectory"

    @property
    def topic(self) -> str:
        return f"{self.arm}/joint_trajectory"

    @property
    def state(self) -> str:
        return f"{self.arm}/controller_state"

    @property
    def gripper_controller(self) -> str:
        """The gripper's ros2_control controller, or "" if it has a driver of another kind.

        Such a controller goes to a position, and cannot press with a given force.
        """
        controller, _, action = self.gripper.rpartition("/")
        return controller if action in ("gripper_cmd", "follow_joint_trajectory") else ""

    @property
    def gripper_takes_trajectories(self) -> bool:
        """Whether a trajectory controller runs the gripper."""
        return self.gripper.endswith("/follow_joint_trajectory")

    @property
    def manager(self) -> str:
        """The controller manager, which shares its controllers' namespace."""
        namespace, slash, _ = self.arm.rpartition("/")
        return f"{namespace}{slash}controller_manager"


@dataclass(frozen=True)
class MoveItConfig:
    """The arm's own MoveIt files. What it does not name is generated from the arm file."""

    package: str = ""
    group: str = "arm"
    srdf: str = ""
    joint_limits: str = ""

    def address(self, file: str) -> str:
        """The full address of `file`. A relative path starts from the config package."""
        if not self.package or file.startswith((PACKAGE_SCHEME, "/")):
            return file
        return f"{PACKAGE_SCHEME}{self.package}/{file}"


@dataclass(frozen=True)
class ArmModel:
    """The contents of an arm file."""

    urdf: str
    joints: tuple[str, ...]
    base_frame: str
    tool_frame: str
    posture: tuple[float, ...]
    gripper: Gripper
    controllers: ControllerNames = ControllerNames()
    moveit: MoveItConfig = MoveItConfig()
    ros2_control: str = ""
    tolerance: float = 0.01
    xacro: dict[str, str] = field(default_factory=dict)
    braking: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_positive(self, "tolerance")
        if len(self.posture) != len(self.joints):
            raise InputError(
                f"posture has {len(self.posture)} angles for {len(self.joints)} joints"
            )
        if any(limit <= 0 for limit in self.braking.values()):
            lowest = min(self.braking.values())
            raise InputError(f"braking: every limit must be above 0, not {lowest:g}")
        if any(abs(angle) > _MAX_JOINT_ANGLE for angle in self.posture):
            raise InputError(f"posture is in radians, and {list(self.posture)} looks like degrees")


def load_arm(path: Path) -> ArmModel:
    """Read an arm file. Relative paths start from its folder, or from its MoveIt package.

    Raises:
        InputError: naming the file, the key and the bad value.
    """
    arm = from_plain(ArmModel, read_versioned(path), path)

    def located(file: str) -> str:
        if not file or file.startswith(PACKAGE_SCHEME):
            return file
        return str(path.parent / Path(file).expanduser())

    moveit = arm.moveit
    if not moveit.package:
        srdf, joint_limits = located(moveit.srdf), located(moveit.joint_limits)
        moveit = replace(moveit, srdf=srdf, joint_limits=joint_limits)
    return replace(
        arm, urdf=located(arm.urdf), moveit=moveit, ros2_control=located(arm.ros2_control)
    )


def require_positive(record: object, *fields: str) -> None:
    """Raise `InputError` unless each of these fields of `record` is above 0."""
    for name in fields:
        value = getattr(record, name)
        if value <= 0:
            raise InputError(f"{name} must be above 0, not {value:g}")
