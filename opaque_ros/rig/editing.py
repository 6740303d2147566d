"""Replaces single values in a rig file's text, and keeps its comments and layout."""

from dataclasses import dataclass
from typing import Any

import yaml

from opaque_ros.errors import choose
from opaque_ros.rig.geometry import Pose, rounded
from opaque_ros.rig.rig_file import Rig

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
