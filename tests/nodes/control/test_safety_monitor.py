"""When a hesitating arm may go on, and when it is paused.

Time is stepped, so the machine's load decides nothing.
"""

from types import SimpleNamespace

import pytest

from opaque_ros.nodes.common.watchdog import SAFETY_PERIOD, Watchdog
from opaque_ros.nodes.control import safety_monitor
from opaque_ros.nodes.control.latency import ReportDelays, unsafe_speed
from opaque_ros.nodes.control.safety_monitor import SafetyMonitor
from opaque_ros.perception.sight import Sight, View
from opaque_ros.rig.rig_file import Limits
from opaque_ros.trial.events import Cause

BRAKING = 0.1
"""Seconds from a hesitation's start until the arm is at rest."""


class Bench:
    """The monitor, as the arm node drives it.

    `restarts` are the times at which it let the arm go on.
    """

    def __init__(self, monkeypatch):
        self.now, self.quiet, self.hand_since = 0.0, [], float("inf")
        self.pause, self.restarts, self._braked = None, [], None
        monkeypatch.setattr(
            safety_monitor, "time", SimpleNamespace(monotonic=self.clock, time=self.clock)
        )
        monkeypatch.setattr(
            safety_monitor, "Silence", lambda limit, *_: Watchdog(limit, self.clock)
        )
        peers = SimpleNamespace(quiet=lambda: self.quiet, silent=lambda: "")
        self.monitor = SafetyMonitor(peers, Limits(), self, self.clock)
        self.monitor.see(Sight(View.CLEAR))
        self.monitor.begin_job()

    def clock(self):
        return self.now

    def doubt(self):
        return ""

    @property
    def latest(self):
        return SimpleNamespace(stamp=self.now)

    @property
    def at_rest(self):
        return self._braked is not None and self.now >= self._braked + BRAKING

    def frame(self, late=0.0):
        taken = self.now - late
        self.monitor.see(Sight(View.CLEAR, person_near=taken >= self.hand_since, taken=taken))
        self.check()

    def check(self):
        if self.pause:
            return
        self.monitor.check()
        self.pause = self.monitor.danger()
        if self.monitor.waiting_for and self._braked is None:
            self._braked = self.now
        elif not self.monitor.waiting_for and self._braked is not None:
            self._braked = None
            self.restarts.append(self.now)

    def run(self, seconds, frames=True, late=0.0):
        """With ten frames a second, each `late` seconds old."""
        for tick in range(round(seconds / SAFETY_PERIOD)):
            self.now += SAFETY_PERIOD
            self.check()
            if frames and tick % 5 == 4:
                self.frame(late)

    def stall(self, seconds, late=0.0):
        self.quiet = ["trial"]
        self.run(seconds, late=late)
        self.quiet = []


@pytest.fixture
def bench(monkeypatch):
    return Bench(monkeypatch)


def test_one_short_stall_is_a_hesitation_with_its_cause_and_length(bench):
    bench.stall(0.2)
    assert "trial node" in bench.monitor.waiting_for.detail
    bench.run(1.0)
    (hesitation,) = bench.monitor.hesitations
    assert (bench.pause, len(bench.restarts), hesitation.reason.cause) == (None, 1, Cause.NODE)
    assert hesitation.seconds == pytest.approx(bench.restarts[0])


@pytest.mark.parametrize("apart", [0.1, 0.2, 1.0, 3.0])
def test_stalls_that_add_up_to_a_second_pause_the_trial_however_far_apart(bench, apart):
    for _ in range(5):
        bench.stall(0.2)
        bench.run(apart)
    assert (bench.pause.cause, "wait too long" in bench.pause.detail) == (Cause.NODE, True)
    assert sum(hesitation.seconds for hesitation in bench.monitor.hesitations) <= 1.0


def test_each_job_has_a_second_of_its_own(bench):
    for _ in range(5):
        bench.monitor.begin_job()
        bench.stall(0.4)
        bench.run(1.0)
    assert (bench.pause, len(bench.restarts)) == (None, 5)


def test_the_time_for_which_the_arm_node_itself_was_frozen_counts(bench):
    bench.now += 1.1
    bench.frame()
    assert "arm node was held up" in bench.pause.detail


@pytest.mark.parametrize("frames", [1, 2])
def test_a_frame_or_two_between_gaps_restart_nothing(bench, frames):
    bench.run(0.8, frames=False)
    bench.frame()
    bench.run(0.1 * (frames - 1))
    bench.hand_since = bench.now + 0.05
    bench.run(0.8, frames=False)
    bench.run(0.5)
    assert (bench.restarts, bool(bench.pause)) == ([], True)


def test_late_frames_from_before_the_arm_came_to_rest_restart_nothing(bench):
    bench.run(0.5, late=0.4)
    bench.hand_since = bench.now + BRAKING
    bench.stall(0.04, late=0.4)
    bench.run(1.0, late=0.4)
    assert (bench.restarts, bench.pause.cause) == ([], Cause.HAND)


def test_late_frames_restart_the_arm_once_they_show_it_at_rest(bench):
    bench.stall(0.04, late=0.4)
    bench.run(1.0, late=0.4)
    assert (bench.pause, bench.restarts[0] > BRAKING + 0.4) == (None, True)


@pytest.mark.parametrize("hand_stays", [False, True])
def test_a_hand_seen_before_a_job_makes_the_arm_wait_for_the_next_picture(bench, hand_stays):
    bench.monitor.see(Sight(View.CLEAR, person_near=True))
    bench.monitor.begin_job()
    bench.check()
    assert (bench.pause, bench.monitor.waiting_for.cause) == (None, Cause.CAMERA)
    bench.hand_since = 0.0 if hand_stays else float("inf")
    bench.run(0.5)
    assert (getattr(bench.pause, "cause", None), len(bench.restarts)) == (
        (Cause.HAND, 0) if hand_stays else (None, 1)
    )


def latency_with(stalls, period=0.001):
    """Of a controller whose reports stop for each `(start, seconds)`, looked at every 20 ms for ten
    seconds.
    """
    delays = ReportDelays()
    for look in range(500):
        now = 0.0203 * look
        if not any(start <= now < start + seconds for start, seconds in stalls):
            stamp = now // period * period
            delays.made(stamp + 1e9, received=stamp + 0.0005)
        delays.sample(now + 0.0005)
    return delays.latency(realtime=True)


@pytest.mark.parametrize("period", [0.001, 0.01])
def test_a_brake_is_given_longer_where_the_controllers_reports_stall(period):
    assert latency_with([], period) == 0.01
    assert latency_with([(3.0, 0.05)], period) == 0.01
    assert latency_with([(3.0, 2.0)], period) == 0.01, "a controller that was off is not slow"
    stalling = latency_with([(second, 0.06) for second in range(1, 10)], period)
    assert stalling > 0.06
    assert "wired network" in unsafe_speed(0.25, stalling, realtime=True)
    assert not unsafe_speed(0.05, stalling, realtime=True)
