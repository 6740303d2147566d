"""Renders the perception benchmark's scenes with MuJoCo. It shares nothing with the simulator."""

import os

import cv2
import numpy as np
from scenes import CORNERS, yaw_matrix

os.environ.setdefault("MUJOCO_GL", "egl")
import mujoco

_ROOM = """
<mujoco>
  <visual>
    <global offwidth="1920" offheight="1080"/>
    <quality shadowsize="1024" offsamples="0" numslices="14" numstacks="6" numquads="1"/>
    <map znear="0.1" shadowclip="0.7"/>
  </visual>
  <statistic extent="1" center="0 0 0.1"/>
  <worldbody><light directional="true" castshadow="true"/><camera name="camera"/></worldbody>
</mujoco>
"""


class SceneRenderer:
    """Renders shapes as BGR pictures of `size`."""

    def __init__(self, size=(640, 480)):
        self.size = size
        self._model = mujoco.MjModel.from_xml_string(_ROOM)
        self._data = mujoco.MjData(self._model)
        self._mujoco = mujoco.Renderer(self._model, size[1], size[0], max_geom=100)

    def render(self, room, objects, pose, light):
        """`room` with the shapes `objects` in it."""
        model, scene = self._model, self._mujoco.scene
        model.cam_pos[0], axes = pose.frame()
        mujoco.mju_mat2Quat(model.cam_quat[0], axes.ravel())
        model.cam_fovy[0] = pose.field_of_view
        model.light_dir[0] = light.direction / np.linalg.norm(light.direction)
        model.light_pos[0] = -1.5 * model.light_dir[0]
        model.light_diffuse[0], model.light_specular[0] = np.multiply(light.lamp, light.tint), 0.3
        model.vis.headlight.ambient[:], model.vis.headlight.diffuse[:] = light.ambient, 0.22
        model.vis.headlight.specular[:] = 0.1
        mujoco.mj_forward(model, self._data)
        self._mujoco.update_scene(self._data, "camera")
        table = scene.ngeom
        for shape in (*room.shapes, *objects):
            _set_geom(scene.geoms[scene.ngeom], shape)
            scene.ngeom += 1
        scene.geoms[table].reflectance = room.gloss
        image = cv2.cvtColor(self._mujoco.render(), cv2.COLOR_RGB2BGR)
        return image if room.glow is None else cv2.add(image, self._glow(*room.glow, pose, objects))

    def _glow(self, at, colour, pose, objects):
        """A soft streak of coloured light, as an arm's status lamp leaves on a table.

        A little falls on the blocks.
        """
        x0, y0, x1, y1 = pose.box([("red", at, 0)], self.size)
        across = np.exp(-(((np.arange(self.size[0]) - (x0 + x1) / 2) / (0.8 * (x1 - x0))) ** 2))
        down = np.exp(-(((np.arange(self.size[1]) - y1) / (1.5 * (y1 - y0))) ** 2))
        reached = np.ones(self.size[::-1], np.float32)
        for kind, centre, half, yaw, _ in objects:
            if kind == "box":
                corners = pose.project(
                    centre + (2 * CORNERS - (0, 0, 1)) * half @ yaw_matrix(yaw).T, self.size
                )
                cv2.fillConvexPoly(reached, cv2.convexHull(np.int32(corners)), 0.2)
        return cv2.merge(
            [np.uint8(reached * np.outer(down, 255 * channel * across)) for channel in colour[::-1]]
        )

    def close(self):
        self._mujoco.close()


def _set_geom(geom, shape):
    kind, *geometry, paint = shape
    colour = np.float32([*np.clip(paint, 0, 1), 1])
    if kind == "box":
        centre, half_size, yaw = geometry
        rotation = yaw_matrix(yaw).ravel()
        mujoco.mjv_initGeom(geom, mujoco.mjtGeom.mjGEOM_BOX, half_size, centre, rotation, colour)
    else:
        start, end, radius = geometry
        capsule = mujoco.mjtGeom.mjGEOM_CAPSULE
        mujoco.mjv_initGeom(geom, capsule, np.zeros(3), start, np.eye(3).ravel(), colour)
        mujoco.mjv_connector(geom, capsule, radius, start, end)
    geom.category = mujoco.mjtCatBit.mjCAT_DYNAMIC
