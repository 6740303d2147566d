"""The preflight's checks of the arm. `findings` says how a check passes, warns and fails."""

import multiprocessing
import statistics
import sys
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

from opaque_ros.arm.errors import ArmError
from opaque_ros.arm.job import Job, every_job
from opaque_ros.arm.person_zone import PersonZone
from opaque_ros.arm.pick_and_place import check_reach
from opaque_ros.arm.route import plan_route
from opaque_ros.arm.steering import check_plane
from opaque_ros.arm.trajectory import Floats
from opaque_ros.errors import OpaqueError
from opaque_ros.io.files import discard_output
from opaque_ros.nodes.clients.preflight.findings import CheckWarning, with_remedy
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.clients.sampling import TopicSample, message_rate
from opaque_ros.nodes.control.backends import connect_hardware, make_planner
from opaque_ros.nodes.control.latency import speed_problem
from opaque_ros.nodes.control.topic_hardware import TopicHardware
from opaque_ros.rig.arm_file import DEFAULT_BRAKING_LIMIT, ArmModel
from opaque_ros.rig.rig_file import Rig

SAMPLING_TIME = 1.0
"""Seconds for which the joint states are sampled."""
_MIN_JOINT_STATE_RATE = 20.0  # Hz
_MAX_TIMESTAMP_ERROR = 0.5  # s
_MANAGER_TIMEOUT = 2.0  # s
_LATENCY_SAMPLING_TIME = 2.0  # s


def of_slowest_joint(joint_states: list[TopicSample], arm: ArmModel) -> list[TopicSample]:
    """The messages with the arm's least reported joint. Others may share their topic."""
    by_joint = [
        [sample for sample in joint_states if joint in sample.message.name] for joint in arm.joints
    ]
    return min(by_joint, key=len)


def check_joint_state_rate(joint_states: list[TopicSample]) -> str:
    rate = message_rate(joint_states)
    if rate < _MIN_JOINT_STATE_RATE:
        raise OpaqueError(
            f"only {rate:.0f} come a second, too few to follow the arm by. Publish at 30 Hz or "
            "more, and name the driver's own topic in the arm file. For an xArm, start its driver "
            "with `report_type:=dev`, and set `joint_states: xarm/joint_states`"
        )
    return f"{rate:.0f} a second"


def check_timestamps(joint_states: list[TopicSample]) -> str:
    """The arm's clock must run, and agree with this machine's."""
    if not joint_states:
        raise OpaqueError(
            "nothing comes from the arm, so its clock cannot be read. Start its driver"
        )
    stamps = {sample.stamp for sample in joint_states}
    if stamps == {0.0}:  # The nodes time such messages by their arrival.
        return "the arm has no timestamps"
    if len(stamps) == 1 and len(joint_states) > 1:
        raise OpaqueError(
            "the arm's timestamps do not advance. Start its driver without use_sim_time"
        )
    age = statistics.median(sample.age for sample in joint_states)
    if abs(age) > _MAX_TIMESTAMP_ERROR:
        direction = "behind" if age > 0 else "ahead of"
        raise OpaqueError(
            f"the arm's timestamps are {abs(age):.1f} s {direction} this machine. Synchronise the "
            "hosts with chrony; if they agree, its messages are arriving late"
        )
    return f"the arm's timestamps are {1000 * abs(age):.0f} ms off"


def check_controllers(client: RigClient, rig: Rig, planner: str) -> str:
    """Both controllers must be reachable and active, and the arm must follow its set-point."""
    hardware = connect_hardware(client.node, rig, planner)
    states = hardware.controller_states
    if not client.spin_until(lambda: not hardware.missing_controller(), client.discovery_timeout):
        raise OpaqueError(
            f"{hardware.missing_controller()}. Start it, or correct `controllers` in the arm file"
        )
    client.spin_until(lambda: states.problem() or states.known, _MANAGER_TIMEOUT)
    client.spin_until(
        lambda: states.problem() or not hardware.tracking_problem(), client.discovery_timeout
    )
    if problem := states.problem() or hardware.tracking_problem():
        raise OpaqueError(problem)
    names = rig.arm.controllers
    return f"{names.arm} is active, and {names.gripper} is served"


