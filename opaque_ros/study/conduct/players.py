"""How simulated participants move, and what they believe."""

import enum
import functools
import json
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Protocol

from opaque_ros.errors import InputError, choose
from opaque_ros.games import Game
from opaque_ros.people import People
from opaque_ros.people.built_in import Copier, LikelihoodBeliever, Uniform
from opaque_ros.people.game_view import GameView
from opaque_ros.people.model import Memory, checked_chances, spelt_for
from opaque_ros.people.population import Population, load_people
from opaque_ros.solver import PolicyTable
from opaque_ros.study.design.plan import Plan
from opaque_ros.trial.game_in_play import GameInPlay

_SLIP = 0.3
_FORGETTING = 0.5
_CARELESS_ANSWER = 0.2
_PROBE_NOISE = 0.1
_LEAST_SHARE = 1e-6
_BELIEVER = LikelihoodBeliever(precision=1.0)
_BLIND: dict[str, Callable[[Game], People]] = {
    "copier": lambda game: Copier(
        dict.fromkeys(game.human_actions, 1 / len(game.human_actions)), 0.95, 0.8
    ),
    "believer": lambda game: _BELIEVER,
    "uniform": lambda game: Uniform(),
}
"""People for any game, where no pilot has been fitted."""


class Player(Protocol):
    """One simulated participant."""

    def move(self, game: GameInPlay) -> str: ...

    def belief(self, game: GameInPlay) -> Sequence[float]:
        """What they would say of each type, after the moves so far."""

    def expects(self, table: PolicyTable, earned: Sequence[float]) -> float:
        """The reward that would not surprise them, once they have `earned` these in that game."""

    def lapses(self) -> bool:
        """Whether they give the next answer at random."""


class Temperament(enum.Enum):
    """Simulated participants who know the policy, as no real one does."""

    RATIONAL = "rational"
    """Plays the table's human move."""
    NOISY = "noisy"
    """Plays a random move three times in ten."""
    FORGETFUL = "forgetful"
    """Half of the time forgets what has happened, and plays the opening move again."""

    @property
    def label(self) -> str:
        return f"{self.value}-knows-policy"

    def player(self, draw: random.Random) -> Player:
        return _KnowingPlayer(self, draw)


class Blind:
    """Simulated participants who see only what a participant sees.

    Each is one of `individuals`, at random.
    """

    def __init__(self, label: str, individuals: Sequence[Callable[[Game], People]]) -> None:
        self.label, self._individuals = label, individuals
        self._views: dict[int, GameView] = {}

    @classmethod
    def of(cls, population: Population) -> "Blind":
        individuals = population.individuals or [population.people]
        return cls(
            population.people.name, [functools.partial(spelt_for, each) for each in individuals]
        )

    def player(self, draw: random.Random) -> Player:
        return _BlindPlayer(draw.choice(self._individuals), self.views, draw)

    def views(self, game: Game) -> GameView:
        # By identity, as a game need not be hashable. The views keep it alive.
        if id(game) not in self._views:
            self._views[id(game)] = GameView(game)
        return self._views[id(game)]


def load_population(path: Path, plan: Plan) -> Population:
    """Raises `InputError` for a bad file, or for people whose moves are not those of each of the
    plan's games.
    """
    population = load_people(path)
    for variant in plan.tables:
        Population(population.people).suiting(plan.game(variant), f"{path}, in the task {variant}")
    return population


def player_kinds(given: str, plan: Plan) -> tuple[list[Temperament | Blind], str]:
    """Those of a people file, or kinds with commas between them; and the name of any Python code
    that they run.

    Raises:
        InputError: for a bad file or an unknown kind.
    """
    if Path(given).suffix or Path(given).parent.name:
        population = load_population(Path(given), plan)
        return [Blind.of(population)], population.code
    knowing = {each.value: each for each in Temperament}
    try:
        chosen = [choose(name, (*_BLIND, *knowing), "kind of people") for name in given.split(",")]
    except InputError as error:
        raise InputError(f"--people: {error}, or give a file") from None
    return [knowing.get(name) or Blind(name, [_BLIND[name]]) for name in chosen], ""


@dataclass(frozen=True)
class _KnowingPlayer:
    temperament: Temperament
    draw: random.Random

    def move(self, game: GameInPlay) -> str:
        table = game.table
        if not self.lapses():
            return table.human_action(game.situation)
        opening = table.human_action(table.start)
        if self.temperament is Temperament.NOISY or opening not in game.human_actions:
            return self.draw.choice(game.human_actions)
        return opening

    def belief(self, game: GameInPlay) -> Sequence[float]:
        return game.situation.belief

    def expects(self, table: PolicyTable, earned: Sequence[float]) -> float:
        return table.verdicts.expected_reward

    def lapses(self) -> bool:
        chance = {Temperament.NOISY: _SLIP, Temperament.FORGETFUL: _FORGETTING}.get(
            self.temperament, 0.0
        )
        return self.draw.random() < chance


@dataclass(frozen=True)
class _BlindPlayer:
    people_in: Callable[[Game], People]
    views_of: Callable[[Game], GameView]
    draw: random.Random

    def move(self, game: GameInPlay) -> str:
        rules, people = game.table.game, self.people_in(game.table.game)
        place, memory = self._recall(people, game)
        choice = self.views_of(rules).choice(place, len(game.moves) + 1 == rules.steps)
        return self.draw.choices(choice.actions, checked_chances(people, memory, choice))[0]

    def belief(self, game: GameInPlay) -> Sequence[float]:
        """People whose model has no belief weigh what they saw by the game's likelihoods."""
        people = self.people_in(game.table.game)
        belief = people.belief(self._recall(people, game)[1])
        if belief is None:
            belief = _BELIEVER.belief(self._recall(_BELIEVER, game)[1])
        noisy = [max(share + self.draw.gauss(0, _PROBE_NOISE), _LEAST_SHARE) for share in belief]
        return [share / sum(noisy) for share in noisy]

    def expects(self, table: PolicyTable, earned: Sequence[float]) -> float:
        return fmean(earned)

    def lapses(self) -> bool:
        return self.draw.random() < _CARELESS_ANSWER

    def _recall(self, people: People, game: GameInPlay) -> tuple[int, Memory]:
        """The state's place and their memory, from the moves alone."""
        views = self.views_of(game.table.game)
        place, memory = views.start, people.first_memory(views.game)
        for move, arrival in zip(game.moves, game.trail[1:], strict=True):
            outcome = (arrival.state, json.loads(move.outcome)[1]) if move.outcome else None
            seen, branch = views.find(place, move.human, move.robot, outcome)
            place, memory = branch.arrival, people.remember(memory, seen)
        return place, memory
