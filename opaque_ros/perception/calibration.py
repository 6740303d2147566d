"""What has been learnt of one camera and one set of blocks, and the file that keeps it."""

import base64
import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
import yaml

from opaque_ros._files import read_yaml, write_text
from opaque_ros._records import from_plain, to_plain
from opaque_ros.errors import InputError
from opaque_ros.perception._pixels import Box as Box
from opaque_ros.perception._pixels import Image, box_within

FORMAT = "opaque-calibration"
VERSION = 1
MAX_KINDS = 12
MAX_PICTURES = 20

Rgb = tuple[int, int, int]

_HEADER = """\
# Written by `opaque calibrate`. Colours are red, green, blue. Positions are pixels from the top left.
# Heights and the top face are in block widths. `scene` is a small JPEG of the first picture.
"""


def _check(key: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{key} is {value:g}, but must be from {low:g} to {high:g}")


def _check_colours(key: str, colours: tuple[Rgb, ...], fewest: int = 1) -> None:
    _check(f"the number of {key}", len(colours), fewest, MAX_PICTURES)
    for colour in colours:
        for channel in colour:
            _check(f"a channel of {key}", channel, 0, 255)


@dataclass(frozen=True)
class BlockLook:
    """One kind of block: its colour in each picture, and its height with one standard deviation.

    `measured_at` is how far above the foot it was in the picture: there, an error in the taper cancels out.
    """

    colours: tuple[Rgb, ...]
    height: float
    height_error: float
    measured_at: float

    def __post_init__(self) -> None:
        _check_colours("colours", self.colours)
        _check("height", self.height, 0.2, 6)
        _check("height_error", self.height_error, 0.001, 2)
        _check("measured_at", self.measured_at, 0, 100)


@dataclass(frozen=True)
class Stand:
    """Where the tower stands and how the camera foreshortens it.

    Attributes:
        box: round the first calibration tower.
        foot: the middle of the bottom block's lower edge.
        block_width: in pixels, at the foot.
        taper: how much wider a block looks for each block width up the picture, as a fraction.
        slant: how far the vertical runs to the right for each pixel up the picture.
        top_face: how deep the top face of that tower looked.
        face_on: whether its blocks showed one face only.
    """

    box: Box
    foot: tuple[float, float]
    block_width: float
    taper: float
    taper_error: float
    slant: float
    top_face: float
    face_on: bool

    def __post_init__(self) -> None:
        _check("block_width", self.block_width, 8, 4000)
        _check("taper", self.taper, -0.1, 0.3)
        _check("taper_error", self.taper_error, 0.0001, 0.3)
        _check("slant", self.slant, -1, 1)
        _check("top_face", self.top_face, 0, 1.5)


@dataclass(frozen=True)
class Calibration:
    """Everything that reading a tower needs. `opaque_ros.perception.learning.calibrate` makes one.

    Attributes:
        size: the pictures' width and height.
        white: the colour of the light. Other pictures are balanced to it.
        surroundings: colours near the tower that are not blocks.
        scene: the first picture, small, as a JPEG in base64.
        person_zone: a box on the person's side that the arm never enters.
    """

    size: tuple[int, int]
    blocks: Mapping[str, BlockLook]
    stand: Stand
    white: Rgb
    surroundings: tuple[Rgb, ...]
    scene: str = field(repr=False)
    person_zone: Box | None = None

    def __post_init__(self) -> None:
        _check("the number of blocks", len(self.blocks), 1, MAX_KINDS)
        _check_colours("white", (self.white,))
        _check_colours("surroundings", self.surroundings, fewest=0)
        box_within(self.stand.box, self.size, "stand's box")
        _check("the foot's x", self.stand.foot[0], 0, self.size[0])
        _check("the foot's y", self.stand.foot[1], 0, self.size[1])
        _check("block_width", self.stand.block_width, 8, min(self.size))
        if self.person_zone is not None:
            object.__setattr__(self, "person_zone", box_within(self.person_zone, self.size, "person zone"))
        rows, columns = self.scene_image.shape[:2]
        _check("the scene's width", columns, 16, 400)
        if rows != max(1, round(self.size[1] * columns / self.size[0])):
            raise InputError(f"the size {self.size[0]}×{self.size[1]} has not the shape of the scene; calibrate again")

    @property
    def names(self) -> tuple[str, ...]:
        """The blocks that it knows."""
        return tuple(self.blocks)

    @functools.cached_property
    def scene_image(self) -> Image:
        """`scene`, decoded."""
        try:
            image = cv2.imdecode(np.frombuffer(base64.b64decode(self.scene), np.uint8), cv2.IMREAD_COLOR)
        except (ValueError, cv2.error):
            image = None
        if image is None:
            raise InputError("the scene is damaged or cut short; calibrate again")
        return image


def encode_scene(thumbnail: Image) -> str:
    """A thumbnail as `Calibration.scene` keeps it."""
    return base64.encodebytes(cv2.imencode(".jpg", thumbnail, [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes()).decode()


def load_calibration(path: Path | str) -> Calibration:
    """Read a calibration file.

    Raises:
        InputError: naming the file, the key and the bad value.
    """
    plain = read_yaml(Path(path))
    fields = {key.casefold(): value for key, value in plain.items()} if isinstance(plain, dict) else {}
    if str(fields.pop("format", "")).casefold() != FORMAT:
        raise InputError(f"{path}: this is not a calibration (no `format: {FORMAT}`); `opaque calibrate` makes one")
    version = from_plain(int, fields.pop("version", None), f"{path}: version")
    if version != VERSION:
        raise InputError(f"{path}: this is version {version} of the format, and only {VERSION} can be read")
    return from_plain(Calibration, fields, path)


def save_calibration(calibration: Calibration, path: Path | str) -> None:
    """Write a calibration file, whole or not at all."""
    plain = {"format": FORMAT, "version": VERSION, **to_plain(calibration)}
    scene = plain.pop("scene")
    zone = {"person_zone": plain.pop("person_zone")}
    text = yaml.safe_dump(plain | zone, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120)
    write_text(Path(path), _HEADER + text + "scene: |\n" + "".join(f"  {line}\n" for line in scene.split()))
