import dataclasses
import json
import random
from dataclasses import dataclass

import pytest

from opaque_ros.critical import brief
from opaque_ros.critical.table_policy import TablePolicy
from opaque_ros.errors import InputError
from opaque_ros.games import RobotType, load_game
from opaque_ros.people import People, plan_for
from opaque_ros.people.built_in import Copier, IncrementalBeliever, LikelihoodBeliever
from opaque_ros.people.planning import memory_graph
from opaque_ros.people.planning.best_policy import BestPolicy
from opaque_ros.people.planning.comparison import bits_revealed, outlooks, unobserved
from opaque_ros.people.population import Coverage
from opaque_ros.solver import PolicyTable, TooLarge, solve
from tests.people import brute_force
from tests.support.random_games import random_game, random_ruled_game

PUBLISHED = Copier(
    {"red": 50 / 104, "green": 8 / 104, "blue": 11 / 104, "yellow": 35 / 104}, 134 / 136, 59 / 72
)
HUMANS = ("incremental", "bounded-memory", "bayesian", "likelihood")


def game_with_shared_moves(seed):
    """A random game in which the human's moves have the robot's names, so that there is something
    to copy.
    """
    arguments = seed, HUMANS[seed % 4], 2 + seed % 5 // 4
    game = (
        random_ruled_game(*arguments, chance=seed % 3 == 2) if seed % 3 else random_game(*arguments)
    )
    names = dict(zip("xyz", "abz", strict=True))

    def renamed(value):
        if isinstance(value, dict):
            return {renamed(key): renamed(item) for key, item in value.items()}
        if isinstance(value, tuple | list):
            return type(value)(map(renamed, value))
        return names.get(value, value) if isinstance(value, str) else value

    fields = [name for name in ("human_actions", "moves", "legal", "ways") if hasattr(game, name)]
    return game.replace(
        steps=min(game.steps, 3), **{name: renamed(getattr(game, name)) for name in fields}
    )


def random_people(game, draw, copying):
    if not copying:
        precision = draw.choice([0, 0.3, 2])
        return LikelihoodBeliever(precision), brute_force.likelihood_believer(precision)
    weights = [draw.choice([0, 1, 2, 5]) for _ in game.human_actions]
    weights[0] += 1
    opening = {
        move: weight / sum(weights)
        for move, weight in zip(game.human_actions, weights, strict=True)
    }
    parameters = opening, draw.choice([0, 1, draw.random()]), draw.random()
    return Copier(*parameters), brute_force.copier(*parameters)


@pytest.mark.parametrize("seed", range(60))
def test_random_people_in_random_games_agree_with_brute_force(seed):
    game, draw = game_with_shared_moves(seed), random.Random(seed)
    (people, slow), (others, slow_others) = (
        random_people(game, draw, seed % 7 < 5) for _ in range(2)
    )
    policy = BestPolicy(game, people)
    for outlook in outlooks(policy, [others], range(1, game.steps + 1)):
        shorter = game.replace(steps=outlook.steps)
        assert outlook.verdicts.expected_reward == pytest.approx(
            brute_force.best_reward(shorter, slow), abs=1e-9
        )
        planned = PolicyTable.from_json(plan_for(shorter, people).to_json(), "the table")
        tables = {
            "opaque": solve(shorter).table,
            "transparent": solve(shorter, transparent=True).table,
            "best": planned,
        }
        for name, table in tables.items():
            expected = [
                brute_force.reward_and_bits(shorter, table, each)[0] for each in (slow, slow_others)
            ]
            assert [
                outlook.rewards[name].value,
                outlook.rewards[name].interval[0],
            ] == pytest.approx(expected, abs=1e-9)
        assert outlook.rewards["best"].value == pytest.approx(
            outlook.verdicts.expected_reward, abs=1e-9
        )
    bits = brute_force.reward_and_bits(game, policy.table, slow)[1]
    assert bits_revealed(policy) == pytest.approx(bits, abs=1e-9)
    assert policy.verdicts(game.steps).optimal_policies != (
        "opaque" if bits > 1e-9 else "transparent"
    )


def test_the_published_shares_give_the_known_answers():
    found = outlooks(BestPolicy(load_game("tower"), PUBLISHED), (), [1, 2, 3])
    rewards = [[round(each.value, 6) for each in outlook.rewards.values()] for outlook in found]
    assert rewards == [
        [0.25, 0.028846, 0.25],
        [4.309012, 4.893068, 4.893068],
        [9.015695, 10.557641, 10.557641],
    ]
    assert [each.verdicts.optimal_policies for each in found] == [
        "opaque",
        "transparent",
        "transparent",
    ]


def test_resamples_that_remember_otherwise_meet_the_same_plan():
    tower = load_game("tower")
    types = tower.robot_types[0], RobotType("capable", 0.5, ("red", "yellow"))
    game, slow_learners = tower.replace(steps=6, robot_types=types), IncrementalBeliever(2.0, 0.01)
    (outlook,) = outlooks(BestPolicy(game, IncrementalBeliever(2.0, 0.5)), [slow_learners], [6])
    (own,) = outlooks(BestPolicy(game, slow_learners), (), [6])
    assert outlook.rewards["opaque"].interval[0] == pytest.approx(own.rewards["opaque"].value)
    assert outlook.rewards["best"].interval[0] < own.rewards["best"].value - 1


def test_the_chance_of_leaving_what_was_observed_counts_each_game_once():
    policy = BestPolicy(load_game("tower"), PUBLISHED)
    assert unobserved(policy, Coverage(3, {"null": ("red",)}), 3) == {
        (None, "yellow"): pytest.approx(0.5)
    }
    assert unobserved(policy, Coverage(3, {"null": ("red", "yellow")}), 3) == {}
    assert unobserved(policy, Coverage(3, {}), 1) == {}


def test_a_briefing_weighs_a_planned_table_by_its_people():
    table = PolicyTable.from_json(plan_for(load_game("tower"), PUBLISHED).to_json(), "the table")
    starts = [
        max(TablePolicy(table, name).q_values(table.start).values()) for name in table.game.types
    ]
    assert sum(starts) / 2 == pytest.approx(10.557641)
    briefing = brief(table, "capable")
    assert "The robot last chose yellow, and the person did" in briefing.rollout[1].caption
    assert table.algorithm == "planned"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda plain: plain["people"]["changes"].pop(0), "no change of memory 0"),
        (lambda plain: plain["people"]["changes"][0].update(after=99), "no memory number 99"),
        (lambda plain: plain["rows"][0].update(chances=[2, 0, 0, -1]), "must be from 0 to 1"),
        (lambda plain: plain["rows"].pop(), "no row for step 2"),
        (lambda plain: plain.update(version=1), "holds what version 2 does"),
    ],
)
def test_a_damaged_planned_table_is_refused(damage, message):
    plain = json.loads(plan_for(load_game("tower"), PUBLISHED).to_json())
    damage(plain)
    with pytest.raises(InputError, match=message):
        PolicyTable.from_json(json.dumps(plain), "the table")


def test_a_memory_that_keeps_growing_is_refused(monkeypatch):
    @dataclass(frozen=True)
    class Hoarder(People):
        def chances(self, memory, choice):
            return [1] * len(choice.actions)

        def remember(self, memory, move):
            return memory, move.human, move.robot

    monkeypatch.setattr(memory_graph, "_EDGES", dataclasses.replace(memory_graph._EDGES, most=5000))
    with pytest.raises(TooLarge, match="let the model remember less"):
        plan_for(load_game("tower").replace(steps=50), Hoarder())
