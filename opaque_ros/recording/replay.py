"""Makes towers of what was seen in recordings, and compares them with the log.

The log only says when each tower began and ended, and how its game is scored. The blocks come from
the frames alone. Without a log, an empty table ends a tower.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from opaque_ros.games import TowerGame
from opaque_ros.recording.watching import Moment, Recording
from opaque_ros.text import counted
from opaque_ros.trial.events import TableCleared
from opaque_ros.trial.history import LoggedEpisode
from opaque_ros.trial.rules import spelt_as_in
from opaque_ros.trial.score import Round, gains
from opaque_ros.trial.state import person_level

_LATE_READING = 2.0
"""Seconds after a tower's last event within which the frames may still confirm its last block."""
_PLAYERS = ("human", "robot")


class Played(NamedTuple):
    """A game's moves in turn, the person's first, and the points of each whole round.

    `gains` is None if a block is not one of the game's.
    """

    moves: tuple[str, ...]
    gains: tuple[float, ...] | None

    @property
    def human(self) -> tuple[str, ...]:
        return self.moves[0::2]

    @property
    def robot(self) -> tuple[str, ...]:
        return self.moves[1::2]

    @property
    def reward(self) -> float | None:
        return None if self.gains is None else float(sum(self.gains))


@dataclass(frozen=True)
class Difference:
    """The frames and the log disagree about the block at `level`, counted from 0.

    Attributes:
        logged, seen: its name by each, or None if that one has no block there.
        lasting: whether the finished tower was still read so.
        entered: the operator's reason, if the log's block is their entry.
    """

    moment: Moment
    level: int
    logged: str | None
    seen: str | None
    lasting: bool = True
    entered: str = ""

    @property
    def round(self) -> int:
        """Counted from 1."""
        return self.level // 2 + 1

    @property
    def player(self) -> str:
        return _PLAYERS[self.level % 2]

    def __str__(self) -> str:
        whose = "the person's" if self.player == "human" else "the robot's"
        entry = f" (the operator's entry: {self.entered})" if self.entered else ""
        seen = f"show {self.seen}" if self.seen else "never show it clearly"
        return (
            f"Round {self.round}, {whose} block: the log has {self.logged or 'none'}{entry}, "
            f"and the frames {seen}{'' if self.lasting else ' for a while'}."
        )


@dataclass(frozen=True)
class ReplayedGame:
    """One game of a replay.

    Attributes:
        start: its time in the `recording` that holds its end.
        seen: what the frames show. It is None without frames, and for a game with no blocks.
        log: None in a bag that has none.
        rounds: the moment at which each round is complete.
    """

    recording: Recording
    start: float
    seen: Played | None
    log: LoggedEpisode | None
    rounds: tuple[Moment, ...]
    differences: tuple[Difference, ...] = ()

    @property
    def logged(self) -> Played | None:
        if self.log is None:
            return None
        episode = self.log.episode
        return Played(episode.moves, episode.in_play.gains)

    @property
    def played(self) -> Played:
        """By the frames if they were read, and otherwise by the log."""
        return self.seen or self.logged or Played((), ())

    @property
    def unfinished(self) -> bool:
        """Whether the log ends, or gives the game up, before its last round."""
        return self.log is not None and not self.log.episode.in_play.over


def replay(recordings: Sequence[Recording], default_game: TowerGame | None) -> list[ReplayedGame]:
    """The games of watched recordings, in order. `default_game` scores those that have no log.

    A game that goes on from one bag into the next, after a restart, is given once.
    """
    games: list[ReplayedGame] = []
    logs: dict[float, LoggedEpisode] = {}
    parts: dict[float, list[Recording]] = {}
    for recording in sorted(recordings, key=lambda recording: recording.start):
        for log in recording.episodes:
            logs[log.started] = log
            parts.setdefault(log.started, []).append(recording)
        if default_game and not recording.episodes:
            games += _unlogged_games(recording, default_game)
    games += [_logged_game(log, parts[started]) for started, log in logs.items()]
    games = [game for game in games if game.played.moves or game.differences]
    return sorted(games, key=lambda game: game.start)


