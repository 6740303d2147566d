"""Checks that a URDF is well formed, so that the code which reads it need not."""

import math
from collections import Counter
from xml.etree.ElementTree import Element

from opaque_ros.errors import InputError

MAX_LINKS = 500

_JOINT_TYPES = ("revolute", "continuous", "prismatic", "fixed", "floating", "planar")
_SIZES = {
    "box": ("size",),
    "cylinder": ("radius", "length"),
    "capsule": ("radius", "length"),
    "sphere": ("radius",),
    "mesh": ("filename",),
}
"""The attributes that each kind of shape needs."""
_NUMBERS = {
    "origin": {"xyz": 3, "rpy": 3},
    "axis": {"xyz": 3},
    "limit": dict.fromkeys(("lower", "upper", "effort", "velocity"), 1),
    "mimic": {"multiplier": 1, "offset": 1},
    "mass": {"value": 1},
    "inertia": dict.fromkeys(("ixx", "iyy", "izz", "ixy", "ixz", "iyz"), 1),
    "box": {"size": 3},
    "cylinder": {"radius": 1, "length": 1},
    "capsule": {"radius": 1, "length": 1},
    "sphere": {"radius": 1},
    "mesh": {"scale": 3},
}
"""How many numbers each attribute of each tag holds."""


def check_urdf(robot: Element, source: object) -> None:
    """Raise `InputError`, naming `source` and the link or joint, for the first mistake."""
    if robot.tag != "robot":
        raise InputError(f"{source}: a URDF starts with <robot>, and this with <{robot.tag}>")
    links, joints = (_by_name(robot, tag, source) for tag in ("link", "joint"))
    if not 0 < len(links) <= MAX_LINKS:
        raise InputError(f"{source}: it has {len(links)} links, and may have 1 to {MAX_LINKS}")
    for element in (*links.values(), *joints.values()):
        try:
            _check_numbers(element)
            if element.tag == "joint":
                _check_joint(element, links, joints)
            else:
                _check_shapes(element)
        except InputError as error:
            raise InputError(f"{source}: {element.tag} {element.get('name')!r}: {error}") from None
    _check_tree(links, joints, source)


def _by_name(robot: Element, tag: str, source: object) -> dict[str, Element]:
    elements = robot.findall(tag)
    for name, count in Counter(element.get("name") for element in elements).items():
        if not name:
            raise InputError(f"{source}: a <{tag}> has no name")
        if count > 1:
            raise InputError(f"{source}: there are {count} {tag}s called {name!r}")
    return {element.attrib["name"]: element for element in elements}


def _check_numbers(element: Element) -> None:
    for part in element.iter():
        for attribute, count in _NUMBERS.get(part.tag, {}).items():
            text = part.get(attribute)
            if text is not None and len(_numbers(text)) != count:
                wanted = f"{count} numbers" if count > 1 else "a number"
                raise InputError(f"<{part.tag}> needs {wanted} as {attribute}, not {text!r}")


def _numbers(text: str) -> list[float]:
    """Empty unless every word is a finite number."""
    try:
        numbers = [float(word) for word in text.split()]
    except ValueError:
        return []
    return numbers if all(map(math.isfinite, numbers)) else []


def _check_shapes(link: Element) -> None:
    for shape in (*link.findall("collision"), *link.findall("visual")):
        geometry = shape.find("geometry/*")
        if geometry is None or geometry.tag not in _SIZES:
            raise InputError(f"a <{shape.tag}> needs a <geometry>: one of {', '.join(_SIZES)}")
        for attribute in _SIZES[geometry.tag]:
            if attribute not in geometry.attrib:
                raise InputError(f"a <{geometry.tag}> needs its {attribute}")


def _check_joint(joint: Element, links: dict[str, Element], joints: dict[str, Element]) -> None:
    kind = joint.get("type")
    if kind not in _JOINT_TYPES:
        raise InputError(f"its type must be one of {', '.join(_JOINT_TYPES)}, not {kind!r}")
    for end in ("parent", "child"):
        if (link := _attribute(joint, end, "link")) not in links:
            raise InputError(f"its {end} {link!r} is not one of the links")
    if kind == "fixed":
        return
    if not any(_numbers(_attribute(joint, "axis", "xyz") or "1 0 0")):
        raise InputError("its axis has no direction")
    if kind in ("revolute", "prismatic"):
        if joint.find("limit") is None:
            raise InputError(f"a {kind} joint needs a <limit>, with lower and upper")
        lower, upper = (float(_attribute(joint, "limit", end) or 0) for end in ("lower", "upper"))
        if lower > upper:
            raise InputError(f"its lower limit {lower:g} is above its upper limit {upper:g}")
    followed = [joint]
    while followed[-1].find("mimic") is not None:
        source = _attribute(followed[-1], "mimic", "joint")
        if source not in joints:
            raise InputError(f"it mimics {source!r}, which is not one of the joints")
        if joints[source] in followed:
            raise InputError("its mimic joints follow one another in a circle")
        followed.append(joints[source])


def _check_tree(links: dict[str, Element], joints: dict[str, Element], source: object) -> None:
    parents: dict[str, str] = {}
    for joint in joints.values():
        child = _attribute(joint, "child", "link")
        if child in parents:
            raise InputError(f"{source}: the link {child!r} is the child of two joints")
        parents[child] = _attribute(joint, "parent", "link")
    roots = [name for name in links if name not in parents]
    if len(roots) > 1:
        raise InputError(f"{source}: no joint connects the links {', '.join(roots)}")
    for name in links:
        link = name
        for _ in links:
            link = parents.get(link, link)
        if link not in roots:
            raise InputError(f"{source}: the joints form a loop at the link {link!r}")


def _attribute(parent: Element, tag: str, name: str) -> str:
    child = parent.find(tag)
    return "" if child is None else child.get(name, "")
