"""What a given robot expects with people, exactly, for many sets of their parameters at once."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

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

_ENDED = -1
_DRAWS_AT_ONCE = 64
_MOVES = Limit(3_000_000, "moves to follow a robot through", "reduce the steps or the states")


class Robot(Protocol):
    """A policy that keeps its own track of the game, which need not be what people remember."""

    @property
    def start(self) -> Hashable: ...

    def onward(
        self, left: int, tracks: Sequence[Any], robot_type: int
    ) -> Iterator[list[tuple[int, Hashable]]]:
        """For each track, the moves that can follow, as their places in `Views.moves` with the
        tracks after them.

        The track after a move that ends the game is None.
        """


class SolvedRobot:
    """An Eq. 4 policy or a baseline.

    It tracks the state, and the belief of the game's own human model.
    """

    def __init__(self, views: GameView, policy: SolvedPolicy[StateGraph]) -> None:
        self._views, self._policy, self._learning = views, policy, AugmentedDynamics(views.game)
        self._known: dict[Hashable, list[tuple[int, Hashable]]] = {}
        self.start = views.start, self._learning.first_belief

    def onward(
        self, left: int, tracks: Sequence[tuple[int, Belief]], robot_type: int
    ) -> Iterator[list[tuple[int, Hashable]]]:
        game, policy = self._views.game, self._policy
        states = [policy.graph.places[game.turns.states[place]] for place, _ in tracks]
        _, decided = policy.decide(left, policy.locate(states, [belief for _, belief in tracks]))
        for (place, belief), actions in zip(tracks, decided.T.tolist(), strict=True):
            case = (
                place,
                belief,
                tuple(game.robot_actions[action] for action in actions),
                robot_type,
            )
            if case not in self._known:
                self._known[case] = list(self._moves(*case))
            yield self._known[case]

    def _moves(
        self, place: int, belief: Belief, robot: tuple[str, ...], own: int
    ) -> Iterator[tuple[int, Hashable]]:
        goes_on = self._views.game.turns.goes_on
        for number, (move, branch) in enumerate(self._views.moves(place)):
            if move.robot == robot[own] and branch.chances[own]:
                learnt = self._learning.after(place, belief, robot, move.robot, branch)
                yield number, (branch.arrival, learnt) if goes_on[branch.arrival] else None


class PlannedRobot:
    """The best policy for some people. It tracks their node, even when it plays with others."""

    start = 0

    def __init__(self, policy: BestPolicy) -> None:
        self._policy = policy

    def onward(
        self, left: int, tracks: Sequence[int], robot_type: int
    ) -> Iterator[list[tuple[int, Hashable]]]:
        graph, actions = self._policy.graph, self._policy.actions(left)[robot_type]
        taken = ((actions[graph.origin] == graph.robot) & (graph.chance[robot_type] > 0)).tolist()
        arrivals, counts = graph.arrival.tolist(), graph.edge_count.tolist()
        for node in tracks:
            first = int(graph.first_edge[node])
            edges = (edge for edge in range(first, first + counts[node]) if taken[edge])
            yield [
                (edge - first, arrivals[edge] if counts[arrivals[edge]] else None) for edge in edges
            ]


class _Step(NamedTuple):
    """One step's moves, listed by where they begin.

    `after` is a place among the next step's beginnings.
    """

    counts: Indices
    move: Indices
    after: Indices


class Course:
    """All that one robot can do, for each type, in games of these `lengths`.

    The start is first in every step.
    """

    def __init__(self, robot: Robot, views: GameView, lengths: Sequence[int]) -> None:
        self._lengths, self._prior = lengths, views.game.prior
        self._steps = {
            own: self._unrolled(robot, own) for own in np.flatnonzero(self._prior).tolist()
        }

    def rewards(self, graph: MemoryGraph, chances: Mapping[bool, Floats]) -> Floats:
        """By [length, draw], from people's chances by whether the move is last, and by [node, human
        action, draw].
        """
        total = np.zeros((len(self._lengths), chances[True].shape[-1]))
        for own, steps in self._steps.items():
            value, at_start = np.zeros((1, total.shape[1])), {}
            for left, (counts, edges, after) in enumerate(reversed(self._joined(steps, graph)), 1):
                gain = graph.reward[edges] + graph.final_reward[graph.arrival[edges]] * (
                    after == _ENDED
                )
                chance = (
                    chances[left == 1][graph.origin[edges], graph.human[edges]]
                    * graph.chance[own, edges, None]
                )
                sums = np.add.reduceat(
                    chance * (gain[:, None] + value[after]), np.cumsum(counts) - counts
                )
                value = np.vstack(
                    [sums, np.zeros(total.shape[1])]
                )  # The last row is that of _ENDED.
                at_start[left] = value[0]
            total += self._prior[own] * np.array([at_start[steps] for steps in self._lengths])
        return total

    def _unrolled(self, robot: Robot, robot_type: int) -> list[_Step]:
        tracks, steps, size = [robot.start], [], 0
        for left in range(max(self._lengths), 0, -1):
            following = {robot.start: 0} if left - 1 in self._lengths else {}
            onward = list(robot.onward(left, tracks, robot_type))
            moves = [move for ways in onward for move, _ in ways]
            after = [
                _ENDED
                if track is None or left == 1
                else following.setdefault(track, len(following))
                for ways in onward
                for _, track in ways
            ]
            _MOVES.check(size := size + len(moves))
            steps.append(
                _Step(
                    np.array(list(map(len, onward)), int),
                    np.array(moves, int),
                    np.array(after, int),
                )
            )
            tracks = list(following)
        return steps

    def _joined(self, steps: Sequence[_Step], graph: MemoryGraph) -> list[_Step]:
        """The same steps between pairs of a track and a node of people's, with the graph's edges as
        the moves.
        """
        pairs, joined, size = np.zeros(1, int), [], 0
        for left, step in zip(range(len(steps), 0, -1), steps, strict=True):
            tracks, nodes = np.divmod(pairs, len(graph.nodes))
            counts = step.counts[tracks]
            _MOVES.check(size := size + int(counts.sum()))
            shifts = (np.cumsum(step.counts) - step.counts)[tracks] - (np.cumsum(counts) - counts)
            ways = np.arange(counts.sum()) + np.repeat(shifts, counts)
            edges = np.repeat(graph.first_edge[nodes], counts) + step.move[ways]
            goes_on, arrivals = (
                step.after[ways] != _ENDED,
                step.after[ways] * len(graph.nodes) + graph.arrival[edges],
            )
            pairs = np.union1d(arrivals[goes_on], np.zeros(int(left - 1 in self._lengths), int))
            joined.append(
                _Step(counts, edges, np.where(goes_on, np.searchsorted(pairs, arrivals), _ENDED))
            )
        return joined


def expected_rewards(
    views: GameView, courses: Mapping[str, Course], draws: Sequence[People]
) -> dict[str, Floats]:
    """Each robot's expected reward, by [length, draw]. Draws that remember alike share a graph."""
    alike = defaultdict(list)
    for place, people in enumerate(draws):
        alike[people.memory_key].append(place)
    parts, order = defaultdict(list), []
    for places in alike.values():
        graph = MemoryGraph(views, draws[places[0]])
        for begin in range(0, len(places), _DRAWS_AT_ONCE):
            block = places[begin : begin + _DRAWS_AT_ONCE]
            order += block
            chances = {
                is_last: np.dstack([graph.human_chances(draws[place], is_last) for place in block])
                for is_last in (False, True)
            }
            for name, course in courses.items():
                parts[name].append(course.rewards(graph, chances))
    return {name: np.hstack(own)[:, np.argsort(order)] for name, own in parts.items()}
