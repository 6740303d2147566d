"""The arm's URDF and SRDF, with their `package://` files found on this machine."""

import importlib.util
import os
import sys
from pathlib import Path
from xml.etree import ElementTree

from opaque_ros.errors import InputError, MissingComponent
from opaque_ros.rig.arm_file import PACKAGE, ArmModel

_REMEDIES = {
    "example-robot-data": (
        "it comes with the 'sim' extra: run `pip install '.[sim]'` in the opaque_ros checkout"
    )
}


def resolve(address: str) -> Path:
    """The file at a `package://` address or a path, from a ROS prefix or a pip-installed cmeel
    package.
    """
    if not address.startswith(PACKAGE):
        return Path(address.removeprefix("file://"))
    package, _, inside = address.removeprefix(PACKAGE).partition("/")
    prefixes = [
        Path(prefix)
        for prefix in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
        if prefix
    ]
    prefixes += [Path(folder) / "cmeel.prefix" for folder in sys.path]
    for prefix in prefixes:
        if (prefix / "share" / package).is_dir():
            return prefix / "share" / package / inside
    remedy = _REMEDIES.get(package, "install it, and source the workspace that holds it")
    raise MissingComponent(f"{address}: the package {package} is not found; {remedy}")


def read_description(address: str, arguments: dict[str, str]) -> ElementTree.Element:
    """The XML at `address`, expanded with `arguments` when it is a xacro file.

    Raises `InputError`.
    """
    path = resolve(address)
    try:
        if path.suffix != ".xacro":
            return ElementTree.parse(path).getroot()
        if importlib.util.find_spec("xacro") is None:
            raise MissingComponent(
                f"{address} needs xacro, which comes with ROS 2; source its setup.bash"
            )
        import xacro

        try:
            return ElementTree.fromstring(
                xacro.process_file(str(path), mappings=dict(arguments)).toxml()
            )
        except xacro.XacroException as error:
            raise InputError(f"{address}: {error}") from error
    except (OSError, ElementTree.ParseError) as error:
        raise InputError(f"{address}: {error}") from error


def read_urdf(arm: ArmModel) -> ElementTree.Element:
    """The arm's URDF with absolute mesh paths.

    Raises:
        InputError: when it cannot be read, or lacks a joint or frame that the arm file names.
    """
    robot = read_description(arm.urdf, arm.xacro)
    for tag, names in (
        ("joint", arm.joints + arm.gripper.joints),
        ("link", (arm.base_frame, arm.tool_frame)),
    ):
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
    """The URDF as MoveIt and RViz take it.

    Raises:
        InputError: also for a missing collision mesh, whose link MoveIt would let pass through
        everything.
    """
    robot = read_urdf(arm)
    for mesh in robot.findall("link/collision/geometry/mesh"):
        if not Path(mesh.attrib["filename"]).is_file():
            raise InputError(f"{arm.urdf}: the collision mesh {mesh.attrib['filename']} is missing")
    for mesh in robot.iter("mesh"):
        mesh.set("filename", f"file://{mesh.attrib['filename']}")
    return ElementTree.tostring(robot, encoding="unicode")


def joint_limits(robot: ElementTree.Element, attribute: str) -> dict[str, float]:
    """The `lower`, `upper`, `velocity` or `effort` limit of each joint that has one."""
    limits = {joint.attrib["name"]: joint.find("limit") for joint in robot.findall("joint")}
    return {
        name: float(limit.get(attribute, 0)) for name, limit in limits.items() if limit is not None
    }


def link_of(joint: ElementTree.Element, end: str) -> str:
    """The name of a joint's `parent` or `child` link."""
    return joint.findall(end)[0].attrib["link"]


def links_beyond(robot: ElementTree.Element, joint: str) -> list[str]:
    """Every link that `joint` moves, nearest first."""
    joints = robot.findall("joint")
    links = [link_of(each, "child") for each in joints if each.attrib["name"] == joint]
    for link in links:
        links.extend([link_of(each, "child") for each in joints if link_of(each, "parent") == link])
    return links
