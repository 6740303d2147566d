"""What each robot plays by: a policy table that is solved or loaded, or a script of moves."""

import functools
import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from opaque_ros.errors import InputError, choose
from opaque_ros.games import Game, Human, HumanModel, TowerGame, Transparency, load_game
from opaque_ros.games.builtin.grid import GridGame
from opaque_ros.games.files.loading import GAME_NAMES
from opaque_ros.games.files.schema import is_python_game
from opaque_ros.games.user_code import reporting_user_errors
from opaque_ros.io.resources import find_config, shipped_path
from opaque_ros.rig.checks import tower_game
from opaque_ros.solver import PolicyTable, load_table, solve
from opaque_ros.study.design.factorial import Design, lengths_of, variants_of
from opaque_ros.study.design.steps import Play
from opaque_ros.study.protocol.factors import POLICY, TASK, Policy, PolicyKind, Verdict
from opaque_ros.study.protocol.names import at_key, respelt
from opaque_ros.study.protocol.reading import policies_of, preset_of
from opaque_ros.study.protocol.schema import ALGORITHMS, Protocol, Task
from opaque_ros.trial.game_in_play import GameInPlay

_CACHED_FINGERPRINTS = 256

Tables = dict[str, dict[str, PolicyTable]]
"""Policy tables by variant (a task at one length), then by policy."""
_MAX_ROAD_MOVES = 4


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
                tables[variant] = _task_tables(task, steps or task.steps, policies, folder)
                table = any_table(tables[variant])
                if task.scene and not (type(table.game) is GridGame and len(table.game.axes) == 2):
                    raise InputError(
                        "a drive needs a grid game with two axes, and no subclass of one; "
                        "leave out the scene to show this game in words"
                    )
                if not len(table):
                    raise InputError("the game is over at its start")
            if preset_of(protocol).towers_only:
                tower_game(table, f"tasks.{name}")
    return tables


def any_table(by_policy: Mapping[str, PolicyTable]) -> PolicyTable:
    """One of a variant's tables, which all have the same rules."""
    return next(iter(by_policy.values()))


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


def _task_tables(
    task: Task, steps: int | None, policies: Mapping[str, Policy], folder: Path
) -> dict[str, PolicyTable]:
    files = {
        PolicyKind(kind): (name, load_table(folder / name)) for kind, name in task.tables.items()
    }

    def table_for(name: str, policy: Policy, game: Game) -> PolicyTable:
        if policy.kind is PolicyKind.TABLE:
            with at_key(f"policies.{name}.tables"):
                file, table = _file_for_game(policy.tables, game, folder)
        elif policy.kind in files and policy.weight is None:
            file, table = files[policy.kind]
        else:
            with at_key(f"policies.{name}"):
                return _solved_table(policy, game)
        # Full opacity is the one verdict that is taken from the file, and an edit leaves it stale.
        relies_on_file = policy.require is Verdict.FULLY_OPAQUE and table.verdicts.fully_opaque
        if relies_on_file and _is_edited(table):
            raise InputError(
                f"{file} was edited after solving, so it may not be fully opaque; "
                "require rationally_opaque"
            )
        return table

    if files:
        game, other = (files[PolicyKind(kind)][1].game for kind in ALGORITHMS)
        if game != other:
            raise InputError("the two tables are of different games")
        return {name: table_for(name, policy, game) for name, policy in policies.items()}
    is_built_in = task.game.casefold() in GAME_NAMES
    source = task.game if is_built_in else str(find_config(task.game, "game", folder))
    with reporting_user_errors(source):
        game = load_game(source) if steps is None else load_game(source).replace(steps=steps)
        tables = {name: table_for(name, policy, game) for name, policy in policies.items()}
        # Storing a Python game runs more of its code, which must not fail once people enrol.
        _as_stored(any_table(tables))
    return tables


def _solved_table(policy: Policy, game: Game) -> PolicyTable:
    if policy.weight is not None:
        game = game.replace(transparency=replace(game.transparency, weight=policy.weight))
    # The Bayesian human reasons from a solved policy, which a scripted or random robot ignores.
    if not policy.follows_table and game.human.model is HumanModel.BAYESIAN:
        game = game.replace(human=Human(HumanModel.LIKELIHOOD))
    return solve(
        game, transparent=policy.kind is PolicyKind.TRANSPARENT, timing=policy.timing
    ).table


def _file_for_game(names: tuple[str, ...], game: Game, folder: Path) -> tuple[str, PolicyTable]:
    """The first table that has the game's rules, whatever human and bonus it was solved for."""
    comparable = _as_stored(solve(game).table).game if is_python_game(game) else game
    rules = comparable.replace(human=Human(), transparency=Transparency())
    for name in names:
        table = load_table(folder / name)
        if table.game.replace(human=Human(), transparency=Transparency()) == rules:
            return name, table
    raise InputError(
        f"none of {', '.join(names)} has this game's rules, start and prior, "
        f"and its {game.steps} steps"
    )


def _is_edited(table: PolicyTable) -> bool:
    solved = solve(table.game, transparent=table.transparent, timing=table.timing).table
    has_other_verdict = table.verdicts.fully_opaque != solved.verdicts.fully_opaque
    return has_other_verdict or _all_actions(table) != _all_actions(solved)


def _all_actions(table: PolicyTable) -> list[tuple[str, ...]]:
    types = table.game.types
    return [
        (table.human_action(at), *(table.robot_action(at, one) for one in types)) for at in table
    ]


