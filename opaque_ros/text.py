"""Numbers and lists in sentences."""

from collections.abc import Sequence


def points(score: float) -> str:
    """A score with its unit, such as "1 point" or "-12 points"."""
    unit = "point" if abs(score) == 1 else "points"
    return f"{score:g} {unit}"


def listed(items: Sequence[str], joint: str = "and") -> str:
    """Such as "red, green and blue"."""
    return f"{', '.join(items[:-1])} {joint} {items[-1]}" if len(items) > 1 else "".join(items)
