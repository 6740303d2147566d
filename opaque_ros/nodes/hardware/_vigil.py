"""The arm node's judgement of the bench: when to wait, and when to stop for good."""

import time

from opaque_ros.nodes.hardware.topics import TopicHardware
from opaque_ros.nodes.shell.health import Peers, Silence
from opaque_ros.nodes.shell.node import RigNode
from opaque_ros.perception.sight import Sight
from opaque_ros.rig import Limits
from opaque_ros.trial.events import Cause, Paused
from opaque_ros.trial.rules import hazard

_OTHERS = ("simulator", "perception", "scoring", "display")
_UNSEEN = 0.5
"""Seconds for which the arm may move with no word from the camera."""
_DEFERENCE = 0.4
"""Seconds in which the perception node may say what is wrong with the camera, before it is blamed itself."""
_CALM = 0.3
"""Seconds without a doubt before the arm goes on. A cancel that was held up arrives within them."""


class Vigil:
    """A doubt makes the arm hesitate, and one that lasts is a danger. So a busy machine costs time, and no trial."""

    def __init__(self, node: RigNode, limits: Limits, hardware: TopicHardware) -> None:
        clock = node.watchdog_clock
        self._hardware = hardware
        self._peers = Peers(node, ["trial"], limits.heartbeat, _OTHERS, clock)
        self._frames, self._glances = Silence(limits.camera_silence + _DEFERENCE, clock), Silence(_UNSEEN)
        self._followed = Silence(limits.heartbeat, clock)
        self._hazard: Paused | None = None
        self._looking_again = False
        self._seen_at = 0.0
        self._doubt, self._doubted_at = "", -_CALM

    def see(self, sight: Sight) -> None:
        self._frames.heard()
        self._glances.heard()
        self._hazard, self._seen_at = hazard(sight), self._hardware_time()
        self._looking_again = False

    def look_again(self) -> None:
        """A new job can overtake the picture on which it was given. So an earlier hazard only makes the arm wait."""
        if self._hazard:
            self._hazard, self._looking_again = None, True

    def danger(self) -> Paused | None:
        """Why the job must end, if it must."""
        fault = self._hardware.doubt()
        if not fault:
            self._followed.heard()
        lasting = self._followed.lapsed
        if silent := self._peers.silent():
            return Paused(Cause.NODE, silent)
        if self._frames.lapsed:
            return Paused(Cause.CAMERA, "Nothing has come from the perception node.")
        if lasting and not self._hazard:
            return Paused(Cause.CONTROLLER, sentence(fault))
        return self._hazard

    def doubt(self) -> str:
        """Why the arm should wait, or did a moment ago."""
        if self._looking_again:
            self.note("the last picture was not clear")
        elif quiet := self._peers.quiet():
            self.note(f"the {quiet[0]} node has gone quiet")
        elif self._glances.lapsed and self._hardware_time() - self._seen_at > _UNSEEN:
            self.note("no fresh picture has come")
        elif fault := self._hardware.doubt():
            self.note(fault)
        return self._doubt if time.monotonic() < self._doubted_at + _CALM else ""

    def note(self, doubt: str) -> None:
        self._doubt, self._doubted_at = doubt, time.monotonic()

    def _hardware_time(self) -> float:
        joints = self._hardware.latest
        return joints.stamp if joints else 0.0


def sentence(clause: str) -> str:
    """A controller's name keeps its spelling."""
    ended = clause if clause.endswith("?") else f"{clause}."
    return ended if "_" in clause.split()[0] else ended[0].upper() + ended[1:]
