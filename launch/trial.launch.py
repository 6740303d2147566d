"""A lab's rig, beside its own camera driver and controllers. Nothing moves until a tower is started."""

from launch import LaunchDescription
from opaque_ros.nodes.starting.launching import (
    Bench,
    argument,
    arm_arguments,
    camera_arguments,
    describe,
    shared_arguments,
)
from opaque_ros.rig import load_rig


def generate_launch_description() -> LaunchDescription:
    rig = argument("rig", None, "The lab's rig file, from `opaque teach`.")
    return describe([rig, *camera_arguments(), *arm_arguments(), *shared_arguments()], _build)


def _build(bench: Bench) -> list[object]:
    rig = load_rig(bench["rig"])
    nodes = {
        "arm": {"rig": rig.path, "planner": "moveit"},
        "perception": {"rig": rig.path, **bench.camera()},
        "trial": {"rig": rig.path, "log": bench.log(keep=True), **bench.study()},
        "scoring": {},
        "display": bench.display(),
    }
    return [*bench.rviz(rig, simulated=False), *bench.nodes(nodes)]
