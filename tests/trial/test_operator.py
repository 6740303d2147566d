"""What an operator or a visitor can enter, correct, decide and take back."""

import functools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opaque_ros.errors import InputError
from opaque_ros.perception.sight import View
from opaque_ros.trial import events
from opaque_ros.trial.events import Cause, Paused
from opaque_ros.trial.public import public_state
from opaque_ros.trial.state import Phase, TrialState, apply_event
from tests.support.played_trial import PlayedTrial


def test_tapped_blocks_must_follow_the_robots_choice(tables):
    trial = PlayedTrial(tables["opaque"], tapped=True)
    trial.enter("Green")
    with pytest.raises(InputError, match="robot's block is red"):
        trial.enter("green")
    trial.enter("red")
    assert trial.reward == -5


def test_a_request_at_the_wrong_moment_is_refused_with_the_reason(trial):
    trial.show("red")
    with pytest.raises(InputError, match="cannot enter a block now: the arm is moving"):
        trial.enter("red", "glare")


def test_a_correction_rescores_the_round_and_overrules_the_camera_at_that_level(trial):
    trial.play("green")
    with pytest.raises(InputError, match="give a reason"):
        trial.correct(0, "red", " ")
    trial.correct(0, "red", "glare")
    trial.show("green", "red", "red")
    assert (trial.reward, trial.cause, trial.state.job.tower) == (5, None, ("red", "red", "red"))


def test_an_unreadable_tower_can_be_played_by_entering_its_blocks(trial):
    trial.show(view=View.UNSURE, seconds=5)
    trial.enter("blue", "the camera is unsure")
    trial.resume()
    trial.show(view=View.UNSURE, person_near=True)
    assert trial.state.job is None
    trial.show(view=View.UNSURE)
    trial.arm_finished(1)
    trial.enter("red", "the camera is unsure")
    assert trial.reward == -4


def test_after_a_missed_grasp_the_block_can_be_placed_by_hand(trial):
    trial.show("red")
    trial.pause(Paused(Cause.GRASP, "Missed."))
    trial.hand_over()
    trial.resume()
    trial.show("red")
    trial.arm_finished(2)
    trial.show("red", seconds=10)
    assert (trial.state.job, trial.cause, public_state(trial.state).asked) == (None, None, "red")
    trial.show("red", "red")
    trial.show("red", "red", "red")
    assert (trial.reward, trial.state.job.block) == (5, "red")


def test_at_a_flagged_state_nothing_is_read_until_the_supervisor_has_chosen_a_legal_block(tables):
    trial = PlayedTrial(tables["opaque"], "confused", flagged=((0, (0.5, 0.5)),))
    trial.show("green")
    assert trial.state.phase is Phase.CHOOSING
    with pytest.raises(InputError, match="choose from red, green"):
        trial.decide("blue")
    trial.decide("green")
    trial.play("green", "red")
    assert (trial.reward, trial.state.episode.takeovers) == (10, (0,))


def tap(trial, block):
    trial.enter(trial.state.episode.chosen if trial.state.episode.person_move else block)


@given(presses=st.lists(st.sampled_from(["red", "blue", "yellow", "undo"]), max_size=25))
def test_whatever_is_taken_back_the_robot_chooses_once_a_round_and_the_log_gives_the_state(
    tables, presses
):
    trial = PlayedTrial(tables["transparent"], tapped=True, ask_guess=True)
    for press in presses:
        before = trial.state.episode.moves
        if press == "undo" and before:
            trial.take_back()
            assert trial.state.episode.moves == before[: -1 if len(before) % 2 else -2]
            assert trial.state.phase is Phase.PERSON
        elif press != "undo" and trial.state.playing:
            tap(trial, press)
    while trial.state.playing:
        tap(trial, "green")

    choices = [event for event in trial.log if isinstance(event, events.RobotChose)]
    stacked = list(enumerate(trial.state.episode.robot_moves))
    assert [(choice.round, choice.move) for choice in choices] == stacked
    assert functools.reduce(apply_event, trial.log, TrialState()) == trial.state
    straight = PlayedTrial(tables["transparent"], tapped=True, ask_guess=True)
    for block in trial.state.episode.moves:
        straight.enter(block)
    assert straight.state == trial.state


def test_nothing_is_taken_back_from_an_empty_table_from_a_camera_or_after_the_answer(tables):
    watched = PlayedTrial(tables["opaque"], by_hand=True)
    watched.show("blue")
    answered = PlayedTrial(tables["opaque"], tapped=True, ask_guess=True)
    for _ in range(6):
        answered.enter("red")
    answered.guess("capable")
    for trial in (PlayedTrial(tables["opaque"], tapped=True), watched, answered):
        with pytest.raises(InputError, match=r"take back|taken back"):
            trial.take_back()
