"""The arm node: does one job at a time on a worker thread, and brakes when that is not safe."""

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
from opaque_ros.arm.person_zone import PersonZone
from opaque_ros.arm.pick_and_place import check_reach, do_job, plan_ahead
from opaque_ros.arm.route import Segment
from opaque_ros.arm.steering import check_plane, steer
from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.markers import publish_bench_frames, scene_markers
from opaque_ros.nodes.common.node import LATCHED, RigNode, run_node
from opaque_ros.nodes.common.realtime import Priority, has_realtime_priority, ordinary_priority
from opaque_ros.nodes.common.watchdog import HESITATION_TIMEOUT, SAFETY_PERIOD, HeartbeatMonitor
from opaque_ros.nodes.control.backends import connect_arm
from opaque_ros.nodes.control.latency import speed_problem
from opaque_ros.nodes.control.safety_monitor import SafetyMonitor
from opaque_ros.nodes.control.topic_hardware import as_sentence
from opaque_ros.perception.sight import Sight
from opaque_ros.rig.rig_file import MAX_TOOL_SPEED, Rig, load_rig
from opaque_ros.trial.events import Cause, Paused

_CAUSES: dict[type[Exception], Cause] = {GraspFailed: Cause.GRASP, PlanFailed: Cause.PLAN}
_SHUTDOWN_TIMEOUT = 1.0
"""Seconds for which a node that is shutting down stays to complete its brake."""


