"""Builds the towers of towers.py in one process, with no ROS.

The physics, pixels, trial logic and arm are the same. Time passes only when the simulation is
stepped, so the result does not depend on the machine's load.

    python -m benchmarks.towers_lockstep --towers 100 --restock-error 8 20
"""

import argparse
import statistics
import time
from dataclasses import replace

import cv2

from benchmarks.towers import add_tower_arguments, draw_tower, is_right
from opaque_ros.arm.centring import HeldBlockMonitor
from opaque_ros.arm.control.topic_arm import TopicArm
from opaque_ros.arm.pick_and_place import do_job
from opaque_ros.errors import OpaqueError
from opaque_ros.io.resources import shipped_path
from opaque_ros.perception.watcher import TowerWatcher
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.sim.calibration import calibrate_simulation
from opaque_ros.sim.mujoco.world import MujocoWorld
from opaque_ros.sim.restocking import Restocking
from opaque_ros.sim.simulation import Simulation
from opaque_ros.solver import load_table
from opaque_ros.trial.machine import Trial
from opaque_ros.trial.score import gains
from opaque_ros.trial.state import Phase
from tests.support.stepped_hardware import SteppedHardware

TOWER_TIMEOUT = 120.0
"""Simulated seconds."""


class LockstepRig:
    """It adds simulated seconds to `job_times`, and seconds of CPU time to `frame_times`."""

    def __init__(self, rig, calibration, restocking, job_times, frame_times):
        self.rig, self.job_times, self.frame_times = rig, job_times, frame_times
        self.simulation = Simulation(rig, MujocoWorld, restocking)
        self.hardware = SteppedHardware(self.simulation)
        self.hardware.on_step = self.read_camera
        self.arm = TopicArm(rig, self.hardware)
        self.watcher = TowerWatcher(calibration)
        self.held = HeldBlockMonitor(rig.limits, self.hardware.read, lambda: self.hardware.time)
        self.trial, self.deadline = None, 0.0

    def read_camera(self):
        frame = self.simulation.frame()
        if frame is None:
            return
        image, stamp = frame
        image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
        began = time.thread_time()
        sight = self.watcher.see(image, stamp)
        self.frame_times.append(time.thread_time() - began)
        self.trial.see(sight)
        self.held.see(replace(sight, taken=sight.stamp))
        if self.trial.state.pause or stamp > self.deadline:
            raise OpaqueError(f"{self.trial.state.pause or 'stuck'}, at {sight}")

    def build(self, seed, table, robot_type, person_blocks):
        """Play one tower, and return its reward."""
        self.simulation.reset(seed)
        self.deadline = self.hardware.time + TOWER_TIMEOUT
        self.trial = trial = Trial(lambda events: None, max_lean=self.rig.limits.lean)
        trial.start(table, robot_type)
        stacked = 0
        while trial.state.playing:
            if job := trial.state.job:
                began = self.hardware.time
                do_job(self.arm, self.rig, job, look=self.held.look)
                self.job_times.append(self.hardware.time - began)
                trial.arm_finished(trial.state.jobs)
            elif trial.state.phase is Phase.PERSON and stacked == trial.state.episode.current_round:
                self.simulation.person.stack(person_blocks[stacked])
                stacked += 1
            self.hardware.read()
        return sum(gains(trial.state.episode.rounds, table.game.blocks, table.game.rewards))


def summary(values, unit):
    if not values:
        return "none"
    return f"median {statistics.median(values):.2f}{unit}, at most {max(values):.2f}{unit}"


def main(towers, seed, rig, restock_error):
    cv2.setNumThreads(1)
    rig = load_rig(rig)
    restocking = Restocking(*restock_error) if restock_error else Restocking.usual(rig)
    calibration = calibrate_simulation(rig)
    right = fallen = 0
    robot_blocks, job_times, frame_times = [], [], []
    bench = LockstepRig(rig, calibration, restocking, job_times, frame_times)
    for tower_seed in range(seed, seed + towers):
        algorithm, robot_type, person_blocks = draw_tower(tower_seed)
        table = load_table(shipped_path("policies", f"tower-{algorithm}.json"))
        try:
            reward = bench.build(tower_seed, table, robot_type, person_blocks)
        except OpaqueError as error:
            print(
                f"seed {tower_seed}, {algorithm} {robot_type} {person_blocks}: {error}", flush=True
            )
            fallen += len(bench.simulation.standing()) < 2 * len(bench.trial.state.episode.rounds)
            bench.simulation.world.close()
            bench = LockstepRig(rig, calibration, restocking, job_times, frame_times)
            continue
        standing = bench.hardware.standing_names()
        right += is_right(reward, standing, algorithm, robot_type, person_blocks)
        fallen += len(standing) < 2 * len(person_blocks)
        robot_blocks += bench.simulation.standing()[1::2]
        print(f"seed {tower_seed}: {right} right", flush=True)
    bench.simulation.world.close()

    offsets = [1000 * block.offset for block in robot_blocks]
    yaws = [abs(block.pose.yaw - rig.tower.yaw) for block in robot_blocks]
    print(f"Standing and scored correctly, with no help: {right} of {towers}; fallen: {fallen}")
    print(f"Robot's block from the tower's position: {summary(offsets, ' mm')}")
    print(f"Robot's block from square: {summary(yaws, '°')}")
    print(f"Robot's turn, in simulated time: {summary(job_times, ' s')}")
    print(f"Perception: {1000 * statistics.mean(frame_times):.1f} ms of CPU time a frame")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_tower_arguments(parser)
    main(**vars(parser.parse_args()))
