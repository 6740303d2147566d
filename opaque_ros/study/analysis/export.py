"""Writes a study as tidy CSV files, with a codebook."""

import time
from collections.abc import Sequence
from pathlib import Path

from opaque_ros._files import write_text
from opaque_ros.study.analysis._csv import csv_text
from opaque_ros.study.analysis._payments import prolific_lists
from opaque_ros.study.analysis._rows import Row, Rows
from opaque_ros.study.analysis._wide import wide_rows
from opaque_ros.study.storage.roster import Roster


def export(roster: Roster, folder: Path) -> list[Path]:
    """Write every table that has rows, Prolific's lists, and codebook.csv. Incomplete participants are in them too."""
    rows = Rows(roster)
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
    files = {f"{name}.csv": list(own) for name, own in tables.items()}
    headers = {name: _header(own) for name, own in files.items() if own}
    texts = dict.fromkeys(files, "")
    for name, header in headers.items():
        texts[name] = csv_text(
            [*header, "simulated"], ([*map(row.get, header), roster.simulated] for row in files[name])
        )
    meanings = [
        (name, column, rows.codebook.meanings[column])
        for name, own in headers.items()
        for column in (*own, "simulated")
    ]
    texts |= prolific_lists(roster, time.time())
    texts["codebook.csv"] = csv_text(("file", "column", "meaning"), meanings) if meanings else ""
    for name, text in texts.items():
        # An earlier export may hold someone who has since withdrawn, so a file with nothing to say is emptied.
        if text or (folder / name).exists():
            write_text(folder / name, text)
    return [folder / name for name, text in texts.items() if text]


def _header(rows: Sequence[Row]) -> list[str]:
    """A row may lack some columns, as those of another game's types."""
    return list(dict.fromkeys(column for columns in dict.fromkeys(map(tuple, rows)) for column in columns))
