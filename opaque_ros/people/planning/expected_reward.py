"""The exact expected reward of a given robot with given people, for many parameter sets at once.

A robot tracks the game in its own terms, which need not be what the people remember. So a robot is
first unrolled over its own states, then joined with the people's memory graph, and the product is
evaluated backward from the last step.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from opaque_ros.games.beliefs import Belief
from opaque_ros.people.game_view import GameView
from opaque_ros.people.model import People
from opaque_ros.people.planning.best_policy import BestPolicy
from opaque_ros.people.planning.memory_graph import MemoryGraph
from opaque_ros.solver.core.arrays import Floats, Indices
from opaque_ros.solver.core.graph import StateGraph
from opaque_ros.solver.core.policy import SolvedPolicy
from opaque_ros.solver.limits import Limit
from opaque_ros.solver.situations import AugmentedDynamics

_GAME_OVER = -1
_MODELS_PER_BATCH = 64
_MOVE_LIMIT = Limit(3_000_000, "moves to follow a robot through", "reduce the steps or the states")

_Moves: TypeAlias = list[tuple[int, Hashable]]
"""Each move's index in `GameView.moves`, and the robot's next state, or None if the game ends."""


class TrackingRobot(Protocol):
    """A robot policy with an internal state, by which it tracks the game."""

    @property
    def start(self) -> Hashable:
        """The internal state at the start of a game."""

    def moves(self, steps_left: int, states: Sequence[Any], robot_type: int) -> Iterator[_Moves]:
        """Yield the moves that are possible from each internal state, given the robot's action."""


class SolvedRobot:
    """The paper's opaque or transparent robot. It tracks the state and its own human's belief."""

    def __init__(self, view: GameView, policy: SolvedPolicy[StateGraph]) -> None:
        self._view = view
        self._policy = policy
        self._dynamics = AugmentedDynamics(view.game)
        self._cached_moves: dict[Hashable, _Moves] = {}
        self.start = view.start, self._dynamics.initial_belief

    def moves(
        self, steps_left: int, states: Sequence[tuple[int, Belief]], robot_type: int
    ) -> Iterator[_Moves]:
        state_indices = [state_index for state_index, _ in states]
        beliefs = [belief for _, belief in states]
        decisions = self._policy.decisions(steps_left, state_indices, beliefs)
        for (state_index, belief), decision in zip(states, decisions, strict=True):
            key = state_index, belief, decision.robot, robot_type
            if key not in self._cached_moves:
                self._cached_moves[key] = self._list_moves(*key)
            yield self._cached_moves[key]

    def _list_moves(
        self, state_index: int, belief: Belief, actions: tuple[str, ...], robot_type: int
    ) -> _Moves:
        moves: _Moves = []
        for index, (move, transition) in enumerate(self._view.moves(state_index)):
            if move.robot != actions[robot_type] or not transition.probabilities[robot_type]:
                continue
            next_belief = self._dynamics.next_belief(
                state_index, belief, actions, move.robot, transition
            )
            continues = self._view.game.tabulated.has_moves[transition.next_index]
            moves.append((index, (transition.next_index, next_belief) if continues else None))
        return moves


class PlannedRobot:
    """The best robot for some people. It tracks their memory, even when it plays with others."""

    start = 0

    def __init__(self, policy: BestPolicy) -> None:
        self._policy = policy

    def moves(self, steps_left: int, states: Sequence[int], robot_type: int) -> Iterator[_Moves]:
        graph = self._policy.graph
        is_chosen = self._policy.actions(steps_left)[robot_type, graph.source] == graph.robot
        is_possible = (is_chosen & (graph.outcome_probability[robot_type] > 0)).tolist()
        targets, continues = graph.target.tolist(), graph.has_moves[graph.target].tolist()
        for node in states:
            yield [
                (index, targets[edge] if continues[edge] else None)
                for index, edge in enumerate(graph.edges_of(node))
                if is_possible[edge]
            ]


class _Layer(NamedTuple):
    """The moves of one step, grouped by the state that they leave. The start is state 0.

    Attributes:
        counts: The number of moves from each state.
        move: Each move's index: in `GameView.moves` or, once joined, among the graph's edges.
        target: Each move's state in the next layer, or `_GAME_OVER`.
    """

    counts: Indices
    move: Indices
    target: Indices


