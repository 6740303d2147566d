"""The launch files under real `ros2 launch`, from the tree that a plain `colcon build` installs."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from rclpy.qos import QoSProfile

from opaque_ros.nodes.bringup.isolation import private_domain, private_namespace
from opaque_ros.nodes.clients.episodes import rounds_scored
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.node import LATCHED
from opaque_ros.nodes.common.realtime import realtime_priority_allowed
from opaque_ros.trial.events import Cause
from opaque_ros.trial.state import Phase
from tests.support.browser import enrol, open_screens
from tests.support.live_rig import LiveRig, scheduling_policies
from tests.support.patient_rig import needs, patient_rig
from tests.support.visitor import Visitor

pytestmark = [pytest.mark.system, needs("ros2launch", "colcon_core")]

LAB_NODES = ["arm", "display", "perception", "scoring", "trial"]
SEED_0_TOWER = (["yellow", "red", "yellow", "red", "red", "red"], -3)
"""The blocks and the reward of the first simulated tower with seed 0."""


class Workspace:
    """Runs `ros2` commands from an installed tree, in a private domain and namespace."""

    def __init__(self, installed, folder):
        self.installed, self.folder = installed, folder
        self.domain, self.namespace = private_domain(), private_namespace()

    @contextmanager
    def ros2(self, *words, host=()):
        """Yield the running command, with an `output()` method, and end it with Ctrl-C."""
        log_file = self.folder / f"{time.monotonic_ns()}.log"
        script = f'source {self.installed}/local_setup.bash && exec ros2 "$@"'
        settings = {"ROS_DOMAIN_ID": str(self.domain), "ROS_LOG_DIR": str(self.folder)}
        # As in a lab, the launch file chooses each node's transport.
        inherited = dict(os.environ)
        inherited.pop("FASTRTPS_DEFAULT_PROFILES_FILE", None)
        with log_file.open("w") as log:
            process = subprocess.Popen(
                [*host, "bash", "-c", script, "ros2", *words],
                cwd=self.folder,
                env=inherited | settings,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        process.output = log_file.read_text
        try:
            yield process
        finally:
            if process.poll() is None:
                # Away from a terminal, launch passes the signal on itself.
                send = os.kill if words[0] == "launch" else os.killpg
                send(process.pid, signal.SIGINT)
                process.wait(60)
            print(process.output())

    def launch(self, name, *arguments, host=()):
        arguments = ["port:=0", f"namespace:={self.namespace}", *arguments]
        return self.ros2("launch", "opaque_ros", name, *arguments, host=host)

    def simulator(self, *ros_arguments, host=()):
        """The simulator node alone, as a lab's drivers."""
        arguments = ["--ros-args", "-r", f"__ns:={self.namespace}", *ros_arguments]
        return self.ros2("run", "opaque_ros", "simulator_node", *arguments, host=host)

    def play(self, *options, host=()):
        options = [f"--namespace={self.namespace}", *options]
        return self.ros2("run", "opaque_ros", "opaque", "play", *options, host=host)

    def client(self):
        return closing(RigClient(self.namespace, self.domain))


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    build = [sys.executable, "-m", "colcon", "build", "--paths", str(Path(__file__).parents[2])]
    subprocess.run(build, cwd=folder, check=True, capture_output=True, timeout=600)
    return folder / "install"


@pytest.fixture
def workspace(installed, tmp_path):
    return Workspace(installed, tmp_path)


@pytest.fixture
def hosts():
    """Command prefixes for two network namespaces, joined by one cable and to nothing else."""
    if os.geteuid() or shutil.which("ip") is None:
        pytest.skip("network namespaces need root and iproute2")
    lab, camera = names = [f"opaque-{name}-{os.getpid()}" for name in ("lab", "camera")]
    steps = [f"netns add {name}" for name in names]
    steps.append(f"link add cable netns {lab} type veth peer name cable netns {camera}")
    for number, name in enumerate(names, 1):
        steps.append(f"-n {name} address add 192.0.2.{number}/24 dev cable")
        steps += [f"-n {name} link set {link} up" for link in ("lo", "cable")]
    try:
        for step in steps:
            subprocess.run(["ip", *step.split()], check=True, timeout=60)
        # Without this, Fast DDS would notice that the two share memory, and go round the cable.
        settings = [
            "env",
            "ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET",
            "FASTDDS_BUILTIN_TRANSPORTS=UDPv4",
        ]
        yield [["ip", "netns", "exec", name, *settings] for name in names]
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], check=False, timeout=60)


