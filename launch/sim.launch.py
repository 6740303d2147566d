"""The whole rig in simulation. It plays games with a simulated person, or runs a study."""

from launch import LaunchDescription
from opaque_ros.errors import InputError
from opaque_ros.nodes.bringup.launch_actions import (
    RigLaunch,
    argument,
    arm_arguments,
    flag,
    launch_description,
    shared_arguments,
)
from opaque_ros.nodes.bringup.node_sets import simulated_nodes
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.sim.restocking import Restocking


def generate_launch_description() -> LaunchDescription:
    degrees = f"{Restocking.degrees:g}"
    arguments = [
        argument("rig", "simulation", "A shipped rig's name, or a rig file."),
        argument("simulator", "gazebo", "What simulates the bench.", ["gazebo", "mujoco"]),
        argument("planner", "moveit", "What plans the arm's motion.", ["moveit", "embedded"]),
        argument(
            "controllers", "simulated", "What drives the joints.", ["simulated", "ros2_control"]
        ),
        flag("window", "open Gazebo's window."),
        argument("speed", "1.0", "Simulated seconds for each real one, at most."),
        argument("game", "", "A tower or a game in a plane, such as reach. Default: the tower."),
        argument("towers", "", "Games to play before exiting. Default: 1, or both robots of game."),
        argument("restock_mm", "", "How far off its mark a block may stand: 1/8 of its width."),
        argument("restock_degrees", degrees, "How far a supply block may be turned."),
        argument("seed", "0", "Sets the simulated person's blocks and errors, and the restocking."),
        argument("report", "", "A JSON file to write the played games to."),
    ]
    return launch_description([*arguments, *arm_arguments(), *shared_arguments()], _build)


def _build(launch: RigLaunch) -> list[object]:
    rig = load_rig(launch["rig"])
    is_study = bool(launch["protocol"])
    usual = Restocking.usual(rig).millimetres
    millimetres = launch.parse(float, "restock_mm") if launch["restock_mm"] else usual
    if is_study and launch["game"]:
        raise InputError("game does not go with protocol, which names its own games")
    nodes = simulated_nodes(
        rig.path,
        launch.store(keep=is_study),
        simulator={
            "simulator": launch["simulator"],
            "controllers": launch["controllers"],
            "speed": launch.parse(float, "speed"),
            "window": launch.parse(bool, "window"),
            "restock_mm": millimetres,
            "restock_degrees": launch.parse(float, "restock_degrees"),
        },
        arm={"planner": launch["planner"]},
        display=launch.display_parameters(),
        trial={"rehearsal": True, **launch.study_parameters()},
    )
    actions: list[object] = [
        *launch.rviz(rig, simulated=True),
        launch.state_publisher(rig),
        *launch.nodes(nodes),
    ]
    count = launch.parse(int, "towers") if launch["towers"] else None
    if count != 0 and not is_study:
        options = [f"--seed={launch['seed']}"]
        if count:
            options.append(f"--towers={count}")
        if launch["game"]:
            options.append(f"--game={launch.path('game')}")
        if launch["report"]:
            options.append(f"--output={launch.path('report')}")
        actions.append(launch.command("play", "--person=simulated", *options))
    return actions
