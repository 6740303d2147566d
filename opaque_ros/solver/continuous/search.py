"""A beam search of the game's true states, which leaves out moves that the grid shows to be poor.

A move's *regret* is how much the grid expects the team to lose by playing up to it and through it.
A move is left out if its regret is more than the grid's error could explain, or if the step already
has enough states with less. Eq. 4 is then backed up twice, and each move that was left out counts
first for less than the grid's estimate and then for more. That bounds the optimum from both sides.
If the two bounds meet, the answer is exact.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from opaque_ros.games.continuous.grid import Numbers
from opaque_ros.games.states import State
from opaque_ros.solver.continuous.backups import Branch, BranchBackup
from opaque_ros.solver.continuous.values import MOVES_PER_BLOCK, GridValues, Successors
from opaque_ros.solver.core.arrays import Indices, least, split_into_blocks
from opaque_ros.solver.situations import Decision

_SAME_POINT = 1e-10
"""Points that are this close, as a fraction of the grid's extent, are one state."""
_HASH_FACTORS = np.array(
    [0x1E3779B97F4A7C15, 0x42B2AE3D27D4EB4F, 0x165667B19E3779F9, 0x27D4EB2F165667C5]
)
_LEFT_OUT = -1
_MAX_EXPONENT = 20


class Node(NamedTuple):
    """An augmented state with some `steps_left`. The `belief` is an index."""

    steps_left: int
    state: State
    belief: int


@dataclass
class _Block:
    """Some states of one step that share a belief. The lists have an array for each branch.

    Attributes:
        nodes: where they are among the step's states.
        terms: the grid's estimates, which at the last move are exact.
        immediate: the part of each term that the move itself earns.
        children: where each move's next state is among the next step's, or `_LEFT_OUT`.
    """

    belief: int
    backup: BranchBackup
    nodes: slice
    points: Numbers
    terms: list[Numbers]
    immediate: list[Numbers | None] = field(default_factory=list)
    children: list[Numbers] = field(default_factory=list)


class _Nodes(NamedTuple):
    """States, by [axis, node], with the belief and the regret at each."""

    points: Numbers
    beliefs: Indices
    regrets: Numbers


