"""The simulator node: a bench that looks, from outside, like ros2_control hardware and a camera driver."""

import array
import functools
import importlib.util
import sys
import time
from collections.abc import Callable
from pathlib import Path

import cv2
from rclpy.qos import QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage, Image, JointState
from trajectory_msgs.msg import JointTrajectory

from opaque_ros._files import replacing
from opaque_ros.errors import InputError, choose
from opaque_ros.nodes.hardware.topics import GRIPPER_TRAJECTORY
from opaque_ros.nodes.shell import messages
from opaque_ros.nodes.shell.conversions import read_trajectory, time_message
from opaque_ros.nodes.shell.messages import Mishap
from opaque_ros.nodes.shell.node import RigNode, serve
from opaque_ros.rig import load_rig
from opaque_ros.sim.controller import Controller
from opaque_ros.sim.scene import Scene
from opaque_ros.sim.world import Floats, Picture, World

_TICKS_PER_STATE = 2
_MAX_LAG = 0.1


class SimulatorNode(RigNode):
    def __init__(self) -> None:
        from opaque_ros.sim.simulation import Simulation

        super().__init__("simulator")
        rig = load_rig(self.parameter("rig", "simulation", "A shipped rig's name, or a rig file."))
        self._speed = self.parameter("speed", 1.0, "Simulated seconds for each real one, at most.")
        if not self._speed > 0:
            raise InputError(f"speed must be above 0, not {self._speed:g}")
        simulator = self.parameter("simulator", "mujoco", "mujoco or gazebo.")
        window = self.parameter("window", False, "Open Gazebo's window.")
        self._simulation = Simulation(rig, self._world_maker(simulator, window))
        self._names = [*rig.arm.joints, *rig.arm.gripper.joints]
        self._camera_on = True
        self._due = time.monotonic()

        self._clock_out = self.create_publisher(Clock, "clock", 10)
        names = rig.arm.controllers
        topics = {names.joint_states, names.finger_states}
        self._joint_states = [self.create_publisher(JointState, topic, 10) for topic in topics]
        self._images = self.create_publisher(Image, messages.IMAGE, QoSProfile(depth=2))
        self._jpegs = self.create_publisher(CompressedImage, f"{messages.IMAGE}/compressed", QoSProfile(depth=2))
        self._publish_truth = self.publisher(messages.TRUTH)
        self.create_subscription(JointTrajectory, names.topic, self._follower(self._simulation.arm), 10)
        self.create_subscription(JointTrajectory, GRIPPER_TRAJECTORY, self._follower(self._simulation.fingers), 10)
        self.answer(messages.SIMULATOR_REQUEST, self._handle)
        self._update_actions = self._serve_actions()

    def work(self) -> float:
        if time.monotonic() >= self._due:
            before = self._simulation.world.time
            for _ in range(_TICKS_PER_STATE):
                self._simulation.step()
            self._publish_state()
            self._update_actions()
            # A slow machine runs slower, and does not rush to catch up.
            now = time.monotonic()
            self._due = max(self._due + (self._simulation.world.time - before) / self._speed, now - _MAX_LAG)
        return max(0.0, self._due - time.monotonic())

    def close(self) -> None:
        self._simulation.world.close()

    def _serve_actions(self) -> Callable[[], None]:
        if importlib.util.find_spec("control_msgs") is None:  # PyPI's ROS has none, and the embedded arm needs none.
            return lambda: None
        from opaque_ros.nodes.simulated.actions import SimulatedActions

        return SimulatedActions(self, self._simulation).update

    def _world_maker(self, simulator: str, window: bool) -> Callable[[Scene, Floats], World]:
        if choose(simulator, ["mujoco", "gazebo"], "simulator") == "gazebo":
            from opaque_ros.sim.gazebo.world import GazeboWorld

            return functools.partial(GazeboWorld, speed=self._speed, window=window)
        if window:
            raise InputError("only Gazebo has a window; MuJoCo's camera is shown on the display page")
        from opaque_ros.sim.mujoco_world import MujocoWorld

        return MujocoWorld

    def _follower(self, controller: Controller) -> Callable[[JointTrajectory], None]:
        def follow(message: JointTrajectory) -> None:
            try:
                controller.follow(read_trajectory(message), self._simulation.world.time)
            except InputError as error:
                self.get_logger().error(f"Trajectory rejected: {error}")

        return follow

    def _publish_state(self) -> None:
        simulation = self._simulation
        positions, velocities = simulation.world.joints()
        state = JointState(name=self._names, position=positions.tolist(), velocity=velocities.tolist())
        state.header.stamp = time_message(simulation.world.time)
        self._clock_out.publish(Clock(clock=state.header.stamp))
        for publisher in self._joint_states:
            publisher.publish(state)
        if frame := simulation.frame():
            if self._camera_on and self._images.get_subscription_count():
                self._images.publish(_image_message(*frame))
            if self._camera_on and self._jpegs.get_subscription_count():
                self._jpegs.publish(_jpeg_message(*frame))
            tower, person = simulation.standing(), simulation.person
            names, offsets = tuple(block.name for block in tower), tuple(block.offset for block in tower)
            self._publish_truth(messages.Truth(simulation.world.time, names, offsets, person.hand, person.busy))

    def _handle(self, request: messages.SimulatorRequest) -> None:
        person = self._simulation.person
        match request:
            case messages.ClearTable():
                self._simulation.reset(request.seed)
            case messages.PersonStacks():
                person.stack(*request.blocks)
            case messages.SavePortrait():
                _, png = cv2.imencode(".png", cv2.cvtColor(self._simulation.world.portrait(), cv2.COLOR_RGB2BGR))
                with replacing(Path(request.path)) as draft:
                    draft.write_bytes(png.tobytes())
            case messages.CauseMishap(mishap=Mishap.REACH_IN):
                person.reach_in(seconds=1.5)
            case messages.CauseMishap(mishap=Mishap.KNOCK_OVER):
                person.knock_over()
            case messages.CauseMishap(mishap=Mishap.EMPTY_SUPPLY):
                person.empty_supply()
            case messages.CauseMishap(mishap=Mishap.CONTROLLER_OFF | Mishap.CONTROLLER_ON):
                self._simulation.arm.hold(self._simulation.world.time)
                self._simulation.arm.active = request.mishap is Mishap.CONTROLLER_ON
            case messages.CauseMishap():
                self._camera_on = request.mishap is Mishap.CAMERA_ON


def _image_message(picture: Picture, stamp: float) -> Image:
    height, width, _ = picture.shape
    image = Image(height=height, width=width, encoding="rgb8", step=3 * width, data=array.array("B", picture.tobytes()))
    image.header.stamp, image.header.frame_id = time_message(stamp), "camera"
    return image


def _jpeg_message(picture: Picture, stamp: float) -> CompressedImage:
    _, jpeg = cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 90])
    image = CompressedImage(format="rgb8; jpeg compressed bgr8", data=array.array("B", jpeg.tobytes()))
    image.header.stamp, image.header.frame_id = time_message(stamp), "camera"
    return image


def main() -> int:
    return serve(SimulatorNode)


if __name__ == "__main__":
    sys.exit(main())
