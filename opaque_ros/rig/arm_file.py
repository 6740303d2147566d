"""The arm file: one kind of arm, its gripper and its drivers' names.

Field names are the file's keys. docs/reference/rigs.md explains each one.
"""

import math
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from opaque_ros.errors import InputError
from opaque_ros.io.records import from_plain, to_plain
from opaque_ros.io.yaml_reader import read_versioned
from opaque_ros.rig.geometry import require_positive
from opaque_ros.rig.gripper import Grasp, Gripper
from opaque_ros.rig.packages import PACKAGE_SCHEME

GRASP_FRAME = "opaque_grasp"
"""The link that is added to an arm's URDF for its `Grasp`. Every tool pose is this frame's."""
ROS_NAME = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)
DEFAULT_BRAKING_LIMIT = 5.0
"""In rad/s², for a joint that has no `braking` limit. It is gentle for most arms."""

_MAX_JOINT_ANGLE = 7.0
"""Radians, a little over a full turn. A larger angle was probably typed in degrees."""
_RIPPLE_PER_STEP = 1200.0
"""In rad/s², for each radian of an encoder's step. It was measured on the simulated servos."""


@dataclass(frozen=True)
class Servos:
    """Imperfections of geared servos, which MuJoCo simulates in every rotating joint.

    Attributes:
        backlash: degrees of free play between a joint's encoder and its link.
        encoder_steps: in one turn. With 0, positions are exact.
    """

    backlash: float = 0.0
    encoder_steps: int = 0

    def __post_init__(self) -> None:
        for key, value in to_plain(self).items():
            if value < 0:
                raise InputError(f"{key} must be 0 or more, not {value:g}")

    @property
    def encoder_step(self) -> float:
        """In radians, or 0."""
        return math.tau / self.encoder_steps if self.encoder_steps else 0.0

    @property
    def ripple(self) -> float:
        """The acceleration in rad/s² that a set-point taken in steps adds to any motion."""
        return _RIPPLE_PER_STEP * self.encoder_step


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
    def base_names(self) -> tuple[str, str]:
        """The arm's controller and the server of the gripper's action, without their namespaces."""
        gripper_server = self.gripper.rpartition("/")[0]
        return self.arm.rpartition("/")[2], gripper_server.rpartition("/")[2]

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
    grasp: Grasp = field(default_factory=Grasp)
    servos: Servos = Servos()
    never_collide: tuple[tuple[str, str], ...] = ()
    package_path: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require_positive(self, "tolerance")
        if len(self.posture) != len(self.joints):
            raise InputError(
                f"posture has {len(self.posture)} angles for {len(self.joints)} joints"
            )
        if (self.acceleration_limits() <= 0).any():
            lowest = min(self.braking.get(joint, DEFAULT_BRAKING_LIMIT) for joint in self.joints)
            raise InputError(
                f"braking: every limit must be above {self.servos.ripple:.3g}, not {lowest:g}"
            )
        if any(abs(angle) > _MAX_JOINT_ANGLE for angle in self.posture):
            raise InputError(f"posture is in radians, and {list(self.posture)} looks like degrees")

    def acceleration_limits(self, unstated: float = DEFAULT_BRAKING_LIMIT) -> NDArray[np.float64]:
        """How hard each joint's set-point may accelerate: `braking`, less the servos' ripple."""
        stated = [self.braking.get(joint, unstated) for joint in self.joints]
        return np.subtract(stated, self.servos.ripple)

    @property
    def has_full_wrist(self) -> bool:
        """Whether it has the six joints that any pose of the tool needs."""
        return len(self.joints) >= 6

    @property
    def chooses_yaw(self) -> bool:
        """With five joints and a tilted grasp, a level block faces away from the base."""
        return self.has_full_wrist or self.grasp.tilt == 0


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
        arm,
        urdf=located(arm.urdf),
        moveit=moveit,
        ros2_control=located(arm.ros2_control),
        package_path=tuple(map(located, arm.package_path)),
    )
