import base64
import dataclasses
import json
import math
import re
from xml.etree import ElementTree

import pytest

from opaque_ros.critical import (
    Assessment,
    Selection,
    brief,
    brief_black_box,
    briefing_html,
    load_briefing,
    save_briefing,
)
from opaque_ros.critical.pictures import Sketch
from opaque_ros.errors import InputError
from opaque_ros.games import BUILT_IN, Axis, load_game
from opaque_ros.solver import solve
from tests.support.accessibility import assert_accessible

MARKUP = '<b id="x">&"'


class Thermostat:
    """Surer the further it is from 20 degrees. It has probabilities and no Q-values."""

    def __init__(self, actions=("heat", "cool")):
        self.actions, self.drawn = actions, set()

    def assess(self, states):
        cooling = [state / 40 for state in states]
        return Assessment(
            self.actions, [[state] for state in states], probabilities=[[1 - p, p] for p in cooling]
        )

    def key(self, state):
        return str(state)

    def caption(self, state):
        return f"{state} degrees {self.actions[0]}"

    def draw(self, state, action):
        self.drawn.add(state)
        sketch = Sketch()
        sketch.banner(action or "")
        return sketch.uri()


def briefed(policy, title="Thermostat", states=range(1, 41)):
    selection = Selection(method="entropy", top=0.25, count=2)
    return brief_black_box(
        policy, policy, states, rollout=[18, 19], title=title, selection=selection
    )


def drawing(uri):
    return ElementTree.fromstring(base64.b64decode(uri.partition(",")[2]))


def legend(uri):
    return {each.text for each in drawing(uri).iterfind(".//*[@text-anchor='start']")}


def test_a_policy_with_only_probabilities_is_briefed_and_only_what_is_shown_is_drawn():
    policy = Thermostat()
    briefing = briefed(policy)
    assert [(exhibit.key, exhibit.action) for exhibit in briefing.critical] == [
        ("40", "cool"),
        ("1", "heat"),
    ]
    assert [option.probability for option in briefing.critical[1].options] == [0.975, 0.025]
    assert [exhibit.key for exhibit in briefing.rollout] == ["18", "19"]
    assert len(briefing.random) == 2
    assert len(policy.drawn) <= 6
    assert "100%" in briefing_html(briefing).partition("<main>")[2]


def test_a_state_met_twice_counts_once():
    assert briefed(Thermostat(), states=[*range(1, 41), *[40] * 50]) == briefed(Thermostat())


def test_no_states_are_refused():
    with pytest.raises(InputError, match="no states"):
        briefed(Thermostat(), states=[])


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_game_is_drawn_and_survives_its_file(name, tmp_path):
    briefing = brief(solve(load_game(name)).table, "capable")
    for exhibit in briefing.critical + briefing.rollout:
        assert exhibit.action in drawing(exhibit.acted).itertext()
        assert exhibit.action not in drawing(exhibit.picture).itertext()
        assert legend(exhibit.picture) < legend(exhibit.acted)
        assert legend(exhibit.picture)
    save_briefing(briefing, tmp_path / "briefing.json")
    assert load_briefing(tmp_path / "briefing.json") == briefing


@pytest.mark.parametrize(
    ("push", "words"), [((0.1, 0), "the person's move"), ((0, 0), "the person stays put")]
)
def test_each_move_is_named_and_drawn_where_the_other_does_not_hide_it(push, words):
    game = load_game("plane")
    moves = dict.fromkeys(game.robot_moves, (0.1, 0))
    game = dataclasses.replace(game, steps=1, human_moves={"only": push}, robot_moves=moves)
    acted = brief(solve(game).table, "capable").rollout[0].acted
    assert {"the robot's move", words} <= legend(acted)
    initials = [each for each in drawing(acted) if each.text in ("R", "P")]
    assert [each.text for each in initials] == ["R", "P"]
    assert math.dist(*((float(each.get("x")), float(each.get("y"))) for each in initials)) > 14


def test_a_large_grid_of_many_axes_is_drawn_around_the_state():
    moves = {"left": (-1, 0, 0), "down": (0, -1, 0), "right": (1, 0, 0), "up": (0, 0, 1)}
    axes = {"x": Axis(0, 200), "y": Axis(0, 100), "z": Axis(0, 1)}
    game = dataclasses.replace(
        load_game("plane"),
        steps=2,
        axes=axes,
        start=(100, 99, 0),
        human_moves=moves,
        robot_moves=moves,
    )
    first = brief(solve(game).table, "capable").rollout[0]
    assert {"88", "112", "76", "100"} <= set(drawing(first.picture).itertext())
    assert "z = 0" in first.caption


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda plain: plain.update(version=2), "version 2"),
        (lambda plain: plain.pop("format"), "not a briefing"),
        (lambda plain: plain.pop("random"), "'random' is missing"),
        (
            lambda plain: plain["critical"][1].update(picture="picture.png"),
            r"critical\[1\]: picture must be",
        ),
        (
            lambda plain: plain["random"][0].update(acted="data:text/html;base64,AAAA"),
            "acted must be",
        ),
        (
            lambda plain: plain["random"][0].update(acted='data:image/png;base64,AA" x="'),
            "acted must be",
        ),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(edit, cause, tmp_path):
    path = tmp_path / "briefing.json"
    save_briefing(briefed(Thermostat()), path)
    edit(plain := json.loads(path.read_text()))
    path.write_text(json.dumps(plain))
    with pytest.raises(InputError, match=f"briefing.json: .*{cause}"):
        load_briefing(path)


def test_a_page_holds_one_briefing_or_two():
    with pytest.raises(InputError, match="not 3"):
        briefing_html(*[briefed(Thermostat())] * 3)


def test_a_state_that_two_policies_share_stands_side_by_side_in_one_frame(page, tables):
    briefings = [brief(table, "capable") for table in tables.values()]
    page.set_content(briefing_html(*briefings))
    left, right = (
        card.bounding_box() for card in page.locator(".pair").first.locator("article").all()
    )
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] < right["x"]
    assert page.locator(".pair h3").first.inner_text() == "One state, different actions"
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [320] * 18
    for summary in page.locator("summary").all():
        summary.press("Enter")
    assert_accessible(page)

    page.set_viewport_size({"width": 390, "height": 750})
    upper, lower = (
        card.bounding_box() for card in page.locator(".pair").first.locator("article").all()
    )
    assert upper["x"] == lower["x"], "a phone is too narrow for two legends abreast"


def test_only_the_same_state_is_paired_whatever_its_rank(page):
    first, second = (
        briefed(Thermostat(), name, states)
        for name, states in (("A", range(1, 41)), ("B", range(1, 39)))
    )
    assert [[each.key for each in briefing.critical] for briefing in (first, second)] == [
        ["40", "1"],
        ["1", "38"],
    ]
    page.set_content(briefing_html(first, second))
    sections = page.locator("main > section").all()
    assert [re.findall(r"(\d+) degrees", each.inner_text()) for each in sections] == [
        ["1", "1"],
        ["40"],
        ["38"],
    ]
    assert sections[2].locator("h2").inner_text() == "States shown only for B"


def test_a_users_words_stay_text(page):
    page.set_content(briefing_html(briefed(Thermostat((MARKUP, "cool")), title=MARKUP)))
    assert page.locator("b").count() == 0
    assert page.locator("h2").first.inner_text() == MARKUP
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
