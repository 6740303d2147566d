import random
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opaque_ros.errors import InputError
from opaque_ros.games import Human, HumanModel, Learner, load_game
from opaque_ros.solver import PolicyTable, solve
from tests.support.random_games import random_game, random_ruled_game


class Wrapped(Learner):
    """A built-in model, presented to the solver as a user's."""

    def __init__(self, inner):
        self.update_as, self.sees_outcome, self.knows_policy = (
            inner.update,
            inner.sees_outcome,
            inner.knows_policy,
        )

    def update(self, belief, seen):
        return self.update_as(belief, seen)


class Answering(Learner):
    def __init__(self, answer):
        self.answer = answer

    def update(self, belief, seen):
        return self.answer(belief)


@pytest.mark.slow
@pytest.mark.parametrize("model", [model.value for model in HumanModel])
@settings(max_examples=12)
@given(
    seed=st.integers(0, 2**32),
    make=st.sampled_from([random_game, random_ruled_game]),
    transparent=st.booleans(),
)
def test_a_users_model_that_learns_like_a_built_in_one_gives_its_table(
    model, seed, make, transparent
):
    game = make(seed, model, 2).with_prior(0.3)
    built_in = solve(game, transparent=transparent).table
    wrapped = solve(
        game.replace(human=Human(Wrapped(game.human.learner))), transparent=transparent
    ).table
    stored = PolicyTable.from_json(wrapped.to_json(), "table")
    assert vars(stored.verdicts) == pytest.approx(vars(built_in.verdicts), abs=1e-10)
    assert set(stored) == set(built_in)
    for situation in stored:
        assert [stored.robot_action(situation, name) for name in game.types] == [
            built_in.robot_action(situation, name) for name in game.types
        ]


def test_steps_in_floating_point_meet_at_one_belief():
    drifting = Answering(lambda belief: (max(belief[0] - 0.1, 0), min(belief[1] + 0.1, 1)))
    rollout = solve(load_game("tower").replace(human=Human(drifting))).rollout("capable")
    assert [situation.belief[1] for situation in rollout.situations] == [0.5, 0.6, 0.7, 0.8]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda _: None, "it gave None"),
        (lambda _: (1,), "each of 2 types"),
        (lambda _: (Fraction(-1), 2), "weight of 0 or more"),
        (lambda _: (random.random(), 1), "must not draw random numbers"),
    ],
)
def test_an_answer_that_is_no_belief_is_refused(answer, message):
    with pytest.raises(InputError, match=f"the Answering human .*{message}"):
        solve(load_game("tower").replace(human=Human(Answering(answer))))


def test_a_class_in_place_of_its_instance_is_refused_with_the_remedy():
    with pytest.raises(InputError, match=r"pass an instance, as in Wrapped\(\)"):
        Human(Wrapped)
