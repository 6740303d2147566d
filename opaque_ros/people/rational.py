"""The paper's rational human with lapses.

It knows the policy, so it is fitted for comparison and never planned for.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from opaque_ros.games import Game, Outcome
from opaque_ros.people.game_view import Choice, SeenMove
from opaque_ros.people.model import People
from opaque_ros.people.parameters import Chance
from opaque_ros.solver import PolicyTable, Situation, solve

_Place: TypeAlias = tuple[PolicyTable, Situation]


@dataclass(frozen=True)
class Rational(People):
    """Plays the opaque table's human move or, in a lapse, picks evenly among all."""

    lapse: Chance
    name = "rational"

    def chances(self, memory: _Place, choice: Choice) -> Sequence[float]:
        table, situation = memory
        intended, by_lapse = table.human_action(situation), self.lapse / len(choice.actions)
        return [by_lapse + (1 - self.lapse) * (action == intended) for action in choice.actions]

    def first_memory(self, game: Game) -> _Place:
        table = solve(game).table
        return table, table.start

    def remember(self, memory: _Place, move: SeenMove) -> _Place:
        table, situation = memory
        return table, table.after(
            situation, move.human, move.robot, Outcome(math.nan, move.next_state, move.reward)
        )

    def belief(self, memory: _Place) -> Sequence[float]:
        return memory[1].belief

    @property
    def memory_key(self) -> Hashable:
        return ()
