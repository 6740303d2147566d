"""Chooses the method for a game: the fastest exact one or, for a continuous game, the approximate.

An exact method supplies four things, and each has a function here: a graph, a policy, constrained
backups, and the range of rewards over ties.
"""

from collections.abc import Sequence

from opaque_ros.errors import InputError, TooLarge
from opaque_ros.games.beliefs import BuiltInLearner, Learner
from opaque_ros.games.continuous.game import ContinuousGame
from opaque_ros.games.game import Game
from opaque_ros.games.states import State
from opaque_ros.solver.continuous.policy import ContinuousPolicy, policy_on
from opaque_ros.solver.continuous.values import GridSpace
from opaque_ros.solver.core.constrained import ConstrainedBackups
from opaque_ros.solver.core.graph import StateGraph, StateSpace
from opaque_ros.solver.core.policy import AnyPolicy, Baseline, RewardRange
from opaque_ros.solver.deterministic.action_only import ActionOnlyPolicy
from opaque_ros.solver.deterministic.bayesian import BayesianPolicy, DeterministicConstrainedBackups
from opaque_ros.solver.deterministic.graph import DeterministicGraph
from opaque_ros.solver.deterministic.tie_range import deterministic_tie_ranges
from opaque_ros.solver.stochastic.backups import StochasticConstrainedBackups
from opaque_ros.solver.stochastic.graph import StochasticGraph
from opaque_ros.solver.stochastic.policy import StochasticPolicy
from opaque_ros.solver.stochastic.tie_range import stochastic_tie_ranges
from opaque_ros.solver.verdicts import round_reward


def solve_from_start(
    game: Game,
    transparent: bool = False,
    starts: Sequence[State] | None = None,
    priors: Sequence[Sequence[float]] | None = None,
) -> AnyPolicy:
    """Solve Eq. 4-6 from each of `starts` with each of `priors`; by default, the game's own.

    Raises:
        InputError: for a game whose solution would be meaningless, or that is too large.
    """
    game.check_meaningful()
    graph = build_graph(game, game.human.learner, starts, priors)
    return solve_graph(graph, Baseline.of(game) if transparent else None)


def build_graph(
    game: Game,
    learner: Learner,
    starts: Sequence[State] | None = None,
    priors: Sequence[Sequence[float]] | None = None,
) -> StateSpace:
    """Eq. 3: the augmented states that play can reach with this human model."""
    if isinstance(game, ContinuousGame):
        if starts or priors:
            raise InputError(
                "a continuous game has no list of starts to count; solve one with --start, "
                "or map its advice with `opaque sweep GAME --vary start[0]=LOW:HIGH`"
            )
        return GridSpace(game)
    starts = [game.start] if starts is None else starts
    priors = [[robot_type.prior for robot_type in game.robot_types]] if priors is None else priors
    # In a plain game, an outcome tells a built-in model nothing that the action did not.
    sees_only_actions = not (learner.sees_outcome or learner.knows_policy)
    if game.is_plain and (sees_only_actions or isinstance(learner, BuiltInLearner)):
        return DeterministicGraph(game, learner, starts, priors)
    return StochasticGraph(game, learner, starts, priors)


def solve_graph(graph: StateSpace, baseline: Baseline | None = None) -> AnyPolicy:
    """Eq. 4-6: the optimal policy, or that of a transparent `baseline`."""
    if isinstance(graph, GridSpace):
        return policy_on(graph, baseline)
    if isinstance(graph, StochasticGraph):
        return StochasticPolicy(graph, baseline)
    assert isinstance(graph, DeterministicGraph)
    if graph.learner.knows_policy:
        return BayesianPolicy(graph, baseline)
    return ActionOnlyPolicy(graph, baseline)


def constrained_backups(graph: StateSpace) -> ConstrainedBackups[StateGraph]:
    """The constrained backups of a graph that was built for a Bayesian human."""
    if isinstance(graph, StochasticGraph):
        return StochasticConstrainedBackups(graph)
    assert isinstance(graph, DeterministicGraph)
    return DeterministicConstrainedBackups(graph)


def tie_ranges(policy: AnyPolicy, lengths: Sequence[int]) -> dict[int, RewardRange]:
    """By length, what the policies that tie with this one really earn. Empty past a size limit.

    Eq. 4 weights the types by the human's belief. If that is not Bayesian, two joint actions can
    tie in Eq. 4 and still earn different amounts, so that the listed order decides the expected
    reward. The range does not depend on that order. A tie may be broken by anything seen so far.
    An approximate policy knows only what it earns itself.
    """
    try:
        if isinstance(policy, ContinuousPolicy):
            earned = {steps: policy.plan(steps).expected_reward for steps in lengths}
            ranges = {steps: RewardRange(reward, reward) for steps, reward in earned.items()}
        elif isinstance(policy, StochasticPolicy):
            ranges = stochastic_tie_ranges(policy, lengths)
        else:
            assert isinstance(policy, ActionOnlyPolicy)
            ranges = deterministic_tie_ranges(policy, lengths)
    except TooLarge:
        return {}
    return {steps: RewardRange(*map(round_reward, bounds)) for steps, bounds in ranges.items()}


def is_deterministic(graph: StateSpace) -> bool:
    """Whether a graph uses the fast method, so that a search can afford to solve it many times."""
    return isinstance(graph, DeterministicGraph)
