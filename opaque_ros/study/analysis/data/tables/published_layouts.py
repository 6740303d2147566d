"""Imports the tower and driving studies' tables: the published data, or an export in their layout.

One layout has a row per game. The other, in which the driving data were published, has a row per
participant and columns such as `passing_opaq_conf`.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from opaque_ros.errors import InputError, choose
from opaque_ros.study.analysis.data.dataset import Dataset
from opaque_ros.study.analysis.data.games import game_measurements
from opaque_ros.study.analysis.data.measure import Measurement, long_table, split_measures
from opaque_ros.study.analysis.data.tables.labels import (
    RowsWithIds,
    normalize_label,
    read_levels,
    refuse_undeclared,
    refuse_undeclared_codes,
    rows_as_participants,
    rows_with_ids,
)
from opaque_ros.study.analysis.data.tables.spreadsheet import (
    ReadOptions,
    Sheet,
    SheetRow,
    read_sheet,
)
from opaque_ros.study.design.measures import PAIR_PREFERENCE, built_in_measures
from opaque_ros.study.protocol.factors import POLICY, ROBOT_TYPE, TASK
from opaque_ros.study.protocol.names import at_key
from opaque_ros.study.protocol.reading import shipped_preset
from opaque_ros.study.protocol.schema import ALGORITHMS, Margins

_GAME_COLUMNS = {"participant", "algorithm", "reward"}
_DRIVE_COLUMN = re.compile(r"(pass|turn|park)(?:ing)?_(opaq|trans)_(conf|capa)(_likert)?")
_ABBREVIATIONS = {"opaq": "opaque", "trans": "transparent", "conf": "confused", "capa": "capable"}
_EXPECTED_HEADER = (
    "participant, algorithm and reward, or with the published driving study's columns "
    "(passing_opaq_conf, ...); for any other table, name its columns with --measure, and --within "
    "or --between"
)
_PAPER_ROBOT_TYPES = {"confused", "capable"}
_RATINGS = range(1, 8)
_LABELS = ["participant", TASK, POLICY, ROBOT_TYPE, "guess"]
_NUMBERS = ["number", "reward", "reward_scaled", "preference", "takeovers", "steps_alike"]
"""With `_LABELS`, the columns into which both layouts are read, with a row per game."""
_MAX_QUOTED_LENGTH = 80
_SCALE_TOLERANCE = 0.012
"""How far a `reward_scaled` that was rounded to two decimals may lie from its line."""


def read_published_layout(path: Path, options: ReadOptions | None = None) -> Dataset:
    """Return the data of a tower or driving study's table.

    Raises:
        InputError: naming the line of a cell that is wrong or ambiguous, and what to type.
    """

    def is_header(names: Collection[str]) -> bool:
        return _GAME_COLUMNS.issubset(names) or any(map(_DRIVE_COLUMN.fullmatch, names))

    sheet = read_sheet(path, is_header, _EXPECTED_HEADER, options or ReadOptions())
    not_analysed, rows = sheet.drop_unanalysed(), sheet.rows
    if "algorithm" in sheet.header:
        paired = rows_with_ids(rows, "participant", lambda row: bool(row.text("reward")))
        games = _read_game_rows(paired)
        conditions = games[[TASK, POLICY, ROBOT_TYPE]].itertuples(index=False, name=None)
        _require_both_algorithms(sheet, {key: f"the condition {key}" for key in conditions})
    else:
        has_ids = "participant" in rows[0].cells
        paired = rows_with_ids(rows, "participant") if has_ids else rows_as_participants(rows)
        games = _read_participant_rows(sheet, paired)

    preset = shipped_preset("towers" if games[TASK].eq("tower").all() else "driving")
    are_towers = PAIR_PREFERENCE in preset.layout.columns
    robot_types = set(games[ROBOT_TYPE]) - {""}
    incomplete = _find_incomplete(games, list(dict.fromkeys(name for _, name in paired)))
    games = games[~games["participant"].isin(incomplete)].copy()
    scale = _scale_rewards(sheet, games, are_towers)
    games["correct_guess"] = _score_guesses(sheet, games)
    if are_towers:
        games = games.rename(columns={"preference": PAIR_PREFERENCE})

    factors: dict[str, tuple[str, ...]] = dict.fromkeys(preset.layout.factors, ())
    built_in = built_in_measures(Margins(), chance=1 / max(2, len(robot_types)))
    specs = {name: replace(spec, factors=factors) for name, spec in built_in.items()}
    specs["reward_scaled"] = replace(specs["reward_scaled"], description=scale)
    measurements: list[Measurement] = []
    for game in games.astype(object).where(games.notna(), None).to_dict("records"):
        levels = tuple((factor, game[factor] or "not given") for factor in factors)
        measurements += game_measurements(game["participant"], game["number"], levels, game, specs)
    measures = split_measures(long_table(measurements), specs.values())
    return Dataset(
        path.name,
        measures,
        specs,
        {name: stated for name, stated in preset.hypotheses.items() if stated.measure in measures},
        preset.layout,
        incomplete=not_analysed | incomplete,
        simulated=sheet.is_simulated,
        warnings=tuple(sheet.warnings),
    )


def _game_table(games: Sequence[Sequence[object]]) -> pd.DataFrame:
    return pd.DataFrame(games, columns=_LABELS + _NUMBERS).astype(dict.fromkeys(_NUMBERS, float))


def _read_game_rows(paired: RowsWithIds) -> pd.DataFrame:
    rows = [row for row, _ in paired]
    tasks = list(map(normalize_label, read_levels(paired, "task")))
    robot_types = list(map(normalize_label, read_levels(paired, "robot_type")))
    guesses = [normalize_label(row.text("guess")) for row in rows]
    known = set(robot_types) - {""}
    if not known.isdisjoint(guesses):  # Otherwise none can be scored, and the report says so.
        known = _PAPER_ROBOT_TYPES if known <= _PAPER_ROBOT_TYPES else known
        problem = f"is none of the types ({', '.join(sorted(known))}) and may be mistyped"
        remedies = {"missing_if": "it is no guess", "value_if": "it is a wrong one"}
        refuse_undeclared(rows, "guess", set(guesses) - known - {""}, problem, **remedies)

    games, numbers_seen = [], set()
    for index, (row, participant) in enumerate(paired):
        algorithm = row.text("algorithm")
        with at_key(row.location):
            algorithm = choose(algorithm, ALGORITHMS, "algorithm")
        number = row.number("tower") or row.number("drive")
        if number and (participant, number) in numbers_seen:
            raise row.error(f"{participant} has a second row with the number {number:g}")
        numbers_seen.add((participant, number))
        reward = row.number("reward")
        if reward is None:
            continue
        labels = participant, tasks[index] or "tower", algorithm, robot_types[index], guesses[index]
        rating = _rating(row, PAIR_PREFERENCE) or _rating(row, "preference")
        counts = row.number("takeovers") or 0, row.number("steps_alike")
        games.append(
            (*labels, number or None, reward, row.number("reward_scaled"), rating, *counts)
        )
    table = _game_table(games)

    # A crash in passing does cost 99 points. If both columns of rewards agree, they hold no codes.
    lines = (_scaling_line(of_task) for _, of_task in table.groupby(TASK))
    if not (table["reward_scaled"].between(0, 1).all() and all(lines)):
        for column in ("reward", "reward_scaled"):
            refuse_undeclared_codes(rows, [column], may_be_negative=True)
    for column in ("takeovers", "steps_alike"):
        refuse_undeclared_codes(rows, [column])
    return table


def _read_participant_rows(sheet: Sheet, paired: RowsWithIds) -> pd.DataFrame:
    reward_columns: dict[tuple[str, str, str], str] = {}
    rating_columns: dict[tuple[str, str, str], str] = {}
    for match in filter(None, map(_DRIVE_COLUMN.fullmatch, sheet.header)):
        column, (scene, algorithm, robot_type, is_rating) = match[0], match.groups()
        if not any(row.text(column) for row in sheet.rows):
            raise InputError(f"{sheet.path}: the column {column} is empty")
        condition = f"{scene}ing", _ABBREVIATIONS[algorithm], _ABBREVIATIONS[robot_type]
        (rating_columns if is_rating else reward_columns)[condition] = column
    _require_both_algorithms(sheet, reward_columns)
    _require_both_algorithms(sheet, rating_columns)
    sheet.share_number_format(reward_columns.values())
    refuse_undeclared_codes(
        [row for row, _ in paired], reward_columns.values(), may_be_negative=True
    )

    games = []
    for row, participant in paired:
        for condition, column in reward_columns.items():
            reward = row.number(column)
            rating = None if reward is None else _rating(row, rating_columns.get(condition))
            if reward is not None and (rating or condition not in rating_columns):
                games.append((participant, *condition, "", None, reward, None, rating, 0, None))
    return _game_table(games)


def _require_both_algorithms(sheet: Sheet, conditions: Mapping[tuple[str, str, str], str]) -> None:
    """Or the two would be averaged over different conditions. The values name those in errors."""
    for (task, _, robot_type), name in conditions.items():
        if robot_type and not all((task, other, robot_type) in conditions for other in ALGORITHMS):
            problem = f"{name} has no counterpart under the other algorithm"
            raise InputError(f"{sheet.path}: {problem}; add that, or delete this one too")


def _rating(row: SheetRow, column: str | None) -> float | None:
    rating = row.number(column) if column else None
    if rating is not None and rating not in _RATINGS:
        raise row.error(
            f"{column} must be a whole number from 1 to 7, found {rating:g}; if that means no "
            f"value, add --missing {rating:g}"
        )
    return rating


def _find_incomplete(games: pd.DataFrame, participants: Sequence[str]) -> dict[str, str]:
    """Find who has fewer games of some task and algorithm than most participants have."""
    if games.empty:
        return {}
    cells = pd.MultiIndex.from_product([games[TASK].unique(), ALGORITHMS])
    counts = pd.crosstab(games["participant"], [games[TASK], games[POLICY]])
    counts = counts.reindex(index=participants, columns=cells, fill_value=0)
    expected = counts.mode().max().clip(lower=1)
    lacking = (expected - counts).clip(lower=0).sum(axis=1)
    return {
        str(name): f"{count:g} of {expected.sum():g} results missing"
        for name, count in lacking[lacking > 0].items()
    }


def _score_guesses(sheet: Sheet, games: pd.DataFrame) -> "pd.Series[float] | None":
    """Return 1 for each right guess and 0 for each wrong one, if they can be told apart."""
    scored = games[games["guess"].ne("") & games[ROBOT_TYPE].ne("")]
    guesses, types = set(games["guess"]) - {""}, set(scored[ROBOT_TYPE])
    if guesses and not types:
        problem = "no row with a guess has a robot_type to compare it with"
    # With only two words in all, every guess may simply be wrong.
    elif len(guesses | types) > 2 and guesses.isdisjoint(types):
        quoted = (", ".join(sorted(names))[:_MAX_QUOTED_LENGTH] for names in (guesses, types))
        problem = "no guess ({}) is spelt as a robot_type ({})".format(*quoted)
    else:
        return scored["guess"].eq(scored[ROBOT_TYPE]).astype(float)
    sheet.warnings.append(f"there is no accuracy of guesses: {problem}")
    return None


def _scale_rewards(sheet: Sheet, games: pd.DataFrame, are_towers: bool) -> str:
    """Give every game a `reward_scaled`, and return a sentence that says what that scale is."""
    if games["reward_scaled"].notna().any():
        gaps = games[games["reward_scaled"].isna()]
        problem = f"reward_scaled is empty in {len(gaps)} of {len(games)} rows"
        for task, of_task in gaps.groupby(TASK):
            line = _scaling_line(games[games[TASK] == task])
            if line is None:
                raise InputError(
                    f"{sheet.path}: {problem}, first for {gaps['participant'].iloc[0]}, and the "
                    "other rows do not show how it follows from reward; fill it in, or delete that "
                    "column"
                )
            intercept, slope = line
            games.loc[of_task.index, "reward_scaled"] = intercept + slope * of_task["reward"]
        if len(gaps):
            sheet.warnings.append(f"{problem}; it was worked out from the others' scale")
        return "The rewards of the file's reward_scaled column."
    if not are_towers:  # The published drives are scaled already.
        games["reward_scaled"] = games["reward"]
        return "The rewards as they stand in the file."
    low, high = games["reward"].min(), games["reward"].max()
    games["reward_scaled"] = (games["reward"] - low) / ((high - low) or 1)
    return (
        "The reward from 0, the lowest score of all conditions together, to 1, the highest: "
        f"{low:g} and {high:g} points."
    )


def _scaling_line(games: pd.DataFrame) -> tuple[float, float] | None:
    """Return the intercept and the slope that give these games' scaled rewards, if any do."""
    points = games[["reward", "reward_scaled"]].dropna().sort_values(["reward", "reward_scaled"])
    if points["reward"].nunique() < 2:
        return None
    (low, scaled_low), (high, scaled_high) = points.to_numpy()[[0, -1]]
    slope = (scaled_high - scaled_low) / (high - low)
    intercept = scaled_low - slope * low
    errors = intercept + slope * points["reward"] - points["reward_scaled"]
    return (intercept, slope) if errors.abs().max() <= _SCALE_TOLERANCE else None
