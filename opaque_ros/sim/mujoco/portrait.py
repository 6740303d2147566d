"""A picture of the bench for people: the arm's real shells, shadows and antialiasing, all too slow
for the camera.
"""

from typing import Any

import collada
import numpy as np

from opaque_ros.rig.mujoco_arm import mujoco
from opaque_ros.rig.urdf import read_urdf
from opaque_ros.sim.mujoco.model import ARM_GROUP, scene_spec
from opaque_ros.sim.scene import Scene
from opaque_ros.sim.world import RgbImage


def render_portrait(scene: Scene, state: Any) -> RgbImage:
    """Draw `scene` in the configuration of the `MjData` `state`."""
    model, view = portrait_model(scene, fine=True), scene.portrait
    data = mujoco.MjData(model)
    data.qpos, data.mocap_pos = state.qpos, state.mocap_pos
    mujoco.mj_forward(model, data)
    with mujoco.Renderer(model, view.height, view.width, max_geom=1000) as renderer:
        renderer.update_scene(data, "portrait", shells_only())
        return np.asarray(renderer.render())


def portrait_model(scene: Scene, fine: bool) -> Any:
    """An `MjModel` of the scene with the arm's shells.

    Only a `fine` one has shadows and antialiasing.
    """
    spec = scene_spec(scene)
    _add_shells(spec, scene)
    spec.visual.global_.offwidth, spec.visual.global_.offheight = (
        scene.portrait.width,
        scene.portrait.height,
    )
    if fine:
        spec.visual.quality.offsamples, spec.visual.quality.shadowsize = 4, 4096
        spec.visual.quality.numslices, spec.visual.quality.numstacks = 28, 16
    return spec.compile()


def shells_only() -> Any:
    """The `MjvOption` that hides the arm's collision shapes."""
    options = mujoco.MjvOption()
    options.geomgroup[ARM_GROUP] = 0
    return options


def _add_shells(spec: Any, scene: Scene) -> None:
    for link in read_urdf(scene.rig.arm).findall("link"):
        for visual in link.findall("visual"):
            mesh, origin = visual.find("geometry/mesh"), visual.find("origin")
            if mesh is None or not mesh.attrib["filename"].endswith(".dae"):
                continue
            placement = {} if origin is None else origin.attrib
            position, angles = (
                np.array(placement.get(key, "0 0 0").split(), float) for key in ("xyz", "rpy")
            )
            turn = np.empty(4)
            mujoco.mju_euler2Quat(turn, angles, "XYZ")
            for geometry in collada.Collada(mesh.attrib["filename"]).scene.objects("geometry"):
                for part in filter(_is_surface, geometry.primitives()):
                    spec.body(link.attrib["name"]).add_geom(
                        type=mujoco.mjtGeom.mjGEOM_MESH,
                        meshname=_add_mesh(spec, part),
                        pos=position,
                        quat=turn,
                        rgba=part.material.effect.diffuse,
                        contype=0,
                        conaffinity=0,
                        density=0,
                    )


def _is_surface(part: Any) -> bool:
    return isinstance(part, collada.triangleset.BoundTriangleSet)


def _add_mesh(spec: Any, part: Any) -> str:
    name = f"shell_{len(spec.meshes)}"
    spec.add_mesh(
        name=name,
        uservert=part.vertex.ravel().tolist(),
        userface=part.vertex_index.ravel().tolist(),
        inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
    )
    return name
