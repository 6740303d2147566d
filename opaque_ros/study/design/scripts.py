"""Robots whose moves the protocol lists: the practice robot, and those of script policies."""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import replace

from opaque_ros.errors import InputError, choose
from opaque_ros.games import TowerGame, load_game
from opaque_ros.io.resources import shipped_path
from opaque_ros.solver import PolicyTable, solve
from opaque_ros.study.design.factorial import Design, lengths_of, variants_of
from opaque_ros.study.design.steps import Play
from opaque_ros.study.design.tables import Tables, any_table
from opaque_ros.study.protocol.factors import POLICY, TASK, Policy, PolicyKind
from opaque_ros.study.protocol.schema import Protocol, at_key
from opaque_ros.trial.game_in_play import GameInPlay

_MAX_ROAD_MOVES = 4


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
    scripts = {
        choose(name, types, "robot type in scripts"): _spelt(script, actions, "move")
        for name, script in policy.scripts.items()
    }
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
