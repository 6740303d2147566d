"""What people remember, as a planned table holds it: numbered memories, and no code."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from opaque_ros.errors import InputError
from opaque_ros.games.states import State, state_from_plain, state_to_plain
from opaque_ros.io.records import from_plain

RememberedMove: TypeAlias = tuple[State, int, str, str, State, float]
"""(state, memory, human action, robot action, next state, reward)."""

_MOVE_KEYS = ("state", "memory", "human", "robot", "next", "reward")
_CHANGE_KEYS = (*_MOVE_KEYS, "after")


@dataclass(frozen=True)
class _MemorySchema:
    model: str
    memories: tuple[str, ...]
    changes: Any


@dataclass(frozen=True)
class MemoryModel:
    """The memory of the people that a table was planned for. A game begins with memory 0.

    Attributes:
        model: the name of the model of people.
        memories: each memory in words.
        changes: the memory that follows each move.
    """

    model: str
    memories: tuple[str, ...]
    changes: Mapping[RememberedMove, int]

    def after(self, move: RememberedMove) -> int:
        """The memory that follows a move. Raises `InputError` if the table lacks it."""
        if move not in self.changes:
            _, memory, human, robot, _, _ = move
            raise InputError(
                f"the table is incomplete: it has no change of memory {memory} "
                f"by {human!r}, {robot!r}"
            )
        return self.changes[move]

    def to_plain(self) -> dict[str, object]:
        """The value of a table file's `people` key."""
        changes = [
            dict(zip(_CHANGE_KEYS, state_to_plain((*move, after)), strict=True))
            for move, after in self.changes.items()
        ]
        return {"model": self.model, "memories": self.memories, "changes": changes}

    @classmethod
    def from_plain(cls, plain: object, source: object) -> "MemoryModel":
        """The inverse of `to_plain`. Raises `InputError`, naming `source`."""
        parsed = from_plain(_MemorySchema, plain, source)
        if not isinstance(parsed.changes, list) or not parsed.memories:
            raise InputError(f"{source}: expected a list of changes, and at least one memory")
        changes = {}
        for index, entry in enumerate(parsed.changes):
            try:
                move, after = _read_change(entry, len(parsed.memories))
            except InputError as error:
                raise InputError(f"{source}: changes[{index}]: {error}") from None
            changes[move] = after
        return cls(parsed.model, parsed.memories, changes)


def _read_change(entry: object, memory_count: int) -> tuple[RememberedMove, int]:
    if not isinstance(entry, dict) or entry.keys() != set(_CHANGE_KEYS):
        raise InputError(f"expected the keys {', '.join(_CHANGE_KEYS)}, found {str(entry)[:200]}")
    after = entry["after"]
    if type(after) is not int or not 0 <= after < memory_count:
        raise InputError(f"there is no memory number {after!r}")
    return state_from_plain([entry[key] for key in _MOVE_KEYS]), after
