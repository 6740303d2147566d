"""What a report is made of. The page, the LaTeX and the CSV files are three renderings of these."""

import functools
import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

SYMBOL = re.compile(r"(?<![\w'’-])([Ft](?=\(\d)|(?:[pdrnNM]|SD)(?= [=<>] ))")
"""The statistical symbols of a sentence, which APA style sets in italics."""
SYMBOL_HEADINGS = ("n", "M", "SD", "SS", "F", "t", "df", "p", "d", "r")


class NumberCell(NamedTuple):
    """A table's cell, which is shown as `text` and keeps its whole `value` in a CSV file."""

    value: float | None
    text: str


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    warning: bool = False


@dataclass(frozen=True)
class Table:
    """`name` is that of its files, without a suffix."""

    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | NumberCell]]

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], NumberCell) for row in self.rows)


@dataclass(frozen=True)
class Picture:
    """`width` is in a page's pixels.

    Drawing is slow, and so waits until a page or a file needs it.
    """

    name: str
    caption: str
    width: int
    draw_png: Callable[[], bytes]
    pdf: Callable[[], bytes]

    @functools.cached_property
    def png(self) -> bytes:
        return self.draw_png()


Part = Heading | Paragraph | Table | Picture


def free_name(stem: str, taken: set[str], joint: str = "_") -> str:
    """The stem, or else the stem with the first number that makes it new in any letter case.

    It is added to `taken`.
    """
    numbered = (f"{stem}{joint}{count}" for count in itertools.count(2))
    name = next(each for each in itertools.chain([stem], numbered) if each.casefold() not in taken)
    taken.add(name.casefold())
    return name


def shown(cell: str | NumberCell) -> str:
    return cell.text if isinstance(cell, NumberCell) else cell
