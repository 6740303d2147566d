"""The simulation as the embedded arm's hardware, in one process: each reading steps it."""

from opaque_ros.arm.control.braking import Brake
from opaque_ros.arm.control.controller_state import ControllerReport
from opaque_ros.arm.control.hardware import JointReading


class SteppedLink:
    """A `ControllerLink` to a controller in this process, with no other process to brake it."""

    latency, pace = 0.015, 1.0

    def __init__(self, send):
        self.send, self.reports = send, []

    def take_reports(self):
        taken, self.reports = self.reports, []
        return taken

    def take_announcements(self):
        return []

    def announce(self, trajectory):
        pass

    def cancel_goals(self):
        pass


class SteppedHardware:
    def __init__(self, simulation):
        self.simulation = simulation
        self.sent, self._link = [], SteppedLink(self._deliver)
        self._brake = Brake(simulation.scene.rig.arm, self._link, lambda: simulation.world.time)
        self.on_step = lambda: None

    def read(self):
        self.simulation.step()
        joints = self.peek()
        now, reference = joints.stamp, joints.reference
        self._link.reports.append(
            ControllerReport(
                now, reference, joints.positions, joints.velocities, reference, made=now
            )
        )
        self._brake.watch()
        self.on_step()
        return joints

    def peek(self):
        positions, velocities = self.simulation.world.joints()
        count = len(self.simulation.arm.joints)
        now = self.simulation.world.time
        reference = self.simulation.arm.set_point(now)[0]
        return JointReading(
            now,
            positions[:count],
            velocities[:count],
            positions[count],
            velocities[count],
            reference,
        )

    def send(self, trajectory):
        if trajectory.joints == self.simulation.arm.joints:
            self._brake.expect(trajectory)
        self._deliver(trajectory)

    def brake(self):
        self._brake.apply()

    def _deliver(self, trajectory):
        self.sent.append(trajectory)
        arm = self.simulation.arm
        controller = arm if trajectory.joints == arm.joints else self.simulation.fingers
        controller.follow(trajectory, self.simulation.world.time)

    def run(self, seconds):
        for _ in range(round(seconds * 100)):
            self.read()

    def person_stacks(self, *names):
        self.simulation.person.stack(*names)
        while self.simulation.person.busy:
            self.read()
