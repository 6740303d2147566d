"""Reads a pilot's moves from a store, an export or a table, and replays them by a game's rules."""

import dataclasses
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from opaque_ros.errors import InputError, choose
from opaque_ros.games import Game
from opaque_ros.games.checks import check_distribution
from opaque_ros.people.fitting.pilot import Pilot, PlayedGame, Probe, Recorded, Replayer
from opaque_ros.study.analysis.data.tables.spreadsheet import ReadOptions
from opaque_ros.study.piloting.records import GameRecord, Records, outcome_of
from opaque_ros.study.piloting.table_reader import table_records
from opaque_ros.study.protocol import questions
from opaque_ros.study.store.event_log import SIGNATURE
from opaque_ros.study.store.participant import Participant, Status
from opaque_ros.study.store.privacy import pseudonymised
from opaque_ros.study.store.roster import read_roster

_REWARD_ROUNDING = 1e-6
_MOST_NAMED = 5


def read_pilot(
    path: Path, game: Game, dialect: ReadOptions, *, task: str = "", ignore_rewards: bool = False
) -> Pilot:
    """Of a study with several tasks, it takes `task`, or else those that were played by this game's
    rules.

    Raises:
        InputError: naming the file and the cause, as for a move or a reward that the rules do not
        give.
    """
    records = _store_records(path) if _is_store(path) else table_records(path, game, dialect)
    warnings, replayer = records.warnings, Replayer(game)
    tasks: dict[str, list[GameRecord]] = defaultdict(list)
    for record in sorted(
        records.games, key=lambda each: (each.participant.casefold(), each.number)
    ):
        tasks[record.task].append(
            dataclasses.replace(record, reward=None) if ignore_rewards else record
        )
    if task:
        if not any(tasks):
            raise InputError(f"{path}: these data name no tasks, so leave out --task")
        task = choose(task, filter(None, tasks), "task")
        tasks = {task: tasks[task]}
    played, other_tasks = list[PlayedGame](), dict[str, str]()
    for name, own in tasks.items():
        fitting, causes = _replay_all(own, replayer)
        if not causes:
            played += fitting
            continue
        cause = f"{len(causes)} of {len(own)} games do not fit the rules: {causes[0]}"
        if len(tasks) == 1:
            raise InputError(cause)
        if fitting:
            raise InputError(
                f"{cause}. The task {name} fits in part. If it is another game, name the one to "
                f"fit: --task {' or '.join(filter(None, tasks))}"
            )
        other_tasks[name] = causes[0]
    if other_tasks and not played:
        raise InputError(
            f"none of its tasks ({', '.join(tasks)}) is this game: "
            f"{next(iter(other_tasks.values()))}"
        )
    warnings += [
        f"the task {name} is left out, as none of its games fits this game's rules"
        for name in other_tasks
    ]
    warnings += _other_lengths(played, game) + _left_out(records.left_out)
    return Pilot(str(path), game, tuple(played), records.simulated, tuple(warnings))


def _is_store(path: Path) -> bool:
    if path.is_dir():
        return False
    try:
        with path.open("rb") as file:
            return file.read(len(SIGNATURE)) == SIGNATURE
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def _store_records(path: Path) -> Records:
    roster = pseudonymised(read_roster(path))
    records = Records(simulated=roster.simulated)
    for each in roster.participants.values():
        is_finished = each.status is Status.FINISHED
        if reason := (
            each.exclusion(roster.plan.protocol.exclude) if is_finished else each.status.value
        ):
            records.left_out[each.id] = reason
        else:
            records.games += _games_of(each, path)
    return records


def _games_of(participant: Participant, path: Path) -> list[GameRecord]:
    games = {}
    for _, play, done in participant.plays():
        where = f"{path}: game {play.number} of {participant.id}"
        moves = [Recorded(move.human, move.robot, outcome_of(move.outcome)) for move in done.moves]
        games[play.number] = GameRecord(
            where, participant.id, play.number, play.task, play.robot_type, moves, done.reward
        )
    for filled in participant.forms():
        if filled.moves_before is None or not (record := games.get(filled.games[0][0].number)):
            continue
        probes = (
            each
            for each in filled.form.questions
            if each.probe not in (None, questions.ProbeKind.GUESS)
        )
        record.probes += [
            (filled.moves_before, each.shares(filled.answers[each.id])) for each in probes
        ]
    return list(games.values())


def _replay_all(
    records: Sequence[GameRecord], replayer: Replayer
) -> tuple[list[PlayedGame], list[str]]:
    """The games that fit the rules, and for each of the others why not."""
    fitting, causes = [], []
    for record in records:
        try:
            fitting.append(_replayed(record, replayer))
        except InputError as error:
            causes.append(f"{record.where}: {error}")
    return fitting, causes


def _replayed(record: GameRecord, replayer: Replayer) -> PlayedGame:
    probes = [_probe(moves, shares, record, replayer.game) for moves, shares in record.probes]
    played = replayer.played(record.participant, record.moves, record.robot_type, probes)
    if record.reward is not None and not math.isclose(
        record.reward, played.reward, abs_tol=_REWARD_ROUNDING
    ):
        raise InputError(
            f"the reward is {record.reward:.9g}, and the game's rules give {played.reward:.9g} for "
            "these moves. Correct the data, or give the game that was played as --game FILE. If "
            "only the rewards' unit differs, add --ignore-rewards"
        )
    return played


def _probe(moves_before: int, shares: Mapping[str, float], record: GameRecord, game: Game) -> Probe:
    if not 0 <= moves_before <= len(record.moves):
        raise InputError(
            f"a belief probe comes after {moves_before} moves, and the game has {len(record.moves)}"
        )
    spelt = {
        choose(name, game.types, "robot type in a belief probe"): share
        for name, share in shares.items()
    }
    check_distribution(list(spelt.values()), "a belief probe's shares")
    return Probe(moves_before, tuple(spelt.get(name, 0.0) for name in game.types))


def _other_lengths(played: Sequence[PlayedGame], game: Game) -> list[str]:
    lengths = Counter(each.game.steps for each in played if each.game.steps != game.steps)
    named = ", ".join(f"{count} of {steps}" for steps, count in sorted(lengths.items()))
    return [
        f"games that do not have the game's {game.steps} steps are fitted at their own length: "
        f"{named}"
    ] * bool(named)


def _left_out(reasons: Mapping[str, str]) -> list[str]:
    named = [f"{name} ({why})" for name, why in reasons.items()]
    more = f", and {len(named) - _MOST_NAMED} more" * (len(named) > _MOST_NAMED)
    return [f"left out, as in the analysis: {', '.join(named[:_MOST_NAMED])}{more}"] * bool(named)
