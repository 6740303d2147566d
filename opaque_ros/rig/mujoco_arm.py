"""The arm as a MuJoCo model, on which the simulator and the embedded planner both build.

Import `mujoco` from here, so that it is set up to render without a screen.
"""

import functools
import math
import os
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from opaque_ros.errors import InputError, MissingComponent
from opaque_ros.rig.arm_file import GRASP_FRAME, ArmModel
from opaque_ros.rig.geometry import Vector
from opaque_ros.rig.links import (
    fixed_base,
    hand_links,
    is_moving,
    joint_axis,
    joint_range,
    joints_from_root,
    link_poses,
    mimics,
)
from opaque_ros.rig.shapes import convex_pieces, hull_points, triangles_of
from opaque_ros.rig.urdf import Floats, link_of, read_origin, read_urdf, read_vector, root_link

__all__ = ["EGL_REMEDY", "ArmJoints", "add_primitive", "arm_spec", "mujoco"]

EGL_REMEDY = "install Mesa's EGL: `sudo apt install libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri`"

# MuJoCo picks its OpenGL backend on import, and its default needs a screen.
os.environ.setdefault("MUJOCO_GL", "egl")
try:
    import mujoco
except (AttributeError, OSError) as error:  # What PyOpenGL raises when the system has no libEGL.
    raise MissingComponent(f"MuJoCo cannot load OpenGL ({error}); {EGL_REMEDY}") from error

_DENSITY = 500.0
"""In kg/m³, of a link whose mass the URDF does not give."""
_MIN_MASS, _MIN_INERTIA = 1e-6, 1e-11
"""In kg and kg·m². MuJoCo refuses a moving body with none."""


def arm_spec(arm: ArmModel) -> Any:
    """An editable `MjSpec` of the arm alone, with its collision shapes and a body for each link.

    The world's origin is the base frame. Mimic joints are free: see `ArmJoints`.

    Raises:
        InputError: when the URDF or one of its collision meshes cannot be used.
    """
    robot = fixed_base(read_urdf(arm), arm)
    spec = mujoco.MjSpec()
    spec.compiler.degree, spec.compiler.balanceinertia = False, True
    spec.compiler.boundmass, spec.compiler.boundinertia = _MIN_MASS, _MIN_INERTIA
    root = root_link(robot)
    bodies = {root: spec.worldbody if root == "world" else spec.worldbody.add_body(name=root)}
    for joint in joints_from_root(robot):
        bodies[link_of(joint, "child")] = _add_body(bodies[link_of(joint, "parent")], joint)

    approaches = _approach_axes(robot, arm)
    for link in robot.findall("link"):
        name = link.attrib["name"]
        _set_inertia(bodies[name], link)
        for shape in link.findall("collision"):
            if shape.find("geometry/mesh") is None:
                add_primitive(bodies[name], shape, density=_DENSITY)
                continue
            for piece in _mesh_pieces(ElementTree.tostring(shape), approaches.get(name)):
                mesh = spec.add_mesh(name=f"piece_{len(spec.meshes)}", uservert=piece.ravel())
                bodies[name].add_geom(
                    type=mujoco.mjtGeom.mjGEOM_MESH, meshname=mesh.name, density=_DENSITY
                )
    return spec


class ArmJoints:
    """Where the arm file's joints are in a model's state: the arm's, and then the gripper's.

    Attributes:
        positions: their indices in `qpos`.
        velocities: their indices in `qvel`.
    """

    def __init__(self, model: Any, arm: ArmModel) -> None:
        names = [*arm.joints, *arm.gripper.joints]
        self.positions = np.array([model.joint(name).qposadr[0] for name in names])
        self.velocities = np.array([model.joint(name).dofadr[0] for name in names])
        self._mimics = [
            (model.joint(name).qposadr[0], names.index(mimic.source), mimic)
            for name, mimic in mimics(read_urdf(arm)).items()
            if mimic.source in names and name not in names
        ]

    def place(self, data: Any, positions: Floats) -> None:
        """Put the joints at `positions`, and the mimic joints where they follow."""
        data.qpos[self.positions] = positions
        for address, source, mimic in self._mimics:
            data.qpos[address] = mimic.multiplier * positions[source] + mimic.offset


