import itertools
from dataclasses import dataclass

import pytest

from opaque_ros.critical import Selection, brief, critical_situations
from opaque_ros.critical.table_policy import TablePolicy
from opaque_ros.games import Game, RobotType, load_game
from opaque_ros.solver import Situation, solve
from tests.support.random_games import PAPER_GAMES


def q_by_definition(table, robot_type, situation, action):
    """Compute Q by playing the game out, with the game's own `reward`."""
    human = table.human_action(situation)
    reward = table.game.reward(situation.state, human, action)
    arrival = table.after(situation, human, action)
    if arrival.step == table.game.steps:
        return reward + table.game.final_reward(arrival.state)
    return reward + q_by_definition(
        table, robot_type, arrival, table.robot_action(arrival, robot_type)
    )


@pytest.fixture(scope="module", params=list(itertools.product(PAPER_GAMES, [False, True])), ids=str)
def solution(request):
    game = load_game(request.param[0])
    return solve(game.replace(steps=min(game.steps, 4)), transparent=request.param[1])


def test_the_towers_q_values_are_those_that_follow_from_its_rules(tables):
    # Red matches for 5 a round. Blue misses (-4), but reveals the type, and two blue rounds pay 7
    # each.
    table = tables["opaque"]
    capable = TablePolicy(table, "capable").q_values(table.start)
    assert capable == {"red": 15, "green": 5, "blue": 10, "yellow": 10}
    assert TablePolicy(table, "confused").q_values(table.start) == {"red": 15, "green": 5}
    assert [state.criticality for state in brief(table, "capable").rollout] == [5, 7, 7]


def test_q_is_the_true_return_with_no_belief_or_bonus_in_it(solution):
    table = solution.table
    for name in table.game.types:
        policy = TablePolicy(table, name)
        assert policy.q_values(table.start)[policy.action(table.start)] == pytest.approx(
            solution.rollout(name).reward
        )
        for situation in policy.situations(supervised=True):
            expected = {
                action: q_by_definition(table, name, situation, action)
                for action in table.game.actions_of(name)
            }
            assert policy.q_values(situation) == pytest.approx(expected)


def test_the_states_are_those_that_some_human_play_reaches(solution):
    game = solution.game
    for name in game.types:
        plays = itertools.product(game.human_actions, repeat=game.steps - 1)
        runs = (
            solution.rollout(name, [*play, game.human_actions[0]]).situations[:-1] for play in plays
        )
        policy = TablePolicy(solution.table, name)
        assert set(policy.situations()) == set(itertools.chain(*runs))
        assert tuple(policy.rollout()) == solution.rollout(name).situations[:-1]


def test_a_supervisor_is_alerted_after_a_takeover_too(tables):
    table = tables["opaque"]
    overruled = table.after(table.start, "red", "blue")
    assert overruled not in TablePolicy(table, "capable").situations()
    alerts = critical_situations(table, "capable")
    assert alerts[overruled] == {"red": 1, "green": 1, "blue": 14, "yellow": 4}
    assert overruled not in critical_situations(table, "confused")


def test_the_supervisors_alerts_use_the_briefings_cutoff(tables):
    table, selection = tables["opaque"], Selection(top=0.5)
    briefing = brief(table, "capable", selection=selection)
    assert [state.criticality for state in briefing.critical] == [7, 7]
    alerts = critical_situations(table, "capable", selection)
    assert table.start not in alerts
    assert Situation(1, None, (0.9, 0.1)) in alerts


def test_a_type_with_one_action_has_no_critical_state():
    table = solve(load_game("passing")).table
    assert critical_situations(table, "confused") == {}
    assert brief(table, "confused").critical == ()


def test_the_state_alone_tells_nothing_of_the_policy(tables):
    opaque, transparent = (brief(table, "capable").rollout[0] for table in tables.values())
    assert (opaque.key, opaque.caption) == (transparent.key, transparent.caption)
    assert opaque.picture == transparent.picture
    assert (opaque.action, transparent.action) == ("red", "yellow")
    assert opaque.acted != transparent.acted


def test_an_action_better_than_the_policys_has_a_negative_cost():
    # Paid to be seen, the robot swerves, and so loses a unit of speed on the only move.
    table = solve(load_game("turning").replace(steps=1), transparent=True).table
    (state,) = brief(table, "capable").critical
    assert state.action == "right"
    costs = {option.action: option.cost for option in state.options}
    assert costs == {"forward": -1, "right": 0, "left": 0}


def test_a_game_longer_than_the_recursion_limit_is_briefed():
    solution = solve(load_game("tower").replace(steps=1000))
    table = solution.table
    policy = TablePolicy(table, "confused")
    assert policy.q_values(table.start)["red"] == solution.rollout("confused").reward
    assert len(brief(table, "confused").rollout) == 60


@dataclass(frozen=True, kw_only=True)
class Spelling(Game):
    def move(self, state, human, robot):
        return state + human + robot

    def reward(self, state, human, robot):
        return len(state) * (human == robot)


def test_a_game_whose_states_are_text_is_briefed():
    types = (RobotType("confused", 0.5, ("a",)), RobotType("capable", 0.5, ("a", "b")))
    table = solve(Spelling(steps=5, start="<", human_actions=("a", "b"), robot_types=types)).table
    critical = brief(table, "capable").critical
    assert len({state.key for state in critical}) == 10
    assert critical[0].criticality == 4.5
    assert "in state <" in critical[0].caption


def test_in_a_game_of_chance_q_is_an_expectation_over_the_legal_actions():
    table = solve(load_game("handover").replace(start=2, steps=6)).table
    policy = TablePolicy(table, "clumsy")
    # After a failed handover the person fetches both parts.
    assert policy.q_values(table.start)["hand"] == pytest.approx(-1 + 0.8 * -2)
    last_part = table.after(table.start, "fetch", "wait")
    assert policy.q_values(last_part) == {"wait": -1}
    assert last_part in policy.situations()
    for method in ("value", "entropy"):
        alerts = critical_situations(table, "clumsy", Selection(method=method, top=1))
        assert last_part not in alerts
    assert [option.action for option in brief(table, "clumsy").rollout[-1].options] == ["wait"]
