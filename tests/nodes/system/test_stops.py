"""The stop in the running system, whatever the readings, the camera, the store and the other nodes
are doing.
"""

import os
import signal
import sqlite3
from contextlib import closing

import pytest

from opaque_ros.cli.main import main
from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.clients import towers
from opaque_ros.nodes.common.messages import ScaleSpeed, SimulatedFault
from opaque_ros.nodes.common.realtime import realtime_priority_allowed
from opaque_ros.trial.events import Cause
from opaque_ros.trial.state import Phase
from tests.support.live_rig import policies


@pytest.fixture(autouse=True)
def mended(running):
    """One test's fault is not the next one's."""
    yield
    for role in running.processes.running:
        running.send_signal(role, signal.SIGCONT)
    running.cause(SimulatedFault.JOINTS_ON, SimulatedFault.CAMERA_ON)
    if running.client.trial.phase in (Phase.ROBOT, Phase.PARKING):
        running.client.trigger("stop", 30)


def stop(live):
    accepted, answer = live.client.trigger("stop", 30)
    assert accepted, answer
    live.await_brake()


def test_the_nodes_that_brake_run_first_where_they_may(live):
    allowed = realtime_priority_allowed()
    for role, process in live.processes.running.items():
        brakes = role in ("arm", "trial")
        assert (policies(process.pid) == {os.SCHED_RR}) == (brakes and allowed), role


def test_stop_is_one_smooth_brake_and_latches_until_resume(live, capsys):
    live.set_arm_moving()
    live.pass_time(3.0)
    with live.in_mid_motion():
        stop(live)
    assert live.paused() is Cause.STOPPED
    live.assert_stopped_smoothly()
    assert not any(each.linear for each in live.stops)
    assert live.client.trigger("stop", 30) == (True, "Stopped. Nothing moves until resume.")
    assert (
        main(
            [
                "resume",
                "--domain",
                str(live.processes.domain),
                "--namespace",
                live.processes.namespace,
            ]
        )
        == 0
    )
    assert capsys.readouterr().out == "Running.\n"
    live.assert_one_round_follows()


@pytest.mark.parametrize("mishap", [SimulatedFault.JOINTS_FROZEN, SimulatedFault.JOINTS_OFF])
def test_a_stop_needs_no_joint_states(live, mishap):
    live.set_arm_moving()
    with live.in_mid_motion():
        live.cause(mishap)
        stop(live)
    live.assert_stopped_smoothly()


def test_joint_states_that_repeat_with_fresh_stamps_pause_the_trial_by_name(live):
    live.set_arm_moving()
    with live.in_mid_motion():
        live.cause(SimulatedFault.JOINTS_FROZEN)
    assert live.paused_by_watchdog() is Cause.CONTROLLER
    assert "joint_states are frozen" in live.client.trial.pause.detail
    live.assert_still()
    assert "frozen" in live.refusal("frozen")
    live.mark()
    assert live.client.trigger("stop", 30)[0]
    assert live.assert_still().travel < 1e-3
    live.cause(SimulatedFault.JOINTS_ON)
    live.assert_one_round_follows()


def test_a_stop_does_not_wait_for_the_store(live):
    live.set_arm_moving()
    with (
        closing(sqlite3.connect(live.processes._logs / "events.sqlite")) as other,
        live.in_mid_motion(),
    ):
        other.execute("BEGIN EXCLUSIVE")
        stop(live)
        assert live.paused() is Cause.STOPPED
    live.assert_stopped_smoothly()


def test_late_frames_count_as_a_blind_camera(live):
    live.set_arm_moving()
    live.cause(SimulatedFault.CAMERA_LATE)
    assert live.paused_by_watchdog(camera=False) is Cause.CAMERA
    live.assert_still()
    live.refusal("late")
    live.mark()
    live.cause(SimulatedFault.REACH_IN)
    assert live.assert_still().travel < 1e-3