def reported_tower(path):
    (tower,) = json.loads(path.read_text())["towers"]
    return tower["standing"], tower["reward"]


def process_id(launch, executable):
    started = rf"{executable}-\d+\]: process started with pid \[(\d+)"
    return int(re.search(started, launch.output())[1])


def clean_exits(launch):
    assert "process has died" not in launch.output()
    return sorted(
        re.findall(r"\[(\w+?)(?:_node)?-\d+\]: process has finished cleanly", launch.output())
    )


@needs("moveit", "gz")
def test_the_simulation_builds_a_tower_in_gazebo_through_moveit_and_exits_cleanly(
    workspace, tmp_path
):
    with workspace.launch(
        "sim.launch.py", f"rig:={patient_rig(tmp_path)}", "speed:=2", "report:=007"
    ) as launch:
        assert launch.wait(900) == 0
    assert reported_tower(tmp_path / "007") == SEED_0_TOWER
    assert clean_exits(launch) == sorted([*LAB_NODES, "play", "robot_state_publisher", "simulator"])


@needs("moveit", "controller_manager")
@pytest.mark.parametrize("simulator", ["mujoco", pytest.param("gazebo", marks=needs("gz"))])
def test_the_simulation_builds_a_tower_under_real_controllers_and_exits_cleanly(
    workspace, tmp_path, simulator
):
    choices = [
        f"rig:={patient_rig(tmp_path)}",
        f"simulator:={simulator}",
        "controllers:=ros2_control",
        "report:=007",
    ]
    with workspace.launch("sim.launch.py", *choices) as launch, workspace.client() as client:
        client.wait("the display to start", lambda: client.display_url, 300)
        manager = process_id(launch, "ros2_control_node")
        assert (os.SCHED_OTHER not in scheduling_policies(manager)) == realtime_priority_allowed()
        assert launch.wait(900) == 0
    assert reported_tower(tmp_path / "007") == SEED_0_TOWER
    assert {"ros2_control", "spawner", "arm", "simulator"} < set(clean_exits(launch))
    assert "Calling Planner" not in launch.output()


@needs("moveit", "controller_manager", "tf2_msgs")
def test_a_simulation_has_tf_and_parameters_and_is_recorded(workspace, tmp_path):
    from tf2_msgs.msg import TFMessage

    choices = [f"rig:={patient_rig(tmp_path)}", "simulator:=mujoco", "towers:=0", "record:=007"]
    choices.append("controllers:=ros2_control")  # Its description must not give way to TF's.
    with workspace.launch("sim.launch.py", *choices) as launch, workspace.client() as client:
        frames = set()

        def on_transforms(message):
            frames.update(transform.child_frame_id for transform in message.transforms)

        for topic, qos in (
            ("tf", 1),
            ("tf_static", QoSProfile(depth=9, durability=LATCHED.durability)),
        ):
            client.node.create_subscription(TFMessage, topic, on_transforms, qos)
        client.wait("TF", lambda: frames >= {"panda_link7", "tower", "supply_red_1"}, 300)
        client.wait("a bag", lambda: "Recording to" in launch.output())
        client.wait("the controllers", lambda: "spawner" in clean_exits(launch))
        with workspace.ros2("param", "list", "--no-daemon", "--spin-time=5") as listing:
            client.wait("the parameters", lambda: listing.poll() is not None, 120)
    assert listing.returncode == 0
    assert "timed out" not in listing.output()
    assert {"arm", "guard", "recorder", "simulator"} < set(re.findall(r"/(\w+):", listing.output()))
    assert "recorder" in clean_exits(launch)
    assert len(list((tmp_path / "007").glob("demo-*/metadata.yaml"))) == 1


