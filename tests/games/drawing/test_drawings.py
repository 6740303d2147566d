import base64
import json
import math
import random
from xml.etree import ElementTree

import pytest

from opaque_ros.critical import brief
from opaque_ros.errors import InputError, TooLarge
from opaque_ros.games import ContinuousGame, Game, RobotType, Sketch, load_game
from opaque_ros.games.builtin.grid import RewardRule
from opaque_ros.games.drawing import listed
from opaque_ros.games.drawing.picture import picture_of
from opaque_ros.games.drawing.plane import Goal, Plane
from opaque_ros.games.drawing.sketch import Wording
from opaque_ros.solver import PolicyTable, solve
from opaque_ros.study.design.policies import fingerprint
from tests.games.continuous.test_continuous_game import pushing


class Counting(Game):
    def move(self, state, human, robot):
        return state + (human == robot)

    def reward(self, state, human, robot):
        return float(human == robot)


class DrawnCounting(Counting):
    def draw(self, sketch, state):
        sketch.height = 100
        sketch.text(160, 20, "beads")
        for bead in range(state):
            sketch.circle(20 + 30 * bead, 60, 10, "teal")
        sketch.explain("a bead").circle(24, 24, 10, "teal")


class Walking(Counting):
    plane = Plane((0, 3), (0, 1), (Goal("home", (3, 0), 2),), {"a": (1, 0), "b": (0, 1)})

    def move(self, state, human, robot):
        return state[0] + (human == "a"), 0


def make(kind, start=0):
    types = RobotType("one", 0.5, ("a",)), RobotType("both", 0.5, ("a", "b"))
    return kind(steps=3, start=start, human_actions=("a", "b"), robot_types=types)


def stored(game):
    return PolicyTable.from_json(solve(game).table.to_json(), "the table")


def parts(uri, tag):
    svg = ElementTree.fromstring(base64.b64decode(uri.partition(",")[2]))
    return svg.findall(f".//{{*}}{tag}")


def texts(uri):
    return [part.text for part in parts(uri, "text")]


def test_a_python_game_is_drawn_alike_by_its_code_and_by_its_table_in_any_language():
    game, german = make(DrawnCounting), Wording({"beads": "Perlen", "a bead": "eine Perle"})
    table = stored(game)
    for state in range(4):
        picture = picture_of(table.game, [state], german)
        assert picture == picture_of(game, [state], german)
        assert texts(picture) == ["Perlen", "eine Perle"]
    assert brief(table, "both") == brief(solve(game).table, "both")
    assert "beads" in texts(brief(table, "both").rollout[0].picture)
    assert table.to_json() == solve(game).table.to_json()


def test_only_a_table_with_drawings_needs_version_4_and_they_do_not_change_its_policy():
    plain, drawn = stored(make(Counting)), stored(make(DrawnCounting))
    assert [json.loads(table.to_json())["version"] for table in (plain, drawn)] == [1, 4]
    assert picture_of(plain.game, [0]) == ""
    assert fingerprint(plain) == fingerprint(drawn)


def test_a_games_plane_survives_its_table_and_shows_its_goals_and_path():
    game = stored(make(Walking, start=(0, 0))).game
    assert game.plane == Walking.plane
    assert game.plane.nearest_move(0.2, 0.9) == "b"
    picture = picture_of(game, [(0, 0), (1, 0), (2, 0)])
    assert texts(picture) == ["home ★+2"]
    assert len(parts(picture, "polyline")[0].get("points").split()) == 3


@pytest.mark.parametrize(
    ("tag", "attribute"),
    [
        ("script", "x"),
        ("rect", "onload"),
        ("a><b", "x"),
        ("rect", 'x="" y'),
        ("foreignObject", "x"),
    ],
)
def test_neither_a_sketch_nor_a_table_can_hold_code(tag, attribute):
    with pytest.raises(InputError, match="a sketch cannot have"):
        Sketch().shape(tag, **{attribute: "1"})
    plain = json.loads(stored(make(DrawnCounting)).to_json())
    plain["game"]["drawings"]["shapes"][0] = {"tag": tag, "attributes": {attribute: "1"}}
    with pytest.raises(InputError, match="a sketch cannot have"):
        PolicyTable.from_json(json.dumps(plain), "the table")


