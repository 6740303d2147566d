"""The least and the most that a team earns without chance, over every way of breaking ties.

Types that have acted alike share the human's next action, so values are kept by [set of types,
node], as they are for a Bayesian human. Only the optimal moves are allowed.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Indices, Mask, sorted_unique
from opaque_ros.solver.core.partitions import (
    comparisons_by_action,
    membership_matrix,
    partition_search,
)
from opaque_ros.solver.core.policy import RewardRange
from opaque_ros.solver.deterministic.action_only import ActionOnlyPolicy


class _OptimalLayer(NamedTuple):
    """The nodes that optimal play reaches at one step, and their `optimal_moves`."""

    nodes: Indices
    is_optimal: Mask


def deterministic_tie_ranges(
    policy: ActionOnlyPolicy, lengths: Sequence[int]
) -> dict[int, RewardRange]:
    """The range for a game of each length. Raises `TooLarge` past a size limit."""
    limits.BAYESIAN_TYPES.check(len(policy.game.types))
    layers, final_nodes = _follow_optimal_play(policy, lengths)
    lows = _extreme_rewards(policy, lengths, layers, final_nodes, sign=-1)
    highs = _extreme_rewards(policy, lengths, layers, final_nodes, sign=1)
    return {steps: RewardRange(lows[steps], highs[steps]) for steps in lengths}


def _follow_optimal_play(
    policy: ActionOnlyPolicy, lengths: Sequence[int]
) -> tuple[list[_OptimalLayer], Indices]:
    """A layer for each step from the first, and the nodes at which play ends."""
    graph = policy.graph
    possible_types = np.flatnonzero(policy.game.prior)
    per_node = len(policy.game.human_actions) * sum(comparisons_by_action(graph.type_actions))
    layers = []
    nodes = policy.starts
    comparisons = 0
    for steps_left in range(max(lengths), 0, -1):
        if steps_left in lengths:
            nodes = sorted_unique(np.append(nodes, policy.starts))
        limits.MOVES.check(len(nodes) * per_node)
        comparisons += len(nodes) * per_node
        limits.TIED_COMPARISONS.check(comparisons)
        is_optimal = policy.optimal_moves(steps_left, nodes)
        layers.append(_OptimalLayer(nodes, is_optimal))
        is_played = is_optimal[possible_types].any(axis=0)
        nodes = sorted_unique(graph.successor[..., nodes][is_played])
    return layers, nodes


def _extreme_rewards(
    policy: ActionOnlyPolicy,
    lengths: Sequence[int],
    layers: Sequence[_OptimalLayer],
    final_nodes: Indices,
    sign: int,
) -> dict[int, float]:
    """By length, the greatest expected reward if `sign` is 1, and the least if it is -1."""
    graph, prior = policy.graph, policy.game.prior
    membership = membership_matrix(len(prior))
    set_weight = sign * (membership @ prior)[:, None]
    full_set = sum(1 << index for index, probability in enumerate(prior) if probability)

    extremes = {}
    next_nodes = final_nodes
    values = set_weight * graph.final_reward[final_nodes]
    for steps_left, (nodes, is_optimal) in enumerate(reversed(layers), 1):
        # A move that is not optimal may leave the next layer. It gets any value, then is barred.
        columns = next_nodes.searchsorted(graph.successor[..., nodes])
        q_values = values.take(columns, axis=1, mode="clip")
        if graph.reward is not None:
            q_values += set_weight[..., None, None] * graph.reward[..., nodes]
        q_values[np.tensordot(membership, ~is_optimal, 1) > 0] = -np.inf
        values = partition_search(graph).values_by_human(q_values.swapaxes(0, 1)).max(axis=1)
        next_nodes = nodes
        if steps_left in lengths:
            start = nodes.searchsorted(policy.starts[0])
            extremes[steps_left] = sign * float(values[full_set, start])
    return extremes
