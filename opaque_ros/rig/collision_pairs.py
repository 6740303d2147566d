"""Which pairs of an arm's links are never checked against each other. Both planners use these."""

import itertools
from contextlib import suppress
from xml.etree.ElementTree import Element

from opaque_ros.errors import MissingComponent
from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.rig.links import hand_links, is_moving, joints_from_root
from opaque_ros.rig.urdf import link_of, read_description, read_urdf, root_link

LinkPair = tuple[str, str]


def unchecked_pairs(arm: ArmModel) -> list[LinkPair]:
    """The links that may touch, in alphabetical order.

    They are the neighbours, the parts of the hand, the arm file's `never_collide`, and the pairs
    that its SRDF disables.
    """
    robot = read_urdf(arm)
    solid = {link.attrib["name"] for link in robot.findall("link[collision]")}
    pairs = [
        *_neighbours(robot, solid, arm),
        *itertools.combinations(hand_links(robot, arm), 2),
        *arm.never_collide,
        *_disabled_in_srdf(arm),
    ]
    return sorted({(min(pair), max(pair)) for pair in pairs if solid.issuperset(pair)})


def _neighbours(robot: Element, solid: set[str], arm: ArmModel) -> list[LinkPair]:
    """Links of one rigid part, or of two parts with nothing solid between them.

    Only the arm's own joints divide it into parts. Whatever else the URDF holds stands still.
    """
    parts = [[root_link(robot)]]
    part_of = {root_link(robot): parts[0]}
    for joint in joints_from_root(robot):
        part = part_of[link_of(joint, "parent")]
        if is_moving(joint) and joint.attrib["name"] in arm.joints:
            part = []
            parts.append(part)
        part.append(link_of(joint, "child"))
        part_of[part[-1]] = part
    solid_parts = [part for part in parts if solid.intersection(part)]
    return [
        pair
        for inner, outer in itertools.pairwise(solid_parts)
        for pair in itertools.combinations(inner + outer, 2)
    ]


def _disabled_in_srdf(arm: ArmModel) -> list[LinkPair]:
    """Nothing, where the SRDF is in a MoveIt package that this computer lacks."""
    if arm.moveit.srdf:
        with suppress(MissingComponent):
            srdf = read_description(
                arm.moveit.address(arm.moveit.srdf), arm.xacro, arm.package_path
            )
            disabled = srdf.findall("disable_collisions")
            return [(pair.get("link1", ""), pair.get("link2", "")) for pair in disabled]
    return []
