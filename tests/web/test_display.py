import urllib.error
import urllib.request
from contextlib import closing
from dataclasses import replace

import pytest

from opaque_ros.games.builtin.tower import Block, Size
from opaque_ros.perception.sight import View
from opaque_ros.trial.public import public_state
from opaque_ros.trial.score import Round
from opaque_ros.web.display import Display
from opaque_ros.web.screen import Screen
from opaque_ros.web.server import LOOPBACK
from tests.support.accessibility import assert_accessible
from tests.support.played_trial import PlayedTrial


@pytest.fixture
def display():
    made = Display(LOOPBACK, 0, on_press=print, on_submission=print)
    with closing(made.server):
        yield made


def test_the_score_the_turn_and_the_tower_are_shown_in_words_and_survive_a_reload(
    page, display, tables
):
    trial = PlayedTrial(tables["opaque"])
    trial.play("red", "blue")
    display.screen = Screen(public_state(trial.state), gains=(5, -4))
    page.goto(display.server.url)
    for _ in range(2):
        page.wait_for_selector("#turn:text('Your turn')")
        assert (page.inner_text("#score"), page.inner_text("#progress")) == ("1", "Round 3 of 3")
        assert page.locator("#rounds .gain").all_inner_texts() == ["+5", "−4", ""]
        assert page.locator("#tower .block").all_inner_texts() == ["red", "red", "blue", "red"]
        page.reload()

    trial.show(view=View.DARK, reason="The picture is too dark.")
    display.screen = Screen(public_state(trial.state), gains=(5, -4))
    page.wait_for_selector("#detail:text('The picture is too dark.')")
    assert_accessible(page)


def test_a_blocks_name_stays_text(page, display, tables):
    name = "<img src=x onerror=boom()>"
    shown = replace(
        public_state(PlayedTrial(tables["opaque"]).state), blocks=(Block(name, Size.SMALL),)
    )
    display.screen = Screen(replace(shown, rounds=(Round(name, name),)))
    page.goto(display.server.url)
    assert page.wait_for_selector("#tower .block").inner_text() == name


def test_a_display_beside_a_real_arm_takes_no_presses(display):
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(display.server.url + "press", b'{"wish": "resume"}')
