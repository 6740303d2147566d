"""Variation between participants: bootstrap resamples, and each participant's own parameters."""

import math

import numpy as np
from scipy import special

from opaque_ros.people.fitting.estimator import Estimator
from opaque_ros.people.model import People
from opaque_ros.people.population import MIN_PARTICIPANTS_FOR_INTERVALS
from opaque_ros.solver.core.arrays import Floats, Indices

RESAMPLES = 400
_UPPER_QUANTILE = 0.975

_MAX_INDIVIDUALS = 100
_MIN_INDIVIDUALS = 3
"""Reliability is a correlation across participants, which takes at least this many."""
_INDIVIDUAL_WEIGHT = 100.0
"""Makes the prior negligible, as it would pull every individual toward uniform probabilities."""
_POOLED_GAMES = 0.1
"""Everyone's play counts as this many games, for situations that a participant never met."""


def bootstrap_weights(participants: int, seed: int) -> Floats:
    """Return weights as [resample, participant]. Too few participants get no resamples.

    The ordinary bootstrap, which draws n of n, gives intervals that are too narrow in a small
    sample. So each resample draws fewer: as many as make a mean's interval as wide as Student's.
    """
    if participants < MIN_PARTICIPANTS_FOR_INTERVALS:
        return np.zeros((0, participants))
    widening = special.stdtrit(participants - 1, _UPPER_QUANTILE) / special.ndtri(_UPPER_QUANTILE)
    draws = round((participants - 1) / widening**2)
    uniform = np.full(participants, 1 / participants)
    counts = np.random.default_rng(seed).multinomial(draws, uniform, RESAMPLES)
    return np.asarray(counts * (participants / draws), np.float64)


def fit_individuals(estimator: Estimator, pooled: People) -> tuple[People, ...]:
    """Return each participant's parameters, shrunk toward `pooled` to their true spread.

    A participant's own fit differs from the pooled fit partly by sampling noise. The split-half
    reliability ρ, between their odd and even games, is the fraction of that variance which is
    real. Moving √ρ of the way from the pooled fit to their own leaves exactly that fraction.

    The result is empty if too few participants played twice to estimate ρ.
    """
    participants = _games_by_participant(estimator)
    if len(participants) < _MIN_INDIVIDUALS or not estimator.types:
        return ()
    whole = [_fit_games(estimator, games) for games in participants]
    odd = [_fit_games(estimator, games[::2]) for games in participants]
    even = [_fit_games(estimator, games[1::2]) for games in participants]

    parameters: list[dict[str, object]] = [{} for _ in participants]
    for name, parameter_type in estimator.types.items():
        reliability = _reliability(_shares(estimator, name, odd), _shares(estimator, name, even))
        centre = _shares(estimator, name, [pooled])
        shrunk = centre + math.sqrt(reliability) * (_shares(estimator, name, whole) - centre)
        for individual, shares in zip(parameters, shrunk.tolist(), strict=True):
            individual[name] = parameter_type.from_shares(shares, estimator.moves)
    return tuple(estimator.model(**individual) for individual in parameters)


def _games_by_participant(estimator: Estimator) -> list[Indices]:
    """Return the games of those who played twice or more, evenly thinned if they are many."""
    data = estimator.data
    everyone = [
        np.flatnonzero(data.game_participant == participant)
        for participant in range(len(data.pilot.participants))
    ]
    repeaters = [games for games in everyone if len(games) > 1]
    stride = max(math.ceil(len(repeaters) / _MAX_INDIVIDUALS), 1)
    return repeaters[::stride]


def _fit_games(estimator: Estimator, games: Indices) -> People:
    game_count = len(estimator.data.pilot.games)
    weights = np.full(game_count, _POOLED_GAMES / game_count)
    weights[games] += 1
    return estimator.fit(estimator.data.weights(_INDIVIDUAL_WEIGHT * weights))


def _shares(estimator: Estimator, parameter: str, fits: list[People]) -> Floats:
    """Return one parameter as [fit, share]."""
    to_shares = estimator.types[parameter].to_shares
    return np.array([to_shares(getattr(fit, parameter), estimator.moves) for fit in fits])


def _reliability(odd: Floats, even: Floats) -> float:
    """Return Guttman's split-half coefficient over all of a parameter's shares, at least 0."""
    total_variance = float((odd + even).var(axis=0).sum())
    if not total_variance:
        return 0.0
    error_variance = float((odd - even).var(axis=0).sum())
    return max(1 - error_variance / total_variance, 0.0)
