"""Steps a game through its policy table. This is the only place where a game is played.

The bench, the browser and a rehearsal differ only in where the moves come from.
"""

import functools
import json
import math
import random
from collections.abc import Iterable
from dataclasses import dataclass

from opaque_ros.errors import choose
from opaque_ros.games import Outcome
from opaque_ros.games.drawing.picture import picture_of
from opaque_ros.games.drawing.sketch import ENGLISH, Wording
from opaque_ros.games.states import state_from_plain, state_to_plain
from opaque_ros.solver import PolicyTable, Situation
from opaque_ros.trial.score import Round


@dataclass(frozen=True)
class Move:
    """One step of a game, in which both players act.

    Attributes:
        human: the person's action.
        robot: the robot's action.
        gain: the step's reward. The last step's includes the game's final reward.
        takeover: whether a supervisor chose the robot's action over the policy's.
        entered: the operator's reason, if they overruled the camera.
        outcome: unless the game is plain, the JSON of the next state and the step's reward.
    """

    human: str
    robot: str
    gain: float
    takeover: bool = False
    entered: str = ""
    outcome: str = ""


@dataclass(frozen=True)
class GameInPlay:
    """A game so far. It is immutable: each move gives a new one.

    Attributes:
        script: if given, the robot takes these actions in place of the table's.
        trail: the situation before each of `moves`, and then the present one.
        robot_seed: if given, the robot draws its actions at random from the legal ones.
    """

    table: PolicyTable
    robot_type: str
    script: tuple[str, ...]
    trail: tuple[Situation, ...]
    moves: tuple[Move, ...] = ()
    robot_seed: str = ""

    @classmethod
    def begin(
        cls, table: PolicyTable, robot_type: str, script: tuple[str, ...] = (), robot_seed: str = ""
    ) -> "GameInPlay":
        return cls(table, robot_type, script, trail=(table.start,), robot_seed=robot_seed)

    @property
    def situation(self) -> Situation:
        return self.trail[-1]

    @functools.cached_property
    def moves_hash(self) -> int:
        """It is kept, since a replay looks each round up several times."""
        return hash(self.moves)

    @property
    def over(self) -> bool:
        return self.table.is_over(self.situation)

    @property
    def human_moves(self) -> list[str]:
        """What the person has done so far."""
        return [move.human for move in self.moves]

    @property
    def gains(self) -> tuple[float, ...]:
        """The points of each move so far."""
        return tuple(move.gain for move in self.moves)

    @property
    def human_actions(self) -> tuple[str, ...]:
        """What the person may do now."""
        return () if self.over else self.table.human_can(self.situation)

    @property
    def proposed(self) -> str:
        """The robot's next action (Eq. 6), which never depends on the person's."""
        step = self.situation.step
        if self.script:
            return self.script[step]
        if self.robot_seed:
            legal = self.table.robot_can(self.situation, self.robot_type)
            # Of a generator's methods, only `random` gives the same on every Python version.
            rng = random.Random(f"{self.robot_seed}/robot/{step}")
            return legal[int(rng.random() * len(legal))]
        return self.table.robot_action(self.situation, self.robot_type)

    @property
    def rounds(self) -> tuple[Round, ...]:
        """Both players' moves so far."""
        return tuple(Round(move.human, move.robot) for move in self.moves)

    def after_rounds(self, rounds: Iterable[Round]) -> "GameInPlay":
        """The game once these have been played."""
        game = self
        for played in rounds:
            game = game.after(played.person, played.robot)
        return game

    def picture(self, wording: Wording = ENGLISH) -> str:
        """The game so far as a `data:` URI, or "" if it draws nothing."""
        return picture_of(self.table.game, [situation.state for situation in self.trail], wording)

    def after(self, human: str, robot: str, rng: random.Random | None = None) -> "GameInPlay":
        """The game once both have acted. The outcome is drawn with `rng`, or else the likeliest.

        Raises:
            InputError: for an action that the person does not have.
        """
        table = self.table
        human = choose(human, self.human_actions, "move")
        if table.game.is_plain:
            outcome = None
        elif rng:
            outcome = table.draw(self.situation, human, robot, self.robot_type, rng)
        else:
            outcomes = table.outcomes(self.situation, human, robot, self.robot_type)
            outcome = max(outcomes, key=lambda outcome: outcome.chance)
        return self._advance(human, robot, outcome)

    def replaying(self, moves: Iterable[Move]) -> "GameInPlay":
        """The game after these recorded moves, each with its recorded outcome."""
        game = self
        for move in moves:
            outcome = None
            if move.outcome:
                outcome = Outcome(math.nan, *state_from_plain(json.loads(move.outcome)))
            game = game._advance(move.human, move.robot, outcome)
        return game

    def rolled_out(self) -> "GameInPlay":
        """The game at its end, with a person who follows the table from here on."""
        game = self
        while not game.over:
            game = game.after(game.table.human_action(game.situation), game.proposed)
        return game

    def _advance(self, human: str, robot: str, outcome: Outcome | None) -> "GameInPlay":
        table, game = self.table, self.table.game
        following = table.after(self.situation, human, robot, outcome)
        recorded = json.dumps([state_to_plain(outcome.state), outcome.reward]) if outcome else ""
        is_over, gain = table.is_over(following), 0.0
        if not game.has_own_goals:
            state = self.situation.state
            gain = outcome.reward if outcome else float(game.reward(state, human, robot))
            if is_over:
                gain += game.final_reward(following.state)
        elif is_over:
            # A running score would give the goal away, so the last move earns it all.
            actions = [*((move.human, move.robot) for move in self.moves), (human, robot)]
            played = [(at.state, *move) for at, move in zip(self.trail, actions, strict=True)]
            gain = game.total_reward(played, self.robot_type)
        trail = (*self.trail, following)
        moves = (*self.moves, Move(human, robot, gain, outcome=recorded))
        return GameInPlay(table, self.robot_type, self.script, trail, moves, self.robot_seed)
