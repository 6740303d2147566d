import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from opaque_ros.errors import InputError, choose
from opaque_ros.games import Size
from opaque_ros.io.records import from_plain, to_plain
from opaque_ros.io.resources import find_config
from opaque_ros.io.yaml_reader import read_versioned
from opaque_ros.rig.arm_file import ArmModel, load_arm, require_positive
from opaque_ros.rig.geometry import Box, Pose

MAX_TOOL_SPEED = 0.5
MAX_SUPPLY = 100
_MOST_TURNED = math.radians(20)
"""How far a gripped block may be turned. Friction can keep the fingers from turning it square."""


@dataclass(frozen=True)
class RigBlock:
    """One kind of block, and where the robot's own copies of it wait, in the order that they are
    taken.
    """

    name: str
    size: Size
    height: float
    supply: tuple[Pose, ...] = ()

    def __post_init__(self) -> None:
        require_positive(self, "height")


@dataclass(frozen=True)
class Limits:
    """Bounds on motion and on silence; config/rigs/simulation.yaml gives each one's meaning and
    unit.
    """

    tool_speed: float = 0.1
    tool_acceleration: float = 0.5
    clearance: float = 0.04
    lean: float = 0.35
    heartbeat: float = 0.75
    camera_silence: float = 1.0
    camera_delay: float = 0.5
    camera_lag: float = 0.0
    hesitation: float = 1.0

    def __post_init__(self) -> None:
        require_positive(self, *(name for name in to_plain(self) if name != "camera_lag"))
        if self.camera_lag < 0:
            raise InputError(f"camera_lag must be 0 or more, not {self.camera_lag:g}")
        if self.tool_speed > MAX_TOOL_SPEED:
            raise InputError(
                f"tool_speed {self.tool_speed:g} is above the limit of {MAX_TOOL_SPEED} m/s near a "
                "person"
            )


@dataclass(frozen=True)
class Rig:
    """Everything about a bench that the nodes share. `path` is the file that it came from."""

    arm: ArmModel
    calibration: str
    block_width: float
    blocks: tuple[RigBlock, ...]
    tower: Pose
    home: Pose
    obstacles: dict[str, Box]
    limits: Limits = field(default_factory=Limits)
    path: str = ""

    def __post_init__(self) -> None:
        require_positive(self, "block_width")
        names = [block.name.casefold() for block in self.blocks]
        if not names:
            raise InputError("blocks must list at least one block")
        for name in names:
            if names.count(name) > 1:
                raise InputError(f"blocks: {name!r} is listed twice")
        if sum(len(block.supply) for block in self.blocks) > MAX_SUPPLY:
            raise InputError(
                f"blocks: the supplies hold more than the limit of {MAX_SUPPLY} blocks"
            )
        if self.block_width >= self.arm.gripper.open_width:
            raise InputError(
                f"block_width {self.block_width:g} does not fit in a gripper that opens to "
                f"{self.arm.gripper.open_width:g} m"
            )

    def block(self, name: str) -> RigBlock:
        """The block called `name`. Raises `InputError`, listing the rig's blocks."""
        blocks = {block.name: block for block in self.blocks}
        return blocks[choose(name, blocks, "block")]

    def is_grip(self, finger_width: float) -> bool:
        """Whether fingers that stand this far apart have a block between them, square or turned."""
        gripper = self.arm.gripper
        turned = self.block_width * (math.cos(_MOST_TURNED) + math.sin(_MOST_TURNED))
        widest = max(
            self.block_width + gripper.tolerance,
            min(turned, gripper.open_width - gripper.tolerance),
        )
        return self.block_width - gripper.tolerance <= finger_width <= widest

    def top_of(self, tower: Iterable[str]) -> Pose:
        """Where the next block's underside goes on a tower of these blocks."""
        return self.tower.raised(sum(self.block(name).height for name in tower))


def load_rig(name: str) -> Rig:
    """Read a shipped rig by name, or a rig file by path. Paths inside it start from its folder.

    Raises:
        InputError: naming the file, the key and the bad value.
    """
    path = find_config(name, "rig").absolute()
    fields = read_versioned(path)
    if isinstance(fields.get("arm"), str):
        try:
            fields["arm"] = to_plain(load_arm(find_config(fields["arm"], "arm", path.parent)))
        except InputError as error:
            raise InputError(f"{path}: arm: {error}") from None
    rig = from_plain(Rig, fields, path)
    return replace(rig, path=str(path), calibration=str((path.parent / rig.calibration).resolve()))