class ArmNode(RigNode):
    realtime_priority = Priority.STOP

    def __init__(self) -> None:
        super().__init__("arm")
        as_filed = load_rig(
            self.parameter("rig", "simulation", "A shipped rig's name, or a rig file.")
        )
        planner = self.parameter("planner", "embedded", "embedded or moveit.")
        gripper = self.parameter("gripper", "", "The gripper's action, in place of the arm file's.")
        max_speed = self.parameter(
            "max_tool_speed", MAX_TOOL_SPEED, "Metres a second, if below the rig's tool_speed."
        )
        self._rig = rig = _override(as_filed, gripper, max_speed)
        self._arm, self._hardware = connect_arm(self, rig, planner, self.watchdog_clock)
        self._arm.while_planning = ordinary_priority
        self.get_logger().set_level(LoggingSeverity.INFO)  # MoveItPlanner silences every logger.
        if rig.limits != as_filed.limits:
            self.get_logger().info(f"The tool's speed is limited to {max_speed:g} m/s.")
        check_reach(self._arm.planner.plan, rig)
        self._scene = self.create_publisher(MarkerArray, messages.SCENE, LATCHED)
        self._publish_scene(())
        publish_bench_frames(self, rig)

        # Scoring and display neither watch nor command the arm, so they are left to the trial node.
        self._heartbeats = HeartbeatMonitor(
            self,
            required=["trial"],
            timeout=rig.limits.heartbeat,
            optional=["simulator", "perception"],
            clock=self.watchdog_clock,
        )
        self._monitor = SafetyMonitor(
            self._heartbeats, rig.limits, self._hardware, self.watchdog_clock
        )
        self._held_block = HeldBlockMonitor(rig.limits, idle=self._arm.finger_width)
        self._stopped_by: Paused | None = None
        self._lock = threading.RLock()
        """Guards the monitor and the status, which the worker changes when its job ends."""
        self._worker = ThreadPoolExecutor(1)
        self._busy = False

        self._status = messages.ArmStatus(self.run_id)
        self._publish_status = self.publisher(messages.ARM_STATUS)
        self._publish_status(self._status)
        self._publish_plane_check = self.publisher(messages.PLANE_CHECK)
        self._plane_asked_for = False
        self.subscribe(messages.ARM_COMMAND, self._on_command)
        self.subscribe(messages.SIGHT, self._on_sight)
        self.subscribe(messages.PLAN_AHEAD, self._on_plan_ahead)
        self.create_service(Trigger, "open_gripper", self._on_open_gripper)
        self.create_steady_timer(SAFETY_PERIOD, self._check_safety)

    def problem(self) -> str:
        with self._lock:
            danger = self._monitor.danger()
        if danger and danger.cause is Cause.NODE:
            return danger.detail
        # A hand at the tower is no fault while the arm stands still.
        fault = danger.detail if danger and danger.cause is not Cause.HAND else ""
        return self._hardware.problem() or fault or self._speed_problem()

    def close(self) -> None:
        self._stop(Paused(Cause.NODE, "The arm node was shut down."))
        deadline = time.monotonic() + _SHUTDOWN_TIMEOUT
        while (self._hardware.braking or self._busy) and time.monotonic() < deadline:
            rclpy.spin_once(self, executor=self.executor, timeout_sec=SAFETY_PERIOD)
        self._hardware.link.flush()
        self._worker.shutdown(wait=False, cancel_futures=True)

    def _on_command(self, command: messages.ArmCommand) -> None:
        if command.run != self.run_id:
            return
        is_new = command.sender != self._status.sender or command.number > self._status.number
        if command.job is None:
            self._stop(Paused(Cause.STOPPED, "The job was cancelled."))
        elif is_new and not self._busy:
            self._begin_job(command.job, command.sender, command.number)

    def _on_sight(self, sight: Sight) -> None:
        with self._lock:
            self._monitor.see(sight)
            self._check_safety()
        self._held_block.see(sight)

    def _on_plan_ahead(self, request: messages.PlanAhead) -> None:
        def plan(job: Job) -> None:
            if not self._status.working:
                plan_ahead(self._arm, self._rig, job)

        for job in request.jobs:
            self._worker.submit(plan, job)
        if request.plane and not self._plane_asked_for:
            self._plane_asked_for = True
            self._worker.submit(self._check_plane, request.person_zone)

    def _check_plane(self, zone: PersonZone | None) -> None:
        """Only on request, since a rig for towers needs no plane."""
        with ordinary_priority():
            failure = _run_catching(lambda: check_plane(self._arm.planner.plan, self._rig, zone))
        self._log_failure(failure)
        self._publish_plane_check(
            messages.PlaneCheck(self.run_id, failure.detail if failure else "")
        )

    def _on_open_gripper(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if self._busy:
            response.success, response.message = False, "The arm is working; stop it first."
            return response
        self._arm.rearm()
        self._arm.proceed()
        self._run_on_worker(self._arm.release, on_end=self._log_failure)
        response.success, response.message = True, "Opening."
        return response

    def _begin_job(self, job: Job, sender: str, number: int) -> None:
        self._stopped_by = None
        self._arm.rearm()
        self._monitor.begin_job()
        self._update_status(sender=sender, number=number, working=True, failure=None)
        if too_fast := self._speed_problem():
            self._stop(Paused(Cause.CONTROLLER, too_fast))
        self._check_safety()
        self._run_on_worker(lambda: self._do(job), on_end=self._end_job)

    def _do(self, job: Job) -> None:
        if job.point is None:
            do_job(self._arm, self._rig, job, self._publish_scene, self._held_block.look)
        else:
            steer(self._arm, self._rig, job, self._publish_scene)

    def _end_job(self, failure: Paused | None) -> None:
        with self._lock:
            self._monitor.end_hesitation()
            self._update_status(working=False, failure=self._stopped_by or failure)

    def _run_on_worker(
        self, task: Callable[[], None], on_end: Callable[[Paused | None], None]
    ) -> None:
        def work() -> None:
            failure = _run_catching(task)
            if failure:
                self._arm.stop()
            on_end(failure)
            self._busy = False

        self._busy = True
        self._worker.submit(work)

    def _check_safety(self) -> None:
        with self._lock:
            braked_by_trial = self._hardware.arm_brake.watch()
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

    def _stop(self, reason: Paused) -> None:
        if self._status.working and self._stopped_by is None:
            self._stopped_by = reason
            self._arm.stop()

    def _speed_problem(self) -> str:
        """Why this computer could not stop a real arm in time. A simulated arm is exempt."""
        if self._heartbeats.has_heard("simulator"):
            return ""
        latency = self._hardware.link.latency
        problem = speed_problem(self._rig.limits.tool_speed, latency, has_realtime_priority())
        return as_sentence(problem) if problem else ""

    def _update_status(self, **changes: Any) -> None:
        status = replace(
            self._status,
            waiting_for=self._monitor.waiting_for,
            hesitations=self._monitor.hesitations,
            **changes,
        )
        if status.waiting_for and not self._status.waiting_for:
            self.get_logger().warning(f"Waiting: {status.waiting_for.detail}")
        if status != self._status:
            self._status = status
            self._publish_status(status)

    def _publish_scene(self, segments: tuple[Segment, ...]) -> None:
        reading = self._hardware.latest
        stamp = reading.stamp if reading else time.time()
        self._scene.publish(scene_markers(self._rig, segments, stamp))

    def _log_failure(self, failure: Paused | None) -> None:
        if failure:
            self.get_logger().error(failure.detail)


def _override(rig: Rig, gripper: str, max_tool_speed: float) -> Rig:
    """The rig with the node's parameters applied."""
    controllers = replace(rig.arm.controllers, gripper=gripper or rig.arm.controllers.gripper)
    limits = replace(rig.limits, tool_speed=min(rig.limits.tool_speed, max_tool_speed))
    return replace(rig, arm=replace(rig.arm, controllers=controllers), limits=limits)


def _run_catching(task: Callable[[], None]) -> Paused | None:
    """Run `task`, and return the pause that its failure calls for."""
    try:
        task()
    except OpaqueError as error:
        return Paused(_CAUSES.get(type(error), Cause.CONTROLLER), as_sentence(str(error)))
    except Exception:  # Whatever it was, the arm must stop and the trial must hear of it.
        traceback.print_exc()
        return Paused(Cause.NODE, "The arm node failed; see its log.")
    return None


def main() -> int:
    code = run_node(ArmNode)
    if "moveit" in sys.modules:
        # MoveIt cannot be torn down: its plugins unload beneath a thread that nothing can join.
        sys.stderr.flush()
        os._exit(code)
    return code


if __name__ == "__main__":
    sys.exit(main())
