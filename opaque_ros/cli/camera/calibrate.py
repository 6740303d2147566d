"""`opaque calibrate`: learn the blocks from a known tower, from options or in the browser."""

import argparse
import contextlib
import json
import shlex
from pathlib import Path

from opaque_ros.cli.printing import print_warnings
from opaque_ros.errors import InputError
from opaque_ros.io.overwrite_guard import allow_editing, check_replaceable
from opaque_ros.perception.calibration import fitting
from opaque_ros.perception.calibration.block_names import split_names
from opaque_ros.perception.calibration.file import (
    load_calibration,
    save_calibration,
    try_load_calibration,
)
from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.perception.calibration.review import calibration_warnings, question_block_list
from opaque_ros.perception.calibration.sample import CalibrationRefused
from opaque_ros.perception.camera.capture import Viewfinder, parse_source
from opaque_ros.perception.camera.image_files import load_image, save_image
from opaque_ros.perception.drawing import draw_reading, draw_refusal
from opaque_ros.perception.images import BgrImage
from opaque_ros.perception.reader import TowerReader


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
    add_box_option(parser, "--box", "around the tower; without it, draw one in the browser")
    add_box_option(parser, "--person-zone", "on the person's side, where the arm never goes")
    add("--empty", type=Path, metavar="IMAGE", help="a picture of the same place with no tower")
    add("--keep-names", action="store_true", help="keep the list, even if another fits better")
    add(
        "--draw",
        type=Path,
        metavar="IMAGE",
        help="with --box, draw what was seen, even if the picture is refused",
    )
    add("--refine", type=Path, metavar="FILE", help="add this picture to an earlier calibration")
    # Not stored as `output`, so that `_check_output` runs in place of the general overwrite guard.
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


def add_box_option(parser: argparse.ArgumentParser, flag: str, description: str) -> None:
    """Add an option that takes two corners of a box."""
    corners = "X0", "Y0", "X1", "Y1"
    parser.add_argument(flag, type=pixel, nargs=4, metavar=corners, help=description)


def pixel(text: str) -> int:
    """Parse a coordinate as an image editor gives it, with or without decimals."""
    try:
        return round(float(text.rstrip(",")))
    except OverflowError as error:
        raise ValueError(text) from error


def run(arguments: argparse.Namespace) -> None:
    source, output = parse_source(arguments.source), arguments.target or arguments.refine
    _check_options(arguments, source, output)
    earlier = load_calibration(arguments.refine) if arguments.refine else None
    if output:
        _check_output(output, arguments)
    empty = load_image(arguments.empty) if arguments.empty else None

    with contextlib.closing(Viewfinder(source)) as viewfinder:
        if arguments.box:
            image = viewfinder.after_warm_up()
            calibration, warnings = _calibrate_from_options(arguments, image, earlier, empty)
            if output:
                save_calibration(calibration, output)
        else:
            calibration = _calibrate_in_browser(arguments, viewfinder, earlier, empty, output)
            warnings = calibration_warnings(calibration)
    _print_result(calibration, warnings, output, arguments.json)


def _check_options(arguments: argparse.Namespace, source: int | Path, output: Path | None) -> None:
    if output is None and not (arguments.json and arguments.box):
        raise InputError("give --output FILE, to say where the calibration is saved")
    inputs = {path.resolve() for path in (source, arguments.empty) if isinstance(path, Path)}
    for option, target in (("--output", output), ("--draw", arguments.draw)):
        if target and target.resolve() in inputs:
            raise InputError(f"{option} {target} would overwrite the picture; name another file")
    if arguments.box and not arguments.blocks:
        raise InputError(
            "give --blocks with the tower's blocks from the bottom up, "
            "such as --blocks red,green,blue"
        )


def _check_output(output: Path, arguments: argparse.Namespace) -> None:
    """Refuse early to replace a file. A new calibration would drop the old one's person zone."""
    if arguments.refine and output.resolve() == arguments.refine.resolve():
        allow_editing(output)
    elif not arguments.force and (old := try_load_calibration(output)):
        zone = ", with a person zone" if old.person_zone else ""
        raise InputError(
            f"{output} is already a calibration of {', '.join(old.names)}{zone}. "
            f"To add to it or change its zone, use --refine {shlex.quote(str(output))} in place "
            "of --output. To start afresh, add --force"
        )
    with contextlib.suppress(OSError):  # an unwritable file is reported when it is written
        check_replaceable(output)


def _calibrate_from_options(
    arguments: argparse.Namespace,
    image: BgrImage,
    earlier: Calibration | None,
    empty: BgrImage | None,
) -> tuple[Calibration, list[str]]:
    """Return the calibration and its warnings."""
    names, box = split_names(arguments.blocks), tuple(arguments.box)
    try:
        if earlier:
            calibration = fitting.refine(earlier, image, names, box)
        else:
            calibration = fitting.calibrate(image, names, box)
        if empty is not None:
            calibration = fitting.with_empty_place(calibration, empty)
        if arguments.person_zone:
            calibration = fitting.with_person_zone(calibration, tuple(arguments.person_zone))
    except CalibrationRefused as refusal:
        hint = "Add --draw seen.png to be shown what was seen"
        if arguments.draw:
            save_image(draw_refusal(image, box, refusal), arguments.draw)
            hint = f"{arguments.draw} shows what was seen"
        raise InputError(f"{arguments.source}: {refusal}. {hint}") from refusal
    except InputError as error:
        raise InputError(f"{arguments.source}: {error}") from error

    reading = TowerReader(calibration).read(image, box if earlier else None)
    if arguments.draw:
        save_image(draw_reading(image, reading, calibration.person_zone), arguments.draw)
    question = None if arguments.keep_names else question_block_list(calibration, image, names, box)
    if question and question.suggestion:
        raise InputError(
            f"{arguments.source}: {question.text} "
            f"Did you mean --blocks {','.join(question.suggestion)}? "
            "If the list is right as it is, add --keep-names"
        )
    warnings = calibration_warnings(calibration)
    if reading.cause:
        unsure = f"This picture is not read for sure. {reading.reason} {reading.cause.advice}"
        warnings.append(unsure.strip())
    return calibration, warnings


def _calibrate_in_browser(
    arguments: argparse.Namespace,
    viewfinder: Viewfinder,
    earlier: Calibration | None,
    empty: BgrImage | None,
    output: Path,
) -> Calibration:
    # Imported here, so that calibrating from options does not need the web extra.
    from opaque_ros.cli.camera.browser import serve_until_saved
    from opaque_ros.web.calibration import CalibrationPage

    zone = tuple(arguments.person_zone) if arguments.person_zone else None
    page = CalibrationPage(
        viewfinder, output, blocks=arguments.blocks, person_zone=zone, earlier=earlier, empty=empty
    )
    calibration, _ = serve_until_saved(page, arguments.port, arguments.no_browser)
    return calibration


def _print_result(
    calibration: Calibration, warnings: list[str], output: Path | None, as_json: bool
) -> None:
    print_warnings(*warnings)
    if not as_json:
        print(f"Learnt {', '.join(calibration.names)}. Saved {output}")
        return
    result = {
        "blocks": calibration.names,
        "heights": {name: block.height for name, block in calibration.blocks.items()},
        "warnings": warnings,
        "output": str(output) if output else None,
    }
    print(json.dumps(result))
