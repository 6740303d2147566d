"""The least and the most that a team earns in any game, over every way of breaking ties.

Every history of optimal play is followed forwards, and the ties are then decided backwards.
"""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from opaque_ros.solver import limits
from opaque_ros.solver.core.policy import RewardRange
from opaque_ros.solver.stochastic.backups import JointAction
from opaque_ros.solver.stochastic.policy import StochasticPolicy

_POSTERIOR_DIGITS = 12


class _InformationState(NamedTuple):
    """All that matters about the past: the node, and the true probability of each type."""

    node: int
    posterior: tuple[float, ...]


class _ActionOutcome(NamedTuple):
    """One way that a joint action can turn out."""

    probability: float
    reward: float
    history: _InformationState


_TiedActions: TypeAlias = dict[_InformationState, list[list[_ActionOutcome]]]
"""For each history at one step, the continuations of each of its optimal joint actions."""


def stochastic_tie_ranges(
    policy: StochasticPolicy, lengths: Sequence[int]
) -> dict[int, RewardRange]:
    """The range for a game of each length. Raises `TooLarge` past a size limit."""
    start = _InformationState(int(policy.starts[0]), policy.game.prior)
    layers = _follow_optimal_play(policy, start, lengths)
    lows = _extreme_rewards(policy, start, layers, min)
    highs = _extreme_rewards(policy, start, layers, max)
    return {steps: RewardRange(lows[steps], highs[steps]) for steps in lengths}


def _follow_optimal_play(
    policy: StochasticPolicy, start: _InformationState, lengths: Sequence[int]
) -> list[_TiedActions]:
    continuations = functools.cache(functools.partial(_continuations, policy))
    optimal_actions = functools.cache(lambda *where: list(policy.optimal_actions(*where)))
    layers = []
    histories: set[_InformationState] = set()
    trials = 0
    for steps_left in range(max(lengths), 0, -1):
        if steps_left in lengths:
            histories.add(start)
        layer: _TiedActions = {}
        next_histories: set[_InformationState] = set()
        for history in histories:
            if policy.graph.is_over[history.node]:
                continue
            actions = optimal_actions(steps_left, history.node)
            trials += len(actions)
            limits.TIED_HISTORIES.check(trials)
            layer[history] = [continuations(history, action) for action in actions]
            for outcomes in layer[history]:
                next_histories.update(outcome.history for outcome in outcomes)
        layers.append(layer)
        histories = next_histories
    return layers


def _extreme_rewards(
    policy: StochasticPolicy,
    start: _InformationState,
    layers: Sequence[_TiedActions],
    extreme: Callable[[Iterable[float]], float],
) -> dict[int, float]:
    """By steps left, the start's expected reward if every tie goes to the `extreme` action."""
    values: dict[_InformationState, float] = {}

    def value_of(history: _InformationState) -> float:
        """A history that has no value has ended."""
        return float(values.get(history, policy.graph.final_reward[history.node]))

    def q_value(outcomes: Sequence[_ActionOutcome]) -> float:
        return sum(weight * (reward + value_of(history)) for weight, reward, history in outcomes)

    extremes = {}
    for steps_left, layer in enumerate(reversed(layers), 1):
        values = {history: extreme(map(q_value, actions)) for history, actions in layer.items()}
        extremes[steps_left] = value_of(start)
    return extremes


def _continuations(
    policy: StochasticPolicy, history: _InformationState, action: JointAction
) -> list[_ActionOutcome]:
    """The outcomes of a joint action, merging those that look the same to the human."""
    type_count = len(history.posterior)
    joint_by_outcome: dict[tuple[int, int, float], list[float]] = {}
    for index in np.flatnonzero(history.posterior).tolist():
        step = policy.follow(np.array([history.node]), *action.as_arrays(), index)
        outcomes = zip(
            step.node.tolist(), step.probability.tolist(), step.reward.tolist(), strict=True
        )
        for node, probability, reward in outcomes:
            seen = action.robot[index], node, reward
            joint = joint_by_outcome.setdefault(seen, [0.0] * type_count)
            joint[index] += history.posterior[index] * probability

    continuations = []
    for (_, node, reward), joint in joint_by_outcome.items():
        if total := sum(joint):
            posterior = tuple(float(f"{part / total:.{_POSTERIOR_DIGITS}g}") for part in joint)
            continuations.append(_ActionOutcome(total, reward, _InformationState(node, posterior)))
    return continuations
