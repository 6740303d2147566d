import dataclasses

import pytest

from opaque_ros.games import load_game
from opaque_ros.people.built_in import (
    BoundedMemoryBeliever,
    Copier,
    IncrementalBeliever,
    LikelihoodBeliever,
)
from opaque_ros.people.fitting.estimator import estimator_for
from opaque_ros.people.fitting.likelihood import PilotArrays
from opaque_ros.people.fitting.model_selection import compare_models, cross_validate
from tests.people.fitting.simulated_pilots import COPIER, TOWER, fit, simulated_pilot


@pytest.mark.parametrize("people", [COPIER, IncrementalBeliever(1.5, 0.2)])
def test_the_model_that_made_the_data_predicts_them_best(people):
    data = PilotArrays(simulated_pilot(TOWER, [people] * 4, 100))
    models = Copier, IncrementalBeliever, BoundedMemoryBeliever, LikelihoodBeliever
    losses = {model: cross_validate(estimator_for(model, data)).losses.mean() for model in models}
    assert min(losses, key=losses.get) is type(people)


def test_a_model_that_has_no_meaning_in_a_game_is_not_ranked():
    copier = Copier({"fetch": 0.3, "receive": 0.7}, 0.5, 0.5)
    result = compare_models(simulated_pilot(load_game("handover"), [copier] * 2, 2))
    ranked = {model.people.name for model in result.models}
    assert ranked == {"uniform", "copier", "likelihood-believer", "rational"}


@pytest.mark.parametrize("model", [Copier, IncrementalBeliever])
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
    assert held_out == pytest.approx(predicted_by(without_outlier), abs=1e-9)
    assert held_out != pytest.approx(predicted_by(with_outlier), abs=0.01)
