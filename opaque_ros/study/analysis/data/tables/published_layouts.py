"""Imports the tower and driving studies' tables: the published data, or an export in their layout.

One layout has a row per game. The other, in which the driving data were published, has a row per
participant and columns such as `passing_opaq_conf`.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import multimode

from opaque_ros.errors import InputError, choose
from opaque_ros.study.analysis.data.dataset import Dataset, Replication
from opaque_ros.study.analysis.data.games import GameResult, paper_game_measures
from opaque_ros.study.analysis.data.tables.labels import (
    RowsWithIds,
    normalize_label,
    read_levels,
    rows_as_participants,
    rows_with_ids,
)
from opaque_ros.study.analysis.data.tables.long_or_wide import is_simulated, keep_analysed
from opaque_ros.study.analysis.data.tables.missing_values import refuse_undeclared_codes
from opaque_ros.study.analysis.data.tables.spreadsheet import ReadOptions, SheetRow, read_rows
from opaque_ros.study.protocol.schema import ALGORITHMS, StudyKind

_GAME_COLUMNS = ("participant", "algorithm", "reward")
_DRIVE_COLUMN = re.compile(r"(pass|turn|park)(?:ing)?_(opaq|trans)_(conf|capa)(_likert)?")
_ABBREVIATIONS = {"opaq": "opaque", "trans": "transparent", "conf": "confused", "capa": "capable"}
_EXPECTED_HEADER = (
    "participant, algorithm and reward, or with the published driving study's columns "
    "(passing_opaq_conf, ...); for any other table, name its columns with --measure, and --within "
    "or --between"
)
_PAPER_ROBOT_TYPES = {"confused", "capable"}
_RATINGS = range(1, 8)
_NOT_SCALED = math.nan
"""A game's `reward_scaled` while the file has given none. `_scale_rewards` fills it in."""
_SCALE_TOLERANCE = 0.012
"""How far a `reward_scaled` that was rounded to two decimals may lie from its line."""


def read_published_layout(path: Path, options: ReadOptions | None = None) -> Dataset:
    """Return the data of a tower or driving study's table.

    Raises:
        InputError: naming the line of a cell that is wrong or ambiguous, and what to type.
    """
    warnings: list[str] = []
    rows = read_rows(path, _is_header, _EXPECTED_HEADER, options, warn=warnings.append)
    rows, not_analysed = keep_analysed(rows)
    if "algorithm" in rows[0].table.header:
        paired = rows_with_ids(rows, "participant", lambda row: bool(row.text("reward")))
        all_games = _read_game_rows(paired)
    else:
        has_ids = "participant" in rows[0].cells
        paired = rows_with_ids(rows, "participant") if has_ids else rows_as_participants(rows)
        all_games = _read_participant_rows(rows, paired)

    incomplete = _find_incomplete(all_games, list(dict.fromkeys(name for _, name in paired)))
    games = [game for game in all_games if game.participant not in incomplete]
    is_towers = all(game.task == "tower" for game in all_games)
    kind = StudyKind.TOWERS if is_towers else StudyKind.DRIVING
    games, reward_scale = _scale_rewards(path, games, kind, warnings.append)
    robot_types = {game.robot_type for game in all_games if game.robot_type}
    chance = 1 / max(2, len(robot_types))
    return Dataset(
        path.name,
        replication=Replication(
            kind, paper_game_measures(kind, games), reward_scale, chance=chance
        ),
        games=tuple(games),
        incomplete=not_analysed | incomplete,
        simulated=is_simulated(rows),
        warnings=tuple(warnings),
    )


def _is_header(names: Collection[str]) -> bool:
    return all(name in names for name in _GAME_COLUMNS) or any(map(_DRIVE_COLUMN.fullmatch, names))


