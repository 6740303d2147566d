"""The arm's URDF, with its `package://` files found on this machine."""

import os
import sys
from pathlib import Path
from xml.etree import ElementTree

from opaque_ros.errors import InputError, MissingComponent
from opaque_ros.rig.arms import ArmModel


def resolve(address: str) -> Path:
    """The file at a `package://` address or a path, from a ROS prefix or a pip-installed cmeel package."""
    if not address.startswith("package://"):
        return Path(address)
    inside = address.removeprefix("package://")
    prefixes = [Path(prefix) for prefix in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep) if prefix]
    prefixes += [Path(folder) / "cmeel.prefix" for folder in sys.path]
    for prefix in prefixes:
        if (prefix / "share" / inside).is_file():
            return prefix / "share" / inside
    raise MissingComponent(
        f"{address} is not installed; the simulated Panda comes with the 'sim' extra: "
        "run `pip install '.[sim]'` in the opaque_ros checkout"
    )


def read_urdf(arm: ArmModel) -> ElementTree.Element:
    """The arm's URDF with absolute mesh paths.

    Raises:
        InputError: when it cannot be read, or lacks a joint or frame that the arm file names.
    """
    try:
        robot = ElementTree.parse(resolve(arm.urdf)).getroot()
    except (OSError, ElementTree.ParseError) as error:
        raise InputError(f"{arm.urdf}: {error}") from error
    for tag, names in (("joint", arm.joints + arm.gripper.joints), ("link", (arm.base_frame, arm.tool_frame))):
        present = [element.attrib["name"] for element in robot.findall(tag)]
        for name in names:
            if name not in present:
                raise InputError(f"{arm.urdf}: there is no {tag} {name!r}; it has {', '.join(present)}")
    for mesh in robot.iter("mesh"):
        mesh.set("filename", str(resolve(mesh.attrib["filename"])))
    return robot


def joint_limits(robot: ElementTree.Element, attribute: str) -> dict[str, float]:
    """Each moving joint's `lower`, `upper`, `velocity` or `effort` limit."""
    limits = {joint.attrib["name"]: joint.find("limit") for joint in robot.findall("joint")}
    return {name: float(limit.get(attribute, 0)) for name, limit in limits.items() if limit is not None}
