"""Decides whether a command may replace a file. `files.atomic_write` asks before every write.

A command replaces only a file that the same command wrote, and that nobody has edited since. To
know that, it leaves an empty marker in the user's state folder, named by a hash of the command and
the file's content. So an output may be moved or copied, and nothing is added to it or beside it.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from opaque_ros.errors import InputError

SQLITE_SIGNATURE = b"SQLite format 3\0"
OWNER_ONLY_FOLDER = 0o700

_LARGEST_OUTPUT = 500_000_000
"""Bytes. A larger file is not even read."""
_SELF_DESCRIBED = re.compile(
    rb'\{\s*"format": "(?P<json>opaque-[\w-]+)"'
    rb'|<!doctype html><html lang="en">.*?(?P<report>made with opaque_ros)',
    re.DOTALL,
)


@dataclass(frozen=True)
class _Command:
    name: str
    force: bool
    edited: set[Path] = field(default_factory=set)


_running: _Command | None = None


@contextmanager
def guard_writes(command: str, force: bool = False) -> Iterator[None]:
    """Check every write made within this context, on any thread.

    Outside it, as in a user's own program, only stores are protected.
    """
    global _running
    before, _running = _running, _Command(command, force)
    try:
        yield
    finally:
        _running = before


def allow_editing(path: Path) -> None:
    """Say that the user has asked the running command to change this file of theirs."""
    if _running:
        _running.edited.add(path.resolve())


def state_folder() -> Path:
    """Where the package keeps what belongs to this user and to no project. It may not exist yet."""
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "opaque_ros"


def check_replaceable(path: Path, draft: Path | None = None, *, listed: bool = False) -> None:
    """Raise `InputError` unless the running command may replace `path`.

    `draft` is the new content, if it has been written yet. A file from another machine or an
    earlier release has no marker. It is replaced if it says that it is of the draft's kind, or if
    it is `listed` in the index of an earlier output to its folder.
    """
    if not path.is_file():
        return
    with path.open("rb") as file:
        if file.read(len(SQLITE_SIGNATURE)) == SQLITE_SIGNATURE:
            raise InputError(
                f"{path} is a store or another database, which is never replaced; choose another "
                "name"
            )
    if _running is None or _running.force or path.resolve() in _running.edited:
        return
    if path.stat().st_size <= _LARGEST_OUTPUT:
        old, new = path.read_bytes(), draft.read_bytes() if draft else None
        if old in (b"", new) or _content_marker(_running, old).exists():
            return
        same_format = _format_of(old) and (new is None or _format_of(new) == _format_of(old))
        if (listed or same_format) and not _path_marker(path).exists():
            return
    raise InputError(
        f"{path} exists, and was not written by `{_running.name}` or has been changed since; "
        "choose another name, or add --force to replace it"
    )


def record_written(path: Path) -> None:
    """Note that the running command has written `path`.

    Where that fails, replacing it will need --force.
    """
    if _running is None:
        return
    with suppress(OSError):
        state_folder().mkdir(OWNER_ONLY_FOLDER, parents=True, exist_ok=True)
        for marker in (_content_marker(_running, path.read_bytes()), _path_marker(path)):
            marker.parent.mkdir(exist_ok=True)
            marker.touch()


def _format_of(content: bytes) -> bytes | None:
    """Which of our formats a file says that it is, if any."""
    found = _SELF_DESCRIBED.match(content)
    return (found["json"] or found["report"]) if found else None


def _content_marker(command: _Command, content: bytes) -> Path:
    return _marker(command.name.encode() + b"\0" + content)


def _path_marker(path: Path) -> Path:
    """Tells a file that was written here and then edited from one that came from elsewhere."""
    return _marker(os.fsencode(path.resolve()))


def _marker(subject: bytes) -> Path:
    return state_folder() / "written" / hashlib.sha256(subject).hexdigest()
