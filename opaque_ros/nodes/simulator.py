"""The simulator node: a bench that looks, from outside, like ros2_control hardware and a camera
driver.
"""

import functools
import math
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import cv2
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState

from opaque_ros.arm.trajectory import Floats
from opaque_ros.errors import InputError, choose
from opaque_ros.io.files import atomic_write
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.conversions import time_message
from opaque_ros.nodes.common.messages import SimulatedFault
from opaque_ros.nodes.common.node import RigNode, run_node
from opaque_ros.nodes.common.realtime import Priority
from opaque_ros.nodes.sim.cameras import CameraDriver
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.sim.restocking import Restocking
from opaque_ros.sim.scene import Scene
from opaque_ros.sim.world import World

_MAX_TICKS_PER_STATE = 3
"""A fast simulation publishes its state less often than it steps."""
_MAX_LAG = 0.1
"""Seconds that a simulation which falls behind makes up again. A slow machine just runs slower."""
_MAX_LAG_UNDER_CONTROLLERS = 1.0
"""The same for MuJoCo under real controllers, which do not wait.

Skipping their commands would make the arm surge.
"""
_WHILE_STOPPED = 0.01
"""Seconds between states while the clock is off."""
_LATE_FRAMES = 2.0
_REACH = 1.5
_CONTROLLERS = ("simulated", "ros2_control")


class _Controllers(Protocol):
    """The simulator's own, or real ones."""

    def step(self, due: float) -> None:
        """Advance the simulation by the tick that was due at this time on the steady clock."""

    def publish(self, state: JointState) -> None: ...

    def scale(self, share: float) -> None: ...

    def suffer(self, mishap: SimulatedFault) -> None: ...


