import functools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opaque_ros.errors import InputError
from opaque_ros.trial import events
from opaque_ros.trial.state import Phase, TrialState, apply_event
from tests.support.played_trial import PlayedTrial


def tap(trial, block):
    trial.enter(trial.state.tower.chosen if trial.state.tower.placed else block)


@given(presses=st.lists(st.sampled_from(["red", "blue", "yellow", "undo"]), max_size=25))
def test_whatever_is_taken_back_the_robot_chooses_once_a_round_and_the_log_tells_it_all(
    tables, presses
):
    trial = PlayedTrial(tables["transparent"], tapped=True, ask_guess=True)
    for press in presses:
        before = trial.state.tower.blocks
        if press == "undo" and before:
            trial.take_back()
            assert trial.state.tower.blocks == before[: -1 if len(before) % 2 else -2]
            assert trial.state.phase is Phase.PERSON
        elif press != "undo" and trial.state.playing:
            tap(trial, press)
    while trial.state.playing:
        tap(trial, "green")

    choices = [event for event in trial.log if isinstance(event, events.RobotChose)]
    assert [(each.round, each.block) for each in choices] == list(
        enumerate(trial.state.tower.blocks[1::2])
    )
    assert functools.reduce(apply_event, trial.log, TrialState()) == trial.state
    straight = PlayedTrial(tables["transparent"], tapped=True, ask_guess=True)
    for block in trial.state.tower.blocks:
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
        with pytest.raises(InputError, match="take back|taken back"):
            trial.take_back()
