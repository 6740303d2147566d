"""A simulated bench that plays games in a plane in one process, with no ROS.

The physics, pixels, trial and arm are the real ones. Time passes only when the simulation is
stepped, so no result depends on the machine's load.
"""

from contextlib import suppress
from pathlib import Path

import cv2

from opaque_ros.arm.control.topic_arm import TopicArm
from opaque_ros.arm.errors import Stopped
from opaque_ros.arm.steering import steer
from opaque_ros.perception.calibration.file import load_calibration
from opaque_ros.perception.watcher import TowerWatcher
from opaque_ros.sim.mujoco.world import MujocoWorld
from opaque_ros.sim.simulation import Simulation
from opaque_ros.trial.machine import Trial
from opaque_ros.trial.state import Phase
from tests.support.stepped_hardware import SteppedHardware

TURN_TIMEOUT = 30.0
"""Simulated seconds."""


class SteeredBench:
    def __init__(self, rig):
        self.rig, self.log = rig, []
        self.simulation = Simulation(rig, MujocoWorld)
        self.hardware = SteppedHardware(self.simulation)
        self.hardware.on_step = self._read_camera
        self.arm = TopicArm(rig, self.hardware)
        self.trial = Trial(self.log.extend)
        self.trial.on_pause = self.arm.stop
        self._watcher = TowerWatcher(load_calibration(Path(rig.calibration)))

    def start(self, table, robot_type):
        self.trial.start(table, robot_type, home_first=True)
        self.simulation.mark_goals(table.game.plane)
        self.settle()

    def move(self, move):
        self.trial.steer(move)
        self.settle()

    def settle(self):
        """Run until the person is to move, the game has ended, or the trial has paused."""
        trial, deadline = self.trial, self.hardware.time + TURN_TIMEOUT
        while trial.state.phase not in (Phase.PERSON, Phase.FINISHED) and not trial.state.pause:
            assert self.hardware.time < deadline, f"stuck in {trial.state.phase}, at {self.sight}"
            if job := trial.state.job:
                self.arm.rearm()
                with suppress(Stopped):
                    steer(self.arm, self.rig, job)
                trial.arm_finished(trial.state.jobs)
            else:
                self.hardware.read()

    def close(self):
        self.simulation.world.close()

    def _read_camera(self):
        if frame := self.simulation.frame():
            image, stamp = frame
            self.sight = self._watcher.see(cv2.cvtColor(image, cv2.COLOR_RGB2BGR), stamp)
            self.trial.see(self.sight)
