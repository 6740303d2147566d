"""The trial node's hold on the arm: sends the job that is due, hears its end, and otherwise keeps
the arm still.
"""

import threading
import time

from opaque_ros.arm.control.braking import Brake
from opaque_ros.arm.job import Job
from opaque_ros.nodes.common.messages import (
    ARM_COMMAND,
    PLAN_AHEAD,
    ArmCommand,
    ArmStatus,
    Hesitation,
    Prospects,
)
from opaque_ros.nodes.common.node import RigNode
from opaque_ros.nodes.control.controller_link import ARM_MOTION, TRIAL_MOTION, RosControllerLink
from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.trial.events import Cause, Paused

_ACKNOWLEDGEMENT = 3.0
_HANDOVER = 0.05
"""Seconds that the arm node has to brake by itself. Two brakes at once would jerk."""


class ArmClient:
    """`status` is the arm node's latest word, which the owner keeps up to date.

    Its lock is held for nothing slow.
    """

    def __init__(self, node: RigNode, arm: ArmModel) -> None:
        self.status = ArmStatus("")
        self.controller = RosControllerLink(node, arm, says=TRIAL_MOTION, hears=ARM_MOTION)
        self.brake = Brake(arm, self.controller)
        self._sender, self._clock = node.run, node.watchdog_clock
        self._publish, self._publish_prospects = (
            node.publisher(ARM_COMMAND),
            node.publisher(PLAN_AHEAD),
        )
        self._command: ArmCommand | None = None
        self._prospects: tuple[Job, ...] = ()
        self._sent_at = 0.0
        self._halted = 0
        """The number of the last job that was halted. It is never sent again."""
        self._brake_at: float | None = None
        self._hesitations_taken = (0, 0)
        """The number of a job, and how many of its hesitations have been passed on."""
        self._lock = threading.RLock()

    @property
    def acknowledged(self) -> bool:
        """Whether `status` is about the job that is due."""
        command, status = self._command, self.status
        said = (status.run, status.sender, status.number)
        return command is not None and said == (command.run, command.sender, command.number)

    def pursue(self, number: int, job: Job | None) -> None:
        """Make the arm do `job`, or nothing.

        Call it on every change, and regularly: it repeats what went unheard.
        """
        with self._lock:
            if job is None:
                if self._maybe_working:
                    self.halt()
                self._command = None
            elif number != self._halted:
                if self._command is None or self._command.number != number:
                    self._command = ArmCommand(self.status.run, self._sender, number, job)
                    self._sent_at = self._clock()
                if not self.acknowledged:
                    self._publish(self._command)

    def take_hesitations(self) -> tuple[Hesitation, ...]:
        """Those in `status` that no earlier call returned."""
        status, (number, count) = self.status, self._hesitations_taken
        if status.sender != self._sender:
            return ()
        self._hesitations_taken = status.number, len(status.hesitations)
        return status.hesitations[count:] if status.number == number else status.hesitations

    def expect(self, jobs: tuple[Job, ...]) -> None:
        """Let the arm plan `jobs` ahead."""
        if jobs != self._prospects:
            self._prospects = jobs
            self._publish_prospects(Prospects(jobs))

    def halt(self) -> None:
        """Cancel the job.

        `watch` brakes unless the arm node has: a controller goes on even when its client is dead.
        """
        with self._lock:
            self._publish(ArmCommand(self.status.run, self._sender, self.status.number, None))
            if self._brake_at is None:
                self._brake_at = time.monotonic() + _HANDOVER * self._maybe_working
            if self._command:
                self._halted = self._command.number
            self._command, self.status = None, ArmStatus(self.status.run)

    def watch(self, arm_quiet: bool) -> None:
        """Call this every `REFLEX` seconds.

        An arm whose node has gone quiet is braked, and keeps its job.
        """
        with self._lock:
            due = self._brake_at is not None and time.monotonic() >= self._brake_at
            if due or (arm_quiet and self._maybe_working):
                self._brake_at = None
                self.brake.apply()
            self.brake.watch()

    @property
    def halted(self) -> bool:
        """Whether the last `halt` has been seen through, and the controller says that the arm is at
        rest.
        """
        return self._brake_at is None and self.brake.still

    def overdue(self) -> Paused | None:
        if (command := self._command) is None:
            return None
        if self.status.run != command.run:
            return Paused(Cause.NODE, "The arm node restarted during a job.")
        if not self.acknowledged and self._clock() - self._sent_at > _ACKNOWLEDGEMENT:
            return Paused(Cause.NODE, "The arm node does not answer.")
        return None

    @property
    def _maybe_working(self) -> bool:
        return self.status.working or (self._command is not None and not self.acknowledged)
