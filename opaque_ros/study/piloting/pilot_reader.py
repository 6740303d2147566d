"""Reads a pilot's games from a store, an export or a table, and checks them against the rules."""

import dataclasses
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from opaque_ros.errors import InputError, choose
from opaque_ros.games import Game
from opaque_ros.games.checks import check_distribution
from opaque_ros.people.fitting.pilot import GameReplayer, Pilot, PilotGame, StatedBelief
from opaque_ros.study.analysis.data.tables.spreadsheet import ReadOptions
from opaque_ros.study.piloting.records import RecordedGame
from opaque_ros.study.piloting.store_reader import read_store_records
from opaque_ros.study.piloting.table_reader import read_table_records
from opaque_ros.study.store.database import is_store

_REWARD_TOLERANCE = 1e-6
_MAX_EXCLUSIONS_NAMED = 5


def read_pilot(
    path: Path, game: Game, options: ReadOptions, *, task: str = "", ignore_rewards: bool = False
) -> Pilot:
    """Read the games of `task` or, by default, of every task that follows the game's rules.

    Raises:
        InputError: Naming the file and the cause, such as a move or reward that breaks the rules.
    """
    if is_store(path):
        records = read_store_records(path)
    else:
        records = read_table_records(path, game, options)
    records.games.sort(key=lambda record: (record.participant.casefold(), record.number))
    by_task: dict[str, list[RecordedGame]] = defaultdict(list)
    for record in records.games:
        by_task[record.task].append(
            dataclasses.replace(record, reward=None) if ignore_rewards else record
        )
    if task:
        if not any(by_task):
            raise InputError(f"{path}: these data name no tasks, so leave out --task")
        task = choose(task, filter(None, by_task), "task")
        by_task = {task: by_task[task]}

    games, other_tasks = _replay_tasks(by_task, GameReplayer(game))
    warnings = records.warnings + [
        f"the task {name} is left out, as none of its games fits this game's rules"
        for name in other_tasks
    ]
    warnings += _length_warnings(games, game) + _exclusion_warnings(records.excluded)
    return Pilot(str(path), game, tuple(games), records.simulated, tuple(warnings))


def _replay_tasks(
    by_task: Mapping[str, Sequence[RecordedGame]], replayer: GameReplayer
) -> tuple[list[PilotGame], list[str]]:
    """Return the games of the tasks that follow the rules, and the names of the other tasks.

    A task that follows them only in part is an error: it may be this game, with faulty data.
    """
    games: list[PilotGame] = []
    other_tasks: dict[str, str] = {}
    for name, records in by_task.items():
        valid, errors = [], []
        for record in records:
            try:
                valid.append(_replay(record, replayer))
            except InputError as error:
                errors.append(f"{record.location}: {error}")
        if not errors:
            games += valid
            continue
        problem = f"{len(errors)} of {len(records)} games do not fit the rules: {errors[0]}"
        if len(by_task) == 1:
            raise InputError(problem)
        if valid:
            raise InputError(
                f"{problem}. The task {name} fits in part. If it is another game, name the one to "
                f"fit: --task {' or '.join(filter(None, by_task))}"
            )
        other_tasks[name] = errors[0]
    if other_tasks and not games:
        first_error = next(iter(other_tasks.values()))
        raise InputError(f"none of its tasks ({', '.join(by_task)}) is this game: {first_error}")
    return games, list(other_tasks)


def _replay(record: RecordedGame, replayer: GameReplayer) -> PilotGame:
    probes = [
        _stated_belief(moves_before, shares, len(record.moves), replayer.game)
        for moves_before, shares in record.probes
    ]
    played = replayer.replay(
        record.participant, record.moves, record.robot_type, probes, record.task
    )
    if record.reward is None:
        return played
    if math.isclose(record.reward, played.reward, abs_tol=_REWARD_TOLERANCE):
        return played
    raise InputError(
        f"the reward is {record.reward:.9g}, and the game's rules give {played.reward:.9g} for "
        "these moves. Correct the data, or give the game that was played as --game FILE. If "
        "only the rewards' unit differs, add --ignore-rewards"
    )


def _stated_belief(
    moves_before: int, shares: Mapping[str, float], move_count: int, game: Game
) -> StatedBelief:
    if not 0 <= moves_before <= move_count:
        raise InputError(
            f"a belief probe comes after {moves_before} moves, and the game has {move_count}"
        )
    by_type = {
        choose(name, game.types, "robot type in a belief probe"): share
        for name, share in shares.items()
    }
    check_distribution(list(by_type.values()), "a belief probe's shares")
    return StatedBelief(moves_before, tuple(by_type.get(name, 0.0) for name in game.types))


def _length_warnings(games: Sequence[PilotGame], game: Game) -> list[str]:
    counts = Counter(played.game.steps for played in games if played.game.steps != game.steps)
    if not counts:
        return []
    lengths = ", ".join(f"{count} of {steps}" for steps, count in sorted(counts.items()))
    return [
        f"games that do not have the game's {game.steps} steps are fitted at their own length: "
        f"{lengths}"
    ]


def _exclusion_warnings(reasons: Mapping[str, str]) -> list[str]:
    if not reasons:
        return []
    named = [f"{name} ({reason})" for name, reason in reasons.items()][:_MAX_EXCLUSIONS_NAMED]
    if len(reasons) > len(named):
        named.append(f"and {len(reasons) - len(named)} more")
    return [f"left out, as in the analysis: {', '.join(named)}"]
