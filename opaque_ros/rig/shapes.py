"""The shapes of a URDF's links as triangles, and their division into convex pieces.

MuJoCo reads few mesh formats, and collides a mesh as its convex hull. That would fill the gap
beside a jaw which is one part with its palm.
"""

import functools
import io
import itertools
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from opaque_ros.errors import InputError
from opaque_ros.io.files import read_bytes
from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.rig.links import link_poses
from opaque_ros.rig.urdf import Floats, links_beyond, read_origin, read_urdf, read_vector

_MAX_MESH_BYTES = 200_000_000
_STL_HEADER_BYTES = 84
_STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
_MAX_HULL_POINTS = 200
_SIDES = 24
"""Of the polygon that stands for a circle."""
_THINNEST_PIECE = 0.004
"""Metres."""
_WORTHWHILE_CUT = 0.93
"""A piece is cut when its parts' hulls have less than this fraction of its own hull's volume."""

Colour = tuple[float, ...]


class Surface(NamedTuple):
    """`triangles` has the shape (count, 3 corners, xyz). Only COLLADA files give a `colour`."""

    triangles: Floats
    colour: Colour | None = None


def surfaces(shape: Element) -> list[Surface]:
    """A `<collision>` or `<visual>`, in its link's frame.

    Raises:
        InputError: naming a mesh file that cannot be read.
    """
    geometry = shape.findall("geometry/*")[0]
    if geometry.tag == "mesh":
        scale = read_vector(shape, "geometry/mesh", "scale", default="1 1 1")
        corners = [0, 1, 2] if scale.prod() > 0 else [2, 1, 0]  # A mirror turns them inside out.
        parts = [
            part._replace(triangles=scale * part.triangles[:, corners])
            for part in _read_mesh(Path(geometry.attrib["filename"]))
        ]
    else:
        points = _primitive_points(geometry)
        parts = [Surface(points[ConvexHull(points, qhull_options="QJ").simplices])]
    origin = read_origin(shape)
    return [part._replace(triangles=transformed(origin, part.triangles)) for part in parts]


def triangles_of(shapes: list[Element]) -> Floats:
    """The triangles of all of these shapes, each in its own link's frame."""
    parts = [surface.triangles for shape in shapes for surface in surfaces(shape)]
    return np.concatenate([np.empty((0, 3, 3)), *parts])


def link_triangles(robot: Element, poses: Mapping[str, Floats], links: Collection[str]) -> Floats:
    """The collision shapes of these links, with each link at its pose."""
    placed = [
        transformed(poses[name], triangles_of(link.findall("collision")))
        for link in robot.findall("link")
        if (name := link.attrib["name"]) in links
    ]
    return np.concatenate([np.empty((0, 3, 3)), *placed])


def arm_points(arm: ArmModel, angles: Floats) -> Floats:
    """The corners of the moving links' collision shapes, with the gripper open."""
    robot, gripper = read_urdf(arm), arm.gripper
    positions = [*angles, *gripper.positions(gripper.open_position)]
    named = dict(zip(arm.joints + gripper.joints, positions, strict=True))
    poses = link_poses(robot, named, arm.base_frame)
    return link_triangles(robot, poses, links_beyond(robot, arm.joints[0])).reshape(-1, 3)


def transformed(transform: Floats, points: Floats) -> Floats:
    """Points or triangles, moved by a 4×4 transform."""
    moved = points.reshape(-1, 3) @ transform[:3, :3].T + transform[:3, 3]
    return moved.reshape(points.shape)


def points_between(triangles: Floats, axis: Floats, low: float, high: float) -> Floats:
    """The corners of what lies from `low` to `high` along `axis`, with those that the cuts make."""
    levels = (triangles.reshape(-1, 3) @ axis).reshape(-1, 3).T
    within = triangles[(np.maximum.reduce(levels) >= low) & (np.minimum.reduce(levels) <= high)]
    starts, ends = within.reshape(-1, 3), np.roll(within, 1, axis=1).reshape(-1, 3)
    start_levels, end_levels = starts @ axis, ends @ axis
    points = [starts[(low <= start_levels) & (start_levels <= high)]]
    for level in filter(np.isfinite, (low, high)):
        cut = (start_levels < level) != (end_levels < level)
        fractions = (level - start_levels[cut]) / (end_levels[cut] - start_levels[cut])
        points.append(starts[cut] + fractions[:, None] * (ends[cut] - starts[cut]))
    return np.concatenate(points)


def hull_points(points: Floats) -> Floats:
    """The corners of the convex hull, thinned out if there are many. A flat shape has none."""
    try:
        corners = points[ConvexHull(points).vertices]
    except (QhullError, ValueError):
        return np.empty((0, 3))
    if len(corners) <= _MAX_HULL_POINTS:
        return np.asarray(corners)
    directions = np.array(list(itertools.product((-8, -2, -1, 0, 1, 2, 8), repeat=3)))
    return np.asarray(corners[np.unique((corners @ directions.T).argmax(axis=0))])


