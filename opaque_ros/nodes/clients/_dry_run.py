"""Takes a rig's jobs through its driver's controllers, on fake hardware and with no camera."""

import functools
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from opaque_ros.arm.control.action_arm import ActionArm
from opaque_ros.arm.job import Job
from opaque_ros.arm.route import group_into_motions, plan_route
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.clients import watching
from opaque_ros.nodes.clients._fake import fake_joints
from opaque_ros.nodes.clients.remote import Remote
from opaque_ros.nodes.hardware.planners import make_planner
from opaque_ros.rig.rig_file import Rig

_HOMING = 3.0
"""Seconds in which fake hardware is taken home from wherever it starts."""


class DryRun:
    """Raises `OpaqueError` unless the arm is fake and its controller ready.

    Attributes:
        grips: whether the gripper is commanded. A driver's fake arm may come with none, or beside a
        real one.
    """

    def __init__(self, remote: Remote, rig: Rig, planner: str) -> None:
        faked = fake_joints(remote, rig.arm)
        from opaque_ros.nodes.hardware.goals import ActionHardware

        self.grips = rig.arm.gripper.joints[0] in faked and bool(
            rig.arm.controllers.gripper_controller
        )
        self._remote, self._rig = remote, rig
        self._hardware = ActionHardware(remote.node, rig.arm)
        self._arm = ActionArm(
            rig, self._hardware, make_planner(rig, planner, remote.node.get_namespace())
        )
        if not remote.within(watching.DISCOVERY, lambda: not self._trouble()):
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
