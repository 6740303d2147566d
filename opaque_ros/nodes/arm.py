"""The arm node: does one job at a time on a worker thread, and stops by itself when the bench is not safe."""

import os
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import replace

import rclpy
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from opaque_ros.arm.interface import GraspFailed, Leg, PlanFailed
from opaque_ros.arm.stacking import check_reach, do_job
from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.hardware.planners import connect_arm
from opaque_ros.nodes.shell.health import CHECK, Peers, Silence
from opaque_ros.nodes.shell.markers import SCENE, scene_markers
from opaque_ros.nodes.shell.messages import ARM_COMMAND, ARM_STATUS, SIGHT, ArmCommand, ArmStatus
from opaque_ros.nodes.shell.node import LATCHED, RigNode, serve
from opaque_ros.perception.sight import Sight
from opaque_ros.rig import load_rig
from opaque_ros.trial.events import Cause, Paused
from opaque_ros.trial.rules import hazard

_CAUSES: dict[type[Exception], Cause] = {GraspFailed: Cause.GRASP, PlanFailed: Cause.PLAN}


class ArmNode(RigNode):
    def __init__(self) -> None:
        super().__init__("arm")
        self._rig = load_rig(self.parameter("rig", "simulation", "A shipped rig's name, or a rig file."))
        planner = self.parameter("planner", "embedded", "embedded or moveit.")
        self._arm, self._hardware = connect_arm(self, self._rig, planner)
        check_reach(self._arm.planner.plan, self._rig)
        self._scene = self.create_publisher(MarkerArray, SCENE, LATCHED)
        self._scene.publish(scene_markers(self._rig, ()))
        self._peers = Peers(self, ["trial"], self._rig.limits.heartbeat)
        self._frames = Silence(self._rig.limits.camera_silence)
        self._hazard: Paused | None = None
        self._stopped_by: Paused | None = None
        self._worker = threading.Thread()
        self._status = ArmStatus(self.run)
        self._publish = self.publisher(ARM_STATUS)
        self._publish(self._status)
        self.subscribe(SIGHT, self._see)
        self.subscribe(ARM_COMMAND, self._obey)
        self.create_service(Trigger, "open_gripper", self._open_gripper)
        self.every(CHECK, self._guard)

    def trouble(self) -> str:
        danger = self._danger()
        return self._hardware.trouble() or (danger.detail if danger and danger.cause is not Cause.HAND else "")

    def close(self) -> None:
        self._stop(Paused(Cause.NODE, "The arm node was shut down."))
        deadline = time.monotonic() + 1.0
        while (self._hardware.braking or self._worker.is_alive()) and time.monotonic() < deadline:
            rclpy.spin_once(self, executor=self.executor, timeout_sec=0.02)
        self._hardware.flush()

    def _see(self, sight: Sight) -> None:
        self._frames.heard()
        self._hazard = hazard(sight)
        self._guard()

    def _danger(self) -> Paused | None:
        if silent := self._peers.silent():
            return Paused(Cause.NODE, silent)
        if self._frames.lapsed:
            return Paused(Cause.CAMERA, "Nothing has come from the perception node.")
        return self._hazard

    def _guard(self) -> None:
        if danger := self._danger():
            self._stop(danger)

    def _stop(self, reason: Paused) -> None:
        if self._status.working and self._stopped_by is None:
            self._stopped_by = reason
            self._arm.stop()

    def _obey(self, command: ArmCommand) -> None:
        job = command.job
        if command.run != self.run:
            return
        if job is None:
            self._stop(Paused(Cause.STOPPED, "The job was cancelled."))
        elif not self._worker.is_alive() and (
            command.sender != self._status.sender or command.number > self._status.number
        ):
            self._status = ArmStatus(self.run, command.sender, command.number, working=True)
            self._publish(self._status)
            self._stopped_by = None
            self._arm.rearm()
            self._guard()
            self._start(lambda: do_job(self._arm, self._rig, job, self._show), self._report)

    def _show(self, legs: tuple[Leg, ...]) -> None:
        self._scene.publish(scene_markers(self._rig, legs))

    def _open_gripper(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success = not self._worker.is_alive()
        response.message = "Opening." if response.success else "The arm is working; stop it first."
        if response.success:
            self._arm.rearm()
            self._start(self._arm.release, lambda failure: failure and self.get_logger().error(failure.detail))
        return response

    def _start(self, task: Callable[[], None], report: Callable[[Paused | None], object]) -> None:
        def work() -> None:
            failure: Paused | None = Paused(Cause.NODE, "The arm node failed; see its log.")
            try:
                task()
                failure = None
            except OpaqueError as error:
                text = str(error) + "." * (not str(error).endswith("?"))
                failure = Paused(_CAUSES.get(type(error), Cause.CONTROLLER), text[0].upper() + text[1:])
            finally:
                if failure:
                    self._arm.stop()
                report(failure)

        self._worker = threading.Thread(target=work, daemon=True)
        self._worker.start()

    def _report(self, failure: Paused | None) -> None:
        self._status = replace(self._status, working=False, failure=self._stopped_by or failure)
        self._publish(self._status)


def main() -> int:
    code = serve(ArmNode)
    if "moveit" in sys.modules:  # It cannot be torn down: its plugins unload beneath a thread that nothing can join.
        sys.stderr.flush()
        os._exit(code)
    return code


if __name__ == "__main__":
    sys.exit(main())
