"""Writes a study as tidy CSV files with a codebook. Participants appear under study codes."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.io.csv_writer import csv_text
from opaque_ros.io.files import read_bytes, write_private_folder
from opaque_ros.study.analysis.data.store import dataset_from_roster
from opaque_ros.study.analysis.export.codebook import CODEBOOK_FILE, Codebook
from opaque_ros.study.analysis.export.demo_log import demo_tables
from opaque_ros.study.analysis.export.payments import KEY_FILE
from opaque_ros.study.analysis.export.r_script import R_SCRIPT_FILE, r_script
from opaque_ros.study.analysis.export.tables import ExportRow, ExportTables
from opaque_ros.study.store.roster import Roster
from opaque_ros.trial.history import LoggedEpisode

_CODEBOOK_HEADER = ("file", "column", "meaning")
_MAX_CODEBOOK_BYTES = 50_000_000
_OLD_PAYMENT_LISTS = "prolific-*.txt"
"""An earlier release wrote these beside its export. They may be the only record of who was paid."""


def export_study(roster: Roster, folder: Path) -> list[Path]:
    """Write every table that has rows, analysis.R and the codebook. Return the paths in that order.

    Nothing is left of an earlier export to the folder, which may hold someone who has withdrawn.

    Raises:
        InputError: if the folder holds a platform's ids, or a file cannot be written.
    """
    dataset = dataset_from_roster(roster)
    tables = ExportTables(dataset)
    rows, scripts = tables.by_file_name(), {}
    if dataset.measures:
        scripts[R_SCRIPT_FILE] = r_script(dataset, roster.plan.design.between, tables.long_columns)
    return _write(rows, tables.codebook, scripts, folder, simulated=roster.simulated)


def export_demo(episodes: Iterable[LoggedEpisode], folder: Path) -> list[Path]:
    """Like `export_study`, for games that were played without a protocol."""
    return _write(demo_tables(episodes), Codebook(), {}, folder)


def _write(
    tables: dict[str, list[ExportRow]],
    codebook: Codebook,
    scripts: dict[str, str],
    folder: Path,
    **constants: object,
) -> list[Path]:
    """`constants` are the last columns of every table."""
    _check_holds_no_ids(folder)
    texts, codebook_rows = {}, []
    for name, rows in tables.items():
        if not rows:
            continue
        columns = _all_columns(rows)
        header = [*columns, *constants]
        cells = ([*map(row.get, columns), *constants.values()] for row in rows)
        texts[name] = csv_text(header, cells)
        codebook_rows += [(name, column, codebook.meanings[column]) for column in header]
    texts |= scripts
    if texts:
        texts[CODEBOOK_FILE] = csv_text(_CODEBOOK_HEADER, codebook_rows)
    earlier = _earlier_export(folder)
    # A script is not listed as replaceable while there is data, as its reader may have edited it.
    if "long.csv" in earlier and not texts:
        earlier.add(R_SCRIPT_FILE)
    write_private_folder(folder, texts, earlier)
    return [folder / name for name in texts]


def _check_holds_no_ids(folder: Path) -> None:
    if (folder / KEY_FILE).exists():
        raise InputError(
            f"{folder} holds {KEY_FILE}, which must not be published with the data; choose another "
            "folder"
        )
    if lists := " ".join(sorted(map(str, folder.glob(_OLD_PAYMENT_LISTS)))):
        raise InputError(
            f"{folder} holds payment lists, whose ids must not be published. If they were paid, "
            f"record them with `opaque study pay STORE --output pay --already-paid {lists}`. Then "
            "move them out of the folder"
        )


def _earlier_export(folder: Path) -> set[str]:
    """Return the names of the files that an export's codebook in the folder describes."""
    codebook = folder / CODEBOOK_FILE
    if not codebook.is_file():
        return set()
    lines = read_bytes(codebook, _MAX_CODEBOOK_BYTES).decode("utf-8-sig", "replace").splitlines()
    if lines[:1] != [",".join(_CODEBOOK_HEADER)]:
        return set()
    return {CODEBOOK_FILE, *(row["file"] for row in csv.DictReader(lines))}


def _all_columns(rows: Sequence[ExportRow]) -> list[str]:
    """Return every column that some row has. A row lacks those of another game's types."""
    layouts = dict.fromkeys(map(tuple, rows))
    return list(dict.fromkeys(column for layout in layouts for column in layout))
