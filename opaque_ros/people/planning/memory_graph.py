"""Every pair of a game state and a person's memory that legal moves can reach, as arrays."""

import numpy as np

from opaque_ros.people.game_view import GameView, ObservedMove
from opaque_ros.people.model import Memory, People, checked_memory, move_probabilities
from opaque_ros.solver.core.arrays import Floats
from opaque_ros.solver.limits import Limit

_EDGE_LIMIT = Limit(
    500_000,
    "moves over all that people can remember",
    "reduce the steps or the states, or let the model remember less",
)


class MemoryGraph:
    """A graph whose nodes are (state, memory) pairs, and whose edges are moves with an outcome.

    The start is node 0. A node's edges are consecutive, in the order of `GameView.moves`. A node
    has none if the game is over there, or it is reached only after the last step.

    Attributes:
        nodes: Each node's state index and memory.
        first_edge, edge_count, has_moves, final_reward: One entry per node.
        moves: Each edge as people see it.
        source, target: The nodes that each edge joins.
        human, robot: Each edge's actions, as indices in the game's lists of actions.
        reward: Each edge's reward.
        outcome_probability: The probability of the edge's outcome given its actions, as
            [robot type, edge]. It is 0 where the type cannot take that action.

    Raises:
        TooLarge: If there are more than 500,000 edges.
    """

    def __init__(self, view: GameView, people: People) -> None:
        game, tabulated = view.game, view.game.tabulated
        self.view = view
        start = view.start, checked_memory(people, people.first_memory(game))
        self.nodes: list[tuple[int, Memory]] = [start]
        self.moves: list[ObservedMove] = []
        node_indices = {start: 0}
        edge_counts: list[int] = []
        targets, probabilities = [], []
        for _ in range(game.steps):
            frontier = self.nodes[len(edge_counts) :]
            for state_index, memory in frontier:
                moves = view.moves(state_index) if tabulated.has_moves[state_index] else []
                _EDGE_LIMIT.check(len(self.moves) + len(moves))
                edge_counts.append(len(moves))
                for move, transition in moves:
                    next_memory = checked_memory(people, people.remember(memory, move))
                    node = transition.next_index, next_memory
                    if node not in node_indices:
                        node_indices[node] = len(self.nodes)
                        self.nodes.append(node)
                    self.moves.append(move)
                    targets.append(node_indices[node])
                    probabilities.append(transition.probabilities)

        unexpanded = len(self.nodes) - len(edge_counts)
        self.edge_count = np.array(edge_counts + [0] * unexpanded)
        self.has_moves = self.edge_count > 0
        self.first_edge = np.cumsum(self.edge_count) - self.edge_count
        state_indices = [state_index for state_index, _ in self.nodes]
        self.final_reward = tabulated.final_reward[state_indices].astype(np.float64)

        self._human_columns = {action: index for index, action in enumerate(game.human_actions)}
        robot_columns = {action: index for index, action in enumerate(game.robot_actions)}
        self.source = np.repeat(np.arange(len(self.nodes)), self.edge_count)
        self.target = np.array(targets)
        self.human = np.array([self._human_columns[move.human] for move in self.moves])
        self.robot = np.array([robot_columns[move.robot] for move in self.moves])
        self.reward = np.array([move.reward for move in self.moves], np.float64)
        self.outcome_probability = np.array(probabilities, np.float64).T

    def edges_of(self, node: int) -> range:
        """Return the edges that leave a node."""
        first = int(self.first_edge[node])
        return range(first, first + int(self.edge_count[node]))

    def human_probabilities(self, people: People, is_last: bool) -> Floats:
        """Return probabilities as [node, human action], for people with the graph's memory key."""
        table = np.zeros((len(self.nodes), len(self._human_columns)))
        for node in np.flatnonzero(self.has_moves).tolist():
            state_index, memory = self.nodes[node]
            choice = self.view.choice(state_index, is_last)
            columns = [self._human_columns[action] for action in choice.actions]
            table[node, columns] = move_probabilities(people, memory, choice)
        return table
