"""Finds a pilot's games in a table, which has either a row per game or a row per round."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.games import Game
from opaque_ros.people.game_view import RecordedMove
from opaque_ros.study.analysis.data.tables.labels import normalize_label, rows_with_ids
from opaque_ros.study.analysis.data.tables.long_or_wide import is_simulated
from opaque_ros.study.analysis.data.tables.spreadsheet import ReadOptions, SheetRow, read_rows
from opaque_ros.study.piloting.records import PilotRecords, RecordedGame, parse_outcome

_GAME_COLUMNS = {"participant", "human_blocks", "robot_blocks"}
_ROUND_COLUMNS = {"participant", "round", "human", "robot"}
_PROBE_COLUMNS = {"participant", "moves_before", "type", "share"}
_GAME_NUMBER_COLUMNS = ("game", "tower", "drive")
_EXPECTED_COLUMNS = (
    "participant, human_blocks and robot_blocks, "
    "or with participant, game (or tower), round, human and robot"
)
_MOVE_SEPARATORS = r"\s,;|"
_FORMULA_ESCAPE = re.compile(r"^'(?=\s*[=+\-@])")
"""The apostrophe that an export puts before text that a spreadsheet could run as a formula."""


def read_table_records(path: Path, game: Game, options: ReadOptions) -> PilotRecords:
    """Return the games of a table, or the games and probes of an export's folder.

    Raises:
        InputError: Naming the file, the line and the cause.
    """
    records = PilotRecords()
    table = path / "rounds.csv" if path.is_dir() else path
    rows = read_rows(table, _is_header, _EXPECTED_COLUMNS, options, warn=records.warnings.append)
    records.simulated = is_simulated(rows)
    has_row_per_game = any(row.cells.keys() >= _GAME_COLUMNS for row in rows)
    read_game = _read_game_row if has_row_per_game else _read_round_rows

    rows_by_game: dict[tuple[str, float, int], list[SheetRow]] = defaultdict(list)
    for row, participant_id in rows_with_ids(rows, "participant"):
        participant = _unescape(participant_id)
        if reason := _exclusion_reason(row):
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
        location = f"{table}: line {first.line}"
        records.games.append(
            RecordedGame(location, participant, number, task, robot_type, moves, reward)
        )
    if path.is_dir():
        _add_probes(records, path / "probes.csv", options)
    return records


def _is_header(names: Collection[str]) -> bool:
    has_game_number = any(name in names for name in _GAME_NUMBER_COLUMNS)
    return _GAME_COLUMNS.issubset(names) or (_ROUND_COLUMNS.issubset(names) and has_game_number)


def _participant(row: SheetRow) -> str:
    return _unescape(row.cell("participant"))


def _exclusion_reason(row: SheetRow) -> str:
    status = row.text("status").casefold()
    return row.text("excluded") if status in ("", "finished") else status


def _game_number(row: SheetRow) -> float | None:
    for column in _GAME_NUMBER_COLUMNS:
        number = row.number(column)
        if number is not None:
            return number
    return None


def _read_game_row(rows: Sequence[SheetRow], game: Game) -> tuple[list[RecordedMove], float | None]:
    """Return the moves and the reward of a game that has one row."""
    row = rows[0]
    if len(rows) > 1:
        raise rows[1].error(
            f"{_participant(row)} has a game with this number already, on line {row.line}"
        )
    human = _split_moves(row.text("human_blocks"), game)
    robot = _split_moves(row.text("robot_blocks"), game)
    if human and robot and len(human) != len(robot):
        raise row.error(f"human_blocks has {len(human)} moves, and robot_blocks {len(robot)}")
    return [RecordedMove(*pair) for pair in zip(human, robot, strict=False)], row.number("reward")


def _split_moves(cell: str, game: Game) -> list[str]:
    """Split a list of moves. An action's name may itself hold a separator, as "dark red" does."""
    longest_first = sorted({*game.human_actions, *game.robot_actions}, key=len, reverse=True)
    action = "|".join(map(re.escape, longest_first))
    word_character = f"[^{_MOVE_SEPARATORS}]"
    action_or_word = f"(?:{action})(?!{word_character})|{word_character}+"
    return re.findall(action_or_word, _unescape(cell), re.IGNORECASE)


def _read_round_rows(
    rows: Sequence[SheetRow], game: Game
) -> tuple[list[RecordedMove], float | None]:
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
        try:
            outcome = parse_outcome(row.text("outcome"))
        except InputError as error:
            raise row.error(error) from None
        moves.append(
            RecordedMove(_action(row, "human", game), _action(row, "robot", game), outcome)
        )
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
    for row in read_rows(path, _PROBE_COLUMNS.issubset, ", ".join(sorted(_PROBE_COLUMNS)), options):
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
