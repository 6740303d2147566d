"""An arm and its gripper, as config/arms describes them."""

from dataclasses import dataclass
from pathlib import Path

from opaque_ros._records import from_plain
from opaque_ros.errors import InputError
from opaque_ros.rig._documents import read_versioned, require_positive


@dataclass(frozen=True)
class Gripper:
    """A parallel gripper. Widths are metres between the fingertips, and each joint moves half the width."""

    joints: tuple[str, ...]
    open_width: float
    squeeze: float
    tolerance: float

    def __post_init__(self) -> None:
        require_positive(self, "open_width", "tolerance")
        if not self.joints:
            raise InputError("joints must name at least one finger joint")


@dataclass(frozen=True)
class ArmModel:
    """The names and the description of one kind of arm."""

    joints: tuple[str, ...]
    base_frame: str
    tool_frame: str
    posture: tuple[float, ...]
    gripper: Gripper
    urdf: str

    def __post_init__(self) -> None:
        if len(self.posture) != len(self.joints):
            raise InputError(f"posture has {len(self.posture)} angles for {len(self.joints)} joints")


def load_arm(path: Path) -> ArmModel:
    """Read an arm file. Raises `InputError`, naming the file and the value."""
    return from_plain(ArmModel, read_versioned(path), path)
