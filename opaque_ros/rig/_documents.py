"""What rig files and arm files have in common: a shipped name or a path, and a version."""

from pathlib import Path
from typing import Any

from opaque_ros._files import read_yaml, shipped
from opaque_ros.errors import InputError, choose

VERSION = 1


def locate(name: str, kind: str, beside: Path = Path()) -> Path:
    """The file that `name` means: one shipped in config/<kind>s, or a path from `beside`."""
    if Path(name).suffix or len(Path(name).parts) > 1:
        return beside / Path(name).expanduser()
    files = {path.stem: path for path in sorted(shipped("config", f"{kind}s").glob("*.yaml"))}
    return files[choose(name, files, kind)]


def read_versioned(path: Path) -> dict[str, Any]:
    """The file's keys other than `version`, in lower case."""
    document = read_yaml(path)
    if not isinstance(document, dict):
        raise InputError(f"{path}: expected keys with values, starting with `version: {VERSION}`")
    fields = {key.lower(): value for key, value in document.items()}
    if len(fields) < len(document):
        raise InputError(f"{path}: a key is given twice, in different letter case")
    version = fields.pop("version", None)
    if version != str(VERSION):
        raise InputError(f"{path}: version: this program reads version {VERSION}, found {version or 'nothing'}")
    return fields


def require_positive(record: object, *names: str) -> None:
    for name in names:
        if getattr(record, name) <= 0:
            raise InputError(f"{name} must be above 0, not {getattr(record, name):g}")
