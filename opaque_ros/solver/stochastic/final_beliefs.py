"""Must all types leave the human with the same distribution of final beliefs? Can they?

Both questions are about a set of policies, and are decided exactly, in fractions. A policy picks
one `Effect` for each step and node, and all the types that get there share it.
"""

import functools
import itertools
import operator
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from opaque_ros.games.human_models import Bayesian
from opaque_ros.solver import limits
from opaque_ros.solver.core.graph import StateGraph
from opaque_ros.solver.stochastic.occupancy import (
    Effect,
    Occupancy,
    TypeAtNode,
    basis_of,
    is_pooled,
    split_by_node,
    subtract,
)

MEAN_TOLERANCE = 1e-9
"""Two means of a number from 0 to 1 that differ by more than this are really different."""

_RANDOM_POLICIES = 3


class _Reach(NamedTuple):
    """The final beliefs that a type can reach, as a bit mask, and their mean score's range."""

    beliefs: int
    low: float
    high: float


_ReachByPosition: TypeAlias = Mapping[TypeAtNode, _Reach]


class FinalBeliefDistributions:
    """The distributions of final beliefs that a set of policies allows.

    Both questions raise `TooLarge` past a limit on their trials.

    Args:
        type_count: the number of types that are compared.
        effects: the allowed effects, given the steps left, a node, and whether only pooled effects
            are needed.
        on_trials: is told of the work done.
    """

    def __init__(
        self,
        graph: StateGraph,
        type_count: int,
        effects: Callable[[int, int, bool], list[Effect]],
        on_trials: Callable[[int], None],
    ) -> None:
        self._graph = graph
        self._types = range(type_count)
        self._cached_effects = functools.cache(effects)
        self._on_trials = on_trials
        # A Bayesian human never forgets what has once told two types apart.
        self._never_forgets = isinstance(graph.learner, Bayesian)
        self._trials_at_start = 0
        self._total_trials = 0

    def always_equal(self, steps: int, start: int) -> bool:
        """Whether every policy gives every type the same distribution."""
        self._trials_at_start = 0
        if not self._can_split(steps, start):
            return True
        if self._never_forgets:
            return False
        reach = self._reach(steps, start)
        # If any policy tells the types apart then nearly all do, and sampling is faster than proof.
        for seed in range(_RANDOM_POLICIES):
            if not self._is_equal(self._play_random_policy(steps, start, reach, seed)):
                return False
        return all(map(self._is_equal, self._spanning_set(steps, start, reach)))

    def ever_equal(self, steps: int, start: int) -> bool:
        """Whether some policy gives every type the same distribution."""
        self._trials_at_start = 0
        if self._can_stay_pooled(steps, start):
            return True
        if self._never_forgets:
            return False
        return self._search_for_equal(steps, start, self._reach(steps, start))

    def _effects(self, steps_left: int, node: int, pooled: bool = False) -> list[Effect]:
        self._count_trials(1)
        return self._cached_effects(steps_left, node, pooled)

    def _count_trials(self, trials: int) -> None:
        self._on_trials(trials)
        self._trials_at_start += trials
        self._total_trials += trials
        limits.SEARCH_PER_START.check(self._trials_at_start)
        limits.SEARCH_OF_ALL_STARTS.check(self._total_trials)

    # Quick answers, from whether the types ever go different ways.

    def _can_split(self, steps: int, start: int) -> bool:
        nodes = {start}
        for steps_left in range(steps, 0, -1):
            effects = [effect for node in nodes for effect in self._effects(steps_left, node)]
            if not all(map(is_pooled, effects)):
                return True
            nodes = {next_node for effect in effects for next_node, _ in effect[0]}
        return False

    def _can_stay_pooled(self, steps: int, start: int) -> bool:
        # Forwards: for each node, the set of next nodes under each of its pooled effects.
        layers: list[dict[int, list[set[int]]]] = []
        nodes = {start}
        for steps_left in range(steps, 0, -1):
            layer = {}
            for node in nodes:
                effects = self._effects(steps_left, node, pooled=self._never_forgets)
                layer[node] = [set(dict(effect[0])) for effect in effects if is_pooled(effect)]
            layers.append(layer)
            nodes = set().union(*itertools.chain.from_iterable(layer.values()))
        # Backwards: keep the nodes that have an effect whose next nodes were all kept.
        for layer in reversed(layers):
            nodes = {node for node, options in layer.items() if any(map(nodes.issuperset, options))}
        return start in nodes

    # Bounds on where each type can end, followed alone.

    def _reach(self, steps: int, start: int) -> list[_ReachByPosition]:
        """Every position's reach, by steps left."""
        layers = []
        positions = set(self._initial_occupancy(start))
        for steps_left in range(steps, 0, -1):
            layer = {position: self._options(steps_left, position) for position in positions}
            layers.append(layer)
            positions = set().union(*itertools.chain.from_iterable(layer.values()))

        belief_index = self._graph.belief_index
        reach = {position: self._only(int(belief_index[position.target])) for position in positions}
        by_steps_left: list[_ReachByPosition] = [reach]
        for layer in reversed(layers):
            reach = {
                position: _union([_mixture(option, reach) for option in options])
                for position, options in layer.items()
            }
            by_steps_left.append(reach)
        return by_steps_left

    def _options(self, steps_left: int, position: TypeAtNode) -> list[dict[TypeAtNode, float]]:
        """The different distributions of next positions that one type can be given."""
        type_index, node, _ = position
        effects = self._effects(steps_left, node)
        return [
            {TypeAtNode(type_index, next_node): float(weight) for next_node, weight in distribution}
            for distribution in dict.fromkeys(effect[type_index] for effect in effects)
        ]

    def _only(self, belief_index: int) -> _Reach:
        """The reach of a type that is sure to end at one belief."""
        score = self._scores[belief_index]
        return _Reach(1 << belief_index, score, score)

    @cached_property
    def _scores(self) -> list[float]:
        """How capable each belief takes the robot to be. Equal distributions have equal means."""
        ranking = self._graph.game.ranking
        capability = [ranking.index(index) / len(ranking) for index in range(len(ranking))]
        probabilities = np.array([belief.probabilities for belief in self._graph.beliefs])
        scores: list[float] = (probabilities @ capability).tolist()
        return scores

    # Following all types together.

    def _initial_occupancy(self, start: int) -> Occupancy:
        return {TypeAtNode(type_index, start): Fraction(1) for type_index in self._types}

    def _advance(
        self, occupancy: Occupancy, policy: Mapping[int, Effect], next_reach: _ReachByPosition
    ) -> Occupancy:
        """Make one move. A type settles as soon as only one final belief is within its reach."""
        self._count_trials(len(occupancy))
        result: Occupancy = {}
        for position, mass in occupancy.items():
            if position.is_settled:
                result[position] = result.get(position, 0) + mass
                continue
            for node, probability in policy[position.target][position.type_index]:
                after = TypeAtNode(position.type_index, node)
                beliefs = next_reach[after].beliefs
                if beliefs.bit_count() == 1:
                    after = TypeAtNode(position.type_index, beliefs.bit_length() - 1, True)
                result[after] = result.get(after, 0) + mass * probability
        return {position: mass for position, mass in result.items() if mass}

    def _is_equal(self, occupancy: Occupancy) -> bool:
        """Whether every type has the same distribution."""
        return all(
            occupancy.get(position._replace(type_index=other)) == mass
            for position, mass in occupancy.items()
            for other in self._types
        )

    def _play_random_policy(
        self, steps: int, start: int, reach: Sequence[_ReachByPosition], seed: int
    ) -> Occupancy:
        rng = random.Random(seed)
        occupancy = self._initial_occupancy(start)
        for steps_left in range(steps, 0, -1):
            nodes = split_by_node(occupancy)
            policy = {node: rng.choice(self._effects(steps_left, node)) for node in nodes}
            occupancy = self._advance(occupancy, policy, reach[steps_left - 1])
        return occupancy

    def _spanning_set(
        self, steps: int, start: int, reach: Sequence[_ReachByPosition]
    ) -> list[Occupancy]:
        """Vectors with the same linear span as the final occupancies of all the policies.

        A step is linear in the occupancy, and each node's effect adds its own term. So it is enough
        to follow the first effect everywhere, and also what each other effect would change at its
        node alone.
        """
        vectors = [self._initial_occupancy(start)]
        for steps_left in range(steps, 0, -1):
            parts_by_node: dict[int, list[Occupancy]] = {}
            for vector in vectors:
                for node, part in split_by_node(vector).items():
                    parts_by_node.setdefault(node, []).append(part)
            next_reach = reach[steps_left - 1]
            first_effects = {node: self._effects(steps_left, node)[0] for node in parts_by_node}
            vectors = [self._advance(vector, first_effects, next_reach) for vector in vectors]
            for node, parts in parts_by_node.items():
                other_effects = self._effects(steps_left, node)[1:]
                for part, effect in itertools.product(basis_of(parts), other_effects):
                    changed = self._advance(part, {node: effect}, next_reach)
                    unchanged = self._advance(part, first_effects, next_reach)
                    vectors.append(subtract(changed, unchanged))
            distinct = {frozenset(vector.items()): vector for vector in vectors if vector}
            vectors = list(distinct.values())
        return vectors

    def _search_for_equal(self, steps: int, start: int, reach: Sequence[_ReachByPosition]) -> bool:
        """Depth first through the policies, pruning those in which the types cannot meet again."""
        stack = [self._next_occupancies(steps, self._initial_occupancy(start), reach)]
        visited = set()
        while stack:
            steps_left = steps - len(stack)
            occupancy = next(stack[-1], None)
            if occupancy is None:
                stack.pop()
                continue
            if not split_by_node(occupancy):
                if self._is_equal(occupancy):
                    return True
                continue
            key = steps_left, frozenset(occupancy.items())
            if key not in visited and self._may_become_equal(occupancy, reach[steps_left]):
                visited.add(key)
                stack.append(self._next_occupancies(steps_left, occupancy, reach))
        return False

    def _next_occupancies(
        self, steps_left: int, occupancy: Occupancy, reach: Sequence[_ReachByPosition]
    ) -> Iterator[Occupancy]:
        next_reach = reach[steps_left - 1]
        parts = split_by_node(occupancy)
        choices = []
        for node, part in parts.items():
            effect_by_result = {
                frozenset(self._advance(part, {node: effect}, next_reach).items()): effect
                for effect in self._effects(steps_left, node)
            }
            choices.append(effect_by_result.values())
        for effects in itertools.product(*choices):
            yield self._advance(occupancy, dict(zip(parts, effects, strict=True)), next_reach)

    def _may_become_equal(self, occupancy: Occupancy, reach: _ReachByPosition) -> bool:
        """Whether each position can reach a belief that all types can, and their scores overlap."""
        reach_here = {
            position: self._only(position.target) if position.is_settled else reach[position]
            for position in occupancy
        }
        distributions: list[dict[TypeAtNode, float]] = [{} for _ in self._types]
        for position, mass in occupancy.items():
            distributions[position.type_index][position] = float(mass)
        beliefs, lows, highs = zip(*(_mixture(d, reach_here) for d in distributions), strict=True)
        shared_beliefs = functools.reduce(operator.and_, beliefs)
        if min(highs) - max(lows) <= -MEAN_TOLERANCE:
            return False
        return all(reachable.beliefs & shared_beliefs for reachable in reach_here.values())


def _mixture(distribution: Mapping[TypeAtNode, float], reach: _ReachByPosition) -> _Reach:
    """The reach of a type that is at each position with some probability."""
    beliefs, low, high = 0, 0.0, 0.0
    for position, probability in distribution.items():
        beliefs |= reach[position].beliefs
        low += probability * reach[position].low
        high += probability * reach[position].high
    return _Reach(beliefs, low, high)


def _union(options: Iterable[_Reach]) -> _Reach:
    """The reach of a type that can be given any of these options."""
    beliefs, lows, highs = zip(*options, strict=True)
    return _Reach(functools.reduce(operator.or_, beliefs), min(lows), max(highs))
