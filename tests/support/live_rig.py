"""A running rig, with ways to watch its joints and its page's data, and to drive its watchdogs.

The nodes time every silence by a clock that only `LiveRig.lapse` advances, so a busy machine pauses
no trial.
"""

import json
import os
import signal
import urllib.request
from contextlib import closing, contextmanager, suppress

import numpy as np
import psutil
from diagnostic_msgs.msg import DiagnosticArray
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory

from opaque_ros.arm.control.braking import is_stop
from opaque_ros.io.resources import shipped_path
from opaque_ros.nodes.bringup.local import local_rig
from opaque_ros.nodes.bringup.node_sets import ROS2_CONTROL_NODES, simulated_nodes
from opaque_ros.nodes.clients.towers import played_tower, rounds_scored, start_tower
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.conversions import read_trajectory, time_message, to_seconds
from opaque_ros.nodes.common.messages import CauseMishap, SimulatedFault
from opaque_ros.nodes.common.polling import PolledSubscription
from opaque_ros.nodes.control.controller_link import ARM_MOTION, TRIAL_MOTION
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.trial.events import ArmHesitated
from opaque_ros.trial.state import Phase
from tests.support.stop_measures import measure_stop

WATCHDOGS = "watchdogs"


def table_path(algorithm):
    return shipped_path("policies", f"tower-{algorithm}.json")


def policies(pid):
    """The scheduling policies of a process's threads."""
    found = set()
    for thread in psutil.Process(pid).threads():
        with suppress(ProcessLookupError):
            found.add(os.sched_getscheduler(thread.id))
    return found


