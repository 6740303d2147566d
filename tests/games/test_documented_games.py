"""The games that docs/reference/games.md tells a reader to save give the answers that it states."""

import re
from pathlib import Path

import pytest

from opaque_ros.games import load_game
from opaque_ros.solver import solve

PAGE = Path(__file__).parents[2] / "docs" / "reference" / "games.md"


@pytest.fixture
def documented_game(tmp_path):
    def load(name):
        pattern = rf"<!-- file: {re.escape(name)} -->\n```\w+\n(.*?)```"
        code = re.search(pattern, PAGE.read_text(encoding="utf-8"), re.DOTALL)[1]
        (tmp_path / name).write_text(code, encoding="utf-8")
        return load_game(tmp_path / name)

    return load


@pytest.mark.parametrize(
    ("name", "prior"), [("timber.yaml", (0.5, 0.3, 0.2)), ("pothole.yaml", (0.6, 0.4))]
)
def test_a_yaml_game_is_solved_from_its_prior(documented_game, name, prior):
    assert solve(documented_game(name)).table.start.belief == prior


def test_the_recipes_game_needs_transparency(documented_game):
    solution = solve(documented_game("crates.py"))
    assert (solution.advice.kind, solution.verdicts.expected_reward) == ("transparent", 10.4)


def test_the_game_of_chance_keeps_its_words_in_its_table(documented_game):
    solution = solve(documented_game("screws.py"))
    assert solution.verdicts.optimal_policies == "transparent"
    assert solution.table.game.state_in_words(2) == "Screws left: 2"
