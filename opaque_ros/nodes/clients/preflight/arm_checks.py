"""The preflight's checks of the arm.

Each returns what it found, or raises an `OpaqueError` with the remedy.
"""

import multiprocessing
import os
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import cached_property

from sensor_msgs.msg import JointState

from opaque_ros.arm.control.braking import DEFAULT_BRAKING_LIMIT
from opaque_ros.arm.control.hardware import JointReading
from opaque_ros.arm.errors import ArmError
from opaque_ros.arm.job import Job, every_job
from opaque_ros.arm.pick_and_place import check_reach
from opaque_ros.arm.route import plan_route
from opaque_ros.arm.trajectory import Floats
from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.clients.preflight.findings import CheckWarning
from opaque_ros.nodes.clients.rig_client import DISCOVERY_TIMEOUT, RigClient
from opaque_ros.nodes.clients.sampling import JointSampler, Sample, listen, rate_of
from opaque_ros.nodes.common.realtime import realtime_priority_allowed
from opaque_ros.nodes.control.backends import connect_hardware, make_planner
from opaque_ros.nodes.control.latency import unsafe_speed
from opaque_ros.nodes.control.topic_hardware import TopicHardware
from opaque_ros.rig.rig_file import Rig

_MIN_STATE_RATE = 20.0
_MANAGER_ANSWER = 2.0
_LATENCY_WATCH = 2.0
"""Seconds for which the delays of the controller's reports are measured."""


class ArmChecks:
    def __init__(self, client: RigClient, rig: Rig, planner: str, rounds: int) -> None:
        self._remote, self._rig, self._planner, self._rounds = client, rig, planner, rounds
        self._joints: JointReading | None = None

    @cached_property
    def states(self) -> list[Sample]:
        return listen(self._remote, JointState, self._rig.arm.controllers.joint_states, 1.0)

    def joint_states(self) -> str:
        arm = self._rig.arm
        watch = JointSampler(self._remote, arm)
        try:
            self._joints = watch.sample()[-1]
        except ArmError as error:
            raise OpaqueError(
                f"{error}. Start the arm's driver, or correct the names in the arm file"
            ) from None
        if (rate := rate_of(self.states)) < _MIN_STATE_RATE:
            raise OpaqueError(
                f"only {rate:.0f} come a second, too few to follow the arm by. Publish at 30 Hz or "
                "more"
            )
        if relay_warning := watch.relay_warning():
            raise CheckWarning(relay_warning)
        return (
            f"{rate:.0f} a second; the fingers are "
            f"{1000 * arm.gripper.width(self._joints.finger):.0f} mm apart"
        )

    def controllers(self) -> str:
        client, names = self._remote, self._rig.arm.controllers
        hardware = connect_hardware(client.node, self._rig, self._planner)
        if not client.within(DISCOVERY_TIMEOUT, lambda: not hardware.absence()):
            raise OpaqueError(
                f"{hardware.absence()}. Start it, or correct `controllers` in the arm file"
            )
        client.within(
            _MANAGER_ANSWER, lambda: hardware.activity.trouble() or hardware.activity.known
        )
        client.within(
            DISCOVERY_TIMEOUT, lambda: hardware.activity.trouble() or not hardware.doubt()
        )
        if trouble := hardware.activity.trouble() or hardware.doubt():
            raise OpaqueError(trouble)
        return f"{names.arm} is active, and {names.gripper} is served"

    def limits(self) -> str:
        arm = self._rig.arm
        if unstated := [joint for joint in arm.joints if joint not in arm.braking]:
            raise CheckWarning(
                f"the arm file has no `braking` limit for {', '.join(unstated)}, so a stop takes "
                f"{DEFAULT_BRAKING_LIMIT:g} rad/s² for it. State the maker's"
            )
        if arm.controllers.gripper_controller:
            raise CheckWarning(
                f"{arm.controllers.gripper_controller} goes to a position, and may ignore `effort: "
                f"{arm.gripper.effort:g}`. Limit the force in the gripper's driver"
            )
        return (
            "a stop keeps within the arm file's braking limits, and the gripper is asked for "
            f"{arm.gripper.effort:g} N"
        )

    def priority(self) -> str:
        hardware, realtime = (
            TopicHardware(self._remote.node, self._rig.arm),
            realtime_priority_allowed(),
        )
        self._remote.within(_LATENCY_WATCH, lambda: hardware.stops.latest_report() and False)
        latency = hardware.link.delays.latency(realtime)
        unsafe = unsafe_speed(self._rig.limits.tool_speed, latency, realtime)
        if unsafe and self._remote.truth is None:
            raise OpaqueError(unsafe)
        allowed = "allowed" if realtime else "not allowed"
        found = f"real-time priority is {allowed}, and a brake is given {1000 * latency:.0f} ms"
        return f"{found}. Only a simulated arm may run at this speed here" if unsafe else found

    def reach(self) -> str:
        angles = self._joints.positions if self._joints else None
        # In a process of its own, which ends without tearing MoveIt down.
        with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
            try:
                return process.submit(
                    _plan_everything, self._rig, self._planner, self._rounds, angles
                ).result()
            except BrokenExecutor:
                raise OpaqueError("the planner crashed. Run the arm node to see its log") from None


def _plan_everything(rig: Rig, name: str, rounds: int, angles: Floats | None) -> str:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # MoveIt's log would bury the findings.
    planner, jobs = make_planner(rig, name), list(every_job(rig, rounds))
    try:
        check_reach(planner.plan, rig, jobs)
    except OpaqueError as error:
        raise OpaqueError(f"{error}. Teach that place again, or correct the obstacles") from None
    found = f"{len(jobs)} jobs plan, for every supply block and tower height"
    if angles is None or not jobs:
        return found
    tool = planner.kinematics.tool_pose(planner.start_angles(angles))
    try:
        planner.plan(plan_route(rig, Job(jobs[0].block, (), ()), tool, holding=False).fetch, angles)
    except ArmError as error:
        raise OpaqueError(f"from where it is now, {error}. Guide it to {rig.home}") from None
    return f"{found}, and the arm can start from where it is"
