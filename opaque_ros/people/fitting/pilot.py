"""A pilot study's games, replayed by the rules as their participants saw them."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from opaque_ros.errors import InputError, choose
from opaque_ros.games import ContinuousGame, Game
from opaque_ros.people.game_view import Choice, GameView, ObservedMove, RecordedMove
from opaque_ros.people.population import Coverage

_MAX_WARNINGS_QUOTED = 3


class StatedBelief(NamedTuple):
    """An answer to a belief probe: a probability for each robot type, after so many moves."""

    moves_before: int
    shares: tuple[float, ...]


@dataclass(frozen=True)
class PilotGame:
    """One participant's game. Each of `moves` answers the choice at the same index."""

    participant: str
    choices: tuple[Choice, ...]
    moves: tuple[ObservedMove, ...]
    reward: float
    probes: tuple[StatedBelief, ...] = ()
    task: str = ""

    @property
    def game(self) -> Game:
        """The game, at the length at which it was played."""
        return self.choices[0].game


class _Replay(NamedTuple):
    choices: tuple[Choice, ...]
    moves: tuple[ObservedMove, ...]
    reward: float


class GameReplayer:
    """Checks recorded games against a game's rules, at whatever length each was played."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self._views = {game.steps: GameView(game)}
        self._replay_once = functools.cache(self._replay_at_its_length)

    def replay(
        self,
        participant: str,
        moves: Sequence[RecordedMove],
        robot_type: str = "",
        probes: Sequence[StatedBelief] = (),
        task: str = "",
    ) -> PilotGame:
        """Return the game that these moves make.

        Raises:
            InputError: If the game, or the robot's type if given, does not allow the moves.
        """
        replay = self._replay_once(tuple(moves), robot_type)
        return PilotGame(participant, *replay, tuple(probes), task)

    def _replay_at_its_length(self, moves: tuple[RecordedMove, ...], robot_type: str) -> _Replay:
        type_index = None
        if robot_type:
            type_index = self.game.types.index(choose(robot_type, self.game.types, "robot type"))
        replay = self._replay(moves, type_index, max(self.game.steps, len(moves)))
        if len(moves) < self.game.steps and not self.game.over(replay.moves[-1].next_state):
            # The moves stop before the game is over, so it was played as a shorter game.
            return self._replay(moves, type_index, len(moves))
        return replay

    def _replay(self, moves: Sequence[RecordedMove], type_index: int | None, steps: int) -> _Replay:
        if steps not in self._views:
            self._views[steps] = GameView(self.game.replace(steps=steps))
        view = self._views[steps]
        state_index, choices, observed = view.start, [], []
        for number, recorded in enumerate(moves, 1):
            try:
                if not view.game.tabulated.has_moves[state_index]:
                    raise InputError("the game is already over")
                move, transition = view.find_move(state_index, recorded)
                if type_index is not None and not transition.probabilities[type_index]:
                    robot_type = self.game.types[type_index]
                    raise InputError(f"a {robot_type} robot cannot make the move {move.robot!r}")
            except InputError as error:
                raise InputError(
                    f"these moves are not the game's: in round {number}, {error}"
                ) from None
            choices.append(view.choice(state_index, number == steps))
            observed.append(move)
            state_index = transition.next_index
        final_reward = self.game.final_reward(observed[-1].next_state)
        reward = sum(move.reward for move in observed) + final_reward
        if self.game.has_own_goals and type_index is not None:
            played = [
                (choice.state, move.human, move.robot)
                for choice, move in zip(choices, observed, strict=True)
            ]
            reward = self.game.total_reward(played, self.game.types[type_index])
        return _Replay(tuple(choices), tuple(observed), reward)


@dataclass(frozen=True)
class Pilot:
    """All the games to fit, with each participant's in the order in which they were played.

    Attributes:
        source: Where the data came from, for messages.
        simulated: Whether the participants were simulated.
        warnings: What was left out or adjusted while the data were read.

    Raises:
        InputError: If there are fewer than two participants, or they never had a choice.
    """

    source: str
    game: Game
    games: tuple[PilotGame, ...]
    simulated: bool = False
    warnings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        choices = (choice for played in self.games for choice in played.choices)
        if self.games and all(len(choice.actions) == 1 for choice in choices):
            raise InputError(f"{self.source}: every move was forced, so there is no choice to fit")
        if len(self.participants) >= 2:
            return
        found = f"only one participant ({self.participants[0]})" if self.games else "no participant"
        message = (
            f"{self.source}: there is {found} with a game to fit; models are judged on "
            "participants who were held out of the fit, which takes at least two"
        )
        raise InputError("\n  ".join([message, *self.warnings[:_MAX_WARNINGS_QUOTED]]))

    @functools.cached_property
    def participants(self) -> tuple[str, ...]:
        """Their ids, sorted so that the order of a file's rows does not change the resamples."""
        return tuple(sorted({played.participant for played in self.games}, key=str.casefold))

    @property
    def has_repeats(self) -> bool:
        """Whether anyone played a task more than once."""
        return len({(played.participant, played.task) for played in self.games}) < len(self.games)

    @functools.cached_property
    def coverage(self) -> Coverage:
        """The situations in which some participant chose a move. A box has too many to list."""
        steps = max(played.game.steps for played in self.games)
        if isinstance(self.game, ContinuousGame):
            return Coverage(steps, {})
        moves_before_a_choice = {move for played in self.games for move in played.moves[:-1]}
        seen = defaultdict(set)
        for move in moves_before_a_choice:
            seen[Coverage.key(move.next_state)].add(move.robot)
        after = {
            state: tuple(action for action in self.game.robot_actions if action in seen[state])
            for state in sorted(seen)
        }
        return Coverage(steps, after)
