import base64
import math
from xml.etree import ElementTree

import pytest

from opaque_ros.critical import brief, load_briefing, save_briefing
from opaque_ros.games import load_game
from opaque_ros.games.builtin.grid import Axis
from opaque_ros.solver import solve
from tests.support.random_games import PAPER_GAMES


def parse_svg(uri):
    return ElementTree.fromstring(base64.b64decode(uri.partition(",")[2]))


def legend_of(uri):
    return {label.text for label in parse_svg(uri).iterfind(".//*[@text-anchor='start']")}


def first_state(game):
    return brief(solve(game).table, "capable").rollout[0]


@pytest.mark.parametrize("name", PAPER_GAMES)
def test_every_game_is_drawn_with_a_legend_and_survives_its_file(name, tmp_path):
    briefing = brief(solve(load_game(name)).table, "capable")
    for state in briefing.critical + briefing.rollout:
        assert state.action in parse_svg(state.acted).itertext()
        assert state.action not in parse_svg(state.picture).itertext()
        assert set() < legend_of(state.picture) < legend_of(state.acted)
    save_briefing(briefing, tmp_path / "briefing.json")
    assert load_briefing(tmp_path / "briefing.json") == briefing


@pytest.mark.parametrize(
    ("human_move", "label"), [((0.1, 0), "the person's move"), ((0, 0), "the person stays put")]
)
def test_both_moves_are_labelled_and_neither_hides_the_other(human_move, label):
    plane = load_game("plane")
    robot_moves = dict.fromkeys(plane.robot_moves, (0.1, 0))
    game = plane.replace(steps=1, human_moves={"only": human_move}, robot_moves=robot_moves)
    picture = first_state(game).acted
    assert {"the robot's move", label} <= legend_of(picture)
    initials = [element for element in parse_svg(picture) if element.text in ("R", "P")]
    assert [element.text for element in initials] == ["R", "P"]
    positions = [(float(element.get("x")), float(element.get("y"))) for element in initials]
    assert math.dist(*positions) > 14


def test_a_large_grid_of_many_axes_is_drawn_around_the_state():
    moves = {"left": (-1, 0, 0), "down": (0, -1, 0), "right": (1, 0, 0), "up": (0, 0, 1)}
    axes = {"x": Axis(0, 200), "y": Axis(0, 100), "z": Axis(0, 1)}
    game = load_game("plane").replace(
        steps=2, axes=axes, start=(100, 99, 0), human_moves=moves, robot_moves=moves
    )
    state = first_state(game)
    assert {"88", "112", "76", "100"} <= set(parse_svg(state.picture).itertext())
    assert "z = 0" in state.caption
