"""The bench in MuJoCo. The arm holds blocks by friction alone."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from opaque_ros.arm.trajectory import Floats
from opaque_ros.errors import MissingComponent
from opaque_ros.rig.geometry import Pose, yaw_quaternion
from opaque_ros.rig.mujoco_arm import EGL_REMEDY, mujoco
from opaque_ros.sim.mujoco.model import TIMESTEP, scene_spec
from opaque_ros.sim.scene import Scene
from opaque_ros.sim.world import SERVO_LAG, BlockState, RgbImage


class MujocoWorld:
    """A `World` that runs in this process, as fast as it is stepped.

    The arm starts at the joint positions `start`.
    """

    def __init__(self, scene: Scene, start: Floats) -> None:
        self._scene = scene
        self._model = scene_spec(scene).compile()
        self._data = mujoco.MjData(self._model)
        self._count = len(start)
        self._arm_joints = len(scene.rig.arm.joints)
        self._velocities, self._speeding = np.zeros(self._count), np.zeros(self._model.nv)
        self._next_frame = 0.0
        self._carried: list[str] = []
        self._data.qpos[: self._count] = self._data.ctrl[:] = start
        mujoco.mj_forward(self._model, self._data)

    @property
    def time(self) -> float:
        return float(self._data.time)

    def drive(self, positions: Floats, velocities: Floats) -> None:
        # MuJoCo works out a step's force from the position at its start, and so runs a step ahead.
        self._data.ctrl[:] = positions + (SERVO_LAG - TIMESTEP) * velocities
        self._speeding[: self._arm_joints] = (velocities - self._velocities)[: self._arm_joints]
        self._velocities = velocities

    def advance(self, seconds: float) -> None:
        # As an arm's own servos do, allow for its inertia. Otherwise every stop would overshoot by
        # a millimetre.
        mujoco.mj_mulM(self._model, self._data, self._data.qfrc_applied, self._speeding / seconds)
        self._speeding[:] = 0
        mujoco.mj_step(self._model, self._data, nstep=max(1, round(seconds / TIMESTEP)))
        for block in self._carried:
            self._data.body(block).xfrc_applied = 0
        self._carried.clear()

    def joints(self) -> tuple[Floats, Floats]:
        return self._data.qpos[: self._count].copy(), self._data.qvel[: self._count].copy()

    def frame(self) -> tuple[RgbImage, float] | None:
        if self.time < self._next_frame:
            return None
        self._next_frame = self.time + 1 / self._scene.frame_rate - TIMESTEP / 2
        self._renderer.update_scene(self._data, "camera")
        return self._renderer.render(), self.time

    def portrait(self) -> RgbImage:
        from opaque_ros.sim.mujoco.portrait import render_portrait

        # Closing one MuJoCo renderer while another lives frees the wrong context's buffers.
        self.close()
        return render_portrait(self._scene, self._data)

    def move_hand(self, pose: Pose) -> None:
        self._data.mocap_pos[0] = pose.position

    def carry(self, block: str, pose: Pose) -> None:
        self._put(block, pose)
        self._data.body(block).xfrc_applied[:3] = (
            -self._model.body(block).mass * self._model.opt.gravity
        )
        self._carried.append(block)

    def blocks(self) -> dict[str, BlockState]:
        return {block.id: _state(self._data.body(block.id)) for block in self._scene.blocks}

    def reset(self, places: Mapping[str, Pose]) -> None:
        for block, pose in places.items():
            self._put(block, pose)
        mujoco.mj_forward(self._model, self._data)

    def close(self) -> None:
        if renderer := vars(self).pop("_renderer", None):
            renderer.close()

    def _put(self, block: str, pose: Pose) -> None:
        joint = self._data.joint(block)
        joint.qpos, joint.qvel = (*pose.position, *yaw_quaternion(pose.yaw)), 0

    @cached_property
    def _renderer(self) -> Any:
        try:
            return mujoco.Renderer(
                self._model, self._scene.camera.height, self._scene.camera.width, max_geom=1000
            )
        except (ImportError, RuntimeError, mujoco.FatalError) as error:
            raise MissingComponent(f"MuJoCo cannot render ({error}); {EGL_REMEDY}") from error


def _state(body: Any) -> BlockState:
    turn = body.xmat.reshape(3, 3)
    x, y, z = body.xpos.tolist()
    yaw = math.degrees(math.atan2(turn[1, 0], turn[0, 0]))
    tilt = math.degrees(math.acos(np.clip(turn[2, 2], -1, 1)))
    return BlockState(Pose(x, y, z, yaw), tilt, tuple(body.xquat.tolist()))
