"""What the launch files share: their arguments, their nodes, and what happens when one of those
ends.
"""

import itertools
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
from opaque_ros.nodes.bringup.isolation import over_udp
from opaque_ros.nodes.bringup.node_sets import ROS2_CONTROL_NODES, ExternalNode, Parameters
from opaque_ros.nodes.common.messages import IMAGE
from opaque_ros.nodes.common.realtime import Priority, set_realtime_priority
from opaque_ros.rig.rig_file import Rig
from opaque_ros.rig.urdf import robot_description

_PACKAGE = "opaque_ros"
_RESTARTS = 3
_RESPAWN_DELAY = 0.5
"""Seconds in which a launch that has to end does so, before the node is started again."""
_IRREPLACEABLE = ("simulator", *ROS2_CONTROL_NODES)
"""A new simulator would have a new table, and a new controller manager no controllers."""
_BAD_INPUT = 2
_INTERRUPTED = (0, 130, -2)
_PATIENCE = "20"
"""Seconds that a node has to end by itself: the arm node brakes first, and may still be loading
MoveIt.
"""
# Small matrices gain nothing from BLAS threads, whose spinning would starve the other nodes.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1"}


def argument(
    name: str, default: str | None, description: str, *choices: str
) -> DeclareLaunchArgument:
    return DeclareLaunchArgument(
        name, default_value=default, description=description, choices=choices or None
    )


def switch(name: str, description: str) -> DeclareLaunchArgument:
    return argument(name, "false", f"true or false: {description}")


def shared_arguments() -> list[DeclareLaunchArgument]:
    return [
        argument("namespace", "", "The ROS namespace of this rig's nodes and topics."),
        argument("image", IMAGE, "The camera's image topic."),
        argument("log", "", "The event store, which is created or continued."),
        argument(
            "host",
            "127.0.0.1",
            "The address to serve the display on. Anyone who reaches it sees the camera.",
        ),
        argument("port", "8080", "The display's port."),
    ]


def camera_arguments() -> list[DeclareLaunchArgument]:
    return [
        switch("compressed", "read IMAGE/compressed, as suits a camera on another host."),
        switch(
            "reliable",
            "lose no frames. A camera that publishes best-effort is then not heard at all.",
        ),
        argument(
            "save_unsure",
            "",
            "A folder for the frames round each unsure reading. They show whoever is in view.",
        ),
    ]


def arm_arguments() -> list[DeclareLaunchArgument]:
    return [
        argument(
            "joint_states",
            "joint_states",
            "The topic that stands for `joint_states` in the arm file.",
        ),
        argument(
            "protocol", "", "A study protocol. With one, the operator's console runs the session."
        ),
        argument("console_port", "8081", "The port of the operator's console."),
        switch("rviz", "open RViz with the arm, the planning scene and the camera."),
    ]


def describe(
    arguments: Sequence[DeclareLaunchArgument], build: Callable[["RigLaunch"], list[Any]]
) -> LaunchDescription:
    """A launch description that calls `build` once the arguments have their values."""
    return LaunchDescription(
        [*arguments, OpaqueFunction(function=lambda context: build(RigLaunch(context)))]
    )


