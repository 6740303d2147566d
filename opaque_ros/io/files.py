"""Reads files within a size limit, and writes them atomically."""

import os
import stat
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.io.overwrite_guard import OWNER_ONLY_FOLDER, check_replaceable, record_written

OWNER_ONLY = 0o600


def read_bytes(path: Path, max_bytes: int) -> bytes:
    """A file of at most `max_bytes`. Raises `InputError`, naming the file and the cause."""
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(content) > max_bytes:
        raise InputError(f"{path}: the file is larger than the limit of {max_bytes:,} bytes")
    return content


def read_text(path: Path, max_bytes: int) -> str:
    """The text of a UTF-8 file of at most `max_bytes`.

    Raises:
        InputError: naming the file and the cause.
    """
    try:
        return read_bytes(path, max_bytes).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path}: this is not UTF-8 text (byte {error.start}); save it as UTF-8"
        ) from error


@contextmanager
def atomic_write(path: Path, *, private: bool = False, listed: bool = False) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` once written, so that a failure loses nothing.

    The file keeps its permissions. A `private` one, as all participants' data is, is readable by
    its owner alone. `listed` is as in `check_replaceable`.

    Raises:
        InputError: naming the file, when it cannot be written or must not be replaced.
    """
    draft = path.parent / f".{os.getpid()}.{path.name}"
    with _write_errors(path):
        if path.is_char_device() or path.is_fifo():
            yield path
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            if private:
                draft.touch(OWNER_ONLY)
            yield draft
            check_replaceable(path, draft, listed=listed)
            if path.is_file():
                mode = stat.S_IMODE(path.stat().st_mode)
                with suppress(OSError):  # A memory stick's file system has no permissions.
                    draft.chmod(_private_mode(mode) if private else mode)
            draft.replace(path)
            record_written(path)
        finally:
            draft.unlink(missing_ok=True)


def write_text(path: Path, text: str, *, private: bool = False) -> None:
    """Write UTF-8 text whole or not at all, as `atomic_write` does."""
    with atomic_write(path, private=private) as draft:
        draft.write_bytes(text.encode())


def write_private_folder(
    folder: Path, files: Mapping[str, str | bytes], earlier: Collection[str] = ()
) -> None:
    """Write `files` by name. Those of an `earlier` output that are not among them are removed.

    Raises:
        InputError: naming a file that cannot be written or, before anything is changed, one that
            must not be replaced.
    """
    with _write_errors(folder):
        folder.mkdir(OWNER_ONLY_FOLDER, parents=True, exist_ok=True)
        outdated_names = set(earlier) - set(files)
        outdated = [path for path in folder.iterdir() if path.name in outdated_names]
        for path in (*outdated, *(folder / name for name in files)):
            check_replaceable(path, listed=path.name in earlier)
        for path in outdated:
            path.unlink()
    for name, content in files.items():
        with atomic_write(folder / name, private=True, listed=name in earlier) as draft:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)


def keep_private(path: Path) -> None:
    """Make `path` readable by its owner alone, creating it if necessary.

    Raises `OSError`.
    """
    if not path.exists():
        path.touch(OWNER_ONLY)
    with suppress(OSError):  # It is another user's, or its file system has no permissions.
        path.chmod(_private_mode(stat.S_IMODE(path.stat().st_mode)))


def discard_output(descriptor: int) -> None:
    """Send whatever is written to this file descriptor to /dev/null, even by a C++ library."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def _private_mode(mode: int) -> int:
    """A file that is open to its group and not to everyone was shared on purpose, and stays so."""
    return mode & stat.S_IRWXU if mode & stat.S_IRWXO else mode


@contextmanager
def _write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error
