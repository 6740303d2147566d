"""Annotates an image with what was seen in it."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import cv2

from opaque_ros.perception.calibration.sample import CalibrationRefused
from opaque_ros.perception.images import BgrImage, Box
from opaque_ros.perception.reading.result import Reading

_Bgr = tuple[int, int, int]

_GREEN = 161, 227, 111
_AMBER = 92, 207, 255
_BLUE = 255, 196, 124
_WHITE = 248, 245, 243
_BLACK = 27, 20, 16

# Sizes are in pixels, for an image of the minimum width. A smaller image is enlarged to that.
_MIN_WIDTH = 640
_BOX_THICKNESS = 2
_LINE_HEIGHT = 22
_BASELINE = 16
_PADDING = 5
_FONT_SCALE = 0.5
_CHARACTERS_PER_LINE = 68


class _Annotation(NamedTuple):
    box: Box
    colour: _Bgr
    label: str = ""


def draw_reading(image: BgrImage, reading: Reading, person_zone: Box | None = None) -> BgrImage:
    """Return a copy of `image` with each block boxed and named, or with the reason for doubt."""
    annotations = [_Annotation(person_zone, _BLUE)] if person_zone else []
    if not reading.sure:
        annotations += [_Annotation(box, _AMBER) for box in reading.boxes]
        return _annotate(image, annotations, f"Not sure. {reading.reason}", _AMBER)
    for box, name in zip(reading.boxes, reading.blocks, strict=True):
        annotations.append(_Annotation(box, _GREEN, name))
    caption = "1 block" if len(reading.blocks) == 1 else f"{len(reading.blocks)} blocks"
    return _annotate(image, annotations, caption, _WHITE)


def draw_refusal(image: BgrImage, box: Box, refusal: CalibrationRefused) -> BgrImage:
    """Return a copy of `image` with the user's `box` and what a failed calibration saw in it."""
    seen = [_Annotation(seen_box, _AMBER, name) for seen_box, name in refusal.seen]
    return _annotate(image, [_Annotation(box, _WHITE), *seen], f"Refused: {refusal}", _AMBER)


def draw_caption(image: BgrImage, caption: str) -> BgrImage:
    """Return a copy of `image` with `caption` at its top."""
    return _annotate(image, [], caption, _WHITE)


def _annotate(
    image: BgrImage, annotations: Sequence[_Annotation], caption: str, caption_colour: _Bgr
) -> BgrImage:
    zoom = max(1.0, _MIN_WIDTH / image.shape[1])
    canvas = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    scale = canvas.shape[1] / _MIN_WIDTH
    line_height = round(_LINE_HEIGHT * scale)
    for box, colour, label in annotations:
        left, top, right, bottom = (round(zoom * edge) for edge in box)
        cv2.rectangle(canvas, (left, top), (right, bottom), colour, round(_BOX_THICKNESS * scale))
        if label:
            x, y = right + round(_PADDING * scale), (top + bottom - line_height) // 2
            _draw_text(canvas, label, x, y, colour, scale)
    ascii_caption = caption.replace("×", "x")  # OpenCV's font has no multiplication sign
    for index, line in enumerate(textwrap.wrap(ascii_caption, _CHARACTERS_PER_LINE)):
        _draw_text(canvas, line, 0, line_height * index, caption_colour, scale)
    return canvas


def _draw_text(canvas: BgrImage, text: str, x: int, y: int, colour: _Bgr, scale: float) -> None:
    font, font_scale, thickness = cv2.FONT_HERSHEY_SIMPLEX, _FONT_SCALE * scale, round(scale)
    (text_width, _), _ = cv2.getTextSize(text, font, font_scale, thickness)
    width = text_width + round(2 * _PADDING * scale)
    x = max(0, min(x, canvas.shape[1] - width))
    cv2.rectangle(canvas, (x, y), (x + width, y + round(_LINE_HEIGHT * scale)), _BLACK, cv2.FILLED)
    origin = x + round(_PADDING * scale), y + round(_BASELINE * scale)
    cv2.putText(canvas, text, origin, font, font_scale, colour, thickness, cv2.LINE_AA)
