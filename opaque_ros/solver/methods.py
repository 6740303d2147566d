"""Choosing the quickest exact way to solve a game.

The general one is imported only when needed, for a quick start.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from opaque_ros.games import Bonus, Game, Learner, State
from opaque_ros.games.beliefs import Bayesian, BuiltInLearner
from opaque_ros.solver.core.graph import StateGraph
from opaque_ros.solver.core.policy import SolvedPolicy
from opaque_ros.solver.deterministic.action_only import ActionOnlyPolicy
from opaque_ros.solver.deterministic.bayesian import BayesianPolicy
from opaque_ros.solver.deterministic.graph import DeterministicGraph

if TYPE_CHECKING:
    from opaque_ros.solver.stochastic.graph import ChanceGraph


def find_policy(
    game: Game, starts: Sequence[State], priors: Sequence[Sequence[float]], transparent: bool
) -> SolvedPolicy[StateGraph]:
    """Solve Eq. 4-6 from each of `starts` with each of `priors`."""
    game.check_meaningful()
    return solve_graph(_graph(game, starts, priors, game.human.learner), transparent)


def solve_from_start(game: Game, transparent: bool) -> SolvedPolicy[StateGraph]:
    return find_policy(
        game, [game.start], [[robot_type.prior for robot_type in game.robot_types]], transparent
    )


def solve_graph(
    graph: StateGraph, transparent: bool, weight: float | None = None, bonus: Bonus | None = None
) -> SolvedPolicy[StateGraph]:
    """The Eq. 4 policy, or the transparent baseline with the game's own weight and bonus or with
    these.
    """
    if isinstance(graph, DeterministicGraph):
        method = BayesianPolicy if graph.observer.learner.knows_policy else ActionOnlyPolicy
        return method(graph, transparent, weight, bonus)
    from opaque_ros.solver.stochastic.policy import ChancePolicy

    return ChancePolicy(cast("ChanceGraph", graph), transparent, weight, bonus)


def bayesian_graph(game: Game) -> StateGraph:
    """The nodes that play reaches from the game's start with a Bayesian human in place of its
    own.
    """
    return _graph(
        game, [game.start], [[robot_type.prior for robot_type in game.robot_types]], Bayesian()
    )


def _graph(
    game: Game, starts: Sequence[State], priors: Sequence[Sequence[float]], learner: Learner
) -> StateGraph:
    """Without chance, an outcome teaches a built-in model nothing that the action did not."""
    needs_only_action = isinstance(learner, BuiltInLearner) or not (
        learner.sees_outcome or learner.knows_policy
    )
    if game.is_plain and needs_only_action:
        return DeterministicGraph(game, starts, priors, learner)
    from opaque_ros.solver.stochastic.graph import ChanceGraph

    return ChanceGraph(game, starts, priors, learner)
