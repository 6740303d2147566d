"""`opaque calibrate`: learn the blocks from a known tower, from options or in the browser."""

import argparse
import contextlib
import json
import shlex
import sys
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.io.overwrite_guard import allow_editing, check_replaceable
from opaque_ros.perception.calibration.file import (
    load_calibration,
    save_calibration,
    try_load_calibration,
)
from opaque_ros.perception.calibration.fitting import (
    calibrate,
    calibration_warnings,
    refine,
    split_names,
    with_empty_place,
    with_person_zone,
)
from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.perception.calibration.review import question_block_list
from opaque_ros.perception.calibration.sample import CalibrationRefused
from opaque_ros.perception.camera.capture import Viewfinder, parse_source
from opaque_ros.perception.camera.image_files import BgrImage, load_image, save_image
from opaque_ros.perception.drawing import draw_reading, draw_refusal
from opaque_ros.perception.reader import TowerReader

CORNERS = ("X0", "Y0", "X1", "Y1")


def pixel(text: str) -> int:
    """A coordinate as an image editor gives it, with or without decimals."""
    try:
        return round(float(text.rstrip(",")))
    except OverflowError as error:
        raise ValueError(text) from error


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "source",
        metavar="IMAGE",
        nargs="?",
        default="0",
        help="a picture, a video or a webcam's number (default: 0)",
    )
    add("--blocks", metavar="A,B,C", default="", help="the tower's blocks, from the bottom up")
    add(
        "--box",
        type=pixel,
        nargs=4,
        metavar=CORNERS,
        help="round the tower; without it, draw one in the browser",
    )
    add(
        "--person-zone",
        type=pixel,
        nargs=4,
        metavar=CORNERS,
        help="on the person's side, where the arm never goes",
    )
    add("--empty", type=Path, metavar="IMAGE", help="a picture of the same place with no tower")
    add(
        "--keep-names",
        action="store_true",
        help="keep the list of blocks, though another suits the picture better",
    )
    add(
        "--draw",
        type=Path,
        metavar="IMAGE",
        help="with --box, draw what was seen, even if the picture is refused",
    )
    add("--refine", type=Path, metavar="FILE", help="add this picture to an earlier calibration")
    # Under another name, so that `_check_output` speaks before the check that every command's
    # output gets.
    add(
        "--output",
        dest="target",
        type=Path,
        metavar="FILE",
        help="where to save it (default: the file to --refine)",
    )
    add("--port", type=int, default=0, help="of the browser's page (default: any free one)")
    add("--no-browser", action="store_true", help="print the page's address without opening it")
    add("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> None:
    output, source = arguments.target or arguments.refine, parse_source(arguments.source)
    if output is None and not (arguments.json and arguments.box):
        raise InputError("give --output FILE, to say where the calibration is saved")
    pictures = {path.resolve() for path in (source, arguments.empty) if isinstance(path, Path)}
    for option, target in (("--output", output), ("--draw", arguments.draw)):
        if target and target.resolve() in pictures:
            raise InputError(f"{option} {target} would overwrite the picture; name another file")
    if arguments.box and not arguments.blocks:
        raise InputError(
            "give --blocks with the tower's blocks from the bottom up, such as --blocks "
            "red,green,blue"
        )
    earlier = load_calibration(arguments.refine) if arguments.refine else None
    if output:
        _check_output(output, arguments)
    empty = load_image(arguments.empty) if arguments.empty else None
    with contextlib.closing(Viewfinder(source)) as preview:
        if arguments.box:
            calibration, doubts = _from_options(arguments, preview.settled(), earlier, empty)
            if output:
                save_calibration(calibration, output)
        else:
            calibration, doubts = _in_browser(arguments, preview, earlier, empty, output), []
    _report(calibration, calibration_warnings(calibration) + doubts, output, arguments.json)


def _check_output(output: Path, arguments: argparse.Namespace) -> None:
    """Refuse now what could not be saved later.

    A new calibration would drop the old one's person zone.
    """
    if arguments.refine and output.resolve() == arguments.refine.resolve():
        allow_editing(output)
    elif not arguments.force and (old := try_load_calibration(output)):
        zone = ", with a person zone" if old.person_zone else ""
        raise InputError(
            f"{output} is already a calibration of {', '.join(old.names)}{zone}. To add to it or "
            f"change its zone, use --refine {shlex.quote(str(output))} in place of --output. To "
            "start afresh, add --force"
        )
    # Why a file cannot be read or written is told when it is written.
    with contextlib.suppress(OSError):
        check_replaceable(output)


def _from_options(
    arguments: argparse.Namespace,
    image: BgrImage,
    earlier: Calibration | None,
    empty: BgrImage | None,
) -> tuple[Calibration, list[str]]:
    """The calibration, and a warning if it is not sure of its own picture."""
    names, box = split_names(arguments.blocks), tuple(arguments.box)
    try:
        calibration = (
            refine(earlier, image, names, box) if earlier else calibrate(image, names, box)
        )
        calibration = calibration if empty is None else with_empty_place(calibration, empty)
        if arguments.person_zone:
            calibration = with_person_zone(calibration, tuple(arguments.person_zone))
    except CalibrationRefused as refusal:
        if arguments.draw:
            save_image(draw_refusal(image, box, refusal), arguments.draw)
        shown = f"{arguments.draw} shows" if arguments.draw else "Add --draw seen.png to be shown"
        raise InputError(f"{arguments.source}: {refusal}. {shown} what was seen") from refusal
    except InputError as error:
        raise InputError(f"{arguments.source}: {error}") from error
    reading = TowerReader(calibration).read(image, box if earlier else None)
    if arguments.draw:
        save_image(draw_reading(image, reading, calibration.person_zone), arguments.draw)
    if (
        not arguments.keep_names
        and (question := question_block_list(calibration, image, names, box))
        and question.better
    ):
        raise InputError(
            f"{arguments.source}: {question.words} Did you mean --blocks "
            f"{','.join(question.better)}? If the list is right as it is, add --keep-names"
        )
    if reading.cause is None:
        return calibration, []
    return calibration, [
        f"This picture is not read for sure. {reading.reason} {reading.cause.advice}".strip()
    ]


def _in_browser(
    arguments: argparse.Namespace,
    preview: Viewfinder,
    earlier: Calibration | None,
    empty: BgrImage | None,
    output: Path,
) -> Calibration:
    # Imported here, so that calibrating from options does not need the web extra.
    from opaque_ros.cli.camera.browser import serve_until_saved
    from opaque_ros.web.calibration import CalibrationPage

    zone = tuple(arguments.person_zone) if arguments.person_zone else None
    page = CalibrationPage(
        preview, output, blocks=arguments.blocks, person_zone=zone, earlier=earlier, empty=empty
    )
    return serve_until_saved(page, arguments.port, arguments.no_browser)[0]


def _report(
    calibration: Calibration, warnings: list[str], output: Path | None, as_json: bool
) -> None:
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)
    if as_json:
        heights = {name: look.height for name, look in calibration.blocks.items()}
        saved = output and str(output)
        print(
            json.dumps(
                {
                    "blocks": calibration.names,
                    "heights": heights,
                    "warnings": warnings,
                    "output": saved,
                }
            )
        )
    else:
        print(f"Learnt {', '.join(calibration.names)}. Saved {output}")
