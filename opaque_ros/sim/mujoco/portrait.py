"""Draws the whole bench for people to look at.

It uses the arm's visual meshes, and optionally shadows and antialiasing. All of those are too slow
for the camera that perception reads.
"""

from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from opaque_ros.errors import InputError
from opaque_ros.rig.mujoco_arm import add_primitive, mujoco
from opaque_ros.rig.shapes import surfaces
from opaque_ros.rig.urdf import read_urdf, read_vector
from opaque_ros.sim.mujoco.model import ARM_GROUP, scene_spec
from opaque_ros.sim.scene import Scene
from opaque_ros.sim.world import RgbImage

_UNPAINTED = [0.8, 0.8, 0.82, 1.0]
_MIN_TRIANGLES = 4
"""MuJoCo refuses a smaller mesh."""
_ONLY_DRAWN = {"contype": 0, "conaffinity": 0, "density": 0}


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
    robot = read_urdf(scene.rig.arm)
    for link in robot.findall("link"):
        body = spec.body(link.attrib["name"])
        for shape in link.findall("visual") or link.findall("collision"):
            with suppress(InputError):  # A mesh that cannot be read is not drawn.
                _add_visual(spec, body, shape, _colour(robot, shape))
    spec.visual.global_.offwidth = scene.portrait.width
    spec.visual.global_.offheight = scene.portrait.height
    if high_quality:
        quality = spec.visual.quality
        quality.offsamples, quality.shadowsize = 4, 4096
        quality.numslices, quality.numstacks = 28, 16
    return spec.compile()


def _colour(robot: Element, visual: Element) -> list[float]:
    """The colour of a visual's material, which may be defined elsewhere under the same name."""
    names = [material.get("name") for material in visual.findall("material")]
    namesakes = (material for material in robot.iter("material") if material.get("name") in names)
    for material in (*visual.findall("material"), *namesakes):
        with suppress(ValueError):  # It has no colour, or none that can be read.
            red, green, blue, alpha = read_vector(material, "color", "rgba", default="")
            return [red, green, blue, alpha]
    return _UNPAINTED


def _add_visual(spec: Any, body: Any, visual: Element, colour: list[float]) -> None:
    if visual.find("geometry/mesh") is None:
        add_primitive(body, visual, rgba=colour, **_ONLY_DRAWN)
        return
    for triangles, own_colour in surfaces(visual):
        if len(triangles) < _MIN_TRIANGLES:
            continue
        # Triangles that share their corners are shaded smoothly.
        corners, faces = np.unique(triangles.reshape(-1, 3), axis=0, return_inverse=True)
        mesh = spec.add_mesh(
            name=f"visual_{len(spec.meshes)}",
            uservert=corners.ravel().tolist(),
            userface=faces.ravel().tolist(),
            inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
        )
        kind = mujoco.mjtGeom.mjGEOM_MESH
        body.add_geom(type=kind, meshname=mesh.name, rgba=own_colour or colour, **_ONLY_DRAWN)
