"""`opaque rig new`: works out a rig file and an arm file from an arm's URDF."""

import argparse
import os
import shlex
import sys
from pathlib import Path

from opaque_ros.cli.force_option import add_force_option
from opaque_ros.cli.printing import say
from opaque_ros.errors import InputError
from opaque_ros.rig.packages import PACKAGE_SCHEME
from opaque_ros.rig.rig_file import Rig

_BLOCK_WIDTHS, _MAX_TABLE_HEIGHT = (0.01, 0.1), 3.0
"""Metres."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    summary = "lay out a bench for the arm in a URDF, and write its rig file and arm file"
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    new = commands.add_parser("new", help=summary, description=f"{summary.capitalize()}.")
    new.add_argument("file", type=Path, metavar="FILE", help="the rig file to write")
    new.add_argument(
        "--urdf", required=True, help="a URDF or xacro file, or a package:// address of one"
    )
    new.add_argument(
        "--tool-frame", required=True, metavar="LINK", help="any link that is fixed to the hand"
    )
    new.add_argument("--base-frame", metavar="LINK", help="where the arm begins, with z up")
    new.add_argument(
        "--gripper-joint",
        action="append",
        default=[],
        metavar="JOINT",
        help="a joint that closes the hand, if it has several; may be given twice",
    )
    new.add_argument(
        "--block-width", type=float, metavar="METRES", help="of blocks that you have already"
    )
    new.add_argument(
        "--table-height",
        type=float,
        metavar="METRES",
        help="in the base frame (default: level with the arm's foot)",
    )
    new.add_argument(
        "--xacro",
        action="extend",
        nargs="+",
        default=[],
        metavar="NAME=VALUE",
        help="the xacro file's arguments",
    )
    new.add_argument(
        "--package-path",
        action="append",
        default=[],
        metavar="DIR",
        help="a package that is not installed, or a folder of them; may be repeated",
    )
    add_force_option(new)


def run(arguments: argparse.Namespace) -> None:
    from opaque_ros.rig_design.design import Request, design_rig
    from opaque_ros.rig_design.files import arm_path, check_writable, write_rig

    path, width = arguments.file.expanduser(), arguments.block_width
    if path.is_dir() or not (path.suffix or len(path.parts) > 1):
        raise InputError(f"{path}: name a rig file, such as {path / 'rig.yaml'}")
    if width is not None and not _BLOCK_WIDTHS[0] <= width <= _BLOCK_WIDTHS[1]:
        low, high = _BLOCK_WIDTHS
        raise InputError(f"--block-width is in metres, from {low:g} to {high:g}, not {width:g}")
    height = arguments.table_height
    if height is not None and not abs(height) <= _MAX_TABLE_HEIGHT:
        raise InputError(
            f"--table-height is in metres, within {_MAX_TABLE_HEIGHT:g} of the base, not {height:g}"
        )
    check_writable(path)
    request = Request(
        urdf=_absolute(arguments.urdf),
        tool_frame=arguments.tool_frame,
        base_frame=arguments.base_frame,
        gripper_joints=arguments.gripper_joint,
        block_width=width,
        table_height=height,
        xacro=dict(map(_xacro_argument, arguments.xacro)),
        package_path=tuple(map(_absolute, arguments.package_path)),
    )
    if sys.stderr.isatty():
        say("Measuring the arm, and trying benches in simulation...")
    rig = design_rig(request)
    write_rig(rig, path)
    print(_summary(rig))
    print(f"Wrote {path} and {arm_path(path)}. To see it build a tower:")
    print(f"  opaque demo --rig {shlex.quote(str(path))}")


def _absolute(address: str) -> str:
    if address.startswith(PACKAGE_SCHEME):
        return address
    return os.path.normpath(Path(address.removeprefix("file://")).expanduser().absolute())


def _xacro_argument(text: str) -> tuple[str, str]:
    """xacro's own NAME:=VALUE is understood too."""
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--xacro takes NAME=VALUE, not {text!r}")
    return name.removesuffix(":"), value


def _summary(rig: Rig) -> str:
    arm, gripper = rig.arm, rig.arm.gripper
    jaws = "one moving jaw" if gripper.fixed_jaw else "two fingers"
    lean = f"leaning back by {arm.grasp.tilt:g}°" if arm.grasp.tilt else "pointing down"
    heights = " and ".join(dict.fromkeys(f"{1000 * block.height:g}" for block in rig.blocks))
    return (
        f"Arm:     {len(arm.joints)} joints, from {arm.base_frame} to {arm.tool_frame}\n"
        f"Gripper: {jaws}, driven by {' and '.join(gripper.joints)}, opened to "
        f"{1000 * gripper.open_width:.0f} mm, {lean}\n"
        f"Blocks:  {1000 * rig.block_width:g} mm wide, and {heights} mm high\n"
        f"Tower:   at {rig.tower}"
    )