def test_a_frozen_node_that_watches_or_commands_the_arm_makes_it_hesitate_on_record(live):
    earlier = len(live.hesitations())
    live.set_arm_moving()
    for role in ("arm", "trial", "perception"):
        with live.in_mid_motion():
            live.send_signal(role, signal.SIGSTOP)
            live.await_brake()
        live.assert_stopped_smoothly()
        if role != "trial":
            live.client.wait("the screen to say so", lambda: live.screen()["trial"]["hesitation"])
        live.send_signal(role, signal.SIGCONT)
    tower = live.finish_round()
    assert tower.standing == ("blue", "red")
    assert tower.offsets[1] < 0.002
    assert not live.client.trial.hesitation
    stored = live.hesitations()[earlier:]
    assert len(stored) >= 3
    assert {event.round for event in stored} == {0}


def test_a_frozen_display_or_scoring_node_does_not_brake_the_arm(live):
    earlier = len(live.hesitations())
    live.set_arm_moving()
    for role in ("display", "scoring"):
        live.send_signal(role, signal.SIGSTOP)
    live.client.wait("the robot's block", lambda: live.client.trial.rounds, 120)
    blamed = [
        event
        for event in live.hesitations()[earlier:]
        if "display" in event.detail or "scoring" in event.detail
    ]
    assert (blamed, live.client.trial.pause) == ([], None)


def test_short_freezes_that_add_up_to_a_second_pause_the_trial_until_the_operator_resumes(live):
    live.set_arm_moving()
    freezes = 0
    while not live.client.trial.pause:
        freezes += 1
        assert freezes < 10
        live.send_signal("perception", signal.SIGSTOP)
        live.client.wait(
            "a hesitation", lambda: live.client.trial.hesitation or live.client.trial.pause
        )
        live.lapse_by(0.3)
        live.send_signal("perception", signal.SIGCONT)
        live.client.wait("its end", lambda: not live.client.trial.hesitation)
    assert freezes > 1
    assert "wait too long" in live.client.trial.pause.detail
    live.assert_still()
    live.assert_one_round_follows()


def test_an_arm_that_its_pendant_has_paused_does_not_go_on_by_itself_later(live):
    live.set_arm_moving()
    live.client.request(ScaleSpeed, 1e-12)
    try:
        live.client.wait("a hesitation", lambda: "speed scaling" in live.client.trial.hesitation)
        live.paused_by_watchdog()
        assert "wait too long" in live.client.trial.pause.detail
    finally:
        live.mark()
        live.client.request(ScaleSpeed, 1.0)
    assert live.assert_still().travel < 1e-3


def test_a_frozen_simulator_is_named_and_a_stop_says_that_it_could_not(live):
    live.set_arm_moving()
    live.send_signal("simulator", signal.SIGSTOP)
    assert live.paused_by_watchdog() is Cause.NODE
    assert "simulator node" in live.client.trial.pause.detail
    accepted, answer = live.client.trigger("stop", 30)
    live.send_signal("simulator", signal.SIGCONT)
    assert (accepted, "emergency stop" in answer) == (False, True)
    live.assert_still()


def test_a_scripted_tower_tells_of_a_frozen_trial_node(live, monkeypatch):
    monkeypatch.setattr(towers, "_FAULT_SHOWN", 0)
    live.send_signal("trial", signal.SIGSTOP)
    with pytest.raises(OpaqueError, match="trial node is not running, or is frozen"):
        towers._Patience(live.client, print, resumes=0).wait("nothing", lambda: False)


@pytest.mark.parametrize(
    ("off", "on", "name"),
    [
        (SimulatedFault.CONTROLLER_OFF, SimulatedFault.CONTROLLER_ON, "panda_arm_controller"),
        (SimulatedFault.GRIPPER_OFF, SimulatedFault.GRIPPER_ON, "panda_gripper"),
    ],
)
def test_resume_is_refused_while_a_controller_is_not_active(live, off, on, name):
    live.client.trigger("stop", 30)
    assert live.paused() is Cause.STOPPED
    live.cause(off)
    assert f"set_controller_state {name} active" in live.refusal("set_controller_state")
    live.cause(on)
    live.resume()
