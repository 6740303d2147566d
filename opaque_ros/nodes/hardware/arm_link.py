"""The trial node's hold on the arm: sends the job that is due, hears its end, and otherwise keeps the arm still."""

import time

from opaque_ros.arm.job import Job
from opaque_ros.nodes.hardware.topics import TopicHardware
from opaque_ros.nodes.shell.messages import ARM_COMMAND, ArmCommand, ArmStatus
from opaque_ros.nodes.shell.node import RigNode
from opaque_ros.rig import ArmModel
from opaque_ros.trial.events import Cause, Paused

_ACKNOWLEDGEMENT = 3.0
_LONGEST_JOB = 300.0


class ArmLink:
    """`status` is the arm node's latest word, which the owner keeps up to date."""

    def __init__(self, node: RigNode, arm: ArmModel) -> None:
        self.status = ArmStatus("")
        self.hardware = TopicHardware(node, arm)
        self._sender = node.run
        self._publish = node.publisher(ARM_COMMAND)
        self._command: ArmCommand | None = None
        self._sent_at = 0.0

    @property
    def acknowledged(self) -> bool:
        """Whether `status` is about the job that is due."""
        command, status = self._command, self.status
        said = (status.run, status.sender, status.number)
        return command is not None and said == (command.run, command.sender, command.number)

    def pursue(self, number: int, job: Job | None) -> None:
        """Make the arm do `job`, or nothing. Call it on every change, and regularly: it repeats what went unheard."""
        if job is None:
            if self.status.working or (self._command and not self.acknowledged):
                self.halt()
            self._command = None
            return
        if self._command is None or self._command.number != number:
            self._command, self._sent_at = ArmCommand(self.status.run, self._sender, number, job), time.monotonic()
        if not self.acknowledged:
            self._publish(self._command)

    def halt(self) -> None:
        """Cancel the job, and brake too: a controller finishes its trajectory even when the arm node has died."""
        self._publish(ArmCommand(self.status.run, self._sender, self.status.number, None))
        self.hardware.brake()
        self.status = ArmStatus(self.status.run)

    def overdue(self) -> Paused | None:
        if self._command is None:
            return None
        if self.status.run != self._command.run:
            return Paused(Cause.NODE, "The arm node restarted during a job.")
        if time.monotonic() - self._sent_at > (_LONGEST_JOB if self.acknowledged else _ACKNOWLEDGEMENT):
            return Paused(Cause.NODE, "The arm node does not answer.")
        return None
