"""The least and the most that a team really earns, over every way of breaking Eq. 4's ties.

Eq. 4 weights the types by the human's belief. If that is not Bayesian, two joint actions can tie in
Eq. 4 and still earn different amounts, and the listed order then decides `expected_reward`. The
range does not depend on that order. A tie may be broken by anything that the human has seen so far.
"""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, cast

import numpy as np

from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Floats, Indices, Mask, sorted_unique
from opaque_ros.solver.core.graph import StateGraph
from opaque_ros.solver.core.partitions import Partitions, memberships, partitions_of
from opaque_ros.solver.core.policy import SolvedPolicy
from opaque_ros.solver.deterministic.action_only import ActionOnlyPolicy
from opaque_ros.solver.verdicts import round_reward

if TYPE_CHECKING:
    from opaque_ros.solver.stochastic.policy import ChancePolicy

_POSTERIOR_DIGITS = 12

_History: TypeAlias = tuple[int, tuple[float, ...]]
"""All that matters of what has been seen: the node, and the true chance of each type."""
_Way: TypeAlias = tuple[float, float, _History]
"""How a joint action can turn out: the chance, the reward and what has then been seen."""


class RewardRange(NamedTuple):
    """The least and the greatest expected reward."""

    low: float
    high: float


def reward_ranges(
    policy: SolvedPolicy[StateGraph], lengths: Sequence[int]
) -> dict[int, RewardRange] | None:
    """By length, the range over all the policies that tie with this one. None past a size limit."""
    try:
        if isinstance(policy, ActionOnlyPolicy):
            limits.BAYESIAN_TYPES.check(len(policy.game.types))
            lows, highs = _in_plain_game(policy, lengths)
        else:
            lows, highs = _with_chance(cast("ChancePolicy", policy), lengths)
    except limits.TooLarge:
        return None
    return {
        steps: RewardRange(round_reward(lows[steps]), round_reward(highs[steps]))
        for steps in lengths
    }


def _in_plain_game(policy: ActionOnlyPolicy, lengths: Sequence[int]) -> list[dict[int, float]]:
    """Types that have acted alike share the human's next action, so values are kept for each [set
    of types, node].
    """
    graph, start = policy.graph, policy.starts[0]
    layers, last_nodes = _optimal_layers(policy, lengths)
    members = memberships(len(graph.actions))
    mass = (members @ policy.game.prior)[:, None]
    everyone = sum(1 << place for place, chance in enumerate(policy.game.prior) if chance)
    bounds: list[dict[int, float]] = []
    for sign in (-1, 1):
        later_nodes, later = last_nodes, sign * mass * graph.final_reward[graph.state[last_nodes]]
        bounds.append({})
        for left, (nodes, is_optimal) in enumerate(reversed(layers), 1):
            # A move that is not optimal may lead out of the next layer. It is given any value, and
            # then closed.
            worth = later.take(
                later_nodes.searchsorted(graph.successor[..., nodes]), axis=1, mode="clip"
            )
            if graph.reward is not None:
                worth += sign * mass[..., None, None] * graph.reward[..., nodes]
            worth[np.tensordot(members, ~is_optimal, 1) > 0] = -np.inf
            later_nodes, later = (
                nodes,
                partitions_of(graph).values_by_human(worth.swapaxes(0, 1)).max(axis=1),
            )
            if left in lengths:
                bounds[-1][left] = sign * float(later[everyone, nodes.searchsorted(start)])
    return bounds


def _optimal_layers(
    policy: ActionOnlyPolicy, lengths: Sequence[int]
) -> tuple[list[tuple[Indices, Mask]], Indices]:
    """Step by step, the nodes that optimal play reaches with their optimal moves; and the nodes
    where it ends.
    """
    graph, counted = policy.graph, np.flatnonzero(policy.game.prior)
    comparisons_at_a_node = len(policy.game.human_actions) * sum(
        Partitions.comparisons(graph.actions)
    )
    layers, nodes, comparisons = [], policy.starts, 0
    for left in range(max(lengths), 0, -1):
        if left in lengths:
            nodes = sorted_unique(np.append(nodes, policy.starts))
        limits.MOVES.check(len(nodes) * comparisons_at_a_node)
        limits.TIED_COMPARISONS.check(
            comparisons := comparisons + len(nodes) * comparisons_at_a_node
        )
        is_optimal = policy.optimal_moves(left, nodes)
        layers.append((nodes, is_optimal))
        nodes = sorted_unique(graph.successor[..., nodes][is_optimal[counted].any(axis=0)])
    return layers, nodes


def _with_chance(policy: "ChancePolicy", lengths: Sequence[int]) -> list[dict[int, float]]:
    """Follow every history of optimal play forwards, and then choose among the ties backwards."""
    graph, start = policy.graph, (int(policy.starts[0]), policy.game.prior)
    joint_actions = functools.cache(lambda left, node: list(policy.optimal_actions(left, node)))
    ways = functools.cache(functools.partial(_ways, policy))
    layers: list[dict[_History, list[list[_Way]]]] = []
    histories: set[_History] = set()
    trials = 0
    for left in range(max(lengths), 0, -1):
        layers.append({})
        for history in histories | {start} if left in lengths else histories:
            if not graph.is_over[history[0]]:
                tied = joint_actions(left, history[0])
                limits.TIED_HISTORIES.check(trials := trials + len(tied))
                layers[-1][history] = [ways(history, *joint) for joint in tied]
        histories = {
            after for tied in layers[-1].values() for joint in tied for _, _, after in joint
        }

    final: Floats = graph.final_reward[graph.state]
    bounds: list[dict[int, float]] = []
    for extreme in (min, max):
        later: dict[_History, float] = {}
        bounds.append({})
        for left, layer in enumerate(reversed(layers), 1):
            later = {
                history: extreme(_mean(joint, later, final) for joint in tied)
                for history, tied in layer.items()
            }
            bounds[-1][left] = float(later.get(start, final[start[0]]))
    return bounds


def _mean(ways: Sequence[_Way], later: dict[_History, float], final: Floats) -> float:
    """The expected reward of one joint action. A history that has no `later` value has ended."""
    return float(
        sum(chance * (reward + later.get(after, final[after[0]])) for chance, reward, after in ways)
    )


def _ways(
    policy: "ChancePolicy", history: _History, human: int, robot: tuple[int, ...]
) -> list[_Way]:
    node, posterior = history
    move = np.array([node]), np.array([human], np.int8), np.array(robot, np.int8)[:, None]
    by_sight: dict[tuple[int, int, float], list[float]] = {}
    for place in np.flatnonzero(posterior).tolist():
        _, arrivals, chances, rewards = (each.tolist() for each in policy.follow(0, *move, place))
        for arrival, chance, reward in zip(arrivals, chances, rewards, strict=True):
            by_sight.setdefault((robot[place], arrival, reward), [0.0] * len(robot))[place] += (
                posterior[place] * chance
            )
    return [
        (
            sum(joint),
            reward,
            (arrival, tuple(float(f"{part / sum(joint):.{_POSTERIOR_DIGITS}g}") for part in joint)),
        )
        for (_, arrival, reward), joint in by_sight.items()
        if any(joint)
    ]
