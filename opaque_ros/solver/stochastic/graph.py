"""Eq. 3 for any game, with one edge for each outcome of each move.

A node's edges are grouped into *cells*. A cell is a robot action, the set of types to which the
policy assigns it, and a human action. The set is a bit mask. It makes no difference to a human who
does not know the policy, so for that human there is only set 0.
"""

import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from opaque_ros.games.beliefs import BuiltInLearner, Learner, Observation
from opaque_ros.games.exploration import tabulate
from opaque_ros.games.game import Game
from opaque_ros.games.observer import Observer
from opaque_ros.games.states import State
from opaque_ros.games.tabulated import Turn
from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Floats, Indices, Mask, sorted_unique
from opaque_ros.solver.core.graph import StateGraph


class TransitionArrays:
    """A game's transitions as flat arrays, ordered by state and then by cell.

    Attributes:
        cell_shape: the cells of one state, as [robot action, set, human action].
        first: where each state's transitions begin, and where the last state's end.
        state, cell, next_state, reward: those of each transition.
        observation: each transition's index in `observations`.
        probability: by [type, transition]. It is 0 for a type outside the cell's set.
    """

    def __init__(self, game: Game, observer: Observer) -> None:
        self._game = game
        self._observer = observer
        self._knows_policy = observer.learner.knows_policy
        if self._knows_policy:
            limits.BAYESIAN_TYPES.check(len(game.types))
        set_count = 1 << len(game.types) if self._knows_policy else 1
        self.cell_shape = len(game.robot_actions), set_count, len(game.human_actions)
        self._check_size()

        self._observation_indices: dict[Observation, int] = {}
        rows: list[tuple[float, ...]] = []
        first = [0]
        for state_index, has_moves in enumerate(observer.tabulated.has_moves):
            if has_moves:
                rows += self._rows(state_index)
            first.append(len(rows))
        columns = np.array(rows, np.float64).reshape(len(rows), 4 + len(game.types)).T
        self.first = np.array(first)
        self.state = np.arange(len(first) - 1).repeat(np.diff(first))
        self.cell, self.next_state, self.observation = columns[:3].astype(np.intp)
        self.reward: Floats = columns[3].copy()
        self.probability: Floats = columns[4:].copy()
        self.observations = list(self._observation_indices)

    def _check_size(self) -> None:
        count = 0
        for turn in self._observer.tabulated.turns():
            for (_, robot), transitions in turn.transitions.items():
                count += len(transitions) * 2 ** len(self._type_bits(turn, robot))
            limits.TRANSITIONS.check(count)

    def _type_bits(self, turn: Turn, robot: str) -> list[int]:
        """The bits from which an action's sets are made: those of the types that can take it."""
        if not self._knows_policy:
            return []
        return [1 << index for index, legal in enumerate(turn.robot_actions) if robot in legal]

    def _rows(self, state_index: int) -> Iterator[tuple[float, ...]]:
        """One state's rows of (cell, next state, observation, reward, *probabilities)."""
        turn = self._observer.tabulated.turn(state_index)
        _, set_count, human_count = self.cell_shape
        for robot_index, robot in enumerate(self._game.robot_actions):
            for type_set in _subsets(self._type_bits(turn, robot)):
                assigned = tuple(
                    bool(type_set >> index & 1) or not self._knows_policy
                    for index in range(len(self._game.types))
                )
                for human_index, human in enumerate(self._game.human_actions):
                    cell = (robot_index * set_count + type_set) * human_count + human_index
                    for transition in turn.transitions.get((human, robot), ()):
                        seen = self._observer.observe(state_index, robot, transition, assigned)
                        next_state, reward, probabilities = transition
                        in_set = map(operator.mul, probabilities, assigned)
                        yield cell, next_state, self._index_of(seen), reward, *in_set

    def _index_of(self, observation: Observation) -> int:
        return self._observation_indices.setdefault(observation, len(self._observation_indices))


