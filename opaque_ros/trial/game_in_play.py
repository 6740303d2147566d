"""The one place where a game is played.

Bench, browser and rehearsal differ only in where the moves come from.
"""

import json
import math
import random
from collections.abc import Iterable
from dataclasses import dataclass

from opaque_ros.errors import choose
from opaque_ros.games import Outcome, state_from_plain, state_to_plain
from opaque_ros.solver import PolicyTable, Situation


@dataclass(frozen=True)
class Move:
    """One round or joint move.

    `entered` is the operator's reason, where their word replaced the camera's.

    Off plain games, `outcome` is how the move turned out: the JSON of the next state and the move's
    reward.
    """

    human: str
    robot: str
    gain: float
    takeover: bool = False
    entered: str = ""
    outcome: str = ""


@dataclass(frozen=True)
class GameInPlay:
    """A game so far. `trail` has the situation before each of `moves`, and then the present one.

    With a `script`, the robot takes those actions in place of the table's. With `luck`, it draws
    each of its actions from the legal ones by that seed.
    """

    table: PolicyTable
    robot_type: str
    script: tuple[str, ...]
    trail: tuple[Situation, ...]
    moves: tuple[Move, ...] = ()
    luck: str = ""

    @classmethod
    def begin(
        cls, table: PolicyTable, robot_type: str, script: tuple[str, ...] = (), luck: str = ""
    ) -> "GameInPlay":
        return cls(table, robot_type, script, (table.start,), luck=luck)

    @property
    def situation(self) -> Situation:
        return self.trail[-1]

    @property
    def over(self) -> bool:
        return self.table.is_over(self.situation)

    @property
    def human_actions(self) -> tuple[str, ...]:
        """What the person may do now."""
        return () if self.over else self.table.human_can(self.situation)

    @property
    def proposed(self) -> str:
        """The robot's next action (Eq. 6), which never depends on the person's."""
        if self.script:
            return self.script[self.situation.step]
        if self.luck:
            legal = self.table.robot_can(self.situation, self.robot_type)
            return legal[
                int(random.Random(f"{self.luck}/robot/{self.situation.step}").random() * len(legal))
            ]
        return self.table.robot_action(self.situation, self.robot_type)

    def after(self, human: str, robot: str, dice: random.Random | None = None) -> "GameInPlay":
        """The game once both have acted.

        The move turns out as the `dice` fall or, with none, in its likeliest way.

        Raises:
            InputError: for an action that the person does not have.
        """
        table, human = self.table, choose(human, self.human_actions, "move")
        if table.game.is_plain:
            return self._turning_out(human, robot, None)
        move = self.situation, human, robot, self.robot_type
        outcome = (
            table.draw(*move, dice)
            if dice
            else max(table.outcomes(*move), key=lambda each: each.chance)
        )
        return self._turning_out(human, robot, outcome)

    def replaying(self, moves: Iterable[Move]) -> "GameInPlay":
        """The game once these recorded moves have been made, and have turned out as they did."""
        game = self
        for move in moves:
            outcome = (
                Outcome(math.nan, *state_from_plain(json.loads(move.outcome)))
                if move.outcome
                else None
            )
            game = game._turning_out(move.human, move.robot, outcome)
        return game

    def rolled_out(self) -> "GameInPlay":
        """The game at its end, with a person who follows the table from here on."""
        game = self
        while not game.over:
            game = game.after(game.table.human_action(game.situation), game.proposed)
        return game

    def _turning_out(self, human: str, robot: str, outcome: Outcome | None) -> "GameInPlay":
        game, arrived = self.table.game, self.table.after(self.situation, human, robot, outcome)
        gain = outcome.reward if outcome else float(game.reward(self.situation.state, human, robot))
        logged = json.dumps([state_to_plain(outcome.state), outcome.reward]) if outcome else ""
        if self.table.is_over(arrived):
            gain += game.final_reward(arrived.state)
        moves = (*self.moves, Move(human, robot, gain, outcome=logged))
        return GameInPlay(
            self.table, self.robot_type, self.script, (*self.trail, arrived), moves, self.luck
        )
