"""Plays a study's games with fitted people, quickly: each situation's moves are worked out once,
then only drawn.
"""

import bisect
import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from opaque_ros.people import People
from opaque_ros.people.game_view import GameView, RecordedMove
from opaque_ros.people.model import Memory, match_moves_to_game, move_probabilities
from opaque_ros.solver import Situation
from opaque_ros.trial.game_in_play import GameInPlay


@dataclass(slots=True)
class _Fork:
    """A situation and a memory, with each move's gain and the fork after it, by their cumulative
    chances.
    """

    situation: Situation
    memory: Memory
    bounds: list[float] = field(default_factory=list)
    ways: list[tuple[float, "_Fork | None"]] = field(default_factory=list)


class Pairing:
    """One person with the robot of one condition.

    A robot that acts at random does so afresh in each game.
    """

    def __init__(self, begun: GameInPlay, views: GameView, people: People) -> None:
        self._begun, self._views, self._people = (
            begun,
            views,
            match_moves_to_game(people, views.game),
        )
        self._forks: dict[tuple[Situation, Memory], _Fork] = {}
        self._start = _Fork(begun.situation, self._people.first_memory(views.game))

    def reward(self, dice: random.Random) -> float:
        """That of one game."""
        fork: _Fork | None = self._start
        total = 0.0
        while fork:
            if not fork.ways:
                chances, ways = zip(*self._moves(fork), strict=True)
                fork.bounds, fork.ways = list(itertools.accumulate(chances[:-1])), list(ways)
            gain, fork = fork.ways[bisect.bisect(fork.bounds, dice.random())]
            total += gain
        return total

    def _moves(self, fork: _Fork) -> Iterator[tuple[float, tuple[float, _Fork | None]]]:
        situation, table, robot_type = fork.situation, self._begun.table, self._begun.robot_type
        game, place = table.game, table.game.turns.index[situation.state]
        choice = self._views.choice(place, situation.step + 1 == game.steps)
        humans = zip(
            choice.actions, move_probabilities(self._people, fork.memory, choice), strict=True
        )
        if self._begun.robot_seed:
            robots = table.robot_can(situation, robot_type)
        else:
            robots = (replace(self._begun, trail=(situation,)).proposed,)
        for (human, chance), robot in itertools.product(humans, robots):
            for outcome in table.outcomes(situation, human, robot, robot_type) if chance else ():
                arrival, share = (
                    table.after(situation, human, robot, outcome),
                    chance * outcome.chance / len(robots),
                )
                if table.is_over(arrival):
                    yield share, (outcome.reward + game.final_reward(arrival.state), None)
                    continue
                seen, _ = self._views.find_move(
                    place, RecordedMove(human, robot, (outcome.state, outcome.reward))
                )
                key = arrival, self._people.remember(fork.memory, seen)
                yield share, (outcome.reward, self._forks.setdefault(key, _Fork(*key)))
