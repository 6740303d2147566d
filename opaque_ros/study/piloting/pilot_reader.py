"""Reads a pilot's games from a store, an export or a table, and checks them against the rules."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from opaque_ros.errors import InputError, choose
from opaque_ros.games import Game, State
from opaque_ros.games.checks import check_distribution
from opaque_ros.games.states import state_from_plain
from opaque_ros.people.fitting.pilot import GameReplayer, Pilot, PilotGame, StatedBelief
from opaque_ros.people.game_view import RecordedMove
from opaque_ros.study.analysis.data.tables.labels import normalize_label, rows_with_ids
from opaque_ros.study.analysis.data.tables.spreadsheet import ReadOptions, SheetRow, read_sheet
from opaque_ros.study.analysis.report.apa import name_some
from opaque_ros.study.protocol.names import at_key
from opaque_ros.study.protocol.questions import ProbeKind
from opaque_ros.study.store.database import is_store
from opaque_ros.study.store.participant import Status
from opaque_ros.study.store.privacy import pseudonymised
from opaque_ros.study.store.roster import read_roster

_TOLERANCE = 1e-6
_MAX_EXCLUSIONS_NAMED = 5
_GAME_COLUMNS = {"participant", "human_blocks", "robot_blocks"}
_ROUND_COLUMNS = {"participant", "round", "human", "robot"}
_PROBE_COLUMNS = {"participant", "moves_before", "type", "share"}
_GAME_NUMBER_COLUMNS = ("game", "tower", "drive")
_PLAYERS = ("human", "robot")
_EXPECTED_COLUMNS = (
    "participant, human_blocks and robot_blocks, "
    "or with participant, game (or tower), round, human and robot"
)
_MovesAndReward = tuple[list[RecordedMove], float | None]
_WORD_CHARACTER = r"[^\s,;|]"
_FORMULA_ESCAPE = re.compile(r"^'(?=\s*[=+\-@])")
"""The apostrophe that an export puts before text that a spreadsheet could run as a formula."""


@dataclass
class RecordedGame:
    """One participant's game.

    Attributes:
        location: Where it is recorded, for messages.
        number: Its position among the participant's games.
        reward: The total reward, or None if it is not recorded.
        probes: For each stated belief, the number of moves before it and a share by robot type.
    """

    location: str
    participant: str
    number: float
    task: str
    robot_type: str
    moves: list[RecordedMove]
    reward: float | None
    probes: list[tuple[int, Mapping[str, float]]] = field(default_factory=list)


@dataclass
class PilotRecords:
    """All that a file holds. `excluded` gives the reason for each participant who is left out."""

    games: list[RecordedGame] = field(default_factory=list)
    simulated: bool = False
    excluded: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def _outcome(text: str) -> tuple[State, float] | None:
    """Return the next state and the reward from their stored JSON, or None for empty text."""
    if not text:
        return None
    try:
        state, reward = json.loads(text)
        return state_from_plain(state), float(reward)
    except (ValueError, TypeError, RecursionError):
        raise InputError(f"outcome must be JSON such as [2, -1.0], found {text[:60]!r}") from None


def read_pilot(
    path: Path, game: Game, options: ReadOptions, *, task: str = "", ignore_rewards: bool = False
) -> Pilot:
    """Read the games of `task` or, by default, of every task that follows the game's rules.

    Raises:
        InputError: Naming the file and the cause, such as a move or reward that breaks the rules.
    """
    records = _read_store(path) if is_store(path) else _read_table(path, game, options)
    records.games.sort(key=lambda record: (record.participant.casefold(), record.number))
    by_task: dict[str, list[RecordedGame]] = defaultdict(list)
    for record in records.games:
        record.reward = None if ignore_rewards else record.reward
        by_task[record.task].append(record)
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
    counts = Counter(played.game.steps for played in games if played.game.steps != game.steps)
    if lengths := ", ".join(f"{count} of {steps}" for steps, count in sorted(counts.items())):
        others = f"games that do not have the game's {game.steps} steps"
        warnings.append(f"{others} are fitted at their own length: {lengths}")
    if names := name_some(records.excluded, _MAX_EXCLUSIONS_NAMED, ", "):
        warnings.append(f"left out, as in the analysis: {names}")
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
    types, moves, probes = replayer.game.types, record.moves, []
    for before, shares in record.probes:
        if not 0 <= before <= len(moves):
            raise InputError(
                f"a belief probe comes after {before} moves, and the game has {len(moves)}"
            )
        by_type = {
            choose(key, types, "robot type in a belief probe"): shares[key] for key in shares
        }
        check_distribution(list(by_type.values()), "a belief probe's shares")
        probes.append(StatedBelief(before, tuple(by_type.get(name, 0.0) for name in types)))
    played = replayer.replay(record.participant, moves, record.robot_type, probes, record.task)
    if record.reward is None or math.isclose(record.reward, played.reward, abs_tol=_TOLERANCE):
        return played
    raise InputError(
        f"the reward is {record.reward:.9g}, and the game's rules give {played.reward:.9g} for "
        "these moves. Correct the data, or give the game that was played as --game FILE. If "
        "only the rewards' unit differs, add --ignore-rewards"
    )


def _read_store(path: Path) -> PilotRecords:
    """Return the games of the participants who finished and whom the protocol does not exclude."""
    roster = pseudonymised(read_roster(path))
    records = PilotRecords(simulated=roster.simulated)
    for name, participant in roster.participants.items():
        unfinished = "" if participant.status is Status.FINISHED else participant.status.value
        if reason := unfinished or participant.exclusion(roster.plan.protocol.exclude):
            records.excluded[name] = reason
            continue
        games = {}
        for _, play, played in participant.plays():
            location = f"{path}: game {play.number} of {name}"
            moves = [
                RecordedMove(one.human, one.robot, _outcome(one.outcome)) for one in played.moves
            ]
            games[play.number] = RecordedGame(
                location, name, play.number, play.task, play.robot_type, moves, played.reward
            )
        for response in participant.responses():
            if response.moves_before is None or response.games[0][0].is_practice:
                continue
            probes = games[response.games[0][0].number].probes
            for question in response.form.questions:
                if question.probe not in (None, ProbeKind.GUESS):
                    probes.append(
                        (response.moves_before, question.shares(response.answers[question.id]))
                    )
        records.games += games.values()
    return records


def _read_table(path: Path, game: Game, options: ReadOptions) -> PilotRecords:
    """Return the games of a table, with a row per game or per round, or of an export's folder."""

    def is_header(names: Collection[str]) -> bool:
        has_game_number = any(name in names for name in _GAME_NUMBER_COLUMNS)
        return _GAME_COLUMNS.issubset(names) or (_ROUND_COLUMNS.issubset(names) and has_game_number)

    table = path / "rounds.csv" if path.is_dir() else path
    sheet = read_sheet(table, is_header, _EXPECTED_COLUMNS, options)
    rows, records = sheet.rows, PilotRecords(simulated=sheet.is_simulated, warnings=sheet.warnings)
    has_row_per_game = any(row.cells.keys() >= _GAME_COLUMNS for row in rows)
    read_game = _read_game_row if has_row_per_game else _read_round_rows

    rows_by_game: dict[tuple[str, float, int], list[SheetRow]] = defaultdict(list)
    for row, participant_id in rows_with_ids(rows, "participant"):
        participant, status = _unescape(participant_id), row.text("status").casefold()
        if reason := row.text("excluded") if status in ("", "finished") else status:
            records.excluded[participant] = reason
            continue
        number = _game_number(row)
        if number is not None:
            rows_by_game[participant, number, 0].append(row)
        elif has_row_per_game:
            # A row with no number is a separate game, which follows the numbered ones.
            rows_by_game[participant, math.inf, row.line].append(row)
        else:
            raise row.error("the game's number is empty")

    for (participant, number, _), game_rows in rows_by_game.items():
        first = game_rows[0]
        moves, reward = read_game(game_rows, game)
        if not moves or not all(move.human and move.robot for move in moves):
            records.warnings.append(
                f"line {first.line}: a game of {participant} is left out, as a move is missing"
            )
            continue
        task, robot_type = normalize_label(first.text("task")), _unescape(first.text("robot_type"))
        record = RecordedGame(first.location, participant, number, task, robot_type, moves, reward)
        records.games.append(record)
    if path.is_dir():
        _add_probes(records, path / "probes.csv", options)
    return records


