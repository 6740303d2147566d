"""The stop works whatever the joint states, the camera, the store and the other nodes do."""

import itertools
import os
import signal
import sqlite3
from contextlib import closing

import pytest

from opaque_ros.arm.job import Job
from opaque_ros.cli.main import main
from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.clients.episodes import play_episode
from opaque_ros.nodes.common.messages import (
    PLAN_AHEAD,
    AbandonGame,
    PlanAhead,
    ScaleSpeed,
    SimulatedFault,
)
from opaque_ros.nodes.common.realtime import realtime_priority_allowed
from opaque_ros.trial.events import Cause
from opaque_ros.trial.state import Phase
from tests.support.live_rig import scheduling_policies, table_path
from tests.support.running_nodes import address_options

pytestmark = pytest.mark.system


@pytest.fixture(autouse=True)
def undo_faults(running_rig):
    """One test's fault is not the next one's."""
    yield
    for role in running_rig.processes.running:
        running_rig.thaw(role)
    running_rig.inject(SimulatedFault.JOINTS_ON, SimulatedFault.CAMERA_ON)
    running_rig.stop()  # A trial node that was frozen may be about to send the arm.


def stop_and_wait_for_brake(live):
    accepted, answer = live.stop()
    assert accepted, answer
    live.wait_for_brake()


def wait_for_policy(live, role, policy):
    """Fail unless every thread of a node comes to have this scheduling policy."""
    pid = live.processes.running[role].pid
    live.client.wait(f"the {role} node's priority", lambda: scheduling_policies(pid) == {policy})


def test_only_the_nodes_that_brake_take_realtime_priority(live):
    allowed = realtime_priority_allowed()
    for role, process in live.processes.running.items():
        if allowed and role in ("arm", "trial"):
            wait_for_policy(live, role, os.SCHED_RR)  # The arm node may be planning.
        else:
            assert os.SCHED_RR not in scheduling_policies(process.pid), role


def test_the_arm_node_plans_at_ordinary_priority_and_then_has_its_own_again(live):
    pid = live.processes.running["arm"].pid
    ask = live.client.node.publisher(PLAN_AHEAD)
    towers = itertools.cycle(itertools.product(["red", "green", "blue", "yellow"], repeat=3))

    def is_planning():
        if os.SCHED_OTHER in scheduling_policies(pid):
            return True
        ask(PlanAhead((Job("red", next(towers), ()),)))
        return False

    live.client.wait("a plan", is_planning)
    wait_for_policy(live, "arm", os.SCHED_RR if realtime_priority_allowed() else os.SCHED_OTHER)


def test_stop_is_one_smooth_brake_and_latches_until_resume(live, capsys):
    live.set_arm_moving()
    live.wait_simulated(3.0)
    with live.in_mid_motion():
        stop_and_wait_for_brake(live)
    assert live.pause_cause() is Cause.STOPPED
    live.assert_stopped_smoothly()
    assert not any(stop.linear for stop in live.stops)
    assert live.stop() == (True, "Stopped. Nothing moves until resume.")
    assert main(["resume", *address_options(live.processes)]) == 0
    assert capsys.readouterr().out == "Running.\n"
    live.assert_round_completes_after_resume()


@pytest.mark.parametrize("fault", [SimulatedFault.JOINTS_FROZEN, SimulatedFault.JOINTS_OFF])
def test_a_stop_needs_no_joint_states(live, fault):
    live.set_arm_moving()
    with live.in_mid_motion():
        live.inject(fault)
        stop_and_wait_for_brake(live)
    live.assert_stopped_smoothly()


def test_joint_states_that_repeat_with_fresh_stamps_pause_the_trial_by_name(live):
    live.set_arm_moving()
    with live.in_mid_motion():
        live.inject(SimulatedFault.JOINTS_FROZEN)
    assert live.watchdog_pause_cause() is Cause.CONTROLLER
    assert "joint_states are frozen" in live.client.trial.pause.detail
    live.assert_still()
    assert "frozen" in live.resume_refusal("frozen")
    live.start_recording()
    assert live.stop()[0]
    assert live.assert_still().travel < 1e-3
    live.inject(SimulatedFault.JOINTS_ON)
    live.assert_round_completes_after_resume()


def test_a_stop_does_not_wait_for_the_store(live):
    live.set_arm_moving()
    with closing(sqlite3.connect(live.store)) as other, live.in_mid_motion():
        other.execute("BEGIN EXCLUSIVE")
        stop_and_wait_for_brake(live)
        assert live.pause_cause() is Cause.STOPPED
    live.assert_stopped_smoothly()


