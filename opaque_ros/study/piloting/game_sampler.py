"""Samples the reward of a game quickly, as a power analysis needs millions of them.

The moves from each situation are listed once, on the first visit. After that, a move takes one
random number and a binary search.
"""

import bisect
import dataclasses
import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from opaque_ros.people.game_view import RecordedMove
from opaque_ros.people.model import Memory, People
from opaque_ros.people.simulation import SimulatedPerson
from opaque_ros.solver import Situation
from opaque_ros.trial.game_in_play import GameInPlay


@dataclass(slots=True)
class _Node:
    """A point in the game, for the robot and for the person.

    Attributes:
        moves: Each move's reward and next node, which is None if the game ends.
        cumulative: The cumulative probability after each move but the last.
    """

    situation: Situation
    person: SimulatedPerson
    moves: list[tuple[float, "_Node | None"]] = field(default_factory=list)
    cumulative: list[float] = field(default_factory=list)


class GameSampler:
    """Plays one simulated person with the robot of one experimental condition.

    A robot that acts at random draws its actions anew in each game.
    """

    def __init__(self, start: GameInPlay, people: People) -> None:
        self._start = start
        self._root = _Node(start.situation, SimulatedPerson.begin(people, start.table))
        self._nodes: dict[tuple[Situation, Memory], _Node] = {}

    def draw_reward(self, rng: random.Random) -> float:
        """Play one game, and return its total reward."""
        node: _Node | None = self._root
        total = 0.0
        while node:
            if not node.moves:
                self._expand(node)
            reward, node = node.moves[bisect.bisect(node.cumulative, rng.random())]
            total += reward
        return total

    def _expand(self, node: _Node) -> None:
        probabilities = []
        for probability, reward, next_node in self._list_moves(node):
            probabilities.append(probability)
            node.moves.append((reward, next_node))
        node.cumulative = list(itertools.accumulate(probabilities[:-1]))

    def _list_moves(self, node: _Node) -> Iterator[tuple[float, float, _Node | None]]:
        table, situation = self._start.table, node.situation
        robot_actions = self._robot_actions(situation)
        for human, human_probability in node.person.probabilities().items():
            if not human_probability:
                continue
            for robot in robot_actions:
                for successor in table.successors(situation, human, robot, self._start.robot_type):
                    probability = human_probability * successor.probability / len(robot_actions)
                    next_situation = successor.situation
                    if table.is_over(next_situation):
                        final_reward = table.game.final_reward(next_situation.state)
                        yield probability, successor.reward + final_reward, None
                    else:
                        move = RecordedMove(human, robot, (next_situation.state, successor.reward))
                        next_node = self._node(next_situation, node.person.after(move))
                        yield probability, successor.reward, next_node

    def _robot_actions(self, situation: Situation) -> Sequence[str]:
        """Return the robot's equally likely actions: one, unless it acts at random."""
        if self._start.robot_seed:
            return self._start.table.robot_can(situation, self._start.robot_type)
        return [dataclasses.replace(self._start, trail=(situation,)).proposed]

    def _node(self, situation: Situation, person: SimulatedPerson) -> _Node:
        return self._nodes.setdefault((situation, person.memory), _Node(situation, person))
