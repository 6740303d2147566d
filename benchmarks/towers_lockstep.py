"""Builds the towers of towers.py in one process, with no ROS: the same physics, pixels, trial logic
and arm.

Time passes only when the simulation is stepped, so the result does not depend on the machine's
load.

    python -m benchmarks.towers_lockstep --towers 100 --restock-error 8 20
"""

import argparse
import statistics
import time
from dataclasses import replace
from pathlib import Path

import cv2

from benchmarks.towers import add_tower_arguments, draw_tower, is_right
from opaque_ros.arm.centring import HeldBlockMonitor
from opaque_ros.arm.control.topic_arm import TopicArm
from opaque_ros.arm.pick_and_place import do_job
from opaque_ros.errors import OpaqueError
from opaque_ros.io.resources import shipped_path
from opaque_ros.perception.calibration.file import load_calibration
from opaque_ros.perception.watcher import TowerWatcher
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.sim.mujoco.world import MujocoWorld
from opaque_ros.sim.restocking import Restocking
from opaque_ros.sim.simulation import Simulation
from opaque_ros.solver import load_table
from opaque_ros.trial.machine import Trial
from opaque_ros.trial.score import gains
from opaque_ros.trial.state import Phase
from tests.support.stepped_hardware import SteppedHardware

LONGEST_TOWER = 120.0


class Bench:
    def __init__(self, rig, restocking):
        self.rig = rig
        self.simulation = Simulation(self.rig, MujocoWorld, restocking)
        self.hardware = SteppedHardware(self.simulation)
        self.hardware.on_step = self.look
        self.arm = TopicArm(self.rig, self.hardware)
        self.watcher = TowerWatcher(load_calibration(Path(self.rig.calibration)))
        self.held = HeldBlockMonitor(
            rig.limits, self.hardware.read, lambda: self.simulation.world.time
        )
        self.trial, self.deadline, self.turns, self.looks = None, 0.0, [], []

    def look(self):
        if frame := self.simulation.frame():
            picture, began = cv2.cvtColor(frame[0], cv2.COLOR_RGB2BGR), time.thread_time()
            sight = self.watcher.see(picture, frame[1])
            self.looks.append(time.thread_time() - began)
            self.trial.see(sight)
            self.held.see(replace(sight, taken=sight.stamp))
            if self.trial.state.pause or frame[1] > self.deadline:
                raise OpaqueError(f"{self.trial.state.pause or 'stuck'}, at {sight}")

    def build(self, seed, table, robot_type, human):
        """The tower's reward, and what stands."""
        self.simulation.reset(seed)
        self.trial = trial = Trial(lambda events: None, max_lean=self.rig.limits.lean)
        self.deadline, asked = self.simulation.world.time + LONGEST_TOWER, 0
        trial.start(table, robot_type)
        while trial.state.playing:
            if job := trial.state.job:
                began = self.simulation.world.time
                do_job(self.arm, self.rig, job, look=self.held.look)
                self.turns.append(self.simulation.world.time - began)
                trial.arm_finished(trial.state.jobs)
            elif trial.state.phase is Phase.PERSON and asked == len(trial.state.tower.rounds):
                self.simulation.person.stack(human[asked])
                asked += 1
            self.hardware.read()
        return (
            sum(gains(trial.state.tower.rounds, table.game.blocks, table.game.rewards)),
            self.simulation.standing(),
        )


def spread(values, unit):
    return (
        f"median {statistics.median(values):.2f}{unit}, at most {max(values):.2f}{unit}"
        if values
        else "none"
    )


def main(towers, seed, rig, restock_error):
    cv2.setNumThreads(1)
    rig, restocking = load_rig(rig), Restocking(*restock_error)
    bench = Bench(rig, restocking)
    right, fallen, placed, turns, looks = 0, 0, [], [], []
    for number in range(seed, seed + towers):
        algorithm, robot_type, human = draw_tower(number)
        table = load_table(shipped_path("policies", f"tower-{algorithm}.json"))
        bench.turns, bench.looks = turns, looks
        try:
            reward, standing = bench.build(number, table, robot_type, human)
        except OpaqueError as error:
            print(f"seed {number}, {algorithm} {robot_type} {human}: {error}", flush=True)
            fallen += len(bench.simulation.standing()) < 2 * len(bench.trial.state.tower.rounds)
            bench.simulation.world.close()
            bench = Bench(rig, restocking)
            continue
        right += is_right(
            reward, tuple(block.name for block in standing), algorithm, robot_type, human
        )
        fallen += len(standing) < 2 * len(human)
        placed += standing[1::2]
        print(f"seed {number}: {right} right", flush=True)
    print(f"Standing and scored correctly, with no help: {right} of {towers}; fallen: {fallen}")
    print(
        "Robot's block from the tower's position: "
        f"{spread([1000 * block.offset for block in placed], ' mm')}"
    )
    print(
        "Robot's block from square: "
        f"{spread([abs(block.pose.yaw - rig.tower.yaw) for block in placed], '°')}"
    )
    print(f"Robot's turn, in simulated time: {spread(turns, ' s')}")
    print(f"Perception: {1000 * statistics.mean(looks):.1f} ms of CPU time a frame")
    bench.simulation.world.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_tower_arguments(parser)
    main(**vars(parser.parse_args()))
