"""Builds seeded random towers through the running nodes, and checks them against the simulator.

Are they standing, scored and placed right?

    python benchmarks/towers.py --towers 100 --speed 6

Latencies, which a faster simulation inflates:

    python benchmarks/towers.py --towers 5 --speed 1
    python benchmarks/towers.py --towers 5 --speed 1 --record
    python benchmarks/towers.py --towers 5 --speed 1 --simulator gazebo --restock-error 8 20

The time and memory of one `opaque demo --play`, beside bare MuJoCo:

    python benchmarks/towers.py --process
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
from opaque_ros.nodes.bringup.node_sets import simulated_nodes, with_recorder
from opaque_ros.nodes.clients.episodes import play_episode
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.clocks import to_seconds
from opaque_ros.rig.rig_file import load_rig

LARGE = ("blue", "yellow")
MOVING = 0.02  # rad/s
HAND_CLEAR = 0.2
"""Metres from the tower at which the hand counts as having left, though still in the picture."""


class Stopwatch:
    """For each of the robot's turns: when the hand left, and when the arm first and last moved."""

    def __init__(self, client, tower_x):
        self.turns, self._tower_x, self._hand_near = [], tower_x, False
        client.node.subscribe(messages.TRUTH, self._on_truth)
        client.node.create_subscription(
            JointState, "simulator/joint_states", self._on_joint_state, 50
        )

    def _on_truth(self, truth):
        near = truth.hand.x < self._tower_x + HAND_CLEAR
        if near and not self._hand_near:
            self.turns.append({})
        if near:
            self.turns[-1]["left"] = truth.time
        self._hand_near = near

    def _on_joint_state(self, state):
        if self.turns and max(map(abs, state.velocity[:7])) > MOVING:
            self.turns[-1].setdefault("began", to_seconds(state.header.stamp))
            self.turns[-1]["ended"] = to_seconds(state.header.stamp)


def draw_tower(seed):
    """The algorithm, the robot's type and the person's blocks."""
    rng = random.Random(seed)
    algorithm = rng.choice(["opaque", "transparent"])
    robot_type = rng.choice(["confused", "capable"])
    return algorithm, robot_type, rng.choices(["red", "green", *LARGE], k=3)


def is_right(reward, standing, algorithm, robot_type, human):
    """By the game's rules and known policies, worked out here without the package's scoring."""
    robot = "yellow" if (algorithm, robot_type) == ("transparent", "capable") else "red"
    points, stacked = 0, []
    for block in human:
        points += (5 if block == robot else -5) + (block in LARGE) + (robot in LARGE)
        stacked += [block, robot]
    return reward == points and standing == tuple(stacked)


def add_tower_arguments(parser):
    parser.add_argument("--towers", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="of the first tower")
    parser.add_argument("--rig", default="simulation")
    parser.add_argument("--restock-error", type=float, nargs=2, metavar=("MM", "DEGREES"))


def recover(client):
    """Get the rig ready for the next tower after a failed one."""
    client.request(messages.AbandonGame)
    client.trigger("open_gripper")
    client.wait("resume", lambda: client.trigger("resume")[0] and not client.trial.pause)


def random_towers(arguments):
    right, offsets = 0, []
    simulator = {
        "simulator": arguments.simulator,
        "speed": arguments.speed,
        "controllers": arguments.controllers,
    }
    if arguments.restock_error:
        simulator["restock_mm"], simulator["restock_degrees"] = arguments.restock_error
    arm = {"planner": arguments.planner}
    with tempfile.TemporaryDirectory() as folder:
        nodes = simulated_nodes(
            arguments.rig, Path(folder) / "log.sqlite", simulator, arm, {"port": 0}
        )
        nodes = with_recorder(nodes, arguments.record and Path(folder) / "bags")
        with local_rig(nodes, Path(folder)) as (client, _):
            watch = Stopwatch(client, load_rig(arguments.rig).tower.x)
            client.request(messages.ScaleSpeed, arguments.scaling)
            for seed in range(arguments.seed, arguments.seed + arguments.towers):
                algorithm, robot_type, human = draw_tower(seed)
                table = shipped_path("policies", f"tower-{algorithm}.json")
                try:
                    tower = play_episode(
                        client, table, robot_type, human, seed, say=lambda line: None
                    )
                except OpaqueError as error:
                    print(f"seed {seed}, {algorithm} {robot_type} {human}: {error}", flush=True)
                    recover(client)
                    continue
                right += is_right(tower.reward, tower.standing, algorithm, robot_type, human)
                offsets += tower.offsets[1::2]
                print(f"seed {seed}: {right} right", file=sys.stderr, flush=True)
    print(f"Standing and scored correctly: {right} of {arguments.towers}")
    worst_offset = 1000 * max(offsets, default=math.nan)
    print(f"Robot's block from the tower's position: at most {worst_offset:.2f} mm")
    turns = [turn for turn in watch.turns if "began" in turn]
    reactions = sorted(turn["began"] - turn["left"] for turn in turns)
    median = reactions[len(reactions) // 2]
    print(f"Hand leaving to arm moving: median {median:.2f} s, at most {reactions[-1]:.2f} s")
    longest = max(turn["ended"] - turn["began"] for turn in turns)
    print(f"Robot's turn: at most {longest:.2f} s of simulated time")


def whole_process():
    began, peak = time.monotonic(), 0
    command = [sys.executable, "-m", "opaque_ros", "demo", "--play", "blue,yellow,blue", "--json"]
    demo = psutil.Popen([*command, "--algorithm", "transparent"], stdout=subprocess.DEVNULL)
    while demo.poll() is None:
        with suppress(psutil.NoSuchProcess):
            processes = [demo, *demo.children()]
            peak = max(peak, sum(process.memory_info().rss for process in processes))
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
    parser.add_argument("--record", action="store_true", help="record a bag meanwhile")
    parser.add_argument("--process", action="store_true")
    options = parser.parse_args()
    if options.process:
        whole_process()
    else:
        random_towers(options)
