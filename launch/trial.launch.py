"""A lab's rig, beside its own camera driver and controllers. Nothing moves until a game starts."""

from launch import LaunchDescription
from opaque_ros.nodes.bringup.launch_actions import (
    RigLaunch,
    argument,
    arm_arguments,
    camera_arguments,
    launch_description,
    shared_arguments,
)
from opaque_ros.nodes.bringup.node_sets import arm_nodes
from opaque_ros.rig.rig_file import load_rig


def generate_launch_description() -> LaunchDescription:
    rig = argument("rig", None, "The lab's rig file, from `opaque teach`.")
    arguments = [rig, *camera_arguments(), *arm_arguments(), *shared_arguments()]
    return launch_description(arguments, _build)


def _build(launch: RigLaunch) -> list[object]:
    rig = load_rig(launch["rig"])
    nodes = arm_nodes(
        rig.path,
        launch.store(keep=True),
        arm={"planner": "moveit"},
        camera=launch.camera_parameters(),
        display=launch.display_parameters(),
        trial=launch.study_parameters(),
    )
    return [*launch.rviz(rig, simulated=False), *launch.nodes(nodes)]
