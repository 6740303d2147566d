"""`opaque read`: read the tower in a picture, a folder of pictures or a video."""

import argparse
import json
from pathlib import Path

from opaque_ros.cli.camera.calibrate import add_box_option
from opaque_ros.errors import InputError
from opaque_ros.io.files import write_text
from opaque_ros.perception.calibration.file import load_calibration
from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.perception.camera.capture import is_image_file
from opaque_ros.perception.camera.image_files import load_image, save_image
from opaque_ros.perception.drawing import draw_reading
from opaque_ros.perception.images import Box
from opaque_ros.perception.reader import TowerReader
from opaque_ros.perception.reading.result import Reading
from opaque_ros.perception.video import FrameReading, read_video

_Report = tuple[dict[str, object], list[str]]
"""A result as JSON, and as lines of text."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="IMAGE", type=Path, help="a picture, a folder of pictures or a video")
    add("--calibration", type=Path, metavar="FILE", required=True, help="from `opaque calibrate`")
    add_box_option(parser, "--box", "around the whole tower, for a camera that has moved")
    add(
        "--draw",
        type=Path,
        metavar="PATH",
        help="draw what was seen: a picture, or a folder for a folder or a video",
    )
    add("--output", type=Path, metavar="FILE", help="also save the result as JSON")
    add("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> None:
    source, calibration = arguments.source, load_calibration(arguments.calibration)
    for target in (arguments.draw, arguments.output):
        if target and target.resolve() in (source.resolve(), arguments.calibration.resolve()):
            raise InputError(
                f"writing to {target} would overwrite what is being read; name another place"
            )
    if source.is_dir():
        report = _report_folder
    elif is_image_file(source):
        report = _report_picture
    else:
        report = _report_video
    box = tuple(arguments.box) if arguments.box else None
    result, lines = report(source, calibration, box, arguments.draw)
    if arguments.output:
        write_text(arguments.output, json.dumps(result, indent=2) + "\n")
    print(json.dumps(result) if arguments.json else "\n".join(lines))


def _report_picture(
    path: Path, calibration: Calibration, box: Box | None, draw_to: Path | None
) -> _Report:
    reading = _read_picture(path, TowerReader(calibration), box, draw_to)
    advice = reading.cause.advice if reading.cause else ""
    return _as_json(reading), [f"{_as_text(reading)} {advice}".strip()]


def _report_folder(
    path: Path, calibration: Calibration, box: Box | None, draw_to: Path | None
) -> _Report:
    files = sorted(file for file in path.glob("[!.]*") if file.is_file() and is_image_file(file))
    if not files:
        raise InputError(f"{path}: there are no pictures in this folder")
    reader = TowerReader(calibration)
    pictures, lines = [], []
    for file in files:
        drawing = draw_to / f"{file.name}.png" if draw_to else None
        try:
            reading = _read_picture(file, reader, box, drawing)
        except InputError as error:  # one damaged picture should not lose the readings of the rest
            reading = Reading(reason=str(error))
        pictures.append({"file": file.name, **_as_json(reading)})
        lines.append(f"{file.name}: {_as_text(reading)}")
    return {"pictures": pictures}, lines


def _report_video(
    path: Path, calibration: Calibration, box: Box | None, draw_to: Path | None
) -> _Report:
    def draw(frame: FrameReading) -> None:
        if draw_to:
            drawing = draw_reading(frame.image, frame.reading, calibration.person_zone)
            save_image(drawing, draw_to / f"{frame.seconds:08.2f}.png")

    video = read_video(path, calibration, box, on_change=draw)
    changes, lines = [], []
    for exact_seconds, reading in video.changes:
        seconds = round(exact_seconds, 3)
        changes.append({"seconds": seconds, **_as_json(reading)})
        lines.append(f"{seconds:8.2f} s  {_as_text(reading)}")
    return {**_as_json(video.last), "changes": changes}, lines


def _read_picture(
    path: Path, reader: TowerReader, box: Box | None, draw_to: Path | None
) -> Reading:
    image = load_image(path)
    try:
        reading = reader.read(image, box)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if draw_to:
        save_image(draw_reading(image, reading), draw_to)
    return reading


def _as_json(reading: Reading) -> dict[str, object]:
    result: dict[str, object] = {"blocks": reading.blocks, "sure": reading.sure}
    if reading.sure:
        return result | {"boxes": reading.boxes, "lean": reading.lean}
    result["reason"] = reading.reason
    if reading.cause:
        result |= {"cause": reading.cause.name.lower(), "advice": reading.cause.advice}
    return result


def _as_text(reading: Reading) -> str:
    if not reading.sure:
        return f"not sure. {reading.reason}"
    return ", ".join(reading.blocks) or "no blocks"
