"""What a pilot cannot tell: parameters that it does not identify, and situations nobody met."""

import math

import numpy as np

from opaque_ros.games import State
from opaque_ros.people.built_in import Uniform
from opaque_ros.people.fitting.estimator import Estimator
from opaque_ros.people.fitting.likelihood import NUMERICAL_ERRORS, DataWeights
from opaque_ros.people.fitting.pilot import Pilot
from opaque_ros.people.game_view import GameView
from opaque_ros.people.model import People
from opaque_ros.people.parameters import SharesType
from opaque_ros.people.planning.memory_graph import MemoryGraph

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