@needs("moveit")
def test_a_trial_survives_its_arm_node_on_remapped_hardware(workspace, tmp_path):
    arguments = [f"rig:={patient_rig(tmp_path)}", "image:=side/image", "reliable:=true", "log:=007"]
    with (
        workspace.simulator("-p", "speed:=3.0", "-r", "camera/image_raw:=side/image"),
        workspace.launch("trial.launch.py", *arguments) as launch,
        workspace.play() as play,
        workspace.client() as client,
    ):
        live = LiveRig(client, processes=None, joints="joint_states")
        for number in range(3):
            client.wait("the person's turn", lambda: client.trial.phase is Phase.PERSON, 300)
            live.set_arm_moving("red")
            if number == 1:
                os.kill(process_id(launch, "arm_node"), signal.SIGKILL)
                assert live.pause_cause() is Cause.NODE
                live.assert_still()
                live.resume(timeout=300)  # A new arm node has to load MoveIt.
            tower = live.finish_round(number + 1)
        assert play.wait(30) == 0
    assert tower.standing == ("red",) * 6
    assert "15 points" in play.output()
    assert "the arm node ended with code -9. It is being started again" in launch.output()
    assert launch.returncode == 0
    assert (tmp_path / "007").is_file()


@needs("moveit")
def test_a_tower_is_built_with_the_camera_on_another_host(workspace, tmp_path, hosts):
    lab, camera = hosts
    arguments = [f"rig:={patient_rig(tmp_path)}", "compressed:=true"]
    with (
        workspace.simulator("-p", "speed:=2.0", host=camera),
        workspace.launch("trial.launch.py", *arguments, host=lab) as launch,
        workspace.play("--person=simulated", "--seed=0", "--output=towers.json", host=lab) as play,
    ):
        assert play.wait(600) == 0
    assert reported_tower(tmp_path / "towers.json") == SEED_0_TOWER
    assert clean_exits(launch) == LAB_NODES
    counter = "/sys/class/net/cable/statistics/rx_bytes"
    assert int(subprocess.check_output([*lab, "cat", counter], timeout=60)) > 5e6


@needs("moveit", "gz")
def test_the_console_runs_a_study_under_the_labs_launch_in_gazebo(workspace, tmp_path, page):
    rig = patient_rig(tmp_path)
    study = [f"rig:={rig}", "compressed:=true", "protocol:=towers", "console_port:=0"]
    with (
        workspace.simulator("-p", "simulator:=gazebo", "-p", "speed:=2.0"),
        workspace.launch("trial.launch.py", *study) as launch,
        workspace.client() as client,
    ):
        client.wait(
            "both screens", lambda: client.display_url and "console is at" in launch.output(), 120
        )
        console = open_screens(
            page, client.display_url, re.search(r"console is at (\S+)", launch.output())[1]
        )
        enrol(page, console)
        console.click("#start")
        page.wait_for_selector("#turn:text('Your turn')")
        console.click("#stacks button:text('green')")
        page.wait_for_selector("#turn:text('Robot’s turn')")
        console.click("#stop")
        page.wait_for_selector("#turn:text('Stopped')")
        console.click("#resume")
        page.wait_for_selector("#score:text-is('5')")
    assert launch.returncode == 0


def test_a_tabletop_tower_is_tapped_in_and_ends_the_launch(workspace):
    with (
        workspace.launch("tabletop.launch.py", "towers:=1") as launch,
        workspace.client() as client,
    ):
        for number in range(3):
            client.wait("the person's turn", lambda: client.trial.phase is Phase.PERSON)
            client.request(messages.TapBlock, "red")
            client.wait("the robot's block", lambda: client.trial.asked)
            client.request(messages.TapBlock, client.trial.asked)
            client.wait("the score", lambda: rounds_scored(client) > number)  # noqa: B023
        client.request(messages.GuessType, "capable")
        client.wait("the display", lambda: client.display_url)
        visitor = Visitor(client.display_url)
        visitor.sees(lambda visit, _: visit["last"])
        visitor.press("again")
        assert launch.wait(60) == 0
    assert clean_exits(launch) == ["display", "play", "scoring", "trial"]


@pytest.mark.parametrize(
    ("name", "argument", "message"),
    [
        ("trial.launch.py", "rig:=nowhere.yaml", "nowhere.yaml: No such file"),
        ("sim.launch.py", "towers:=many", "the argument towers: expected a number"),
        ("tabletop.launch.py", "calibration:=nowhere.yaml", "node cannot start"),
    ],
)
def test_bad_input_ends_the_launch_with_its_cause(workspace, name, argument, message):
    with workspace.launch(name, argument) as launch:
        assert launch.wait(90) == 1
    assert message in launch.output()
    assert "Traceback" not in launch.output()