def caveats(recording: Recording) -> Iterator[str]:
    """Sentences on what a replay could not read of a recording."""
    path = recording.bag.path
    if recording.bag.damage:
        yield recording.bag.damage
    if recording.bad_frames:
        yield f"{path}: {counted(recording.bad_frames, 'frame')} skipped: {recording.why_bad}."
    if not recording.topic:
        yield f"{path} holds no frames, so its games are as the log has them."
    elif not (recording.towers or any(log.episode.plane for log in recording.episodes)):
        reason = next((seen.reading.reason for seen in recording.unsure if seen.reading), "")
        yield f"{path}: no frame could be read for sure. {reason}".strip()


def _unlogged_games(recording: Recording, game: TowerGame) -> Iterator[ReplayedGame]:
    for stands, group in itertools.groupby(recording.towers, lambda seen: bool(_names(seen, game))):
        if stands:
            moments = list(group)
            seen = _final_tower(moments, game)
            rounds = tuple(_round_moments(seen.moves, moments, game))
            yield ReplayedGame(recording, moments[0].time, seen, None, rounds)


def _logged_game(log: LoggedEpisode, parts: Sequence[Recording]) -> ReplayedGame:
    game, last = log.episode.game, parts[-1]
    # Each round's picture is the log's, unless the frames show that round.
    rounds = [_moment_at(time, parts) for time in log.times[1::2]]
    if not (isinstance(game, TowerGame) and any(part.topic for part in parts)):
        return ReplayedGame(last, log.started, None, log, tuple(rounds))

    # Until the table is cleared, the tower before this one may still stand.
    cleared = (timed.time for timed in log.log if isinstance(timed.event, TableCleared))
    later_starts = (later.started for later in last.episodes if later.started > log.started)
    begin = next(cleared, math.inf)
    end = min(log.ended + _LATE_READING, next(later_starts, math.inf))
    moments = [seen for part in parts for seen in part.towers if begin <= seen.time <= end]
    height = person_level(game.steps)
    seen = _final_tower(moments, game, height)
    shown = list(_round_moments(seen.moves, moments, game))
    rounds[: len(shown)] = shown
    differences = tuple(_differences(log, seen.moves, moments, parts))
    return ReplayedGame(last, log.started, seen, log, tuple(rounds), differences)


def _final_tower(moments: Sequence[Moment], game: TowerGame, height: int | None = None) -> Played:
    """The last of the tallest readings, since a tower is taken down in the end."""
    readings = [_names(moment, game)[:height] for moment in reversed(moments)]
    blocks = max(readings, key=len, default=())
    if not set(blocks) <= set(game.human_actions):
        return Played(blocks, None)
    return Played(blocks, gains(map(Round, blocks[0::2], blocks[1::2]), game.blocks, game.rewards))


def _round_moments(
    blocks: tuple[str, ...], moments: Sequence[Moment], game: TowerGame
) -> Iterator[Moment]:
    """For each whole round of a tower, the first moment that shows its two blocks."""
    for top in range(2, len(blocks) + 1, 2):
        pair = slice(top - 2, top)
        yield next(moment for moment in moments if _names(moment, game)[pair] == blocks[pair])


def _differences(
    log: LoggedEpisode,
    final: tuple[str, ...],
    moments: Sequence[Moment],
    parts: Sequence[Recording],
) -> list[Difference]:
    """Each other block that was ever read at a level, and each logged one that never was."""
    game = log.episode.game
    assert isinstance(game, TowerGame)
    logged, entered = dict(enumerate(log.episode.moves)), dict(log.episode.entered)
    first_seen: dict[tuple[int, str | None], Moment] = {}
    for moment in moments:
        for level_and_name in enumerate(_names(moment, game)[: person_level(game.steps)]):
            first_seen.setdefault(level_and_name, moment)
    for level in range(len(final), len(logged)):
        first_seen[level, None] = _moment_at(log.times[level], parts)
    differences = [
        Difference(
            moment,
            level,
            logged.get(level),
            name,
            lasting=name is None or name == final[level],
            entered=entered.get(level, ""),
        )
        for (level, name), moment in first_seen.items()
        if name != logged.get(level)
    ]
    return sorted(differences, key=lambda difference: difference.moment.time)


def _moment_at(time: float, parts: Sequence[Recording]) -> Moment:
    return Moment(next((part for part in reversed(parts) if part.start <= time), parts[0]), time)


def _names(moment: Moment, game: TowerGame) -> tuple[str, ...]:
    """The blocks that were read at a moment, spelt as in the game."""
    return spelt_as_in(game, moment.reading.blocks if moment.reading else ())
