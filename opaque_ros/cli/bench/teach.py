"""`opaque teach`: records a rig's poses from an arm that is guided by hand.

It only reads the joint states, and never commands the arm.
"""

import argparse
import json
import re
import shutil
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from opaque_ros.arm.control.hardware import JointReading
from opaque_ros.arm.teaching import PoseRefused, PoseTeacher
from opaque_ros.cli.bench import connection
from opaque_ros.errors import InputError, choose
from opaque_ros.io.files import atomic_write, read_text, write_text
from opaque_ros.io.resources import find_config, shipped_path
from opaque_ros.io.yaml_reader import MAX_YAML_BYTES
from opaque_ros.rig.arm_file import load_arm
from opaque_ros.rig.checks import check_supported
from opaque_ros.rig.geometry import Pose
from opaque_ros.rig.rig_file import PoseEntry, load_rig, pose_entries, with_pose, with_value

_RECORD, _SKIP, _QUIT = "", "s", "q"
_INSTRUCTIONS = """\
Close the gripper on the middle of a {block} block, whose top is {depth:g} mm above {frame}.
Keep that one grip for every pose, so that its error cancels.
Enter records a pose, s skips it and q quits. Each is saved at once."""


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
    from opaque_ros.nodes.clients.sampling import JointSampler

    path = arguments.rig.expanduser().resolve()
    if not path.exists():
        _create_rig(path, arguments.arm)
    elif arguments.arm:
        raise InputError(f"{path} exists, so --arm is not used; change `arm:` in the file")
    rig = load_rig(str(path))
    entries = _select(pose_entries(rig), arguments.only or "")

    with closing(connection.connect(arguments)) as client:
        sampler = JointSampler(client, rig.arm)
        teacher = PoseTeacher(rig.arm, start=sampler.sample()[-1])
        if warning := sampler.relay_warning():
            print(f"Warning: {warning}.")
        block, frame = rig.blocks[0].name, f"the tool frame ({rig.arm.tool_frame})"
        if any(rig.arm.grasp.xyz):
            frame = "the middle of the fingertips"
        print(_INSTRUCTIONS.format(block=block, depth=1000 * rig.arm.grasp.depth, frame=frame))
        taught = _teach(path, entries, teacher, sampler.sample)

    untaught = [entry.label for entry in entries if entry not in taught]
    if untaught:
        print(f"Left as they were: {', '.join(untaught)}.")
    check_supported(load_rig(str(path)))
    print(
        f"Measure the blocks and the obstacles in {path}, then run `opaque check {arguments.rig}`."
    )


def _create_rig(path: Path, arm: str | None) -> None:
    """Copy the shipped lab rig to `path`, with this arm."""
    if not arm:
        raise InputError(
            f"{path} does not exist; to create it, name its arm with --arm fr3, panda or a file"
        )
    arm_path = find_config(arm, "arm")
    load_arm(arm_path)  # Create nothing if it is invalid.
    if arm_path.parent != shipped_path("config", "arms"):
        arm = json.dumps(str(arm_path.absolute()), ensure_ascii=False)  # Quoted, as YAML needs.
    template = read_text(shipped_path("config", "rigs", "lab.yaml"), MAX_YAML_BYTES)
    write_text(path, with_value(template, ("arm",), arm))
    print(f"Created {path}. Its poses are only examples until they are taught.")


def _select(entries: list[PoseEntry], only: str) -> list[PoseEntry]:
    groups = dict.fromkeys(entry.group for entry in entries)
    wanted = [choose(name, groups, "pose") for name in re.split(r"[,;]", only) if name.strip()]
    return [entry for entry in entries if entry.group in wanted] if wanted else entries


def _teach(
    path: Path,
    entries: list[PoseEntry],
    teacher: PoseTeacher,
    sample: Callable[[], list[JointReading]],
) -> list[PoseEntry]:
    """Ask for each entry until it is recorded or skipped. Returns those that were recorded."""
    taught = []
    for entry in entries:
        while (answer := _ask(entry)) == _RECORD:
            try:
                # The file is read again, since the operator may have corrected its obstacles.
                pose = teacher.record(sample(), load_rig(str(path)), entry.group == "home")
            except PoseRefused as refusal:
                print(f"  Not recorded: {refusal}.")
                continue
            _save(path, entry, pose)
            taught.append(entry)
            break
        if answer == _QUIT:
            break
    return taught


def _ask(entry: PoseEntry) -> str:
    if entry.group == "home":
        task = "Guide the tool to where it should wait"
    else:
        task = "Stand the block on its mark"
    while True:
        try:
            answer = input(f"{entry.label}: {task} [Enter/s/q] ").strip().lower()[:1]
        except EOFError:
            return _QUIT
        if answer in (_RECORD, _SKIP, _QUIT):
            return answer


def _save(path: Path, entry: PoseEntry, pose: Pose) -> None:
    text = with_pose(read_text(path, MAX_YAML_BYTES), entry.key, pose)
    with atomic_write(path) as draft:
        draft.write_bytes(text.encode())
        shutil.copymode(path, draft)
    print(f"  {pose}, yaw {pose.yaw:.1f}°")
