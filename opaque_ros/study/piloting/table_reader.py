"""Finds the games in a table with a row for each game, as the published towers have, or for each
round.
"""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.games import Game
from opaque_ros.people.fitting.pilot import Recorded
from opaque_ros.study.analysis.data.tables.labels import normalize_label, rows_with_ids
from opaque_ros.study.analysis.data.tables.spreadsheet import ReadOptions, SheetRow, read_rows
from opaque_ros.study.piloting.records import GameRecord, Records, outcome_of

_BY_GAME = {"participant", "human_blocks", "robot_blocks"}
_BY_ROUND = {"participant", "round", "human", "robot"}
_PROBES = {"participant", "moves_before", "type", "share"}
_GAME_NUMBERS = ("game", "tower", "drive")
_WANTED = (
    "participant, human_blocks and robot_blocks, or with participant, game (or tower), round, human"
    " and robot"
)
_SEPARATORS = r"\s,;|"
_GUARDED = re.compile(r"^'(?=\s*[=+\-@])")
"""The export's apostrophe before text that a spreadsheet could run."""


def table_records(path: Path, game: Game, dialect: ReadOptions) -> Records:
    """The games of a table, or of an export's folder with its probes.

    Raises:
        InputError: naming the file, the line and the cause.
    """
    records, table = Records(), path / "rounds.csv" if path.is_dir() else path
    rows = read_rows(table, _is_header, _WANTED, dialect, warn=records.warnings.append)
    records.simulated = any(
        row.text("simulated").casefold() in ("true", "yes", "1") for row in rows
    )
    games: dict[tuple[str, float, int], list[SheetRow]] = defaultdict(list)
    is_by_game = any(row.cells.keys() >= _BY_GAME for row in rows)
    for row, typed in rows_with_ids(rows, "participant"):
        name = _plain(typed)
        if reason := _why_left_out(row):
            records.left_out[name] = reason
            continue
        if (number := _game_number(row)) is None and not is_by_game:
            raise row.error("the game's number is empty")
        # A row with no number is a game of its own, which follows the numbered ones.
        games[(name, math.inf, row.line) if number is None else (name, number, 0)].append(row)
    for (name, number, _), own in games.items():
        first = own[0]
        moves, reward = _whole_game(own, game) if is_by_game else _rounds(own, game)
        if not moves or not all(move.human and move.robot for move in moves):
            records.warnings.append(
                f"line {first.line}: a game of {name} is left out, as a move is missing"
            )
            continue
        where, task = f"{table}: line {first.line}", normalize_label(first.text("task"))
        records.games.append(
            GameRecord(where, name, number, task, _plain(first.text("robot_type")), moves, reward)
        )
    if path.is_dir() and (probes := path / "probes.csv").is_file() and probes.stat().st_size:
        _add_probes(
            records, read_rows(probes, _PROBES.issubset, ", ".join(sorted(_PROBES)), dialect)
        )
    return records


def _is_header(names: Collection[str]) -> bool:
    return _BY_GAME.issubset(names) or (
        _BY_ROUND.issubset(names) and any(name in names for name in _GAME_NUMBERS)
    )


def _participant(row: SheetRow) -> str:
    return _plain(row.cell("participant"))


def _why_left_out(row: SheetRow) -> str:
    status = row.text("status").casefold()
    return row.text("excluded") if status in ("", "finished") else status


def _game_number(row: SheetRow) -> float | None:
    return next(
        (number for column in _GAME_NUMBERS if (number := row.number(column)) is not None), None
    )


def _whole_game(rows: Sequence[SheetRow], game: Game) -> tuple[list[Recorded], float | None]:
    row, *repeats = rows
    for repeat in repeats:
        raise repeat.error(
            f"{_participant(row)} has a game with this number already, on line {row.line}"
        )
    humans, robots = (
        list(_listed(_plain(row.text(f"{who}_blocks")), game)) for who in ("human", "robot")
    )
    if humans and robots and len(humans) != len(robots):
        raise row.error(f"human_blocks has {len(humans)} moves, and robot_blocks {len(robots)}")
    return [Recorded(*pair) for pair in zip(humans, robots, strict=False)], row.number("reward")


def _listed(cell: str, game: Game) -> Iterator[str]:
    """The moves in a cell. A name of the game's may hold a separator itself, as "dark red" does."""
    names = "|".join(
        map(re.escape, sorted({*game.human_actions, *game.robot_actions}, key=len, reverse=True))
    )
    for match in re.finditer(
        rf"(?:{names})(?![^{_SEPARATORS}])|[^{_SEPARATORS}]+", cell, re.IGNORECASE
    ):
        yield match[0]


def _rounds(rows: Sequence[SheetRow], game: Game) -> tuple[list[Recorded], float | None]:
    numbered = sorted(((row.number("round"), row) for row in rows), key=lambda pair: pair[0] or 0)
    for expected, (number, row) in zip(itertools.count(int(numbered[0][0] != 0)), numbered):
        if number != expected:
            found = "none" if number is None else f"{number:g}"
            raise row.error(
                f"expected round {expected} of this game of {_participant(row)}, found {found}"
            )
    moves = []
    for _, row in numbered:
        try:
            moves.append(
                Recorded(
                    _move(row, "human", game),
                    _move(row, "robot", game),
                    outcome_of(row.text("outcome")),
                )
            )
        except InputError as error:
            raise row.error(error) from None
    gains = [gain for row in rows if (gain := row.number("gain")) is not None]
    return moves, sum(gains) if len(gains) == len(rows) else None


def _move(row: SheetRow, column: str, game: Game) -> str:
    """A game may call a move "none", which elsewhere means no value."""
    cell = _plain(row.cell(column))
    is_known = cell.casefold() in map(str.casefold, (*game.human_actions, *game.robot_actions))
    return cell if is_known else row.text(column)


def _add_probes(records: Records, rows: Sequence[SheetRow]) -> None:
    games = {(normalize_label(each.participant), each.number): each for each in records.games}
    answers: dict[tuple[str, float, int, str], dict[str, float]] = defaultdict(dict)
    for row in rows:
        number, moves, share = _game_number(row), row.number("moves_before"), row.number("share")
        if (
            number is None
            or moves is None
            or share is None
            or row.text("probe").casefold() == "guess"
        ):
            continue
        asked = normalize_label(_participant(row)), number, int(moves), row.text("question")
        answers[asked][_plain(row.text("type"))] = share
    for (name, number, moves, _), shares in answers.items():
        if played := games.get((name, number)):
            played.probes.append((moves, shares))


def _plain(cell: str) -> str:
    return _GUARDED.sub("", cell)
