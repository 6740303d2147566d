"""`opaque dry-run`: runs a rig's jobs on its driver's fake hardware, with the arm unpowered."""

import argparse
import json
from contextlib import closing

from opaque_ros.arm.job import Job, extreme_jobs, plane_jobs
from opaque_ros.cli.bench import connection
from opaque_ros.cli.printing import Record, print_warnings, say
from opaque_ros.errors import InputError, choose
from opaque_ros.rig.checks import check_supported
from opaque_ros.rig.rig_file import Rig, load_rig

_PLANE = "plane"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rig", help="a rig file, or a shipped rig's name")
    parser.add_argument(
        "--planner", type=str.lower, choices=["moveit", "embedded"], default="moveit"
    )
    parser.add_argument(
        "--only",
        metavar="BLOCK",
        help="try one block's supply, or `plane` (default: every supply, and the plane)",
    )
    parser.add_argument("--json", action="store_true", help="print the jobs as one JSON object")
    connection.add_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    rig = load_rig(arguments.rig)
    check_supported(rig)
    parts = [*(block.name for block in rig.blocks), _PLANE]
    if arguments.only:
        parts = [choose(arguments.only, parts, "block")]
    jobs = [job for job in extreme_jobs(rig) if job.block in parts]

    from opaque_ros.nodes.clients.dry_run import DryRun

    stacked: list[Record] = []
    steered: list[Record] = []
    with closing(connection.connect(arguments)) as client:
        dry_run = DryRun(client, rig, arguments.planner)
        if dry_run.grips:
            say("The arm is fake.")
        else:
            say("The arm is fake. Its gripper is not, and is left alone.")
        if _PLANE in parts:
            try:
                dry_run.check_plane()
                jobs += plane_jobs()
            except InputError as error:
                if not jobs:
                    raise
                print_warnings(f"only towers can be played: {error}")
        for job, seconds in dry_run.jobs(jobs):
            text, record = _describe(rig, job)
            say(f"  {text}: {seconds:.1f} s")
            (stacked if job.point is None else steered).append({**record, "seconds": seconds})
    if arguments.json:
        print(json.dumps({"jobs": stacked, "plane": steered, "gripper": dry_run.grips}))
    else:
        print(f"All {len(jobs)} jobs ran.")


def _describe(rig: Rig, job: Job) -> tuple[str, Record]:
    """A job in words, and for the JSON."""
    if job.point is None:
        slot, height = len(job.taken) + 1, len(job.tower)
        text = f"{job.block} supply {slot}, onto a tower of {height}"
        return text, {"block": job.block, "supply": slot, "tower": height}
    goal = rig.home if job.park else rig.tool_plane.pose_at(job.point)
    return "home from the plane" if job.park else f"in the plane to {goal}", {"tool": goal.position}
