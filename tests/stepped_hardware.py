"""The simulation as the embedded arm's hardware, in one process: each reading steps it."""

import numpy as np

from opaque_ros.arm._stopping import Report, smooth_stop
from opaque_ros.arm.interface import Joints
from opaque_ros.arm.trajectory import Trajectory


class SteppedHardware:
    def __init__(self, simulation):
        self.simulation = simulation
        self.sent, self.reports, self.motion = [], [], None
        self.on_step = lambda: None

    def read(self):
        self.simulation.step()
        joints = self.peek()
        self.reports = [*self.reports[-1:], Report(joints.stamp, joints.reference, joints.positions, joints.reference)]
        self.on_step()
        return joints

    def peek(self):
        positions, velocities = self.simulation.world.joints()
        count = len(self.simulation.arm.joints)
        now = self.simulation.world.time
        reference = self.simulation.arm.set_point(now)[0]
        return Joints(now, positions[:count], velocities[:count], positions[count], velocities[count], reference)

    def send(self, trajectory):
        self.sent.append(trajectory)
        arm = self.simulation.arm
        controller = arm if trajectory.joints == arm.joints else self.simulation.fingers
        self.motion = trajectory if controller is arm else self.motion
        controller.follow(trajectory, self.simulation.world.time)

    def brake(self):
        arm = self.simulation.scene.rig.arm
        brake = self.motion and smooth_stop(arm, self.motion, *self.reports, lead=0.015)
        self.send(brake or Trajectory.holding(arm.joints, np.array(arm.posture)))

    def run(self, seconds):
        for _ in range(round(seconds * 100)):
            self.read()

    def person_stacks(self, *names):
        self.simulation.person.stack(*names)
        while self.simulation.person.busy:
            self.read()
