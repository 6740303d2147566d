import numpy as np
import pytest

from opaque_ros.people.built_in import Copier, IncrementalBeliever
from opaque_ros.people.fitting.model_selection import cross_validate
from opaque_ros.people.fitting.pilot import GameReplayer, Pilot
from opaque_ros.people.fitting.uncertainty import unidentified_parameters, unobserved_situations
from opaque_ros.people.game_view import RecordedMove
from tests.people.fitting.simulated_pilots import TOWER, fit, simulated_pilot

RANDOM_MOVERS = [IncrementalBeliever(precision=0.0, rate=0.23)] * 6


def test_random_moves_do_not_identify_a_learning_rate():
    estimator, fitted = fit(IncrementalBeliever, simulated_pilot(TOWER, RANDOM_MOVERS, 8))
    assert "rate" in unidentified_parameters(estimator, fitted)


def test_belief_probes_identify_the_rate_that_moves_cannot():
    pilot = simulated_pilot(TOWER, RANDOM_MOVERS, 8, probe_noise=0.05)
    estimator, fitted = fit(IncrementalBeliever, pilot)
    assert unidentified_parameters(estimator, fitted) == {}
    assert fitted.rate == pytest.approx(0.23, abs=0.011)
    assert np.sqrt(cross_validate(estimator).probe_errors.mean()) == pytest.approx(0.05, abs=0.01)


def test_what_nobody_met_is_reported_and_stays_at_the_prior():
    moves = [RecordedMove("red", "red")] * 3 + [RecordedMove("red", "blue")]
    replayer = GameReplayer(TOWER)
    pilot = Pilot("the pilot", TOWER, tuple(replayer.replay(name, moves) for name in "ab" * 5))
    estimator, fitted = fit(Copier, pilot)
    assert (fitted.after_match, fitted.after_miss) == (30.5 / 31, 0.5)
    assert list(unidentified_parameters(estimator, fitted)) == ["after_miss"]
    assert unobserved_situations(pilot) == [(None, "green"), (None, "blue"), (None, "yellow")]
