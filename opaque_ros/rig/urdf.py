"""Reads an arm's URDF and SRDF, and finds the `package://` files that they name."""

import importlib.util
import sys
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from opaque_ros.errors import InputError, MissingComponent
from opaque_ros.rig.arm_file import PACKAGE_SCHEME, ArmModel


def resolve(address: str) -> Path:
    """The file at a `package://` address, a `file://` address or a path.

    Raises:
        MissingComponent: when the package is not installed.
    """
    if not address.startswith(PACKAGE_SCHEME):
        return Path(address.removeprefix("file://"))
    package, _, relative_path = address.removeprefix(PACKAGE_SCHEME).partition("/")
    if share := _share_directory(package):
        return share / relative_path
    if package == "example-robot-data":
        remedy = (
            "it comes with the 'sim' extra: run `pip install '.[sim]'` in the opaque_ros checkout"
        )
    else:
        remedy = "install it, and source the workspace that holds it"
    raise MissingComponent(f"{address}: the package {package} is not found; {remedy}")


def _share_directory(package: str) -> Path | None:
    """Look among the ROS packages, and then among those that pip installed in cmeel's layout."""
    # ROS may be absent, its workspace not sourced, or the package unknown to it.
    with suppress(ImportError, OSError, KeyError, ValueError):
        from ament_index_python import get_package_share_directory

        return Path(get_package_share_directory(package))
    for folder in sys.path:
        share = Path(folder) / "cmeel.prefix" / "share" / package
        if share.is_dir():
            return share
    return None


def read_description(address: str, xacro_arguments: dict[str, str]) -> Element:
    """The XML at `address`, expanded first if it is a xacro file.

    Raises:
        InputError: when it cannot be read or parsed.
        MissingComponent: when its package or xacro is not installed.
    """
    path = resolve(address)
    try:
        if path.suffix == ".xacro":
            return ElementTree.fromstring(_expand_xacro(address, path, xacro_arguments))
        return ElementTree.parse(path).getroot()
    except (OSError, ElementTree.ParseError) as error:
        raise InputError(f"{address}: {error}") from error


def _expand_xacro(address: str, path: Path, arguments: dict[str, str]) -> str:
    if importlib.util.find_spec("xacro") is None:
        raise MissingComponent(
            f"{address} needs xacro, which comes with ROS 2; source its setup.bash"
        )
    import xacro

    try:
        return str(xacro.process_file(str(path), mappings=dict(arguments)).toxml())
    except xacro.XacroException as error:
        raise InputError(f"{address}: {error}") from error


def read_urdf(arm: ArmModel) -> Element:
    """The arm's URDF, with absolute mesh paths.

    Raises:
        InputError: when it cannot be read, or lacks a joint or frame that the arm file names.
    """
    robot = read_description(arm.urdf, arm.xacro)
    required = {"joint": arm.joints + arm.gripper.joints, "link": (arm.base_frame, arm.tool_frame)}
    for tag, names in required.items():
        present = [element.attrib["name"] for element in robot.findall(tag)]
        for name in names:
            if name not in present:
                raise InputError(
                    f"{arm.urdf}: there is no {tag} {name!r}; it has {', '.join(present)}"
                )
    for mesh in robot.iter("mesh"):
        mesh.set("filename", str(resolve(mesh.attrib["filename"])))
    return robot


def robot_description(arm: ArmModel) -> str:
    """The URDF's text, as MoveIt and RViz take it.

    Raises:
        InputError: as `read_urdf` does, and also for a missing collision mesh. MoveIt would let
            that link pass through everything.
    """
    robot = read_urdf(arm)
    for mesh in robot.findall("link/collision/geometry/mesh"):
        filename = mesh.attrib["filename"]
        if not Path(filename).is_file():
            raise InputError(f"{arm.urdf}: the collision mesh {filename} is missing")
    for mesh in robot.iter("mesh"):
        mesh.set("filename", f"file://{mesh.attrib['filename']}")
    return ElementTree.tostring(robot, encoding="unicode")


def joint_limits(robot: Element, attribute: str) -> dict[str, float]:
    """The "lower", "upper", "velocity" or "effort" limit of each joint that has limits."""
    limits = {}
    for joint in robot.findall("joint"):
        limit = joint.find("limit")
        if limit is not None:
            limits[joint.attrib["name"]] = float(limit.get(attribute, 0))
    return limits


def read_vector(
    parent: Element, tag: str, attribute: str, default: str = "0 0 0"
) -> NDArray[np.float64]:
    """The numbers in an optional attribute of an optional child, such as `<origin xyz=…>`."""
    child = parent.find(tag)
    text = default if child is None else child.get(attribute, default)
    return np.array(text.split(), float)


def link_of(joint: Element, end: str) -> str:
    """The name of a joint's "parent" or "child" link."""
    return joint.findall(end)[0].attrib["link"]


def links_beyond(robot: Element, joint_name: str) -> list[str]:
    """Every link that the joint moves, nearest first."""
    joints = robot.findall("joint")
    links = [link_of(joint, "child") for joint in joints if joint.attrib["name"] == joint_name]
    for link in links:  # A breadth-first search: the list grows as it is read.
        links += [link_of(joint, "child") for joint in joints if link_of(joint, "parent") == link]
    return links
