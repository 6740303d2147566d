"""The rig file: one bench's arm, blocks, poses, obstacles and limits.

Field names are the file's keys. docs/reference/rigs.md explains each one.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import yaml

from opaque_ros.errors import InputError, choose
from opaque_ros.games.builtin.tower import Size
from opaque_ros.io.records import from_plain, to_plain
from opaque_ros.io.resources import find_config
from opaque_ros.io.yaml_reader import read_versioned
from opaque_ros.rig.arm_file import ArmModel, load_arm
from opaque_ros.rig.geometry import Box, Pose, cos_sin, require_positive, rounded
from opaque_ros.rig.tool_plane import ToolPlane

BENCH_FRAME = "bench"
"""The TF frame of a rig's poses, whatever its arm is called. It lies on the arm's base frame."""
MAX_TOOL_SPEED = 0.5
"""Metres a second. No rig file may allow more, because the arm works beside a person."""
USUAL_BLOCK_WIDTH = 0.04
"""Metres. The simulated room and its errors by hand are given for this width, and scaled."""
MAX_SUPPLY = 100
"""Blocks in all of the robot's supplies together."""
_MAX_GRIP_YAW = 20.0
"""Degrees by which a block may be rotated in the fingers: friction can keep it from squaring up."""


@dataclass(frozen=True)
class RigBlock:
    """One kind of block. `supply` lists where the robot's blocks wait, in the order of use."""

    name: str
    size: Size
    height: float
    supply: tuple[Pose, ...] = ()

    def __post_init__(self) -> None:
        require_positive(self, "height")


@dataclass(frozen=True)
class Limits:
    """Limits on the arm's motion, and timeouts for what it depends on.

    Attributes:
        tool_speed: in m/s.
        tool_acceleration: in m/s².
        clearance: metres kept above the blocks while traversing.
        lean: block widths off the tower's position at which the trial pauses.
        heartbeat: seconds without a node's heartbeat before the trial pauses.
        camera_silence: seconds without a frame before the trial pauses.
        camera_delay: seconds by which a frame may be late. A later one is ignored.
        camera_lag: seconds by which the camera's timestamps are known to lag.
        hesitation: seconds for which the arm may wait during one job, in total.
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
                f"tool_speed {self.tool_speed:g} is above the limit of {MAX_TOOL_SPEED} m/s "
                "near a person"
            )


@dataclass(frozen=True)
class Rig:
    """The contents of a rig file, which all the nodes share. `path` is that file."""

    arm: ArmModel
    calibration: str
    block_width: float
    blocks: tuple[RigBlock, ...]
    tower: Pose
    home: Pose
    obstacles: dict[str, Box]
    limits: Limits = field(default_factory=Limits)
    path: str = ""
    plane: ToolPlane | None = None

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

    @property
    def scale(self) -> float:
        """The blocks' size against the usual ones'."""
        return self.block_width / USUAL_BLOCK_WIDTH

    @property
    def toward_person(self) -> float:
        """Degrees from +x to where the person sits: by the obstacle `person`, if there is one."""
        if "person" in self.obstacles:
            return self.obstacles["person"].bearing_from(self.tower)
        if self.plane:
            return self.plane.centre.yaw
        return math.degrees(math.atan2(self.tower.y, self.tower.x))

    @property
    def tool_plane(self) -> ToolPlane:
        """Where a game in a plane is played: by default behind the tower, above every block."""
        height = max(block.height for block in self.blocks) + self.limits.clearance
        return self.plane or ToolPlane.behind(self.tower, self.toward_person, height)

    def block(self, name: str) -> RigBlock:
        """The block called `name`, in any letter case. Raises `InputError`, listing the blocks."""
        blocks = {block.name: block for block in self.blocks}
        return blocks[choose(name, blocks, "block")]

    def is_grip(self, finger_width: float) -> bool:
        """Whether fingers this far apart are holding a block, either square or rotated."""
        gripper = self.arm.gripper
        rotated_width = self.block_width * sum(cos_sin(_MAX_GRIP_YAW))
        nearly_open = gripper.open_width - gripper.tolerance
        widest = max(self.block_width + gripper.tolerance, min(rotated_width, nearly_open))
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
            arm_path = find_config(fields["arm"], "arm", path.parent)
            fields["arm"] = to_plain(load_arm(arm_path))
        except InputError as error:
            raise InputError(f"{path}: arm: {error}") from None
    rig = from_plain(Rig, fields, path)
    calibration = (path.parent / rig.calibration).resolve()
    return replace(rig, path=str(path), calibration=str(calibration))


KeyPath = tuple[str | int, ...]
"""The keys and list indices that lead to a value, such as `("blocks", 0, "supply", 2)`."""


@dataclass(frozen=True)
class PoseEntry:
    """One pose in a rig file. `group` is "tower", "home" or a block's name."""

    group: str
    label: str
    key: KeyPath


def pose_entries(rig: Rig) -> list[PoseEntry]:
    """Every pose that can be taught: the tower, then the supplies, then home."""
    entries = [PoseEntry("tower", "tower", ("tower",))]
    for index, block in enumerate(rig.blocks):
        for slot in range(len(block.supply)):
            label = f"{block.name} supply {slot + 1}"
            entries.append(PoseEntry(block.name, label, ("blocks", index, "supply", slot)))
    entries.append(PoseEntry("home", "home", ("home",)))
    return entries


def with_pose(text: str, key: KeyPath, pose: Pose) -> str:
    """The rig file `text` with `pose` at `key`."""
    x, y, z = (rounded(value) for value in pose.position)
    yaw = rounded(pose.yaw, 1)
    return with_value(text, key, f"{{x: {x:.4f}, y: {y:.4f}, z: {z:.4f}, yaw: {yaw:.1f}}}")


def with_value(text: str, key: KeyPath, value: str) -> str:
    """The valid rig file `text` with the YAML `value` in place of what is at `key`.

    Raises:
        InputError: when the file has no such key.
    """
    node: Any = yaml.compose(text, yaml.BaseLoader)
    for part in key:
        if isinstance(part, int):
            node = node.value[part]
        else:
            children = {name.value: child for name, child in node.value}
            node = children[choose(part, children, "key")]
    start, end = node.start_mark.index, node.end_mark.index
    if isinstance(node, yaml.MappingNode) and not node.flow_style:
        # An indented mapping runs on to the next key, over any comments in between.
        _, last_value = node.value[-1]
        end = last_value.end_mark.index
    return text[:start] + value + text[end:]
