"""Builds the towers of towers.py in one process, with no ROS: the same physics, pixels, trial logic and arm.

Time passes only when the simulation is stepped, so the result does not depend on the machine's load.

    python -m benchmarks.towers_lockstep --towers 100
"""

import argparse
import time
from pathlib import Path

import cv2

from benchmarks.towers import draw_tower, is_right
from opaque_ros._files import shipped
from opaque_ros.arm.embedded import EmbeddedArm
from opaque_ros.arm.stacking import do_job
from opaque_ros.errors import OpaqueError
from opaque_ros.perception.calibration import load_calibration
from opaque_ros.perception.watcher import TowerWatcher
from opaque_ros.rig import load_rig
from opaque_ros.sim.mujoco_world import MujocoWorld
from opaque_ros.sim.simulation import Simulation
from opaque_ros.solver import load_table
from opaque_ros.trial.machine import Trial
from opaque_ros.trial.score import gains
from opaque_ros.trial.state import Phase
from tests.stepped_hardware import SteppedHardware

LONGEST_TOWER = 120.0


class Bench:
    def __init__(self):
        self.rig = load_rig("simulation")
        self.simulation = Simulation(self.rig, MujocoWorld)
        self.hardware = SteppedHardware(self.simulation)
        self.hardware.on_step = self.look
        self.arm = EmbeddedArm(self.rig, self.hardware)
        self.watcher = TowerWatcher(load_calibration(Path(self.rig.calibration)))
        self.trial, self.deadline, self.turns, self.looks = None, 0.0, [], []

    def look(self):
        if frame := self.simulation.frame():
            picture, began = cv2.cvtColor(frame[0], cv2.COLOR_RGB2BGR), time.thread_time()
            sight = self.watcher.see(picture, frame[1])
            self.looks.append(time.thread_time() - began)
            self.trial.see(sight)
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
                do_job(self.arm, self.rig, job)
                self.turns.append(self.simulation.world.time - began)
                trial.arm_finished(trial.state.jobs)
            elif trial.state.phase is Phase.PERSON and asked == len(trial.state.tower.rounds):
                self.simulation.person.stack(human[asked])
                asked += 1
            self.hardware.read()
        return sum(gains(trial.state.tower.rounds, table.game.blocks, table.game.rewards)), self.simulation.standing()


def main(towers, seed):
    cv2.setNumThreads(1)
    bench, right, offsets = Bench(), 0, []
    for number in range(seed, seed + towers):
        algorithm, robot_type, human = draw_tower(number)
        table = load_table(shipped("policies", f"tower-{algorithm}.json"))
        try:
            reward, standing = bench.build(number, table, robot_type, human)
        except OpaqueError as error:
            print(f"seed {number}, {algorithm} {robot_type} {human}: {error}", flush=True)
            bench = Bench()
            continue
        right += is_right(reward, tuple(block.name for block in standing), algorithm, robot_type, human)
        offsets += [block.offset for block in standing[1::2]]
        print(f"seed {number}: {right} right", flush=True)
    print(f"Standing and scored correctly: {right} of {towers}")
    print(f"Robot's block from the tower's position: at most {1000 * max(offsets):.2f} mm")
    print(f"Robot's turn: at most {max(bench.turns):.2f} s of simulated time")
    print(f"Perception: {1000 * sum(bench.looks) / len(bench.looks):.1f} ms of CPU time a frame")
    bench.simulation.world.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--towers", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
