"""Draws the whole bench for people to look at.

It uses the arm's visual meshes, and optionally shadows and antialiasing. All of those are too slow
for the camera that perception reads.
"""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

import collada
import numpy as np

from opaque_ros.rig.mujoco_arm import mujoco
from opaque_ros.rig.urdf import read_urdf, read_vector
from opaque_ros.sim.mujoco.model import ARM_GROUP, scene_spec
from opaque_ros.sim.scene import Scene
from opaque_ros.sim.world import RgbImage


def render_portrait(scene: Scene, state: Any) -> RgbImage:
    """Draw `scene` once, at high quality, in the configuration of the `MjData` `state`."""
    model = portrait_model(scene, high_quality=True)
    data = mujoco.MjData(model)
    data.qpos, data.mocap_pos = state.qpos, state.mocap_pos
    camera = scene.portrait
    with mujoco.Renderer(model, camera.height, camera.width, max_geom=1000) as renderer:
        return render(renderer, data)


def render(renderer: Any, data: Any) -> RgbImage:
    """Draw the positions in `data`, with a renderer of a `portrait_model`."""
    mujoco.mj_kinematics(renderer.model, data)
    mujoco.mj_camlight(renderer.model, data)
    options = mujoco.MjvOption()
    options.geomgroup[ARM_GROUP] = 0
    renderer.update_scene(data, "portrait", options)
    return np.asarray(renderer.render())


def portrait_model(scene: Scene, high_quality: bool) -> Any:
    """An `MjModel` of the scene with the arm's visual meshes."""
    spec = scene_spec(scene)
    for link in read_urdf(scene.rig.arm).findall("link"):
        for visual in link.findall("visual"):
            _add_visual(spec, link.attrib["name"], visual)
    spec.visual.global_.offwidth = scene.portrait.width
    spec.visual.global_.offheight = scene.portrait.height
    if high_quality:
        quality = spec.visual.quality
        quality.offsamples, quality.shadowsize = 4, 4096
        quality.numslices, quality.numstacks = 28, 16
    return spec.compile()


def _add_visual(spec: Any, link: str, visual: Element) -> None:
    """Add a URDF visual's COLLADA mesh, which MuJoCo cannot load by itself."""
    mesh = visual.find("geometry/mesh")
    if mesh is None or not mesh.attrib["filename"].endswith(".dae"):
        return
    orientation = np.empty(4)
    mujoco.mju_euler2Quat(orientation, read_vector(visual, "origin", "rpy"), "XYZ")
    for surface in _surfaces(mesh.attrib["filename"]):
        name = f"visual_{len(spec.meshes)}"
        spec.add_mesh(
            name=name,
            uservert=surface.vertex.ravel().tolist(),
            userface=surface.vertex_index.ravel().tolist(),
            inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
        )
        spec.body(link).add_geom(
            type=mujoco.mjtGeom.mjGEOM_MESH,
            meshname=name,
            pos=read_vector(visual, "origin", "xyz"),
            quat=orientation,
            rgba=surface.material.effect.diffuse,
            contype=0,
            conaffinity=0,
            density=0,
        )


def _surfaces(filename: str) -> Iterator[Any]:
    """The triangle sets in a COLLADA file. Each has one material."""
    for geometry in collada.Collada(filename).scene.objects("geometry"):
        for primitive in geometry.primitives():
            if isinstance(primitive, collada.triangleset.BoundTriangleSet):
                yield primitive
