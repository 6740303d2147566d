import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.io.records import from_plain, to_plain
from opaque_ros.io.yaml_reader import read_versioned

PACKAGE = "package://"
ROS_NAME = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


@dataclass(frozen=True)
class Gripper:
    """A parallel gripper.

    Widths are metres between the fingertips, taken to be linear in its joints' position.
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
                "squeeze must be above tolerance, or fingers that close on nothing would seem to "
                "hold"
            )

    def position(self, width: float) -> float:
        return (
            self.closed_position
            + (self.open_position - self.closed_position) * width / self.open_width
        )

    def width(self, position: float) -> float:
        return (
            self.open_width
            * (position - self.closed_position)
            / (self.open_position - self.closed_position)
        )


@dataclass(frozen=True)
class ControllerNames:
    """The ROS names under which the arm's drivers are reached."""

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
        """The gripper's controller, when it is one of ros2_control's.

        Those go to a position, and know no force.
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
    """Where MoveIt's description of the arm is."""

    package: str
    group: str
    srdf: str
    joint_limits: str = ""

    def address(self, file: str) -> str:
        return file if file.startswith((PACKAGE, "/")) else f"{PACKAGE}{self.package}/{file}"


@dataclass(frozen=True)
class ArmModel:
    """The names and the description of one kind of arm."""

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
            raise InputError(
                f"braking: every limit must be above 0, not {min(self.braking.values()):g}"
            )
        if any(abs(angle) > 7 for angle in self.posture):
            raise InputError(f"posture is in radians, and {list(self.posture)} looks like degrees")


def load_arm(path: Path) -> ArmModel:
    """Read an arm file. Raises `InputError`, naming the file and the value."""
    arm = from_plain(ArmModel, read_versioned(path), path)
    return (
        arm
        if arm.urdf.startswith(PACKAGE)
        else replace(arm, urdf=str(path.parent / Path(arm.urdf).expanduser()))
    )


def require_positive(record: object, *names: str) -> None:
    for name in names:
        if getattr(record, name) <= 0:
            raise InputError(f"{name} must be above 0, not {getattr(record, name):g}")
