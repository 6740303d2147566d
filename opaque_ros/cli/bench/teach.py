"""`opaque teach`: records a rig's poses from an arm that is guided by hand.

It never commands the arm.
"""

import argparse
import json
import re
import shutil
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from opaque_ros.arm.control.hardware import AT_REST, JointReading
from opaque_ros.arm.route import GRIP_DEPTH
from opaque_ros.arm.trajectory import Floats
from opaque_ros.cli.bench import connection
from opaque_ros.errors import InputError, OpaqueError, choose
from opaque_ros.io.files import atomic_write, read_text, write_text
from opaque_ros.io.resources import find_config, shipped_path
from opaque_ros.io.yaml_reader import MAX_YAML_BYTES
from opaque_ros.rig.arm_file import load_arm
from opaque_ros.rig.checks import check_supported, missing_support
from opaque_ros.rig.editing import PoseEntry, pose_entries, with_pose, with_value
from opaque_ros.rig.geometry import Pose
from opaque_ros.rig.rig_file import Rig, load_rig

if TYPE_CHECKING:
    from opaque_ros.arm.kinematics import Kinematics

_MAX_TILT = 3.0
_STEADY = 0.003
"""Radians that a joint may move while a pose is recorded."""


class _Unusable(OpaqueError):
    """The arm is not as this pose needs it."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rig", type=Path, help="the rig file to update, or to create")
    parser.add_argument(
        "--arm",
        metavar="NAME|FILE",
        help="for a new rig file: a shipped arm, such as fr3, or an arm file",
    )
    parser.add_argument(
        "--only", metavar="A,B", help="tower, home, or the names of blocks (default: all)"
    )
    connection.add_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from opaque_ros.arm.kinematics import Kinematics
    from opaque_ros.nodes.clients.sampling import JointSampler

    path = arguments.rig.expanduser().resolve()
    _create(path, arguments.arm)
    rig = load_rig(str(path))
    due = _chosen(pose_entries(rig), arguments.only)
    kinematics, block = Kinematics(rig.arm), rig.blocks[0]
    with closing(connection.connect(arguments)) as client:
        arm = JointSampler(client, rig.arm)
        last = arm.sample()[-1].positions
        if relay_warning := arm.relay_warning():
            print(f"Warning: {relay_warning}.")
        print(
            f"Close the gripper on the middle of a {block.name} block, whose top is "
            f"{1000 * GRIP_DEPTH:g} mm above the tool frame ({rig.arm.tool_frame}).\nKeep that one "
            "grip for every place, so that its error cancels.\nEnter records a place, s skips it "
            "and q quits. Each is saved at once."
        )
        untaught = list(due)
        for place in due:
            while (answer := _ask(place)) == "":
                readings = arm.sample()
                try:
                    _refuse_if_frozen(readings, last)
                    pose = _pose_of(place, readings, load_rig(str(path)), kinematics)
                except _Unusable as error:
                    print(f"  Not recorded: {error}.")
                    continue
                _save(path, place, pose)
                last = readings[-1].positions
                untaught.remove(place)
                break
            if answer == "q":
                break
    if untaught:
        print(f"Left as they were: {', '.join(place.label for place in untaught)}.")
    check_supported(load_rig(str(path)))
    print(
        f"Measure the blocks and the obstacles in {path}, then run `opaque check {arguments.rig}`."
    )


def _create(path: Path, arm: str | None) -> None:
    if path.exists():
        if arm:
            raise InputError(f"{path} exists, so --arm is not used; change `arm:` in the file")
        return
    if not arm:
        raise InputError(
            f"{path} does not exist; to create it, name its arm with --arm fr3, panda or a file"
        )
    found = find_config(arm, "arm")
    load_arm(found)
    name = (
        arm
        if found.parent == shipped_path("config", "arms")
        else json.dumps(str(found.absolute()), ensure_ascii=False)
    )
    write_text(
        path,
        with_value(
            read_text(shipped_path("config", "rigs", "lab.yaml"), MAX_YAML_BYTES), ("arm",), name
        ),
    )
    print(f"Created {path}. Its poses are only examples until they are taught.")


def _chosen(every: list[PoseEntry], only: str | None) -> list[PoseEntry]:
    groups = dict.fromkeys(place.group for place in every)
    wanted = [
        choose(name, groups, "place") for name in re.split(r"[,;]", only or "") if name.strip()
    ]
    return [place for place in every if place.group in (wanted or groups)]


def _ask(place: PoseEntry) -> str:
    where = (
        "Guide the tool to where it should wait"
        if place.group == "home"
        else "Stand the block on its place"
    )
    while True:
        try:
            answer = input(f"{place.label}: {where} [Enter/s/q] ").strip().lower()[:1]
        except EOFError:
            return "q"
        if answer in ("", "s", "q"):
            return answer


def _refuse_if_frozen(readings: list[JointReading], last: Floats) -> None:
    """Fake hardware at rest repeats its readings too.

    They are frozen when they have not followed the guiding.
    """
    latest = readings[-1]
    stuck_in_motion = (
        np.array_equal(readings[0].positions, latest.positions)
        and abs(latest.velocities).max() > AT_REST
    )
    if stuck_in_motion or np.array_equal(latest.positions, last):
        raise _Unusable(
            "the joint states have not followed the arm here. Move it a little and try again. If "
            "this stays, they are frozen, and any place just recorded may be wrong: see `Joint "
            "states` in docs/hardware.md"
        )


def _pose_of(
    place: PoseEntry, readings: list[JointReading], rig: Rig, kinematics: "Kinematics"
) -> Pose:
    angles = _steady_angles(readings, rig, holding=place.group != "home")
    if (tilt := kinematics.tilt(angles)) > _MAX_TILT:
        raise _Unusable(f"the tool is {tilt:.0f}° off pointing straight down")
    if place.group == "home":
        return kinematics.tool_pose(angles)
    underside = kinematics.tool_pose(angles).raised(GRIP_DEPTH - rig.blocks[0].height)
    if fault := missing_support(rig, underside):
        raise _Unusable(
            f"the block at {fault}. Set it down, or correct `obstacles` in {rig.path} and try again"
        )
    return underside


def _steady_angles(readings: list[JointReading], rig: Rig, holding: bool) -> Floats:
    gripper = rig.arm.gripper
    angles = np.array([reading.positions for reading in readings])
    if np.ptp(angles, axis=0).max() > _STEADY:
        raise _Unusable("the arm is moving; let go of it first")
    if (
        holding
        and abs((width := gripper.width(readings[-1].finger)) - rig.block_width) > gripper.tolerance
    ):
        raise _Unusable(
            f"the fingers are {1000 * width:.0f} mm apart, and block_width is "
            f"{1000 * rig.block_width:g} mm"
        )
    return np.asarray(angles.mean(axis=0))


def _save(path: Path, place: PoseEntry, pose: Pose) -> None:
    text = with_pose(read_text(path, MAX_YAML_BYTES), place.key, pose)
    with atomic_write(path) as draft:
        draft.write_bytes(text.encode())
        shutil.copymode(path, draft)
    print(f"  {pose}, yaw {pose.yaw:.1f}°")