def _as_stored(table: PolicyTable) -> PolicyTable:
    """The table as it is read back from JSON, which lists a Python game state by state."""
    if not is_python_game(table.game):
        return table
    return PolicyTable.from_json(table.to_json(), "its table")


@functools.cache
def practice_road(steps: int) -> PolicyTable:
    """An empty road, on which the practice teaches the controls and none of the study's scenes."""
    path = shipped_path("config", "protocols", "games", "practice.yaml")
    return solve(load_game(str(path)).replace(steps=steps)).table


def practice_of(protocol: Protocol, design: Design, tables: Tables) -> Play | None:
    """The practice game, if any: the empty road in a study of drives, or else the first task.

    Its `robot_type` is empty if no type can follow the script.
    """
    script = protocol.practice
    if not script:
        return None
    if design.practises_on_road:
        return Play(task="", algorithm="", robot_type="", number=0, script=script)
    task, policy = design.levels(TASK)[0], design.levels(POLICY)[0]
    steps = len(script) if lengths_of(protocol) else None
    play = Play(task, policy, robot_type="", number=0, script=script, steps=steps)
    table = tables[play.variant][policy]
    for robot_type in table.game.types:
        # Without chance or illegal moves, the type makes no difference to a scripted game.
        if table.game.is_plain or not _script_problem(table, robot_type, script):
            return replace(play, robot_type=robot_type)
    return play


def with_checked_scripts(protocol: Protocol, design: Design, tables: Tables) -> Protocol:
    """The protocol with the moves of every script spelt as its game spells them.

    Raises:
        InputError: For a script that cannot be played.
    """
    policies = dict(protocol.policies)
    for name, policy in policies.items():
        if policy.kind is PolicyKind.SCRIPT:
            by_variant = {variant: by_policy[name] for variant, by_policy in tables.items()}
            with at_key(f"policies.{name}"):
                policies[name] = _checked_policy(policy, protocol, design, by_variant)
    practice = _checked_practice(protocol, design, tables) if protocol.practice else ()
    return replace(protocol, policies=policies, practice=practice)


def _checked_practice(protocol: Protocol, design: Design, tables: Tables) -> tuple[str, ...]:
    length = len(protocol.practice)
    if design.practises_on_road:
        if length > _MAX_ROAD_MOVES:
            raise InputError(
                f"practice lists {length} moves, and its road has room for {_MAX_ROAD_MOVES}"
            )
        return _spelt(protocol.practice, practice_road(length).game.robot_actions, "practice move")

    variants = variants_of(protocol, design.levels(TASK)[0])
    by_length = {any_table(tables[variant]).game.steps: tables[variant] for variant in variants}
    if length not in by_length:
        lengths = " or ".join(map(str, by_length))
        raise InputError(f"practice lists {length} moves for a game of {lengths} rounds")
    game = any_table(by_length[length]).game
    noun = "block" if isinstance(game, TowerGame) else "move"
    script = _spelt(protocol.practice, game.robot_actions, f"practice {noun}")
    play = practice_of(replace(protocol, practice=script), design, tables)
    if play and not play.robot_type:
        raise InputError("practice: no type of robot can always make these moves")

    # A practice that repeats a condition would give that condition a head start.
    for name, table in by_length[length].items():
        if not design.policies[name].follows_table:
            continue
        for robot_type in game.types:
            moves = GameInPlay.begin(table, robot_type).rolled_out().moves
            if tuple(move.robot for move in moves) == script:
                raise InputError(
                    f"practice: these are the {noun}s of the {name} {robot_type} robot; "
                    "choose others"
                )
    return script


def _checked_policy(
    policy: Policy, protocol: Protocol, design: Design, by_variant: Mapping[str, PolicyTable]
) -> Policy:
    games = [table.game for table in by_variant.values()]
    actions = dict.fromkeys(action for game in games for action in game.robot_actions)
    types = dict.fromkeys(name for game in games for name in game.types)
    by_type = respelt(policy.scripts, lambda key: choose(key, types, "robot type in scripts"))
    scripts = {name: _spelt(script, actions, "move") for name, script in by_type.items()}
    policy = replace(policy, script=_spelt(policy.script, actions, "move"), scripts=scripts)
    for task, robot_types in design.types.items():
        for variant in variants_of(protocol, task):
            for robot_type in robot_types:
                script = policy.script_for(robot_type)
                if problem := _script_problem(by_variant[variant], robot_type, script):
                    raise InputError(f"in {variant}, {problem}")
    return policy


def _spelt(script: tuple[str, ...], actions: Iterable[str], what: str) -> tuple[str, ...]:
    return tuple(choose(move, actions, what) for move in script)


def _script_problem(table: PolicyTable, robot_type: str, script: tuple[str, ...]) -> str:
    """Why a type cannot follow a script against every human move. It is empty if the type can."""
    steps = table.game.steps
    if len(script) < steps:
        return f"the {robot_type} robot needs {steps} moves, and its script has {len(script)}"
    reachable = {table.start}
    for number, action in enumerate(script, 1):
        ongoing = [situation for situation in reachable if not table.is_over(situation)]
        for situation in ongoing:
            legal = table.robot_can(situation, robot_type)
            if action not in legal:
                return (
                    f"the {robot_type} robot cannot always take {action!r} as move {number}, "
                    f"only {', '.join(legal)}"
                )
        if table.game.is_plain:
            continue  # The legal moves are the same in every situation.
        reachable = {
            successor.situation
            for situation in ongoing
            for human in table.human_can(situation)
            for successor in table.successors(situation, human, action, robot_type)
        }
    return ""