def add_primitive(body: Any, shape: Element, **attributes: Any) -> None:
    """Add a URDF's box, sphere, cylinder or capsule to a body. One with no volume is left out."""
    geometry = shape.findall("geometry/*")[0]
    if geometry.tag == "box":
        size = list(read_vector(shape, "geometry/box", "size") / 2)
    elif geometry.tag == "sphere":
        size = [float(geometry.attrib["radius"])]
    else:
        size = [float(geometry.attrib["radius"]), float(geometry.attrib["length"]) / 2]
    if min(size) > 0:
        kind = getattr(mujoco.mjtGeom, f"mjGEOM_{geometry.tag.upper()}")
        body.add_geom(type=kind, size=[*size, 0, 0][:3], **_placed(shape), **attributes)


def _add_body(parent: Any, joint: Element) -> Any:
    link = link_of(joint, "child")
    if link == "world":  # MuJoCo's own root has that name.
        link = "the link world"
    body = parent.add_body(name=link, **_placed(joint))
    if is_moving(joint):
        if joint.get("type") in ("floating", "planar"):
            raise InputError(f"the joint {joint.get('name')!r} moves in more than one direction")
        slides = joint.get("type") == "prismatic"
        added = body.add_joint(
            name=joint.attrib["name"],
            type=mujoco.mjtJoint.mjJNT_SLIDE if slides else mujoco.mjtJoint.mjJNT_HINGE,
            axis=joint_axis(joint),
        )
        lower, upper = joint_range(joint)
        if -math.inf < lower < upper:
            added.range = lower, upper
    return body


def _placed(element: Element) -> dict[str, Floats]:
    origin = read_origin(element)
    return {"pos": origin[:3, 3], "quat": _quaternion(origin[:3, :3])}


def _quaternion(rotation: Floats) -> Floats:
    quaternion = np.empty(4)
    mujoco.mju_mat2Quat(quaternion, rotation.flatten())
    return quaternion


def _set_inertia(body: Any, link: Element) -> None:
    """Without a mass in the URDF, MuJoCo works one out from the shapes."""
    [mass] = read_vector(link, "inertial/mass", "value", default="0")
    if mass <= 0 or body.name == "world":
        return
    inertial = link.findall("inertial")[0]
    keys = ("ixx", "ixy", "ixz", "ixy", "iyy", "iyz", "ixz", "iyz", "izz")
    tensor = [read_vector(inertial, "inertia", key, default="0") for key in keys]
    moments, axes = np.linalg.eigh(np.reshape(tensor, (3, 3)))
    origin = read_origin(inertial)
    body.explicitinertial, body.mass, body.ipos = True, mass, origin[:3, 3]
    body.inertia = np.maximum(moments, _MIN_INERTIA)
    body.iquat = _quaternion(origin[:3, :3] @ axes * np.sign(np.linalg.det(axes)))


def _approach_axes(robot: Element, arm: ArmModel) -> dict[str, Vector]:
    """The direction out of the closed hand, in the frame of each of the hand's links."""
    closed = arm.gripper.positions(arm.gripper.closed_position)
    poses = link_poses(robot, dict(zip(arm.gripper.joints, closed, strict=True)))
    tilt = math.radians(arm.grasp.tilt)
    approach = poses[GRASP_FRAME][:3, :3] @ (math.sin(tilt), 0, math.cos(tilt))
    return {
        link: tuple((approach @ poses[link][:3, :3]).round(6).tolist())
        for link in hand_links(robot, arm)
    }


@functools.lru_cache(maxsize=256)
def _mesh_pieces(shape: bytes, approach: Vector | None) -> list[Floats]:
    """A mesh's hull or, for a part of the hand, slices that leave the gap between the jaws free."""
    triangles = triangles_of([ElementTree.fromstring(shape)])
    if approach:
        return convex_pieces(triangles, np.array(approach))
    hull = hull_points(triangles.reshape(-1, 3))
    return [hull] if len(hull) else []
