"""Can two types leave the human with different beliefs? Can all leave the same one?

The types' rollouts are coupled: where they share an augmented state, they share the human's action.
Following them together is exact, but multiplies the states. So each type is first followed alone,
to find the least and the greatest belief that it can end at. Those bounds settle nearly every
start, and prune the joint search for the rest.
"""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Indices, Mask
from opaque_ros.solver.core.graph import StateGraph

_ByType: TypeAlias = tuple[int, ...]
"""A node or a human action for each of the types that a search follows."""


class JointMove(NamedTuple):
    """A human action, and for each type the nodes that it may then move to."""

    human: int
    next_nodes: list[list[int]]


class _Goal(NamedTuple):
    """What a search looks for: that these `types` end at one belief, or that they do not."""

    types: tuple[int, ...]
    agree: bool


class _Option(NamedTuple):
    """A `JointMove` cut down to some types, and to the next nodes that could serve a goal."""

    human: int
    next_nodes: dict[int, tuple[int, ...]]


class _Frame(NamedTuple):
    """One step of the depth-first search: how it was reached, and the moves left to try."""

    human_actions: _ByType
    nodes: _ByType
    untried: Iterator[tuple[_ByType, _ByType]]


class FinalBeliefs:
    """The final beliefs that some set of policies allows.

    Call `bound` for every node, from one step left upwards, before asking anything.

    Args:
        belief_rank: each node's belief as its rank in any fixed order.
        allowed_moves: the moves that those policies can make, given the steps left and a node.
    """

    def __init__(
        self,
        graph: StateGraph,
        belief_rank: Indices,
        allowed_moves: Callable[[int, int], list[JointMove]],
    ) -> None:
        self._allowed_moves = functools.cache(allowed_moves)
        self._type_count = len(graph.type_actions)
        self._dead_ends: set[tuple[_Goal, int, _ByType]] = set()
        self._trials = 0

        # Bounds are by steps left and then [type, node, 2]. The lower has its bits flipped, so one
        # look-up fetches both, one maximum widens both, and zero stands for a forbidden move.
        rank = belief_rank.astype(np.min_scalar_type(belief_rank.max()))
        self._pair_dtype = np.dtype(f"u{2 * rank.itemsize}")
        self._all_bits = np.iinfo(rank.dtype).max
        final = np.broadcast_to(np.stack([~rank, rank], axis=1), (self._type_count, len(rank), 2))
        self._bounds: list[NDArray[Any]] = [final]
        for steps_left in range(1, graph.game.steps + 1):
            shape = self._type_count, graph.node_count(steps_left), 2
            self._bounds.append(np.empty(shape, rank.dtype))

    def bound(
        self, steps_left: int, nodes: slice, moves: Iterable[tuple[Indices, Mask | None]]
    ) -> None:
        """Compute the bounds at some nodes.

        Args:
            moves: for each type, its successors by [move, node] and a mask of the allowed moves,
                or None if all are allowed.
        """
        for type_index, (successors, is_allowed) in enumerate(moves):
            next_bounds = self._bounds[steps_left - 1][type_index]
            pairs = next_bounds.view(self._pair_dtype).take(successors, mode="wrap")
            if is_allowed is not None:
                pairs *= is_allowed
            bounds = self._bounds[steps_left][type_index, nodes]
            np.maximum.reduce(pairs.view(next_bounds.dtype), out=bounds.reshape(-1))

    def can_differ(self, steps: int, starts: Indices) -> Mask:
        """For each start, whether two types can end at different beliefs."""
        low, high = self._bounds_at(steps, starts)
        possible: Mask = low.min(axis=0) < high.max(axis=0)
        # If one type's final belief is fixed, the human is free to steer another away from it.
        needs_search = possible & (low < high).all(axis=0)
        for index in np.flatnonzero(needs_search):
            possible[index] = self.differing_actions(steps, int(starts[index])) is not None
        return possible

    def can_agree(self, steps: int, starts: Indices) -> Mask:
        """For each start, whether every type can end at the same belief."""
        low, high = self._bounds_at(steps, starts)
        shared_low = low.max(axis=0)
        possible: Mask = shared_low <= high.min(axis=0)
        # If at most one type has any freedom, it is enough that it is known to reach the others.
        at_most_one_is_free = (low < high).sum(axis=0) <= 1
        all_reach_it = ((low == shared_low) | (high == shared_low)).all(axis=0)
        goal = _Goal(tuple(range(self._type_count)), agree=True)
        for index in np.flatnonzero(possible & ~(at_most_one_is_free & all_reach_it)):
            possible[index] = self._search(goal, steps, int(starts[index])) is not None
        return possible

    def differing_actions(self, steps: int, start: int) -> dict[int, list[int]] | None:
        """Two types, and the human's actions with each, that end at different beliefs."""
        for other in range(1, self._type_count):
            if path := self._search(_Goal((0, other), agree=False), steps, start):
                with_first, with_other = zip(*path, strict=True)
                return {0: list(with_first), other: list(with_other)}
        return None

    def _bounds_at(self, steps_left: int, nodes: Indices) -> tuple[NDArray[Any], NDArray[Any]]:
        """The least and the greatest final belief, by [type, node]."""
        bounds = self._bounds[steps_left].take(nodes, axis=1)
        return ~bounds[..., 0], bounds[..., 1]

    def _bounds_of(self, steps_left: int, type_index: int, node: int) -> tuple[int, int]:
        """The same for one type at one node."""
        bounds = self._bounds[steps_left]
        return self._all_bits - bounds.item(type_index, node, 0), bounds.item(type_index, node, 1)

    def _joint_bounds(
        self, goal: _Goal, steps_left: int, nodes: _ByType
    ) -> tuple[_ByType, _ByType]:
        """The lower bounds and the upper bounds of the goal's types, each at its own node."""
        pairs = zip(goal.types, nodes, strict=True)
        lows, highs = zip(*(self._bounds_of(steps_left, *pair) for pair in pairs), strict=True)
        return lows, highs

    def _search(self, goal: _Goal, steps: int, start: int) -> list[_ByType] | None:
        """Depth first through the types' joint nodes. Returns the human's actions at each step."""
        nodes = (start,) * len(goal.types)
        stack = [_Frame((), nodes, self._joint_moves(goal, steps, nodes))]
        while stack:
            steps_left = steps - len(stack)
            move = next(stack[-1].untried, None)
            if move is None:
                self._dead_ends.add((goal, steps_left + 1, stack.pop().nodes))
                continue
            self._trials += 1
            limits.SEARCH.check(self._trials)
            human_actions, nodes = move
            if not self._may_reach(goal, steps_left, nodes):
                continue
            if steps_left == 0:
                return [*(frame.human_actions for frame in stack[1:]), human_actions]
            stack.append(_Frame(human_actions, nodes, self._joint_moves(goal, steps_left, nodes)))
        return None

    def _may_reach(self, goal: _Goal, steps_left: int, nodes: _ByType) -> bool:
        lows, highs = self._joint_bounds(goal, steps_left, nodes)
        is_within_bounds = max(lows) <= min(highs) if goal.agree else min(lows) < max(highs)
        return is_within_bounds and (goal, steps_left, nodes) not in self._dead_ends

    def _joint_moves(
        self, goal: _Goal, steps_left: int, nodes: _ByType
    ) -> Iterator[tuple[_ByType, _ByType]]:
        """Each way to move on: the human's action with each type, and each type's next node."""
        lows, highs = self._joint_bounds(goal, steps_left, nodes)
        shared_low, shared_high = max(lows), min(highs)

        def is_useful(type_index: int, node: int) -> bool:
            low, high = self._bounds_of(steps_left - 1, type_index, node)
            return not goal.agree or (low <= shared_high and high >= shared_low)

        types_by_node: dict[int, list[int]] = {}
        for type_index, node in zip(goal.types, nodes, strict=True):
            types_by_node.setdefault(node, []).append(type_index)
        options_by_node = [
            self._options(self._allowed_moves(steps_left, node), types, is_useful, goal.agree)
            for node, types in types_by_node.items()
        ]
        combinations: Iterable[tuple[_Option, ...]] = itertools.product(*options_by_node)
        if not goal.agree:
            # A human who does the same with both types is the easiest to describe, so goes first.
            combinations = sorted(combinations, key=lambda pair: pair[0].human != pair[-1].human)
        for options in combinations:
            option_of = {index: option for option in options for index in option.next_nodes}
            human_actions = tuple(option_of[index].human for index in goal.types)
            choices = [option_of[index].next_nodes[index] for index in goal.types]
            for next_nodes in itertools.product(*choices):
                yield human_actions, next_nodes

    @staticmethod
    def _options(
        moves: list[JointMove],
        types: list[int],
        is_useful: Callable[[int, int], bool],
        merge_equivalent: bool,
    ) -> list[_Option]:
        """The useful moves of the types at one node, optionally without repeats of equal effect."""
        options: dict[object, _Option] = {}
        for human, next_nodes in moves:
            useful = {
                index: tuple(
                    node for node in dict.fromkeys(next_nodes[index]) if is_useful(index, node)
                )
                for index in types
            }
            if all(useful.values()):
                key = None if merge_equivalent else human, *useful.values()
                options.setdefault(key, _Option(human, useful))
        return list(options.values())
