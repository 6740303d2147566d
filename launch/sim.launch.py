"""The whole rig in simulation.

It plays towers with a simulated person and exits, or runs a study.
"""

from launch import LaunchDescription
from opaque_ros.nodes.bringup.launch_actions import (
    RigLaunch,
    argument,
    arm_arguments,
    describe,
    shared_arguments,
    switch,
)
from opaque_ros.nodes.bringup.node_sets import simulated_nodes
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.sim.restocking import Restocking


def generate_launch_description() -> LaunchDescription:
    arguments = [
        argument("rig", "simulation", "A shipped rig's name, or a rig file."),
        argument(
            "simulator",
            "gazebo",
            "What simulates the arm, the blocks and the camera.",
            "gazebo",
            "mujoco",
        ),
        argument("planner", "moveit", "What plans the arm's motion.", "moveit", "embedded"),
        argument(
            "controllers",
            "simulated",
            "What drives the simulated joints.",
            "simulated",
            "ros2_control",
        ),
        switch("window", "open Gazebo's window."),
        argument("speed", "1.0", "Simulated seconds for each real one, at most."),
        argument(
            "towers",
            "1",
            "How many towers to play before exiting. With 0 or a protocol, none is started.",
        ),
        argument(
            "restock_mm",
            f"{Restocking.millimetres:g}",
            "How far off its mark a supply block may stand.",
        ),
        argument(
            "restock_degrees", f"{Restocking.degrees:g}", "How far a supply block may be turned."
        ),
        argument(
            "seed", "0", "Sets the simulated person's blocks and errors, and the restocking errors."
        ),
        argument("report", "", "A JSON file to write the played towers to."),
    ]
    return describe([*arguments, *arm_arguments(), *shared_arguments()], _build)


def _build(bench: RigLaunch) -> list[object]:
    rig = load_rig(bench["rig"])
    world = {
        "simulator": bench["simulator"],
        "speed": bench.read(float, "speed"),
        "window": bench.read(bool, "window"),
    }
    world["controllers"] = bench["controllers"]
    world |= {name: bench.read(float, name) for name in ("restock_mm", "restock_degrees")}
    log, study = bench.log(keep=bool(bench["protocol"])), {"rehearsal": True, **bench.study()}
    nodes = simulated_nodes(
        rig.path, log, world, {"planner": bench["planner"]}, bench.display(), study
    )
    actions: list[object] = [*bench.rviz(rig, simulated=True), *bench.nodes(nodes)]
    if bench.read(int, "towers") and not bench["protocol"]:
        options = [f"--towers={bench['towers']}", f"--seed={bench['seed']}"]
        options += [f"--output={bench.path('report')}"] if bench["report"] else []
        actions.append(bench.command("play", "--person=simulated", *options))
    return actions
