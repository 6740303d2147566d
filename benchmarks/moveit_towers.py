"""Builds towers under `sim.launch.py`, and checks each against its table and the simulator.

Run it in a sourced workspace. It takes any launch arguments:

    python benchmarks/moveit_towers.py towers:=10 restock_mm:=8 restock_degrees:=20
    python benchmarks/moveit_towers.py rig:=so101 simulator:=mujoco controllers:=ros2_control
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from opaque_ros.io.resources import shipped_path
from opaque_ros.solver import load_table


def is_right(tower: dict) -> bool:
    """Whether the robot's blocks are its table's and stand in order, and the score is right."""
    table = load_table(shipped_path("policies", f"tower-{tower['algorithm']}.json"))
    situation, stacked, points = table.start, [], 0.0
    for person in tower["standing"][::2]:
        robot = table.robot_action(situation, tower["robot_type"])
        points += table.game.reward(None, person, robot)
        stacked += [person, robot]
        situation = table.after(situation, person, robot)
    return (
        len(stacked) == 2 * table.game.steps
        and stacked == tower["standing"]
        and points == tower["reward"]
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        report, began, exits = Path(folder) / "towers.json", time.monotonic(), []
        command = ["ros2", "launch", "opaque_ros", "sim.launch.py", "port:=0"]
        command += [f"report:={report}", *sys.argv[1:]]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as launch:
            for line in launch.stdout:
                print(line, end="", file=sys.stderr)
                exits += re.findall(r"process has (finished cleanly|died)", line)
        towers = json.loads(report.read_text())["towers"] if report.exists() else []
    offsets = [offset for tower in towers for offset in tower["offsets"][1::2]]
    right, seconds = sum(map(is_right, towers)), time.monotonic() - began
    print(f"{right} of {len(towers)} finished towers right, in {seconds:.0f} s")
    worst_offset = 1000 * max(offsets, default=float("nan"))
    print(f"the robot's blocks stand within {worst_offset:.2f} mm of the tower's position")
    clean = exits.count("finished cleanly")
    print(f"{clean} of {len(exits)} processes exited cleanly; launch gave {launch.returncode}")


if __name__ == "__main__":
    main()
