"""A lab's rig, beside its own camera driver and controllers.

Nothing moves until a tower is started.
"""

from launch import LaunchDescription
from opaque_ros.nodes.bringup.launch_actions import (
    RigLaunch,
    argument,
    arm_arguments,
    camera_arguments,
    describe,
    shared_arguments,
)
from opaque_ros.nodes.bringup.node_sets import arm_nodes
from opaque_ros.rig.rig_file import load_rig


def generate_launch_description() -> LaunchDescription:
    rig = argument("rig", None, "The lab's rig file, from `opaque teach`.")
    return describe([rig, *camera_arguments(), *arm_arguments(), *shared_arguments()], _build)


def _build(bench: RigLaunch) -> list[object]:
    rig = load_rig(bench["rig"])
    nodes = arm_nodes(
        rig.path,
        bench.log(keep=True),
        {"planner": "moveit"},
        bench.camera(),
        bench.display(),
        bench.study(),
    )
    return [*bench.rviz(rig, simulated=False), *bench.nodes(nodes)]
