"""The simulation as the embedded arm's hardware, in one process: each reading steps it."""

from opaque_ros.arm.interface import Joints
from opaque_ros.arm.trajectory import Trajectory


class SteppedHardware:
    def __init__(self, simulation):
        self.simulation = simulation
        self.sent = []
        self.on_step = lambda: None

    def read(self):
        self.simulation.step()
        self.on_step()
        return self.peek()

    def peek(self):
        positions, velocities = self.simulation.world.joints()
        count = len(self.simulation.arm.joints)
        return Joints(
            self.simulation.world.time, positions[:count], velocities[:count], positions[count], velocities[count]
        )

    def send(self, trajectory):
        self.sent.append(trajectory)
        arm = self.simulation.arm
        controller = arm if trajectory.joints == arm.joints else self.simulation.fingers
        controller.follow(trajectory, self.simulation.world.time)

    def brake(self):
        joints = self.peek()
        self.send(Trajectory.braking(self.simulation.arm.joints, joints.positions, joints.velocities))

    def run(self, seconds):
        for _ in range(round(seconds * 100)):
            self.read()

    def person_stacks(self, *names):
        self.simulation.person.stack(*names)
        while self.simulation.person.busy:
            self.read()