def _read_game_rows(paired: RowsWithIds) -> list[GameResult]:
    rows = [row for row, _ in paired]
    tasks = list(map(normalize_label, read_levels(paired, "task")))
    robot_types = list(map(normalize_label, read_levels(paired, "robot_type")))
    guesses = _read_guesses(rows, robot_types)

    games, numbers_seen = [], set()
    for index, (row, participant) in enumerate(paired):
        try:
            algorithm = choose(row.text("algorithm"), ALGORITHMS, "algorithm")
        except InputError as error:
            raise row.error(error) from None
        number = row.number("tower") or row.number("drive")
        if number and (participant, number) in numbers_seen:
            raise row.error(f"{participant} has a second row with the number {number:g}")
        numbers_seen.add((participant, number))
        reward = row.number("reward")
        if reward is None:
            continue
        scaled, steps_alike = row.number("reward_scaled"), row.number("steps_alike")
        game = GameResult(
            participant,
            int(number) if number else None,
            tasks[index] or "tower",
            algorithm,
            robot_types[index],
            reward,
            reward_scaled=_NOT_SCALED if scaled is None else scaled,
            guess=guesses[index],
            preference=_rating(row, "preference_for_opaque") or _rating(row, "preference"),
            takeovers=int(row.number("takeovers") or 0),
            steps_alike=None if steps_alike is None else int(steps_alike),
        )
        games.append(game)

    # A crash in passing does cost 99 points. If both columns of rewards agree, they hold no codes.
    if not _reward_columns_agree(games):
        for column in ("reward", "reward_scaled"):
            refuse_undeclared_codes(rows, [column], may_be_negative=True)
    for column in ("takeovers", "steps_alike"):
        refuse_undeclared_codes(rows, [column])
    return games


def _read_guesses(rows: Sequence[SheetRow], robot_types: Sequence[str]) -> list[str]:
    """Raise `InputError` for a guess that names no type, which would count as a wrong guess."""
    guesses = [normalize_label(row.text("guess")) for row in rows]
    known = set(robot_types) - {""}
    if known.isdisjoint(guesses):  # No guess can be scored then, and the report says so.
        return guesses
    if known <= _PAPER_ROBOT_TYPES:
        known = _PAPER_ROBOT_TYPES
    unknown = [
        row
        for row, guess in zip(rows, guesses, strict=True)
        if guess and guess not in known and not row.is_declared_value("guess")
    ]
    if unknown:
        cells = [row.cell("guess") for row in unknown]
        raise unknown[0].ambiguity_error(
            f"guess {cells[0]!r} is none of the types ({', '.join(sorted(known))}) and may be "
            "mistyped",
            cells,
            missing_if="it is no guess",
            value_if="it is a wrong one",
        )
    return guesses


def _read_participant_rows(rows: Sequence[SheetRow], paired: RowsWithIds) -> list[GameResult]:
    sheet = rows[0].table
    reward_columns, rating_columns = {}, {}
    for match in filter(None, map(_DRIVE_COLUMN.fullmatch, sheet.header)):
        column, (scene, algorithm, robot_type, is_rating) = match[0], match.groups()
        if not any(row.text(column) for row in rows):
            raise InputError(f"{sheet.path}: the column {column} is empty")
        condition = f"{scene}ing", _ABBREVIATIONS[algorithm], _ABBREVIATIONS[robot_type]
        if is_rating:
            rating_columns[condition] = column
        else:
            reward_columns[condition] = column
    sheet.share_number_format(reward_columns.values())
    refuse_undeclared_codes(
        [row for row, _ in paired], reward_columns.values(), may_be_negative=True
    )

    games = []
    for row, participant in paired:
        for condition, column in reward_columns.items():
            reward, rating = row.number(column), None
            if reward is None:
                continue
            if condition in rating_columns:
                rating = _rating(row, rating_columns[condition])
                if rating is None:
                    continue
            games.append(
                GameResult(participant, None, *condition, reward, _NOT_SCALED, preference=rating)
            )
    return games


