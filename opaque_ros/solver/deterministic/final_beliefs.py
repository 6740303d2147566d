"""Can two types leave the human with different beliefs? Can all leave the same one?

The rollouts of different types are coupled: where they share an augmented state, they share the
human's action. Following them together is exact but multiplies the states. So each type is first
followed alone, for the least and the greatest belief it can end at. That settles nearly every
start, and prunes the joint search for the rest.
"""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Indices, Mask

Option: TypeAlias = tuple[int, list[list[int]]]
"""A human action, and for each type the nodes that it may then move to."""
_Nodes: TypeAlias = tuple[int, ...]


class Endings:
    """The final beliefs that some set of moves allows: any human's under the one policy, or any
    optimal policy's.

    Args:
        options: the joint moves open with so many moves left, at one node.
        rank: a number for each node's belief, in any fixed order.
        types: how many there are.
        sizes: the number of nodes with 1, 2, … moves left. Give each to `bound`, in that order,
        before asking.
    """

    def __init__(
        self,
        options: Callable[[int, int], list[Option]],
        rank: Indices,
        types: int,
        sizes: list[int],
    ) -> None:
        self._options = functools.cache(options)
        self._types = range(types)
        self._dead_ends: set[tuple[bool, _Nodes, int, _Nodes]] = set()
        self._trials = 0
        # A node's two bounds lie side by side, the least with its bits flipped. So one look-up
        # fetches both, one maximum widens both, and zero stands for a closed move.
        high = rank.astype(np.min_scalar_type(rank.max()))
        self._pair, self._all_bits = np.dtype(f"u{2 * high.itemsize}"), np.iinfo(high.dtype).max
        last = np.broadcast_to(np.stack([~high, high], axis=1), (types, len(rank), 2))
        self._bounds: list[NDArray[Any]] = [
            last,
            *(np.empty((types, size, 2), last.dtype) for size in sizes),
        ]

    def bound(self, left: int, nodes: slice, moves: Iterable[tuple[Indices, Mask | None]]) -> None:
        """Take in each type's next nodes [move, node], and which of those moves are open (None for
        all).
        """
        for place, (arrivals, is_open) in enumerate(moves):
            later = self._bounds[left - 1][place]
            pairs = later.view(self._pair).take(arrivals, mode="wrap")
            if is_open is not None:
                pairs *= is_open
            np.maximum.reduce(
                pairs.view(later.dtype), out=self._bounds[left][place, nodes].reshape(-1)
            )

    def _range(self, left: int, nodes: Indices) -> tuple[NDArray[Any], NDArray[Any]]:
        """The least and the greatest ending, by [type, node]."""
        bounds = self._bounds[left].take(nodes, axis=1)
        return ~bounds[..., 0], bounds[..., 1]

    def _ends(self, left: int, robot_type: int, node: int) -> tuple[int, int]:
        """The same for one type at one node, as quickly as the search needs it."""
        bounds = self._bounds[left]
        return self._all_bits - bounds.item(robot_type, node, 0), bounds.item(robot_type, node, 1)

    def can_differ(self, left: int, starts: Indices) -> Mask:
        """For each start, whether two types can end at different beliefs."""
        low, high = self._range(left, starts)
        possible: Mask = low.min(axis=0) < high.max(axis=0)
        # If one type's ending is fixed, the human's moves are free to serve another's.
        for place in np.flatnonzero(possible & (low < high).all(axis=0)):
            possible[place] = self.differing_moves(left, int(starts[place])) is not None
        return possible

    def can_agree(self, left: int, starts: Indices) -> Mask:
        """For each start, whether every type can end at one belief."""
        low, high = self._range(left, starts)
        least, most = low.max(axis=0), high.min(axis=0)
        possible: Mask = least <= most
        # With one free type, the others' fixed ending need only be one that it is known to reach.
        sure = ((low < high).sum(axis=0) <= 1) & ((low == least) | (high == least)).all(axis=0)
        for place in np.flatnonzero(possible & ~sure):
            possible[place] = (
                self._search(True, tuple(self._types), left, int(starts[place])) is not None
            )
        return possible

    def differing_moves(self, left: int, start: int) -> dict[int, list[int]] | None:
        """Two types and the human's actions with each that end at different beliefs, if there are
        any.
        """
        for other in self._types[1:]:
            if path := self._search(False, (0, other), left, start):
                return {0: [humans[0] for humans in path], other: [humans[1] for humans in path]}
        return None

    def _search(self, agree: bool, types: _Nodes, steps: int, start: int) -> list[_Nodes] | None:
        """Depth first through the types' joint positions.

        Returns each step's human action with each type.
        """
        nodes = (start,) * len(types)
        trail: list[tuple[_Nodes, _Nodes, Iterator[tuple[_Nodes, _Nodes]]]] = []
        trail.append(((), nodes, self._joint_moves(agree, types, steps, nodes)))
        while trail:
            left = steps - len(trail)
            for humans, nodes in trail[-1][2]:
                self._trials += 1
                limits.SEARCH.check(self._trials)
                least, most, spread = self._window(types, left, nodes)
                if (least <= most if agree else spread) and (
                    agree,
                    types,
                    left,
                    nodes,
                ) not in self._dead_ends:
                    if not left:
                        return [*(step[0] for step in trail[1:]), humans]
                    trail.append((humans, nodes, self._joint_moves(agree, types, left, nodes)))
                    break
            else:
                self._dead_ends.add((agree, types, left + 1, trail.pop()[1]))
        return None

    def _window(self, types: _Nodes, left: int, nodes: _Nodes) -> tuple[int, int, bool]:
        """The range of endings that every type might share, and whether any two might differ."""
        lows, highs = zip(
            *(self._ends(left, *place) for place in zip(types, nodes, strict=True)), strict=True
        )
        return max(lows), min(highs), min(lows) < max(highs)

    def _joint_moves(
        self, agree: bool, types: _Nodes, left: int, nodes: _Nodes
    ) -> Iterator[tuple[_Nodes, _Nodes]]:
        least, most, _ = self._window(types, left, nodes)

        def useful(robot_type: int, node: int) -> bool:
            low, high = self._ends(left - 1, robot_type, node)
            return not agree or (low <= most and high >= least)

        groups = {
            node: [t for t, at in zip(types, nodes, strict=True) if at == node] for node in nodes
        }
        choices = [
            self._group_options(left, node, group, useful, agree) for node, group in groups.items()
        ]
        joint = itertools.product(*choices)
        # A human who does the same with both types is the easiest to describe, so that is tried
        # first.
        for options in (
            joint if agree else sorted(joint, key=lambda pair: pair[0][0] != pair[-1][0])
        ):
            moves = {t: (human, arrivals[t]) for human, arrivals in options for t in arrivals}
            humans = tuple(moves[t][0] for t in types)
            yield from (
                (humans, after) for after in itertools.product(*(moves[t][1] for t in types))
            )

    def _group_options(
        self,
        left: int,
        node: int,
        group: Sequence[int],
        useful: Callable[[int, int], bool],
        merge: bool,
    ) -> list[tuple[int, dict[int, _Nodes]]]:
        """The moves open to the types at one node.

        With `merge`, human actions of equal effect count once.
        """
        kept: dict[object, tuple[int, dict[int, _Nodes]]] = {}
        for human, arrivals in self._options(left, node):
            own = {
                t: tuple(after for after in dict.fromkeys(arrivals[t]) if useful(t, after))
                for t in group
            }
            if all(own.values()):
                kept.setdefault((None if merge else human, *own.values()), (human, own))
        return list(kept.values())
