"""The trial is a function of its log, whatever is paused, lost or restarted."""

import functools
import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opaque_ros.perception.sight import Sight, View
from opaque_ros.trial import events
from opaque_ros.trial.events import Cause, Paused
from opaque_ros.trial.machine import Trial
from opaque_ros.trial.state import Phase, TrialState, apply_event, possible_jobs
from tests.support.played_trial import PlayedTrial

STOP = Paused(Cause.STOPPED, "Stopped.")


def test_a_stop_lasts_from_one_tower_to_the_next(tables, trial):
    trial.pause(STOP)
    trial.abandon()
    trial.start(tables["opaque"], "capable")
    trial.show()
    trial.show("red")
    assert (trial.state.phase, trial.cause) == (Phase.CLEARING, Cause.STOPPED)


def test_a_log_that_sends_the_arm_during_a_pause_gives_no_job_and_resumes_by_going_home(trial):
    trial.show("red")
    history = [STOP, *trial.log]
    assert functools.reduce(apply_event, history, TrialState()).job is None
    reopened = Trial(lambda _: None, history)
    assert (reopened.state.pause, reopened.state.phase) == (STOP, Phase.INTERRUPTED)
    reopened.resume()
    assert reopened.state.job is None
    reopened.see(Sight(View.CLEAR, ("red",)))
    assert reopened.state.job.park


def test_a_pause_that_could_not_be_recorded_precedes_the_next_event(trial):
    trial.show("red")
    trial.pause_unrecorded(Paused(Cause.STORE, "The disk is full."))
    trial.hand_over()
    assert functools.reduce(apply_event, trial.log, TrialState()) == trial.state


def test_what_cannot_be_recorded_does_not_happen(trial):
    trial.disk_full = True
    with pytest.raises(OSError):
        trial.show("red")
    assert trial.state.job is None


def test_the_arm_is_stopped_before_its_pause_is_recorded(trial):
    logs_at_pause = []
    trial.on_pause = lambda: logs_at_pause.append(list(trial.log))
    trial.show("red")
    before = list(trial.log)
    trial.show("red", person_near=True)
    assert trial.cause is Cause.HAND
    assert logs_at_pause == [before]


def test_the_job_that_comes_is_one_of_those_planned_ahead(trial):
    trial.play("green")
    expected = possible_jobs(trial.state)
    trial.show("green", "red", "blue")
    assert len(expected) == 4
    assert trial.state.job in expected
    assert possible_jobs(trial.state) == ()


def show_on_top(trial, block):
    trial.show(*trial.state.episode.moves, block)


INCIDENTS = {
    "robot": lambda trial: show_on_top(trial, trial.state.episode.chosen or "red"),
    "arm done": lambda trial: trial.arm_finished(trial.state.jobs),
    "hand": lambda trial: trial.show(view=View.BLOCKED, person_near=True),
    "dark": lambda trial: trial.show(view=View.DARK),
    "fall": PlayedTrial.show,
    "stop": lambda trial: trial.pause(STOP),
    "resume": PlayedTrial.resume,
    "restart": PlayedTrial.restart,
}
BLOCKS = st.sampled_from(["red", "green", "blue", "yellow"])


@given(moves=st.lists(BLOCKS | st.sampled_from(list(INCIDENTS)), max_size=60))
def test_whatever_happens_the_log_alone_gives_the_state_and_no_round_counts_twice(tables, moves):
    trial = PlayedTrial(tables["transparent"])
    for move in moves:
        if move in INCIDENTS:
            INCIDENTS[move](trial)
        else:
            show_on_top(trial, move)
        if trial.state.pause or move == "restart":
            assert trial.state.job is None

    in_order = (events.RobotChose, events.PersonMoved, events.RobotMoved)
    played = [(event.round, type(event)) for event in trial.log if isinstance(event, in_order)]
    assert played == list(itertools.product(range(3), in_order))[: len(played)]
    assert Trial(lambda _: None, trial.log).state.episode == trial.state.episode
