"""Every state and memory that legal moves can lead people to, as arrays."""

from collections.abc import Sequence

import numpy as np

from opaque_ros.people.game_view import GameView, ObservedMove
from opaque_ros.people.model import Memory, People, checked_memory, move_probabilities
from opaque_ros.solver.core.arrays import Floats
from opaque_ros.solver.limits import Limit

_EDGES = Limit(
    500_000,
    "moves over all that people can remember",
    "reduce the steps or the states, or let the model remember less",
)


class MemoryGraph:
    """A node is a state with a memory, and the start is node 0.

    An edge is a move with one of its outcomes.

    A node's edges begin at its `first_edge`, and are in the order of `Views.moves`. It has none
    where the game is over or always out of steps.

    Attributes:
        nodes: each one's place of a state, and memory.
        moves: each edge as people see it.
        chance: each type's chance of the edge's outcome, by [type, edge]; 0 where the type cannot
        act so.
    """

    def __init__(self, views: GameView, people: People) -> None:
        game, turns = views.game, views.game.turns
        self.views = views
        self.nodes: list[tuple[int, Memory]] = [
            (views.start, checked_memory(people, people.first_memory(game)))
        ]
        self.moves: list[ObservedMove] = []
        numbers = {self.nodes[0]: 0}
        counts: list[int] = []
        arrivals, chances = [], []
        for _ in range(game.steps):
            for place, memory in self.nodes[len(counts) :]:
                ways = views.moves(place) if turns.goes_on[place] else []
                _EDGES.check(len(self.moves) + len(ways))
                counts.append(len(ways))
                for move, branch in ways:
                    node = branch.arrival, checked_memory(people, people.remember(memory, move))
                    if node not in numbers:
                        numbers[node] = len(self.nodes)
                        self.nodes.append(node)
                    self.moves.append(move)
                    arrivals.append(numbers[node])
                    chances.append(branch.chances)
        self._humans = {action: column for column, action in enumerate(game.human_actions)}
        robots = {action: column for column, action in enumerate(game.robot_actions)}
        self.edge_count = np.array(counts + [0] * (len(self.nodes) - len(counts)))
        self.first_edge = np.cumsum(self.edge_count) - self.edge_count
        self.origin = np.repeat(np.arange(len(self.nodes)), self.edge_count)
        self.arrival = np.array(arrivals)
        self.human = np.array([self._humans[move.human] for move in self.moves])
        self.robot = np.array([robots[move.robot] for move in self.moves])
        self.reward = np.array([move.reward for move in self.moves], np.float64)
        self.chance = np.array(chances, np.float64).T
        self.final_reward = turns.final_reward[[place for place, _ in self.nodes]].astype(
            np.float64
        )

    def human_chances(self, people: People, is_last: bool) -> Floats:
        """By [node, human action], for people who remember as this graph's do."""
        table = np.zeros((len(self.nodes), len(self._humans)))
        for node in np.flatnonzero(self.edge_count).tolist():
            place, memory = self.nodes[node]
            choice = self.views.choice(place, is_last)
            table[node, self._columns(choice.actions)] = move_probabilities(people, memory, choice)
        return table

    def _columns(self, actions: Sequence[str]) -> list[int]:
        return [self._humans[action] for action in actions]
