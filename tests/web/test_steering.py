"""A game in a plane on the bench's pages, over the web layer alone."""

from contextlib import closing
from dataclasses import replace
from queue import Queue

import pytest

from opaque_ros.trial.ending import ending_of
from opaque_ros.trial.public import public_state
from opaque_ros.web.display import Display
from opaque_ros.web.screen import Controls, PersonMove, PublicRules, Screen, Stage, VisitorState
from opaque_ros.web.server import LOOPBACK
from tests.support.accessibility import assert_accessible
from tests.support.browser import keep_picture
from tests.support.plane_games import short_table
from tests.support.played_trial import PlayedTrial

TIMEOUT = 60  # s
PHONE = {"width": 390, "height": 720}


@pytest.fixture
def moves():
    return Queue()


@pytest.fixture
def display(moves):
    made = Display(LOOPBACK, 0, on_press=print, on_submission=print, on_move=moves.put)
    with closing(made.server):
        yield made


def test_a_key_or_a_touch_is_one_move_and_a_key_held_into_the_next_turn_is_none(
    page, display, moves
):
    trial = PlayedTrial(short_table())
    trial.arrive()

    def show(headline):
        display.screen = Screen(public_state(trial.state))
        page.wait_for_selector(f"#turn:text('{headline}')")

    page.goto(display.server.url)
    show("Your turn")
    page.keyboard.down("ArrowUp")
    assert moves.get(timeout=TIMEOUT) == PersonMove(game_number=1, round=0, move="up")
    trial.steer("up")
    show("The arm is moving")
    page.keyboard.down("ArrowLeft")
    trial.arrive()
    show("Your turn")
    for key in ("ArrowUp", "ArrowLeft"):
        page.keyboard.down(key)  # It repeats.
        page.keyboard.up(key)
    keep_picture(page, "plane-display")
    assert_accessible(page)

    page.set_viewport_size(PHONE)
    page.click("#steering [value=right]")
    assert moves.get(timeout=TIMEOUT) == PersonMove(game_number=1, round=1, move="right")
    assert page.evaluate("document.body.scrollHeight <= innerHeight")
    keep_picture(page, "plane-display-phone")


def test_a_visitor_reads_the_rules_steers_guesses_and_is_shown_the_path(page, display):
    table = short_table(transparent=True)
    trial = PlayedTrial(table, ask_guess=True)

    def show(selector, stage, **visit):
        shown = public_state(trial.state)
        visit = VisitorState(PublicRules.of(table), stage, shown.game_number, **visit)
        display.screen = replace(display.screen, trial=shown, gains=shown.plane.gains, visit=visit)
        page.wait_for_selector(selector)
        keep_picture(page, f"plane-{stage.value}-{shown.phase.value}")

    display.screen = Screen(controls=Controls.PICK)
    page.goto(display.server.url)
    show("#opening .game-picture", Stage.OPENING)
    assert "has only left, down" in page.inner_text("#opening")
    trial.steer_through("right")
    show("#steering button:enabled", Stage.PLAYING)
    trial.steer_through("right", "up")
    show("#choices button:has-text('confused')", Stage.PLAYING)
    trial.guess("confused")
    shown = public_state(trial.state)
    ending = ending_of(table, short_table(), shown.explanation, shown.rounds)
    show("#ending .game-picture", Stage.ENDING, endings=(ending,))
    assert page.inner_text("#turn") == "No, it was the capable robot"
    assert "block" not in page.inner_text("body")
