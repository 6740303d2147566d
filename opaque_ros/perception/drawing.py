"""Draws what was seen onto the picture."""

import textwrap
from collections.abc import Sequence

import cv2

from opaque_ros.perception._pixels import Box, Image
from opaque_ros.perception.reader import Reading

_SURE, _DOUBT, _ZONE, _INK, _GROUND = (161, 227, 111), (92, 207, 255), (255, 196, 124), (248, 245, 243), (27, 20, 16)
_NARROWEST = 640


def draw_reading(image: Image, reading: Reading, person_zone: Box | None = None) -> Image:
    """A copy of `image`, at least 640 pixels wide, with each block boxed and named, or the reason for doubt."""
    zoom = max(1.0, _NARROWEST / image.shape[1])
    canvas = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    unit = canvas.shape[1] / _NARROWEST

    def outline(box: Box, colour: Sequence[int], label: str) -> None:
        x0, y0, x1, y1 = (round(zoom * edge) for edge in box)
        cv2.rectangle(canvas, (x0, y0), (x1, y1), colour, round(2 * unit))
        if label:
            _write(canvas, label, x1 + round(6 * unit), (y0 + y1) // 2 - round(11 * unit), colour, unit)

    if person_zone:
        outline(person_zone, _ZONE, "")
    for index, box in enumerate(reading.boxes):
        outline(box, *((_SURE, reading.blocks[index]) if reading.sure else (_DOUBT, "")))
    count = len(reading.blocks)
    caption = f"{count} block{'s' * (count != 1)}" if reading.sure else f"Not sure. {reading.reason}"
    for index, line in enumerate(textwrap.wrap(caption.replace("×", "x"), 68)):
        _write(canvas, line, 0, round(22 * unit) * index, _INK if reading.sure else _DOUBT, unit)
    return canvas


def _write(canvas: Image, text: str, x: int, y: int, colour: Sequence[int], unit: float) -> None:
    font, thickness = (cv2.FONT_HERSHEY_SIMPLEX, 0.5 * unit), round(unit)
    width = cv2.getTextSize(text, *font, thickness)[0][0] + round(10 * unit)
    x = max(0, min(x, canvas.shape[1] - width))
    cv2.rectangle(canvas, (x, y), (x + width, y + round(22 * unit)), _GROUND, -1)
    cv2.putText(canvas, text, (x + round(5 * unit), y + round(16 * unit)), *font, colour, thickness, cv2.LINE_AA)
