"""The stop in the running system, whatever the readings, the camera, the store and the other nodes are doing."""

import os
import signal
import sqlite3
from contextlib import closing

import pytest

from opaque_ros.cli.main import main
from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.clients import scripted
from opaque_ros.nodes.shell._priority import priority_allowed
from opaque_ros.nodes.shell.messages import Mishap
from opaque_ros.trial.events import Cause
from opaque_ros.trial.state import Phase
from tests.live_rig import policies


@pytest.fixture(autouse=True)
def mended(running):
    """One test's fault is not the next one's."""
    yield
    for role in running.processes.running:
        running.send_signal(role, signal.SIGCONT)
    running.cause(Mishap.JOINTS_ON, Mishap.CAMERA_ON)
    if running.remote.trial.phase in (Phase.ROBOT, Phase.PARKING):
        running.remote.trigger("stop", 30)


def stop(live):
    accepted, answer = live.remote.trigger("stop", 30)
    assert accepted, answer
    live.await_brake()


def test_the_nodes_that_brake_run_first_or_say_that_they_may_not(live):
    allowed = priority_allowed()
    for role, process in live.processes.running.items():
        brakes = role in ("arm", "trial")
        assert (policies(process.pid) == {os.SCHED_RR}) == (brakes and allowed), role
        assert ("rtprio" in (live.processes._logs / f"{role}.log").read_text()) == (brakes and not allowed), role


def test_stop_is_one_smooth_brake_and_latches_until_resume(live, capsys):
    live.set_arm_moving()
    live.pass_time(3.0)
    with live.in_mid_motion():
        stop(live)
    assert live.paused() is Cause.STOPPED
    live.assert_stopped_smoothly()
    assert not any(each.linear for each in live.stops)
    assert live.remote.trigger("stop", 30) == (True, "Stopped. Nothing moves until resume.")
    assert main(["resume", "--domain", str(live.processes.domain), "--namespace", live.processes.namespace]) == 0
    assert capsys.readouterr().out == "Running.\n"
    live.assert_one_round_follows()


@pytest.mark.parametrize("mishap", [Mishap.JOINTS_FROZEN, Mishap.JOINTS_OFF])
def test_a_stop_needs_no_joint_states(live, mishap):
    live.set_arm_moving()
    with live.in_mid_motion():
        live.cause(mishap)
        stop(live)
    live.assert_stopped_smoothly()


def test_joint_states_that_repeat_with_fresh_stamps_pause_the_trial_by_name(live):
    live.set_arm_moving()
    with live.in_mid_motion():
        live.cause(Mishap.JOINTS_FROZEN)
    assert live.paused_by_watchdog() is Cause.CONTROLLER
    assert "joint_states are frozen" in live.remote.trial.pause.detail
    live.assert_still()
    assert "frozen" in live.refusal("frozen")
    live.mark()
    assert live.remote.trigger("stop", 30)[0]
    assert live.assert_still().travel < 1e-3
    live.cause(Mishap.JOINTS_ON)
    live.assert_one_round_follows()


def test_a_stop_does_not_wait_for_the_store(live):
    live.set_arm_moving()
    with closing(sqlite3.connect(live.processes._logs / "events.sqlite")) as other, live.in_mid_motion():
        other.execute("BEGIN EXCLUSIVE")
        stop(live)
        assert live.paused() is Cause.STOPPED
    live.assert_stopped_smoothly()


def test_late_frames_count_as_a_blind_camera(live):
    live.set_arm_moving()
    live.cause(Mishap.CAMERA_LATE)
    assert live.paused_by_watchdog(camera=False) is Cause.CAMERA
    live.assert_still()
    live.refusal("late")
    live.mark()
    live.cause(Mishap.REACH_IN)
    assert live.assert_still().travel < 1e-3


def test_any_frozen_node_holds_the_arm_and_a_short_freeze_is_no_fault(live):
    live.set_arm_moving()
    for role in ("arm", "trial", "perception", "scoring", "display"):
        with live.in_mid_motion():
            live.send_signal(role, signal.SIGSTOP)
            live.await_brake()
        live.assert_stopped_smoothly()
        live.send_signal(role, signal.SIGCONT)
    tower = live.finish_round()
    assert tower.standing == ("blue", "red")
    assert tower.offsets[1] < 0.002


def test_a_frozen_simulator_is_named_and_a_stop_says_that_it_could_not(live):
    live.set_arm_moving()
    live.send_signal("simulator", signal.SIGSTOP)
    assert live.paused_by_watchdog() is Cause.NODE
    assert "simulator node" in live.remote.trial.pause.detail
    accepted, answer = live.remote.trigger("stop", 30)
    live.send_signal("simulator", signal.SIGCONT)
    assert (accepted, "emergency stop" in answer) == (False, True)
    live.assert_still()


def test_a_scripted_tower_tells_of_a_frozen_trial_node(live, monkeypatch):
    monkeypatch.setattr(scripted, "_FAULT_SHOWN", 0)
    live.send_signal("trial", signal.SIGSTOP)
    with pytest.raises(OpaqueError, match="trial node is not running, or is frozen"):
        scripted._Patience(live.remote, print, resumes=0).wait("nothing", lambda: False)


@pytest.mark.parametrize(
    ("off", "on", "name"),
    [
        (Mishap.CONTROLLER_OFF, Mishap.CONTROLLER_ON, "panda_arm_controller"),
        (Mishap.GRIPPER_OFF, Mishap.GRIPPER_ON, "panda_gripper"),
    ],
)
def test_resume_is_refused_while_a_controller_is_not_active(live, off, on, name):
    live.remote.trigger("stop", 30)
    assert live.paused() is Cause.STOPPED
    live.cause(off)
    assert f"set_controller_state {name} active" in live.refusal("set_controller_state")
    live.cause(on)
    live.resume()
