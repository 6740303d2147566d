"""What the launch files share: their arguments, their nodes, and what happens when a node exits."""

import itertools
import signal
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    OpaqueFunction,
    RegisterEventHandler,
    Shutdown,
)
from launch.event_handlers import OnProcessStart
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch.logging import get_logger
from launch.substitutions import TextSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import ExecutableInPackage

from opaque_ros.errors import InputError, OpaqueError
from opaque_ros.io.records import from_plain
from opaque_ros.io.resources import shipped_path
from opaque_ros.nodes.bringup.isolation import udp_environment
from opaque_ros.nodes.bringup.node_sets import (
    BAD_INPUT_EXIT_CODE,
    DISPENSABLE,
    NODE_ENVIRONMENT,
    ROS2_CONTROL_NODES,
    NodeProgram,
    Parameters,
    split_arguments,
    with_recorder,
)
from opaque_ros.nodes.common.messages import IMAGE
from opaque_ros.nodes.common.realtime import Priority, set_realtime_priority
from opaque_ros.rig.rig_file import Rig
from opaque_ros.rig.urdf import robot_description

_PACKAGE = "opaque_ros"
_MAX_RESPAWNS = 3
_RESPAWN_DELAY = 0.5
"""Seconds before a node is started again. A launch that has to end does so within them."""
_NEVER_RESPAWNED = ("simulator", *ROS2_CONTROL_NODES)
"""A new simulator would have an empty table, and a new controller manager no controllers."""
_SIMULATION_REMAPPINGS = [("/clock", "clock"), ("/tf", "tf"), ("/tf_static", "tf_static")]
"""Each simulated rig has its own time and TF tree, in its namespace."""
_CLEAN_EXIT_CODES = (0, 128 + signal.SIGINT, -signal.SIGINT)
_SIGTERM_TIMEOUT = "20"
"""Seconds that a node has to exit. The arm node brakes first, and may still be loading MoveIt."""


def argument(
    name: str, default: str | None, description: str, choices: Sequence[str] | None = None
) -> DeclareLaunchArgument:
    return DeclareLaunchArgument(
        name, default_value=default, description=description, choices=choices
    )


def flag(name: str, description: str) -> DeclareLaunchArgument:
    return argument(name, "false", f"true or false: {description}")


def shared_arguments() -> list[DeclareLaunchArgument]:
    return [
        argument("namespace", "", "The ROS namespace of this rig's nodes and topics."),
        argument("image", IMAGE, "The camera's image topic."),
        argument("log", "", "The event store, which is created or continued."),
        argument("record", "", "A folder for ROS bags. Their frames show whoever is in view."),
        argument(
            "host",
            "127.0.0.1",
            "The address to serve the display on. Anyone who reaches it sees the camera.",
        ),
        argument("port", "8080", "The display's port."),
    ]


def camera_arguments() -> list[DeclareLaunchArgument]:
    return [
        flag("compressed", "read IMAGE/compressed, as suits a camera on another host."),
        flag("reliable", "lose no frames. A best-effort camera is then not heard at all."),
    ]


def arm_arguments() -> list[DeclareLaunchArgument]:
    return [
        argument("joint_states", "joint_states", "Remaps the arm file's `joint_states` topic."),
        argument("protocol", "", "A study protocol, to run from the operator's console."),
        argument("console_port", "8081", "The port of the operator's console."),
        flag("rviz", "open RViz with the arm, the planning scene and the camera."),
    ]


