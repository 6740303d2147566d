"""The simulator node: a simulated bench that looks like a lab's arm and camera drivers."""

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
from opaque_ros.nodes.common.clocks import header_at
from opaque_ros.nodes.common.messages import SimulatedFault
from opaque_ros.nodes.common.node import RigNode, run_node
from opaque_ros.nodes.common.realtime import Priority
from opaque_ros.nodes.sim.ros2_control_config import STATE_TOPIC
from opaque_ros.rig.rig_file import BENCH_FRAME, load_rig
from opaque_ros.sim.restocking import Restocking
from opaque_ros.sim.scene import Scene
from opaque_ros.sim.world import World
from opaque_ros.trial.public import PublicState

_MAX_STEPS_PER_STATE = 3
"""A fast simulation publishes its state less often than it steps."""
_MAX_LAG = 0.1
"""Seconds of lag that the simulation catches up on. Beyond that, a slow machine runs slower."""
_MAX_LAG_UNDER_ROS2_CONTROL = 1.0
"""The same for MuJoCo under real controllers. Skipping their commands would make the arm surge."""
_STOPPED_CLOCK_PERIOD = 0.01
"""Real seconds between two states while the simulated clock is stopped."""
_LATE_CAMERA_DELAY = 2.0  # Real seconds.
_REACH_IN_TIME = 1.5  # Simulated seconds.


class _Controllers(Protocol):
    """What drives the simulated joints: the built-in controllers, or real ones."""

    def step(self, due: float) -> None:
        """Advance the simulation by the step that was due at this time on the steady clock."""

    def publish(self, state: JointState) -> None:
        """Publish whatever the controllers report, given the true joint state."""

    def set_speed_scaling(self, factor: float) -> None: ...

    def inject(self, fault: SimulatedFault) -> None: ...


