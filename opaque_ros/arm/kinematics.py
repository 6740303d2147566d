"""Forward and inverse kinematics on MuJoCo's Jacobians."""

import math

import numpy as np

from opaque_ros.arm.interface import PlanFailed
from opaque_ros.arm.trajectory import Floats
from opaque_ros.rig import ArmModel, Pose
from opaque_ros.rig.geometry import tool_quaternion
from opaque_ros.rig.mujoco_arm import arm_spec, mujoco

_MAX_ITERATIONS = 100
_MAX_STEP = 0.3
_CONVERGED = 1e-4
_DAMPING = 1e-8 * np.eye(6)


class Kinematics:
    """Relates joint angles to the tool's pose. Not thread-safe."""

    def __init__(self, arm: ArmModel) -> None:
        self._model = arm_spec(arm).compile()
        self._data = mujoco.MjData(self._model)
        self._tool = self._data.body(arm.tool_frame)
        self._joints = [self._model.joint(name).id for name in arm.joints]
        self._lower, self._upper = self._model.jnt_range[self._joints].T
        self._posture = np.array(arm.posture)
        self._jacobian = np.zeros((6, self._model.nv))

    def tool_pose(self, angles: Floats) -> Pose:
        self._set(angles)
        x, y, z = self._tool.xpos.tolist()
        return Pose(x, y, z, math.degrees(math.atan2(self._tool.xmat[3], self._tool.xmat[0])))

    def solve(self, pose: Pose, guess: Floats | None = None) -> Floats:
        """The angles nearest the arm's posture that put the tool at `pose`.

        The answer does not depend on the way there, which is what makes paths repeatable.

        Raises:
            PlanFailed: when no angles within the joint limits do.
        """
        angles: Floats = self._posture if guess is None else guess
        goal, turn = np.array(tool_quaternion(pose.yaw)), np.zeros(3)
        for _ in range(_MAX_ITERATIONS):
            self._set(angles)
            mujoco.mj_comPos(self._model, self._data)
            mujoco.mj_jacBody(self._model, self._data, self._jacobian[:3], self._jacobian[3:], self._tool.id)
            mujoco.mju_subQuat(turn, goal, self._tool.xquat)
            error = np.concatenate([pose.position - self._tool.xpos, self._tool.xmat.reshape(3, 3) @ turn])
            jacobian, pull = self._jacobian[:, self._joints], self._posture - angles
            step = pull + jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + _DAMPING, error - jacobian @ pull)
            size = np.abs(step).max()
            angles = np.clip(angles + step * min(1, _MAX_STEP / max(size, _CONVERGED)), self._lower, self._upper)
            if size < _CONVERGED:
                return angles
        raise PlanFailed(f"{pose} is out of reach")

    def _set(self, angles: Floats) -> None:
        self._data.qpos[self._joints] = angles
        mujoco.mj_kinematics(self._model, self._data)
