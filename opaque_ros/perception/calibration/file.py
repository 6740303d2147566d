import math
from pathlib import Path

import yaml

from opaque_ros.errors import InputError
from opaque_ros.io.files import write_text
from opaque_ros.io.records import from_plain, to_plain
from opaque_ros.io.yaml_reader import read_yaml
from opaque_ros.perception.calibration.model import Calibration

FORMAT = "opaque-calibration"
VERSION = 2
_HEADER = """\
# Written by `opaque calibrate`. Colours are red, green, blue. Positions are pixels from the top left.
# Heights and the top face are in block widths. `scene` is a small JPEG of the first picture, and `empty`
# of the place without a tower. `perspectives` are the cameras that could have taken it.
"""


def load_calibration(path: Path | str) -> Calibration:
    """Read a calibration file.

    Raises:
        InputError: naming the file, the key and the bad value.
    """
    plain = read_yaml(Path(path))
    fields = (
        {key.casefold(): value for key, value in plain.items()} if isinstance(plain, dict) else {}
    )
    if str(fields.pop("format", "")).casefold() != FORMAT:
        raise InputError(
            f"{path}: this is not a calibration (no `format: {FORMAT}`); `opaque calibrate` "
            "makes one"
        )
    version = from_plain(int, fields.pop("version", None), f"{path}: version")
    if not 1 <= version <= VERSION:
        raise InputError(
            f"{path}: this is version {version} of the format, and only 1 to {VERSION} can be read"
        )
    return from_plain(Calibration, fields, path)


def try_load_calibration(path: Path) -> Calibration | None:
    """The calibration that a file holds, or None if it is missing or holds anything else."""
    try:
        return load_calibration(path) if path.is_file() else None
    except InputError:
        return None


def save_calibration(calibration: Calibration, path: Path | str) -> None:
    """Write a calibration file, whole or not at all."""
    plain = {"format": FORMAT, "version": VERSION, **to_plain(calibration)}
    pictures = {key: plain.pop(key) for key in ("scene", "empty")}
    zone, perspectives = {"person_zone": plain.pop("person_zone")}, plain.pop("perspectives")
    text = yaml.safe_dump(
        plain | zone, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120
    )
    if perspectives:
        text += "perspectives:\n"
    for each in perspectives:
        text += "- " + yaml.safe_dump(
            each, sort_keys=False, default_flow_style=True, allow_unicode=True, width=math.inf
        )
    for key, picture in pictures.items():
        if picture:
            text += f"{key}: |\n" + "".join(f"  {line}\n" for line in picture.split())
    write_text(Path(path), _HEADER + text)
