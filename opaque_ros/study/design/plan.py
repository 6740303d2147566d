"""A protocol together with the policy tables, briefings and pictures that it runs with."""

import functools
import hashlib
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from opaque_ros import __version__
from opaque_ros.critical import Briefing
from opaque_ros.games import Game
from opaque_ros.io.records import tag
from opaque_ros.solver import PolicyTable
from opaque_ros.study.design.conditions import (
    MeasuredCondition,
    measure_condition,
)
from opaque_ros.study.design.factorial import Design, design_of, lengths_of
from opaque_ros.study.design.scripts import practice_of, practice_road
from opaque_ros.study.design.steps import Play, variant_of
from opaque_ros.study.protocol.factors import POLICY, Policy, PolicyKind, Verdict
from opaque_ros.study.protocol.schema import (
    Protocol,
    Task,
)
from opaque_ros.trial.game_in_play import GameInPlay, Move

_GAMES_REMEMBERED = 65_536
_Beliefs = tuple[dict[str, float], ...]


@tag("ProtocolAdopted")
@dataclass(frozen=True)
class ProtocolAdopted:
    """A plan as the store keeps it.

    `tables` holds each table's whole text. `version` is the package's.
    """

    protocol: Protocol
    tables: dict[str, dict[str, str]]
    briefings: tuple[Briefing, ...] = ()
    pictures: dict[str, str] = field(default_factory=dict)
    version: str = ""


@dataclass(frozen=True)
class Plan:
    """`tables` is keyed by `Play.variant`, then by policy.

    `pictures` has each picture file as a data: address.
    """

    protocol: Protocol
    tables: dict[str, dict[str, PolicyTable]]
    briefings: tuple[Briefing, ...] = ()
    pictures: dict[str, str] = field(default_factory=dict)

    @functools.cached_property
    def design(self) -> Design:
        return design_of(self.protocol, {task: self.types_of(task) for task in self.protocol.tasks})

    @functools.cached_property
    def policy_tables(self) -> dict[str, PolicyTable]:
        """The tables that robots follow, each under its policy's name and, if there are several
        games, its game's.
        """
        return {
            name if len(self.tables) == 1 else f"{name} in {variant}": table
            for variant, tables in self.tables.items()
            for name, table in tables.items()
            if self.design.policies[name].follows_table
        }

    @functools.cached_property
    def conditions(self) -> tuple[MeasuredCondition, ...]:
        """Each policy that participants meet, in each game that they play."""
        found = []
        for task in self.design.types:
            variants, played = self.variants_of(task), self.design.crossed[POLICY].levels
            names = [name for name in self.tables[variants[0]] if name in played]
            for variant, name in itertools.product(variants, names):
                policy = self.design.policies[name]
                # A file that must be fully opaque was solved again when the protocol was read, and
                # found unedited.
                is_as_solved = (
                    not self.files_of(task, policy) or policy.require is Verdict.FULLY_OPAQUE
                )
                table = self.tables[variant][name]
                found.append(
                    measure_condition(name, variant, policy, table, is_as_solved=is_as_solved)
                )
        return tuple(found)

    def variants_of(self, task: str) -> list[str]:
        """The keys in `tables` of a task's games: one for each length."""
        return [variant_of(task, steps) for steps in lengths_of(self.protocol) or (None,)]

    def files_of(self, task: str, policy: Policy) -> tuple[str, ...]:
        """The ready tables that the protocol names for a policy.

        There are none where the study solves it.
        """
        if policy.kind is PolicyKind.TABLE:
            return policy.tables
        ready = self.protocol.tasks[task].tables.get(policy.kind.value)
        return (ready,) if ready and policy.weight is None else ()

    @functools.cached_property
    def practice(self) -> Play | None:
        return practice_of(self.protocol, self.design, self.tables)

    def game(self, task: str) -> Game:
        """The game whose rules all of a variant's tables share."""
        return next(iter(self.tables[task].values())).game

    def types_of(self, task: str) -> tuple[str, ...]:
        return self.game(self.variants_of(task)[0]).types

    def table(self, play: Play) -> PolicyTable:
        return (
            self.tables[play.variant][play.algorithm]
            if play.task
            else practice_road(len(play.script))
        )

    def task(self, play: Play) -> Task:
        if play.task:
            return self.protocol.tasks[play.task]
        return Task("practice", scene="passing", text=self.protocol.texts.practice)

    def begin(self, play: Play) -> GameInPlay:
        return GameInPlay.begin(self.table(play), play.robot_type, play.script, play.luck)

    def beliefs(self, play: Play, moves: Sequence[Move]) -> _Beliefs:
        """What the game's human model believes of each type before each of `moves`, and after the
        last.
        """
        return self._beliefs(self.table(play), tuple(moves))

    def fills(self, condition: Mapping[str, str]) -> dict[str, str]:
        """What takes the place of each factor's {name} in a text that is met in this condition."""
        crossed, named = self.design.crossed, self.protocol.wording.named
        levels = {
            name: factor.levels[0] for name, factor in crossed.items() if len(factor.levels) == 1
        }
        levels.update(condition)
        return {
            name: crossed[name].texts.get(level, named(level)) for name, level in levels.items()
        }

    def as_event(self) -> ProtocolAdopted:
        texts = {
            task: {name: table.to_json() for name, table in own.items()}
            for task, own in self.tables.items()
        }
        return ProtocolAdopted(self.protocol, texts, self.briefings, self.pictures, __version__)

    @classmethod
    def from_event(cls, event: ProtocolAdopted) -> "Plan":
        tables = {
            task: {name: PolicyTable.from_json(text, "the store") for name, text in own.items()}
            for task, own in event.tables.items()
        }
        return cls(event.protocol, tables, event.briefings, event.pictures)

    @functools.cached_property
    def _beliefs(self) -> Callable[[PolicyTable, tuple[Move, ...]], _Beliefs]:
        return functools.lru_cache(_GAMES_REMEMBERED)(_beliefs)


def fingerprint(table: PolicyTable) -> str:
    """Identifies a policy, whatever its file is called and however that is laid out."""
    return hashlib.sha256(table.to_json().encode()).hexdigest()[:16]


def _beliefs(table: PolicyTable, moves: tuple[Move, ...]) -> _Beliefs:
    types = table.game.types
    trail = GameInPlay.begin(table, types[0]).replaying(moves).trail
    return tuple(dict(zip(types, situation.belief, strict=True)) for situation in trail)


def steps_alike(plan: Plan, play: Play, moves: Sequence[Move]) -> int:
    """In how many steps the algorithms act alike, when each meets this game's human moves with this
    type.

    A move that was not made turns out in its likeliest way, and the count ends where the human's is
    not legal.
    """
    games = [GameInPlay.begin(table, play.robot_type) for table in plan.tables[play.task].values()]
    real = plan.begin(play).replaying(moves).trail
    alike = 0
    for move, situation in zip(moves, real, strict=False):
        if not all(move.human in game.human_actions for game in games):
            break
        alike += len({game.proposed for game in games}) == 1
        games = [
            game.replaying([move])
            if (game.situation.state, game.proposed) == (situation.state, move.robot)
            else game.after(move.human, game.proposed)
            for game in games
        ]
    return alike