class StochasticGraph(StateGraph):
    """Any game's nodes. An edge is one transition from one node, and `successor` is by edge.

    Attributes:
        cell_count: the number of cells at each node.
        first_edge: where each node's edges begin, and where the last node's end.
        origin, transition, reward: each edge's node, index in `transitions`, and reward.
        slot: each edge's `node × cell_count + cell`, in ascending order.
    """

    def __init__(
        self,
        game: Game,
        learner: Learner,
        starts: Sequence[State],
        priors: Sequence[Sequence[float]],
    ) -> None:
        covers_starts = game.is_plain or list(starts) == [game.start]
        observer = Observer(
            game, learner, game.tabulated if covers_starts else tabulate(game, starts)
        )
        self.transitions = TransitionArrays(game, observer)
        self.cell_count = math.prod(self.transitions.cell_shape)
        self._updates: dict[int, int] = {}
        self._edge_count = 0
        super().__init__(game, observer, starts, priors)

        nodes_with_moves = self.node_count(1)
        self.origin, self.transition = self._transitions_from(self.state_index[:nodes_with_moves])
        self.first_edge = self.origin.searchsorted(np.arange(nodes_with_moves + 1))
        self.slot: Indices = self.origin * self.cell_count + self.transitions.cell[self.transition]
        self.reward: Floats = self.transitions.reward[self.transition]

    @cached_property
    def is_over(self) -> Mask:
        """For each node that play can reach with a step left, whether the game has ended there."""
        return np.asarray(np.diff(self.first_edge) == 0)

    @cached_property
    def probability(self) -> Floats:
        """By [type, edge]. Each move's are rescaled to sum to 1, as an error could decide a tie."""
        transitions = self.transitions
        slots = transitions.state * self.cell_count + transitions.cell
        move = sorted_unique(slots).searchsorted(slots)
        totals = np.array([np.bincount(move, row)[move] for row in transitions.probability])
        rescaled = transitions.probability / np.where(totals, totals, 1)
        return np.asarray(rescaled.take(self.transition, axis=1))

    def edges(self, nodes: Indices, cells: Indices) -> tuple[Indices, Indices]:
        """The edges of one cell at each node, as (index into `nodes`, edge)."""
        slots = nodes * self.cell_count + cells
        return _ranges(self.slot.searchsorted(slots), self.slot.searchsorted(slots, side="right"))

    def legal_human_actions(self, node: int) -> list[int]:
        slots = self.slot[self.first_edge[node] : self.first_edge[node + 1]]
        return sorted(set((slots % len(self.game.human_actions)).tolist()))

    @property
    def _move_rewards(self) -> Floats:
        return self.transitions.reward

    def _transitions_from(self, states: Indices) -> tuple[Indices, Indices]:
        return _ranges(self.transitions.first[states], self.transitions.first[states + 1])

    def _expand(
        self, beliefs: Indices, states: Indices, node_count: int
    ) -> tuple[Indices, Indices]:
        transitions = self.transitions
        type_count = len(self.type_actions)
        self._edge_count += int((transitions.first[states + 1] - transitions.first[states]).sum())
        limits.EDGES.check(self._edge_count * type_count)
        q_value_rows = 1 if self.learner.knows_policy else type_count
        limits.MOVES.check(node_count * self.cell_count * q_value_rows)

        # A case is a belief with an observation. Each distinct one is computed once.
        origin, transition = self._transitions_from(states)
        observation_count = len(transitions.observations)
        edge_cases = beliefs[origin] * observation_count + transitions.observation[transition]
        cases = sorted_unique(edge_cases)
        new_cases = [case for case in cases.tolist() if case not in self._updates]
        is_built_in = isinstance(self.learner, BuiltInLearner)
        limit = limits.UPDATES if is_built_in else limits.USER_MODEL_UPDATES
        limit.check(len(self._updates) + len(new_cases))
        for case in new_cases:
            belief, observation = divmod(case, observation_count)
            updated = self.observer.update(
                self.beliefs[belief], transitions.observations[observation]
            )
            self._updates[case] = self._index_of(updated)

        by_case = np.array([self._updates[case] for case in cases.tolist()], np.intp)
        return by_case[cases.searchsorted(edge_cases)], transitions.next_state[transition]


def _subsets(bits: Sequence[int]) -> list[int]:
    """Every bit mask that can be made from these bits, in ascending order."""
    return sorted(map(sum, itertools.product(*((0, bit) for bit in bits))))


def _ranges(begins: Indices, ends: Indices) -> tuple[Indices, Indices]:
    """Every index from each begin up to its end, as (which range, index)."""
    lengths = ends - begins
    which = np.arange(len(lengths)).repeat(lengths)
    return which, np.arange(len(which)) + (ends - lengths.cumsum())[which]