class RigLaunch:
    """The arguments of one launch, and the actions that they call for."""

    def __init__(self, context: LaunchContext) -> None:
        self._values: Mapping[str, str] = dict(context.launch_configurations)
        image, joint_states = self["image"], self._values.get("joint_states", "joint_states")
        self._remappings = [(IMAGE, image), (f"{IMAGE}/compressed", f"{image}/compressed")]
        self._remappings.append(("joint_states", joint_states))

    def __getitem__(self, name: str) -> str:
        return self._values[name]

    def read(self, kind: type[Any], name: str) -> Any:
        """An argument as a `bool`, an `int` or a `float`. Raises `InputError`, naming it."""
        return from_plain(kind, self[name], f"the argument {name}")

    def path(self, name: str) -> str:
        """An argument that may be a path, with `~` expanded: no shell does so after `:=`."""
        return self[name] and str(Path(self[name]).expanduser())

    def log(self, keep: bool) -> str:
        """The store asked for; else the trial node's own choice, or a scratch one when nothing is
        to `keep`.
        """
        return self.path("log") or (
            "" if keep else f"{tempfile.mkdtemp(prefix='opaque-')}/events.sqlite"
        )

    def camera(self) -> Parameters:
        switches = {name: self.read(bool, name) for name in ("compressed", "reliable")}
        return {**switches, "save_unsure": self.path("save_unsure")}

    def study(self) -> Parameters:
        return {"protocol": self.path("protocol"), "console_port": self.read(int, "console_port")}

    def display(self, controls: str = "none") -> Parameters:
        return {"host": self["host"], "port": self.read(int, "port"), "controls": controls}

    def nodes(self, nodes: Mapping[str, Parameters]) -> list[Any]:
        actions = {role: self._node(role, parameters) for role, parameters in nodes.items()}
        braking = [
            action
            for role, action in actions.items()
            if role in ROS2_CONTROL_NODES and ROS2_CONTROL_NODES[role].brakes
        ]
        return [*map(_put_first_on_start, braking), *actions.values()]

    def command(self, *words: str) -> ExecuteProcess:
        """Run `opaque` against this rig, and end the launch when it ends."""

        def ended(event: Any, context: LaunchContext) -> list[Any]:
            if event.returncode and not context.is_shutdown:
                raise OpaqueError(f"`opaque {words[0]}` failed; its last line above says why")
            return (
                []
                if context.is_shutdown
                else [Shutdown(reason=f"`opaque {words[0]}` has finished")]
            )

        return ExecuteProcess(
            cmd=[
                ExecutableInPackage("opaque", _PACKAGE),
                *words,
                f"--namespace={self['namespace']}",
            ],
            name=words[0],
            output="screen",
            additional_env=_ENVIRONMENT,
            on_exit=ended,
        )

    def rviz(self, rig: Rig, simulated: bool) -> list[Node]:
        """RViz, if it was asked for.

        A lab's own bringup describes its robot; here the simulated one is described.
        """
        if not self.read(bool, "rviz"):
            return []
        shared = {
            "namespace": self["namespace"],
            "remappings": [*self._remappings, ("/clock", "clock")],
        }
        clock = {"use_sim_time": simulated}
        view = ["-d", str(shipped_path("config", "rviz", "bench.rviz")), "-f", rig.arm.base_frame]
        nodes = [
            Node(package="rviz2", executable="rviz2", arguments=view, parameters=[clock], **shared)
        ]
        if simulated:
            robot = [_typed({"robot_description": robot_description(rig.arm), **clock})]
            name = "robot_state_publisher"
            nodes.append(Node(package=name, executable=name, parameters=robot, **shared))
        return nodes

    def _node(self, role: str, parameters: Parameters) -> Node:
        program = ROS2_CONTROL_NODES.get(role, ExternalNode(_PACKAGE, f"{role}_node"))
        restarts = 0 if role in _IRREPLACEABLE else _RESTARTS
        deaths = itertools.count()

        def ended(event: Any, context: LaunchContext) -> None:
            """The other nodes have stopped the arm by now, or will when the heartbeat lapses."""
            how = f"the {role} node ended with code {event.returncode}"
            if context.is_shutdown or program.ends:
                if event.returncode not in _INTERRUPTED:
                    raise OpaqueError(how)
                return
            if event.returncode == _BAD_INPUT:
                raise InputError(f"the {role} node cannot start; its last line above says why")
            if next(deaths) == restarts:
                raise OpaqueError(f"{how}, and the rig cannot go on without it")
            get_logger("opaque").error(
                f"{how}. It is being started again. A tower in play stays paused, with the arm "
                "still, until you resume."
            )

        # A raw frame is several times the size of a socket's buffer, so it needs shared memory.
        raw_frames = role == "perception" and not parameters.get("compressed")
        return Node(
            package=program.package,
            executable=program.executable,
            arguments=list(program.arguments),
            namespace=self["namespace"],
            parameters=[*filter(None, [program.parameter_file]), _typed(parameters)],
            remappings=self._remappings,
            output="screen",
            additional_env=_ENVIRONMENT | ({} if raw_frames else over_udp()),
            sigterm_timeout=_PATIENCE,
            on_exit=ended,
            respawn=bool(restarts),
            respawn_delay=_RESPAWN_DELAY,
            respawn_max_retries=restarts,
        )


def _put_first_on_start(node: Node) -> RegisterEventHandler:
    """For another package's program. This package's nodes take their priority themselves."""

    def started(event: Any, _: LaunchContext) -> None:
        set_realtime_priority(event.pid, Priority.STOP)

    return RegisterEventHandler(OnProcessStart(target_action=node, on_start=started))


def _typed(parameters: Parameters) -> dict[str, Any]:
    """Launch would otherwise read the text `007` as a number."""
    return {
        name: (
            ParameterValue(TextSubstitution(text=value), value_type=str)
            if isinstance(value, str)
            else value
        )
        for name, value in parameters.items()
    }
