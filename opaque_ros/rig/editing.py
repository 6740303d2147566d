"""Changes single values in a rig file, and leaves its comments and its layout as they were."""

from dataclasses import dataclass
from typing import Any

import yaml

from opaque_ros.errors import choose
from opaque_ros.rig.geometry import Pose
from opaque_ros.rig.rig_file import Rig

Key = tuple[str | int, ...]


@dataclass(frozen=True)
class PoseEntry:
    """A pose in a rig file. `group` is `tower`, `home` or a block's name."""

    group: str
    label: str
    key: Key


def pose_entries(rig: Rig) -> list[PoseEntry]:
    """Every pose that can be taught, ending with home."""
    supplies = [
        PoseEntry(block.name, f"{block.name} supply {slot + 1}", ("blocks", row, "supply", slot))
        for row, block in enumerate(rig.blocks)
        for slot in range(len(block.supply))
    ]
    return [
        PoseEntry("tower", "tower", ("tower",)),
        *supplies,
        PoseEntry("home", "home", ("home",)),
    ]


def with_pose(text: str, key: Key, pose: Pose) -> str:
    x, y, z = (round(value, 4) + 0.0 for value in pose.position)
    return with_value(
        text, key, f"{{x: {x:.4f}, y: {y:.4f}, z: {z:.4f}, yaw: {round(pose.yaw, 1) + 0.0:.1f}}}"
    )


def with_value(text: str, key: Key, value: str) -> str:
    """`text`, which `load_rig` accepts, with the YAML `value` in place of what is at `key`."""
    node: Any = yaml.compose(text, yaml.BaseLoader)
    for part in key:
        if isinstance(part, int):
            node = node.value[part]
        else:
            entries = {name.value: entry for name, entry in node.value}
            node = entries[choose(part, entries, "key")]
    last = node.value[-1][1] if isinstance(node, yaml.MappingNode) and not node.flow_style else node
    return text[: node.start_mark.index] + value + text[last.end_mark.index :]
