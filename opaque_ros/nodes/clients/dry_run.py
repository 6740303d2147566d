"""Runs a rig's jobs through its driver's controllers, on fake hardware and with no camera."""

import math
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from opaque_ros.arm.control.action_arm import ActionArm
from opaque_ros.arm.job import Job
from opaque_ros.arm.route import group_into_motions, plan_route
from opaque_ros.arm.steering import check_plane, move_tool
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.errors import MissingComponent, OpaqueError
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.control.backends import make_planner
from opaque_ros.nodes.control.controller_manager import HAS_CONTROLLER_MANAGER
from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.rig.rig_file import Rig

_HOMING_TIME = 3.0
"""Seconds in which fake hardware is taken home from wherever it starts."""
_FAKE_PLUGINS = ("mock_components/GenericSystem", "fake_components/GenericSystem")
_REMEDY = (
    "A dry run has no hand stop, so start the driver with its fake hardware, as by "
    "use_fake_hardware:=true"
)


class DryRun:
    """Moves a fake arm. It raises `OpaqueError` unless the arm is fake and its controller ready.

    Attributes:
        grips: whether the gripper is commanded. A fake arm may have none, or a real one.
    """

    def __init__(self, client: RigClient, rig: Rig, planner: str) -> None:
        fake_joints = require_fake_hardware(client, rig.arm)
        # Imported only now: without ros2_control, the check above gives the better message.
        from opaque_ros.nodes.control.action_hardware import ActionHardware

        gripper_is_fake = rig.arm.gripper.joints[0] in fake_joints
        self.grips = gripper_is_fake and bool(rig.arm.controllers.gripper_controller)
        self._client = client
        self._rig = rig
        self._hardware = ActionHardware(client.node, rig.arm)
        namespace = client.node.get_namespace()
        self._arm = ActionArm(rig, self._hardware, make_planner(rig, planner, namespace))
        if not client.spin_until(lambda: not self._problem(), client.discovery_timeout):
            raise OpaqueError(self._problem())

    def jobs(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, float]]:
        """Do each job, and yield it with the seconds that it took."""
        self._go_home()
        for job in jobs:
            # The driver may have been restarted on real hardware meanwhile.
            require_fake_hardware(self._client, self._rig.arm)
            start = time.monotonic()
            self._run_while_spinning(job)
            yield job, time.monotonic() - start

    def check_plane(self) -> None:
        """Raise `InputError` unless the tool can get everywhere in the rig's plane."""
        check_plane(self._arm.planner.plan, self._rig)

    def _problem(self) -> str:
        hardware = self._hardware
        if self.grips:
            return hardware.problem()
        return (
            hardware.missing_arm_server()
            or hardware.controller_states.problem()
            or hardware.tracking_problem()
        )

    def _go_home(self) -> None:
        home = self._arm.planner.start_angles(None)
        goal = self._hardware.follow(Trajectory.to_rest(self._rig.arm.joints, home, _HOMING_TIME))
        self._client.wait("the arm to go home", goal.ended)
        if goal.failure:
            raise OpaqueError(f"the arm's controller gave up: {goal.failure}")

    def _run_while_spinning(self, job: Job) -> None:
        with ThreadPoolExecutor(1) as worker:
            future = worker.submit(self._stack if job.point is None else self._steer, job)
            try:
                self._client.spin_until(future.done, math.inf)  # The arm has its own timeouts.
            finally:
                if not future.done():
                    self._arm.stop()
        future.result()

    def _steer(self, job: Job) -> None:
        move_tool(self._arm, self._rig, job)

    def _stack(self, job: Job) -> None:
        """Fake fingers close through the block, so the grasp is not checked."""
        rig, arm = self._rig, self._arm
        route = plan_route(rig, job, rig.home, holding=False)
        fetch, deliver, withdraw = arm.plan_motions(group_into_motions(route.segments))
        if self.grips:
            arm.release()
        arm.execute(fetch)
        if self.grips:
            arm.grasp(rig.block_width)
        arm.execute(deliver)
        if self.grips:
            arm.release()
        arm.execute(withdraw)


def require_fake_hardware(client: RigClient, arm: ArmModel) -> set[str]:
    """Ask the arm's controller manager about its hardware, and return the joints that it drives.

    Raises:
        OpaqueError: unless they include the arm's, and all of the hardware is fake.
    """
    if not HAS_CONTROLLER_MANAGER:
        raise MissingComponent(
            "the hardware cannot be shown to be fake without controller_manager_msgs, which comes "
            "with ros2_control"
        )
    from controller_manager_msgs.srv import ListHardwareComponents

    node = client.node
    name = f"{arm.controllers.manager}/list_hardware_components"
    service = node.create_client(ListHardwareComponents, name)
    if not client.spin_until(service.service_is_ready, client.discovery_timeout):
        raise OpaqueError(
            f"no controller manager serves {name}, so the hardware cannot be shown to be fake. "
            f"{_REMEDY}"
        )
    future = service.call_async(ListHardwareComponents.Request())
    client.wait(f"an answer from {name}", future.done, client.discovery_timeout)
    node.destroy_client(service)
    status_topic = node.resolve_topic_name(f"{arm.controllers.action}/_action/status")
    servers = node.get_publishers_info_by_topic(status_topic)
    if len(servers) > 1:
        raise OpaqueError(
            f"{len(servers)} controllers are named {arm.controllers.arm}, and one may be real. "
            "Stop it"
        )
    return joints_if_fake(future.result().component, arm)


def joints_if_fake(components: Iterable[Any], arm: ArmModel) -> set[str]:
    """The joints of these hardware components. Raises as `require_fake_hardware` does."""
    joints = set()
    for component in components:
        if component.command_interfaces and component.plugin_name not in _FAKE_PLUGINS:
            raise OpaqueError(
                f"{component.name} is {component.plugin_name}, which is not known to be fake. "
                f"{_REMEDY}"
            )
        joints |= {interface.name.partition("/")[0] for interface in component.command_interfaces}
    if missing := [joint for joint in arm.joints if joint not in joints]:
        raise OpaqueError(f"no fake hardware has {', '.join(missing)}. {_REMEDY}")
    return joints
