"""The one place where a game is played. Bench, browser and rehearsal differ only in where the moves come from."""

from collections.abc import Iterable
from dataclasses import dataclass

from opaque_ros.errors import choose
from opaque_ros.solver import PolicyTable, Situation


@dataclass(frozen=True)
class Move:
    """One round or joint move. `entered` is the operator's reason, where their word replaced the camera's."""

    human: str
    robot: str
    gain: float
    takeover: bool = False
    entered: str = ""


@dataclass(frozen=True)
class GameInPlay:
    """A game so far. `trail` has the situation before each of `moves`, and then the present one.

    With a `script`, the robot takes those actions in place of the table's.
    """

    table: PolicyTable
    robot_type: str
    script: tuple[str, ...]
    trail: tuple[Situation, ...]
    moves: tuple[Move, ...] = ()

    @classmethod
    def begin(cls, table: PolicyTable, robot_type: str, script: tuple[str, ...] = ()) -> "GameInPlay":
        return cls(table, robot_type, script, (table.start,))

    @property
    def situation(self) -> Situation:
        return self.trail[-1]

    @property
    def over(self) -> bool:
        return self.situation.step == self.table.game.steps

    @property
    def human_actions(self) -> tuple[str, ...]:
        """What the person may do now."""
        return self.table.game.human_actions

    @property
    def proposed(self) -> str:
        """The robot's next action (Eq. 6), which never depends on the person's."""
        if self.script:
            return self.script[self.situation.step]
        return self.table.robot_action(self.situation, self.robot_type)

    def after(self, human: str, robot: str) -> "GameInPlay":
        """The game once both have acted. Raises `InputError` for an action that the person does not have."""
        game, human = self.table.game, choose(human, self.human_actions, "move")
        arrived = self.table.after(self.situation, human, robot)
        gain = float(game.reward(self.situation.state, human, robot))
        if arrived.step == game.steps:
            gain += game.final_reward(arrived.state)
        moves = (*self.moves, Move(human, robot, gain))
        return GameInPlay(self.table, self.robot_type, self.script, (*self.trail, arrived), moves)

    def replaying(self, moves: Iterable[Move]) -> "GameInPlay":
        """The game once these recorded moves have been made."""
        game = self
        for move in moves:
            game = game.after(move.human, move.robot)
        return game

    def rolled_out(self) -> "GameInPlay":
        """The game at its end, with a person who follows the table from here on."""
        game = self
        while not game.over:
            game = game.after(game.table.human_action(game.situation), game.proposed)
        return game