class SimulatorNode(RigNode):
    def __init__(self) -> None:
        from opaque_ros.nodes.sim.cameras import ArmView
        from opaque_ros.sim.simulation import Simulation

        super().__init__("simulator")
        rig = load_rig(self.parameter("rig", "simulation", "A shipped rig's name, or a rig file."))
        self._speed = self.parameter("speed", 1.0, "Simulated seconds for each real one, at most.")
        if not 0 < self._speed < math.inf:
            raise InputError(f"speed must be a finite number above 0, not {self._speed:g}")
        simulator = self.parameter("simulator", "mujoco", "mujoco or gazebo.")
        window = self.parameter("window", False, "Open Gazebo's window.")
        controllers = self.parameter(
            "controllers", "simulated", "simulated, or ros2_control to be hardware under it."
        )
        restocking = Restocking(
            self.parameter(
                "restock_mm",
                Restocking.millimetres,
                "How far off its mark a supply block may stand.",
            ),
            self.parameter(
                "restock_degrees", Restocking.degrees, "How far a supply block may be turned."
            ),
        )
        self._simulation = Simulation(rig, self._world_maker(simulator, window), restocking)
        self._controllers = self._connect(controllers)
        # Gazebo keeps its own time, so it cannot be hurried.
        replays = choose(
            controllers, _CONTROLLERS, "controllers"
        ) == "ros2_control" and not _is_gazebo(simulator)
        self._max_lag = _MAX_LAG_UNDER_CONTROLLERS if replays else _MAX_LAG
        self._camera = CameraDriver(self)
        self._view = ArmView(self, self._simulation)
        self._names = [*rig.arm.joints, *rig.arm.gripper.joints]
        self._ticks = min(max(1, round(self._speed)), _MAX_TICKS_PER_STATE)
        self._clock_on, self._due, self._lag = True, time.monotonic(), 0.0
        self._clock_out = self.create_publisher(Clock, "clock", 10)
        self._true_joints = self.create_publisher(JointState, "simulator/joint_states", 10)
        self._publish_truth = self.publisher(messages.TRUTH)
        self.answer(messages.SIMULATOR_REQUEST, self._handle)

    def work(self) -> float:
        if time.monotonic() >= self._due:
            passed = self._step() if self._clock_on else _WHILE_STOPPED
            self._publish_state()
            # Rendering is what takes the time, so the camera drops frames while a long lag is made
            # up.
            if self._lag <= _MAX_LAG:
                self._publish_frame()
                self._view.serve()
            now = time.monotonic()
            self._lag = min(now - self._due - passed, self._max_lag)
            self._due = now - self._lag
        return max(0.0, self._due - time.monotonic())

    def close(self) -> None:
        self._view.close()
        self._simulation.world.close()

    def _step(self) -> float:
        """Returns the real seconds that the step stands for."""
        before = self._simulation.world.time
        for _ in range(self._ticks):
            self._controllers.step(self._due)
        return (self._simulation.world.time - before) / self._speed

    def _connect(self, controllers: str) -> _Controllers:
        if choose(controllers, _CONTROLLERS, "controllers") == "simulated":
            from opaque_ros.nodes.sim.controllers import SimulatedControllers

            return SimulatedControllers(self, self._simulation)
        from opaque_ros.nodes.sim.ros2_control import Ros2ControlBridge

        self._priority = Priority.SIMULATED_HARDWARE
        return Ros2ControlBridge(self, self._simulation)

    def _world_maker(self, simulator: str, window: bool) -> Callable[[Scene, Floats], World]:
        if _is_gazebo(simulator):
            from opaque_ros.sim.gazebo.world import GazeboWorld

            return functools.partial(GazeboWorld, speed=self._speed, window=window)
        if window:
            raise InputError(
                "only Gazebo has a window; MuJoCo's camera is shown on the display page"
            )
        from opaque_ros.sim.mujoco.world import MujocoWorld

        return MujocoWorld

    def _publish_state(self) -> None:
        simulation = self._simulation
        positions, velocities = simulation.world.joints()
        state = JointState(
            name=self._names, position=positions.tolist(), velocity=velocities.tolist()
        )
        state.header.stamp = time_message(simulation.world.time)
        self._clock_out.publish(Clock(clock=state.header.stamp))
        if self._true_joints.get_subscription_count():
            self._true_joints.publish(state)
        self._controllers.publish(state)

    def _publish_frame(self) -> None:
        simulation = self._simulation
        if frame := simulation.frame():
            self._camera.publish(*frame)
            tower, person = simulation.standing(), simulation.person
            names, offsets = (
                tuple(block.name for block in tower),
                tuple(block.offset for block in tower),
            )
            self._publish_truth(
                messages.Truth(simulation.world.time, names, offsets, person.hand, person.busy)
            )

    def _handle(self, request: messages.SimulatorRequest) -> None:
        match request:
            case messages.ClearTable():
                self._simulation.reset(request.seed)
            case messages.PersonStacks():
                self._simulation.person.stack(*request.blocks)
            case messages.SavePortrait():
                _, png = cv2.imencode(
                    ".png", cv2.cvtColor(self._simulation.world.portrait(), cv2.COLOR_RGB2BGR)
                )
                with atomic_write(Path(request.path)) as draft:
                    draft.write_bytes(png.tobytes())
            case messages.ScaleSpeed():
                self._controllers.scale(request.share)
            case messages.CauseMishap():
                self._suffer(request.mishap)

    def _suffer(self, mishap: SimulatedFault) -> None:
        person = self._simulation.person
        match mishap:
            case SimulatedFault.REACH_IN:
                person.reach_in(_REACH)
            case SimulatedFault.KNOCK_OVER:
                person.knock_over()
            case SimulatedFault.EMPTY_SUPPLY:
                person.empty_supply()
            case SimulatedFault.CAMERA_ON | SimulatedFault.CAMERA_OFF:
                self._camera.on, self._camera.delay = mishap is SimulatedFault.CAMERA_ON, 0.0
            case SimulatedFault.CAMERA_LATE:
                self._camera.delay = _LATE_FRAMES * self._speed
            case SimulatedFault.CLOCK_ON | SimulatedFault.CLOCK_OFF:
                self._clock_on = mishap is SimulatedFault.CLOCK_ON
            case _:
                self._controllers.suffer(mishap)


def _is_gazebo(simulator: str) -> bool:
    return choose(simulator, ["mujoco", "gazebo"], "simulator") == "gazebo"


def main() -> int:
    return run_node(SimulatorNode)


if __name__ == "__main__":
    sys.exit(main())
