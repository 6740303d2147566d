"""The trial node's side of the arm: it sends jobs, and brakes when the arm node does not."""

import threading
import time

from opaque_ros.arm.control.braking import Brake
from opaque_ros.arm.job import Job
from opaque_ros.errors import InputError
from opaque_ros.nodes.common.messages import (
    ARM_COMMAND,
    PLAN_AHEAD,
    PLANE_CHECK,
    ArmCommand,
    ArmStatus,
    Hesitation,
    PlanAhead,
    PlaneCheck,
)
from opaque_ros.nodes.common.node import NotReady, RigNode
from opaque_ros.nodes.control.controller_link import ARM_MOTION, TRIAL_MOTION, RosControllerLink
from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.trial.events import Cause, Paused

_ACKNOWLEDGEMENT_TIMEOUT = 3.0  # s
_BRAKE_HANDOVER = 0.05
"""Seconds that the arm node has to brake before this node does. Two brakes at once would jerk."""


class ArmClient:
    """Commands the arm node, much as an action client would. No method blocks.

    Attributes:
        status: the arm node's latest status. The trial node keeps it up to date.
        controller: a direct link to the arm's controller, for `brake`.
    """

    def __init__(self, node: RigNode, arm: ArmModel) -> None:
        self.status = ArmStatus("")
        self.controller = RosControllerLink(node, arm, ours=TRIAL_MOTION, theirs=ARM_MOTION)
        self.brake = Brake(arm, self.controller)
        self._sender = node.run_id
        self._clock = node.watchdog_clock
        self._publish_command = node.publisher(ARM_COMMAND)
        self._publish_plan_ahead = node.publisher(PLAN_AHEAD)
        self._command: ArmCommand | None = None
        self._sent_at = 0.0
        self._planned_ahead = PlanAhead(())
        self._plane_check: PlaneCheck | None = None
        node.subscribe(PLANE_CHECK, lambda check: setattr(self, "_plane_check", check))
        self._halted_job = 0
        """The number of the last job that was halted. It is never sent again."""
        self._brake_at: float | None = None
        self._hesitations_taken = (0, 0)
        """The number of a job, and how many of its hesitations have been passed on."""
        self._lock = threading.RLock()

    @property
    def acknowledged(self) -> bool:
        """Whether `status` is about the current job."""
        command, status = self._command, self.status
        if command is None:
            return False
        reported = (status.run, status.sender, status.number)
        return reported == (command.run, command.sender, command.number)

    @property
    def halted(self) -> bool:
        """Whether the last `halt` is complete, and the controller reports the arm at rest."""
        return self._brake_at is None and self.brake.still

    def set_job(self, number: int, job: Job | None) -> None:
        """Make the arm do `job`, or halt it if that is None.

        Call it regularly as well as on every change: it sends again what was not acknowledged.
        """
        with self._lock:
            if job is None:
                if self._may_be_working:
                    self.halt()
                self._command = None
            elif number != self._halted_job:
                if self._command is None or self._command.number != number:
                    self._command = ArmCommand(self.status.run, self._sender, number, job)
                    self._sent_at = self._clock()
                if not self.acknowledged:
                    self._publish_command(self._command)

    def plan_ahead(self, request: PlanAhead) -> None:
        """Tell the arm what may come next."""
        if request != self._planned_ahead:
            self._planned_ahead = request
            self._publish_plan_ahead(request)

    def require_plane(self) -> None:
        """Raise unless the arm node has found the whole plane within reach, free and guarded.

        Raises:
            NotReady: until it has checked, which `plan_ahead` asks it to.
            InputError: with what it found.
        """
        check = self._plane_check
        if check is None or check.run != self.status.run:
            raise NotReady("The arm is still checking that it can reach the whole plane.")
        if check.problem:
            raise InputError(check.problem)

    def halt(self) -> None:
        """Cancel the job. `watch` then brakes, unless the arm node has done so."""
        with self._lock:
            self._publish_command(
                ArmCommand(self.status.run, self._sender, self.status.number, job=None)
            )
            if self._brake_at is None:
                handover = _BRAKE_HANDOVER if self._may_be_working else 0.0
                self._brake_at = time.monotonic() + handover
            if self._command:
                self._halted_job = self._command.number
            self._command, self.status = None, ArmStatus(self.status.run)

    def watch(self, arm_node_late: bool) -> None:
        """Brake if a halt is due, or if the arm node is late. Call it every `SAFETY_PERIOD`.

        A controller finishes its trajectory even when its client is dead. A late arm node keeps
        its job, and goes on with it if it recovers.
        """
        with self._lock:
            halt_due = self._brake_at is not None and time.monotonic() >= self._brake_at
            if halt_due or (arm_node_late and self._may_be_working):
                self._brake_at = None
                self.brake.apply()
            self.brake.watch()

    def take_hesitations(self) -> tuple[Hesitation, ...]:
        """The hesitations in `status` that no earlier call has returned."""
        status = self.status
        if status.sender != self._sender:
            return ()
        number, count = self._hesitations_taken
        self._hesitations_taken = status.number, len(status.hesitations)
        return status.hesitations[count:] if status.number == number else status.hesitations

    def fault(self) -> Paused | None:
        """The pause that is due if the arm node has restarted or does not acknowledge its job."""
        command = self._command
        if command is None:
            return None
        if self.status.run != command.run:
            return Paused(Cause.NODE, "The arm node restarted during a job.")
        if not self.acknowledged and self._clock() - self._sent_at > _ACKNOWLEDGEMENT_TIMEOUT:
            return Paused(Cause.NODE, "The arm node does not answer.")
        return None

    @property
    def _may_be_working(self) -> bool:
        return self.status.working or (self._command is not None and not self.acknowledged)
