"""How far a fit can be trusted: variation between participants, and what a pilot cannot tell."""

import math

import numpy as np
from scipy import special

from opaque_ros.games import ContinuousGame, State
from opaque_ros.people.built_in import Uniform
from opaque_ros.people.fitting.estimator import Estimator
from opaque_ros.people.fitting.likelihood import NUMERICAL_ERRORS, DataWeights
from opaque_ros.people.fitting.pilot import Pilot
from opaque_ros.people.game_view import GameView
from opaque_ros.people.model import People, recentred
from opaque_ros.people.parameters import SharesType
from opaque_ros.people.planning.memory_graph import MemoryGraph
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
    whole = [_fit_games(estimator, games, pooled) for games in participants]
    odd = [_fit_games(estimator, games[::2], pooled) for games in participants]
    even = [_fit_games(estimator, games[1::2], pooled) for games in participants]

    parameters: list[dict[str, object]] = [{} for _ in participants]
    for name, parameter_type in estimator.types.items():
        reliability = _reliability(_shares(estimator, name, odd), _shares(estimator, name, even))
        centre = _shares(estimator, name, [pooled])
        shrunk = centre + math.sqrt(reliability) * (_shares(estimator, name, whole) - centre)
        for individual, shares in zip(parameters, shrunk.tolist(), strict=True):
            individual[name] = parameter_type.from_shares(shares, estimator.moves)
    return recentred([estimator.model(**individual) for individual in parameters], pooled)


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


def _fit_games(estimator: Estimator, games: Indices, pooled: People) -> People:
    game_count = len(estimator.data.pilot.games)
    weights = np.full(game_count, _POOLED_GAMES / game_count)
    weights[games] += 1
    shared = {name: getattr(pooled, name) for name in estimator.shared}
    return estimator.fit(estimator.data.weights(_INDIVIDUAL_WEIGHT * weights), shared)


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


_GRID = np.clip(np.linspace(0, 1, 21), 0.001, 0.999)
"""The values at which a parameter is profiled, as its first share."""
_LIKELIHOOD_RATIO_BOUND = 1.92
"""Half the 95% quantile of χ²(1). A likelihood-ratio test cannot separate closer fits."""
_PLATEAU_TOLERANCE = 0.05
_PLATEAU_POINTS = 3
_MAX_IDENTIFIED_WIDTH = 0.49
"""Half of the grid."""


def unidentified_parameters(estimator: Estimator, people: People) -> dict[str, tuple[float, float]]:
    """Return each unidentified parameter, with the range of its values that fit equally well.

    A parameter is unidentified if its profile likelihood has a flat top, or if its likelihood
    interval spans half of the grid. `people` is the fit to the whole pilot.
    """
    weights = estimator.data.weights()
    unidentified = {}
    for name, parameter_type in estimator.types.items():
        if isinstance(parameter_type, SharesType):
            continue
        values = [parameter_type.from_shares([share, 1 - share], ()) for share in _GRID.tolist()]
        profile = np.array([_profile_at(estimator, weights, name, value) for value in values])
        below_peak = max(profile.max(), estimator.log_likelihood(people, weights)) - profile
        plausible = np.flatnonzero(below_peak < _LIKELIHOOD_RATIO_BOUND)
        is_flat = (below_peak < _PLATEAU_TOLERANCE).sum() >= _PLATEAU_POINTS
        is_wide = len(plausible) > 0 and np.ptp(_GRID[plausible]) >= _MAX_IDENTIFIED_WIDTH
        if is_flat or is_wide:
            unidentified[name] = values[plausible[0]], values[plausible[-1]]
    return unidentified


def unobserved_situations(pilot: Pilot) -> list[tuple[State, str]]:
    """Return each state and last robot action after which a move is possible but was never seen."""
    if isinstance(pilot.game, ContinuousGame):
        return []
    graph = MemoryGraph(GameView(pilot.game), Uniform())
    is_reached = np.arange(len(graph.nodes)) == 0
    leads_to_choice = np.zeros(len(graph.moves), bool)
    for _ in range(pilot.game.steps - 1):
        leads_to_choice = is_reached[graph.source] & graph.has_moves[graph.target]
        is_reached[graph.target[leads_to_choice]] = True
    moves = [graph.moves[edge] for edge in np.flatnonzero(leads_to_choice)]
    possible = dict.fromkeys((move.next_state, move.robot) for move in moves)
    return [situation for situation in possible if not pilot.coverage.includes(*situation)]


def _profile_at(estimator: Estimator, weights: DataWeights, name: str, value: float) -> float:
    """Return the best log-likelihood with one parameter fixed, or -inf if the arithmetic fails."""
    people = estimator.fit(weights, {name: value})
    try:
        return estimator.log_likelihood(people, weights)
    except NUMERICAL_ERRORS:
        return -math.inf
