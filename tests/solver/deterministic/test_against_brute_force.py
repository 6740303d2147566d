import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opaque_ros.games import HumanModel
from opaque_ros.solver import PolicyTable, classify, crossover, solve
from tests.solver.brute_force import BruteForce
from tests.support.random_games import random_game

seeds = st.integers(0, 2**32)
every_model = pytest.mark.parametrize("model", [model.value for model in HumanModel])
any_game = st.builds(random_game, seeds, st.sampled_from(HumanModel), st.integers(2, 4))


def assert_verdicts(verdicts, game, transparent):
    assert vars(verdicts) == pytest.approx(BruteForce(game, transparent).verdicts(), abs=1e-10)


@pytest.mark.slow
@every_model
@pytest.mark.parametrize("types", [2, 3, 4])
@given(seed=seeds, transparent=st.booleans())
def test_verdicts_are_those_of_trying_every_joint_action(model, types, seed, transparent):
    game = random_game(seed, model, types)
    assert_verdicts(solve(game, transparent=transparent).verdicts, game, transparent)


@pytest.mark.slow
@given(game=any_game, transparent=st.booleans())
def test_a_stored_table_takes_the_first_optimal_joint_action_wherever_play_leads(game, transparent):
    table = PolicyTable.from_json(solve(game, transparent=transparent).table.to_json(), "table")
    slow = BruteForce(game, transparent)
    layer, seen = {slow.start: table.start}, set()
    for step in range(game.steps):
        following = {}
        for node, situation in layer.items():
            human, assigned = slow.best(step, node)[1][0]
            assert table.human_action(situation) == human
            assert tuple(table.robot_action(situation, name) for name in game.types) == assigned
            for move in itertools.product(game.human_actions, game.robot_actions):
                state, belief = slow.after(node, move[0], assigned, move[1])
                after = following[state, belief] = table.after(situation, *move)
                assert (after.step, after.state, after.belief) == (
                    step + 1,
                    state,
                    tuple(map(float, belief)),
                )
        seen |= set(layer.values())
        layer = following
    assert set(table) == seen


@pytest.mark.slow
@settings(max_examples=300)
@given(game=any_game, transparent=st.booleans())
def test_an_exposure_is_one_human_policy_that_ends_at_two_beliefs(game, transparent):
    solution = solve(game, transparent=transparent)
    assert bool(solution.exposure) != solution.verdicts.fully_opaque
    if solution.exposure:
        one, other = solution.exposure
        assert one.final_belief != other.final_belief
        for step in range(game.steps):
            apart = one.situations[step] != other.situations[step]
            assert apart or one.human_actions[step] == other.human_actions[step]


@pytest.mark.slow
@settings(max_examples=25)
@given(game=any_game, transparent=st.booleans())
def test_one_long_solve_answers_for_every_shorter_game(game, transparent):
    for length in crossover(game, 3, transparent=transparent).lengths:
        shorter = game.replace(steps=length.steps)
        assert_verdicts(length.verdicts, shorter, transparent)
        price = BruteForce(shorter).expected_reward() - BruteForce(shorter, True).expected_reward()
        assert length.price_of_transparency == pytest.approx(float(price), abs=1e-10)


@pytest.mark.slow
@every_model
@settings(max_examples=10)
@given(seed=seeds, transparent=st.booleans())
def test_classifying_all_starts_at_once_is_solving_each(model, seed, transparent):
    game = random_game(seed, model, 2)
    for start in classify(game, [0.2, 0.55], transparent=transparent):
        alone = game.replace(start=start.state).with_prior(start.prior)
        assert_verdicts(start.verdicts, alone, transparent)
