"""Solves or reads the table of each of a protocol's policies, in each of its games."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.games import (
    Game,
    GridGame,
    Human,
    HumanModel,
    Transparency,
    load_game,
    reporting_user_errors,
)
from opaque_ros.games.files.loading import GAME_NAMES
from opaque_ros.games.files.schema import is_python_game
from opaque_ros.io.resources import find_config
from opaque_ros.rig.checks import tower_game
from opaque_ros.solver import PolicyTable, load_table, solve
from opaque_ros.study.design.factorial import lengths_of
from opaque_ros.study.design.presets import policies_of
from opaque_ros.study.design.steps import variant_of
from opaque_ros.study.protocol.factors import Policy, PolicyKind, Verdict
from opaque_ros.study.protocol.schema import Protocol, StudyKind, Task, at_key

Tables = dict[str, dict[str, PolicyTable]]
"""By variant, then by policy."""


def tables_of(protocol: Protocol, folder: Path) -> Tables:
    """Raises `InputError`, naming the key, for a game that cannot be played."""
    tables, lengths, policies = {}, lengths_of(protocol), policies_of(protocol)
    for key, task in protocol.tasks.items() if policies else ():
        if lengths and (task.steps or task.tables):
            raise InputError(
                f"tasks.{key}: with a length factor, a task has a game and neither steps nor tables"
            )
        for steps in lengths or (None,):
            with at_key(f"tasks.{variant_of(key, steps)}"):
                own = tables[variant_of(key, steps)] = _of_task(
                    task, steps or task.steps, policies, folder
                )
                _check_playable(task, next(iter(own.values())))
            if protocol.kind is StudyKind.TOWERS:
                tower_game(own["opaque"], f"tasks.{key}")
    return tables


def _of_task(
    task: Task, steps: int | None, policies: Mapping[str, Policy], folder: Path
) -> dict[str, PolicyTable]:
    if task.tables:
        ready = {
            PolicyKind(name): (file, load_table(folder / file))
            for name, file in task.tables.items()
        }
        game = ready[PolicyKind.OPAQUE][1].game
        if game != ready[PolicyKind.TRANSPARENT][1].game:
            raise InputError("the two tables are of different games")
        return {
            name: _of_policy(name, policy, game, folder, ready) for name, policy in policies.items()
        }
    source = (
        task.game
        if task.game.casefold() in GAME_NAMES
        else str(find_config(task.game, "game", folder))
    )
    with reporting_user_errors(source):
        game = load_game(source)
        game = game if steps is None else game.replace(steps=steps)
        tables = {
            name: _of_policy(name, policy, game, folder, {}) for name, policy in policies.items()
        }
        # Writing it out runs more of its code, and what fails there must fail before anyone enrols.
        _as_stored(next(iter(tables.values())))
    return tables


def _of_policy(
    name: str,
    policy: Policy,
    game: Game,
    folder: Path,
    ready: Mapping[PolicyKind, tuple[str, PolicyTable]],
) -> PolicyTable:
    file = ""
    if policy.kind is PolicyKind.TABLE:
        with at_key(f"policies.{name}.tables"):
            file, table = _among(policy.tables, game, folder)
    elif policy.kind in ready and policy.weight is None:
        file, table = ready[policy.kind]
    else:
        with at_key(f"policies.{name}"):
            table = solve(
                _as_seen_by(policy, game), transparent=policy.kind is PolicyKind.TRANSPARENT
            ).table
    # Full opacity is the one verdict that is taken from a file's text, which does not follow an
    # edit to its rows.
    if (
        file
        and policy.require is Verdict.FULLY_OPAQUE
        and table.verdicts.fully_opaque
        and _is_edited(table)
    ):
        raise InputError(
            f"{file} was edited after solving, so it may not be fully opaque; require "
            "rationally_opaque"
        )
    return table


def _as_seen_by(policy: Policy, game: Game) -> Game:
    if policy.weight is not None:
        return game.replace(transparency=replace(game.transparency, weight=policy.weight))
    # The Bayesian human's likelihood is a solved policy, which a script or a random robot does not
    # follow.
    if not policy.follows_table and game.human.model is HumanModel.BAYESIAN:
        return game.replace(human=Human(HumanModel.LIKELIHOOD))
    return game


def _among(files: tuple[str, ...], game: Game, folder: Path) -> tuple[str, PolicyTable]:
    """The first table with the game's rules, whatever human and bonus it was solved for."""
    rules = _rules_of(_as_stored(solve(game).table).game if is_python_game(game) else game)
    for file in files:
        table = load_table(folder / file)
        if _rules_of(table.game) == rules:
            return file, table
    raise InputError(
        f"none of {', '.join(files)} has this game's rules, start and prior, and its {game.steps} "
        "steps"
    )


def _rules_of(game: Game) -> Game:
    return game.replace(human=Human(), transparency=Transparency())


def _as_stored(table: PolicyTable) -> PolicyTable:
    return (
        PolicyTable.from_json(table.to_json(), "its table") if is_python_game(table.game) else table
    )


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
    return (
        _choices(table) != _choices(solved)
        or table.verdicts.fully_opaque != solved.verdicts.fully_opaque
    )


def _choices(table: PolicyTable) -> list[tuple[str, ...]]:
    types = table.game.types
    return [
        (table.human_action(each), *(table.robot_action(each, name) for name in types))
        for each in table
    ]
