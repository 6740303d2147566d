import json

import pytest

from opaque_ros.errors import InputError
from opaque_ros.games import load_game
from opaque_ros.games.files.schema import game_from_plain, game_to_plain
from opaque_ros.io.resources import shipped_path
from tests.support.random_games import PAPER_GAMES


@pytest.fixture
def edited(tmp_path):
    def load(name, *pairs):
        text = shipped_path("config", "games", f"{name}.yaml").read_text()
        for old, new in zip(pairs[::2], pairs[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "mine.yaml").write_text(text, encoding="utf-8")
        return load_game(tmp_path / "mine.yaml")

    return load


def test_the_built_in_games_are_the_shipped_files():
    assert sorted(path.stem for path in shipped_path("config", "games").iterdir()) == sorted(
        [*PAPER_GAMES, "handover", "reach", "legibility"]
    )


@pytest.mark.parametrize("name", PAPER_GAMES)
def test_a_game_survives_json(name):
    game = load_game(name)
    assert game_from_plain(json.loads(json.dumps(game_to_plain(game))), name) == game


def test_names_stay_as_typed_and_are_found_in_any_case(edited):
    tower = edited(
        "tower", "green", "007", "yellow", "no", "blocks: [red, 007]", "blocks: [Red, 007]"
    )
    assert tower.blocks_of("confused") == ("red", "007")
    assert tower.human_actions[3] == "no"


def test_priors_have_room_for_rounding(edited):
    tower = edited(
        "tower",
        "prior: 0.5",
        "prior: 0.33",
        "types:",
        "types:\n  third: {prior: 0.33, blocks: [red]}",
    )
    assert tower.prior == (1 / 3,) * 3


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("tower", "steps:", "step:", "'step' .did you mean 'steps'"),
        ("tower", "steps: 3", "steps: 0", "steps must be"),
        ("tower", "steps: 3", "steps: 3\nversion: 2", "version 2"),
        ("tower", "game: tower", "game:", "not a game"),
        ("tower", "game: tower", "game: castle", "'castle'"),
        (
            "tower",
            "[red, green]}",
            "[red, purple]}",
            "types.confused.blocks: unknown block 'purple'",
        ),
        ("tower", "[red, green]}", "[]}", "'confused': the list is empty"),
        ("tower", "[red, green]}", "[red, red]}", "'red' is listed twice"),
        ("tower", "[red, green]}", "[red, green], likelihood: [1]}", "one probability for each"),
        ("tower", "confused: {prior: 0.5", "confused: {prior: 0.49", r"0.49 \+ 0.5 = 0.99"),
        ("tower", "confused: {prior: 0.5", "confused: {prior: -0.5", "-0.5"),
        ("tower", "match: 5,", "match: .nan,", "reward.match: .*'.nan'"),
        ("tower", "large: 1", "large: 1e308", "large must be a finite number"),
        ("tower", "rate: 0.5", "rate: 1.5", "rate must be from 0 to 1, found 1.5"),
        ("tower", "rate: 0.5, ", "", "needs a rate"),
        ("tower", "[0.1, 0.9]", "[0.9, 0.1]", "the lower first"),
        ("tower", "weight: 3", "weight: -3", "not be negative"),
        ("tower", "size: large", "size: huge", "'huge'"),
        ("line", "start: [1]", "start: [1.05]", r"start \(1.05\) is off the grid"),
        ("line", "start: [1]", "start: [3]", "x = 3, outside 0 to 2"),
        ("line", "start: [1]", "start: [1, 1]", "a number for each axis"),
        ("line", "stay: [0]", "stay: [0.03]", "'stay' is off the grid"),
        ("line", "at: {x: 0}", "at: {z: 0}", "unknown axis 'z'"),
        ("line", "step: 0.1", "step: 0", "step must be above 0"),
        ("line", "max: 2", "max: -2", "above max"),
        (
            "line",
            "{left: [-0.1], stay: [0], right: [0.1]}",
            "{}",
            "human's actions: the list is empty",
        ),
        ("plane", "step: 0.1", "step: 0.00001", "past the limit.*widen their steps"),
    ],
)
def test_a_mistake_is_refused_naming_the_file_and_the_value(edited, name, old, new, message):
    with pytest.raises(InputError, match=f"mine.yaml: .*{message}"):
        edited(name, old, new)


def test_a_misspelt_game_gets_the_nearest_name():
    with pytest.raises(InputError, match="did you mean 'tower'"):
        load_game("towr")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def make_game(:", "line 1"),
        ("import no_such_module", "line 1: ModuleNotFoundError"),
        ("def other(): pass", "no function 'make_game'"),
        ("def make_game(size): pass", "size"),
        ("def make_game(): return 3", "must return a Game"),
        ("def make_game():\n    return 1 / 0", "line 2: ZeroDivisionError"),
    ],
)
def test_a_broken_python_game_gives_one_message(tmp_path, code, message):
    (tmp_path / "mine.py").write_text(code)
    with pytest.raises(InputError, match=f"mine.py: .*{message}"):
        load_game(f"{tmp_path / 'mine.py'}:make_game")
