"""A URDF as a tree of links: where each one is, and which ones move together."""

import copy
import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.rig.urdf import (
    Floats,
    add_fixed_link,
    link_of,
    links_beyond,
    read_origin,
    read_vector,
    root_link,
    set_origin,
)


class Mimic(NamedTuple):
    """A joint's position is `multiplier` times that of `source`, plus `offset`."""

    source: str
    multiplier: float
    offset: float


def joints_by_name(robot: Element) -> dict[str, Element]:
    return {joint.attrib["name"]: joint for joint in robot.findall("joint")}


def is_moving(joint: Element) -> bool:
    return joint.get("type") != "fixed"


def joint_axis(joint: Element) -> Floats:
    """A moving joint's unit axis, in its child link's frame."""
    axis = read_vector(joint, "axis", "xyz", default="1 0 0")
    return np.asarray(axis / np.linalg.norm(axis))


def joint_range(joint: Element) -> tuple[float, float]:
    """The lowest and highest position. A continuous joint has no limits."""
    limit = joint.find("limit")
    if limit is None or joint.get("type") not in ("revolute", "prismatic"):
        return -math.inf, math.inf
    return float(limit.get("lower", 0)), float(limit.get("upper", 0))


def chain(robot: Element, base: str, tip: str) -> list[Element]:
    """The joints from the link `base` to `tip`. Empty if `base` does not carry `tip`."""
    parent_joints = {link_of(joint, "child"): joint for joint in robot.findall("joint")}
    joints, link = [], tip
    while link != base and link in parent_joints:
        joints.append(parent_joints[link])
        link = link_of(joints[-1], "parent")
    return joints[::-1] if link == base else []


def joints_from_root(robot: Element) -> list[Element]:
    """Every joint, each after the one that carries it."""
    carried = defaultdict(list)
    for joint in robot.findall("joint"):
        carried[link_of(joint, "parent")].append(joint)
    ordered = carried[root_link(robot)]
    for joint in ordered:  # A breadth-first search: the list grows as it is read.
        ordered += carried[link_of(joint, "child")]
    return ordered


def mimics(robot: Element) -> dict[str, Mimic]:
    """The mimic joints. One that mimics another of them is traced back to the joint that drives."""
    direct = {
        name: Mimic(
            tag.attrib["joint"], float(tag.get("multiplier", 1)), float(tag.get("offset", 0))
        )
        for name, joint in joints_by_name(robot).items()
        if is_moving(joint) and (tag := joint.find("mimic")) is not None
    }

    def traced(mimic: Mimic) -> Mimic:
        if mimic.source not in direct:
            return mimic
        source, multiplier, offset = traced(direct[mimic.source])
        return Mimic(
            source, mimic.multiplier * multiplier, mimic.multiplier * offset + mimic.offset
        )

    return {name: traced(mimic) for name, mimic in direct.items()}


def all_positions(robot: Element, positions: Mapping[str, float]) -> dict[str, float]:
    """`positions`, with the mimic joints that follow. Any other joint is as near 0 as it can be."""
    complete = {
        name: positions.get(name, float(np.clip(0, *joint_range(joint))))
        for name, joint in joints_by_name(robot).items()
    }
    for name, (source, multiplier, offset) in mimics(robot).items():
        complete[name] = positions.get(name, multiplier * complete[source] + offset)
    return complete


def joint_transform(joint: Element, position: float) -> Floats:
    """The child link's 4×4 transform in the parent's frame."""
    motion = np.eye(4)
    if joint.get("type") == "prismatic":
        motion[:3, 3] = position * joint_axis(joint)
    elif joint.get("type") in ("revolute", "continuous"):
        motion[:3, :3] = Rotation.from_rotvec(position * joint_axis(joint)).as_matrix()
    return read_origin(joint) @ motion


def link_poses(
    robot: Element, positions: Mapping[str, float], frame: str = ""
) -> dict[str, Floats]:
    """Each link's 4×4 transform in the link `frame` or the root, at `all_positions`."""
    complete = all_positions(robot, positions)
    poses = {root_link(robot): np.eye(4)}
    for joint in joints_from_root(robot):
        transform = joint_transform(joint, complete[joint.attrib["name"]])
        poses[link_of(joint, "child")] = poses[link_of(joint, "parent")] @ transform
    to_frame = np.linalg.inv(poses[frame]) if frame else np.eye(4)
    return {link: to_frame @ pose for link, pose in poses.items()}


def hand_links(robot: Element, arm: ArmModel) -> list[str]:
    """The links beyond the arm's last joint."""
    return links_beyond(robot, arm.joints[-1])


def fixed_base(robot: Element, arm: ArmModel) -> Element:
    """A copy to simulate. Its root is at the base frame, and only the arm and the gripper move."""
    robot = copy.deepcopy(robot)
    driven = {*arm.joints, *arm.gripper.joints}
    driven |= {name for name, mimic in mimics(robot).items() if mimic.source in driven}
    resting = all_positions(robot, {})
    for name, joint in joints_by_name(robot).items():
        if is_moving(joint) and name not in driven:
            set_origin(joint, joint_transform(joint, resting[name]))
            joint.set("type", "fixed")
    root = root_link(robot)
    in_base = link_poses(robot, {}, arm.base_frame)[root]
    if not np.allclose(in_base, np.eye(4)):
        add_fixed_link(robot, "opaque_base", parent="opaque_base", child=root, at=in_base)
    return robot
