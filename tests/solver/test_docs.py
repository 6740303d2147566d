import re
from pathlib import Path

import pytest

from opaque_ros.games import load_game
from opaque_ros.solver import solve

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(
        f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL
    )


def test_the_yaml_games_in_the_docs_can_be_solved(tmp_path):
    solved = []
    for text in blocks("games.md", "yaml"):
        (tmp_path / "game.yaml").write_text(text)
        solved.append(solve(load_game(tmp_path / "game.yaml")).table.start.belief)
    assert solved == [(0.5, 0.3, 0.2), (0.6, 0.4)]


@pytest.mark.parametrize(
    ("page", "printed"), [("solver.md", "Verdicts(value=15.0"), ("policy-tables.md", "yellow 7.0")]
)
def test_the_python_in_the_docs_runs(monkeypatch, capsys, page, printed):
    monkeypatch.chdir(ROOT)
    (code,) = blocks(page, "python")
    exec(code, {})
    assert printed in capsys.readouterr().out


def test_the_game_of_chance_in_the_docs_is_solved(tmp_path):
    (code,) = (block for block in blocks("games.md", "python") if "ChanceGame" in block)
    (tmp_path / "screws.py").write_text(code)
    solution = solve(load_game(tmp_path / "screws.py"))
    assert solution.verdicts.optimal_policies == "transparent"
    assert solution.table.game.state_in_words(2) == "Screws left: 2"
