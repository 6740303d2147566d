"""A protocol together with the policy tables, briefings and pictures that it runs with."""

import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from opaque_ros.critical import Briefing
from opaque_ros.games import Game
from opaque_ros.solver import PolicyTable
from opaque_ros.study.design.conditions import MeasuredCondition, measure_condition
from opaque_ros.study.design.factorial import Design, design_of, variants_of
from opaque_ros.study.design.scripts import practice_of, practice_road
from opaque_ros.study.design.steps import Play
from opaque_ros.study.design.tables import Tables, any_table
from opaque_ros.study.protocol.factors import POLICY, Policy, PolicyKind, Verdict
from opaque_ros.study.protocol.schema import Protocol, Task
from opaque_ros.trial.game_in_play import GameInPlay, Move

_CACHED_GAMES = 65_536

Beliefs = tuple[dict[str, float], ...]
"""The probability of each robot type, before each move of a game and after its last."""


@dataclass(frozen=True)
class Plan:
    """All that is needed to run a study, with no reference to any file.

    Attributes:
        tables: By variant (a task at one length), then by policy.
        briefings: The two policies of a trust study.
        pictures: Each as a data: URL, by its file name.
    """

    protocol: Protocol
    tables: Tables
    briefings: tuple[Briefing, ...] = ()
    pictures: dict[str, str] = field(default_factory=dict)

    @functools.cached_property
    def design(self) -> Design:
        types = {task: self.game_of_task(task).types for task in self.protocol.tasks}
        return design_of(self.protocol, types)

    @functools.cached_property
    def practice(self) -> Play | None:
        return practice_of(self.protocol, self.design, self.tables)

    @functools.cached_property
    def policy_tables(self) -> dict[str, PolicyTable]:
        """The tables that robots follow, by the policy's name and, among several, the variant's."""
        return {
            name if len(self.tables) == 1 else f"{name} in {variant}": table
            for variant, by_policy in self.tables.items()
            for name, table in by_policy.items()
            if self.design.policies[name].follows_table
        }

    @functools.cached_property
    def conditions(self) -> tuple[MeasuredCondition, ...]:
        """Each policy that participants meet, measured in each game that they play."""
        measured = []
        for task in self.design.types:
            variants = self.variants_of(task)
            names = [
                name for name in self.tables[variants[0]] if name in self.design.levels(POLICY)
            ]
            for variant, name in itertools.product(variants, names):
                policy, table = self.design.policies[name], self.tables[variant][name]
                # A file that must be fully opaque was checked for edits when it was loaded.
                is_verified = policy.require is Verdict.FULLY_OPAQUE
                is_as_solved = is_verified or not self.files_of(task, policy)
                measured.append(
                    measure_condition(name, variant, policy, table, is_as_solved=is_as_solved)
                )
        return tuple(measured)

    @property
    def briefings_by_policy(self) -> dict[str, Briefing]:
        return dict(zip(self.design.levels(POLICY), self.briefings, strict=False))

    @property
    def briefing_titles(self) -> dict[str, str]:
        """For each policy, its briefing's file and title or, if those are alike, its whole path."""
        files = self.protocol.briefings
        pairs = zip(files, self.briefings, strict=False)
        titles = [f"{Path(file).stem} ({briefing.title})" for file, briefing in pairs]
        if len(set(titles)) < len(titles):
            titles = [f"{number}: {file}" for number, file in enumerate(files, 1)]
        return dict(zip(self.briefings_by_policy, titles, strict=True))

    def variants_of(self, task: str) -> list[str]:
        """The keys of a task in `tables`, one for each length."""
        return list(variants_of(self.protocol, task))

    def files_of(self, task: str, policy: Policy) -> tuple[str, ...]:
        """The table files that the protocol gives a policy. There are none if it is solved."""
        if policy.kind is PolicyKind.TABLE:
            return policy.tables
        file = self.protocol.tasks[task].tables.get(policy.kind.value)
        return (file,) if file and policy.weight is None else ()

    def game(self, variant: str) -> Game:
        """The game whose rules all the tables of a variant share."""
        return any_table(self.tables[variant]).game

    def game_of_task(self, task: str) -> Game:
        """A task's game at its first length. The types and the moves are the same at every one."""
        return self.game(self.variants_of(task)[0])

    def table(self, play: Play) -> PolicyTable:
        if not play.task:
            return practice_road(len(play.script))
        return self.tables[play.variant][play.algorithm]

    def task(self, play: Play) -> Task:
        if not play.task:
            return Task("practice", scene="passing", text=self.protocol.texts.practice)
        return self.protocol.tasks[play.task]

    def begin(self, play: Play) -> GameInPlay:
        """The game before its first move."""
        return GameInPlay.begin(self.table(play), play.robot_type, play.script, play.robot_seed)

    def beliefs(self, play: Play, moves: Sequence[Move]) -> Beliefs:
        """What the game's human model believes along these moves."""
        return self._cached_beliefs(self.table(play), tuple(moves))

    def placeholder_values(self, condition: Mapping[str, str]) -> dict[str, str]:
        """What replaces each factor's {name} in a text that is shown in this condition."""
        factors, words = self.design.all_factors, self.protocol.wording
        levels = {
            name: factor.levels[0] for name, factor in factors.items() if len(factor.levels) == 1
        }
        levels.update(condition)
        return {
            name: factors[name].texts.get(level, words.display_name(level))
            for name, level in levels.items()
        }

    @functools.cached_property
    def _cached_beliefs(self) -> Callable[[PolicyTable, tuple[Move, ...]], Beliefs]:
        """Many participants play the same game move for move."""
        return functools.lru_cache(_CACHED_GAMES)(_beliefs)


def steps_alike(
    plan: Plan, variant: str, policy: str, robot_type: str, moves: Sequence[Move]
) -> int:
    """Count the steps at which all policies act alike, given this game's human moves and type.

    A joint move that was not really made takes its likeliest outcome. The count ends where the
    human's move would not be legal.
    """
    games = [GameInPlay.begin(table, robot_type) for table in plan.tables[variant].values()]
    real_situations = (
        GameInPlay.begin(plan.tables[variant][policy], robot_type).replaying(moves).trail
    )
    count = 0
    for move, real in zip(moves, real_situations, strict=False):
        if not all(move.human in game.human_actions for game in games):
            break
        if len({game.proposed for game in games}) == 1:
            count += 1
        for index, game in enumerate(games):
            if (game.situation.state, game.proposed) == (real.state, move.robot):
                games[index] = game.replaying([move])
            else:
                games[index] = game.after(move.human, game.proposed)
    return count


def _beliefs(table: PolicyTable, moves: tuple[Move, ...]) -> Beliefs:
    types = table.game.types
    # Replayed moves lead to the same beliefs whatever the robot's true type is.
    situations = GameInPlay.begin(table, types[0]).replaying(moves).trail
    return tuple(dict(zip(types, situation.belief, strict=True)) for situation in situations)
