import dataclasses

import numpy as np
import pytest

from opaque_ros.people.built_in import Copier
from opaque_ros.people.fitting.uncertainty import bootstrap_weights, fit_individuals
from tests.people.fitting.simulated_pilots import COPIER, TOWER, fit, simulated_pilot


def fitted_spread(participants):
    estimator, pooled = fit(Copier, simulated_pilot(TOWER, participants, 8))
    return np.std([individual.after_miss for individual in fit_individuals(estimator, pooled)])


def test_individuals_differ_as_much_as_the_participants_did():
    mixed = [dataclasses.replace(COPIER, after_miss=value) for value in (0.4, 0.8)] * 50
    assert fitted_spread(mixed) == pytest.approx(0.2, abs=0.03)


def test_sampling_noise_is_not_taken_for_individual_differences():
    assert fitted_spread([COPIER] * 100) < 0.06  # Their unshrunk fits spread by 0.12.


def test_intervals_from_ten_participants_cover_the_truth_95_times_in_100():
    samples = np.random.default_rng(0).normal(size=(4000, 10))
    means = samples @ bootstrap_weights(10, seed=0).T / 10
    low, high = np.percentile(means, (2.5, 97.5), axis=1)
    assert np.mean((low <= 0) & (high >= 0)) == pytest.approx(0.95, abs=0.015)


def test_nine_participants_are_not_resampled():
    assert not bootstrap_weights(9, seed=0).size
