"""A calibration: what is known of one camera and one set of blocks.

The field names here are the keys of the calibration file, which docs/reference/perception.md
describes. Each class checks its own ranges, so that a damaged file is refused with the key's name.
"""

import base64
import functools
import io
from collections.abc import Mapping
from dataclasses import dataclass

import PIL.Image

from opaque_ros.errors import InputError
from opaque_ros.perception.camera.image_files import decode_compressed
from opaque_ros.perception.colour import Rgb
from opaque_ros.perception.images import BgrImage, Box, clip_box

MAX_KINDS = 12
MAX_SHADES = 20  # of one kind of block
MAX_SURROUNDINGS = 40

_MAX_PERSPECTIVES = 200
_MAX_THUMBNAIL_PIXELS = 1_000_000
_THUMBNAIL_JPEG_QUALITY = 92


@dataclass(frozen=True)
class BlockAppearance:
    """How one kind of block looks. Lengths are in block widths.

    Attributes:
        colours: its colour in each calibration image.
        height_error: one standard deviation of `height`.
        measured_at: how far above the foot it was seen. There, an error in the taper cancels out.
    """

    colours: tuple[Rgb, ...]
    height: float
    height_error: float
    measured_at: float

    def __post_init__(self) -> None:
        _check_colours("colours", self.colours, 1, MAX_SHADES)
        _check_range("height", self.height, 0.2, 6)
        _check_range("height_error", self.height_error, 0.001, 2)
        _check_range("measured_at", self.measured_at, 0, 100)

    @property
    def hex_colour(self) -> str:
        """Its colour in the first image, as `#rrggbb`."""
        return "#{:02x}{:02x}{:02x}".format(*self.colours[0])