def convex_pieces(triangles: Floats, axis: Floats) -> list[Floats]:
    """The hulls of slices across `axis`, which are thin only where the shape is hollow."""

    def volume(piece: Floats) -> float:
        return float(ConvexHull(piece, qhull_options="QJ").volume) if len(piece) else 0.0

    def divide(low: float, high: float) -> list[Floats]:
        whole = hull_points(points_between(triangles, axis, low, high))
        if high - low < 2 * _THINNEST_PIECE:
            return [whole]
        parts = divide(low, (low + high) / 2) + divide((low + high) / 2, high)
        return parts if sum(map(volume, parts)) < _WORTHWHILE_CUT * volume(whole) else [whole]

    levels = triangles.reshape(-1, 3) @ axis
    return [piece for piece in divide(levels.min(), levels.max()) if len(piece)]


def _primitive_points(geometry: Element) -> Floats:
    if geometry.tag == "box":
        size = np.array(geometry.attrib["size"].split(), float)
        return np.array(list(itertools.product(*((-side / 2, side / 2) for side in size))))
    radius, length = float(geometry.attrib["radius"]), float(geometry.get("length", 0))
    angles = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)
    rises = np.linspace(0, 0 if geometry.tag == "cylinder" else np.pi / 2, _SIDES // 4)
    return np.array(
        [
            (
                radius * np.cos(rise) * np.cos(angle),
                radius * np.cos(rise) * np.sin(angle),
                end * (length / 2 + radius * np.sin(rise)),
            )
            for end, rise, angle in itertools.product((-1, 1), np.unique(rises), angles)
        ]
    )


@functools.lru_cache(maxsize=256)
def _read_mesh(path: Path) -> list[Surface]:
    readers = {".stl": _read_stl, ".obj": _read_obj, ".dae": _read_collada}
    if path.suffix.lower() not in readers:
        raise InputError(f"{path}: a mesh must be an STL, OBJ or COLLADA (.dae) file")
    try:
        parts = list(readers[path.suffix.lower()](read_bytes(path, _MAX_MESH_BYTES)))
    except (ValueError, IndexError) as error:
        raise InputError(f"{path}: this mesh is damaged ({error})") from error
    parts = [part for part in parts if part.triangles.size]
    if not parts or not all(np.isfinite(part.triangles).all() for part in parts):
        raise InputError(f"{path}: this mesh has no usable triangles")
    return parts


def _read_stl(content: bytes) -> Iterator[Surface]:
    count = int.from_bytes(content[_STL_HEADER_BYTES - 4 : _STL_HEADER_BYTES], "little")
    if len(content) >= _STL_HEADER_BYTES + count * _STL_TRIANGLE.itemsize:
        corners = np.frombuffer(content, _STL_TRIANGLE, count, _STL_HEADER_BYTES)["corners"]
    else:  # It is text.
        corners = np.array(re.findall(rb"vertex\s+(\S+)\s+(\S+)\s+(\S+)", content))
    yield Surface(corners.astype(float).reshape(-1, 3, 3))


def _read_obj(content: bytes) -> Iterator[Surface]:
    points: list[list[float]] = []
    triangles = []
    for kind, *words in filter(None, map(bytes.split, content.splitlines())):
        if kind == b"v":
            points.append([float(word) for word in words[:3]])
        elif kind == b"f":
            numbers = [int(word.partition(b"/")[0]) for word in words]
            first, *others = (points[number - 1 if number > 0 else number] for number in numbers)
            triangles += [(first, *edge) for edge in itertools.pairwise(others)]
    yield Surface(np.array(triangles, float))


def _read_collada(content: bytes) -> Iterator[Surface]:
    """As in ROS, the file's unit counts and its up axis does not."""
    import collada

    harmless = [collada.common.DaeUnsupportedError, collada.common.DaeBrokenRefError]
    try:
        document = collada.Collada(io.BytesIO(content), ignore=harmless)
    except collada.common.DaeError as error:
        raise ValueError(error) from error
    for geometry in document.scene.objects("geometry") if document.scene else ():
        for primitive in geometry.primitives():
            if isinstance(primitive, collada.polylist.BoundPolylist):
                primitive = primitive.triangleset()
            if isinstance(primitive, collada.triangleset.BoundTriangleSet) and len(primitive):
                corners = primitive.vertex[primitive.vertex_index].astype(float)
                colour = primitive.material.effect.diffuse if primitive.material else None
                yield Surface(
                    corners * (document.assetInfo.unitmeter or 1),
                    colour if isinstance(colour, tuple) else None,  # Not a texture.
                )
