"""Choosing the quickest exact way to solve a game. The general one is imported only when needed, for a quick start."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from opaque_ros.games import Game, Learner, State
from opaque_ros.games._learners import Bayesian, BuiltInLearner
from opaque_ros.solver import _limits
from opaque_ros.solver._bayesian import BayesianPolicy, bayesian_values
from opaque_ros.solver._graph import Graph, Nodes
from opaque_ros.solver._observed import ObservedPolicy
from opaque_ros.solver._partitions import partitions_effort
from opaque_ros.solver._policy import Policy
from opaque_ros.solver._verdicts import tidy

if TYPE_CHECKING:
    from opaque_ros.solver._chance_graph import ChanceGraph


def find_policy(
    game: Game, starts: Sequence[State], priors: Sequence[Sequence[float]], transparent: bool
) -> Policy[Nodes]:
    """Solve Eq. 4-6 from each of `starts` with each of `priors`."""
    return solve_graph(_graph(game, starts, priors, game.human.learner), transparent)


def from_its_start(game: Game, transparent: bool) -> Policy[Nodes]:
    return find_policy(game, [game.start], [[robot_type.prior for robot_type in game.robot_types]], transparent)


def solve_graph(graph: Nodes, transparent: bool, weight: float | None = None) -> Policy[Nodes]:
    if isinstance(graph, Graph):
        method = BayesianPolicy if graph.observer.learner.knows_policy else ObservedPolicy
        return method(graph, transparent, weight)
    from opaque_ros.solver._chance import ChancePolicy

    return ChancePolicy(cast("ChanceGraph", graph), transparent, weight)


def ceilings(optimal: Policy[Nodes], lengths: Sequence[int]) -> Sequence[float | None]:
    """The optimum with a Bayesian human at each length, which no team can beat. None past a size limit."""
    game = optimal.game
    if optimal.is_bayesian:
        return [tidy(float(optimal.value(steps)[0])) for steps in lengths]
    try:
        graph = _graph(game, [game.start], [[robot_type.prior for robot_type in game.robot_types]], Bayesian())
        _limits.CEILING.check(partitions_effort(graph, None))
        if isinstance(graph, Graph):
            values = bayesian_values(graph)
        else:
            values = list(map(solve_graph(graph, False).value, range(1, game.steps + 1)))
    except _limits.TooLarge:
        return [None] * len(lengths)
    return [tidy(float(values[steps - 1][0])) for steps in lengths]


def _graph(game: Game, starts: Sequence[State], priors: Sequence[Sequence[float]], learner: Learner) -> Nodes:
    """Without chance, an outcome teaches a built-in model nothing that the action did not."""
    needs_only_action = isinstance(learner, BuiltInLearner) or not (learner.sees_outcome or learner.knows_policy)
    if game.is_plain and needs_only_action:
        return Graph(game, starts, priors, learner)
    from opaque_ros.solver._chance_graph import ChanceGraph

    return ChanceGraph(game, starts, priors, learner)