def test_late_frames_count_as_a_blind_camera(live):
    live.set_arm_moving()
    live.inject(SimulatedFault.CAMERA_LATE)
    assert live.watchdog_pause_cause(camera=False) is Cause.CAMERA
    live.assert_still()
    live.resume_refusal("late")
    live.start_recording()
    live.inject(SimulatedFault.REACH_IN)
    assert live.assert_still().travel < 1e-3


def test_a_frozen_node_that_watches_or_commands_the_arm_causes_a_stored_hesitation(live):
    earlier = len(live.stored_hesitations())
    live.set_arm_moving()
    for role in ("arm", "trial", "perception"):
        with live.in_mid_motion():
            live.freeze(role)
            live.wait_for_brake()
        live.assert_stopped_smoothly()
        if role != "trial":
            live.client.wait("the screen to say so", lambda: live.screen()["trial"]["hesitation"])
        live.thaw(role)
    tower = live.finish_round()
    assert tower.standing == ("blue", "red")
    assert tower.offsets[1] < 0.002
    assert not live.client.trial.hesitation
    stored = live.stored_hesitations()[earlier:]
    assert len(stored) >= 3
    assert {event.round for event in stored} == {0}


def test_a_frozen_display_or_scoring_node_does_not_brake_the_arm(live):
    earlier = len(live.stored_hesitations())
    live.set_arm_moving()
    for role in ("display", "scoring"):
        live.freeze(role)
    live.client.wait("the robot's block", lambda: live.client.trial.rounds, 120)
    blamed = [
        event
        for event in live.stored_hesitations()[earlier:]
        if "display" in event.detail or "scoring" in event.detail
    ]
    assert blamed == []
    assert live.client.trial.pause is None


def test_short_freezes_that_add_up_to_a_second_pause_the_trial_until_the_operator_resumes(live):
    live.set_arm_moving()
    freezes = 0
    while not live.client.trial.pause:
        freezes += 1
        assert freezes < 10
        live.freeze("perception")
        live.client.wait(
            "a hesitation", lambda: live.client.trial.hesitation or live.client.trial.pause
        )
        live.advance_watchdogs(0.3)
        live.thaw("perception")
        live.client.wait("its end", lambda: not live.client.trial.hesitation)
    assert freezes > 1
    assert "wait too long" in live.client.trial.pause.detail
    live.assert_still()
    live.assert_round_completes_after_resume()


def test_an_arm_that_its_pendant_has_paused_does_not_go_on_by_itself_later(live):
    live.set_arm_moving()
    live.client.request(ScaleSpeed, 1e-12)
    try:
        live.client.wait("a hesitation", lambda: "speed scaling" in live.client.trial.hesitation)
        live.watchdog_pause_cause()
        assert "wait too long" in live.client.trial.pause.detail
    finally:
        live.start_recording()
        live.client.request(ScaleSpeed, 1.0)
    assert live.assert_still().travel < 1e-3


def test_a_frozen_simulator_is_named_and_a_stop_says_that_it_could_not(live):
    live.set_arm_moving()
    live.freeze("simulator")
    assert live.watchdog_pause_cause() is Cause.NODE
    assert "simulator node" in live.client.trial.pause.detail
    accepted, answer = live.stop()
    live.thaw("simulator")
    assert not accepted
    assert "emergency stop" in answer
    live.assert_still()


def test_a_scripted_tower_fails_with_the_name_of_a_frozen_trial_node(live, monkeypatch):
    client = live.client
    client.request(AbandonGame)
    last_tower = client.trial.game_number

    def freeze_trial_node_in_the_new_tower():
        if client.trial.game_number > last_tower and client.trial.phase is Phase.PERSON:
            live.processes.running["trial"].send_signal(signal.SIGSTOP)

    monkeypatch.setattr(client, "check", freeze_trial_node_in_the_new_tower)
    with pytest.raises(OpaqueError, match="trial node is not running, or is frozen"):
        play_episode(client, table_path("opaque"), "capable", ["red"] * 3, seed=0, say=print)


@pytest.mark.parametrize(
    ("off", "on", "name"),
    [
        (SimulatedFault.CONTROLLER_OFF, SimulatedFault.CONTROLLER_ON, "panda_arm_controller"),
        (SimulatedFault.GRIPPER_OFF, SimulatedFault.GRIPPER_ON, "panda_gripper"),
    ],
)
def test_resume_is_refused_while_a_controller_is_not_active(live, off, on, name):
    live.stop()
    assert live.pause_cause() is Cause.STOPPED
    live.inject(off)
    assert f"set_controller_state {name} active" in live.resume_refusal("set_controller_state")
    live.inject(on)
    live.resume()
