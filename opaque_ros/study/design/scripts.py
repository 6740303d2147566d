"""Robots whose moves the protocol lists: the one of the practice, and those of script policies."""

import functools
from collections.abc import Mapping
from dataclasses import replace

from opaque_ros.errors import InputError, choose
from opaque_ros.games import TowerGame, load_game
from opaque_ros.io.resources import shipped_path
from opaque_ros.solver import PolicyTable, solve
from opaque_ros.study.design.factorial import Design, lengths_of
from opaque_ros.study.design.steps import Play, variant_of
from opaque_ros.study.design.tables import Tables
from opaque_ros.study.protocol.factors import POLICY, TASK, Policy, PolicyKind
from opaque_ros.study.protocol.schema import Protocol, StudyKind, at_key
from opaque_ros.trial.game_in_play import GameInPlay

_MAX_ROAD_MOVES = 4


@functools.cache
def practice_road(steps: int) -> PolicyTable:
    """An empty road, so that the practice teaches the controls and none of the study's own
    scenes.
    """
    return solve(
        load_game(str(shipped_path("config", "protocols", "games", "practice.yaml"))).replace(
            steps=steps
        )
    ).table


def practice_of(protocol: Protocol, design: Design, tables: Tables) -> Play | None:
    """A study of drives is practised on the empty road, and any other in its first game."""
    script = protocol.practice
    if not script:
        return None
    if _is_on_the_road(protocol, design):
        return Play("", "", "", 0, script)
    play = Play(design.crossed[TASK].levels[0], design.crossed[POLICY].levels[0], "", 0, script)
    play = replace(play, steps=len(script) if lengths_of(protocol) else None)
    table = tables[play.variant][play.algorithm]
    # Without chance or illegal moves, nothing but the script hangs on the type.
    able = (
        name for name in table.game.types if table.game.is_plain or not _fault(table, name, script)
    )
    return replace(play, robot_type=next(able, ""))


def spelt_scripts(protocol: Protocol, design: Design, tables: Tables) -> Protocol:
    """The protocol with every script spelt as its game spells it.

    Raises `InputError` for one that cannot be played.
    """
    policies = dict(protocol.policies)
    for name, policy in policies.items():
        if policy.kind is PolicyKind.SCRIPT:
            its_tables = {variant: own[name] for variant, own in tables.items()}
            with at_key(f"policies.{name}"):
                policies[name] = _spelt_policy(protocol, design, its_tables, policy)
    practice = _spelt_practice(protocol, design, tables) if protocol.practice else ()
    return replace(protocol, policies=policies, practice=practice)


def _is_on_the_road(protocol: Protocol, design: Design) -> bool:
    if protocol.kind is StudyKind.CUSTOM:
        return bool(protocol.tasks[design.crossed[TASK].levels[0]].scene)
    return protocol.kind is not StudyKind.TOWERS


def _spelt_practice(protocol: Protocol, design: Design, tables: Tables) -> tuple[str, ...]:
    listed, lengths = protocol.practice, lengths_of(protocol)
    if _is_on_the_road(protocol, design):
        if len(listed) > _MAX_ROAD_MOVES:
            raise InputError(
                f"practice lists {len(listed)} moves, and its road has room for {_MAX_ROAD_MOVES}"
            )
        return tuple(
            choose(name, practice_road(len(listed)).game.robot_actions, "practice move")
            for name in listed
        )
    task = design.crossed[TASK].levels[0]
    played = {
        steps or tables[task][design.crossed[POLICY].levels[0]].game.steps: steps
        for steps in lengths or (None,)
    }
    if len(listed) not in played:
        raise InputError(
            f"practice lists {len(listed)} moves for a game of {' or '.join(map(str, played))} "
            "rounds"
        )
    own = tables[variant_of(task, played[len(listed)])]
    game = next(iter(own.values())).game
    noun = "block" if isinstance(game, TowerGame) else "move"
    script = tuple(choose(name, game.robot_actions, f"practice {noun}") for name in listed)
    if (
        play := practice_of(replace(protocol, practice=script), design, tables)
    ) and not play.robot_type:
        raise InputError("practice: no type of robot can always make these moves")
    for name, table in own.items():
        for robot_type in game.types if design.policies[name].follows_table else ():
            moves = GameInPlay.begin(table, robot_type).rolled_out().moves
            if tuple(move.robot for move in moves) == script:
                raise InputError(
                    f"practice: these are the {noun}s of the {name} {robot_type} robot; choose "
                    "others"
                )
    return script


def _spelt_policy(
    protocol: Protocol, design: Design, tables: Mapping[str, PolicyTable], policy: Policy
) -> Policy:
    games = [table.game for table in tables.values()]
    actions = dict.fromkeys(action for game in games for action in game.robot_actions)
    types = dict.fromkeys(name for game in games for name in game.types)

    def spelt(script: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(choose(move, actions, "move") for move in script)

    scripts = {
        choose(name, types, "robot type in scripts"): spelt(script)
        for name, script in policy.scripts.items()
    }
    policy = replace(policy, script=spelt(policy.script), scripts=scripts)
    for task, played in design.types.items():
        for variant in (variant_of(task, steps) for steps in lengths_of(protocol) or (None,)):
            for robot_type in played:
                if fault := _fault(
                    tables[variant], robot_type, scripts.get(robot_type, policy.script)
                ):
                    raise InputError(f"in {variant}, {fault}")
    return policy


def _fault(table: PolicyTable, robot_type: str, script: tuple[str, ...]) -> str:
    """Why a type cannot follow a script whatever the person does, if it cannot."""
    if len(script) < table.game.steps:
        return (
            f"the {robot_type} robot needs {table.game.steps} moves, and its script has "
            f"{len(script)}"
        )
    reached = {table.start}
    for number, action in enumerate(script, 1):
        going = [situation for situation in reached if not table.is_over(situation)]
        for legal in (table.robot_can(situation, robot_type) for situation in going):
            if action not in legal:
                return (
                    f"the {robot_type} robot cannot always take {action!r} as move {number}, only "
                    f"{', '.join(legal)}"
                )
        reached = {
            table.after(situation, human, action, outcome)
            for situation in going
            for human in table.human_can(situation)
            for outcome in table.outcomes(situation, human, action, robot_type)
        }
    return ""
