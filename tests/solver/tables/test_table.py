import json

import pytest

from opaque_ros.errors import InputError, TooLarge
from opaque_ros.games import load_game
from opaque_ros.io.resources import shipped_path
from opaque_ros.solver import PolicyTable, Situation, load_table, solve
from tests.support.random_games import PAPER_GAMES, random_game

TOWER = shipped_path("policies", "tower-opaque.json")


@pytest.mark.parametrize("name", [*PAPER_GAMES, "handover"])
def test_a_table_carries_its_game_and_verdicts(name):
    solution = solve(load_game(name), transparent=True)
    table = PolicyTable.from_json(solution.table.to_json(), name)
    assert (table.game, table.verdicts, table.transparent) == (
        solution.game,
        solution.verdicts,
        True,
    )
    assert table.to_json() == solution.table.to_json()


@pytest.mark.parametrize("seed", range(5))
def test_a_python_game_can_be_solved_again_from_its_table_alone(seed):
    solution = solve(random_game(seed, "likelihood", 2), transparent=True)
    carried = PolicyTable.from_json(solution.table.to_json(), "table").game
    assert solve(carried, transparent=True).verdicts == solution.verdicts


def test_a_row_is_a_line():
    lines = [line for line in TOWER.read_text().splitlines() if '"step":' in line]
    assert [json.loads(line.rstrip(",")) for line in lines] == json.loads(TOWER.read_text())["rows"]


def test_a_table_follows_a_robot_that_is_overruled_and_then_ends():
    table = load_table(TOWER)
    situation = table.start
    for human, robot in [("green", "yellow"), ("blue", "red"), ("red", "blue")]:
        situation = table.after(situation, human, robot)
    assert situation == Situation(3, None, (0.1, 0.9))
    with pytest.raises(InputError, match="over after 3 steps"):
        table.robot_action(situation, "capable")


def test_a_question_outside_the_game_is_refused():
    table = load_table(TOWER)
    with pytest.raises(InputError, match="unknown human action 'purple'"):
        table.after(table.start, "purple", "red")
    with pytest.raises(InputError, match="unknown robot type 'clever'"):
        table.robot_action(table.start, "clever")
    with pytest.raises(InputError, match="never reaches"):
        table.human_action(Situation(1, None, (0.5, 0.5)))


def test_a_table_cut_anywhere_is_refused():
    text = TOWER.read_text().rstrip()
    for length in range(0, len(text), 13):
        with pytest.raises(InputError, match=r"cut\.json: .*cut short"):
            PolicyTable.from_json(text[:length], "cut.json")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda table: table.update(version=2), "version 2"),
        (lambda table: table.pop("format"), "not a policy table"),
        (lambda table: table.pop("verdicts"), "'verdicts' is missing"),
        (lambda table: table.update(rows=None), "rows: expected a list"),
        (lambda table: table["rows"].pop(), r"no row for step 2, belief \[0.9, 0.1\]"),
        (lambda table: table["rows"].append(table["rows"][0]), "a second row for step 0"),
        (
            lambda table: table["rows"][0]["robot"].update(confused="blue"),
            "'confused' cannot take the action 'blue'",
        ),
        (lambda table: table["rows"][0]["robot"].pop("capable"), "an action for each"),
        (
            lambda table: table["rows"][0].update(human="purple"),
            r"rows\[0\]: unknown human action 'purple'",
        ),
        (lambda table: table["rows"][0].update(belief="half"), "'half'"),
        (lambda table: table["rows"][0].update(state={}), "a state must be"),
        (lambda table: table["rows"][0].pop("step"), "expected the keys"),
        (lambda table: table["game"].update(steps=2), "never reaches step 2"),
        (lambda table: table["game"].update(game="code.py:run"), "unknown kind of game"),
    ],
)
def test_a_damaged_table_is_refused_naming_the_file_and_the_value(tmp_path, damage, message):
    table = json.loads(TOWER.read_text())
    damage(table)
    (tmp_path / "table.json").write_text(json.dumps(table))
    with pytest.raises(InputError, match=f"table.json: .*{message}"):
        load_table(tmp_path / "table.json")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda game: game["states"][0]["next"].pop(), r"states\[0\].next"),
        (lambda game: game["states"][0]["next"][0].__setitem__(0, 99), "no state number 99"),
        (lambda game: game.update(start="nowhere"), "no moves from the state 'nowhere'"),
    ],
)
def test_a_damaged_python_game_in_a_table_is_refused(damage, message):
    table = json.loads(solve(random_game(0, "bayesian", 2)).table.to_json())
    damage(table["game"])
    with pytest.raises(InputError, match=f"table.json: .*{message}"):
        PolicyTable.from_json(json.dumps(table), "table.json")


@pytest.mark.parametrize(
    "row", ["{}", "[]", "0", '{"step":0,"state":0,"belief":0,"human":0,"robot":0}']
)
def test_a_table_of_millions_of_empty_rows_is_refused_before_it_is_parsed(row, monkeypatch):
    text = TOWER.read_text().replace(
        '"rows": [', '"rows": [' + f"{row}," * (14_000_000 // len(row + ","))
    )
    monkeypatch.setattr(json, "loads", None)
    with pytest.raises(TooLarge, match=r"big\.json: .*rows"):
        PolicyTable.from_json(text, "big.json")


def test_a_moves_successors_are_its_outcomes_with_the_situation_after_each():
    table = solve(load_game("handover").replace(start=2)).table
    assert table.successors(table.start, "receive", "hand", "clumsy") == [
        (0.2, -1, Situation(1, 0, (2 / 11, 9 / 11))),
        (0.8, -1, Situation(1, 2, (8 / 9, 1 / 9))),
    ]
