"""The games in a trial's log, each with the time of every move. Times are in Unix seconds."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from opaque_ros.trial import events
from opaque_ros.trial.state import Episode, TrialState, apply_event


@dataclass(frozen=True)
class TimedEvent:
    """An event, and when it was stored."""

    time: float
    event: events.Event


@dataclass
class LoggedEpisode:
    """One game, as the log leaves it.

    Attributes:
        ended: when it was finished or given up. It is infinite while the game goes on.
        times: when each of `episode.moves` was stored: the person's, the robot's, and so on.
        log: every event from its start to the next game's.
    """

    episode: Episode
    started: float
    ended: float = math.inf
    times: list[float] = field(default_factory=list)
    log: list[TimedEvent] = field(default_factory=list)

    @property
    def reward(self) -> float:
        return sum(self.episode.in_play.gains)

    @property
    def guessed(self) -> float | None:
        """When the person guessed the robot's type, if they did."""
        guesses = (timed.time for timed in self.log if isinstance(timed.event, events.Guessed))
        return next(guesses, None)

    def add(self, timed: TimedEvent, state: TrialState) -> None:
        """Take the next event, and the state after it."""
        self.log.append(timed)
        self.episode = state.episode or self.episode
        self.ended = math.inf if state.playing else min(self.ended, timed.time)
        count = len(self.episode.moves)
        del self.times[count:]  # A move can be taken back.
        self.times += [timed.time] * (count - len(self.times))


def logged_episodes(log: Iterable[TimedEvent]) -> list[LoggedEpisode]:
    """Every game that starts in `log`, in order."""
    episodes: list[LoggedEpisode] = []
    state = TrialState()
    for timed in log:
        starts = isinstance(timed.event, events.GameStarted)
        if not (starts or episodes):
            continue
        state = apply_event(state, timed.event)
        if starts and state.episode:
            episodes.append(LoggedEpisode(state.episode, timed.time))
        episodes[-1].add(timed, state)
    return episodes
