"""Writes a designed rig as a rig file and an arm file, with comments for whoever edits them."""

import json
import re
from pathlib import Path

import jinja2

from opaque_ros.io.files import write_text
from opaque_ros.io.overwrite_guard import check_replaceable
from opaque_ros.rig.geometry import Pose, rounded
from opaque_ros.rig.packages import PACKAGE_SCHEME
from opaque_ros.rig.rig_file import Rig

_PLAIN_TEXT = re.compile(r"[\w/.][\w/.-]*(://[\w/.-]+)?", re.ASCII)


def arm_path(rig_path: Path) -> Path:
    return rig_path.with_name(f"{rig_path.stem}-arm.yaml")


def check_writable(path: Path) -> None:
    """Raise `InputError` if the rig file at `path`, or its arm file, must not be replaced."""
    for file in (path, arm_path(path)):
        check_replaceable(file)


def write_rig(rig: Rig, path: Path) -> None:
    """Write the rig file at `path`, and the arm file beside it."""
    folder = path.absolute().parent

    def located(file: str) -> str:
        """A file within the rig's folder is named from there, so that the folder can be moved."""
        within = not file.startswith(PACKAGE_SCHEME) and Path(file).is_relative_to(folder)
        return str(Path(file).relative_to(folder)) if within else file

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        undefined=jinja2.StrictUndefined,
        finalize=_as_yaml,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["located"] = located
    for template, file in (("arm.yaml", arm_path(path)), ("rig.yaml", path)):
        values = {"rig": rig, "arm": rig.arm, "arm_file": arm_path(path).name}
        write_text(file, templates.get_template(template).render(values))


def _as_yaml(value: object) -> str:
    """A value on one line. Text from a URDF is quoted unless it is a plain name."""
    if isinstance(value, Pose):
        x, y, z = value.position
        value = {"x": x, "y": y, "z": z, "yaw": value.yaw}
    if isinstance(value, dict):
        pairs = (f"{_as_yaml(key)}: {_as_yaml(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_as_yaml, value))}]"
    if isinstance(value, float):
        return f"{rounded(value, 5):g}"
    text = str(value)
    return text if _PLAIN_TEXT.fullmatch(text) or text == "-1" else json.dumps(text)
