import dataclasses
import math

import numpy as np
import pytest

from opaque_ros.errors import InputError
from opaque_ros.games import Human, load_game
from opaque_ros.people import People, Positive, Shares
from opaque_ros.people.built_in import (
    BoundedMemoryBeliever,
    Copier,
    IncrementalBeliever,
    LikelihoodBeliever,
)
from opaque_ros.people.fitting.estimator import Estimator, estimator_for
from opaque_ros.people.fitting.identifiability import unidentified, unmet
from opaque_ros.people.fitting.likelihood import Evidence
from opaque_ros.people.fitting.model_selection import compare, held_out
from opaque_ros.people.fitting.pilot import Pilot, Recorded, Replayer
from opaque_ros.people.fitting.result import flat_parameters
from opaque_ros.people.fitting.variation import individuals, resampled_weights
from tests.people.simulating import simulated_pilot

TOWER = load_game("tower").replace(steps=4, human=Human("incremental", 0.5))
COPIER = Copier({"red": 0.5, "green": 0.1, "blue": 0.1, "yellow": 0.3}, 0.9, 0.6)


def fitted(model, pilot, make=estimator_for):
    evidence = Evidence(pilot)
    estimator, everyone = make(model, evidence), evidence.tally(np.ones(len(pilot.games)))
    return estimator, estimator.fit(everyone), everyone


@pytest.mark.parametrize(
    ("game", "people"),
    [
        (TOWER, COPIER),
        (TOWER, IncrementalBeliever(1.2, 0.15)),
        (TOWER, BoundedMemoryBeliever(0.7, 0.3)),
        (load_game("handover"), Copier({"fetch": 0.3, "receive": 0.7}, 0.5, 0.5)),
        (load_game("passing"), LikelihoodBeliever(0.05)),
    ],
)
def test_known_parameters_are_recovered(game, people):
    _, found, _ = fitted(type(people), simulated_pilot(game, [people] * 60, 20))
    assert flat_parameters(found) == pytest.approx(
        flat_parameters(people), rel=0.1, abs=0.04 * (game is TOWER)
    )


def test_the_model_that_made_the_data_predicts_them_best():
    models = Copier, IncrementalBeliever, BoundedMemoryBeliever, LikelihoodBeliever
    for people in (COPIER, IncrementalBeliever(1.5, 0.2)):
        evidence = Evidence(simulated_pilot(TOWER, [people] * 4, 100))
        assert min(
            models, key=lambda model: held_out(estimator_for(model, evidence)).losses.mean()
        ) is type(people)


def test_a_model_that_can_mean_nothing_in_a_game_is_not_ranked():
    pilot = simulated_pilot(
        load_game("handover"), [Copier({"fetch": 0.3, "receive": 0.7}, 0.5, 0.5)] * 2, 2
    )
    ranked = {fit.people.name for fit in compare(pilot).fits}
    assert ranked == {"uniform", "copier", "likelihood-believer", "rational"}


def test_counting_gives_what_the_optimiser_finds():
    pilot = simulated_pilot(TOWER, [COPIER] * 3, 4)
    counted, optimised = fitted(Copier, pilot)[1], fitted(Copier, pilot, Estimator)[1]
    assert flat_parameters(counted) == pytest.approx(flat_parameters(optimised), abs=1e-4)


@pytest.mark.parametrize("model", [Copier, IncrementalBeliever])
def test_no_held_out_participant_leaks_into_a_fit(model):
    """What is predicted of someone is what a pilot predicts that never had them."""
    pilot = simulated_pilot(
        TOWER, [IncrementalBeliever(3.0, 0.45)] + [IncrementalBeliever(1.0, 0.1)] * 3, 10, 0, 0.05
    )
    evidence = Evidence(pilot)
    estimator, theirs = (
        estimator_for(model, evidence),
        evidence.game_participant[evidence.move_game] == 0,
    )
    strangers = fitted(model, dataclasses.replace(pilot, games=pilot.games[10:]))[1]

    def predicted_by(people):
        return estimator.likelihood.predictions(people)[evidence.move_decision[theirs]]

    predictions = held_out(estimator).predictions[theirs]
    assert predictions == pytest.approx(predicted_by(strangers), abs=1e-9)
    assert predictions != pytest.approx(predicted_by(fitted(model, pilot)[1]), abs=0.01)


