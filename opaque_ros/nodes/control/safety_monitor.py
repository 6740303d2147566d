"""Decides when the moving arm must wait, when it may go on, and when its job must end."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from opaque_ros.nodes.common.messages import Hesitation
from opaque_ros.nodes.common.watchdog import HESITATION_TIMEOUT, HeartbeatMonitor, Watchdog
from opaque_ros.nodes.control.topic_hardware import TopicHardware, as_sentence
from opaque_ros.perception.sight import Sight
from opaque_ros.rig.rig_file import Limits
from opaque_ros.trial.events import Cause, Paused
from opaque_ros.trial.rules import hazard

_MAX_FRAME_GAP = 0.5
"""Seconds for which the arm may move without a new frame."""
_PERCEPTION_GRACE = 0.4
"""Seconds that the perception node has to report a camera fault, before it is blamed itself."""
_CALM_TIME = 0.2
"""Seconds without a warning before the arm goes on. A delayed brake arrives within them."""
_CLEAR_FRAMES = 2
"""Frames without a hazard, all taken since the arm came to rest, that it needs to go on."""


@dataclass
class _OngoingHesitation:
    reason: Paused
    started: float  # On the watchdog clock.
    last_warning: float = 0.0  # On the steady clock.
    at_rest_since: float | None = None  # Unix time, to compare with when a frame was taken.
    clear_frames: int = 0


class SafetyMonitor:
    """The arm node's judge of the camera, the other nodes and the controller.

    A *warning*, such as a late heartbeat, makes the arm hesitate: it brakes, and goes on by itself
    once all is well. A busy computer therefore costs a moment and not a trial.

    A *danger* ends the job. A hand is one, and so is a warning that lasts. So are hesitations that
    add up to `limits.hesitation`, because a person may reach for an arm that has stood for long.

    Args:
        heartbeats: those of the nodes that watch or command the arm.
        watchdog_clock: times the limits in the rig file.

    Attributes:
        hesitations: those of the current job that have ended.
    """

    def __init__(
        self,
        heartbeats: HeartbeatMonitor,
        limits: Limits,
        hardware: TopicHardware,
        watchdog_clock: Callable[[], float],
        steady_clock: Callable[[], float] = time.monotonic,
        unix_clock: Callable[[], float] = time.time,
    ) -> None:
        self.hesitations: tuple[Hesitation, ...] = ()
        self._heartbeats = heartbeats
        self._limits = limits
        self._hardware = hardware
        self._watchdog_clock = watchdog_clock
        self._steady_clock = steady_clock
        self._unix_clock = unix_clock
        self._camera_lost = Watchdog(limits.camera_silence + _PERCEPTION_GRACE, watchdog_clock)
        self._camera_late = Watchdog(_MAX_FRAME_GAP, steady_clock)
        self._tracking_lost = Watchdog(limits.heartbeat, watchdog_clock)
        self._hazard: Paused | None = None
        self._needs_new_frame = False
        self._last_frame_time = 0.0  # On the hardware's clock.
        self._hesitation: _OngoingHesitation | None = None
        self._note_check()

    @property
    def waiting_for(self) -> Paused | None:
        """Why the arm must hesitate now, or None if it may move."""
        return self._hesitation.reason if self._hesitation else None

    def begin_job(self) -> None:
        """Reset the monitor for a new job.

        A job can overtake the frame that showed the hand gone. So a hazard from before the job only
        makes the arm wait for the next frame.
        """
        self.hesitations = ()
        self._hesitation = None
        self._note_check()
        if self._hazard:
            self._hazard = None
            self._needs_new_frame = True

    def end_hesitation(self) -> None:
        """Close the ongoing hesitation, if any, and add it to `hesitations`."""
        if ongoing := self._hesitation:
            seconds = round(self._watchdog_clock() - ongoing.started, 3)
            self.hesitations += (Hesitation(ongoing.reason, seconds),)
            self._hesitation = None

    def see(self, sight: Sight) -> None:
        """Take in a frame. Nothing else lets a hesitating arm go on."""
        self._camera_lost.feed()
        self._camera_late.feed()
        self._hazard = hazard(sight)
        self._last_frame_time = self._hardware_time()
        self._needs_new_frame = False
        ongoing = self._hesitation
        if ongoing is None or ongoing.at_rest_since is None:
            return
        if self._hazard or sight.taken < ongoing.at_rest_since:
            return
        ongoing.clear_frames += 1
        calm = self._steady_clock() >= ongoing.last_warning + _CALM_TIME and not self._warning()
        if ongoing.clear_frames >= _CLEAR_FRAMES and calm and not self._waited_too_long(ongoing):
            self.end_hesitation()

    def check(self, braked_by_trial: bool = False, stalled: bool = False) -> None:
        """Look for a reason to hesitate. Call it every `SAFETY_PERIOD` during a job.

        Args:
            braked_by_trial: the trial node has braked the arm since the last call.
            stalled: the controller's set-point stands still in the middle of a motion.
        """
        warning = self._warning()
        if braked_by_trial and not warning:
            warning = Paused(Cause.NODE, "The trial node has missed the arm node's heartbeat.")
        if stalled and not warning:
            warning = Paused(
                Cause.CONTROLLER, "The controller paused the motion; is its speed scaling at 0?"
            )
        if warning:
            if self._hesitation is None:
                # This node may itself have been stalled, so count from when all was last well.
                self._hesitation = _OngoingHesitation(warning, self._last_check_watchdog)
            self._hesitation.last_warning = self._steady_clock()
        if ongoing := self._hesitation:
            if not self._hardware.at_rest:
                ongoing.at_rest_since = None
                ongoing.clear_frames = 0
            elif ongoing.at_rest_since is None:
                ongoing.at_rest_since = self._unix_clock()
        self._note_check()

    def danger(self) -> Paused | None:
        """Why the job must end, or None."""
        tracking_problem = self._hardware.tracking_problem()
        if not tracking_problem:
            self._tracking_lost.feed()
        tracking_lost = self._tracking_lost.expired()  # Checked every time, so that it counts.
        if lost := self._heartbeats.why_lost():
            return Paused(Cause.NODE, lost)
        if self._camera_lost.expired():
            return Paused(Cause.CAMERA, "Nothing has come from the perception node.")
        if self._hazard:
            return self._hazard
        if tracking_lost:
            return Paused(Cause.CONTROLLER, as_sentence(tracking_problem))
        if self._hesitation and self._waited_too_long(self._hesitation):
            reason = self._hesitation.reason
            detail = f"The arm has had to wait too long to go on by itself. {reason.detail}"
            return replace(reason, detail=detail)
        return None

    def _warning(self) -> Paused | None:
        if self._steady_clock() - self._last_check_steady > HESITATION_TIMEOUT:
            return Paused(Cause.NODE, "The arm node was held up.")
        if self._needs_new_frame:
            return Paused(Cause.CAMERA, "The last picture was not clear.")
        if late := self._heartbeats.late_nodes():
            return Paused(Cause.NODE, f"The {late[0]} node was held up.")
        # Both clocks must agree: in a slow simulation, frames are rare and nothing is wrong.
        if (
            self._camera_late.expired()
            and self._hardware_time() - self._last_frame_time > _MAX_FRAME_GAP
        ):
            return Paused(Cause.CAMERA, "No fresh picture came.")
        if problem := self._hardware.tracking_problem():
            return Paused(Cause.CONTROLLER, as_sentence(problem))
        return None

    def _waited_too_long(self, ongoing: _OngoingHesitation) -> bool:
        earlier = sum(hesitation.seconds for hesitation in self.hesitations)
        return earlier + self._watchdog_clock() - ongoing.started > self._limits.hesitation

    def _note_check(self) -> None:
        self._last_check_steady = self._steady_clock()
        self._last_check_watchdog = self._watchdog_clock()

    def _hardware_time(self) -> float:
        reading = self._hardware.latest
        return reading.stamp if reading else 0.0
