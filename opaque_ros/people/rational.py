"""The paper's rational human, with lapses: models of people who know the robot's policy.

No real participant knows the policy, so these are compared with the other models and used in
rehearsals, but a robot is never planned for them.
"""

import math
import random
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from opaque_ros.games import Game, Outcome
from opaque_ros.people.game_view import Choice, ObservedMove
from opaque_ros.people.model import People
from opaque_ros.people.parameters import Chance
from opaque_ros.solver import PolicyTable, Situation, solve


class TablePosition(NamedTuple):
    """The memory of someone who follows a policy table: the table and the present row."""

    table: PolicyTable
    situation: Situation


@dataclass(frozen=True)
class Rational(People):
    """Plays the table's human move or, with probability `lapse`, a uniformly random move."""

    lapse: Chance
    name = "rational"

    def moves_in_lapse(self, table: PolicyTable, choice: Choice) -> Sequence[str]:
        """Return the equally likely moves of someone who lapses."""
        return choice.actions

    def chances(self, memory: TablePosition, choice: Choice) -> Sequence[float]:
        weights = dict.fromkeys(choice.actions, 0.0)
        mistakes = self.moves_in_lapse(memory.table, choice)
        for move in mistakes:
            weights[move] = self.lapse / len(mistakes)
        weights[memory.table.human_action(memory.situation)] += 1 - self.lapse
        return list(weights.values())

    def draw_move(self, memory: TablePosition, choice: Choice, rng: random.Random) -> str:
        """Draw whether the person lapses, and only then which move they make."""
        if rng.random() >= self.lapse:
            return memory.table.human_action(memory.situation)
        mistakes = self.moves_in_lapse(memory.table, choice)
        return mistakes[0] if len(mistakes) == 1 else rng.choice(mistakes)

    def first_memory(self, game: Game) -> TablePosition:
        """Start at the top of the game's opaque table."""
        table = solve(game).table
        return TablePosition(table, table.start)

    def remember(self, memory: TablePosition, move: ObservedMove) -> TablePosition:
        table, situation = memory
        outcome = Outcome(math.nan, move.next_state, move.reward)
        return TablePosition(table, table.after(situation, move.human, move.robot, outcome))

    def belief(self, memory: TablePosition) -> Sequence[float]:
        return memory.situation.belief

    @property
    def memory_key(self) -> Hashable:
        return ()


@dataclass(frozen=True)
class Forgetful(Rational):
    """In a lapse, forgets what has happened and repeats the table's opening move, if legal."""

    name = "forgetful"

    def moves_in_lapse(self, table: PolicyTable, choice: Choice) -> Sequence[str]:
        opening = table.human_action(table.start)
        return [opening] if opening in choice.actions else choice.actions