def test_probes_give_the_rate_that_moves_cannot():
    careless = IncrementalBeliever(0.0, 0.23)
    without = fitted(IncrementalBeliever, simulated_pilot(TOWER, [careless] * 6, 8))
    probed = fitted(
        IncrementalBeliever, simulated_pilot(TOWER, [careless] * 6, 8, probe_noise=0.05)
    )
    assert "rate" in unidentified(*without)
    assert unidentified(*probed) == {}
    assert probed[1].rate == pytest.approx(0.23, abs=0.011)
    assert np.sqrt(held_out(probed[0]).probe_errors.mean()) == pytest.approx(0.05, abs=0.01)


def test_what_nobody_met_is_named_and_stays_at_even_chances():
    replayer, moves = Replayer(TOWER), [Recorded("red", "red")] * 3 + [Recorded("red", "blue")]
    pilot = Pilot("the pilot", TOWER, tuple(replayer.played(name, moves) for name in "ab" * 5))
    estimator, people, everyone = fitted(Copier, pilot)
    assert (people.after_match, people.after_miss) == (30.5 / 31, 0.5)
    assert list(unidentified(estimator, people, everyone)) == ["after_miss"]
    assert unmet(pilot) == [(None, "green"), (None, "blue"), (None, "yellow")]


def test_individuals_differ_as_much_as_the_people_did_and_no_more():
    def spread(people):
        estimator, everyone, _ = fitted(Copier, simulated_pilot(TOWER, people, 8))
        return np.std([each.after_miss for each in individuals(estimator, everyone)])

    mixed = [dataclasses.replace(COPIER, after_miss=chance) for chance in (0.4, 0.8)] * 50
    assert spread(mixed) == pytest.approx(0.2, abs=0.03)
    assert spread([COPIER] * 100) < 0.06  # Luck alone spreads their own fits by 0.12.


def test_the_smallest_pilots_intervals_hold_the_truth_95_times_in_100():
    means = np.random.default_rng(0).normal(size=(4000, 10)) @ resampled_weights(10, seed=0).T / 10
    low, high = np.percentile(means, (2.5, 97.5), axis=1)
    assert np.mean((low <= 0) & (high >= 0)) == pytest.approx(0.95, abs=0.015)
    assert not resampled_weights(9, seed=0).size


def softmax_model(exp, offset):
    """Every offset gives the same chances, until the arithmetic fails."""

    @dataclasses.dataclass(frozen=True)
    class Softmax(People):
        precision: Positive
        liking: Shares

        def remember(self, memory, move):
            return move.robot

        def chances(self, memory, choice):
            return [
                self.liking[own] * exp(self.precision * ((own == memory) + offset))
                for own in choice.actions
            ]

    return Softmax


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("exp", "offset"), [(math.exp, 100), (np.exp, 100), (math.exp, -100)])
def test_a_model_that_overflows_far_from_its_best_fit_gets_that_fit(exp, offset):
    pilot = simulated_pilot(TOWER, [COPIER] * 3, 8)
    estimator, found, everyone = fitted(softmax_model(exp, offset), pilot)
    stable = fitted(softmax_model(math.exp, -1), pilot)[1]
    assert flat_parameters(found) == pytest.approx(flat_parameters(stable), abs=0.01)
    estimator.check_clear_of_overflow(found)
    assert unidentified(estimator, found, everyone) == {}


def test_a_model_that_overflows_before_its_best_fit_is_refused():
    estimator, found, _ = fitted(
        softmax_model(math.exp, 1000), simulated_pilot(TOWER, [COPIER] * 3, 8)
    )
    with pytest.raises(
        InputError, match=r"just past precision = 0\.7.*subtract the greatest reward"
    ):
        estimator.check_clear_of_overflow(found)