@dataclass(frozen=True)
class Stand:
    """Where the tower stands in the image, and how the camera foreshortens it.

    Attributes:
        box: around the first calibration tower.
        foot: the middle of its bottom edge, in pixels.
        block_width: in pixels, at the foot.
        taper: the fraction by which a block looks wider for each block width up the image.
        taper_error: one standard deviation of that.
        slant: how many pixels the vertical runs to the right for each pixel up the image.
        top_face: how deep that tower's top face looked, in block widths.
        face_on: whether its blocks showed only one side face.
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
        _check_range("block_width", self.block_width, 8, 4000)
        _check_range("taper", self.taper, -0.1, 0.3)
        _check_range("taper_error", self.taper_error, 0.0001, 0.3)
        _check_range("slant", self.slant, -1, 1)
        _check_range("top_face", self.top_face, 0, 1.5)


@dataclass(frozen=True)
class Perspective:
    """One camera that could have taken the first image, and the block sizes that it implies.

    Attributes:
        pitch: in degrees below the horizontal.
        focal: the focal length, in image widths.
        side: the edge of a block's base, in pixels at the foot.
        cost: its negative log likelihood among the other perspectives.
        stretch: by block name, the factor that it applies to that block's height.
    """

    pitch: float
    focal: float
    side: float
    cost: float
    stretch: Mapping[str, float]

    def __post_init__(self) -> None:
        _check_range("pitch", self.pitch, -30, 80)
        _check_range("focal", self.focal, 0.1, 20)
        _check_range("side", self.side, 4, 5000)
        _check_range("cost", self.cost, 0, 1000)
        for name, stretch in self.stretch.items():
            _check_range(f"the stretch of {name}", stretch, 0.01, 100)


@dataclass(frozen=True, repr=False)
class Calibration:
    """Everything that is needed to read a tower. `opaque calibrate` makes one.

    Attributes:
        size: the images' width and height in pixels.
        blocks: each kind of block, by its name.
        white: the colour of the light. Other images are white-balanced to it.
        surroundings: colours of the room, and those near the tower that resemble a block's.
        scene: a thumbnail of the first image, as a JPEG in base64.
        person_zone: a box on the person's side that the arm never enters.
        empty: like `scene`, of the place with no tower; or "".
        perspectives: empty in version 1 of the file, where they are inferred from `stand`.
    """

    size: tuple[int, int]
    blocks: Mapping[str, BlockAppearance]
    stand: Stand
    white: Rgb
    surroundings: tuple[Rgb, ...]
    scene: str
    person_zone: Box | None = None
    empty: str = ""
    perspectives: tuple[Perspective, ...] = ()

    def __post_init__(self) -> None:
        _check_range("the number of blocks", len(self.blocks), 1, MAX_KINDS)
        _check_colours("white", (self.white,), 1, 1)
        _check_colours("surroundings", self.surroundings, 0, MAX_SURROUNDINGS)
        clip_box(self.stand.box, self.size, "stand's box")
        _check_range("the foot's x", self.stand.foot[0], 0, self.size[0])
        _check_range("the foot's y", self.stand.foot[1], 0, self.size[1])
        _check_range("block_width", self.stand.block_width, 8, min(self.size))
        if self.person_zone is not None:
            clipped = clip_box(self.person_zone, self.size, "person zone")
            object.__setattr__(self, "person_zone", clipped)
        self._check_thumbnails()
        _check_range("the number of perspectives", len(self.perspectives), 0, _MAX_PERSPECTIVES)

    def __repr__(self) -> str:
        return (
            f"<Calibration of {', '.join(self.names)} at {self.size[0]}×{self.size[1]}: "
            f"tower at {self.stand.foot}, person zone {self.person_zone}>"
        )

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the known blocks."""
        return tuple(self.blocks)

    @property
    def colours(self) -> dict[str, tuple[Rgb, ...]]:
        """Each block's shades, by its name."""
        return {name: block.colours for name, block in self.blocks.items()}

    @functools.cached_property
    def scene_image(self) -> BgrImage:
        """`scene`, decoded."""
        return _decode_thumbnail(self.scene, "scene")

    @functools.cached_property
    def empty_image(self) -> BgrImage | None:
        """`empty`, decoded."""
        return _decode_thumbnail(self.empty, "picture of the empty place") if self.empty else None

    def _check_thumbnails(self) -> None:
        width, height = self.size
        rows, columns = self.scene_image.shape[:2]
        _check_range("the scene's width", columns, 16, 400)
        if rows != max(1, round(height * columns / width)):
            raise InputError(
                f"the size {width}×{height} does not match the shape of the scene; calibrate again"
            )
        if self.empty_image is not None and self.empty_image.shape != self.scene_image.shape:
            raise InputError(
                "the picture of the empty place is not the same size as the scene; calibrate again"
            )


def encode_thumbnail(thumbnail: BgrImage) -> str:
    """Encode an image for `Calibration.scene` or `Calibration.empty`."""
    # With JPEG's usual chroma subsampling, the edge of a vivid object would differ from every later
    # frame, as a hand does. OpenCV 4.6 cannot turn subsampling off, so Pillow is used.
    jpeg = io.BytesIO()
    rgb = PIL.Image.fromarray(thumbnail[..., ::-1])
    rgb.save(jpeg, "JPEG", quality=_THUMBNAIL_JPEG_QUALITY, subsampling="4:4:4")
    return base64.encodebytes(jpeg.getvalue()).decode()


def _decode_thumbnail(text: str, label: str) -> BgrImage:
    try:
        return decode_compressed(base64.b64decode(text), _MAX_THUMBNAIL_PIXELS)
    except (ValueError, InputError) as error:
        problem, _, _advice = str(error).partition(";")
        raise InputError(f"the {label} is damaged ({problem}); calibrate again") from error


def _check_range(key: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{key} is {value:g}, but must be from {low:g} to {high:g}")


def _check_colours(key: str, colours: tuple[Rgb, ...], fewest: int, most: int) -> None:
    _check_range(f"the number of {key}", len(colours), fewest, most)
    for colour in colours:
        for channel in colour:
            _check_range(f"a channel of {key}", channel, 0, 255)
