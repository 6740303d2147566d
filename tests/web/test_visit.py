"""The visitors' page, over the web layer alone."""

from contextlib import closing
from dataclasses import replace
from queue import Queue

import pytest

from opaque_ros.games import RobotType, load_game
from opaque_ros.games.builtin.tower import Block, Size, TowerReward
from opaque_ros.trial.events import Cause, Paused
from opaque_ros.trial.remedies import Setting, remedy
from opaque_ros.trial.state import Phase
from opaque_ros.web.display import Display
from opaque_ros.web.screen import Button, Controls, Stage
from opaque_ros.web.server import LOOPBACK
from tests.support.accessibility import assert_accessible
from tests.support.browser import keep_picture
from tests.support.visited import both_tables, playing, screens

HEADLINES = {
    "opening": "#turn:text('Build a tower')",
    "turn": "#turn:text('Your turn')",
    "guess": "#turn:text('Which robot')",
    "ending": "#ending[data-towers='1']:visible",
    "both": "#ending[data-towers='2']:visible",
}
CUT_OFF = """(scrolling) => [...document.querySelectorAll("body *")].filter((part) => {
    const box = part.getBoundingClientRect();
    const container = part.parentElement.closest(".panel, #opening, #ending") ?? document.body;
    const frame = container.getBoundingClientRect();
    const isLow = box.bottom > Math.min(frame.bottom, innerHeight) + 1 && !part.closest(scrolling);
    const isClipped = part.matches(".block") && part.scrollWidth > part.clientWidth + 1;
    return box.width && (isLow || isClipped || box.right > Math.min(frame.right, innerWidth) + 1);
}).map((part) => part.outerHTML.slice(0, 80))"""


class Shown:
    def __init__(self, page):
        self.page, self._presses = page, Queue()
        self.display = Display(LOOPBACK, 0, on_press=self._presses.put, on_submission=print)

    def show(self, screen, selector):
        self.display.screen = screen
        if self.page.url == "about:blank":
            self.page.goto(self.display.server.url)
        self.page.wait_for_selector(selector)

    def pressed(self):
        while (press := self._presses.get(timeout=60)).button is Button.STAY:
            pass
        return press.button, press.name


@pytest.fixture
def shown(page):
    made = Shown(page)
    with closing(made.display.server):
        yield made


@pytest.fixture(scope="module")
def pair():
    return both_tables()


def paused(table, cause, setting, controls):
    return playing(table, (), controls, pause=Paused(cause, "Why."), remedy=remedy(cause, setting))


def test_the_opening_teaches_the_tables_own_game_in_its_colours_and_stays_within_reach(shown, page):
    blocks = Block("oak", Size.SMALL, "tan"), Block("<b>Teak", Size.LARGE), Block("Red", Size.LARGE)
    types = RobotType("weak", 0.5, ("oak",)), RobotType("strong", 0.5, ("oak", "<b>Teak"))
    table, _ = both_tables(
        blocks=blocks, robot_types=types, steps=4, rewards=TowerReward(3, -2, 0.5)
    )
    screen = playing(table, stage=Stage.OPENING)
    screen = replace(
        screen, trial=replace(screen.trial, colours={"OAK": "#010203", "<b>teak": "#653e1e"})
    )
    shown.show(screen, "#opening .card")
    assert "4 rounds" in page.inner_text("#opening")
    assert page.locator("#opening .gain").all_inner_texts() == ["+3", "−2", "+0.5"]
    lifts = [row.locator("strong, .toy").all_inner_texts() for row in page.locator(".type").all()]
    assert lifts == [["weak", "oak"], ["strong", "oak", "<b>Teak"]]

    shown.show(replace(screen, visit=replace(screen.visit, stage=Stage.PLAYING)), HEADLINES["turn"])
    paints = page.locator("#choices .block").evaluate_all(
        "(all) => all.map((node) => node.style.background)"
    )
    assert paints == ["rgb(210, 180, 140)", "rgb(101, 62, 30)", "rgb(217, 54, 47)"]
    assert page.is_hidden("#opening")
    page.click("text=Rules")
    assert page.is_visible("#opening")
    assert_accessible(page)
    assert page.is_enabled("#choices .block >> nth=0")


def test_six_rounds_fit_a_monitor_and_a_phone_where_only_the_ending_scrolls(shown, page):
    game = load_game("tower")
    blocks = (*game.blocks[:-1], Block("Sky Blue", Size.LARGE))
    types = (
        game.robot_types[0],
        replace(game.robot_types[1], actions=tuple(block.name for block in blocks)),
    )
    for name, screen in screens(
        both_tables(steps=6, blocks=blocks, robot_types=types), Controls.PICK
    ).items():
        shown.show(screen, HEADLINES[name])
        for width, height in ((1920, 1080), (390, 750), (360, 640), (844, 390)):
            page.set_viewport_size({"width": width, "height": height})
            page.evaluate("dispatchEvent(new Event('resize'))")
            keep_picture(page, f"visit-{name}-{width}")
            assert page.evaluate(CUT_OFF, "#ending" if width < 1000 else "none") == [], (
                name,
                width,
            )
        assert_accessible(page)


