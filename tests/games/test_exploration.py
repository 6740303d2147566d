"""What is refused while a Python game is played through to tabulate it."""

import math
import random

import numpy as np
import pytest

from opaque_ros.errors import InputError, TooLarge
from opaque_ros.games import exploration
from opaque_ros.solver import solve
from tests.games.small_games import Counter, Scripted

FILE_RNG = np.random.default_rng(0)


def test_an_endless_game_is_explored_only_as_far_as_it_lasts():
    game = Counter()
    assert game.tabulated.states == [0, 1, 2, 3]
    assert game.replace(steps=1).tabulated.states == [0, 1]


@pytest.mark.parametrize("pay", [math.nan, math.inf, None, "1"])
def test_a_reward_that_is_no_number_is_refused_naming_the_move(pay):
    with pytest.raises(InputError, match="reward in state 0 for human 'go' and robot 'a'"):
        _ = Counter(pay=pay).tabulated


@pytest.mark.parametrize("state", [[1], frozenset(), (1, math.nan)])
def test_a_state_that_no_table_could_store_is_refused(state):
    with pytest.raises(InputError, match="a state must be"):
        _ = Counter(lambda _: state).tabulated


def test_a_game_whose_states_multiply_is_refused():
    class Histories(Counter):
        def move(self, state, human, robot):
            return f"{state}{human}{robot}"

    with pytest.raises(InputError, match="reduce the steps"):
        _ = Histories(steps=20, human_actions=tuple(map(str, range(100)))).tabulated


@pytest.mark.parametrize(
    "draw",
    [
        lambda: random.random() < 1e-9,
        lambda: np.random.random() < 1e-9,  # noqa: NPY002
        lambda: FILE_RNG.random() < 1e-9,
        lambda: random.SystemRandom().random(),
    ],
    ids=["shared", "numpy's shared", "the file's own", "unseen"],
)
def test_a_move_that_draws_random_numbers_is_pointed_to_games_of_chance(draw):
    with pytest.raises(InputError, match="subclass ChanceGame"):
        _ = Counter(lambda state: state + draw()).tabulated


def test_numbers_that_are_seeded_by_the_state_are_no_draw():
    assert len(Counter(lambda state: random.Random(state).randrange(100)).tabulated.states) > 1


@pytest.mark.parametrize(
    ("outcomes", "message"),
    [
        ([(1.2, 1, 0), (-0.2, 2, 0)], "must not be negative, found -0.2"),
        ([(0.5, 1, 0), (0.49, 2, 0)], "must sum to 1, but they sum to 0.99"),
        ([], "sum to 0"),
        ([(float("nan"), 1, 0)], "found nan"),
        ([(1, 1)], r"expected a list of \(probability"),
        (None, r"expected a list of \(probability"),
    ],
)
def test_probabilities_that_are_no_distribution_are_refused_naming_the_move(outcomes, message):
    with pytest.raises(
        InputError, match=f"state 0 for human 'left' and robot 'go' of type 'one': .*{message}"
    ):
        solve(Scripted(script=lambda *_: outcomes))


@pytest.mark.parametrize(
    ("method", "legal", "message"),
    [
        ("human_can", [], "the human has no legal action in state 1"),
        ("robot_can", [], "type 'one' has no legal action in state 1"),
        ("robot_can", ["fly"], "type 'one' is given 'fly'"),
        ("human_can", "left", "must be a list of names"),
    ],
)
def test_a_live_state_without_a_legal_action_is_refused_by_name(method, legal, message):
    def can(self, state, *robot_type):
        return legal if state else getattr(Scripted, method)(self, state, *robot_type)

    with pytest.raises(InputError, match=message):
        solve(type("Stuck", (Scripted,), {method: can})(script=lambda *_: [(1, 1, 0)]))


def wide_game(last_outcomes=None):
    """It has moves in 41 states. Each has 1,000 outcomes, and one more that is impossible."""

    def outcomes(state, *_):
        if last_outcomes and state == 40:
            return last_outcomes
        return [*((0.001, state + 1, reward) for reward in range(1000)), (0, -1, 0)]

    return Scripted(script=outcomes, steps=41, human_actions=("left",))


def test_a_game_with_exactly_the_most_moves_allowed_is_tabulated(monkeypatch):
    monkeypatch.setattr(exploration, "MAX_MOVES", 41_000)
    assert sum(wide_game().tabulated.has_moves) == 41


def test_a_game_with_one_move_too_many_is_refused_before_it_is_all_explored(monkeypatch):
    monkeypatch.setattr(exploration, "MAX_MOVES", 40_999)
    # Exploring the last state would complain of these probabilities instead.
    not_a_distribution = [(0.5, 41, reward) for reward in range(1000)]
    with pytest.raises(TooLarge, match="over 40,999 moves"):
        solve(wide_game(not_a_distribution))


def test_a_malformed_answer_deep_in_a_large_game_is_still_named():
    with pytest.raises(InputError, match=r"in state 40 .*expected a list of \(probability"):
        solve(wide_game([(1, 41)]))
