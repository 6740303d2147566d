"""`hidden_for` and `shown_by`, beside a solver that tries every joint action over fractions."""

import functools
import itertools
import math
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opaque_ros.errors import InputError
from opaque_ros.games import Human, HumanModel, RobotType, load_game
from opaque_ros.solver import PolicyTable, Timing, limits, solve
from tests.solver.brute_force import BruteForce, fraction
from tests.support.random_games import any_games

games = any_games(st.sampled_from(HumanModel))


def believed(belief):
    return [index for index, share in enumerate(belief) if share]


def slow_optimum(game, timing):
    slow = BruteForce(game.replace(human=Human()))

    @functools.cache
    def value(step, node):
        state, belief = node
        is_over = slow.is_over(step, state)
        if not timing.hides and (is_over or step >= timing.moves) and len(believed(belief)) > 1:
            return -math.inf
        if is_over:
            return fraction(game.final_reward(state))
        totals = [-math.inf]
        for human, assigned in itertools.product(
            slow.humans(state), itertools.product(*slow.robots(state))
        ):
            if (
                timing.hides
                and step < timing.moves
                and len({assigned[i] for i in believed(belief)}) > 1
            ):
                continue
            totals.append(
                sum(
                    belief[i] * chance * (fraction(reward) + value(step + 1, next_node))
                    for i in believed(belief)
                    for chance, (_, reward), next_node in slow.transitions(node, human, assigned, i)
                )
            )
        return max(totals)

    best = value(0, slow.start)
    return None if best == -math.inf else pytest.approx(float(best), abs=1e-10)


def played(table, timing):
    """The table's expected reward with its own human, having checked that every play meets the
    timing.
    """
    game, total = table.game, 0.0
    for name, prior in zip(game.types, game.prior, strict=True):
        layer = {table.start: prior} if prior else {}
        while layer:
            following = Counter()
            for situation, chance in layer.items():
                suspects = [game.types[index] for index in believed(situation.belief)]
                if not timing.hides and (
                    table.is_over(situation) or situation.step >= timing.moves
                ):
                    assert suspects == [name]
                if table.is_over(situation):
                    total += chance * game.final_reward(situation.state)
                    continue
                human, robot = table.human_action(situation), table.robot_action(situation, name)
                if timing.hides and situation.step < timing.moves:
                    assert {table.robot_action(situation, suspect) for suspect in suspects} == {
                        robot
                    }
                for outcome in table.outcomes(situation, human, robot, name):
                    total += chance * outcome.chance * outcome.reward
                    following[table.after(situation, human, robot, outcome)] += (
                        chance * outcome.chance
                    )
            layer = following
    return total


@pytest.mark.slow
@given(game=games)
def test_both_curves_are_those_of_trying_every_joint_action(game):
    solution, moves = solve(game), range(game.steps + 1)
    assert list(solution.hidden_for) == [slow_optimum(game, Timing(hidden_for=k)) for k in moves]
    assert list(solution.shown_by) == [slow_optimum(game, Timing(shown_by=k)) for k in moves]


@pytest.mark.slow
@settings(max_examples=30)
@given(game=games, key=st.sampled_from(["hidden_for", "shown_by"]))
def test_every_point_is_a_stored_table_that_meets_its_timing_and_earns_its_value(game, key):
    for moves, value in enumerate(getattr(solve(game), key)):
        timing = Timing(**{key: moves})
        if value is None:
            with pytest.raises(InputError, match=f"no policy is {timing}"):
                solve(game, timing=timing)
            continue
        table = PolicyTable.from_json(solve(game, timing=timing).table.to_json(), "table")
        assert table.timing == timing
        assert [played(table, timing), table.verdicts.expected_reward] == pytest.approx(
            [value] * 2, abs=1e-10
        )


def test_a_hidden_robot_stays_hidden_from_a_person_who_strays():
    table = solve(load_game("passing"), timing=Timing(hidden_for=3)).table
    assert table.verdicts.fully_opaque
    together = [situation for situation in table if all(situation.belief)]
    assert {table.robot_action(situation, "capable") for situation in together} == {"forward"}


def test_a_long_game_is_solved_only_where_its_curves_change():
    solution = solve(load_game("tower").replace(steps=120, human=Human()))
    assert solution.shown_by == (None, *[715.5] * 120)
    assert solution.hidden_for == tuple(max(715.5 - moves, 600) for moves in range(121))


def test_past_their_limit_the_curves_are_null_and_the_advice_stands(monkeypatch):
    monkeypatch.setattr(limits, "CURVE", limits.Limit(0, "units", ""))
    solution = solve(load_game("tower").replace(steps=6))
    assert (solution.hidden_for, solution.shown_by) == (None, None)
    assert (solution.advice.kind, solution.advice.deadline) == ("transparent", (1, 1))


def test_a_game_with_too_many_types_for_a_bayesian_human_has_no_curves_and_no_advice():
    types = tuple(RobotType(f"type{number}", 1 / 13, ("red", "blue")) for number in range(13))
    solution = solve(load_game("tower").replace(robot_types=types, human=Human("likelihood")))
    assert (solution.hidden_for, solution.shown_by, solution.advice.kind) == (None, None, None)
    assert solution.verdicts.value == 21
