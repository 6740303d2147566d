"""The arm node: does one job at a time on a worker thread, and stops by itself when the bench is
not safe.
"""

import os
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import rclpy
from rclpy.impl.logging_severity import LoggingSeverity
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from opaque_ros.arm.centring import HeldBlockMonitor
from opaque_ros.arm.errors import GraspFailed, PlanFailed
from opaque_ros.arm.job import Job
from opaque_ros.arm.pick_and_place import check_reach, do_job, plan_ahead
from opaque_ros.arm.route import Segment
from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.common.markers import SCENE, scene_markers
from opaque_ros.nodes.common.messages import (
    ARM_COMMAND,
    ARM_STATUS,
    PLAN_AHEAD,
    SIGHT,
    ArmCommand,
    ArmStatus,
    Prospects,
)
from opaque_ros.nodes.common.node import LATCHED, RigNode, run_node
from opaque_ros.nodes.common.realtime import Priority, has_realtime_priority
from opaque_ros.nodes.common.watchdog import HESITATION_TIMEOUT, SAFETY_PERIOD, HeartbeatMonitor
from opaque_ros.nodes.control.backends import connect_arm
from opaque_ros.nodes.control.latency import unsafe_speed
from opaque_ros.nodes.control.safety_monitor import SafetyMonitor, sentence
from opaque_ros.perception.sight import Sight
from opaque_ros.rig.rig_file import MAX_TOOL_SPEED, load_rig
from opaque_ros.trial.events import Cause, Paused

_CAUSES: dict[type[Exception], Cause] = {GraspFailed: Cause.GRASP, PlanFailed: Cause.PLAN}
_LAST_STOP = 1.0
"""Seconds that a node which is shutting down stays, to see its brake through."""


