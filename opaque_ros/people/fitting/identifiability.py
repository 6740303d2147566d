"""What a pilot cannot tell: parameters that it does not identify, and situations that nobody
met.
"""

import numpy as np

from opaque_ros.games import State
from opaque_ros.people.built_in import Uniform
from opaque_ros.people.fitting.estimator import Estimator
from opaque_ros.people.fitting.likelihood import Tally
from opaque_ros.people.fitting.pilot import Pilot
from opaque_ros.people.game_view import GameView
from opaque_ros.people.model import People
from opaque_ros.people.parameters import SharesType
from opaque_ros.people.planning.memory_graph import MemoryGraph

_GRID = np.clip(np.linspace(0, 1, 21), 0.001, 0.999)
"""The values tried, as a parameter's first share."""
_ALIKE = 1.92
"""Half the 95% point of χ² with one degree of freedom: a likelihood-ratio test cannot tell closer
fits apart.
"""
_FLAT, _POINTS_OF_A_PLATEAU = 0.05, 3
_TOO_WIDE = 0.49
"""Half of the grid."""


def unidentified(
    estimator: Estimator, people: People, tally: Tally
) -> dict[str, tuple[float, float]]:
    """Each parameter that is not identified, with the least and the greatest value that fit alike.

    It is held at each value of a grid while the others are fitted again. It is not identified if
    that profile of the likelihood has a flat top, or if the values that fit alike span half of the
    grid.
    """
    found = {}
    for name, scale in estimator.scales.items():
        if isinstance(scale, SharesType):
            continue
        values = [scale.from_shares([share, 1 - share], ()) for share in _GRID.tolist()]
        fits = (estimator.fit(tally, {name: each}) for each in values)
        profile = np.array([estimator.likelihood.or_impossible(each, tally) for each in fits])
        shortfall = max(profile.max(), estimator.likelihood.of(people, tally)) - profile
        alike = np.flatnonzero(shortfall < _ALIKE)
        is_flat = (shortfall < _FLAT).sum() >= _POINTS_OF_A_PLATEAU
        if is_flat or (len(alike) and np.ptp(_GRID[alike]) >= _TOO_WIDE):
            found[name] = values[alike[0]], values[alike[-1]]
    return found


def unmet(pilot: Pilot) -> list[tuple[State, str]]:
    """Each state and last action of the robot in which the game can ask for a move, and nobody was
    asked.
    """
    graph = MemoryGraph(GameView(pilot.game), Uniform())
    reached, edges = np.arange(len(graph.nodes)) == 0, np.zeros(len(graph.moves), bool)
    for _ in range(pilot.game.steps - 1):
        edges = reached[graph.origin] & (graph.edge_count[graph.arrival] > 0)
        reached[graph.arrival[edges]] = True
    possible = dict.fromkeys(
        (graph.moves[edge].next_state, graph.moves[edge].robot) for edge in np.flatnonzero(edges)
    )
    return [situation for situation in possible if not pilot.coverage.has(*situation)]
