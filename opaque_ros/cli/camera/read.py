"""`opaque read`: read the tower in a picture, a folder of pictures or a video."""

import argparse
import contextlib
import itertools
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from opaque_ros.cli.camera.calibrate import CORNERS, pixel
from opaque_ros.errors import InputError
from opaque_ros.io.files import write_text
from opaque_ros.perception.calibration.file import load_calibration
from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.perception.camera.capture import Camera
from opaque_ros.perception.camera.image_files import BgrImage, is_image_file, load_image, save_image
from opaque_ros.perception.drawing import draw_reading
from opaque_ros.perception.reader import Reading, TowerReader
from opaque_ros.perception.sight import View
from opaque_ros.perception.watcher import STEADY_SECONDS, TowerWatcher

Report = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="IMAGE", type=Path, help="a picture, a folder of pictures or a video")
    add(
        "--calibration", type=Path, metavar="FILE", required=True, help="made by `opaque calibrate`"
    )
    add(
        "--box",
        type=pixel,
        nargs=4,
        metavar=CORNERS,
        help="round the whole tower, for a camera that has moved",
    )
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
        report = _read_folder(arguments, TowerReader(calibration))
        lines = [f"{each['file']}: {_in_words(each)}" for each in report["pictures"]]
    elif is_image_file(source):
        report = _read_picture(source, arguments, TowerReader(calibration), arguments.draw)
        lines = [f"{_in_words(report)} {report.get('advice', '')}".strip()]
    else:
        report = _read_video(arguments, calibration)
        lines = [f"{each['seconds']:8.2f} s  {_in_words(each)}" for each in report["changes"]]
    if arguments.output:
        write_text(arguments.output, json.dumps(report, indent=2) + "\n")
    print(json.dumps(report) if arguments.json else "\n".join(lines))


def _report(reading: Reading) -> Report:
    if not reading.sure:
        cause = (
            {"cause": reading.cause.name.lower(), "advice": reading.cause.advice}
            if reading.cause
            else {}
        )
        return {"blocks": [], "sure": False, "reason": reading.reason, **cause}
    return {"blocks": reading.blocks, "sure": True, "boxes": reading.boxes, "lean": reading.lean}


def _in_words(report: Report) -> str:
    return (
        (", ".join(report["blocks"]) or "no blocks")
        if report["sure"]
        else f"not sure. {report['reason']}"
    )


def _read_picture(
    path: Path, arguments: argparse.Namespace, reader: TowerReader, drawing: Path | None
) -> Report:
    image = load_image(path)
    try:
        reading = reader.read(image, arguments.box and tuple(arguments.box))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if drawing:
        save_image(draw_reading(image, reading), drawing)
    return _report(reading)


def _read_folder(arguments: argparse.Namespace, reader: TowerReader) -> Report:
    paths = sorted(
        path for path in arguments.source.glob("[!.]*") if path.is_file() and is_image_file(path)
    )
    if not paths:
        raise InputError(f"{arguments.source}: there are no pictures in this folder")
    pictures = []
    for path in paths:
        try:
            report = _read_picture(
                path, arguments, reader, arguments.draw and arguments.draw / f"{path.name}.png"
            )
        except InputError as error:
            # One damaged picture should not cost the readings of the rest.
            report = _report(Reading(reason=str(error)))
        pictures.append({"file": path.name, **report})
    return {"pictures": pictures}


def _read_video(arguments: argparse.Namespace, calibration: Calibration) -> Report:
    """The last verdict, and each change of verdict on the way."""
    changes: list[Report] = []
    last = None
    for image, began, lasted, last in _spells(_watch(arguments, calibration)):
        steady = lasted >= STEADY_SECONDS - 1e-6 or (last.sure and not arguments.box)
        # A reason that passes at once is no news, and neither is the same tower again.
        if not steady or (changes and _in_words(changes[-1]) == _in_words(_report(last))):
            continue
        changes.append({"seconds": round(began, 3), **_report(last)})
        if arguments.draw:
            save_image(
                draw_reading(image, last, calibration.person_zone),
                arguments.draw / f"{began:08.2f}.png",
            )
    if last is None:
        raise InputError(f"{arguments.source}: there are no frames in this video")
    if not changes or _in_words(changes[-1]) != _in_words(_report(last)):
        last = Reading(reason=last.reason or "The video ends before the tower is still.")
        changes.append({"seconds": round(began, 3), **_report(last)})
    return {**_report(last), "changes": changes}


def _spells(
    frames: Iterator[tuple[BgrImage, float, Reading]],
) -> Iterator[tuple[BgrImage, float, float, Reading]]:
    """The first frame of each stretch with one verdict, with its stamp and the seconds that the
    stretch lasts.
    """
    for _, group in itertools.groupby(frames, lambda frame: (frame[2].blocks, frame[2].reason)):
        spell = iter(group)
        image, began, reading = next(spell)
        yield image, began, max((stamp for _, stamp, _ in spell), default=began) - began, reading


def _watch(
    arguments: argparse.Namespace, calibration: Calibration
) -> Iterator[tuple[BgrImage, float, Reading]]:
    """Each frame with its stamp and verdict.

    With a box the background is unknown, so each is read as a picture.
    """
    watcher, reader = TowerWatcher(calibration, live=False), TowerReader(calibration)
    with contextlib.closing(Camera(arguments.source)) as camera:
        if camera.live:
            raise InputError(
                f"{arguments.source}: this is a live camera; give a picture, a folder or a video"
            )
        for image, stamp in iter(camera.read, None):
            if arguments.box:
                yield image, stamp, reader.read(image, tuple(arguments.box))
            elif (sight := watcher.see(image, stamp)).view is View.CLEAR:
                yield image, stamp, watcher.reading
            else:
                cause = watcher.reading.cause if sight.view is View.UNSURE else None
                yield (
                    image,
                    stamp,
                    replace(
                        watcher.reading, blocks=(), sure=False, reason=sight.reason, cause=cause
                    ),
                )
