"""Reads a pilot's moves from a store, an export or a table, and replays them by a game's rules."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from opaque_ros.errors import InputError, choose
from opaque_ros.games import Game
from opaque_ros.games._checks import check_distribution
from opaque_ros.people.fitting._pilot import Pilot, PlayedGame, Probe, Recorded, Replayer
from opaque_ros.study.design import questions
from opaque_ros.study.piloting._records import GameRecord, Records, outcome_of
from opaque_ros.study.piloting._tables import Dialect, table_records
from opaque_ros.study.storage.participant import Participant, Status
from opaque_ros.study.storage.roster import read_roster
from opaque_ros.study.storage.store import SIGNATURE

_REWARD_ROUNDING = 1e-6
_MOST_NAMED = 5


def read_pilot(path: Path, game: Game, dialect: Dialect) -> Pilot:
    """Of a study with several tasks, it takes those that were played by this game's rules.

    Raises:
        InputError: naming the file and the cause.
    """
    records = _store_records(path) if _is_store(path) else table_records(path, game, dialect)
    warnings, replayer = records.warnings, Replayer(game)
    tasks: dict[str, list[GameRecord]] = defaultdict(list)
    for record in sorted(records.games, key=lambda each: (each.participant.casefold(), each.number)):
        tasks[record.task].append(record)
    played, refusals = list[PlayedGame](), dict[str, str]()
    for task, own in tasks.items():
        try:
            replayed = [_replayed(record, replayer) for record in own]
        except InputError as error:
            refusals[task] = str(error)
            continue
        doubt = _other_rewards(own, replayed)
        if doubt and len(tasks) > 1:
            refusals[task] = doubt
        else:
            played += replayed
            warnings += [f"{doubt}; check --game"] * bool(doubt)
    if refusals and not played:
        several = f"none of its tasks ({', '.join(tasks)}) is this game: " * (len(tasks) > 1)
        raise InputError(several + next(iter(refusals.values())))
    warnings += [f"the task {task} is left out, as it is not this game: {why}" for task, why in refusals.items()]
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
    roster = read_roster(path)
    records = Records(simulated=roster.simulated)
    for each in roster.participants.values():
        is_finished = each.status is Status.FINISHED
        if reason := each.exclusion(roster.plan.protocol.exclude) if is_finished else each.status.value:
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
        probes = (each for each in filled.form.questions if each.probe not in (None, questions.Probe.GUESS))
        record.probes += [(filled.moves_before, each.shares(filled.answers[each.id])) for each in probes]
    return list(games.values())


def _replayed(record: GameRecord, replayer: Replayer) -> PlayedGame:
    try:
        probes = [_probe(moves, shares, record, replayer.game) for moves, shares in record.probes]
        return replayer.played(record.participant, record.moves, record.robot_type, probes)
    except InputError as error:
        raise InputError(f"{record.where}: {error}") from None


def _probe(moves_before: int, shares: Mapping[str, float], record: GameRecord, game: Game) -> Probe:
    if not 0 <= moves_before <= len(record.moves):
        raise InputError(f"a belief probe comes after {moves_before} moves, and the game has {len(record.moves)}")
    spelt = {choose(name, game.types, "robot type in a belief probe"): share for name, share in shares.items()}
    check_distribution(list(spelt.values()), "a belief probe's shares")
    return Probe(moves_before, tuple(spelt.get(name, 0.0) for name in game.types))


def _other_rewards(records: Sequence[GameRecord], replayed: Sequence[PlayedGame]) -> str:
    differing = [
        (record, own.reward)
        for record, own in zip(records, replayed, strict=True)
        if record.reward is not None and not math.isclose(record.reward, own.reward, abs_tol=_REWARD_ROUNDING)
    ]
    if not differing:
        return ""
    first, by_rules = differing[0]
    return (
        f"{len(differing)} of {len(records)} games have a reward that the rules do not give "
        f"({first.where} has {first.reward:g} for {by_rules:g})"
    )


def _other_lengths(played: Sequence[PlayedGame], game: Game) -> list[str]:
    lengths = Counter(each.game.steps for each in played if each.game.steps != game.steps)
    named = ", ".join(f"{count} of {steps}" for steps, count in sorted(lengths.items()))
    return [f"games that do not have the game's {game.steps} steps are fitted at their own length: {named}"] * bool(
        named
    )


def _left_out(reasons: Mapping[str, str]) -> list[str]:
    named = [f"{name} ({why})" for name, why in reasons.items()]
    more = f", and {len(named) - _MOST_NAMED} more" * (len(named) > _MOST_NAMED)
    return [f"left out, as in the analysis: {', '.join(named[:_MOST_NAMED])}{more}"] * bool(named)
