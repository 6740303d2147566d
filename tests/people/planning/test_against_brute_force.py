import random

import pytest

from opaque_ros.people import plan_for
from opaque_ros.people.built_in import Copier, LikelihoodBeliever
from opaque_ros.people.planning.best_policy import BestPolicy
from opaque_ros.people.planning.comparison import bits_revealed, compare_robots
from opaque_ros.solver import PolicyTable, solve
from tests.people.planning import brute_force
from tests.support.random_games import random_game, random_ruled_game

HUMANS = ("incremental", "bounded-memory", "bayesian", "likelihood")
SHARED_NAMES = {"x": "a", "y": "b"}
"""Gives the human's actions the names of the robot's, so that there is something to copy."""


def renamed(value):
    if isinstance(value, dict):
        return {renamed(key): renamed(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return type(value)(map(renamed, value))
    return SHARED_NAMES.get(value, value) if isinstance(value, str) else value


def game_with_shared_moves(seed):
    human, type_count = HUMANS[seed % 4], 3 if seed % 5 == 4 else 2
    if seed % 3 == 0:
        game = random_game(seed, human, type_count)
    else:
        game = random_ruled_game(seed, human, type_count, chance=seed % 3 == 2)
    naming_moves = ("human_actions", "moves", "legal", "outcome_lists")
    fields = [name for name in naming_moves if hasattr(game, name)]
    changes = {name: renamed(getattr(game, name)) for name in fields}
    return game.replace(steps=min(game.steps, 3), **changes)


def random_copier(game, rng):
    """Return a model, and the same people as the brute force takes them."""
    weights = [rng.choice([0, 1, 2, 5]) for _ in game.human_actions]
    weights[0] += 1
    opening = {
        move: weight / sum(weights)
        for move, weight in zip(game.human_actions, weights, strict=True)
    }
    parameters = opening, rng.choice([0, 1, rng.random()]), rng.random()
    return Copier(*parameters), brute_force.copier(*parameters)


def random_believer(game, rng):
    precision = rng.choice([0, 0.3, 2])
    return LikelihoodBeliever(precision), brute_force.likelihood_believer(precision)


def exactly(expected):
    return pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("seed", range(60))
def test_random_people_in_random_games_agree_with_brute_force(seed):
    game, rng = game_with_shared_moves(seed), random.Random(seed)
    random_people = random_copier if seed % 7 < 5 else random_believer
    people, slow_people = random_people(game, rng)
    resample, slow_resample = random_people(game, rng)
    policy = BestPolicy(game, people)

    for comparison in compare_robots(policy, [resample], range(1, game.steps + 1)):
        shorter = game.replace(steps=comparison.steps)
        best_reward = brute_force.best_reward(shorter, slow_people)
        assert comparison.verdicts.expected_reward == exactly(best_reward)
        assert comparison.rewards["best"].value == exactly(best_reward)
        tables = {
            "opaque": solve(shorter).table,
            "transparent": solve(shorter, transparent=True).table,
            "best": PolicyTable.from_json(plan_for(shorter, people).to_json(), "the table"),
        }
        for robot, table in tables.items():
            reward, _ = brute_force.reward_and_bits(shorter, table, slow_people)
            resampled, _ = brute_force.reward_and_bits(shorter, table, slow_resample)
            assert comparison.rewards[robot].value == exactly(reward)
            assert comparison.rewards[robot].interval[0] == exactly(resampled)

    _, bits = brute_force.reward_and_bits(game, policy.table, slow_people)
    assert bits_revealed(policy) == exactly(bits)
    contradicted = "opaque" if bits > 1e-9 else "transparent"
    assert policy.verdicts(game.steps).optimal_policies != contradicted
