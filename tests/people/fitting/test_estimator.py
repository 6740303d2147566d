import dataclasses
import math

import numpy as np
import pytest

from opaque_ros.errors import InputError
from opaque_ros.games import load_game
from opaque_ros.people import People, Positive, Shares
from opaque_ros.people.built_in import (
    BoundedMemoryBeliever,
    Copier,
    IncrementalBeliever,
    LikelihoodBeliever,
)
from opaque_ros.people.fitting.estimator import Estimator
from opaque_ros.people.fitting.result import flat_parameters
from opaque_ros.people.fitting.uncertainty import unidentified_parameters
from tests.people.fitting.simulated_pilots import COPIER, LEARNER, TOWER, fit, simulated_pilot


@pytest.mark.parametrize(
    ("game", "people", "absolute_tolerance"),
    [
        (TOWER, COPIER, 0.04),
        (TOWER, IncrementalBeliever(1.2, 0.15), 0.04),
        (TOWER, BoundedMemoryBeliever(0.7, 0.3), 0.04),
        (load_game("handover"), Copier({"fetch": 0.3, "receive": 0.7}, 0.5, 0.5), 0),
        (load_game("passing"), LikelihoodBeliever(0.05), 0),
    ],
)
def test_known_parameters_are_recovered(game, people, absolute_tolerance):
    _, fitted = fit(type(people), simulated_pilot(game, [people] * 60, 20))
    expected = pytest.approx(flat_parameters(people), rel=0.1, abs=absolute_tolerance)
    assert flat_parameters(fitted) == expected


def test_how_people_learn_between_games_is_recovered():
    _, fitted = fit(type(LEARNER), simulated_pilot(TOWER, [LEARNER] * 400, 6))
    assert flat_parameters(fitted) == pytest.approx(flat_parameters(LEARNER), abs=0.05)
    assert fitted.habit == pytest.approx(LEARNER.habit, rel=0.4)


@pytest.mark.parametrize(
    ("people", "fixed"), [(COPIER, {}), (LEARNER, {}), (LEARNER, {"ambition": 0.6})]
)
def test_a_copiers_own_estimator_agrees_with_the_general_one(people, fixed):
    estimator, _ = fit(type(people), simulated_pilot(TOWER, [people] * 3, 4))
    weights = estimator.data.weights()
    fast, general = (
        estimator.fit(weights, fixed),
        Estimator(type(people), estimator.data).fit(weights, fixed),
    )
    assert flat_parameters(fast) == pytest.approx(flat_parameters(general), abs=1e-4)


def softmax_model(exp, offset):
    """Return a model whose probabilities do not depend on `offset`, until they overflow."""

    @dataclasses.dataclass(frozen=True)
    class Softmax(People):
        precision: Positive
        liking: Shares

        def remember(self, memory, move):
            return move.robot

        def chances(self, memory, choice):
            return [
                self.liking[action] * exp(self.precision * ((action == memory) + offset))
                for action in choice.actions
            ]

    return Softmax


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("exp", "offset"), [(math.exp, 100), (np.exp, 100), (math.exp, -100)])
def test_a_model_that_overflows_far_from_its_best_fit_gets_that_fit(exp, offset):
    pilot = simulated_pilot(TOWER, [COPIER] * 3, 8)
    estimator, fitted = fit(softmax_model(exp, offset), pilot)
    _, stable = fit(softmax_model(math.exp, -1), pilot)
    assert flat_parameters(fitted) == pytest.approx(flat_parameters(stable), abs=0.01)
    estimator.check_clear_of_overflow(fitted)
    assert unidentified_parameters(estimator, fitted) == {}


def test_a_model_that_overflows_before_its_best_fit_is_refused():
    estimator, fitted = fit(softmax_model(math.exp, 1000), simulated_pilot(TOWER, [COPIER] * 3, 8))
    with pytest.raises(InputError, match=r"past precision = 0\.7.*subtract the greatest reward"):
        estimator.check_clear_of_overflow(fitted)