def test_each_ending_opens_at_its_top_however_far_the_last_was_scrolled(shown, page, pair):
    steps = screens(pair, Controls.PICK)
    page.set_viewport_size({"width": 360, "height": 500})
    shown.show(steps["ending"], HEADLINES["ending"])
    assert page.eval_on_selector("#ending", "(part) => (part.scrollTop = 999, part.scrollTop)") > 0
    shown.show(steps["turn"], HEADLINES["turn"])
    shown.show(steps["both"], HEADLINES["both"])
    assert page.eval_on_selector("#ending", "(part) => part.scrollTop") == 0


def test_a_double_tap_is_one_action_though_the_next_screen_has_come(shown, page, pair):
    page.clock.install(time=0)
    page.clock.pause_at(1)
    steps = screens(pair, Controls.PICK)
    shown.show(steps["opening"], HEADLINES["opening"])
    box = page.locator("#choices button").bounding_box()
    on_stop, on_red = (
        (box["x"] + x, box["y"] + box["height"] / 2) for x in (box["width"] - 40, 40)
    )
    page.mouse.click(*on_stop)
    assert shown.pressed() == (Button.START, "")
    shown.show(steps["turn"], HEADLINES["turn"])
    page.mouse.click(*on_stop)
    page.mouse.click(*on_red)
    page.clock.run_for(600)
    page.mouse.click(*on_stop)
    assert shown.pressed() == (Button.STOP, "")
    page.mouse.click(*on_red)
    assert shown.pressed() == (Button.BLOCK, "red")
    # A Stop that was in sight waits for nothing.
    page.mouse.click(*on_stop)
    assert shown.pressed() == (Button.STOP, "")


def test_a_hesitation_is_told_for_long_enough_to_be_read(shown, page, pair):
    page.clock.install(time=0)
    page.clock.pause_at(1)
    screen = playing(pair[0], controls=Controls.PICK)
    working = replace(screen, trial=replace(screen.trial, phase=Phase.ROBOT, placed="red"))
    shown.show(
        replace(working, trial=replace(working.trial, hesitation="A late frame.")),
        "#turn:text('waiting')",
    )
    shown.show(
        replace(working, trial=replace(working.trial, placed="green")), "#tower :text('green')"
    )
    assert "keep your hands clear" in page.inner_text("#banner") and "frame" not in page.inner_text(
        "#banner"
    )
    page.clock.run_for(3000)
    page.wait_for_selector("#turn:text('Robot’s turn')")


def test_the_keyboard_alone_plays_a_game(shown, page, pair):
    steps = screens(pair, Controls.PICK)
    for name, keys, press in [
        ("opening", ["Enter"], (Button.START, "")),
        ("turn", ["Tab", "Tab", "Space"], (Button.BLOCK, "blue")),
        ("turn", ["Escape"], (Button.STOP, "")),
        ("guess", ["Tab", "Enter"], (Button.GUESS, "capable")),
        ("ending", ["Shift", "Enter"], (Button.RIVAL, "")),
    ]:
        shown.show(steps[name], HEADLINES[name])
        for key in keys:
            page.keyboard.press(key)
        assert shown.pressed() == press


def test_a_pause_says_what_to_do_and_has_a_button_only_where_that_is_safe(shown, page, pair):
    shown.show(
        paused(pair[0], Cause.STOPPED, Setting.ARM, Controls.GUESS),
        "#remedy:text('the operator resumes')",
    )
    assert not page.locator("text=Resume >> visible=true").and_(page.locator("button")).count()
    shown.show(
        paused(pair[0], Cause.NODE, Setting.TABLETOP, Controls.TAP), "#remedy:text('press Resume')"
    )
    assert not page.locator("#choices button:enabled").count()
    assert_accessible(page)
    page.click("button:text('Resume')")
    assert shown.pressed() == (Button.RESUME, "node")
    shown.show(
        replace(playing(pair[0], ["red"]), fault="The trial has died."), "#detail:text('has died')"
    )
    assert page.locator("#controls button:enabled").all_inner_texts() == ["Rules", "Start over"]
    stopped = paused(pair[0], Cause.STOPPED, Setting.SIMULATION, Controls.PICK)
    shown.show(
        replace(stopped, visit=replace(stopped.visit, stage=Stage.OPENING)), "#turn:text('Stopped')"
    )
    assert page.locator("#controls button:enabled").all_inner_texts() == ["Resume"]


def test_a_studys_screen_shows_nothing_of_a_visit(shown, page, pair):
    shown.show(
        replace(screens(pair)["ending"], controls=Controls.NONE), "#turn:text('Tower complete')"
    )
    assert not any(word in page.content() for word in ("capable", "hiding", "showing"))
