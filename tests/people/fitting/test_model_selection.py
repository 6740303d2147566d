import dataclasses
import math

import pytest

from opaque_ros.errors import InputError
from opaque_ros.games import Game, RobotType, load_game
from opaque_ros.people.built_in import (
    BoundedMemoryBeliever,
    Copier,
    IncrementalBeliever,
    LearningCopier,
    LikelihoodBeliever,
    Uniform,
)
from opaque_ros.people.fitting.copiers import estimator_for
from opaque_ros.people.fitting.likelihood import PilotArrays
from opaque_ros.people.fitting.model_selection import compare_models, cross_validate
from tests.people.fitting.simulated_pilots import COPIER, LEARNER, TOWER, fit, simulated_pilot


@pytest.mark.parametrize("people", [COPIER, IncrementalBeliever(1.5, 0.2)])
def test_the_model_that_made_the_data_predicts_them_best(people):
    data = PilotArrays(simulated_pilot(TOWER, [people] * 4, 100))
    models = Copier, IncrementalBeliever, BoundedMemoryBeliever, LikelihoodBeliever
    losses = {model: cross_validate(estimator_for(model, data)).losses.mean() for model in models}
    assert min(losses, key=losses.get) is type(people)


@pytest.mark.parametrize("people", [COPIER, LEARNER])
def test_learning_between_games_is_found_where_it_is_and_gains_nothing_where_it_is_not(people):
    pilot = simulated_pilot(TOWER, [people] * 20, 15)
    plain, learning = (
        cross_validate(fit(model, pilot)[0]).losses.mean() for model in (Copier, LearningCopier)
    )
    assert (plain - learning > 0.005) == (people is LEARNER)


def test_a_game_is_predicted_from_the_earlier_games_of_its_task_and_from_no_later_one():
    pilot = simulated_pilot(TOWER, [LEARNER] * 2, 6)

    def openings(games):
        estimator, _ = fit(LearningCopier, dataclasses.replace(pilot, games=tuple(games)))
        data = estimator.data
        return estimator.log_likelihood.predictions(LEARNER)[data.move_decision[:: TOWER.steps]]

    whole, newcomer = openings(pilot.games), list(LEARNER.opening.values())
    assert openings(pilot.games[:9]) == pytest.approx(whole[:9])
    assert whole[0] == pytest.approx(newcomer) == whole[6]
    assert whole[5] != pytest.approx(newcomer)
    games = list(pilot.games)
    games[5] = dataclasses.replace(games[5], task="another")
    assert openings(games)[5] == pytest.approx(newcomer)


def test_a_forced_move_is_no_choice_and_does_not_flatter_the_log_loss():
    class Turns(Game):
        def move(self, state, human, robot):
            return 1 - state

        def reward(self, state, human, robot):
            return float(human == robot)

        def human_can(self, state):
            return ["a"] if state else ["a", "b"]

    types = RobotType("one", 0.5, ("a",)), RobotType("both", 0.5, ("a", "b"))
    game = Turns(steps=4, start=0, human_actions=("a", "b"), robot_types=types)
    estimator, _ = fit(Uniform, simulated_pilot(game, [Uniform()] * 2, 3))
    assert cross_validate(estimator).losses.tolist() == pytest.approx([math.log(2)] * 12)
    with pytest.raises(InputError, match="every move was forced"):
        simulated_pilot(game.replace(steps=1, start=1), [Uniform()] * 2, 3)


def test_a_model_that_has_no_meaning_in_a_game_is_not_ranked():
    copier = Copier({"fetch": 0.3, "receive": 0.7}, 0.5, 0.5)
    result = compare_models(simulated_pilot(load_game("handover"), [copier] * 2, 2))
    ranked = {model.people.name for model in result.models}
    assert ranked == {"uniform", "copier", "learning-copier", "likelihood-believer", "rational"}


@pytest.mark.parametrize("model", [Copier, LearningCopier, IncrementalBeliever])
def test_a_held_out_participant_is_predicted_as_if_the_pilot_never_had_them(model):
    outlier, typical = IncrementalBeliever(3.0, 0.45), IncrementalBeliever(1.0, 0.1)
    pilot = simulated_pilot(TOWER, [outlier, typical, typical, typical], 10, probe_noise=0.05)
    estimator, with_outlier = fit(model, pilot)
    _, without_outlier = fit(model, dataclasses.replace(pilot, games=pilot.games[10:]))
    data = estimator.data
    outliers_moves = data.game_participant[data.move_game] == 0

    def predicted_by(people):
        return estimator.log_likelihood.predictions(people)[data.move_decision[outliers_moves]]

    held_out = cross_validate(estimator).predictions[outliers_moves]
    assert held_out == pytest.approx(
        predicted_by(without_outlier), abs=1e-9 if model is not LearningCopier else 1e-4
    )
    assert held_out != pytest.approx(predicted_by(with_outlier), abs=0.01)
