"""Writes a study as tidy CSV files, with a codebook.

They are fit to publish: participants are under study codes.
"""

import csv
from collections.abc import Sequence
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.io.csv_writer import csv_text
from opaque_ros.io.files import read_bytes, write_private_folder
from opaque_ros.study.analysis.export.payments import KEY
from opaque_ros.study.analysis.export.tables import Row, Rows
from opaque_ros.study.analysis.export.wide import wide_rows
from opaque_ros.study.store.privacy import pseudonymised
from opaque_ros.study.store.roster import Roster

_CODEBOOK = "codebook.csv"
_CODEBOOK_HEADER = ("file", "column", "meaning")
_MAX_CODEBOOK_BYTES = 50_000_000
_OLD_PAYMENT_LISTS = "prolific-*.txt"
"""An export by an earlier release has these beside its tables.

They may be the only record of who was paid.
"""


def export_study(roster: Roster, folder: Path) -> list[Path]:
    """Write every table that has rows, and codebook.csv. Incomplete participants are in them too.

    Nothing is left of an earlier export to the folder, which may hold someone who has since
    withdrawn.
    """
    if (folder / KEY).exists():
        raise InputError(
            f"{folder} holds {KEY}, which must not be published with the data; choose another "
            "folder"
        )
    if lists := " ".join(sorted(map(str, folder.glob(_OLD_PAYMENT_LISTS)))):
        raise InputError(
            f"{folder} holds payment lists, whose ids must not be published. If they were paid, "
            f"record them with `opaque study pay STORE --output pay --already-paid {lists}`. Then "
            "move them out of the folder"
        )
    rows = Rows(pseudonymised(roster))
    tables = {
        "participants": rows.participants(),
        f"{rows.game}s": rows.games(),
        "rounds": rows.rounds(),
        "answers": rows.answers(),
        "scores": rows.scores(),
        "probes": rows.probes(),
        "wide": wide_rows(rows),
        "faults": rows.faults(),
        "payments": rows.payments(),
    }
    texts, meanings = {}, []
    for name, table in {f"{name}.csv": list(table) for name, table in tables.items()}.items():
        if table:
            header = _header(table)
            texts[name] = csv_text(
                [*header, "simulated"], ([*map(row.get, header), roster.simulated] for row in table)
            )
            meanings += [
                (name, column, rows.codebook.meanings[column]) for column in (*header, "simulated")
            ]
    if texts:
        texts[_CODEBOOK] = csv_text(_CODEBOOK_HEADER, meanings)
    write_private_folder(folder, texts, _earlier_files(folder))
    return [folder / name for name in texts]


def _earlier_files(folder: Path) -> set[str]:
    """Those that the codebook in the folder describes, if it is an export's."""
    if not (folder / _CODEBOOK).is_file():
        return set()
    lines = (
        read_bytes(folder / _CODEBOOK, _MAX_CODEBOOK_BYTES)
        .decode("utf-8-sig", "replace")
        .splitlines()
    )
    if lines[:1] != [",".join(_CODEBOOK_HEADER)]:
        return set()
    return {_CODEBOOK, *(row["file"] for row in csv.DictReader(lines))}


def _header(rows: Sequence[Row]) -> list[str]:
    """A row may lack some columns, as those of another game's types."""
    return list(
        dict.fromkeys(column for columns in dict.fromkeys(map(tuple, rows)) for column in columns)
    )