def _rating(row: SheetRow, column: str) -> float | None:
    rating = row.number(column)
    if rating is not None and rating not in _RATINGS:
        raise row.error(
            f"{column} must be a whole number from 1 to 7, found {rating:g}; if that means no "
            f"value, add --missing {rating:g}"
        )
    return rating


def _find_incomplete(games: Sequence[GameResult], participants: Sequence[str]) -> dict[str, str]:
    """Find who has fewer games of some task and algorithm than most participants have."""
    counts: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for game in games:
        counts[game.participant][game.task, game.algorithm] += 1
    expected = Counter[tuple[str, str]]()
    for task in {game.task for game in games}:
        for algorithm in ALGORITHMS:
            modes = multimode(counts[name][task, algorithm] for name in participants)
            expected[task, algorithm] = max(1, *modes)
    lacking = {name: (expected - counts[name]).total() for name in participants}
    return {
        name: f"{count} of {expected.total()} results missing"
        for name, count in lacking.items()
        if count
    }


def _scale_rewards(
    path: Path, games: list[GameResult], kind: StudyKind, warn: Callable[[str], None]
) -> tuple[list[GameResult], str]:
    """Give every game a `reward_scaled`. Return the games, and what that scale is, in words."""
    if any(map(_is_scaled, games)):
        filled = _fill_scaled_gaps(path, games, warn)
        return filled, "rewards are those of the file's reward_scaled column"
    if kind is StudyKind.DRIVING or not games:  # The published drives are scaled already.
        unchanged = [replace(game, reward_scaled=game.reward) for game in games]
        return unchanged, "rewards are as stored in the file"
    rewards = [game.reward for game in games]
    low, high = min(rewards), max(rewards)
    span = (high - low) or 1
    return [replace(game, reward_scaled=(game.reward - low) / span) for game in games], (
        f"0 and 1 are the lowest and the highest score of all conditions together, {low:g} and "
        f"{high:g} points"
    )


def _fill_scaled_gaps(
    path: Path, games: list[GameResult], warn: Callable[[str], None]
) -> list[GameResult]:
    gaps = [game for game in games if not _is_scaled(game)]
    if not gaps:
        return games
    problem = f"reward_scaled is empty in {len(gaps)} of {len(games)} rows"
    lines = {}
    for task in {game.task for game in gaps}:
        line = _scaling_line(games, task)
        if line is None:
            raise InputError(
                f"{path}: {problem}, first for {gaps[0].participant}, and the other rows do not "
                "show how it follows from reward; fill it in, or delete that column"
            )
        lines[task] = line
    warn(f"{problem}; it was worked out from the others' scale")
    return [
        game if _is_scaled(game) else replace(game, reward_scaled=lines[game.task](game.reward))
        for game in games
    ]


def _reward_columns_agree(games: Sequence[GameResult]) -> bool:
    """Whether every scaled reward is from 0 to 1, and follows from its task's rewards."""
    if not all(0 <= game.reward_scaled <= 1 for game in games):
        return False
    return all(_scaling_line(games, task) for task in {game.task for game in games})


def _scaling_line(games: Sequence[GameResult], task: str) -> Callable[[float], float] | None:
    """Return the linear function that gives a task's scaled rewards, if there is one."""
    points = sorted(
        (game.reward, game.reward_scaled)
        for game in games
        if game.task == task and _is_scaled(game)
    )
    if not points or points[0][0] == points[-1][0]:
        return None
    (low, scaled_low), (high, scaled_high) = points[0], points[-1]
    slope = (scaled_high - scaled_low) / (high - low)
    intercept = scaled_low - slope * low

    def line(reward: float) -> float:
        return intercept + slope * reward

    fits = all(abs(line(reward) - scaled) <= _SCALE_TOLERANCE for reward, scaled in points)
    return line if fits else None


def _is_scaled(game: GameResult) -> bool:
    return not math.isnan(game.reward_scaled)
