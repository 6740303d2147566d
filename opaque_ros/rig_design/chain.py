"""Finds the arm in a URDF: the joints that carry the tool, and the frame that they stand on."""

import math
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from opaque_ros.errors import InputError
from opaque_ros.rig.links import chain, is_moving, joint_range, link_poses, mimics
from opaque_ros.rig.shapes import link_triangles
from opaque_ros.rig.urdf import link_of, read_origin, root_link

MIN_JOINTS, MAX_JOINTS = 5, 7

_MAX_FOOT_DEPTH = 0.15
"""Metres below the base frame. What reaches lower is a pedestal or a body, and not a foot."""


class Chain(NamedTuple):
    """`table_height` is where the arm's foot ends, in the base frame."""

    base_frame: str
    joints: tuple[str, ...]
    table_height: float


def find_chain(robot: Element, tool_frame: str, base_frame: str | None) -> Chain:
    """The rotating joints from `base_frame` to `tool_frame`. A rail or a lift below them stays put.

    Raises:
        InputError: when they cannot stack blocks, or the base frame must be named.
    """
    joints = chain(robot, base_frame or root_link(robot), tool_frame)
    if base_frame and not joints:
        raise InputError(f"--base-frame {base_frame} does not carry the tool frame {tool_frame}")
    moving = list(filter(is_moving, joints))
    while not base_frame and moving and not _rotates(moving[0]):
        del moving[0]
    _check_joints(robot, moving, tool_frame)
    base_frame = base_frame or _find_base(robot, moving[0])
    names = tuple(joint.attrib["name"] for joint in moving)
    return Chain(base_frame, names, _foot_height(robot, base_frame, moving[0]))


def _rotates(joint: Element) -> bool:
    return joint.get("type") in ("revolute", "continuous")


def _check_joints(robot: Element, joints: list[Element], tool_frame: str) -> None:
    coupled = mimics(robot)
    coupled_names = {*coupled, *(mimic.source for mimic in coupled.values())}
    names = [joint.attrib["name"] for joint in joints]
    for index, (joint, name) in enumerate(zip(joints, names, strict=True)):
        lower, upper = joint_range(joint)
        if lower == upper:
            raise InputError(f"{name} cannot move: its <limit> has {lower:g} as lower and upper")
        if _rotates(joint) and name not in coupled_names:
            continue
        kind = "coupled to another joint" if _rotates(joint) else joint.get("type")
        if index >= MIN_JOINTS:
            remedy = f"If it is a finger's, give --tool-frame {link_of(joint, 'parent')}"
        else:
            remedy = f"If the arm begins beyond it, give --base-frame {link_of(joint, 'child')}"
        raise InputError(
            f"{name}, which carries {tool_frame}, is {kind}, and each of an arm's joints must "
            f"rotate on its own. {remedy}"
        )
    listed = ", ".join(names) or "none"
    if len(joints) < MIN_JOINTS:
        raise InputError(
            f"{len(joints)} joints carry {tool_frame} ({listed}), and setting a block down level "
            f"takes {MIN_JOINTS}. Is --tool-frame a link of the hand?"
        )
    if len(joints) > MAX_JOINTS:
        raise InputError(
            f"{len(joints)} joints carry {tool_frame} ({listed}), and an arm may have "
            f"{MAX_JOINTS}. Name the link at which it begins, such as --base-frame "
            f"{link_of(joints[-MAX_JOINTS], 'parent')}"
        )


def _find_base(robot: Element, first_joint: Element) -> str:
    """The upright link that the arm stands on. Of several in one place, the nearest the root."""
    poses = link_poses(robot, {})
    base = link_of(first_joint, "parent")
    for joint in reversed(chain(robot, root_link(robot), base)):
        parent = link_of(joint, "parent")
        same_place = not is_moving(joint) and not read_origin(joint)[:3, 3].any()
        upright, parent_upright = (np.isclose(poses[link][2, 2], 1) for link in (base, parent))
        if upright and not (same_place and parent_upright and parent != "world"):
            break
        base = parent
    return base


def _foot_height(robot: Element, base_frame: str, first_joint: Element) -> float:
    """The lowest point of the base, and of the link that turns on it."""
    mounting = chain(robot, base_frame, link_of(first_joint, "child"))
    foot = {base_frame, *(link_of(joint, "child") for joint in mounting)}
    lowest = link_triangles(robot, link_poses(robot, {}, base_frame), foot)[..., 2].min(initial=0)
    return math.floor(round(lowest * 1e4, 2)) / 1e4 if lowest > -_MAX_FOOT_DEPTH else 0.0
