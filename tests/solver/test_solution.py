"""Rollouts, and how results print."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opaque_ros.errors import InputError
from opaque_ros.games import HumanModel, load_game
from opaque_ros.solver import crossover, solve
from tests.support.random_games import any_games


@settings(max_examples=20)
@given(game=any_games(st.sampled_from(HumanModel)), seed=st.integers(0, 9))
def test_a_rollout_takes_the_same_steps_as_the_table(game, seed):
    solution = solve(game)
    table = solution.table
    for robot_type in game.types:
        rollout = solution.rollout(robot_type, seed=seed)
        for step, situation in enumerate(rollout.situations[:-1]):
            move = table.human_action(situation), table.robot_action(situation, robot_type)
            assert move == (rollout.human_actions[step], rollout.robot_actions[step])
            successors = table.successors(situation, *move, robot_type)
            assert rollout.situations[step + 1] in [successor.situation for successor in successors]
        assert table.is_over(rollout.situations[-1])


def test_a_rollout_refuses_an_action_that_the_human_does_not_have():
    with pytest.raises(InputError, match="unknown human action 'purple'"):
        solve(load_game("tower")).rollout("capable", ["red", "purple", "red"])


def test_a_solution_prints_its_verdicts_and_its_advice():
    text = " ".join(repr(solve(load_game("tower"), transparent=True)).split())
    assert text.startswith("Solution (transparent baseline) of TowerGame: 3 steps")
    assert "value 38.2 expected_reward 13.5 rationally_opaque False" in text
    assert "Keep the robot opaque" in text


def test_the_other_results_print_what_a_reader_wants_first():
    game = load_game("tower").replace(human="bayesian")
    solution = solve(game)
    assert repr(solution.table).startswith("PolicyTable (opaque, 3 rows, expected reward 15)")
    assert "robot: red, red, red" in repr(solution.rollout("capable"))
    assert repr(solution.trade_off()).startswith("TradeOff (advice: opaque)")
    assert repr(crossover(game, 6)).startswith("Crossover(steps=5, advised_steps=5)")


def test_a_name_in_place_of_a_game_is_refused_with_the_remedy():
    with pytest.raises(InputError, match="load_game"):
        solve("tower")


def test_the_advice_prints_as_what_to_do_and_why():
    assert str(solve(load_game("tower")).advice).startswith("opaque: hiding is free")