def _participant(row: SheetRow) -> str:
    return _unescape(row.cell("participant"))


def _game_number(row: SheetRow) -> float | None:
    numbers = map(row.number, _GAME_NUMBER_COLUMNS)
    return next((number for number in numbers if number is not None), None)


def _read_game_row(rows: Sequence[SheetRow], game: Game) -> _MovesAndReward:
    """Return the moves and the reward of a game that has one row."""
    row = rows[0]
    if len(rows) > 1:
        raise rows[1].error(
            f"{_participant(row)} has a game with this number already, on line {row.line}"
        )
    # An action's name may itself hold a separator, as "dark red" does.
    longest_first = sorted({*game.human_actions, *game.robot_actions}, key=len, reverse=True)
    action = "|".join(map(re.escape, longest_first))
    move = re.compile(f"(?:{action})(?!{_WORD_CHARACTER})|{_WORD_CHARACTER}+", re.IGNORECASE)
    human, robot = (move.findall(_unescape(row.text(f"{who}_blocks"))) for who in _PLAYERS)
    if human and robot and len(human) != len(robot):
        raise row.error(f"human_blocks has {len(human)} moves, and robot_blocks {len(robot)}")
    return [RecordedMove(*pair) for pair in zip(human, robot, strict=False)], row.number("reward")


