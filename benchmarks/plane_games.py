"""Plays seeded random games in a plane through the running nodes.

Does the simulator's tool end within 2 mm of the game's state?

    python benchmarks/plane_games.py --games 50 --speed 4
    python benchmarks/plane_games.py --games 5 --planner moveit --controllers ros2_control

At the default speed of 1, it also times each move from the page's request to the arm's motion.
"""

import argparse
import json
import math
import random
import statistics
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from sensor_msgs.msg import JointState

from opaque_ros.cli.bench.play import random_moves
from opaque_ros.games import load_game
from opaque_ros.nodes.bringup.local import local_rig
from opaque_ros.nodes.bringup.node_sets import simulated_nodes
from opaque_ros.nodes.clients.episodes import play_episode
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.solver import solve

TOLERANCE = 0.002  # m
MOVING = 0.02  # rad/s
RESUMES = 5
"""In one round, after pauses that a busy machine causes. They are counted."""


class Stopwatch:
    """Sends the client's moves as the page does, and times each until a joint moves."""

    def __init__(self, client, joint_count):
        self.delays, self._client, self._joint_count = [], client, joint_count
        self._round = self._sent_at = None
        client.steer = self._post
        client.node.create_subscription(JointState, "simulator/joint_states", self._on_joints, 50)

    def _current_round(self):
        return {"tower": self._client.trial.game_number, "round": len(self._client.trial.rounds)}

    def _post(self, move):
        if self._round != self._current_round():  # A move that is sent again keeps its first time.
            self._round, self._sent_at = self._current_round(), time.monotonic()
        body = json.dumps({**self._round, "move": move}).encode()
        urllib.request.urlopen(self._client.display_url + "move", body, timeout=30).close()

    def _on_joints(self, state):
        is_moving = max(map(abs, state.velocity[: self._joint_count])) > MOVING
        if self._sent_at and is_moving and self._round == self._current_round():
            self.delays.append(time.monotonic() - self._sent_at)
            self._sent_at = None


def expected_tool(rig, game, result):
    """By the game's rules and the documented mapping, without the trial's or the arm's code."""
    state = game.start
    for human, robot in zip(result.human_moves, result.robot_moves, strict=True):
        state = game.move(state, human, robot)
    (left, right), (bottom, top) = game.plane.x, game.plane.y
    centre, scale = rig.tool_plane.centre, rig.tool_plane.size / max(right - left, top - bottom)
    offset = scale * complex(state[0] - (left + right) / 2, state[1] - (bottom + top) / 2)
    angle = math.radians(centre.yaw + 90)
    offset *= complex(math.cos(angle), math.sin(angle))
    return centre.x + offset.real, centre.y + offset.imag, centre.z


def write_tables(names, folder):
    tables = {}
    for name in names:
        for transparent in (False, True):
            table = solve(load_game(name), transparent=transparent).table
            path = folder / f"{Path(name).stem}-{table.algorithm}.json"
            path.write_text(table.to_json())
            tables[path] = table
    return tables


def main(arguments, folder):
    rig, tables = load_rig(arguments.rig), write_tables(arguments.game, folder)
    simulator = {"speed": arguments.speed, "controllers": arguments.controllers}
    arm = {"planner": arguments.planner}
    nodes = simulated_nodes(arguments.rig, folder / "log.sqlite", simulator, arm, {"port": 0})
    errors, lines = [], []
    with local_rig(nodes, folder) as (client, _):
        watch = Stopwatch(client, len(rig.arm.joints))
        for seed in range(arguments.seed, arguments.seed + arguments.games):
            rng, path = random.Random(seed), list(tables)[seed % len(tables)]
            table = tables[path]
            robot_type = rng.choice(table.game.types)
            moves = random_moves(table, robot_type, rng)
            result = play_episode(
                client, path, robot_type, moves, seed, lines.append, resumes=RESUMES
            )
            assert list(result.human_moves) == moves
            errors.append(math.dist(result.tool, expected_tool(rig, table.game, result)))
            print(f"seed {seed}, {path.stem}: {1000 * errors[-1]:.2f} mm", file=sys.stderr)
    within = sum(error <= TOLERANCE for error in errors)
    print(f"Within 2 mm: {within} of {arguments.games}; at most {1000 * max(errors):.2f} mm")
    print(f"Pauses: {sum('paused' in line for line in lines)}")
    if arguments.speed == 1:
        median, worst = statistics.median(watch.delays), max(watch.delays)
        print(f"Input to motion, in {len(watch.delays)} moves:", end=" ")
        print(f"median {median:.3f} s, at most {worst:.3f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--game", nargs="+", default=["reach", "legibility", "plane"])
    parser.add_argument("--games", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0, help="of the first game")
    parser.add_argument("--rig", default="simulation")
    parser.add_argument("--speed", type=float, default=1.0)
    parser.add_argument("--planner", default="embedded")
    parser.add_argument("--controllers", default="simulated")
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
