"""A world, its controllers and its person, stepped together."""

from collections.abc import Callable

import numpy as np

from opaque_ros.arm.errors import PlanFailed
from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.arm.trajectory import Floats
from opaque_ros.errors import InputError
from opaque_ros.rig.rig_file import Rig
from opaque_ros.sim.controller import Servo, TrajectoryController
from opaque_ros.sim.person import SimulatedPerson
from opaque_ros.sim.restocking import Restocking
from opaque_ros.sim.scene import Scene, build_scene
from opaque_ros.sim.world import RgbImage, StandingBlock, World, standing

TICK = 0.01
_NOISE_LEVELS = 4
_NOISE_SHIFTS = 9973


class Simulation:
    """The simulated hardware of one rig, with the arm at home, its fingers open and its supplies
    filled by hand.
    """

    def __init__(
        self,
        rig: Rig,
        make_world: Callable[[Scene, Floats], World],
        restocking: Restocking | None = None,
    ) -> None:
        self.scene = build_scene(rig)
        self._restocking = restocking or Restocking()
        gripper = rig.arm.gripper
        try:
            home = Kinematics(rig.arm).solve(rig.home)
        except PlanFailed as error:
            raise InputError(f"{rig.path}: home: {error}") from None
        fingers = np.full(len(gripper.joints), gripper.open_position)
        self.world = make_world(self.scene, np.r_[home, fingers])
        self.world.reset(self._restocking.places(self.scene, seed=0))
        self.arm = TrajectoryController(rig.arm.joints, home)
        self.fingers = TrajectoryController(gripper.joints, fingers)
        self._servo = Servo(home, self.world.time)
        self.person = SimulatedPerson(self.scene, self.world)
        self._random = np.random.default_rng(0)
        values = 3 * self.scene.camera.width * self.scene.camera.height
        self._noise = self._random.integers(
            0, _NOISE_LEVELS, values + _NOISE_SHIFTS, dtype=np.uint8
        )

    def step(self) -> None:
        """Advance by one `TICK`, under the simulation's own controllers."""
        midway = self.world.time + TICK / 2
        self.advance(self.arm.set_point(midway)[0], self.fingers.set_point(midway))
        (positions, velocities), count = self.world.joints(), len(self.arm.joints)
        self.arm.measure(positions[:count], velocities[:count], self.world.time)

    def advance(self, arm: Floats, fingers: tuple[Floats, Floats]) -> None:
        """Advance by one `TICK`, with the arm's set-point and the fingers' positions and velocities
        given.
        """
        positions, velocities = self._servo.track(arm, self.world.time + TICK / 2)
        self.world.drive(
            np.concatenate([positions, fingers[0]]), np.concatenate([velocities, fingers[1]])
        )
        self.person.act()
        self.world.advance(TICK)

    def frame(self) -> tuple[RgbImage, float] | None:
        """A new RGB picture with sensor noise, and its time.

        Without noise a still scene reads as a frozen camera.
        """
        if (frame := self.world.frame()) is None:
            return None
        picture, stamp = frame
        shift = self._random.integers(_NOISE_SHIFTS)
        noise = self._noise[shift : shift + picture.size].reshape(picture.shape)
        return picture + np.minimum(noise, 255 - picture), stamp

    def reset(self, seed: int) -> None:
        """Clear the table for a new tower.

        `seed` sets the errors of the restocking and of the person.
        """
        self.person.reset(seed)
        self.world.reset(self._restocking.places(self.scene, seed))

    def standing(self) -> tuple[StandingBlock, ...]:
        return standing(self.scene, self.world.blocks())
