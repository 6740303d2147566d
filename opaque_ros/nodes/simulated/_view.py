"""The simulator's second view, of the whole arm.

Nothing is drawn, or even started, until somebody subscribes.
"""

import array
import time

from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage

from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.shell.messages import ARM_VIEW
from opaque_ros.sim.simulation import Simulation
from opaque_ros.sim.viewer import Viewer, snapshot

_PERIOD = 0.1
"""Real seconds between two pictures, at least."""


class ArmView:
    def __init__(self, node: Node, simulation: Simulation) -> None:
        self._node, self._simulation = node, simulation
        self._publisher = node.create_publisher(CompressedImage, ARM_VIEW, qos_profile_sensor_data)
        self._onlooker: Viewer | None = None
        self._due, self._drawn, self._picture = 0.0, b"", b""

    def serve(self) -> None:
        """Publish the picture that was last asked for, and ask for the next. It never waits."""
        if time.monotonic() < self._due:
            return
        try:
            if self._onlooker and self._onlooker.busy:
                if (picture := self._onlooker.picture()) is None:
                    return
                self._picture = picture
        except OpaqueError as error:
            self._withdraw(error)
            return
        self._due = time.monotonic() + _PERIOD
        if not self._publisher.get_subscription_count():
            return
        if self._picture:
            self._publisher.publish(
                CompressedImage(format="jpeg", data=array.array("B", self._picture))
            )
        if (scene := snapshot(self._simulation)) != self._drawn:
            self._onlooker = self._onlooker or Viewer(self._simulation.scene.rig.path)
            self._onlooker.draw(scene)
            self._drawn = scene

    def close(self) -> None:
        if self._onlooker:
            self._onlooker.close()

    def _withdraw(self, error: OpaqueError) -> None:
        """With no publisher, the display goes back to the camera's picture."""
        self._node.get_logger().warning(f"No more pictures of the arm: {error}.")
        self._node.destroy_publisher(self._publisher)
        self._due = float("inf")
