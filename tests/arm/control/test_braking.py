"""The brake, when messages are late, the measurement lags, or somebody holds the arm.

Time is stepped, so nothing depends on the machine's load.
"""

from collections import deque
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opaque_ros.arm.control.braking import Brake, brake_trajectory
from opaque_ros.arm.control.controller_state import ControllerReport, ReportHistory
from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.errors import InputError
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.sim.controller import TrajectoryController
from tests.support.arms import job_motions
from tests.support.stepped_hardware import SteppedLink

CYCLE = 0.01
STIFFNESS = 600.0
"""Newton metres a radian, as in the FR3's controller."""
LEAD = 0.015


@pytest.fixture(scope="module")
def motions(rig):
    return job_motions(rig)


class DelayedController:
    """Each trajectory takes `delay` seconds to arrive, and the measurement is `lag` seconds old.

    `torque` is what the real controller commands through an effort interface: its feedback, and the
    last torque before a trajectory, which it ramps to zero at that trajectory's first point.
    """

    def __init__(self, arm, motion, latency=0.1, delay=0.0, lag=0.0):
        self.now, self.delay, self.held = 100.0, delay, False
        self.controller = TrajectoryController(arm.joints, motion.positions[0])
        self.link = SteppedLink(self._send)
        self.link.latency = latency
        self.brake = Brake(arm, self.link, lambda: self.now)
        self.references, self.stops, self._in_transit = [], [], deque()
        history = 2 + round(lag / CYCLE)
        self._joints = deque([motion.positions[0]] * history, maxlen=history)
        self.torque = self._carried = np.zeros(len(arm.joints))
        self._ramp = (0.0, 1.0)
        self.run(0.2)
        self.brake.expect(motion)
        self._in_transit.append((self.now + delay, motion))

    def _send(self, stop):
        self.stops.append(stop)
        self._in_transit.append((self.now + self.delay, stop))

    def run(self, seconds):
        for _ in range(round(seconds / CYCLE)):
            self.now += CYCLE
            while self._in_transit and self._in_transit[0][0] <= self.now:
                self._follow(self._in_transit.popleft()[1])
            reference = self.controller.set_point(self.now)[0]
            self._joints.append(self._joints[-1] if self.held else reference)
            measured, velocities = self._joints[1], (self._joints[1] - self._joints[0]) / CYCLE
            self.controller.measure(measured, velocities, self.now)
            feed_forward = self._carried * np.interp(self.now, self._ramp, [1, 0])
            self.torque = STIFFNESS * (reference - measured) + feed_forward
            self.references.append(reference)
            self.link.reports.append(
                ControllerReport(
                    self.now, reference, measured, velocities, reference, made=self.now
                )
            )
            self.brake.watch()

    def _follow(self, trajectory):
        with suppress(InputError):
            self.controller.follow(trajectory, self.now)
            ramped = not trajectory.stamp and trajectory.times[0] > 0
            self._carried = self.torque if ramped else np.zeros_like(self.torque)
            self._ramp = (self.now, self.now + trajectory.times[0])

    def stop(self):
        self.references = self.references[-3:]
        self.brake.apply()
        self.run(1.0)

    def assert_stopped_smoothly(self, arm, motion):
        assert self.brake.still
        assert not any(stop.linear for stop in self.stops)
        progress, errors = np.transpose(
            [motion.locate(reference) for reference in self.references[::3]]
        )
        assert errors.max() < 1e-4
        assert np.diff(progress).min() > -1e-3
        peaks = np.abs(np.diff(self.references, 2, axis=0)).max(axis=0) / CYCLE**2
        assert (peaks <= [arm.braking[joint] for joint in arm.joints]).all()


def report(motion, progress, stamp):
    positions, velocities = (values[0] for values in motion.at(np.array([progress])))
    return ControllerReport(stamp, positions, positions, velocities, positions)


@given(
    index=st.integers(0, 2), fraction=st.floats(0.03, 1), rate=st.floats(0.1, 0.97) | st.just(1.0)
)
def test_a_brake_joins_its_motion_keeps_to_its_path_and_stays_within_the_limits(
    rig, motions, index, fraction, rate
):
    motion = motions[index]
    progress = fraction * motion.duration
    reports = report(motion, progress - 0.02 * rate, 99.98), report(motion, progress, 100.0)
    brake = brake_trajectory(rig.arm, motion, *reports, LEAD)

    assert brake.stamp == 100.0
    commanded = motion.at(np.array([progress + rate * LEAD]))[0]
    assert brake.at(np.array([LEAD]))[0] == pytest.approx(commanded, abs=1e-4)
    along, errors = np.transpose([motion.locate(positions) for positions in brake.positions])
    assert errors.max() < 1e-4
    assert (np.diff(along) >= 0).all()
    assert (brake.peak_accelerations() <= list(rig.arm.braking.values())).all()
    assert not brake.velocities[-1].any()