class UnrolledRobot:
    """Everything that one robot can do, step by step, in games of the given `lengths`.

    Raises:
        TooLarge: If that is too many moves.
    """

    def __init__(self, robot: TrackingRobot, view: GameView, lengths: Sequence[int]) -> None:
        self._lengths = lengths
        self._prior = view.game.prior
        possible_types = np.flatnonzero(self._prior).tolist()
        self._layers = {
            robot_type: self._unroll(robot, robot_type) for robot_type in possible_types
        }

    def rewards(self, graph: MemoryGraph, human_probabilities: Mapping[bool, Floats]) -> Floats:
        """Return the expected reward as [length, model].

        Args:
            graph: What the people remember.
            human_probabilities: By whether the move is the last, as [node, human action, model].
        """
        model_count = human_probabilities[True].shape[-1]
        after_the_end = np.zeros((1, model_count))  # The last row, which `_GAME_OVER` indexes.
        total = np.zeros((len(self._lengths), model_count))
        for robot_type, layers in self._layers.items():
            values, start_values = after_the_end, {}
            for steps_left, layer in enumerate(reversed(self._join(layers, graph)), 1):
                edges = layer.move
                final_reward = graph.final_reward[graph.target[edges]]
                reward = graph.reward[edges] + final_reward * (layer.target == _GAME_OVER)
                human = human_probabilities[steps_left == 1][
                    graph.source[edges], graph.human[edges]
                ]
                probability = human * graph.outcome_probability[robot_type, edges, None]
                terms = probability * (reward[:, None] + values[layer.target])
                values = np.vstack([np.add.reduceat(terms, _offsets(layer.counts)), after_the_end])
                start_values[steps_left] = values[0]
            by_length = np.array([start_values[steps] for steps in self._lengths])
            total += self._prior[robot_type] * by_length
        return total

    def _unroll(self, robot: TrackingRobot, robot_type: int) -> list[_Layer]:
        states, layers, move_count = [robot.start], [], 0
        for steps_left in range(max(self._lengths), 0, -1):
            # A shorter game starts in the layer that has its number of steps left.
            next_states = {robot.start: 0} if steps_left - 1 in self._lengths else {}
            counts, indices, targets = [], [], []
            for moves in robot.moves(steps_left, states, robot_type):
                counts.append(len(moves))
                for index, next_state in moves:
                    indices.append(index)
                    if next_state is None or steps_left == 1:
                        targets.append(_GAME_OVER)
                    else:
                        targets.append(next_states.setdefault(next_state, len(next_states)))
            move_count += len(indices)
            _MOVE_LIMIT.check(move_count)
            layers.append(
                _Layer(np.array(counts, int), np.array(indices, int), np.array(targets, int))
            )
            states = list(next_states)
        return layers

    def _join(self, layers: Sequence[_Layer], graph: MemoryGraph) -> list[_Layer]:
        """Return the layers over pairs of a robot state and a node, each packed in one integer."""
        node_count = len(graph.nodes)
        pairs, joined, move_count = np.zeros(1, int), [], 0
        for steps_left, layer in zip(range(len(layers), 0, -1), layers, strict=True):
            robot_states, nodes = np.divmod(pairs, node_count)
            counts = layer.counts[robot_states]
            move_count += int(counts.sum())
            _MOVE_LIMIT.check(move_count)

            # Each pair has the moves of its robot state. `rows` finds them in the layer.
            shifts = _offsets(layer.counts)[robot_states] - _offsets(counts)
            rows = np.arange(counts.sum()) + np.repeat(shifts, counts)
            edges = np.repeat(graph.first_edge[nodes], counts) + layer.move[rows]
            continues = layer.target[rows] != _GAME_OVER
            next_pairs = layer.target[rows] * node_count + graph.target[edges]

            shorter_start = np.array([0] if steps_left - 1 in self._lengths else [], int)
            pairs = np.union1d(next_pairs[continues], shorter_start)
            targets = np.where(continues, np.searchsorted(pairs, next_pairs), _GAME_OVER)
            joined.append(_Layer(counts, edges, targets))
        return joined


def expected_rewards(
    view: GameView, robots: Mapping[str, UnrolledRobot], models: Sequence[People]
) -> dict[str, Floats]:
    """Return each robot's expected reward as [length, model].

    Models with the same memory key share one memory graph, and are evaluated in batches.
    """
    by_memory_key = defaultdict(list)
    for index, people in enumerate(models):
        by_memory_key[people.memory_key].append(index)
    batches, order = defaultdict(list), []
    for indices in by_memory_key.values():
        graph = MemoryGraph(view, models[indices[0]])
        for start in range(0, len(indices), _MODELS_PER_BATCH):
            batch = indices[start : start + _MODELS_PER_BATCH]
            order += batch
            probabilities = {}
            for is_last in (False, True):
                tables = [graph.human_probabilities(models[index], is_last) for index in batch]
                probabilities[is_last] = np.dstack(tables)
            for name, robot in robots.items():
                batches[name].append(robot.rewards(graph, probabilities))
    return {name: np.hstack(rewards)[:, np.argsort(order)] for name, rewards in batches.items()}


def _offsets(counts: Indices) -> Indices:
    """Return where each of some consecutive groups begins, given their sizes."""
    return np.cumsum(counts) - counts
