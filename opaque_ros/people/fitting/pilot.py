"""A pilot's games, replayed by the rules as their participants saw them."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from opaque_ros.errors import InputError, choose
from opaque_ros.games import Game, State
from opaque_ros.people.game_view import Choice, GameView, ObservedMove, RecordedMove
from opaque_ros.people.population import Coverage

_MOST_CAUSES = 3


class Recorded(NamedTuple):
    """A move as the data have it.

    `outcome` is the next state and the reward, where chance had a say.
    """

    human: str
    robot: str
    outcome: tuple[State, float] | None = None


class Probe(NamedTuple):
    """A stated belief in each type, after so many moves."""

    moves_before: int
    shares: tuple[float, ...]


@dataclass(frozen=True)
class PlayedGame:
    """Each of `moves` answers one of `choices`."""

    participant: str
    choices: tuple[Choice, ...]
    moves: tuple[ObservedMove, ...]
    reward: float
    probes: tuple[Probe, ...] = ()

    @property
    def game(self) -> Game:
        """At the length at which it was played."""
        return self.choices[0].game


class Replayer:
    """Follows recorded moves through a game, at whatever length each was played."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self._views = functools.cache(
            lambda steps: GameView(game if steps == game.steps else game.replace(steps=steps))
        )
        self._followed = functools.cache(self._follow)

    def played(
        self,
        participant: str,
        moves: Sequence[Recorded],
        robot_type: str = "",
        probes: Sequence[Probe] = (),
    ) -> PlayedGame:
        """Raises `InputError` for moves that are not the game's or, if one is given, not those of
        the robot's type.
        """
        return PlayedGame(participant, *self._followed(tuple(moves), robot_type), tuple(probes))

    def _follow(
        self, moves: tuple[Recorded, ...], robot_type: str
    ) -> tuple[tuple[Choice, ...], tuple[ObservedMove, ...], float]:
        """A game that stops before it is over was a shorter one."""
        own = (
            self.game.types.index(choose(robot_type, self.game.types, "robot type"))
            if robot_type
            else None
        )
        choices, seen = self._walk(self._views(max(self.game.steps, len(moves))), moves, own)
        if len(moves) < self.game.steps and not self.game.over(seen[-1].next_state):
            choices, seen = self._walk(self._views(len(moves)), moves, own)
        return (
            choices,
            seen,
            sum(move.reward for move in seen) + self.game.final_reward(seen[-1].next_state),
        )

    def _walk(
        self, views: GameView, moves: Sequence[Recorded], robot_type: int | None
    ) -> tuple[tuple[Choice, ...], tuple[ObservedMove, ...]]:
        place, choices, seen = views.start, [], []
        for number, recorded in enumerate(moves, 1):
            try:
                if not views.game.turns.goes_on[place]:
                    raise InputError("the game is over by then")
                move, branch = views.find_move(place, RecordedMove(*recorded))
                if robot_type is not None and not branch.chances[robot_type]:
                    raise InputError(
                        f"a {self.game.types[robot_type]} robot cannot make the move {move.robot!r}"
                    )
            except InputError as error:
                raise InputError(
                    f"these moves are not the game's: in round {number}, {error}"
                ) from None
            choices.append(views.choice(place, number == views.game.steps))
            seen.append(move)
            place = branch.arrival
        return tuple(choices), tuple(seen)


@dataclass(frozen=True)
class Pilot:
    """Raises `InputError`, naming `source`, for fewer than two participants.

    The `warnings` may say why.
    """

    source: str
    game: Game
    games: tuple[PlayedGame, ...]
    simulated: bool = False
    warnings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len(self.participants) < 2:
            found = (
                f"only one participant ({self.participants[0]})" if self.games else "no participant"
            )
            raise InputError(
                f"{self.source}: there is {found} with a game to fit; models are judged on "
                "participants who were held out of the fit, which takes at least two"
                + "".join(f"\n  {warning}" for warning in self.warnings[:_MOST_CAUSES])
            )

    @functools.cached_property
    def participants(self) -> tuple[str, ...]:
        """Sorted, so that the order of a file's rows changes no resample."""
        return tuple(sorted({each.participant for each in self.games}, key=str.casefold))

    @functools.cached_property
    def coverage(self) -> Coverage:
        after = defaultdict(set)
        for move in {move for each in self.games for move in each.moves[:-1]}:
            after[Coverage.key(move.next_state)].add(move.robot)
        listed = {
            state: tuple(filter(after[state].__contains__, self.game.robot_actions))
            for state in sorted(after)
        }
        return Coverage(max(each.game.steps for each in self.games), listed)