@pytest.mark.parametrize("delay", [0.0, 0.04, 0.09])
@pytest.mark.parametrize("seconds", [0.0, 0.02, 0.06, 0.12, 0.5, 1.1])
def test_a_brake_that_arrives_within_the_allowed_latency_never_pulls_back(
    rig, motions, seconds, delay
):
    bench = DelayedController(rig.arm, motions[0], delay=delay)
    bench.run(seconds)
    bench.stop()
    bench.assert_stopped_smoothly(rig.arm, motions[0])
    assert motions[0].locate(bench.references[-1])[0] < seconds + 0.35


@pytest.mark.slow
@pytest.mark.parametrize("name", ["simulation", "ur5", "so101"])
def test_every_rigs_tool_stops_within_30_mm_wherever_it_is_braked(name):
    rig = load_rig(name)
    kinematics, limits = Kinematics(rig.arm), [rig.arm.braking[joint] for joint in rig.arm.joints]
    lead = 0.035  # A report's age, the brake's latency and the joints' lag.
    for motion in job_motions(rig):
        for progress in np.arange(0.05, motion.duration, 0.07):
            reports = report(motion, progress - 0.02, 99.98), report(motion, progress, 100.0)
            brake = brake_trajectory(rig.arm, motion, *reports, lead)
            steps = np.diff(kinematics.tool_path(brake.positions), axis=0)
            assert np.linalg.norm(steps, axis=1).sum() < 0.030
            assert (brake.peak_accelerations() <= limits).all()


@pytest.mark.parametrize(("steps", "at_rest"), [([0, 1] * 5, True), (range(10), False)])
def test_an_encoder_that_flickers_is_at_rest_and_one_that_counts_on_is_not(steps, at_rest):
    step, zero = 2 * np.pi / 4096, np.zeros(1)
    history = ReportHistory(step)
    for cycle, count in enumerate(steps):
        history.add(ControllerReport(0.02 * cycle, zero, zero + count * step, zero, zero))
    assert history.at_rest() == at_rest


def test_a_brake_that_is_rejected_as_too_old_is_followed_by_another_and_no_hold(rig, motions):
    bench = DelayedController(rig.arm, motions[0], latency=0.01)
    bench.run(0.4)
    bench.delay = 0.15
    bench.brake.apply()
    bench.delay = 0.0
    bench.stop()
    assert len(bench.stops) == 2
    bench.assert_stopped_smoothly(rig.arm, motions[0])


def test_a_measurement_that_lags_causes_no_release(rig, motions):
    bench = DelayedController(rig.arm, motions[0], lag=0.3)
    bench.run(0.9)
    latest = bench.brake.latest_report()
    assert np.abs(latest.reference - latest.measured).max() > 0.15
    bench.stop()
    bench.assert_stopped_smoothly(rig.arm, motions[0])


def test_a_motion_that_a_pendant_has_nearly_paused_is_ended_too(rig, motions):
    bench = DelayedController(rig.arm, motions[0])
    bench.run(0.5)
    bench.controller.scale(1e-9, bench.now)
    bench.run(0.2)
    bench.stop()
    stopped_at = bench.references[-1]
    bench.controller.scale(1.0, bench.now)
    bench.run(2.0)
    assert bench.references[-1] == pytest.approx(stopped_at, abs=1e-4)


@pytest.mark.parametrize("pushed_for", [0.05, 0.3], ids=["a little behind", "far behind"])
@pytest.mark.parametrize("path", ["known", "unknown"])
def test_a_stopped_arm_that_is_held_presses_on_nothing(rig, motions, pushed_for, path):
    bench = DelayedController(rig.arm, motions[0], latency=0.01)
    bench.run(0.5)
    if path == "unknown":
        bench.brake.expect(replace(motions[0], positions=motions[0].positions + 0.01))
    bench.held = True
    bench.run(pushed_for)
    assert np.abs(bench.torque).max() > 10
    bench.brake.apply()
    bench.run(0.4)
    assert np.abs(bench.torque).max() < 1e-3
    stopped_at, bench.held = bench.references[-1], False
    bench.run(1.0)
    assert bench.references[-1] == pytest.approx(stopped_at, abs=1e-6)


def test_an_arm_at_rest_is_sent_nothing(rig, motions):
    bench = DelayedController(rig.arm, motions[0])
    bench.run(motions[0].duration + 0.2)
    bench.stop()
    assert bench.stops == []
