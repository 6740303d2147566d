"""`opaque dry-run`: runs a rig's jobs on its driver's fake hardware, with the arm unpowered."""

import argparse
import json
from contextlib import closing

from opaque_ros.arm.job import extreme_jobs
from opaque_ros.cli.bench import connection
from opaque_ros.cli.printing import say
from opaque_ros.rig.checks import check_supported
from opaque_ros.rig.rig_file import load_rig


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rig", help="a rig file, or a shipped rig's name")
    parser.add_argument(
        "--planner", type=str.lower, choices=["moveit", "embedded"], default="moveit"
    )
    parser.add_argument(
        "--only", metavar="BLOCK", help="fetch from this block's supply alone (default: from all)"
    )
    parser.add_argument("--json", action="store_true", help="print the jobs as one JSON object")
    connection.add_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    rig = load_rig(arguments.rig)
    check_supported(rig)
    jobs = list(extreme_jobs(rig))
    if arguments.only:
        block = rig.block(arguments.only).name
        jobs = [job for job in jobs if job.block == block]

    from opaque_ros.nodes.clients.dry_run import DryRun

    done = []
    with closing(connection.connect(arguments)) as client:
        dry_run = DryRun(client, rig, arguments.planner)
        if dry_run.grips:
            say("The arm is fake.")
        else:
            say("The arm is fake. Its gripper is not, and is left alone.")
        for job, seconds in dry_run.jobs(jobs):
            slot, height = len(job.taken) + 1, len(job.tower)
            say(f"  {job.block} supply {slot}, onto a tower of {height}: {seconds:.1f} s")
            done.append({"block": job.block, "supply": slot, "tower": height, "seconds": seconds})
    if arguments.json:
        print(json.dumps({"jobs": done, "gripper": dry_run.grips}))
    else:
        print(f"All {len(done)} jobs ran.")
