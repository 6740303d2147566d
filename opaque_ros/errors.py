"""The one error family. Every message is complete enough to show to a user as it is."""

import difflib
from collections.abc import Iterable

__all__ = ["InputError", "MissingComponent", "OpaqueError", "TooLarge"]


class OpaqueError(Exception):
    """Base of every error that this package raises on purpose."""


class InputError(OpaqueError):
    """A file, option or message is wrong.

    The message names the source, the key and the bad value.
    """


class TooLarge(InputError):
    """A game is past a size limit. The message names what to reduce."""


class MissingComponent(OpaqueError):
    """An optional package or system library is absent. The message says how to install it."""


def exit_code(error: OpaqueError) -> int:
    """2 for what the user must put right before a run, and 1 for a run that failed."""
    return 2 if isinstance(error, InputError | MissingComponent) else 1


def choose(name: str, choices: Iterable[str], what: str) -> str:
    """Return the choice that `name` spells, whatever its letter case and surrounding spaces.

    Raises:
        InputError: naming `what` was asked for, the nearest spelling and every choice.
    """
    options = list(choices)
    if name in options:
        return name
    folded = {option.casefold(): option for option in options}
    typed = name.strip().casefold()
    if typed in folded:
        return folded[typed]
    nearest = difflib.get_close_matches(typed, folded, n=1)
    hint = f" (did you mean {folded[nearest[0]]!r}?)" if nearest else ""
    raise InputError(f"unknown {what} {name[:80]!r}{hint}; choose from {', '.join(options)}")
