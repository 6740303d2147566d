"""What has been learnt of one camera and one set of blocks, and the file that keeps it."""

import base64
import functools
import io
from collections.abc import Mapping
from dataclasses import dataclass, field

import PIL.Image

from opaque_ros.errors import InputError
from opaque_ros.perception._decoding import decode
from opaque_ros.perception.images import BgrImage, box_within
from opaque_ros.perception.images import Box as Box

MAX_KINDS = 12
MAX_PICTURES = 20
MAX_SURROUNDINGS = 40
_MAX_PERSPECTIVES = 200
_MAX_SCENE_PIXELS = 1_000_000
_SCENE_QUALITY = 92

Rgb = tuple[int, int, int]


def _check(key: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{key} is {value:g}, but must be from {low:g} to {high:g}")


def _check_colours(
    key: str, colours: tuple[Rgb, ...], fewest: int = 1, most: int = MAX_PICTURES
) -> None:
    _check(f"the number of {key}", len(colours), fewest, most)
    for colour in colours:
        for channel in colour:
            _check(f"a channel of {key}", channel, 0, 255)


@dataclass(frozen=True)
class BlockLook:
    """One kind of block: its colour in each picture, and its height with one standard deviation.

    `measured_at` is how far above the foot it was in the picture: there, an error in the taper
    cancels out.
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

    @property
    def hex_colour(self) -> str:
        """Its colour in the first picture, as `#rrggbb`."""
        return "#{:02x}{:02x}{:02x}".format(*self.colours[0])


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
class Perspective:
    """One camera that could have taken the first picture, and what the blocks would then be.

    Attributes:
        pitch: in degrees below the level.
        focal: the focal length, in picture widths.
        side: the edge of a block's base, in pixels at the foot.
        cost: how unlikely this is beside the others, as a natural log.
        stretch: by what each block's height is then multiplied.
    """

    pitch: float
    focal: float
    side: float
    cost: float
    stretch: Mapping[str, float]

    def __post_init__(self) -> None:
        _check("pitch", self.pitch, -30, 80)
        _check("focal", self.focal, 0.1, 20)
        _check("side", self.side, 4, 5000)
        _check("cost", self.cost, 0, 1000)
        for name, stretch in self.stretch.items():
            _check(f"the stretch of {name}", stretch, 0.01, 100)


@dataclass(frozen=True)
class Calibration:
    """Everything that reading a tower needs.

    `opaque_ros.perception.calibration.fitting.calibrate` makes one.

    Attributes:
        size: the pictures' width and height.
        white: the colour of the light. Other pictures are balanced to it.
        surroundings: colours near the tower that are not blocks.
        scene: the first picture, small, as a JPEG in base64.
        person_zone: a box on the person's side that the arm never enters.
        empty: like `scene`, of the place with no tower; or nothing.
        perspectives: none in version 1 of the file, where they follow from the stand.
    """

    size: tuple[int, int]
    blocks: Mapping[str, BlockLook]
    stand: Stand
    white: Rgb
    surroundings: tuple[Rgb, ...]
    scene: str = field(repr=False)
    person_zone: Box | None = None
    empty: str = field(default="", repr=False)
    perspectives: tuple[Perspective, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        _check("the number of blocks", len(self.blocks), 1, MAX_KINDS)
        _check_colours("white", (self.white,))
        _check_colours("surroundings", self.surroundings, fewest=0, most=MAX_SURROUNDINGS)
        box_within(self.stand.box, self.size, "stand's box")
        _check("the foot's x", self.stand.foot[0], 0, self.size[0])
        _check("the foot's y", self.stand.foot[1], 0, self.size[1])
        _check("block_width", self.stand.block_width, 8, min(self.size))
        if self.person_zone is not None:
            object.__setattr__(
                self, "person_zone", box_within(self.person_zone, self.size, "person zone")
            )
        rows, columns = self.scene_image.shape[:2]
        _check("the scene's width", columns, 16, 400)
        if rows != max(1, round(self.size[1] * columns / self.size[0])):
            raise InputError(
                f"the size {self.size[0]}×{self.size[1]} has not the shape of the scene; calibrate "
                "again"
            )
        if self.empty_image is not None and self.empty_image.shape != self.scene_image.shape:
            raise InputError(
                "the picture of the empty place has not the size of the scene; calibrate again"
            )
        _check("the number of perspectives", len(self.perspectives), 0, _MAX_PERSPECTIVES)

    @property
    def names(self) -> tuple[str, ...]:
        """The blocks that it knows."""
        return tuple(self.blocks)

    @functools.cached_property
    def scene_image(self) -> BgrImage:
        """`scene`, decoded."""
        return _decoded(self.scene, "scene")

    @functools.cached_property
    def empty_image(self) -> BgrImage | None:
        """`empty`, decoded."""
        return _decoded(self.empty, "picture of the empty place") if self.empty else None


def _decoded(text: str, what: str) -> BgrImage:
    try:
        return decode(base64.b64decode(text), _MAX_SCENE_PIXELS)
    except (ValueError, InputError) as error:
        raise InputError(
            f"the {what} is damaged ({str(error).partition(';')[0]}); calibrate again"
        ) from error


def encode_scene(thumbnail: BgrImage) -> str:
    """A thumbnail as `Calibration.scene` keeps it."""
    # With JPEG's usual half resolution in colour, the edge of a vivid thing would differ from every
    # later frame, as a hand does. OpenCV 4.6 cannot turn that off.
    jpeg = io.BytesIO()
    PIL.Image.fromarray(thumbnail[..., ::-1]).save(
        jpeg, "JPEG", quality=_SCENE_QUALITY, subsampling="4:4:4"
    )
    return base64.encodebytes(jpeg.getvalue()).decode()