class BeamSearch:
    """The search from one `root`, keeping at most `width` states for each step.

    Attributes:
        estimate: the grid's value of the root, looking one move ahead.
        value: that of the best play found.
        lower, upper: the bounds on its true value.
        node_count: how many states were searched.
        steps_cut: how many steps come from the first one that ran out of room. 0 if none did.
        width_needed: about how wide a search would have had room, if the states kept multiplying.
    """

    def __init__(self, values: GridValues, root: Node, width: int) -> None:
        self.root = root
        steps, state, belief = root
        self._values = values
        self._bellman = values.bellman
        self._space = values.space
        self._steps = steps
        self._width = width
        grid = self._space.grid
        self._resolution = _SAME_POINT * np.subtract(grid.high, grid.low)[:, None]
        self.steps_cut = 0
        self.width_needed = 0.0

        # These are by steps left.
        self._blocks: dict[int, list[_Block]] = {}
        nodes = _Nodes(np.array(state)[:, None], np.array([belief]), np.zeros(1, np.float32))
        for steps_left in range(steps, 0, -1):
            nodes = self._expand(steps_left, nodes)
        self._lower = self._back_up(-1)
        self._upper = self._back_up(+1)

        # Moves are chosen by the lower bound, which favours play that was searched to its end. A
        # long game has none unless the human is Bayesian, since Eq. 4 branches at every move.
        self._margins_added, self._chosen = -1, self._lower
        if not self._bellman.beliefs.is_bayesian:
            unbiased = self._back_up(0)
            if unbiased[steps][0] - self._lower[steps][0] > values.typical_error(steps - 1):
                self._margins_added, self._chosen = 0, unbiased

        (first,) = self._blocks[steps]
        self.node_count = sum(map(len, self._lower))
        self.estimate = float(first.backup.value(first.terms)[0])
        self.value = float(self._chosen[steps][0])
        self.lower = float(self._lower[steps][0])
        self.upper = float(self._upper[steps][0])

    def decide(self, node: Node, tolerance: float) -> Decision:
        """Eq. 5 at a node that was searched."""
        block, index = self._find(node)
        assert block
        span = slice(index, index + 1)
        terms = self._terms(node.steps_left, block, self._chosen, self._margins_added, span)
        return self._bellman.decide(node.steps_left, node.belief, terms, tolerance)

    def value_at(self, node: Node) -> float:
        """A node's `value`. Minus infinity if the search left it out."""
        block, index = self._find(node)
        return float(self._chosen[node.steps_left][block.nodes][index]) if block else -np.inf

    def gap_at(self, node: Node) -> float:
        """How far apart the bounds on a node's value are. Infinity if the search left it out."""
        block, index = self._find(node)
        if block is None:
            return np.inf
        upper, lower = (bound[node.steps_left][block.nodes] for bound in (self._upper, self._lower))
        return float(upper[index] - lower[index])

    def final_beliefs(self, type_index: int, tolerance: float) -> set[int]:
        """The beliefs that a type can end at, under any policy that may be optimal."""
        reached = np.ones(1, bool)
        unsearched: set[int] = set()
        for steps_left in range(self._steps, 0, -1):
            unsearched = {
                next_belief
                for belief in unsearched
                for branch in self._bellman.backup(steps_left, belief).branches
                if type_index in branch.types
                for next_belief in branch.next_beliefs
            }
            next_reached = np.zeros(len(self._lower[steps_left - 1]), bool)
            for block in self._blocks[steps_left]:
                nodes = np.flatnonzero(reached[block.nodes])
                for branch, rows, children in self._candidate_moves(
                    steps_left, block, nodes, tolerance
                ):
                    if type_index in branch.types:
                        is_searched = children != _LEFT_OUT
                        next_reached[children[is_searched]] = True
                        unsearched.update(np.take(branch.next_beliefs, rows[~is_searched]).tolist())
            reached = next_reached
        return unsearched

    def _find(self, node: Node) -> tuple[_Block | None, int]:
        """A node's block, and its index there."""
        steps_left, state, belief = node
        for block in self._blocks[steps_left]:
            if block.belief == belief:
                offsets = np.abs(block.points - np.array(state)[:, None])
                is_same = (offsets <= 2 * self._resolution).all(axis=0)
                if is_same.any():
                    return block, int(is_same.argmax())
        return None, 0

    def _candidate_moves(
        self, steps_left: int, block: _Block, nodes: Indices, tolerance: float
    ) -> Iterator[tuple[Branch, Indices, Indices]]:
        """For each branch, the row and the child of every move from `nodes` that may be optimal."""
        if not len(nodes):
            return
        good_enough = self._lower[steps_left][block.nodes][nodes] - tolerance
        totals = block.backup.by_move(self._terms(steps_left, block, self._upper, +1, nodes))
        for index, branch in enumerate(block.backup.branches):
            rows, humans, columns = np.nonzero(totals[index] >= good_enough)
            if block.children:
                yield branch, rows, block.children[index][rows, humans, nodes[columns]]
            else:
                yield branch, rows, np.full(len(rows), _LEFT_OUT)

    # Expanding.

    def _expand(self, steps_left: int, nodes: _Nodes) -> _Nodes:
        """Add one step's blocks, and return the states to search at the next."""
        space = self._space
        next_values = self._values.at(steps_left - 1)
        most_regret = self._values.margin(steps_left - 1) + self._values.margin(self._steps - 1)
        blocks = self._blocks[steps_left] = []
        moves: list[Indices] = []
        candidates: list[_Nodes] = []
        for belief, span in _runs(nodes.beliefs, MOVES_PER_BLOCK // space.move_count):
            backup = self._bellman.backup(steps_left, belief)
            successors = Successors(space.game, space.grid, nodes.points[:, span], backup.actions)
            (terms,) = successors.terms([backup], next_values)
            blocks.append(_Block(belief, backup, span, nodes.points[:, span], terms))
            if next_values is None:
                continue
            blocks[-1].immediate = [successors.immediate(branch) for branch in backup.branches]
            totals = backup.by_move(terms)
            best = np.max([total.max(axis=(0, 1)) for total in totals], axis=0)
            for branch, total in zip(backup.branches, totals, strict=True):
                regrets = (best - total + nodes.regrets[span]).ravel()
                # Eq. 4 takes no account of what follows a type that the human has ruled out.
                kept = np.flatnonzero((regrets <= most_regret) & (branch.probability > 0))
                arrivals = successors.arrivals(branch).take(kept, axis=1)
                next_beliefs = np.take(branch.next_beliefs, kept // total[0].size)
                moves.append(kept)
                candidates.append(_Nodes(arrivals, next_beliefs, regrets[kept]))
        if next_values is None:
            return nodes

        merged = _Nodes(
            *(np.concatenate(parts, axis=-1) for parts in zip(*candidates, strict=True))
        )
        next_nodes, positions = self._select(steps_left, merged)
        by_branch = zip(moves, np.split(positions, np.cumsum(list(map(len, moves)))), strict=False)
        for block in blocks:
            for term, (kept, children) in zip(block.terms, by_branch, strict=False):
                block.children.append(np.full(term.shape, _LEFT_OUT, np.int32))
                block.children[-1].put(kept, children)
        return next_nodes

    def _select(self, steps_left: int, candidates: _Nodes) -> tuple[_Nodes, Indices]:
        """The distinct states with the least regret, by belief, and each candidate's place."""
        keys = candidates.beliefs.copy()
        origin = np.array(self._space.grid.low)[:, None]
        cells = np.rint((candidates.points - origin) / self._resolution).astype(np.int64)
        for coordinates, factor in zip(cells, _HASH_FACTORS, strict=False):
            keys += coordinates * factor
        order = keys.argsort()
        is_first = np.diff(keys[order], prepend=keys[order[0]] ^ 1) != 0
        firsts = np.flatnonzero(is_first)
        states = _Nodes(
            candidates.points.take(order[firsts], axis=1),
            candidates.beliefs[order[firsts]],
            np.minimum.reduceat(candidates.regrets[order], firsts),
        )

        chosen = np.arange(len(firsts))
        if len(chosen) > self._width:
            chosen = self._most_promising(steps_left - 1, states)
            if not self.steps_cut:
                self.steps_cut = steps_left - 1
                growth = len(firsts) / self._blocks[steps_left][-1].nodes.stop
                self.width_needed = len(firsts) * growth ** min(steps_left - 2, _MAX_EXPONENT)
        chosen = chosen[states.beliefs[chosen].argsort(kind="stable")]
        position_of_state = np.full(len(firsts), _LEFT_OUT)
        position_of_state[chosen] = np.arange(len(chosen))
        positions = np.empty_like(order)
        positions[order] = position_of_state[is_first.cumsum() - 1]
        return _Nodes(*(part[..., chosen] for part in states)), positions

    def _most_promising(self, steps_left: int, states: _Nodes) -> Indices:
        """The states with the least regret. Up to half the room goes to those that are proposed."""
        believed = [self._bellman.beliefs.believed(one) for one in range(states.beliefs.max() + 1)]
        proposed = []
        for types in dict.fromkeys(believed):
            nodes = np.flatnonzero(np.take([one == types for one in believed], states.beliefs))
            if len(nodes):
                points = states.points.take(nodes, axis=1)
                proposed += nodes[self._space.backward(types).propose(steps_left, points)].tolist()
        ranks = states.regrets.copy()
        ranks[proposed[: self._width // 2]] = -np.inf
        return least(ranks, self._width)

    # Backing up.

    def _back_up(self, margins: int) -> list[Numbers]:
        """The values by steps left, with `margins` margins added to each move left out."""
        values = [np.zeros(0)]
        for steps_left in range(1, self._steps + 1):
            blocks = [
                block.backup.value(self._terms(steps_left, block, values, margins, slice(None)))
                for block in self._blocks[steps_left]
            ]
            values.append(np.concatenate(blocks))
        return values

    def _terms(
        self,
        steps_left: int,
        block: _Block,
        values: list[Numbers],
        margins: int,
        nodes: slice | Indices,
    ) -> list[Numbers]:
        if not block.children:
            return [term[..., nodes] for term in block.terms]
        margin = margins * self._values.margin(steps_left - 1)
        terms = []
        for branch, estimate, immediate, children in zip(
            block.backup.branches, block.terms, block.immediate, block.children, strict=True
        ):
            term = branch.probability * values[steps_left - 1].take(children[..., nodes])
            if immediate is not None:
                term += np.broadcast_to(immediate, estimate.shape)[..., nodes]
            left_out = estimate[..., nodes] + branch.probability * margin
            terms.append(np.where(children[..., nodes] == _LEFT_OUT, left_out, term))
        return terms


def _runs(beliefs: Indices, longest: int) -> Iterator[tuple[int, slice]]:
    """Each run of equal `beliefs`, cut into spans of limited length."""
    starts = np.flatnonzero(np.diff(beliefs, prepend=-1)).tolist()
    for begin, end in zip(starts, [*starts[1:], len(beliefs)], strict=True):
        for span in split_into_blocks(end - begin, longest):
            yield int(beliefs[begin]), slice(begin + span.start, begin + span.stop)
