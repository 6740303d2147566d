import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opaque_ros.games import Human, HumanModel, RobotType, Transparency, load_game
from opaque_ros.solver import solve
from opaque_ros.solver.advice.weight_search import SearchBudget, search_weights
from opaque_ros.solver.methods import solve_from_start
from tests.solver.brute_force import BruteForce
from tests.support.random_games import random_game, random_ruled_game

games = st.one_of(
    st.builds(make, st.integers(0, 2**32), st.sampled_from(HumanModel), st.integers(2, 3))
    for make in (random_game, random_ruled_game)
)


def at_weight(game, weight):
    return solve(
        game.replace(transparency=Transparency(weight, game.transparency.bonus)), transparent=True
    )


def three_types(*blocks):
    types = tuple(RobotType(f"type{n}", 1 / 3, actions) for n, actions in enumerate(blocks))
    return load_game("tower").replace(robot_types=types, human=Human(), transparency=Transparency())


@pytest.mark.slow
@settings(max_examples=15)
@given(game=games)
def test_no_weight_beats_the_best_found_and_nothing_beats_the_ceiling(game):
    found = solve(game).trade_off(thorough=True)
    assert found.is_complete
    assert found.ceiling == pytest.approx(
        BruteForce(game.replace(human=Human())).verdicts()["value"], abs=1e-10
    )
    for weight in (0.013, 0.31, 1.7, 9.1, 470):
        solution = at_weight(game, weight)
        assert (
            solution.verdicts.expected_reward
            <= found.best.expected_reward + 1e-9
            <= found.ceiling + 2e-9
        )
        if solution.bits_revealed > found.most_bits - 1e-9:
            assert found.least_weight <= weight


def test_the_least_weight_is_where_all_types_are_first_told_apart():
    game = three_types(("red",), ("red", "green"), ("red", "green", "blue"))
    found = solve(game).trade_off()
    assert found.baseline.bits_revealed == 0
    assert at_weight(game, found.least_weight).bits_revealed == pytest.approx(found.most_bits)
    assert at_weight(game, found.least_weight * (1 - 1e-5)).bits_revealed < found.most_bits - 0.1


def test_no_weight_tells_apart_types_that_can_only_act_alike():
    found = solve(three_types(("red",), ("red",), ("red", "blue"))).trade_off()
    assert (found.least_weight, found.is_complete) == (None, True)


def test_a_weight_other_than_the_games_own_can_overrule_eq_4():
    solution = solve(load_game("tower").replace(steps=8, transparency=Transparency(0)))
    found = solution.trade_off()
    assert (solution.verdicts.optimal_policies, solution.price_of_transparency) == ("opaque", 0)
    assert (found.advice, found.best.expected_reward, found.ceiling) == ("transparent", 43.5, 43.5)


def test_a_search_that_runs_out_of_budget_says_so_and_keeps_the_advice():
    game = load_game("tower")
    solution, policy = solve(game), solve_from_start(game)
    (found,) = search_weights(
        policy,
        policy.play([game.steps]),
        [solution.verdicts.optimal_policies],
        [solution.advice],
        SearchBudget(steps=0, effort=0),
    )
    assert (found.is_complete, len(found.baselines), found.advice) == (False, 1, "opaque")
