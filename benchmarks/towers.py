"""Builds seeded random towers through the six running nodes, and measures them against the
simulator's truth.

python benchmarks/towers.py --towers 100 --speed 6     # are they standing, scored and placed right?
python benchmarks/towers.py --towers 5 --speed 1       # latencies, which a faster simulation
inflates python benchmarks/towers.py --towers 5 --speed 1 --simulator gazebo --restock-error 8 20
python benchmarks/towers.py --process                  # one `opaque demo --play`, beside bare
MuJoCo
"""

import argparse
import math
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from sensor_msgs.msg import JointState

from opaque_ros.errors import OpaqueError
from opaque_ros.io.resources import shipped_path
from opaque_ros.nodes.bringup.local import local_rig
from opaque_ros.nodes.bringup.node_sets import simulated_nodes
from opaque_ros.nodes.clients.towers import play_tower
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.conversions import to_seconds
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.sim.restocking import Restocking

LARGE = ("blue", "yellow")
MOVING = 0.02
"""Radians a second."""
HAND_CLEAR = 0.2
"""Metres from the tower at which the hand counts as having left, though it is still in the
picture.
"""


class Stopwatch:
    """For each of the robot's turns: when the hand left, and when the arm first and last moved."""

    def __init__(self, client, tower_x):
        self.turns, self._tower_x, self._hand_near = [], tower_x, False
        client.node.subscribe(messages.TRUTH, self._see_hand)
        client.node.create_subscription(JointState, "simulator/joint_states", self._see_joints, 50)

    def _see_hand(self, truth):
        near = truth.hand.x < self._tower_x + HAND_CLEAR
        if near and not self._hand_near:
            self.turns.append({})
        if near:
            self.turns[-1]["left"] = truth.time
        self._hand_near = near

    def _see_joints(self, state):
        if self.turns and max(map(abs, state.velocity[:7])) > MOVING:
            self.turns[-1].setdefault("began", to_seconds(state.header.stamp))
            self.turns[-1]["ended"] = to_seconds(state.header.stamp)


def draw_tower(seed):
    """The algorithm, the robot's type and the person's blocks."""
    draw = random.Random(seed)
    algorithm, robot_type = (
        draw.choice(["opaque", "transparent"]),
        draw.choice(["confused", "capable"]),
    )
    return algorithm, robot_type, draw.choices(["red", "green", *LARGE], k=3)


def is_right(reward, standing, algorithm, robot_type, human):
    """By the game's rules and known policies, worked out here without the package's scoring."""
    robot = "yellow" if (algorithm, robot_type) == ("transparent", "capable") else "red"
    points = sum(
        (5 if block == robot else -5) + (block in LARGE) + (robot in LARGE) for block in human
    )
    return reward == points and standing == tuple(
        name for block in human for name in (block, robot)
    )


def add_tower_arguments(parser):
    parser.add_argument("--towers", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="of the first tower")
    parser.add_argument("--rig", default="simulation")
    usual = (Restocking.millimetres, Restocking.degrees)
    parser.add_argument(
        "--restock-error", type=float, nargs=2, default=usual, metavar=("MM", "DEGREES")
    )


def random_towers(arguments):
    right, offsets = 0, []
    simulator = {
        "simulator": arguments.simulator,
        "speed": arguments.speed,
        "controllers": arguments.controllers,
    }
    simulator["restock_mm"], simulator["restock_degrees"] = arguments.restock_error
    arm = {"planner": arguments.planner}
    with tempfile.TemporaryDirectory() as folder:
        nodes = simulated_nodes(
            arguments.rig, Path(folder) / "log.sqlite", simulator, arm, {"port": 0}
        )
        with local_rig(nodes, Path(folder)) as (client, _):
            watch = Stopwatch(client, load_rig(arguments.rig).tower.x)
            client.request(messages.ScaleSpeed, arguments.scaling)
            for seed in range(arguments.seed, arguments.seed + arguments.towers):
                algorithm, robot_type, human = draw_tower(seed)
                table = shipped_path("policies", f"tower-{algorithm}.json")
                try:
                    tower = play_tower(
                        client, table, robot_type, human, seed, say=lambda line: None
                    )
                except OpaqueError as error:
                    print(f"seed {seed}, {algorithm} {robot_type} {human}: {error}", flush=True)
                    client.request(messages.AbandonTower)
                    client.trigger("open_gripper")
                    client.wait(
                        "resume", lambda: client.trigger("resume")[0] and not client.trial.pause
                    )
                    continue
                right += is_right(tower.reward, tower.standing, algorithm, robot_type, human)
                offsets += tower.offsets[1::2]
                print(f"seed {seed}: {right} right", file=sys.stderr, flush=True)
    turns = [turn for turn in watch.turns if "began" in turn]
    print(f"Standing and scored correctly: {right} of {arguments.towers}")
    print(
        "Robot's block from the tower's position: at most "
        f"{1000 * max(offsets, default=math.nan):.2f} mm"
    )
    reactions = sorted(turn["began"] - turn["left"] for turn in turns)
    print(
        f"Hand leaving to arm moving: median {reactions[len(reactions) // 2]:.2f} s, at most "
        f"{reactions[-1]:.2f} s"
    )
    print(
        f"Robot's turn: at most {max(turn['ended'] - turn['began'] for turn in turns):.2f} s of "
        "simulated time"
    )


def whole_process():
    began, peak = time.monotonic(), 0
    command = [sys.executable, "-m", "opaque_ros", "demo", "--play", "blue,yellow,blue", "--json"]
    demo = psutil.Popen([*command, "--algorithm", "transparent"], stdout=subprocess.DEVNULL)
    while demo.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in (demo, *demo.children())))
        time.sleep(0.2)
    print(
        f"Seven processes: {time.monotonic() - began:.1f} s, {peak / 1e9:.2f} GB resident, exit "
        f"{demo.returncode}"
    )

    from opaque_ros.sim.mujoco.world import MujocoWorld
    from opaque_ros.sim.simulation import Simulation

    began, simulation = time.monotonic(), Simulation(load_rig("simulation"), MujocoWorld)
    while simulation.world.time < 42:
        simulation.step()
        simulation.frame()
    simulation.world.close()
    memory = psutil.Process().memory_info().rss / 1e9
    print(
        f"MuJoCo alone, unpaced, for 42 simulated seconds: {time.monotonic() - began:.1f} s, "
        f"{memory:.2f} GB"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_tower_arguments(parser)
    parser.add_argument("--simulator", default="mujoco")
    parser.add_argument("--speed", type=float, default=6.0)
    parser.add_argument("--planner", default="embedded")
    parser.add_argument("--controllers", default="simulated")
    parser.add_argument(
        "--scaling", type=float, default=1.0, help="the arm controller's speed scaling"
    )
    parser.add_argument("--process", action="store_true")
    options = parser.parse_args()
    whole_process() if options.process else random_towers(options)
