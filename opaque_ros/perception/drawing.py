"""Draws what was seen onto the picture."""

import textwrap
from collections.abc import Sequence

import cv2

from opaque_ros.perception.calibration.sample import CalibrationRefused
from opaque_ros.perception.images import BgrImage, Box
from opaque_ros.perception.reader import Reading

_SURE, _DOUBT, _ZONE, _INK, _GROUND = (
    (161, 227, 111),
    (92, 207, 255),
    (255, 196, 124),
    (248, 245, 243),
    (27, 20, 16),
)
_NARROWEST = 640
_LINE, _BASELINE, _PADDING, _LETTERS = 22, 16, 5, 68
"""The measures of a line of text, in pixels at that width, and how many letters it holds."""

Colour = tuple[int, int, int]


def draw_reading(image: BgrImage, reading: Reading, person_zone: Box | None = None) -> BgrImage:
    """A copy of `image`, at least 640 pixels wide, with each block boxed and named, or the reason
    for doubt.
    """
    zone = [(person_zone, _ZONE, "")] if person_zone else []
    if not reading.sure:
        marks = [(box, _DOUBT, "") for box in reading.boxes]
        return _drawn(image, zone + marks, f"Not sure. {reading.reason}", _DOUBT)
    marks = [(box, _SURE, name) for box, name in zip(reading.boxes, reading.blocks, strict=False)]
    return _drawn(
        image, zone + marks, f"{len(reading.blocks)} block{'s' * (len(reading.blocks) != 1)}", _INK
    )


def draw_refusal(image: BgrImage, box: Box, refusal: CalibrationRefused) -> BgrImage:
    """The `box` that was drawn for a calibration, and what was seen in it."""
    marks = [(box, _INK, ""), *((seen, _DOUBT, name) for seen, name in refusal.seen)]
    return _drawn(image, marks, f"Refused: {refusal}", _DOUBT)


def _drawn(
    image: BgrImage, marks: Sequence[tuple[Box, Colour, str]], caption: str, ink: Colour
) -> BgrImage:
    zoom = max(1.0, _NARROWEST / image.shape[1])
    canvas = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    unit = canvas.shape[1] / _NARROWEST
    for box, colour, label in marks:
        x0, y0, x1, y1 = (round(zoom * edge) for edge in box)
        cv2.rectangle(canvas, (x0, y0), (x1, y1), colour, round(2 * unit))
        if label:
            _write(
                canvas,
                label,
                x1 + round(_PADDING * unit),
                (y0 + y1 - round(_LINE * unit)) // 2,
                colour,
                unit,
            )
    for index, line in enumerate(textwrap.wrap(caption.replace("×", "x"), _LETTERS)):
        _write(canvas, line, 0, round(_LINE * unit) * index, ink, unit)
    return canvas


def _write(canvas: BgrImage, text: str, x: int, y: int, colour: Colour, unit: float) -> None:
    font, thickness = (cv2.FONT_HERSHEY_SIMPLEX, 0.5 * unit), round(unit)
    width = cv2.getTextSize(text, *font, thickness)[0][0] + round(2 * _PADDING * unit)
    x = max(0, min(x, canvas.shape[1] - width))
    cv2.rectangle(canvas, (x, y), (x + width, y + round(_LINE * unit)), _GROUND, -1)
    cv2.putText(
        canvas,
        text,
        (x + round(_PADDING * unit), y + round(_BASELINE * unit)),
        *font,
        colour,
        thickness,
        cv2.LINE_AA,
    )
