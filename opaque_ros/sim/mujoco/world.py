"""A `World` in MuJoCo. The gripper holds blocks by friction alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from opaque_ros.arm.trajectory import Floats
from opaque_ros.errors import MissingComponent
from opaque_ros.rig.geometry import Pose, yaw_quaternion
from opaque_ros.rig.mujoco_arm import EGL_REMEDY, ArmJoints, mujoco
from opaque_ros.sim.mujoco.model import BACKLASH, TIMESTEP, scene_spec
from opaque_ros.sim.scene import Scene
from opaque_ros.sim.world import SERVO_TIME_CONSTANT, BlockState, RgbImage

_INVISIBLE_MOTION = 1e-6
"""Metres or radians. Rendering is slow, so a scene that has moved no further is not drawn again."""


class MujocoWorld:
    """A `World` that runs in this process, as fast as it is stepped, from the joints at `start`."""

    def __init__(self, scene: Scene, start: Floats) -> None:
        self._scene = scene
        self._model = scene_spec(scene).compile()
        self._data = mujoco.MjData(self._model)
        self._renderer: Any = None
        arm = scene.rig.arm
        self._joints = ArmJoints(self._model, arm)
        self._arm_joints = slice(len(arm.joints))
        joints = [self._model.joint(index) for index in range(self._model.njnt)]
        self._loose = [joint.dofadr[0] for joint in joints if joint.name.startswith(BACKLASH)]
        self._encoder_step = arm.servos.encoder_step
        kinds = self._model.jnt_type[self._model.dof_jntid[self._joints.velocities]]
        self._rotating = kinds == mujoco.mjtJoint.mjJNT_HINGE
        self._velocities = np.zeros(len(start))
        self._velocity_change = np.zeros(self._model.nv)
        """Of the arm's targets, since the last `advance`."""
        self._next_frame_time = 0.0
        self._image: RgbImage | None = None
        self._poses_drawn = np.zeros(0)
        self._carried: list[str] = []
        self._joints.place(self._data, start)
        self._data.ctrl[:] = start
        mujoco.mj_forward(self._model, self._data)

    @property
    def time(self) -> float:
        return float(self._data.time)

    def drive(self, positions: Floats, velocities: Floats) -> None:
        # MuJoCo computes a step's force from the position at its start, and so runs a step ahead.
        self._data.ctrl[:] = (
            self._encoded(positions) + (SERVO_TIME_CONSTANT - TIMESTEP) * velocities
        )
        change = (velocities - self._velocities)[self._arm_joints]
        self._velocity_change[self._joints.velocities[self._arm_joints]] = change
        self._velocities = velocities

    def advance(self, seconds: float) -> None:
        # Feed the inertial force forward, as a real arm's servos do. Without it, every stop would
        # overshoot by a millimetre.
        accelerations = self._velocity_change / seconds
        mujoco.mj_mulM(self._model, self._data, self._data.qfrc_applied, accelerations)
        self._velocity_change[:] = 0
        # No servo acts within a joint's free play, so there the links' weight is not compensated.
        self._data.qfrc_applied[self._loose] = -self._data.qfrc_gravcomp[self._loose]
        mujoco.mj_step(self._model, self._data, nstep=max(1, round(seconds / TIMESTEP)))
        for block in self._carried:
            self._data.body(block).xfrc_applied = 0
        self._carried.clear()

    def joints(self) -> tuple[Floats, Floats]:
        positions = self._encoded(self._data.qpos[self._joints.positions])
        return positions, self._data.qvel[self._joints.velocities]

    def frame(self) -> tuple[RgbImage, float] | None:
        if self.time < self._next_frame_time:
            return None
        self._next_frame_time = self.time + 1 / self._scene.frame_rate - TIMESTEP / 2
        if self._renderer is None:
            self._renderer = self._make_renderer()
        poses = np.hstack([self._data.geom_xpos, self._data.geom_xmat])
        if self._image is None or np.abs(poses - self._poses_drawn).max() > _INVISIBLE_MOTION:
            self._renderer.update_scene(self._data, "camera")
            self._image, self._poses_drawn = self._renderer.render(), poses
        return self._image, self.time

    def portrait(self) -> RgbImage:
        from opaque_ros.sim.mujoco.portrait import render_portrait

        # Closing one MuJoCo renderer while another is open frees the wrong context's buffers.
        self.close()
        return render_portrait(self._scene, self._data)

    def move_hand(self, pose: Pose) -> None:
        self._data.mocap_pos[0] = pose.position

    def move_mark(self, index: int, pose: Pose) -> None:
        self._data.mocap_pos[1 + index] = pose.position

    def carry(self, block: str, pose: Pose) -> None:
        self._set_pose(block, pose)
        weight = self._model.body(block).mass * self._model.opt.gravity
        self._data.body(block).xfrc_applied[:3] = -weight
        self._carried.append(block)

    def blocks(self) -> dict[str, BlockState]:
        states = {}
        for block in self._scene.blocks:
            body = self._data.body(block.id)
            states[block.id] = BlockState.at(tuple(body.xpos.tolist()), tuple(body.xquat.tolist()))
        return states

    def reset(self, poses: Mapping[str, Pose]) -> None:
        for block, pose in poses.items():
            self._set_pose(block, pose)
        mujoco.mj_forward(self._model, self._data)

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
            self._renderer = None

    def _encoded(self, positions: Floats) -> Floats:
        """Angles to the nearest step of the servos' encoders."""
        if not self._encoder_step:
            return positions
        stepped = np.round(positions / self._encoder_step) * self._encoder_step
        return np.where(self._rotating, stepped, positions)

    def _set_pose(self, block: str, pose: Pose) -> None:
        joint = self._data.joint(block)
        joint.qpos = (*pose.position, *yaw_quaternion(pose.yaw))
        joint.qvel = 0

    def _make_renderer(self) -> Any:
        camera = self._scene.camera
        try:
            return mujoco.Renderer(self._model, camera.height, camera.width, max_geom=1000)
        except (ImportError, RuntimeError, mujoco.FatalError) as error:
            raise MissingComponent(f"MuJoCo cannot render ({error}); {EGL_REMEDY}") from error
