import base64

import pytest

from opaque_ros.critical import brief
from opaque_ros.critical import table_policy as module
from opaque_ros.critical.table_policy import TablePolicy
from opaque_ros.errors import TooLarge
from opaque_ros.games import load_game
from opaque_ros.solver import PolicyTable, solve
from opaque_ros.trial.game_in_play import GameInPlay


@pytest.fixture(scope="module")
def table():
    return solve(load_game("legibility").replace(steps=3)).table


def test_a_q_value_is_what_that_type_really_earns_after_the_action(table):
    for robot_type in table.game.types:
        start = GameInPlay.begin(table, robot_type)
        human = table.human_action(table.start)
        for action, value in TablePolicy(table, robot_type).q_values(table.start).items():
            played = start.after(human, action).rolled_out()
            assert value == pytest.approx(sum(move.gain for move in played.moves))


def test_the_sample_has_the_rational_play_and_lapses_and_is_the_same_from_the_tables_file(table):
    policy = TablePolicy(table, "left")
    sample = policy.situations()
    assert set(policy.rollout()) < set(sample)
    assert len(sample) > 10
    assert (
        TablePolicy(PolicyTable.from_json(table.to_json(), "file"), "left").situations() == sample
    )


def test_a_briefing_draws_the_goals_and_both_moves_and_says_that_it_is_a_sample(table):
    briefing = brief(table, "right")
    picture = base64.b64decode(briefing.critical[0].acted.partition(",")[2]).decode()
    assert all(f">{text}<" in picture for text in ("left", "right", "R", "P"))
    assert "a sample" in briefing.method


def test_a_game_too_long_to_assess_is_refused(table, monkeypatch):
    monkeypatch.setattr(module, "_MAX_DECISIONS", 100)
    with pytest.raises(TooLarge, match="3 steps with 8 actions"):
        brief(table, "left")
