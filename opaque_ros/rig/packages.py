"""Finds the files that `package://` addresses name, with or without a ROS installation."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from opaque_ros.errors import MissingComponent
from opaque_ros.io.resources import shipped_path

PACKAGE_SCHEME = "package://"


def resolve(address: str, folders: Sequence[str | Path] = ()) -> Path:
    """The file at a `package://` address, a `file://` address or a path.

    Args:
        folders: each may be, or hold, a package that is not installed.

    Raises:
        MissingComponent: when the package is not found.
    """
    if not address.startswith(PACKAGE_SCHEME):
        return Path(address.removeprefix("file://"))
    package, _, relative_path = address.removeprefix(PACKAGE_SCHEME).partition("/")
    if package == "opaque_ros":  # Wherever it runs from, installed or not.
        return shipped_path(relative_path)
    if share := _installed(package) or _among(package, folders):
        return share / relative_path
    if package == "example-robot-data":
        remedy = (
            "it comes with the 'sim' extra: run `pip install '.[sim]'` in the opaque_ros checkout"
        )
    else:
        remedy = (
            "install it, and source the workspace that holds it, or name its folder with "
            "`package_path` in the arm file (--package-path for `opaque rig new`)"
        )
    raise MissingComponent(f"{address}: the package {package} is not found; {remedy}")


def _installed(package: str) -> Path | None:
    """Look among the ROS packages, and then among those that pip installed in cmeel's layout."""
    # ROS may be absent, its workspace not sourced, or the package unknown to it.
    with suppress(ImportError, OSError, KeyError, ValueError):
        from ament_index_python import get_package_share_directory

        return Path(get_package_share_directory(package))
    return _among(package, [Path(folder, "cmeel.prefix", "share") for folder in sys.path])


def _among(package: str, folders: Sequence[str | Path]) -> Path | None:
    ros_folders = filter(None, os.environ.get("ROS_PACKAGE_PATH", "").split(os.pathsep))
    for folder in map(Path, (*folders, *ros_folders)):
        if package in (folder.name, _package_name(folder)):
            return folder.absolute()
        if (folder / package).is_dir():
            return folder.absolute() / package
    return None


def _package_name(folder: Path) -> str | None:
    """A clone's folder need not have its package's name."""
    with suppress(OSError, ElementTree.ParseError):
        return ElementTree.parse(folder / "package.xml").findtext("name", "").strip()
    return None
