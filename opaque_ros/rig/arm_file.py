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

    arm: str
    gripper: str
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
        return controller if action == "gripper_cmd" else ""

    @property
    def manager(self) -> str:
        """The controller manager, which shares its controllers' namespace."""
        namespace, slash, _ = self.arm.rpartition("/")
        return f"{namespace}{slash}controller_manager"


@dataclass(frozen=True)
class MoveItConfig:
    """Where to find the arm's MoveIt configuration."""

    package: str
    group: str
    srdf: str
    joint_limits: str = ""

    def address(self, file: str) -> str:
        """The full address of `file`. A relative path starts from the config package."""
        if file.startswith((PACKAGE_SCHEME, "/")):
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
    controllers: ControllerNames
    moveit: MoveItConfig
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
    """Read an arm file. A relative `urdf` path starts from the file's folder.

    Raises:
        InputError: naming the file, the key and the bad value.
    """
    arm = from_plain(ArmModel, read_versioned(path), path)
    if arm.urdf.startswith(PACKAGE_SCHEME):
        return arm
    return replace(arm, urdf=str(path.parent / Path(arm.urdf).expanduser()))


def require_positive(record: object, *fields: str) -> None:
    """Raise `InputError` unless each of these fields of `record` is above 0."""
    for name in fields:
        value = getattr(record, name)
        if value <= 0:
            raise InputError(f"{name} must be above 0, not {value:g}")
