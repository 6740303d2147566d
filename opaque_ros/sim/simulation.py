"""Steps a world, its controllers and its person together."""

from collections.abc import Callable

import numpy as np

from opaque_ros.arm.control.hardware import JointReading
from opaque_ros.arm.errors import PlanFailed
from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.arm.trajectory import Floats, Trajectory
from opaque_ros.errors import InputError
from opaque_ros.games import Plane
from opaque_ros.rig.geometry import Vector
from opaque_ros.rig.rig_file import Rig
from opaque_ros.rig.tool_plane import MAX_GOAL_MARKS, marked_goals
from opaque_ros.sim.controller import Servo, TrajectoryController
from opaque_ros.sim.person import ScriptedPerson
from opaque_ros.sim.restocking import Restocking
from opaque_ros.sim.scene import Scene, build_scene
from opaque_ros.sim.world import RgbImage, StandingBlock, World, standing_blocks

TICK = 0.01
"""Simulated seconds in one control cycle."""
_NOISE_LEVELS = 4
"""Sensor noise adds less than this to each 8-bit value."""
_NOISE_OFFSETS = 9973
"""Fresh noise would be slow to draw, so each frame reads one buffer from a random offset."""


class Simulation:
    """The simulated hardware of one rig. It starts with the arm at home and the gripper open.

    Args:
        make_world: builds the world from the scene and the joints' start positions.

    Attributes:
        arm: the controller of the arm's joints.
        fingers: the controller of the gripper's.
        marks: where each goal mark is.

    Raises:
        InputError: when home is out of reach, or a block's name is not a colour.
    """

    def __init__(
        self,
        rig: Rig,
        make_world: Callable[[Scene, Floats], World],
        restocking: Restocking | None = None,
    ) -> None:
        self.scene = build_scene(rig)
        self._restocking = restocking or Restocking.usual(rig)
        self._kinematics = Kinematics(rig.arm)
        self.marks = [self.scene.unused_mark] * MAX_GOAL_MARKS
        try:
            home = self._kinematics.solve(rig.home)
        except PlanFailed as error:
            raise InputError(f"{rig.path}: home: {error}") from None
        gripper = rig.arm.gripper
        open_fingers = np.array(gripper.positions(gripper.open_position))
        self.world = make_world(self.scene, np.r_[home, open_fingers])
        self.world.reset(self._restocking.start_poses(self.scene, seed=0))
        self.arm = TrajectoryController(rig.arm.joints, home, rig.arm.tolerance)
        self.fingers = TrajectoryController(gripper.joints, open_fingers)
        self._servo = Servo(home, self.world.time)
        self.person = ScriptedPerson(self.scene, self.world)

        self._rng = np.random.default_rng(0)
        buffer_size = 3 * self.scene.camera.width * self.scene.camera.height + _NOISE_OFFSETS
        self._noise = self._rng.integers(0, _NOISE_LEVELS, buffer_size, dtype=np.uint8)

    def step(self) -> None:
        """Advance by one `TICK`, under the simulated controllers."""
        midway = self.world.time + TICK / 2
        arm_set_point, _ = self.arm.set_point(midway)
        self.advance(arm_set_point, self.fingers.set_point(midway))
        positions, velocities = self.world.joints()
        count = len(self.arm.joints)
        self.arm.measure(positions[:count], velocities[:count], self.world.time)

    def advance(self, arm: Floats, fingers: tuple[Floats, Floats]) -> None:
        """Advance by one `TICK`, with the set-points given, as from real controllers.

        Args:
            arm: the arm's positions.
            fingers: the fingers' positions and velocities.
        """
        arm_positions, arm_velocities = self._servo.track(arm, self.world.time + TICK / 2)
        finger_positions, finger_velocities = fingers
        self.world.drive(
            np.concatenate([arm_positions, finger_positions]),
            np.concatenate([arm_velocities, finger_velocities]),
        )
        self.person.act()
        self.world.advance(TICK)

    def reading(self) -> JointReading:
        """What the controllers would report now."""
        positions, velocities = self.world.joints()
        count, now = len(self.arm.joints), self.world.time
        reference, _ = self.arm.set_point(now)
        arm = positions[:count], velocities[:count]
        return JointReading(now, *arm, positions[count], velocities[count], reference)

    def follow(self, trajectory: Trajectory) -> None:
        """Start a trajectory of the arm's joints, or of the gripper's."""
        controller = self.arm if trajectory.joints == self.arm.joints else self.fingers
        controller.follow(trajectory, self.world.time)

    def frame(self) -> tuple[RgbImage, float] | None:
        """The camera's new image and its time, or None.

        It has sensor noise, without which perception would take a still scene for a frozen camera.
        """
        frame = self.world.frame()
        if frame is None:
            return None
        image, stamp = frame
        offset = self._rng.integers(_NOISE_OFFSETS)
        noise = self._noise[offset : offset + image.size].reshape(image.shape)
        return image + np.minimum(noise, 255 - image), stamp

    def reset(self, seed: int) -> None:
        """Clear the table for a new tower. `seed` sets the restocking's and the person's errors."""
        self.person.reset(seed)
        self.world.reset(self._restocking.start_poses(self.scene, seed))

    def mark_goals(self, plane: Plane | None) -> None:
        """Mark the table below a game's goals, or clear it."""
        rig, poses = self.scene.rig, [self.scene.unused_mark] * MAX_GOAL_MARKS
        if plane:
            for index, goal in enumerate(marked_goals(plane)):
                poses[index] = rig.tool_plane.pose_of(plane, goal.at).at_height(rig.tower.z)
        if poses != self.marks:
            self.marks = poses
            for index, pose in enumerate(poses):
                self.world.move_mark(index, pose)

    def tool_position(self) -> Vector:
        """Where the tool really is."""
        positions, _ = self.world.joints()
        return self._kinematics.tool_pose(positions[: len(self.arm.joints)]).position

    def standing(self) -> tuple[StandingBlock, ...]:
        """The tower as it really stands, bottom up."""
        return standing_blocks(self.scene, self.world)