class RigLaunch:
    """The argument values of one launch, and the launch actions that they call for."""

    def __init__(self, context: LaunchContext) -> None:
        self._values: Mapping[str, str] = dict(context.launch_configurations)
        self._remappings = [
            (IMAGE, self["image"]),
            (f"{IMAGE}/compressed", f"{self['image']}/compressed"),
            ("joint_states", self._values.get("joint_states", "joint_states")),
        ]

    def __getitem__(self, name: str) -> str:
        return self._values[name]

    def parse(self, value_type: type[Any], name: str) -> Any:
        """An argument as a `bool`, an `int` or a `float`. Raises `InputError` if it is not one."""
        return from_plain(value_type, self[name], f"the argument {name}")

    def path(self, name: str) -> str:
        """An argument that may be a path, with `~` expanded, which no shell does after `:=`."""
        return str(Path(self[name]).expanduser()) if self[name] else ""

    def store(self, keep: bool) -> str:
        """The `log` argument. Without it: the trial node's default if `keep`, or a scratch file."""
        if self["log"] or keep:
            return self.path("log")
        return f"{tempfile.mkdtemp(prefix='opaque-')}/events.sqlite"

    def camera_parameters(self) -> Parameters:
        return {
            "compressed": self.parse(bool, "compressed"),
            "reliable": self.parse(bool, "reliable"),
        }

    def study_parameters(self) -> Parameters:
        return {"protocol": self.path("protocol"), "console_port": self.parse(int, "console_port")}

    def display_parameters(self, controls: str = "none") -> Parameters:
        return {"host": self["host"], "port": self.parse(int, "port"), "controls": controls}

    def nodes(self, node_set: dict[str, Parameters]) -> list[Any]:
        """The actions that start a set of nodes, with a recorder if `record` asks for one."""
        nodes, handlers = [], []
        for role, parameters in with_recorder(node_set, self.path("record")).items():
            program = ROS2_CONTROL_NODES.get(role, NodeProgram(_PACKAGE, f"{role}_node"))
            node = self._node(role, program, parameters)
            nodes.append(node)
            if program.needs_priority:
                handlers.append(_raise_priority_on_start(node))
        return [*handlers, *nodes]

    def command(self, name: str, *options: str) -> ExecuteProcess:
        """Run the command `opaque NAME` against this rig, and end the launch when it ends."""

        def on_exit(event: Any, context: LaunchContext) -> list[Any]:
            if context.is_shutdown:
                return []
            if event.returncode:
                raise OpaqueError(f"`opaque {name}` failed; its last line above says why")
            return [Shutdown(reason=f"`opaque {name}` has finished")]

        executable = ExecutableInPackage("opaque", _PACKAGE)
        return ExecuteProcess(
            cmd=[executable, name, *options, f"--namespace={self['namespace']}"],
            name=name,
            output="screen",
            additional_env=NODE_ENVIRONMENT,
            on_exit=on_exit,
        )

    def rviz(self, rig: Rig, simulated: bool) -> list[Node]:
        """RViz, if it was asked for."""
        if not self.parse(bool, "rviz"):
            return []
        view = ["-d", str(shipped_path("config", "rviz", "bench.rviz")), "-f", rig.arm.base_frame]
        rviz = Node(
            package="rviz2",
            executable="rviz2",
            arguments=view,
            namespace=self["namespace"],
            parameters=[{"use_sim_time": simulated and self["controllers"] != "ros2_control"}],
            remappings=[*self._remappings, *(_SIMULATION_REMAPPINGS if simulated else [])],
        )
        return [rviz]

    def state_publisher(self, rig: Rig) -> Node:
        """Publishes a simulated arm's description and TF. A lab's driver brings its own."""
        remappings = [*self._remappings, *_SIMULATION_REMAPPINGS]
        if self["controllers"] == "ros2_control":
            # The simulator publishes a description that has the hardware's tags too.
            remappings.append(("robot_description", "~/robot_description"))
        return Node(
            package="robot_state_publisher",
            executable="robot_state_publisher",
            namespace=self["namespace"],
            parameters=[_keeping_text({"robot_description": robot_description(rig.arm)})],
            remappings=remappings,
            additional_env=udp_environment(),
        )

    def _node(self, role: str, program: NodeProgram, parameters: Parameters) -> Node:
        respawns = 0 if role in _NEVER_RESPAWNED else _MAX_RESPAWNS
        arguments, parameters = split_arguments(parameters)
        # A raw frame is several times the size of a socket's buffer, so it needs shared memory.
        reads_raw_frames = role == "perception" and not parameters.get("compressed")
        transport = {} if reads_raw_frames else udp_environment()
        return Node(
            package=program.package,
            executable=program.executable,
            arguments=arguments,
            namespace=self["namespace"],
            parameters=[_keeping_text(parameters)],
            remappings=self._remappings,
            output="screen",
            additional_env=NODE_ENVIRONMENT | transport,
            sigterm_timeout=_SIGTERM_TIMEOUT,
            on_exit=_exit_handler(role, program, respawns),
            respawn=bool(respawns),
            respawn_delay=_RESPAWN_DELAY,
            respawn_max_retries=respawns,
        )


def launch_description(
    arguments: Sequence[DeclareLaunchArgument], build: Callable[[RigLaunch], list[Any]]
) -> LaunchDescription:
    """A launch description that calls `build` for its actions, once the arguments have values."""
    actions = OpaqueFunction(function=lambda context: build(RigLaunch(context)))
    return LaunchDescription([*arguments, actions])


def _exit_handler(
    role: str, program: NodeProgram, respawns: int
) -> Callable[[Any, LaunchContext], None]:
    """Fails the launch unless the node may be respawned. The other nodes stop the arm."""
    deaths = itertools.count()

    def on_exit(event: Any, context: LaunchContext) -> None:
        what = f"the {role} node ended with code {event.returncode}"
        if context.is_shutdown or program.one_shot:
            if event.returncode not in _CLEAN_EXIT_CODES:
                raise OpaqueError(what)
            return
        if event.returncode == BAD_INPUT_EXIT_CODE:
            raise InputError(f"the {role} node cannot start; its last line above says why")
        if role in DISPENSABLE:
            get_logger("opaque").error(f"{what}. The session goes on.")
            return
        if next(deaths) == respawns:
            raise OpaqueError(f"{what}, and the rig cannot go on without it")
        get_logger("opaque").error(
            f"{what}. It is being started again. A game in play stays paused, with the arm "
            "still, until you resume."
        )

    return on_exit


def _raise_priority_on_start(node: Node) -> RegisterEventHandler:
    def on_start(event: Any, _: LaunchContext) -> None:
        set_realtime_priority(event.pid, Priority.STOP)

    return RegisterEventHandler(OnProcessStart(target_action=node, on_start=on_start))


def _keeping_text(parameters: Parameters) -> dict[str, Any]:
    """Mark text as text, since launch would read `007` as a number."""
    marked: dict[str, Any] = dict(parameters)
    for name, value in parameters.items():
        if isinstance(value, str):
            marked[name] = ParameterValue(TextSubstitution(text=value), value_type=str)
    return marked
