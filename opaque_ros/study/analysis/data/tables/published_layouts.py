"""Finds a study's results in a store, in a table with a row a tower or drive, or in the published
wide layout.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from statistics import multimode

from opaque_ros.errors import InputError, choose
from opaque_ros.io.overwrite_guard import SQLITE_SIGNATURE
from opaque_ros.study.analysis._scaling import is_scaled_alike, on_one_scale
from opaque_ros.study.analysis.data.store import Observation, Results, dataset_from_roster
from opaque_ros.study.analysis.data.tables.labels import (
    levels_in,
    normalize_label,
    one_participant_each,
    rows_with_ids,
)
from opaque_ros.study.analysis.data.tables.long_or_wide import Request, measures_of, read_table
from opaque_ros.study.analysis.data.tables.missing_values import refuse_codes
from opaque_ros.study.analysis.data.tables.spreadsheet import (
    ReadOptions,
    SheetRow,
    ask_which,
    read_rows,
)
from opaque_ros.study.analysis.stats.anova import NotEstimable
from opaque_ros.study.analysis.stats.cell_means import Measure
from opaque_ros.study.protocol.schema import ALGORITHMS, StudyKind
from opaque_ros.study.store.roster import read_roster

_TIDY = ("participant", "algorithm", "reward")
_PAPERS_TYPES = {"confused", "capable"}
_WIDE = re.compile(r"(pass|turn|park)(?:ing)?_(opaq|trans)_(conf|capa)(_likert)?")
_SPELT = {"opaq": "opaque", "trans": "transparent", "conf": "confused", "capa": "capable"}
_WANTED = (
    "participant, algorithm and reward, or with the published driving study's columns "
    "(passing_opaq_conf, ...); for any other table, name its columns with --measure, and --within "
    "or --between"
)


def read_results(path: Path, dialect: ReadOptions | None = None) -> Results:
    """A store's results, or those of a tower or driving study's table.

    Raises:
        InputError: naming the file and the cause.
    """
    if _is_store(path):
        return dataset_from_roster(read_roster(path))
    warnings: list[str] = []
    rows, set_aside = _analysed(read_rows(path, _is_header, _WANTED, dialect, warn=warnings.append))
    found, names = _tidy(rows) if "algorithm" in rows[0].table.header else _wide(rows)
    complete, incomplete = _sort_out(found, names)
    kind = StudyKind.TOWERS if all(row.task == "tower" for row in found) else StudyKind.DRIVING
    complete, scale = on_one_scale(path, complete, kind is StudyKind.TOWERS, warnings.append)
    chance = 1 / max(2, len({row.robot_type for row in found} - {""}))
    return Results(
        kind,
        path.name,
        scale,
        tuple(complete),
        incomplete=set_aside | incomplete,
        simulated=_is_simulated(rows),
        chance=chance,
        warnings=tuple(warnings),
    )


def read_measures(path: Path, request: Request, dialect: ReadOptions) -> Results:
    """The measures that `request` names in any long or wide table.

    Raises:
        InputError: naming the file and the cause, which may be that the design cannot be estimated.
    """
    if _is_store(path):
        raise InputError(
            f"{path}: a store is analysed by its protocol; export it to choose measures and factors"
        )
    warnings: list[str] = []
    rows, set_aside = _analysed(read_table(path, request, dialect, warnings.append))
    measures, names = measures_of(rows, request)
    for measure in measures:
        if reason := _why_inestimable(measure):
            raise NotEstimable(
                f"{path}: there is no ANOVA of {measure.name}: {'; '.join([reason, *warnings])}"
            )
    analysed = {name for measure in measures for name in measure.cells.participants}
    lacking = measures[0].cells.left_out
    return Results(
        None,
        path.name,
        "",
        incomplete=set_aside
        | {name: lacking.get(name, "no values") for name in names if name not in analysed},
        simulated=_is_simulated(rows),
        warnings=tuple(warnings),
        measures=tuple(measures),
    )


def _analysed(rows: list[SheetRow]) -> tuple[list[SheetRow], dict[str, str]]:
    """Without the rows that an export marks as not analysed, and why each of their participants is
    not.
    """
    aside = {
        row.line: row
        for row in rows
        if row.text("analysed").casefold() == "false" and "status" in row.cells
    }
    if len(aside) == len(rows):
        raise InputError(
            f"{rows[0].path}: analysed is false in every row, as nobody has finished without "
            "exclusion"
        )
    reasons = {
        row.text("participant"): row.text("excluded") or row.text("status")
        for row in aside.values()
    }
    return [row for row in rows if row.line not in aside], reasons


def _why_inestimable(measure: Measure) -> str:
    try:
        effects = measure.cells.anova().values()
    except NotEstimable as error:
        return str(error)
    lacks_freedom = [effect.reason for effect in effects if not all(effect.df)]
    return next(iter(lacks_freedom), "")


def _is_store(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(SQLITE_SIGNATURE)) == SQLITE_SIGNATURE
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def _is_simulated(rows: Sequence[SheetRow]) -> bool:
    return any(row.text("simulated").casefold() in ("true", "yes", "1") for row in rows)


def _is_header(names: Collection[str]) -> bool:
    return all(name in names for name in _TIDY) or any(map(_WIDE.fullmatch, names))


def _tidy(rows: list[SheetRow]) -> tuple[list[Observation], list[str]]:
    named = rows_with_ids(rows, "participant", lambda row: bool(row.text("reward")))
    rows = [row for row, _ in named]
    tasks, types = (
        [normalize_label(level) for level in levels_in(named, column)]
        for column in ("task", "robot_type")
    )
    found, seen = [], set()
    for (row, name), task, robot_type, guess in zip(
        named, tasks, types, _guesses(rows, types), strict=True
    ):
        try:
            algorithm = choose(row.text("algorithm"), ALGORITHMS, "algorithm")
        except InputError as error:
            raise row.error(error) from None
        number = row.number("tower") or row.number("drive")
        if number and (name, number) in seen:
            raise row.error(f"{name} has a second row with the number {number:g}")
        seen.add((name, number))
        if (reward := row.number("reward")) is None:
            continue
        scaled, alike = row.number("reward_scaled"), row.number("steps_alike")
        found.append(
            Observation(
                name,
                int(number) if number else None,
                task or "tower",
                algorithm,
                robot_type,
                reward,
                math.nan if scaled is None else scaled,
                guess,
                _rating(row, "preference_for_opaque") or _rating(row, "preference"),
                int(row.number("takeovers") or 0),
                None if alike is None else int(alike),
            )
        )
    # Where an export's two columns of rewards agree, each vouches for the other: a crash in passing
    # does cost 99.
    for column in () if is_scaled_alike(found) else ("reward", "reward_scaled"):
        refuse_codes(rows, [column], may_be_negative=True)
    for column in ("takeovers", "steps_alike"):
        refuse_codes(rows, [column])
    return found, list(dict.fromkeys(name for _, name in named))


def _guesses(rows: Sequence[SheetRow], types: Sequence[str]) -> list[str]:
    """Raises `InputError` for a guess that names no type, and so would count as a wrong one."""
    guesses, known = [normalize_label(row.text("guess")) for row in rows], set(types) - {""}
    if known.isdisjoint(guesses):  # None can be scored then, and the report says so.
        return guesses
    if known <= _PAPERS_TYPES:
        known = _PAPERS_TYPES
    unknown = [
        row for row, guess in zip(rows, guesses, strict=True) if guess and guess not in known
    ]
    if cells := [row.cell("guess") for row in unknown if not row.is_value("guess")]:
        first = next(row for row in unknown if not row.is_value("guess"))
        doubt = (
            f"guess {cells[0]!r} is none of the types ({', '.join(sorted(known))}) and may be "
            "mistyped"
        )
        raise ask_which(first, doubt, cells, "it is no guess", "it is a wrong one")
    return guesses


def _wide(rows: list[SheetRow]) -> tuple[list[Observation], list[str]]:
    columns = {
        match.groups(): name for name in rows[0].table.header if (match := _WIDE.fullmatch(name))
    }
    for column in columns.values():
        if not any(row.text(column) for row in rows):
            raise InputError(f"{rows[0].path}: the column {column} is empty")
    named = (
        rows_with_ids(rows, "participant")
        if "participant" in rows[0].cells
        else one_participant_each(rows)
    )
    rewards = [column for (*_, likert), column in columns.items() if not likert]
    rows[0].table.read_alike(rewards)
    refuse_codes([row for row, _ in named], rewards, may_be_negative=True)
    found = []
    for row, name in named:
        for (scene, algorithm, robot_type, likert), column in columns.items():
            if likert or (reward := row.number(column)) is None:
                continue
            rated = columns.get((scene, algorithm, robot_type, "_likert"), "")
            if (rating := _rating(row, rated)) or not rated:
                task, condition = f"{scene}ing", (_SPELT[algorithm], _SPELT[robot_type])
                found.append(
                    Observation(name, None, task, *condition, reward, math.nan, preference=rating)
                )
    return found, list(dict.fromkeys(name for _, name in named))


def _rating(row: SheetRow, column: str) -> float | None:
    rating = row.number(column) if column else None
    if rating is not None and rating not in range(1, 8):
        remedy = f"if that means no value, add --missing {rating:g}"
        raise row.error(f"{column} must be a whole number from 1 to 7, found {rating:g}; {remedy}")
    return rating


def _sort_out(
    found: list[Observation], names: list[str]
) -> tuple[list[Observation], dict[str, str]]:
    """Complete means at least as many rows of each task and algorithm as most participants have."""
    counts: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for row in found:
        counts[row.participant][row.task, row.algorithm] += 1
    cells = {(row.task, algorithm) for row in found for algorithm in ALGORITHMS}
    usual = Counter(
        {cell: max(1, *multimode(counts[name][cell] for name in names)) for cell in cells}
    )
    incomplete = {
        name: f"{(usual - counts[name]).total()} of {usual.total()} results missing"
        for name in names
        if usual - counts[name]
    }
    return [row for row in found if row.participant not in incomplete], incomplete
