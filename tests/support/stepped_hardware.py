"""A simulation as an arm's `Hardware`, in one process.

Each reading advances it by one tick, so no result depends on the machine's load.
"""

from opaque_ros.arm.control.braking import Brake
from opaque_ros.arm.control.controller_state import ControllerReport
from opaque_ros.sim.simulation import TICK

PERSON_TIMEOUT = 30.0
"""Simulated seconds."""


class SteppedLink:
    """A `ControllerLink` to a controller in this process, with no other process to brake it."""

    latency = 0.015
    pace = 1.0

    def __init__(self, send):
        self.send = send
        self.reports = []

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
    """`on_step` is called after every tick, and `sent` keeps every trajectory."""

    def __init__(self, simulation):
        self.simulation = simulation
        self.sent = []
        self.on_step = lambda: None
        self._link = SteppedLink(self._deliver)
        self._brake = Brake(simulation.scene.rig.arm, self._link, lambda: self.time)

    @property
    def time(self):
        return self.simulation.world.time

    def read(self):
        self.simulation.step()
        reading = self.peek()
        report = ControllerReport(
            stamp=reading.stamp,
            reference=reading.reference,
            measured=reading.positions,
            velocities=reading.velocities,
            output=reading.reference,
            made=reading.stamp,
        )
        self._link.reports.append(report)
        self._brake.watch()
        self.on_step()
        return reading

    def peek(self):
        """The present reading, without advancing."""
        return self.simulation.reading()

    def send(self, trajectory):
        if trajectory.joints == self.simulation.arm.joints:
            self._brake.expect(trajectory)
        self._deliver(trajectory)

    def brake(self):
        self._brake.apply()

    def run(self, seconds):
        for _ in range(round(seconds / TICK)):
            self.read()

    def call_later(self, seconds, action):
        """Call `action` once, after this much simulated time. It replaces `on_step`."""
        moment = self.time + seconds

        def when_due():
            if self.time >= moment:
                self.on_step = lambda: None
                action()

        self.on_step = when_due

    def person_stacks(self, *names):
        self.simulation.person.stack(*names)
        deadline = self.time + PERSON_TIMEOUT
        while self.simulation.person.busy:
            assert self.time < deadline, "the simulated person did not finish"
            self.read()

    def standing_names(self):
        return tuple(block.name for block in self.simulation.standing())

    def _deliver(self, trajectory):
        self.sent.append(trajectory)
        self.simulation.follow(trajectory)
