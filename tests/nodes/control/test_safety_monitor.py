"""When a hesitating arm may go on, and when its job ends. Time is stepped, not measured."""

import math
from types import SimpleNamespace

import pytest

from opaque_ros.nodes.common.watchdog import SAFETY_PERIOD
from opaque_ros.nodes.control.safety_monitor import SafetyMonitor
from opaque_ros.perception.sight import Sight, View
from opaque_ros.rig.rig_file import Limits
from opaque_ros.trial.events import Cause

BRAKING_TIME = 0.1  # s


class FakeArmNode:
    """Drives a monitor as the arm node does, and stands in for its hardware and its heartbeats.

    Attributes:
        pause: the danger that ended the job, if any.
        restarts: the times at which the monitor let the arm go on.
    """

    def __init__(self):
        self.now, self.hand_since = 0.0, math.inf
        self.pause, self.restarts = None, []
        self._late_nodes, self._braked_at = [], None
        heartbeats = SimpleNamespace(late_nodes=lambda: self._late_nodes, why_lost=lambda: "")
        self.monitor = SafetyMonitor(heartbeats, Limits(), self, self.clock, self.clock, self.clock)
        self.monitor.see(Sight(View.CLEAR))
        self.monitor.begin_job()

    def clock(self):
        return self.now

    def tracking_problem(self):
        return ""

    @property
    def latest(self):
        return SimpleNamespace(stamp=self.now)

    @property
    def at_rest(self):
        return self._braked_at is not None and self.now >= self._braked_at + BRAKING_TIME

    def frame(self, delay=0.0):
        taken = self.now - delay
        self.monitor.see(Sight(View.CLEAR, person_near=taken >= self.hand_since, taken=taken))
        self.check()

    def check(self):
        if self.pause:
            return
        self.monitor.check()
        self.pause = self.monitor.danger()
        if self.monitor.waiting_for and self._braked_at is None:
            self._braked_at = self.now
        elif not self.monitor.waiting_for and self._braked_at is not None:
            self._braked_at = None
            self.restarts.append(self.now)

    def run(self, seconds, frames=True, delay=0.0):
        """With ten frames a second, each `delay` seconds old."""
        for tick in range(round(seconds / SAFETY_PERIOD)):
            self.now += SAFETY_PERIOD
            self.check()
            if frames and tick % 5 == 4:
                self.frame(delay)

    def stall_trial_node(self, seconds, delay=0.0):
        self._late_nodes = ["trial"]
        self.run(seconds, delay=delay)
        self._late_nodes = []


@pytest.fixture
def arm():
    return FakeArmNode()


def test_one_short_stall_is_a_hesitation_with_its_cause_and_length(arm):
    arm.stall_trial_node(0.2)
    assert "trial node" in arm.monitor.waiting_for.detail
    arm.run(1.0)
    (hesitation,) = arm.monitor.hesitations
    (restart,) = arm.restarts
    assert arm.pause is None
    assert hesitation.reason.cause is Cause.NODE
    assert hesitation.seconds == pytest.approx(restart)


@pytest.mark.parametrize("apart", [0.1, 0.2, 1.0, 3.0])
def test_stalls_that_add_up_to_a_second_end_the_job_however_far_apart(arm, apart):
    for _ in range(5):
        arm.stall_trial_node(0.2)
        arm.run(apart)
    assert arm.pause.cause is Cause.NODE
    assert "wait too long" in arm.pause.detail
    assert sum(hesitation.seconds for hesitation in arm.monitor.hesitations) <= 1.0


def test_each_job_may_hesitate_for_a_second(arm):
    for _ in range(5):
        arm.monitor.begin_job()
        arm.stall_trial_node(0.4)
        arm.run(1.0)
    assert arm.pause is None
    assert len(arm.restarts) == 5


def test_time_for_which_the_arm_node_itself_was_frozen_counts(arm):
    arm.now += 1.1
    arm.frame()
    assert "arm node was held up" in arm.pause.detail


@pytest.mark.parametrize("frames", [1, 2])
def test_a_frame_or_two_between_gaps_do_not_restart_the_arm(arm, frames):
    arm.run(0.8, frames=False)
    arm.frame()
    arm.run(0.1 * (frames - 1))
    arm.hand_since = arm.now + 0.05
    arm.run(0.8, frames=False)
    arm.run(0.5)
    assert arm.restarts == []
    assert arm.pause


def test_late_frames_from_before_the_arm_came_to_rest_do_not_restart_it(arm):
    arm.run(0.5, delay=0.4)
    arm.hand_since = arm.now + BRAKING_TIME
    arm.stall_trial_node(0.04, delay=0.4)
    arm.run(1.0, delay=0.4)
    assert arm.restarts == []
    assert arm.pause.cause is Cause.HAND


def test_late_frames_restart_the_arm_once_they_show_it_at_rest(arm):
    arm.stall_trial_node(0.04, delay=0.4)
    arm.run(1.0, delay=0.4)
    assert arm.pause is None
    assert arm.restarts[0] > BRAKING_TIME + 0.4


@pytest.fixture
def arm_after_a_hand(arm):
    """A job has begun, and the last frame before it showed a hand."""
    arm.monitor.see(Sight(View.CLEAR, person_near=True))
    arm.monitor.begin_job()
    arm.check()
    assert arm.pause is None
    assert arm.monitor.waiting_for.cause is Cause.CAMERA
    return arm


def test_a_hand_seen_before_a_job_only_delays_it_if_it_has_gone(arm_after_a_hand):
    arm_after_a_hand.run(0.5)
    assert arm_after_a_hand.pause is None
    assert len(arm_after_a_hand.restarts) == 1


def test_a_hand_seen_before_a_job_ends_it_if_it_stays(arm_after_a_hand):
    arm_after_a_hand.hand_since = 0.0
    arm_after_a_hand.run(0.5)
    assert arm_after_a_hand.pause.cause is Cause.HAND
    assert arm_after_a_hand.restarts == []
