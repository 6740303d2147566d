"""Takes a rig's jobs through its driver's controllers, on fake hardware and with no camera."""

import functools
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from opaque_ros.arm.control.action_arm import ActionArm
from opaque_ros.arm.job import Job
from opaque_ros.arm.route import group_into_motions, plan_route
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.errors import MissingComponent, OpaqueError
from opaque_ros.nodes.clients.rig_client import DISCOVERY_TIMEOUT, RigClient
from opaque_ros.nodes.control.backends import make_planner
from opaque_ros.nodes.control.controller_manager import HAS_MANAGER
from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.rig.rig_file import Rig

_HOMING = 3.0
"""Seconds in which fake hardware is taken home from wherever it starts."""


class DryRun:
    """Raises `OpaqueError` unless the arm is fake and its controller ready.

    Attributes:
        grips: whether the gripper is commanded. A driver's fake arm may come with none, or beside a
        real one.
    """

    def __init__(self, client: RigClient, rig: Rig, planner: str) -> None:
        faked = fake_joints(client, rig.arm)
        from opaque_ros.nodes.control.action_hardware import ActionHardware

        self.grips = rig.arm.gripper.joints[0] in faked and bool(
            rig.arm.controllers.gripper_controller
        )
        self._remote, self._rig = client, rig
        self._hardware = ActionHardware(client.node, rig.arm)
        self._arm = ActionArm(
            rig, self._hardware, make_planner(rig, planner, client.node.get_namespace())
        )
        if not client.within(DISCOVERY_TIMEOUT, lambda: not self._trouble()):
            raise OpaqueError(self._trouble())

    def jobs(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, float]]:
        """Do each job, and yield it with the seconds that it took."""
        self._go_home()
        for job in jobs:
            fake_joints(
                self._remote, self._rig.arm
            )  # The driver may have been started again since.
            began = time.monotonic()
            self._while_listening(functools.partial(self._do, job))
            yield job, time.monotonic() - began

    def _trouble(self) -> str:
        hardware = self._hardware
        if self.grips:
            return hardware.trouble()
        return hardware.arm_absence() or hardware.activity.trouble() or hardware.doubt()

    def _go_home(self) -> None:
        home = self._arm.planner.start_angles(None)
        goal = self._hardware.follow(Trajectory.to_rest(self._rig.arm.joints, home, _HOMING))
        self._remote.wait("the arm to go home", goal.ended)
        if goal.failure:
            raise OpaqueError(f"the arm's controller gave up: {goal.failure}")

    def _do(self, job: Job) -> None:
        """Fake fingers close through the block, so the grasp is not judged."""
        rig, arm = self._rig, self._arm
        fetch, deliver, withdraw = arm.plan_motions(
            group_into_motions(plan_route(rig, job, rig.home, holding=False).segments)
        )
        if self.grips:
            arm.release()
        arm.execute(fetch)
        if self.grips:
            arm.grasp(rig.block_width)
        arm.execute(deliver)
        if self.grips:
            arm.release()
        arm.execute(withdraw)

    def _while_listening(self, task: Callable[[], None]) -> None:
        with ThreadPoolExecutor(1) as worker:
            done = worker.submit(task)
            try:
                self._remote.within(float("inf"), done.done)
            finally:
                if not done.done():
                    self._arm.stop()
        done.result()


_FAKE = ("mock_components/GenericSystem", "fake_components/GenericSystem")
_REMEDY = (
    "A dry run has no hand stop, so start the driver with its fake hardware, as by "
    "use_fake_hardware:=true"
)


def fake_joints(client: RigClient, arm: ArmModel) -> set[str]:
    """The joints that the arm's controller manager drives.

    Raises:
        OpaqueError: unless they include the arm's, and all of its hardware is fake.
    """
    if not HAS_MANAGER:
        raise MissingComponent(
            "the hardware cannot be shown to be fake without controller_manager_msgs, which comes "
            "with ros2_control"
        )
    from controller_manager_msgs.srv import ListHardwareComponents

    node, name = client.node, f"{arm.controllers.manager}/list_hardware_components"
    service = node.create_client(ListHardwareComponents, name)
    if not client.within(DISCOVERY_TIMEOUT, service.service_is_ready):
        raise OpaqueError(
            f"no controller manager serves {name}, so the hardware cannot be shown to be fake. "
            f"{_REMEDY}"
        )
    answer = service.call_async(ListHardwareComponents.Request())
    client.wait(f"an answer from {name}", answer.done, DISCOVERY_TIMEOUT)
    node.destroy_client(service)
    servers = node.get_publishers_info_by_topic(
        node.resolve_topic_name(f"{arm.controllers.action}/_action/status")
    )
    if len(servers) > 1:
        raise OpaqueError(
            f"{len(servers)} controllers are named {arm.controllers.arm}, and one may be real. "
            "Stop it"
        )
    return joints_if_fake(answer.result().component, arm)


def joints_if_fake(components: Iterable[Any], arm: ArmModel) -> set[str]:
    joints = set()
    for component in components:
        if component.command_interfaces and component.plugin_name not in _FAKE:
            raise OpaqueError(
                f"{component.name} is {component.plugin_name}, which is not known to be fake. "
                f"{_REMEDY}"
            )
        joints |= {interface.name.partition("/")[0] for interface in component.command_interfaces}
    if missing := [joint for joint in arm.joints if joint not in joints]:
        raise OpaqueError(f"no fake hardware has {', '.join(missing)}. {_REMEDY}")
    return joints
