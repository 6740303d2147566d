"""Loads and saves a calibration as YAML."""

import math
from pathlib import Path

import yaml

from opaque_ros.errors import InputError
from opaque_ros.io.files import write_text
from opaque_ros.io.records import from_plain, to_plain
from opaque_ros.io.yaml_reader import read_yaml
from opaque_ros.perception.calibration.model import Calibration

_FORMAT = "opaque-calibration"
_VERSION = 2
_HEADER = """\
# Written by `opaque calibrate`. Colours are red, green, blue. Positions are pixels from the top
# left. Heights and the top face are in block widths. `scene` is a small JPEG of the first picture,
# and `empty` of the place without a tower. `perspectives` are the cameras that could have taken it.
"""


def load_calibration(path: Path | str) -> Calibration:
    """Read a file that `opaque calibrate` wrote, for use with `TowerWatcher`.

    Raises:
        InputError: if the file is missing, is not a calibration or is damaged. The message names
            the file, the key and the bad value.
    """
    document = read_yaml(Path(path))
    fields = {}
    if isinstance(document, dict):
        fields = {key.casefold(): value for key, value in document.items()}
    if str(fields.pop("format", "")).casefold() != _FORMAT:
        raise InputError(
            f"{path}: this is not a calibration (no `format: {_FORMAT}`); "
            "`opaque calibrate` makes one"
        )
    version = from_plain(int, fields.pop("version", None), f"{path}: version")
    if not 1 <= version <= _VERSION:
        raise InputError(
            f"{path}: this is version {version} of the format, and only 1 to {_VERSION} can be read"
        )
    return from_plain(Calibration, fields, path)


def try_load_calibration(path: Path) -> Calibration | None:
    """Like `load_calibration`, but return None if the file is missing or holds anything else."""
    try:
        return load_calibration(path) if path.is_file() else None
    except InputError:
        return None


def save_calibration(calibration: Calibration, path: Path | str) -> None:
    """Write a calibration file atomically, with the parts that people read at the top."""
    fields = {"format": _FORMAT, "version": _VERSION, **to_plain(calibration)}
    perspectives = fields.pop("perspectives")
    thumbnails = {key: fields.pop(key) for key in ("scene", "empty")}

    text = _HEADER + _dump(fields, flow_style=None, width=120)
    if perspectives:
        text += "perspectives:\n"
        for perspective in perspectives:
            text += "- " + _dump(perspective, flow_style=True, width=math.inf)
    for key, encoded in thumbnails.items():
        if encoded:
            text += f"{key}: |\n" + "".join(f"  {line}\n" for line in encoded.split())
    write_text(Path(path), text)


def _dump(value: object, flow_style: bool | None, width: float) -> str:
    return yaml.safe_dump(
        value, sort_keys=False, default_flow_style=flow_style, allow_unicode=True, width=width
    )
