"""Solve or load the policy table of each of a protocol's policies, in each of its games."""

import functools
import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from opaque_ros.errors import InputError
from opaque_ros.games import Game, Human, HumanModel, Transparency, load_game
from opaque_ros.games.builtin.grid import GridGame
from opaque_ros.games.files.loading import GAME_NAMES
from opaque_ros.games.files.schema import is_python_game
from opaque_ros.games.user_code import reporting_user_errors
from opaque_ros.io.resources import find_config
from opaque_ros.rig.checks import tower_game
from opaque_ros.solver import PolicyTable, load_table, solve
from opaque_ros.study.design.factorial import lengths_of, variants_of
from opaque_ros.study.protocol.factors import Policy, PolicyKind, Verdict
from opaque_ros.study.protocol.presets import policies_of, preset_of
from opaque_ros.study.protocol.schema import Protocol, Task, at_key

_CACHED_FINGERPRINTS = 256

Tables = dict[str, dict[str, PolicyTable]]
"""Policy tables by variant (a task at one length), then by policy."""


class _TableFile(NamedTuple):
    name: str
    table: PolicyTable


def tables_of(protocol: Protocol, folder: Path) -> Tables:
    """Every table that a protocol needs. Its paths start from `folder`.

    Raises:
        InputError: Naming the key, for a game that cannot be played.
    """
    policies, has_lengths = policies_of(protocol), bool(lengths_of(protocol))
    if not policies:
        return {}
    tables = {}
    for name, task in protocol.tasks.items():
        if has_lengths and (task.steps or task.tables):
            raise InputError(
                f"tasks.{name}: with a length factor, a task has a game, and no steps or tables"
            )
        for variant, steps in variants_of(protocol, name).items():
            with at_key(f"tasks.{variant}"):
                if task.tables:
                    tables[variant] = _tables_from_files(task, policies, folder)
                else:
                    tables[variant] = _tables_from_game(task, steps, policies, folder)
                _check_playable(task, any_table(tables[variant]))
            if preset_of(protocol).towers_only:
                tower_game(any_table(tables[variant]), f"tasks.{name}")
    return tables


def any_table(by_policy: Mapping[str, PolicyTable]) -> PolicyTable:
    """One of a variant's tables, which all have the same rules."""
    return next(iter(by_policy.values()))


def games_of(tables: Tables) -> list[Game]:
    """The game of each variant."""
    return [any_table(by_policy).game for by_policy in tables.values()]


@functools.lru_cache(maxsize=_CACHED_FINGERPRINTS)
def fingerprint(table: PolicyTable) -> str:
    """Identify a table by its values, whatever the spacing and the order of its JSON.

    It is for comparing two tables in one process, and is never stored.
    """
    document = json.loads(table.to_json(), parse_int=float)
    # Drawings count as wording, which may be mended while a study runs.
    document["game"].pop("drawings", None)
    del document["version"]
    rows = sorted(json.dumps(row, sort_keys=True) for row in document.pop("rows"))
    # Sorting the keys loses these two orders, on which the schedule and the buttons depend.
    orders = table.game.types, table.game.human_actions
    return hashlib.sha256(json.dumps([document, rows, orders], sort_keys=True).encode()).hexdigest()


def _tables_from_files(
    task: Task, policies: Mapping[str, Policy], folder: Path
) -> dict[str, PolicyTable]:
    files = {
        PolicyKind(kind): _TableFile(name, load_table(folder / name))
        for kind, name in task.tables.items()
    }
    game = files[PolicyKind.OPAQUE].table.game
    if game != files[PolicyKind.TRANSPARENT].table.game:
        raise InputError("the two tables are of different games")
    return {
        name: _table_for(name, policy, game, folder, files) for name, policy in policies.items()
    }


def _tables_from_game(
    task: Task, length: int | None, policies: Mapping[str, Policy], folder: Path
) -> dict[str, PolicyTable]:
    is_built_in = task.game.casefold() in GAME_NAMES
    source = task.game if is_built_in else str(find_config(task.game, "game", folder))
    steps = length or task.steps
    with reporting_user_errors(source):
        game = load_game(source)
        if steps is not None:
            game = game.replace(steps=steps)
        tables = {
            name: _table_for(name, policy, game, folder, {}) for name, policy in policies.items()
        }
        # Storing a Python game runs more of its code, which must not fail once people enrol.
        _as_stored(any_table(tables))
    return tables


def _table_for(
    name: str, policy: Policy, game: Game, folder: Path, task_files: Mapping[PolicyKind, _TableFile]
) -> PolicyTable:
    if policy.kind is PolicyKind.TABLE:
        with at_key(f"policies.{name}.tables"):
            file = _file_for_game(policy.tables, game, folder)
    elif policy.kind in task_files and policy.weight is None:
        file = task_files[policy.kind]
    else:
        with at_key(f"policies.{name}"):
            is_transparent = policy.kind is PolicyKind.TRANSPARENT
            game = _game_to_solve(policy, game)
            return solve(game, transparent=is_transparent, timing=policy.timing).table

    # Full opacity is the one verdict that is taken from the file, and an edit leaves it stale.
    relies_on_file = policy.require is Verdict.FULLY_OPAQUE and file.table.verdicts.fully_opaque
    if relies_on_file and _is_edited(file.table):
        raise InputError(
            f"{file.name} was edited after solving, so it may not be fully opaque; "
            "require rationally_opaque"
        )
    return file.table


def _game_to_solve(policy: Policy, game: Game) -> Game:
    if policy.weight is not None:
        return game.replace(transparency=replace(game.transparency, weight=policy.weight))
    # The Bayesian human reasons from a solved policy, which a scripted or random robot ignores.
    if not policy.follows_table and game.human.model is HumanModel.BAYESIAN:
        return game.replace(human=Human(HumanModel.LIKELIHOOD))
    return game


def _file_for_game(names: tuple[str, ...], game: Game, folder: Path) -> _TableFile:
    """The first table that has the game's rules, whatever human and bonus it was solved for."""
    comparable = _as_stored(solve(game).table).game if is_python_game(game) else game
    for name in names:
        table = load_table(folder / name)
        if _rules_only(table.game) == _rules_only(comparable):
            return _TableFile(name, table)
    raise InputError(
        f"none of {', '.join(names)} has this game's rules, start and prior, "
        f"and its {game.steps} steps"
    )


def _rules_only(game: Game) -> Game:
    return game.replace(human=Human(), transparency=Transparency())


def _as_stored(table: PolicyTable) -> PolicyTable:
    """The table as it is read back from JSON, which lists a Python game state by state."""
    if not is_python_game(table.game):
        return table
    return PolicyTable.from_json(table.to_json(), "its table")


def _check_playable(task: Task, table: PolicyTable) -> None:
    if task.scene and not (type(table.game) is GridGame and len(table.game.axes) == 2):
        raise InputError(
            "a drive needs a grid game with two axes, and no subclass of one; "
            "leave out the scene to show this game in words"
        )
    if not len(table):
        raise InputError("the game is over at its start")


def _is_edited(table: PolicyTable) -> bool:
    solved = solve(table.game, transparent=table.transparent, timing=table.timing).table
    has_other_verdict = table.verdicts.fully_opaque != solved.verdicts.fully_opaque
    return has_other_verdict or _all_actions(table) != _all_actions(solved)


def _all_actions(table: PolicyTable) -> list[str]:
    actions = []
    for situation in table:
        actions.append(table.human_action(situation))
        actions += [table.robot_action(situation, name) for name in table.game.types]
    return actions
