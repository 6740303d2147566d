"""A protocol together with the policy tables and briefings that it runs with."""

import functools
import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from opaque_ros._files import locate, read_versioned, shipped
from opaque_ros._records import from_plain
from opaque_ros.critical import Briefing, load_briefing
from opaque_ros.errors import InputError, choose
from opaque_ros.games import Game, GridGame, load_game, running_code_of
from opaque_ros.games._forms import is_written_out
from opaque_ros.games._loading import NAMED
from opaque_ros.rig.fit import tower_game
from opaque_ros.solver import PolicyTable, load_table, solve
from opaque_ros.study.design.protocol import ALGORITHMS, Kind, Protocol, Task, Verdict
from opaque_ros.study.design.steps import Play
from opaque_ros.trial._game_in_play import GameInPlay


@dataclass(frozen=True)
class ProtocolAdopted:
    """A plan as the store keeps it. `tables` holds each table's whole text, by task and algorithm."""

    protocol: Protocol
    tables: dict[str, dict[str, str]]
    briefings: tuple[Briefing, ...] = ()


@dataclass(frozen=True)
class Plan:
    """`tables` is keyed by task, then by algorithm."""

    protocol: Protocol
    tables: dict[str, dict[str, PolicyTable]]
    briefings: tuple[Briefing, ...] = ()

    def game(self, task: str) -> Game:
        """The game that all of a task's tables share."""
        return next(iter(self.tables[task].values())).game

    def table(self, play: Play) -> PolicyTable:
        return self.tables[play.task][play.algorithm] if play.task else _practice_road(len(play.script))

    def task(self, play: Play) -> Task:
        if play.task:
            return self.protocol.tasks[play.task]
        return Task("practice", scene="passing", text=self.protocol.texts.practice)

    def begin(self, play: Play) -> GameInPlay:
        return GameInPlay.begin(self.table(play), play.robot_type, play.script)

    def as_event(self) -> ProtocolAdopted:
        texts = {task: {name: table.to_json() for name, table in pair.items()} for task, pair in self.tables.items()}
        return ProtocolAdopted(self.protocol, texts, self.briefings)

    @classmethod
    def from_event(cls, event: ProtocolAdopted) -> "Plan":
        tables = {
            task: {name: PolicyTable.from_json(text, "the store") for name, text in pair.items()}
            for task, pair in event.tables.items()
        }
        return cls(event.protocol, tables, event.briefings)


def fingerprint(table: PolicyTable) -> str:
    """Identifies a policy, whatever its file is called and however that is laid out."""
    return hashlib.sha256(table.to_json().encode()).hexdigest()[:16]


def load_plan(name: str) -> Plan:
    """Read a shipped protocol by name or a protocol file by path, solve its games and check their verdicts.

    Raises:
        InputError: naming the file and the cause.
    """
    path = locate(name, "protocol")
    protocol = from_plain(Protocol, read_versioned(path), path)
    try:
        tables = {key: _tables(protocol, key, task, path.parent) for key, task in protocol.tasks.items()}
        briefings = tuple(load_briefing(locate(file, "briefing", path.parent, ".json")) for file in protocol.briefings)
        plan = Plan(protocol, tables, briefings)
        return replace(plan, protocol=replace(protocol, practice=_practice(plan))) if protocol.practice else plan
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _tables(protocol: Protocol, key: str, task: Task, folder: Path) -> dict[str, PolicyTable]:
    if task.game:
        source = task.game if task.game.casefold() in NAMED else str(locate(task.game, "game", folder))
        with running_code_of(source):
            game = load_game(source)
            game = game if task.steps is None else game.replace(steps=task.steps)
            tables = {name: solve(game, transparent=name == "transparent").table for name in ALGORITHMS}
            if is_written_out(game):
                # Writing it out runs more of its code, and what fails there must fail before anyone enrols.
                PolicyTable.from_json(tables["opaque"].to_json(), f"tasks.{key}")
    else:
        tables = {name: load_table(folder / task.tables[name]) for name in ALGORITHMS}
    game = tables["opaque"].game
    if game != tables["transparent"].game:
        raise InputError(f"tasks.{key}: the two tables are of different games")
    if protocol.kind is Kind.TOWERS:
        tower_game(tables["opaque"], f"tasks.{key}")
    elif task.scene and not (type(game) is GridGame and len(game.axes) == 2):
        raise InputError(
            f"tasks.{key}: a drive needs a grid game with two axes, and no subclass of one; "
            "leave out the scene to show this game in words"
        )
    if not len(tables["opaque"]):
        raise InputError(f"tasks.{key}: the game is over at its start")
    for name, table in tables.items():
        required, verdicts = getattr(protocol.require, name), table.verdicts
        # A table carries its verdicts as text, and they do not follow an edit to its rows.
        if task.tables and required is not Verdict.ANY and _is_edited(table):
            raise InputError(f"tasks.{key}: {task.tables[name]} was edited after solving, so its verdicts are unknown")
        if not required.holds(verdicts):
            found = {True: "rationally_opaque", False: "not_opaque", None: "undecided"}[verdicts.rationally_opaque]
            raise InputError(
                f"tasks.{key}: the {name} table must be {required.value}, "
                f"but it is {'fully_opaque' if verdicts.fully_opaque else found}"
                + ("; whether it is fully opaque could not be decided" if verdicts.fully_opaque is None else "")
            )
    return tables


def _is_edited(table: PolicyTable) -> bool:
    solved = solve(table.game, transparent=table.transparent).table
    return _choices(table) != _choices(solved) or table.verdicts.fully_opaque != solved.verdicts.fully_opaque


def _choices(table: PolicyTable) -> list[tuple[str, ...]]:
    types = table.game.types
    return [(table.human_action(each), *(table.robot_action(each, name) for name in types)) for each in table]


@functools.cache
def _practice_road(steps: int) -> PolicyTable:
    """An empty road, so that the practice teaches the controls and none of the study's own scenes."""
    return solve(load_game(str(shipped("config", "protocols", "games", "practice.yaml"))).replace(steps=steps)).table


def _practice(plan: Plan) -> tuple[str, ...]:
    """The robot's actions in the practice, spelt as its game spells them."""
    listed = plan.protocol.practice
    if plan.protocol.kind is not Kind.TOWERS:
        return tuple(choose(name, _practice_road(len(listed)).game.robot_actions, "practice move") for name in listed)
    ((task, tables),) = plan.tables.items()
    game = plan.game(task)
    practice = tuple(choose(name, game.robot_actions, "practice block") for name in listed)
    if len(practice) != game.steps:
        raise InputError(f"practice lists {len(practice)} blocks for a tower of {game.steps} rounds")
    for algorithm, table in tables.items():
        for robot_type in game.types:
            played = GameInPlay.begin(table, robot_type).rolled_out()
            if tuple(move.robot for move in played.moves) == practice:
                raise InputError(f"practice: these are the blocks of the {algorithm} {robot_type} robot; choose others")
    return practice