def test_drawings_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr(listed, "MAX_SHAPES", 5)
    with pytest.raises(TooLarge, match="drawings of the game's 4 states"):
        stored(make(DrawnCounting))


def test_the_handover_shows_each_part_on_one_side_or_the_other():
    game = load_game("handover")
    for left in range(5):
        picture = picture_of(game, [left])
        xs = [float(box.get("x")) for box in parts(picture, "rect") if box.get("width") == "20"]
        assert [x < 160 for x in xs] == [True] * left + [False] * (4 - left)
        assert texts(picture) == [str(left), str(4 - left)]


@pytest.mark.parametrize("name", ["line", "plane", "passing", "turning"])
def test_a_move_named_after_a_direction_goes_that_way(name):
    game = load_game(name)
    locate = game.draw(Sketch(), game.start)
    ways = {"left": (0, -1), "right": (0, 1), "up": (1, -1), "forward": (1, -1), "down": (1, 1)}
    for action in ways.keys() & game.human_moves.keys():
        axis, sign = ways[action]
        after = [sum(pair) for pair in zip(game.start, game.human_moves[action], strict=True)]
        assert sign * (locate(after)[axis] - locate(game.start)[axis]) > 0


@pytest.mark.parametrize("seed", range(5))
def test_exactly_the_cells_that_pay_are_shaded_once_in_the_colour_of_their_sign(seed):
    rng = random.Random(seed)
    corners = [{axis: rng.randrange(9) / 10 for axis in "xy"} for _ in range(4)]
    rules = tuple(
        RewardRule(rng.choice([-1, 1, 2]), min=low, max={axis: low[axis] + 0.25 for axis in low})
        for low in corners
    )
    game, sketch = load_game("plane").replace(final_rewards=rules), Sketch()
    locate = game.draw(sketch, game.start)
    boxes = [box for box in parts(sketch.uri(), "rect") if box.get("fill-opacity")]
    for state in game.starts:
        x, y = locate(state)
        fills = [
            box.get("fill")
            for box in boxes
            if 0 < x - float(box.get("x")) < float(box.get("width"))
            and 0 < y - float(box.get("y")) < float(box.get("height"))
        ]
        reward = game.final_reward(state)
        assert fills == ([] if not reward else ["#2fb36b" if reward > 0 else "#e5483a"])


class Sliding(ContinuousGame):
    def draw(self, sketch, state):
        def locate(point):
            return 160 + 200 * point[0], 120 - 100 * point[-1]

        sketch.circle(*locate(state), 8, "#10a020" if state[0] < 0 else "#90a020")
        sketch.text(160, 20, f"at {state[0]:.2f} m")
        sketch.text(160, 40, "slider")
        sketch.arrow(160, 120, *locate(state))
        return locate


@pytest.mark.parametrize("axes", [1, 2, 3, 4])
def test_a_table_draws_a_continuous_game_as_its_code_does(axes, caplog):
    game = pushing(Sliding, axes, steps=1)
    saved = stored(game).game
    trail = [game.start, (-0.313, 0.07, 0.2, 0.4)[:axes], (0.371, -0.12, 0.33, -0.02)[:axes]]
    ours, theirs = picture_of(saved, trail), picture_of(game, trail)
    assert texts(ours) in (["at 0.37 m", "slider"], ["at 0.38 m", "slider"])
    for found, expected in zip(parts(ours, "circle"), parts(theirs, "circle"), strict=True):
        assert found.get("fill") == expected.get("fill")
        for key in "cx", "cy":
            assert float(found.get(key)) == pytest.approx(float(expected.get(key)), abs=0.02)
    assert parts(ours, "path")[0].attrib == parts(theirs, "path")[0].attrib
    assert "slider" in listed.drawn_labels(saved)
    assert not caplog.records


def test_drawings_that_do_not_interpolate_are_warned_of(caplog):
    class Spinning(ContinuousGame):
        def draw(self, sketch, state):
            sketch.circle(160 + 100 * math.sin(20 * state[0]), 120, 8, "teal")

    stored(pushing(Spinning, axes=3, steps=1))
    assert "visibly different" in caplog.text
