"""The people that a table was planned for, as the table carries them: numbered memories, and no
code.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from opaque_ros.errors import InputError
from opaque_ros.games import State, state_from_plain, state_to_plain
from opaque_ros.io.records import from_plain

Change: TypeAlias = tuple[State, int, str, str, State, float]
"""A state and a memory, then the human's and the robot's action, then the next state and the
reward.
"""
_KEYS = ("state", "memory", "human", "robot", "next", "reward", "after")


@dataclass(frozen=True)
class _Form:
    model: str
    memories: tuple[str, ...]
    changes: Any


@dataclass(frozen=True)
class MemoryModel:
    """A game begins with memory 0.

    `memories` has each in words, and `changes` the one that follows each move.
    """

    model: str
    memories: tuple[str, ...]
    changes: Mapping[Change, int]

    def after(self, change: Change) -> int:
        if change not in self.changes:
            _, memory, human, robot, _, _ = change
            raise InputError(
                f"the table is incomplete: it has no change of memory {memory} by {human!r}, "
                f"{robot!r}"
            )
        return self.changes[change]

    def to_plain(self) -> dict[str, object]:
        entries = (map(state_to_plain, (*change, after)) for change, after in self.changes.items())
        changes = [dict(zip(_KEYS, entry, strict=True)) for entry in entries]
        return {"model": self.model, "memories": self.memories, "changes": changes}

    @classmethod
    def from_plain(cls, plain: object, source: object) -> "MemoryModel":
        """Raises `InputError`, naming `source`. The changes are read by hand, as the rows are."""
        form, changes = from_plain(_Form, plain, source), {}
        if not isinstance(form.changes, list) or not form.memories:
            raise InputError(f"{source}: expected a list of changes, and at least one memory")
        for place, entry in enumerate(form.changes):
            try:
                if not isinstance(entry, dict) or entry.keys() != set(_KEYS):
                    raise InputError(
                        f"expected the keys {', '.join(_KEYS)}, found {str(entry)[:200]}"
                    )
                if type(entry["after"]) is not int or not 0 <= entry["after"] < len(form.memories):
                    raise InputError(f"there is no memory number {entry['after']!r}")
                changes[state_from_plain([entry[key] for key in _KEYS[:-1]])] = entry["after"]
            except InputError as error:
                raise InputError(f"{source}: changes[{place}]: {error}") from None
        return cls(form.model, form.memories, changes)
