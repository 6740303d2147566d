"""The arm node's judgement of the bench: when the arm must wait, when it may go on, and when its
job must end.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from opaque_ros.nodes.common.messages import Hesitation
from opaque_ros.nodes.common.watchdog import HESITATION_TIMEOUT, HeartbeatMonitor, Watchdog
from opaque_ros.nodes.control.topic_hardware import TopicHardware
from opaque_ros.perception.sight import Sight
from opaque_ros.rig.rig_file import Limits
from opaque_ros.trial.events import Cause, Paused
from opaque_ros.trial.rules import hazard

_UNSEEN = 0.5
"""Seconds for which the arm may move with no word from the camera."""
_DEFERENCE = 0.4
"""Seconds in which the perception node may say what is wrong with the camera, before it is blamed
itself.
"""
_CALM = 0.2
"""Seconds without a doubt before the arm goes on. A brake that was held up arrives within them."""
_CLEAR_FRAMES = 2
"""Frames with no hazard, all taken since the arm came to rest, that it needs to go on."""


@dataclass
class _Wait:
    """A hesitation that has not ended.

    `since` is on the watchdog's clock, and `at_rest_since` is Unix time.
    """

    reason: Paused
    since: float
    doubted_at: float = 0.0
    at_rest_since: float | None = None
    clear_frames: int = 0


class SafetyMonitor:
    """A doubt makes the arm hesitate, so that a busy computer costs a moment and no trial.

    A doubt that lasts is a danger, and ends the job. So do hesitations that add up to
    `limits.hesitation`: a person takes an arm that has stood for long to be stopped, and may reach
    for it.

    Args:
        peers: the nodes that watch or command the arm.
        clock: times the limits in the rig file.

    Attributes:
        hesitations: those of the present job that have ended.
    """

    def __init__(
        self,
        peers: HeartbeatMonitor,
        limits: Limits,
        hardware: TopicHardware,
        clock: Callable[[], float],
    ) -> None:
        self.hesitations: tuple[Hesitation, ...] = ()
        self._peers, self._limits, self._hardware, self._clock = peers, limits, hardware, clock
        self._frames = Watchdog(limits.camera_silence + _DEFERENCE, clock)
        self._recent_frames = Watchdog(_UNSEEN)
        self._followed = Watchdog(limits.heartbeat, clock)
        self._hazard: Paused | None = None
        self._looking_again = False
        self._seen_at = 0.0
        """When the last frame came, on the hardware's clock."""
        self._wait: _Wait | None = None
        self._checked = time.monotonic(), clock()

    @property
    def waiting_for(self) -> Paused | None:
        """Why the arm hesitates, for as long as it must."""
        return self._wait.reason if self._wait else None

    def begin_job(self) -> None:
        """A new job can overtake the frame on which it was given.

        So an earlier hazard only makes the arm wait.
        """
        self.hesitations, self._wait = (), None
        self._checked = time.monotonic(), self._clock()
        if self._hazard:
            self._hazard, self._looking_again = None, True

    def end_hesitation(self) -> None:
        if self._wait:
            self.hesitations += (
                Hesitation(self._wait.reason, round(self._clock() - self._wait.since, 3)),
            )
            self._wait = None

    def see(self, sight: Sight) -> None:
        """Take in a frame. Only a frame lets a hesitating arm go on."""
        self._frames.heard()
        self._recent_frames.heard()
        self._hazard, self._seen_at = hazard(sight), self._hardware_time()
        self._looking_again = False
        wait = self._wait
        if (
            wait is None
            or wait.at_rest_since is None
            or sight.taken < wait.at_rest_since
            or self._hazard
        ):
            return
        wait.clear_frames += 1
        calm = time.monotonic() >= wait.doubted_at + _CALM and not self._doubt()
        if wait.clear_frames >= _CLEAR_FRAMES and calm and not self._waited_too_long():
            self.end_hesitation()

    def check(self, braked_by_trial: bool = False, stalled: bool = False) -> None:
        """Look for a reason to hesitate. Call it every `REFLEX` seconds of a job.

        An arm that the trial node has braked, or whose controller has `stalled` its motion, is
        standing already.
        """
        doubt = self._doubt()
        if braked_by_trial and not doubt:
            doubt = Paused(Cause.NODE, "The trial node has missed the arm node's heartbeat.")
        if stalled and not doubt:
            doubt = Paused(
                Cause.CONTROLLER, "The controller paused the motion; is its speed scaling at 0?"
            )
        if doubt:
            # This node may have been held up itself, so the wait counts from when all was last
            # known to be well.
            self._wait = self._wait or _Wait(doubt, since=self._checked[1])
            self._wait.doubted_at = time.monotonic()
        if wait := self._wait:
            if not self._hardware.at_rest:
                wait.at_rest_since, wait.clear_frames = None, 0
            elif wait.at_rest_since is None:
                wait.at_rest_since = time.time()
        self._checked = time.monotonic(), self._clock()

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
        if self._hazard:
            return self._hazard
        if lasting:
            return Paused(Cause.CONTROLLER, sentence(fault))
        if self._wait and self._waited_too_long():
            reason = self._wait.reason
            return replace(
                reason,
                detail=f"The arm has had to wait too long to go on by itself. {reason.detail}",
            )
        return None

    def _doubt(self) -> Paused | None:
        if time.monotonic() - self._checked[0] > HESITATION_TIMEOUT:
            return Paused(Cause.NODE, "The arm node was held up.")
        if self._looking_again:
            return Paused(Cause.CAMERA, "The last picture was not clear.")
        if quiet := self._peers.quiet():
            return Paused(Cause.NODE, f"The {quiet[0]} node was held up.")
        if self._recent_frames.lapsed and self._hardware_time() - self._seen_at > _UNSEEN:
            return Paused(Cause.CAMERA, "No fresh picture came.")
        if fault := self._hardware.doubt():
            return Paused(Cause.CONTROLLER, sentence(fault))
        return None

    def _waited_too_long(self) -> bool:
        assert self._wait
        earlier = sum(hesitation.seconds for hesitation in self.hesitations)
        return earlier + self._clock() - self._wait.since > self._limits.hesitation

    def _hardware_time(self) -> float:
        joints = self._hardware.latest
        return joints.stamp if joints else 0.0


def sentence(clause: str) -> str:
    """A controller's name keeps its spelling."""
    ended = clause if clause.endswith("?") else f"{clause}."
    return ended if "_" in clause.split()[0] else ended[0].upper() + ended[1:]
