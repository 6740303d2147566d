"""Plays simulated games quickly, as a power analysis needs millions of them.

The game's side of each situation is worked out once, for everyone who comes to it. A person's side
is worked out once for each memory. After that, a move takes two random numbers and two searches.
"""

import bisect
import dataclasses
import functools
import itertools
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from opaque_ros.people.game_view import Choice, ObservedMove, RecordedMove
from opaque_ros.people.model import (
    Experience,
    Memory,
    People,
    checked_memory,
    move_probabilities,
    opening_memory,
)
from opaque_ros.people.simulation import view_of
from opaque_ros.solver import Situation
from opaque_ros.trial.game_in_play import GameInPlay


class Person:
    """A model of people that keeps its answers.

    Args:
        alike: Someone whose model has the same `memory_key`, and whose memories can be shared.
    """

    def __init__(self, people: People, alike: "Person | None" = None) -> None:
        self.people = people
        self.remember: Callable[[Memory, ObservedMove], Memory] = functools.cache(
            lambda memory, move: checked_memory(people, people.remember(memory, move))
        )
        if alike:
            self.remember = alike.remember
        self.thresholds = functools.cache(
            lambda memory, choice: _thresholds(move_probabilities(people, memory, choice))
        )


class _Branch(NamedTuple):
    """One way that a human action can turn out. `node` is None if the game then ends."""

    move: ObservedMove
    reward: float
    node: "_Node | None"


@dataclass(slots=True)
class _Node:
    """A situation. `branches` has the thresholds and results of each action tried, by index."""

    situation: Situation
    state_index: int
    choice: Choice
    branches: dict[int, tuple[list[float], list[_Branch]]] = field(default_factory=dict)


class GameSampler:
    """Plays people with the robot of one experimental condition.

    A robot that acts at random draws its actions anew in each game.
    """

    def __init__(self, start: GameInPlay) -> None:
        self._start = start
        self._view = view_of(start.table)
        self._nodes: dict[Situation, _Node] = {}
        self._root = self._node(start.situation, self._view.start)

    def play(
        self, person: Person, experience: Experience, rng: random.Random
    ) -> tuple[float, Experience]:
        """Play one game, and return its total reward and the person's experience after it."""
        memory = opening_memory(person.people, self._view.game, experience)
        node: _Node | None = self._root
        total, moves = 0.0, []
        while node:
            action = bisect.bisect(person.thresholds(memory, node.choice), rng.random())
            thresholds, branches = node.branches.get(action) or self._expand(node, action)
            move, reward, node = branches[bisect.bisect(thresholds, rng.random())]
            memory = person.remember(memory, move)
            total += reward
            moves.append(move)
        return total, person.people.learn(experience, moves)

    def _expand(self, node: _Node, action: int) -> tuple[list[float], list[_Branch]]:
        table, robot_type = self._start.table, self._start.robot_type
        human, robot_actions = (
            node.choice.actions[action],
            table.robot_can(node.situation, robot_type),
        )
        if not self._start.robot_seed:  # Otherwise they are all equally likely.
            robot_actions = (dataclasses.replace(self._start, trail=(node.situation,)).proposed,)
        probabilities, branches = [], []
        for robot in robot_actions:
            for chance, reward, after in table.successors(node.situation, human, robot, robot_type):
                outcome = None if table.game.is_plain else (after.state, reward)
                recorded = RecordedMove(human, robot, outcome)
                move, transition = self._view.find_move(node.state_index, recorded)
                probabilities.append(chance / len(robot_actions))
                if table.is_over(after):
                    final_reward = table.game.final_reward_of(after.state, robot_type)
                    branch = _Branch(move, reward + final_reward, None)
                else:
                    branch = _Branch(move, reward, self._node(after, transition.next_index))
                branches.append(branch)
        node.branches[action] = _thresholds(probabilities), branches
        return node.branches[action]

    def _node(self, situation: Situation, state_index: int) -> _Node:
        choice = self._view.choice(state_index, situation.step + 1 == self._view.game.steps)
        return self._nodes.setdefault(situation, _Node(situation, state_index, choice))


def _thresholds(probabilities: Sequence[float]) -> list[float]:
    """Return the cumulative probabilities, in which a random number's place is a draw."""
    return list(itertools.accumulate(probabilities[:-1]))
