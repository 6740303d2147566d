"""Honours the columns that `opaque study export` adds, when an exported table is read back."""

from collections.abc import Sequence

from opaque_ros.errors import InputError
from opaque_ros.study.analysis.data.tables.spreadsheet import SheetRow


def keep_analysed(rows: Sequence[SheetRow]) -> tuple[list[SheetRow], dict[str, str]]:
    """Drop the rows whose `analysed` is false. Return the others, and why each person was dropped.

    Raises:
        InputError: if no row is left.
    """
    kept, reasons = [], {}
    for row in rows:
        if row.text("analysed").casefold() == "false" and "status" in row.cells:
            reasons[row.text("participant")] = row.text("excluded") or row.text("status")
        else:
            kept.append(row)
    if not kept:
        raise InputError(
            f"{rows[0].path}: analysed is false in every row, as nobody has finished without "
            "exclusion"
        )
    return kept, reasons


def is_simulated(rows: Sequence[SheetRow]) -> bool:
    """Whether any row is marked as coming from a simulated participant."""
    return any(row.text("simulated").casefold() in ("true", "yes", "1") for row in rows)
