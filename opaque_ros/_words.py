"""Numbers in sentences."""


def points(score: float) -> str:
    """A score with its unit, such as "1 point" or "-12 points"."""
    return f"{score:g} point{'s' * (abs(score) != 1)}"