class SimulatorNode(RigNode):
    def __init__(self) -> None:
        # Imported here so that `run_node` can name a missing extra.
        from opaque_ros.nodes.sim.cameras import ArmViewPublisher, CameraDriver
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
        usual = Restocking.usual(rig)
        millimetres = self.parameter(
            "restock_mm", usual.millimetres, "How far off its mark a supply block may stand."
        )
        degrees = self.parameter(
            "restock_degrees", usual.degrees, "How far a supply block may be turned."
        )
        restocking = Restocking(millimetres, degrees)
        gazebo = choose(simulator, ["mujoco", "gazebo"], "simulator") == "gazebo"
        controllers = choose(controllers, ["simulated", "ros2_control"], "controllers")
        ros2_control = controllers == "ros2_control"

        self._simulation = Simulation(rig, self._world_factory(gazebo, window), restocking)
        self._controllers = self._create_controllers(ros2_control)
        if ros2_control:
            self.realtime_priority = Priority.SIMULATED_HARDWARE
        # Gazebo keeps its own time, so it cannot catch up.
        self._max_lag = _MAX_LAG_UNDER_ROS2_CONTROL if ros2_control and not gazebo else _MAX_LAG
        self._camera = CameraDriver(self)
        self._arm_view = ArmViewPublisher(self, self._simulation)
        self._joint_names = [*rig.arm.joints, *rig.arm.gripper.joints]
        self._steps_per_state = min(max(1, round(self._speed)), _MAX_STEPS_PER_STATE)
        self._clock_running = True
        self._next_due = time.monotonic()
        self._lag = 0.0
        self._clock_publisher = self.create_publisher(Clock, "clock", 10)
        self._true_joints = self.create_publisher(JointState, STATE_TOPIC, 10)
        self._publish_truth = self.publisher(messages.TRUTH)
        self.serve_requests(messages.SIMULATOR_REQUEST, self._on_request)
        self.subscribe(messages.TRIAL_STATE, self._on_trial_state)

    def update(self) -> float:
        if time.monotonic() >= self._next_due:
            real_seconds = self._step() if self._clock_running else _STOPPED_CLOCK_PERIOD
            self._publish_state()
            if self._lag <= _MAX_LAG:  # Rendering is slow, so frames are dropped to catch up.
                self._publish_frame()
                self._arm_view.update()
            now = time.monotonic()
            self._lag = min(now - self._next_due - real_seconds, self._max_lag)
            self._next_due = now - self._lag
        return max(0.0, self._next_due - time.monotonic())

    def close(self) -> None:
        self._arm_view.close()
        self._simulation.world.close()

    def _world_factory(self, gazebo: bool, window: bool) -> Callable[[Scene, Floats], World]:
        if gazebo:
            from opaque_ros.sim.gazebo.world import GazeboWorld

            return functools.partial(GazeboWorld, speed=self._speed, window=window)
        if window:
            raise InputError(
                "only Gazebo has a window; MuJoCo's camera is shown on the display page"
            )
        from opaque_ros.sim.mujoco.world import MujocoWorld

        return MujocoWorld

    def _create_controllers(self, ros2_control: bool) -> _Controllers:
        if ros2_control:
            from opaque_ros.nodes.sim.ros2_control import Ros2ControlBridge

            return Ros2ControlBridge(self, self._simulation)
        from opaque_ros.nodes.sim.controllers import SimulatedControllers

        return SimulatedControllers(self, self._simulation)

    def _step(self) -> float:
        """Advance the simulation, and return the real seconds that this should take."""
        before = self._simulation.world.time
        for _ in range(self._steps_per_state):
            self._controllers.step(self._next_due)
        return (self._simulation.world.time - before) / self._speed

    def _publish_state(self) -> None:
        world = self._simulation.world
        positions, velocities = world.joints()
        state = JointState(
            name=self._joint_names, position=positions.tolist(), velocity=velocities.tolist()
        )
        state.header = header_at(world.time, BENCH_FRAME)
        self._clock_publisher.publish(Clock(clock=state.header.stamp))
        if self._true_joints.get_subscription_count():
            self._true_joints.publish(state)
        self._controllers.publish(state)

    def _publish_frame(self) -> None:
        simulation = self._simulation
        frame = simulation.frame()
        if not frame:
            return
        self._camera.publish(*frame)
        tower = simulation.standing()
        truth = messages.Truth(
            time=simulation.world.time,
            standing=tuple(block.name for block in tower),
            offsets=tuple(block.offset for block in tower),
            hand=simulation.person.hand,
            person_busy=simulation.person.busy,
            tool=simulation.tool_position(),
        )
        self._publish_truth(truth)

    def _on_trial_state(self, trial: PublicState) -> None:
        self._simulation.mark_goals(trial.plane.layout if trial.plane else None)

    def _on_request(self, request: messages.SimulatorRequest) -> None:
        match request:
            case messages.ClearTable():
                self._simulation.reset(request.seed)
            case messages.PersonStacks():
                self._simulation.person.stack(*request.blocks)
            case messages.SavePortrait():
                self._save_portrait(Path(request.path))
            case messages.ScaleSpeed():
                self._controllers.set_speed_scaling(request.share)
            case messages.CauseMishap():
                self._inject(request.mishap)

    def _save_portrait(self, path: Path) -> None:
        portrait = cv2.cvtColor(self._simulation.world.portrait(), cv2.COLOR_RGB2BGR)
        _, png = cv2.imencode(".png", portrait)
        with atomic_write(path) as draft:
            draft.write_bytes(png.tobytes())

    def _inject(self, fault: SimulatedFault) -> None:
        person = self._simulation.person
        match fault:
            case SimulatedFault.REACH_IN:
                person.reach_in(_REACH_IN_TIME)
            case SimulatedFault.KNOCK_OVER:
                person.knock_over()
            case SimulatedFault.EMPTY_SUPPLY:
                person.empty_supply()
            case SimulatedFault.CAMERA_ON | SimulatedFault.CAMERA_OFF:
                self._camera.enabled = fault is SimulatedFault.CAMERA_ON
                self._camera.delay = 0.0
            case SimulatedFault.CAMERA_LATE:
                self._camera.delay = _LATE_CAMERA_DELAY * self._speed
            case SimulatedFault.CLOCK_ON | SimulatedFault.CLOCK_OFF:
                self._clock_running = fault is SimulatedFault.CLOCK_ON
            case _:
                self._controllers.inject(fault)


def main() -> int:
    return run_node(SimulatorNode)


if __name__ == "__main__":
    sys.exit(main())