def check_limits(arm: ArmModel) -> str:
    """Warn of a braking limit that is not stated, or a gripper force that may not be applied."""
    if unstated := [joint for joint in arm.joints if joint not in arm.braking]:
        raise CheckWarning(
            f"the arm file has no `braking` limit for {', '.join(unstated)}, so a stop takes "
            f"{DEFAULT_BRAKING_LIMIT:g} rad/s² for it. State the maker's"
        )
    if arm.controllers.gripper_controller:
        raise CheckWarning(
            f"{arm.controllers.gripper_controller} goes to a position, and may ignore "
            f"`effort: {arm.gripper.effort:g}`. Limit the force in the gripper's driver"
        )
    return (
        "a stop keeps within the arm file's braking limits, and the gripper is asked for "
        f"{arm.gripper.effort:g} N"
    )


def check_latency(client: RigClient, rig: Rig, realtime: bool) -> str:
    """A brake must reach a real arm in time, given whether `realtime` priority is allowed."""
    hardware = TopicHardware(client.node, rig.arm)
    client.spin_for(_LATENCY_SAMPLING_TIME, poll=hardware.arm_brake.latest_report)
    latency = hardware.link.latency_estimator.latency(realtime)
    allowed = "allowed" if realtime else "not allowed"
    found = f"real-time priority is {allowed}, and a brake is given {1000 * latency:.0f} ms"
    too_fast = speed_problem(rig.limits.tool_speed, latency, realtime)
    if not too_fast:
        return found
    if client.truth is None:
        raise OpaqueError(too_fast)
    return f"{found}. Only a simulated arm may run at this speed here"


def check_plans(rig: Rig, planner: str, rounds: int, angles: Floats | None) -> str:
    """Every job of a game of `rounds` must plan, and so must a start from the joints' `angles`."""
    return _in_own_process(_plan_every_job, rig, planner, rounds, angles)


def check_plane_plans(rig: Rig, planner: str, zone: PersonZone) -> str:
    """The tool must get everywhere in the rig's plane, behind the camera's person `zone`."""
    return _in_own_process(_sweep_plane, rig, planner, zone)


def _in_own_process(check: Callable[..., str], *arguments: object) -> str:
    """MoveIt cannot be torn down, so it gets a process of its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        try:
            return process.submit(check, *arguments).result()
        except BrokenExecutor:
            raise OpaqueError("the planner crashed. Run the arm node to see its log") from None


def _sweep_plane(rig: Rig, planner_name: str, zone: PersonZone) -> str:
    discard_output(sys.stderr.fileno())
    check_plane(make_planner(rig, planner_name).plan, rig, zone)
    return f"{rig.tool_plane} is within reach, free, and behind the person zone"


def _plan_every_job(rig: Rig, planner_name: str, rounds: int, angles: Floats | None) -> str:
    discard_output(sys.stderr.fileno())  # MoveIt's log would bury the findings.
    planner = make_planner(rig, planner_name)
    jobs = list(every_job(rig, rounds))
    with with_remedy("Teach that place again, or correct the obstacles"):
        check_reach(planner.plan, rig, jobs)
    found = f"{len(jobs)} jobs plan, for every supply block and tower height"
    if angles is None or not jobs:
        return found
    tool_pose = planner.kinematics.tool_pose(planner.start_angles(angles))
    first_job = Job(jobs[0].block, (), ())
    try:
        planner.plan(plan_route(rig, first_job, tool_pose, holding=False).fetch, angles)
    except ArmError as error:
        raise OpaqueError(f"from where it is now, {error}. Guide it to {rig.home}") from None
    return f"{found}, and the arm can start from where it is"