def _read_round_rows(rows: Sequence[SheetRow], game: Game) -> _MovesAndReward:
    """Return the moves and the reward of a game that has a row per round, counted from 0 or 1."""
    in_order = sorted(rows, key=lambda row: row.number("round") or 0)
    first_round = 0 if in_order[0].number("round") == 0 else 1
    moves = []
    for expected, row in enumerate(in_order, first_round):
        number = row.number("round")
        if number != expected:
            found = "none" if number is None else f"{number:g}"
            raise row.error(
                f"expected round {expected} of this game of {_participant(row)}, found {found}"
            )
        (human, robot), outcome = (_action(row, who, game) for who in _PLAYERS), row.text("outcome")
        with at_key(row.location):
            moves.append(RecordedMove(human, robot, _outcome(outcome)))
    gains = [row.number("gain") for row in rows]
    known_gains = [gain for gain in gains if gain is not None]
    return moves, sum(known_gains) if len(known_gains) == len(gains) else None


def _action(row: SheetRow, column: str, game: Game) -> str:
    """Read an action. A game may call one "none", which would otherwise mean a missing value."""
    cell = _unescape(row.cell(column))
    actions = {action.casefold() for action in (*game.human_actions, *game.robot_actions)}
    return cell if cell.casefold() in actions else row.text(column)


def _add_probes(records: PilotRecords, path: Path, options: ReadOptions) -> None:
    """Attach the stated beliefs in an export's `probes.csv`, which has a row per robot type."""
    if not path.is_file() or not path.stat().st_size:
        return
    answers: dict[tuple[str, float, int, str], dict[str, float]] = defaultdict(dict)
    wanted = ", ".join(sorted(_PROBE_COLUMNS))
    for row in read_sheet(path, _PROBE_COLUMNS.issubset, wanted, options).rows:
        number, share = _game_number(row), row.number("share")
        moves_before = row.number("moves_before")
        is_guess = row.text("probe").casefold() == "guess"
        if number is None or moves_before is None or share is None or is_guess:
            continue
        probe = normalize_label(_participant(row)), number, int(moves_before), row.text("question")
        answers[probe][_unescape(row.text("type"))] = share

    games = {(normalize_label(game.participant), game.number): game for game in records.games}
    for (participant, number, moves_before, _), shares in answers.items():
        if (participant, number) in games:
            games[participant, number].probes.append((moves_before, shares))


def _unescape(cell: str) -> str:
    return _FORMULA_ESCAPE.sub("", cell)
