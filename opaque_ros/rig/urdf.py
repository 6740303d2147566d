"""Reads an arm's URDF and SRDF, either of which may be a xacro file."""

import codecs
import copy
import functools
import importlib.util
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

from opaque_ros.errors import InputError, MissingComponent, OpaqueError
from opaque_ros.io.files import read_bytes
from opaque_ros.rig.arm_file import GRASP_FRAME, ArmModel
from opaque_ros.rig.gripper import Grasp
from opaque_ros.rig.packages import PACKAGE_SCHEME, resolve
from opaque_ros.rig.urdf_checks import check_urdf

Floats = NDArray[np.float64]

_MAX_DESCRIPTION_BYTES = 20_000_000
_XACRO_TAG = b"<xacro:"


def read_description(
    address: str, xacro_arguments: dict[str, str], package_path: Sequence[str] = ()
) -> Element:
    """The XML at `address`, expanded first if it is a xacro file.

    A package that is not installed is looked for in `package_path`, and in the folders above.

    Raises:
        InputError: when it cannot be read or parsed.
        MissingComponent: when a package or xacro is not installed.
    """
    path = resolve(address, package_path).absolute()
    content = read_bytes(path, _MAX_DESCRIPTION_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()
    if path.suffix == ".xacro" or (_XACRO_TAG in content and b"xmlns:xacro" in content):
        arguments = tuple(xacro_arguments.items())
        content = _expand_xacro(path, content, arguments, (*package_path, *path.parents))
    try:
        return ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{address}: this is not XML: {error}") from error


@functools.lru_cache(maxsize=8)
def _expand_xacro(
    path: Path,
    content: bytes,  # Only so that an edited file is expanded again.
    arguments: tuple[tuple[str, str], ...],
    folders: tuple[str | Path, ...],
) -> bytes:
    if importlib.util.find_spec("xacro") is None:
        raise MissingComponent(f"{path} needs xacro: source ROS 2, or run `pip install xacro`")
    import xacro
    import xacro.substitution_args

    def find(package: str) -> str:
        return str(resolve(f"{PACKAGE_SCHEME}{package}", folders))

    # xacro's own `$(find …)` knows only the packages of a sourced workspace.
    own_find, xacro.substitution_args._eval_find = xacro.substitution_args._eval_find, find
    try:
        return str(xacro.process_file(str(path), mappings=dict(arguments)).toxml()).encode()
    except Exception as error:  # It evaluates the file's Python, so anything can be raised.
        cause = getattr(error, "exc", None)
        if isinstance(cause, OpaqueError):
            raise cause from None
        problem = " ".join(str(error).split())
        if "Undefined substitution argument" in problem:
            problem += "; give it under `xacro` (--xacro NAME=VALUE for `opaque rig new`)"
        raise InputError(f"{path}: {problem}") from error
    finally:
        xacro.substitution_args._eval_find = own_find


def load_urdf(
    address: str, xacro_arguments: dict[str, str], package_path: Sequence[str] = ()
) -> Element:
    """A well-formed URDF, with absolute mesh paths. Raises as `read_description` does.

    A rigid part that has only visual shapes is given them as collision shapes too. It would
    otherwise pass through everything.
    """
    robot = read_description(address, xacro_arguments, package_path)
    check_urdf(robot, address)
    path = resolve(address, package_path).absolute()

    def make_absolute(mesh: Element) -> None:
        file = resolve(mesh.attrib["filename"], (*package_path, *path.parents))
        # Exporters write paths from the URDF's folder, or from its package's.
        candidates = [path.parent / file, path.parent.parent / file]
        mesh.set("filename", str(next(filter(Path.is_file, candidates), candidates[0])))

    part_of = rigid_parts(robot)
    solid = {part_of[link.attrib["name"]] for link in robot.findall("link[collision]")}
    for link in robot.findall("link"):
        for mesh in link.findall("visual/geometry/mesh"):
            with suppress(MissingComponent):  # It is only for looking at.
                make_absolute(mesh)
        if part_of[link.attrib["name"]] not in solid:
            for visual in filter(is_at_hand, link.findall("visual")):
                shape = (copy.deepcopy(part) for part in visual if part.tag != "material")
                SubElement(link, "collision").extend(shape)
        for mesh in link.findall("collision/geometry/mesh"):
            make_absolute(mesh)
    return robot


def is_at_hand(visual: Element) -> bool:
    """Whether a shape is a primitive, or a mesh whose file exists."""
    mesh = visual.find("geometry/mesh")
    return mesh is None or Path(mesh.attrib["filename"]).is_file()


def read_urdf(arm: ArmModel) -> Element:
    """The arm's URDF as `load_urdf` gives it, with the link `GRASP_FRAME` added.

    Raises:
        InputError: when it cannot be read, or lacks a joint or frame that the arm file names.
    """
    robot = load_urdf(arm.urdf, arm.xacro, arm.package_path)
    require_names(robot, "joint", arm.joints + arm.gripper.joints, arm.urdf)
    paired = (link for pair in arm.never_collide for link in pair)
    require_names(robot, "link", (arm.base_frame, arm.tool_frame, *paired), arm.urdf)
    add_fixed_link(robot, GRASP_FRAME, arm.tool_frame, GRASP_FRAME, _grasp_origin(arm.grasp))
    return robot


def require_names(robot: Element, tag: str, names: Sequence[str], source: object) -> None:
    """Raise `InputError`, with the choices, unless the URDF has these links or joints."""
    present = [element.attrib["name"] for element in robot.findall(tag)]
    for name in names:
        if name not in present:
            raise InputError(f"{source}: there is no {tag} {name!r}; it has {', '.join(present)}")


def _grasp_origin(grasp: Grasp) -> Floats:
    origin = _transform(grasp.xyz, grasp.rpy)
    return origin @ _transform((0, 0, 0), (0, -np.radians(grasp.tilt), 0))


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
    for mesh in robot.iterfind("link/*/geometry/mesh"):
        if not mesh.attrib["filename"].startswith(PACKAGE_SCHEME):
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


def read_vector(parent: Element, tag: str, attribute: str, default: str = "0 0 0") -> Floats:
    """The numbers in an optional attribute of an optional child, such as `<origin xyz=…>`."""
    child = parent.find(tag)
    text = default if child is None else child.get(attribute, default)
    return np.array(text.split(), float)


def read_origin(parent: Element) -> Floats:
    """The `<origin>` of a joint or a shape, as a 4×4 transform."""
    return _transform(read_vector(parent, "origin", "xyz"), read_vector(parent, "origin", "rpy"))


def set_origin(parent: Element, transform: Floats) -> None:
    for origin in parent.findall("origin"):
        parent.remove(origin)
    xyz, rpy = (" ".join(map(repr, part)) for part in xyz_rpy(transform))
    SubElement(parent, "origin", xyz=xyz, rpy=rpy)


def xyz_rpy(transform: Floats) -> tuple[list[float], list[float]]:
    """A 4×4 transform as a URDF writes it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # In gimbal lock, any of the solutions will do.
        rpy = Rotation.from_matrix(transform[:3, :3]).as_euler("xyz")
    return transform[:3, 3].tolist(), rpy.tolist()


def _transform(xyz: ArrayLike, rpy: ArrayLike) -> Floats:
    transform = np.eye(4)
    transform[:3, :3] = Rotation.from_euler("xyz", rpy).as_matrix()
    transform[:3, 3] = xyz
    return transform


def add_fixed_link(robot: Element, name: str, parent: str, child: str, at: Floats) -> None:
    """Add the link `name`, which is either end of a new fixed joint whose origin is `at`."""
    SubElement(robot, "link", name=name)
    joint = SubElement(robot, "joint", name=f"{name}_joint", type="fixed")
    SubElement(joint, "parent", link=parent)
    SubElement(joint, "child", link=child)
    set_origin(joint, at)


def rigid_parts(robot: Element) -> dict[str, str]:
    """For each link, the one nearest the root of those to which it is fixed."""
    fixed = robot.findall("joint[@type='fixed']")
    parents = {link_of(joint, "child"): link_of(joint, "parent") for joint in fixed}

    def first(link: str) -> str:
        return first(parents[link]) if link in parents else link

    return {link.attrib["name"]: first(link.attrib["name"]) for link in robot.findall("link")}


def root_link(robot: Element) -> str:
    children = {link_of(joint, "child") for joint in robot.findall("joint")}
    names = (link.attrib["name"] for link in robot.findall("link"))
    return next(name for name in names if name not in children)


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
