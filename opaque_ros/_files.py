"""Reading and writing the files that users keep, and finding the ones that the package ships."""

import os
import stat
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml
from yaml.parser import ParserError
from yaml.scanner import ScannerError

import opaque_ros
from opaque_ros._commas import refuse_split_numbers
from opaque_ros.errors import InputError, MissingComponent, choose
from opaque_ros.overwriting import OWNER_ONLY_FOLDER, check_replaceable, remember

MAX_YAML_BYTES = 256_000
MAX_YAML_DEPTH = 20
OWNER_ONLY = 0o600


def shipped(*parts: str) -> Path:
    """A path under config/ or policies/, in a checkout, a pip installation or a colcon one."""
    package = Path(opaque_ros.__file__).absolute().parent
    checkout = package.parent
    if (checkout / "resource" / "opaque_ros").exists():
        return checkout.joinpath(*parts)
    # pip installs no ament index, so the prefix is found from where the package lies.
    for prefix in package.parents:
        share = prefix / "share" / "opaque_ros"
        if (share / "config").is_dir():
            return share.joinpath(*parts)
    raise MissingComponent(
        f"share/opaque_ros is in no folder above {package}; install the package again"
    )


def locate(name: str, kind: str, beside: Path = Path(), suffix: str = ".yaml") -> Path:
    """The file that `name` means: one shipped in config/<kind>s, or a path from `beside`."""
    if Path(name).suffix or len(Path(name).parts) > 1:
        return beside / Path(name).expanduser()
    files = {path.stem: path for path in sorted(shipped("config", f"{kind}s").glob(f"*{suffix}"))}
    return files[choose(name, files, kind)]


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


def read_yaml(path: Path) -> Any:
    """A YAML file as dictionaries, lists, text and None. `from_plain` gives the text its meaning.

    Raises:
        InputError: naming the file, the line and the cause.
    """
    try:
        return yaml.load(read_text(path, MAX_YAML_BYTES), _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{path}: {line}{error.problem}{_hint(error)}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path}: {str(error).splitlines()[0]}") from error


def _hint(error: yaml.MarkedYAMLError) -> str:
    """The likeliest cure. Formatted text often starts with what YAML takes for its own signs."""
    if repr("\t") in str(error.problem):
        return "; indent with spaces, not tabs"
    if error.problem_mark and ":\N{NO-BREAK SPACE}" in str(error.problem_mark.buffer):
        return "; a colon is followed by a no-break space, as from a web page, so type a plain one"
    if "flow" in str(error.context):
        return "; within { } or [ ], quote text that holds , : ? or a bracket"
    if isinstance(error, ScannerError | ParserError):
        return "; quote text that starts with * ! { or [, or holds a colon and a space"
    return ""


def read_versioned(path: Path, version: int = 1) -> dict[str, Any]:
    """A YAML file's keys other than `version`, in lower case.

    Raises `InputError` for any other version.
    """
    document = read_yaml(path)
    if not isinstance(document, dict):
        raise InputError(f"{path}: expected keys with values, starting with `version: {version}`")
    fields = {key.lower(): value for key, value in document.items()}
    if len(fields) < len(document):
        raise InputError(f"{path}: a key is given twice, in different letter case")
    if (found := fields.pop("version", None)) != str(version):
        raise InputError(
            f"{path}: version: this program reads version {version}, found {found or 'nothing'}"
        )
    return fields


@contextmanager
def replacing(path: Path, *, private: bool = False, listed: bool = False) -> Iterator[Path]:
    """Yield a draft beside `path` that replaces it once written, so that a failure loses nothing.

    The file keeps its permissions. One that is `private`, as all participants' data is, is kept to
    its owner. `listed` is as in `check_replaceable`.

    Raises:
        InputError: naming the file, when it cannot be written or must not be replaced.
    """
    draft = path.parent / f".{os.getpid()}.{path.name}"
    with _naming_failure(path):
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
            remember(path)
        finally:
            draft.unlink(missing_ok=True)


def write_text(path: Path, text: str, *, private: bool = False) -> None:
    """Write UTF-8 text whole or not at all, as `replacing` does."""
    with replacing(path, private=private) as draft:
        draft.write_bytes(text.encode())


def write_private_folder(
    folder: Path, files: Mapping[str, str | bytes], earlier: Collection[str] = ()
) -> None:
    """Write `files` by name. Those of an `earlier` output that are not among them are removed.

    Raises:
        InputError: naming a file that cannot be written or, before anything is changed, one that
        must not be replaced.
    """
    with _naming_failure(folder):
        folder.mkdir(OWNER_ONLY_FOLDER, parents=True, exist_ok=True)
        outdated = [
            path for path in folder.iterdir() if path.name in earlier and path.name not in files
        ]
        for path in (*outdated, *(folder / name for name in files)):
            check_replaceable(path, listed=path.name in earlier)
        for path in outdated:
            path.unlink()
    for name, content in files.items():
        with replacing(folder / name, private=True, listed=name in earlier) as draft:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)


def keep_private(path: Path) -> None:
    """Create `path` for its owner alone, or take an existing file from other users.

    Raises `OSError`.
    """
    if not path.exists():
        path.touch(OWNER_ONLY)
    with suppress(OSError):  # It is another user's, or its file system has no permissions.
        path.chmod(_private_mode(stat.S_IMODE(path.stat().st_mode)))


def _private_mode(mode: int) -> int:
    """A file that is open to its group and not to everyone was shared on purpose, and stays so."""
    return mode & stat.S_IRWXU if mode & stat.S_IRWXO else mode


@contextmanager
def _naming_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error


class _TextLoader(yaml.BaseLoader):
    """Leaves scalars as typed, and refuses what would be misread or grow without bound."""

    _depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event: Any = self.peek_event()
        if self.check_event(yaml.AliasEvent):
            raise ParserError(
                None, None, "aliases are not read; write the value out", event.start_mark
            )
        if (event.tag or "").startswith("!"):
            raise ParserError(
                None, None, f"{event.tag!r} would be dropped as a tag", event.start_mark
            )
        if self._depth >= MAX_YAML_DEPTH:
            raise yaml.MarkedYAMLError(
                None, None, f"nested more than {MAX_YAML_DEPTH} deep", event.start_mark
            )
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if isinstance(node, yaml.SequenceNode | yaml.MappingNode) and node.flow_style:
            refuse_split_numbers(node)
        return node

    def construct_scalar(self, node: Any) -> Any:
        return (
            None
            if node.style is None and node.value in ("", "~", "null")
            else super().construct_scalar(node)
        )

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        mapping = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise yaml.MarkedYAMLError(None, None, "a key must be plain text", key.start_mark)
            if key.value in mapping:
                raise yaml.MarkedYAMLError(
                    None, None, f"the key {key.value!r} is given twice", key.start_mark
                )
            mapping[key.value] = self.construct_object(value, deep=deep)
        return mapping