class ArmNode(RigNode):
    _priority = Priority.STOP

    def __init__(self) -> None:
        super().__init__("arm")
        rig = load_rig(self.parameter("rig", "simulation", "A shipped rig's name, or a rig file."))
        planner = self.parameter("planner", "embedded", "embedded or moveit.")
        gripper = self.parameter("gripper", "", "The gripper's action, in place of the arm file's.")
        controllers = replace(rig.arm.controllers, gripper=gripper or rig.arm.controllers.gripper)
        fastest = self.parameter(
            "max_tool_speed", MAX_TOOL_SPEED, "Metres a second, if below the rig's tool_speed."
        )
        limits = replace(rig.limits, tool_speed=min(rig.limits.tool_speed, fastest))
        self._rig = replace(rig, arm=replace(rig.arm, controllers=controllers), limits=limits)
        self._arm, self._hardware = connect_arm(self, self._rig, planner, self.watchdog_clock)
        self.get_logger().set_level(
            LoggingSeverity.INFO
        )  # The MoveIt planner has silenced every logger.
        if limits != rig.limits:
            self.get_logger().info(f"The tool's speed is limited to {fastest:g} m/s.")
        check_reach(self._arm.planner.plan, self._rig)
        self._scene = self.create_publisher(MarkerArray, SCENE, LATCHED)
        self._scene.publish(scene_markers(self._rig, ()))
        # The scoring and display nodes neither watch nor command the arm. The trial pauses if one
        # of them is lost.
        self._peers = HeartbeatMonitor(
            self, ["trial"], rig.limits.heartbeat, ["simulator", "perception"], self.watchdog_clock
        )
        self._monitor = SafetyMonitor(self._peers, rig.limits, self._hardware, self.watchdog_clock)
        self._held_block = HeldBlockMonitor(rig.limits, idle=self._arm.finger_width)
        self._stopped_by: Paused | None = None
        self._lock = threading.RLock()
        """Guards the monitor and the status, which the worker changes when its job ends."""
        self._worker, self._busy = ThreadPoolExecutor(1), False
        self._status = ArmStatus(self.run)
        self._publish = self.publisher(ARM_STATUS)
        self._publish(self._status)
        self.subscribe(ARM_COMMAND, self._obey)
        self.subscribe(SIGHT, self._see)
        self.subscribe(PLAN_AHEAD, self._plan_ahead)
        self.create_service(Trigger, "open_gripper", self._open_gripper)
        self.every(SAFETY_PERIOD, self._guard)

    def trouble(self) -> str:
        with self._lock:
            danger = self._monitor.danger()
        if danger and danger.cause is Cause.NODE:
            return danger.detail
        fault = danger.detail if danger and danger.cause is not Cause.HAND else ""
        return self._hardware.trouble() or fault or self._unsafe_speed()

    def close(self) -> None:
        self._stop(Paused(Cause.NODE, "The arm node was shut down."))
        deadline = time.monotonic() + _LAST_STOP
        while (self._hardware.braking or self._busy) and time.monotonic() < deadline:
            rclpy.spin_once(self, executor=self.executor, timeout_sec=SAFETY_PERIOD)
        self._hardware.link.flush()
        self._worker.shutdown(wait=False, cancel_futures=True)

    def _unsafe_speed(self) -> str:
        """Why this computer cannot stop a real arm in time.

        A simulated arm only takes longer to stop.
        """
        if self._peers.has_heard("simulator"):
            return ""
        unsafe = unsafe_speed(
            self._rig.limits.tool_speed, self._hardware.link.latency, has_realtime_priority()
        )
        return unsafe and sentence(unsafe)

    def _see(self, sight: Sight) -> None:
        with self._lock:
            self._monitor.see(sight)
            self._guard()
        self._held_block.see(sight)

    def _guard(self) -> None:
        with self._lock:
            braked_by_trial = self._hardware.stops.watch()
            if not self._status.working or self._stopped_by:
                return
            self._monitor.check(braked_by_trial, self._arm.stalled)
            if danger := self._monitor.danger():
                self._stop(danger)
            elif self._monitor.waiting_for:
                self._arm.hesitate()
            else:
                self._arm.proceed(HESITATION_TIMEOUT)
            self._update_status()

    def _update_status(self, **changes: Any) -> None:
        monitor = self._monitor
        status = replace(
            self._status,
            waiting_for=monitor.waiting_for,
            hesitations=monitor.hesitations,
            **changes,
        )
        if status.waiting_for and not self._status.waiting_for:
            self.get_logger().warning(f"Waiting: {status.waiting_for.detail}")
        if status != self._status:
            self._status = status
            self._publish(status)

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
        elif not self._busy and (
            command.sender != self._status.sender or command.number > self._status.number
        ):
            self._stopped_by = None
            self._arm.rearm()
            self._monitor.begin_job()
            self._update_status(
                sender=command.sender, number=command.number, working=True, failure=None
            )
            if unsafe := self._unsafe_speed():
                self._stop(Paused(Cause.CONTROLLER, unsafe))
            self._guard()
            self._start(
                lambda: do_job(self._arm, self._rig, job, self._show, self._held_block.look),
                self._report,
            )

    def _plan_ahead(self, prospects: Prospects) -> None:
        def plan(job: Job) -> None:
            if not self._status.working:
                plan_ahead(self._arm, self._rig, job)

        for job in prospects.jobs:
            self._worker.submit(plan, job)

    def _show(self, legs: tuple[Segment, ...]) -> None:
        self._scene.publish(scene_markers(self._rig, legs))

    def _open_gripper(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success = not self._busy
        response.message = "Opening." if response.success else "The arm is working; stop it first."
        if response.success:
            self._arm.rearm()
            self._arm.proceed()
            self._start(
                self._arm.release,
                lambda failure: failure and self.get_logger().error(failure.detail),
            )
        return response

    def _start(self, task: Callable[[], None], report: Callable[[Paused | None], object]) -> None:
        def work() -> None:
            failure = _failure_of(task)
            if failure:
                self._arm.stop()
            report(failure)
            self._busy = False

        self._busy = True
        self._worker.submit(work)

    def _report(self, failure: Paused | None) -> None:
        with self._lock:
            self._monitor.end_hesitation()
            self._update_status(working=False, failure=self._stopped_by or failure)


def _failure_of(task: Callable[[], None]) -> Paused | None:
    try:
        task()
    except OpaqueError as error:
        return Paused(_CAUSES.get(type(error), Cause.CONTROLLER), sentence(str(error)))
    except Exception:  # Whatever it was, the arm must stop and the trial must hear of it.
        traceback.print_exc()
        return Paused(Cause.NODE, "The arm node failed; see its log.")
    return None


def main() -> int:
    code = run_node(ArmNode)
    if (
        "moveit" in sys.modules
    ):  # It cannot be torn down: its plugins unload beneath a thread that nothing can join.
        sys.stderr.flush()
        os._exit(code)
    return code


if __name__ == "__main__":
    sys.exit(main())
