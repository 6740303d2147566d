"""Numbers and lists in sentences."""

from collections.abc import Sequence


def points(score: float) -> str:
    """A score with its unit, such as "1 point" or "-12 points"."""
    unit = "point" if abs(score) == 1 else "points"
    return f"{score:g} {unit}"


def counted(count: int, noun: str) -> str:
    """Such as "1 game" or "1,200 games"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(items: Sequence[str], joint: str = "and", *, serial_comma: bool = False) -> str:
    """Such as "red, green and blue" or, with the `serial_comma`, "red, green, and blue"."""
    if len(items) <= 2:
        return f" {joint} ".join(items)
    comma = "," if serial_comma else ""
    return f"{', '.join(items[:-1])}{comma} {joint} {items[-1]}"
