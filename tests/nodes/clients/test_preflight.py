"""The preflight's limits, on made-up samples, so that the machine's load decides nothing."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from sensor_msgs.msg import Image, JointState

from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.clients.dry_run import joints_if_fake
from opaque_ros.nodes.clients.preflight import arm_checks, camera_checks
from opaque_ros.nodes.clients.preflight.camera_checks import (
    CameraDelay,
    constant_lag,
    lag_to_accept,
)
from opaque_ros.nodes.clients.preflight.findings import run_check
from opaque_ros.nodes.clients.sampling import TopicSample
from opaque_ros.nodes.common.clocks import time_message
from opaque_ros.perception.calibration.fitting import calibrate
from opaque_ros.rig.rig_file import Limits
from tests.support.painted_scenes import KNOWN, ZONE, PaintedScene


def samples(rate, age=0.0, seconds=2.5, stamp_at=lambda arrival: 1000 + arrival):
    """Messages that arrive evenly, `rate` a second, each `age` seconds old."""
    made = []
    for index in range(round(rate * seconds) + 1):
        message = JointState()
        message.header.stamp = time_message(stamp_at(index / rate))
        made.append(TopicSample(message, index / rate, age))
    return made


def outcome(check, *arguments):
    """The finding as `opaque check` would word it."""
    finding = run_check("item", lambda: check(*arguments))
    if not finding.passed:
        return f"FAIL {finding.detail}"
    return f"{'warn' if finding.warning else 'ok'} {finding.detail}"


@pytest.mark.parametrize(
    ("rate", "expected"),
    [(100, "ok 100 a second"), (21, "ok 21"), (19, "FAIL only 19 come"), (5, "FAIL only 5 come")],
)
def test_joint_states_must_come_twenty_times_a_second(rate, expected):
    assert outcome(arm_checks.check_joint_state_rate, samples(rate)).startswith(expected)


@pytest.mark.parametrize(
    ("rate", "expected"), [(30, "ok 30 a second on /image"), (5.2, "ok 5"), (4.8, "FAIL 4.8")]
)
def test_frames_must_come_five_times_a_second(rate, expected):
    found = outcome(camera_checks.check_frame_rate, samples(rate), "/image", Limits())
    assert found.startswith(expected)


@pytest.mark.parametrize("gap_start", [0.5, 1.5], ids=["in the middle", "at the end"])
def test_a_fast_camera_fails_for_one_long_gap(gap_start):
    frames = [frame for frame in samples(30) if not gap_start < frame.arrival < gap_start + 1.01]
    found = outcome(camera_checks.check_frame_rate, frames, "/image", Limits(camera_silence=0.8))
    assert found.startswith("FAIL")
    assert "with gaps of 1.0 s" in found


@pytest.mark.parametrize(
    ("joint_states", "expected"),
    [
        (samples(30, age=0.4), "ok the arm's timestamps are 400 ms off"),
        (samples(30, age=0.6), "FAIL the arm's timestamps are 0.6 s behind"),
        (samples(30, age=-0.6), "FAIL the arm's timestamps are 0.6 s ahead"),
        (samples(30, stamp_at=lambda _: 7.0), "FAIL the arm's timestamps do not advance"),
        (samples(30, stamp_at=lambda _: 0.0), "ok the arm has no timestamps"),
        ([], "FAIL nothing comes from the arm"),
    ],
    ids=["near", "behind", "ahead", "stuck", "unstamped", "silent"],
)
def test_the_arms_clock_must_run_within_half_a_second_of_ours(joint_states, expected):
    assert outcome(arm_checks.check_timestamps, joint_states).startswith(expected)


@pytest.mark.parametrize(
    ("age", "accepted_lag", "expected"),
    [
        (0.05, 0.0, "ok the camera's timestamps are 50 ms off"),
        (0.4, 0.0, "warn the camera's timestamps lag by a constant 0.40 s. usb_cam"),
        (0.8, 0.0, "FAIL the camera's timestamps lag by a constant 0.80 s. usb_cam"),
        (0.8, 0.8, "ok the camera's timestamps are 800 ms off, as accepted"),
        (3.0, 0.0, "FAIL The camera's pictures arrive 3.0 s late"),
    ],
)
def test_usb_cams_constant_lag_is_named_and_passes_once_accepted(age, accepted_lag, expected):
    limits = Limits(camera_delay=0.5, camera_lag=accepted_lag)
    assert outcome(camera_checks.check_timestamps, samples(20, age), limits).startswith(expected)


def test_a_lag_is_constant_when_nine_frames_in_ten_share_it():
    assert constant_lag([0.8] * 9 + [1.5]) == 0.8
    assert constant_lag([0.8] * 8 + [1.5] * 2) is None


def test_only_a_lag_beyond_the_true_delay_needs_accepting():
    assert lag_to_accept(CameraDelay(0.1, 0.853), max_delay=0.5) == 0.85
    assert lag_to_accept(CameraDelay(0.1, 0.12), max_delay=0.5) == 0


@pytest.mark.parametrize(
    ("measured", "message"),
    [
        (CameraDelay(0.8, 0.8), "really are 0.80 s late"),
        (CameraDelay(0.1, None), "no constant lag"),
        (CameraDelay(0.1, -0.4), "0.40 s ahead"),
    ],
)
def test_real_delay_and_an_uneven_or_negative_lag_are_never_accepted(measured, message):
    with pytest.raises(OpaqueError, match=message):
        lag_to_accept(measured, max_delay=0.5)


def test_a_supply_behind_the_towers_place_fails_the_view_with_advice():
    painter = PaintedScene()
    calibration = calibrate(painter.picture(KNOWN), KNOWN, painter.box(KNOWN), person_zone=ZONE)
    scene = painter.paint()
    painter.paint_block(scene, "yellow", 300, 365)
    frames = []
    for index in range(10):
        data = painter.photograph(scene).tobytes()
        image = Image(height=480, width=640, step=1920, encoding="bgr8", data=data)
        frames.append(TopicSample(image, arrival=index / 10, age=0.0))
    with pytest.raises(OpaqueError, match="out of the line behind it"):
        camera_checks.check_view(calibration, frames)


def test_limits_that_are_not_stated_or_may_not_be_applied_give_a_warning(rig):
    unstated = outcome(arm_checks.check_limits, replace(rig.arm, braking={}))
    assert unstated.startswith("warn the arm file has no `braking` limit for panda_joint1")
    robotiq = replace(rig.arm.controllers, gripper="robotiq_gripper_controller/gripper_cmd")
    ignored = outcome(arm_checks.check_limits, replace(rig.arm, controllers=robotiq))
    assert ignored.startswith("warn")
    assert "may ignore `effort: 30`" in ignored


def test_hardware_counts_as_fake_only_when_all_of_it_is(rig):
    def component(plugin, joints):
        interfaces = [SimpleNamespace(name=f"{joint}/position") for joint in joints]
        return SimpleNamespace(name="cell", plugin_name=plugin, command_interfaces=interfaces)

    arm = component("mock_components/GenericSystem", rig.arm.joints)
    real_gripper = component("robotiq_driver/RobotiqGripperHardwareInterface", ["knuckle"])
    short_arm = component("mock_components/GenericSystem", rig.arm.joints[:6])
    assert joints_if_fake([arm], rig.arm) == set(rig.arm.joints)
    with pytest.raises(OpaqueError, match="HardwareInterface, which is not known to be fake"):
        joints_if_fake([arm, real_gripper], rig.arm)
    with pytest.raises(OpaqueError, match="no fake hardware has panda_joint7"):
        joints_if_fake([short_arm], rig.arm)
