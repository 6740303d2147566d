"""A protocol together with the policy tables, briefings and pictures that it runs with."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from opaque_ros.critical import Briefing
from opaque_ros.games import Game
from opaque_ros.solver import PolicyTable, Situation
from opaque_ros.study.design.conditions import MeasuredCondition, measure_condition
from opaque_ros.study.design.factorial import Design, design_of, variants_of
from opaque_ros.study.design.policies import Tables, any_table, practice_of, practice_road
from opaque_ros.study.design.steps import Play
from opaque_ros.study.protocol.factors import POLICY, Policy, PolicyKind, Verdict
from opaque_ros.study.protocol.schema import Protocol, Task
from opaque_ros.trial.game_in_play import GameInPlay, Move

_CACHED_GAMES = 65_536
"""Many participants play the same game move for move."""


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
            for variant in self.variants_of(task):
                for name, table in self.tables[variant].items():
                    policy = self.design.policies[name]
                    # A file that must be fully opaque was checked for edits when it was loaded.
                    is_verified = policy.require is Verdict.FULLY_OPAQUE
                    is_as_solved = is_verified or not self.files_of(task, policy)
                    if name in self.design.levels(POLICY):
                        measured.append(
                            measure_condition(name, variant, policy, table, is_as_solved)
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

    @functools.cached_property
    def games(self) -> list[Game]:
        """The game of each variant."""
        return list(map(self.game, self.tables))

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

    def begin(self, play: Play, moves: Sequence[Move] = ()) -> GameInPlay:
        """The game before its first move, or else after these."""
        start = GameInPlay.begin(self.table(play), play.robot_type, play.script, play.robot_seed)
        return start.replaying(moves)

    def trail(self, play: Play, moves: Sequence[Move]) -> tuple[Situation, ...]:
        """The state and the model human's belief before each of these moves, and after the last."""
        return _trail(self.table(play), tuple(moves))

    def placeholder_values(self, condition: Mapping[str, str]) -> dict[str, str]:
        """What replaces each factor's {name} in a text that is shown in this condition."""
        factors, words = self.design.all_factors, self.protocol.wording
        constant = (name for name in factors if name not in self.design.factors)
        levels = {name: factors[name].levels[0] for name in constant} | dict(condition)
        return {
            name: factors[name].texts.get(level, words.display_name(level))
            for name, level in levels.items()
        }


@functools.lru_cache(maxsize=_CACHED_GAMES)
def _trail(table: PolicyTable, moves: tuple[Move, ...]) -> tuple[Situation, ...]:
    # Replayed moves lead to the same situations whatever the robot's true type is.
    return GameInPlay.begin(table, table.game.types[0]).replaying(moves).trail


def steps_alike(
    plan: Plan, variant: str, policy: str, robot_type: str, moves: tuple[Move, ...]
) -> int:
    """Count the steps at which all policies act alike, given this game's human moves and type.

    A joint move that was not really made takes its likeliest outcome. The count ends where the
    human's move would not be legal.
    """
    games = [GameInPlay.begin(table, robot_type) for table in plan.tables[variant].values()]
    count = 0
    for move, real in zip(moves, _trail(plan.tables[variant][policy], moves), strict=False):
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