class LiveRig:
    """`readings` are the joints' `(stamp, positions, velocities)`, and `stops` the brakes and
    holds, since `mark`.
    """

    def __init__(self, client, processes, joints="joint_states"):
        self.client, self.processes = client, processes
        self.rig = load_rig("simulation")
        self.time, self.speed, self.angles = 0.0, 0.0, np.zeros(7)
        self.readings, self.stops, self._braked = [], [], False
        self.set_points = []
        self._heard, self._watchdog_time = set(), 0.0
        node = client.node
        self._watchdogs = node.create_publisher(Clock, WATCHDOGS, 1)
        node.create_subscription(JointState, joints, self._hear, 1000)
        self._beats = PolledSubscription(node, DiagnosticArray, "diagnostics", 50)
        self._sights = PolledSubscription(node, String, messages.SIGHT.name)
        for topic in (ARM_MOTION, TRIAL_MOTION):
            node.create_subscription(JointTrajectory, topic, self._hear_motion, 10)

    def _hear(self, state):
        order = [state.name.index(joint) for joint in self.rig.arm.joints]
        self.time, self.angles = to_seconds(state.header.stamp), np.array(state.position)[order]
        self.readings.append((self.time, self.angles, np.array(state.velocity)[order]))
        self.speed = np.abs(self.readings[-1][2]).max()

    def judge_by_set_points(self):
        """Real controllers keep real time.

        A starved simulator cannot, which would look like a fault of theirs.
        """
        from control_msgs.msg import JointTrajectoryControllerState

        played = stamp = progress = 0.0

        def hear(state):
            """A cycle that was interrupted is stamped late, so within one trajectory its own time
            is used.
            """
            nonlocal played, stamp, progress
            by_stamp = to_seconds(state.header.stamp) - stamp
            by_trajectory = to_seconds(state.reference.time_from_start) - progress
            stamp, progress = stamp + by_stamp, progress + by_trajectory
            played += (
                by_trajectory
                if by_trajectory > 0 and abs(by_trajectory - by_stamp) < 0.02
                else by_stamp
            )
            self.set_points.append((played, state.reference.positions, state.reference.velocities))

        topic = f"{self.rig.arm.controllers.arm}/controller_state"
        self.client.node.create_subscription(JointTrajectoryControllerState, topic, hear, 1000)

    def _have_heard(self, awaited):
        self._heard.update(
            beat.status[0].name.removeprefix("opaque/") for beat, _ in self._beats.take()
        )
        self._heard.update("camera" for _ in self._sights.take())
        return self._heard >= set(awaited)

    def _hear_motion(self, message):
        self._braked = is_stop(motion := read_trajectory(message))
        if self._braked:
            self.stops.append(motion)

    def mark(self):
        self.readings, self.stops = self.readings[-1:], []
        del self.set_points[:-1]

    def pass_time(self, simulated):
        until = self.time + simulated
        self.client.wait("simulated time to pass", lambda: self.time >= until)

    def lapse(self, what, done, camera=True):
        """Advance the watchdogs until `done()`, each time that every running node has been heard
        again.
        """
        running = [
            role
            for role, process in self.processes.running.items()
            if role not in ROS2_CONTROL_NODES
            and process.poll() is None
            and psutil.Process(process.pid).status() != "stopped"
        ]
        awaited = running + ["camera"] * (camera and {"simulator", "perception"} <= set(running))
        for _ in range(300):
            self._have_heard([])
            self._heard.clear()
            self.client.wait(f"a word from {awaited}", lambda: done() or self._have_heard(awaited))
            if done():
                return
            self._watchdog_time += 0.1
            self._watchdogs.publish(Clock(clock=time_message(self._watchdog_time)))
        raise AssertionError(f"the watchdogs ran for 30 s without {what}")

    def lapse_by(self, seconds):
        end = self._watchdog_time + seconds - 1e-9
        self.lapse("time passing", lambda: self._watchdog_time >= end)

    def hesitations(self):
        """Those in the store."""
        with closing(EventLog(self.processes._logs / "events.sqlite", create=False)) as log:
            return [record.event for record in log.read() if isinstance(record.event, ArmHesitated)]

    def screen(self):
        with urllib.request.urlopen(self.client.address + "state") as answer:
            return json.load(answer)

    def cause(self, *mishaps):
        for mishap in mishaps:
            self.client.request(CauseMishap, mishap)

    def begin(self, algorithm="opaque", robot_type="capable"):
        client = self.client
        client.request(messages.AbandonTower)
        client.request(messages.ClearTable)
        start_tower(client, table_path(algorithm), robot_type)
        self.resume()
        client.wait("the person's turn", lambda: client.trial.phase is Phase.PERSON)

    def set_arm_moving(self, block="blue"):
        self.client.request(messages.PersonStacks, (block,))
        self.client.wait("the arm to move", lambda: self.speed > 0.3)
        self.mark()

    @contextmanager
    def in_mid_motion(self):
        """Simulated time stands still within, with the arm at speed, so that what follows does not
        hang on the load.
        """
        while True:
            self.client.wait("the arm to move", lambda: self.speed > 0.3)
            self.cause(SimulatedFault.CLOCK_OFF)
            self.client.within(
                1.1, lambda: False
            )  # The nodes find that the clock no longer runs fast.
            if (
                self.speed > 0.2 and not self._braked
            ):  # On a busy machine the arm may have hesitated meanwhile.
                break
            self.cause(SimulatedFault.CLOCK_ON)
            self.pass_time(0.1)
        self.mark()
        try:
            yield
        finally:
            self.cause(SimulatedFault.CLOCK_ON)

    def await_brake(self):
        self.client.wait("a brake", lambda: self.stops)

    def send_signal(self, role, number=signal.SIGKILL):
        process = self.processes.running[role]
        process.send_signal(number)
        if number is signal.SIGSTOP:
            os.waitpid(process.pid, os.WUNTRACED)
        return None if number in (signal.SIGSTOP, signal.SIGCONT) else process.wait(20)

    def paused(self):
        """Waits for a pause to reach the page, and returns its cause."""
        self.client.wait(
            "a pause", lambda: self.client.trial.pause and self.screen()["trial"]["pause"]
        )
        assert self.screen()["trial"]["pause"]["detail"]
        return self.client.trial.pause.cause

    def paused_by_watchdog(self, camera=True):
        self.lapse("a pause", lambda: self.client.trial.pause, camera)
        return self.paused()

    def assert_still(self):
        """From `mark` on the arm has made no jump, and it comes to rest and stays there.

        Returns how it moved.
        """
        self.pass_time(0.1)
        self.client.wait("the arm to rest", lambda: self.speed < 0.005)
        held = self.angles
        self.pass_time(1.0)
        assert np.abs(self.angles - held).max() < 1e-3
        stop = measure_stop(self.rig.arm, self.set_points or self.readings)
        assert stop.top_speed < 1.2 * self.rig.limits.tool_speed, stop
        assert stop.backwards < 0.01, stop
        return stop

    def assert_stopped_smoothly(self):
        """For a stop that was given `in_mid_motion`."""
        stop = self.assert_still()
        assert (stop.travel < 0.1, stop.backwards < 3e-4, stop.hardest <= 1) == (
            True,
            True,
            True,
        ), stop

    def resume(self):
        self.client.wait(
            "resume", lambda: self.client.trigger("resume", 30)[0] and not self.client.trial.pause
        )

    def refusal(self, words):
        """Waits until the nodes' heartbeats tell of a trouble with these words, and checks that
        Resume is refused.
        """
        told = []
        listener = self.client.node.create_subscription(
            DiagnosticArray,
            "diagnostics",
            lambda beat: told.extend(s for s in beat.status if words in s.message),
            10,
        )
        self.client.wait(f"a heartbeat with {words!r}", lambda: len(told) > 3)
        self.client.node.destroy_subscription(listener)
        accepted, answer = self.client.trigger("resume", 30)
        assert not accepted
        return answer

    def finish_round(self, count=1):
        client = self.client
        client.wait(
            "the round to be scored",
            lambda: rounds_scored(client) == count or client.trial.pause,
            120,
        )
        assert client.trial.pause is None, client.trial.pause
        return played_tower(client)

    def assert_one_round_follows(self):
        assert self.client.score.gains == ()
        self.resume()
        tower = self.finish_round()
        assert (tower.standing, tower.gains) == (("blue", "red"), (-4,))


@contextmanager
def live_rig(folder, speed, simulator=None, arm=None, rig="simulation"):
    nodes = simulated_nodes(
        rig, folder / "events.sqlite", {"speed": speed, **(simulator or {})}, arm or {}, {"port": 0}
    )
    driven = {
        role: given if role in ROS2_CONTROL_NODES else {**given, "watchdog_clock": WATCHDOGS}
        for role, given in nodes.items()
    }
    with local_rig(driven, folder) as (client, processes):
        live = LiveRig(client, processes, joints="simulator/joint_states")
        if "controller_manager" in nodes:
            live.judge_by_set_points()
        yield live
