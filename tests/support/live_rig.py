"""A running simulated rig for system tests: it injects faults and records the arm's motion.

Under `live_rig`, the nodes' watchdogs run on a clock that only the test advances. A busy machine
therefore pauses no trial.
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
from opaque_ros.nodes.clients.episodes import episode_result, rounds_scored, start_episode
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.clocks import time_message, to_seconds
from opaque_ros.nodes.common.messages import SimulatedFault
from opaque_ros.nodes.common.polling import PolledSubscription, best_effort
from opaque_ros.nodes.common.trajectories import read_trajectory
from opaque_ros.nodes.control.controller_link import ARM_MOTION, TRIAL_MOTION
from opaque_ros.nodes.sim.ros2_control_config import STATE_TOPIC
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.study.store.event_log import read_events
from opaque_ros.trial.events import ArmHesitated
from opaque_ros.trial.state import Phase
from tests.support.stop_measures import measure_stop

STORE = "events.sqlite"
WATCHDOG_CLOCK = "watchdogs"
WATCHDOG_STEP = 0.1  # s
TIMEOUT = 30  # s, for a service, a page or a process.
AT_SPEED = 0.3
"""Radians a second of the fastest joint from which the arm is moving, at the rig's tool speed."""
AT_REST = 0.005  # rad/s


def table_path(algorithm):
    return shipped_path("policies", f"tower-{algorithm}.json")


def scheduling_policies(pid):
    """The scheduling policies of a process's threads."""
    policies = set()
    for thread in psutil.Process(pid).threads():
        with suppress(ProcessLookupError):
            policies.add(os.sched_getscheduler(thread.id))
    return policies


def is_frozen(process):
    return psutil.Process(process.pid).status() == psutil.STATUS_STOPPED


class LiveRig:
    """Drives and observes a rig.

    Args:
        max_tool_speed: the arm node's parameter of that name, if it has been slowed.

    Attributes:
        time, angles, speed: the latest joint state's timestamp, positions and fastest joint speed.
        readings: the joint states since `start_recording`, as (stamp, positions, velocities).
        set_points: the same of real controllers' set-points, after `record_set_points`.
        stops: the brakes and holds since `start_recording`.
        braking: whether the last trajectory that was given to the controller was one of those.
    """

    def __init__(
        self, client, processes, rig="simulation", joints=STATE_TOPIC, max_tool_speed=None
    ):
        self.client, self.processes = client, processes
        self.rig = load_rig(rig)
        self.time, self.speed, self.angles = 0.0, 0.0, np.zeros(len(self.rig.arm.joints))
        self.readings, self.set_points, self.stops = [], [], []
        self.braking = False
        self._tool_speed = max_tool_speed or self.rig.limits.tool_speed
        self._at_speed = AT_SPEED * self._tool_speed / self.rig.limits.tool_speed
        self._watchdog_time = 0.0
        node = client.node
        self._watchdog_clock = node.create_publisher(Clock, WATCHDOG_CLOCK, 1)
        self._heartbeats = PolledSubscription(
            node, DiagnosticArray, messages.DIAGNOSTICS, best_effort(50)
        )
        self._sights = PolledSubscription(node, String, messages.SIGHT.name, best_effort(1))
        node.create_subscription(JointState, joints, self.on_joint_state, 1000)
        for topic in (ARM_MOTION, TRIAL_MOTION):
            node.create_subscription(JointTrajectory, topic, self._on_motion, 10)

    # Observing

    def on_joint_state(self, state):
        order = [state.name.index(joint) for joint in self.rig.arm.joints]
        velocities = np.array(state.velocity)[order]
        self.time = to_seconds(state.header.stamp)
        self.angles = np.array(state.position)[order]
        self.speed = np.abs(velocities).max()
        self.readings.append((self.time, self.angles, velocities))

    def _on_motion(self, message):
        trajectory = read_trajectory(message)
        self.braking = is_stop(trajectory)
        if self.braking:
            self.stops.append(trajectory)

    def record_set_points(self):
        """Judge stops by real controllers' set-points, since a starved simulator lags behind."""
        from control_msgs.msg import JointTrajectoryControllerState

        elapsed = last_stamp = last_progress = 0.0

        def on_state(state):
            nonlocal elapsed, last_stamp, last_progress
            stamp = to_seconds(state.header.stamp)
            progress = to_seconds(state.reference.time_from_start)
            by_stamp, by_trajectory = stamp - last_stamp, progress - last_progress
            last_stamp, last_progress = stamp, progress
            # An interrupted cycle is stamped late, so a trajectory's own time is preferred.
            same_trajectory = by_trajectory > 0 and abs(by_trajectory - by_stamp) < 0.02
            elapsed += by_trajectory if same_trajectory else by_stamp
            self.set_points.append((elapsed, state.reference.positions, state.reference.velocities))

        topic = self.rig.arm.controllers.state
        self.client.node.create_subscription(JointTrajectoryControllerState, topic, on_state, 1000)

    def start_recording(self):
        self.readings, self.stops = self.readings[-1:], []
        del self.set_points[:-1]

    @property
    def store(self):
        return self.processes.log_folder / STORE

    def stored_hesitations(self):
        events = [stored.event for stored in read_events(self.store)]
        return [event for event in events if isinstance(event, ArmHesitated)]

    def screen(self):
        """The data of the display's page."""
        url = self.client.display_url + "state"
        with closing(urllib.request.urlopen(url, timeout=TIMEOUT)) as response:
            return json.load(response)

    # Time

    def wait_simulated(self, seconds):
        end = self.time + seconds
        self.client.wait("simulated time to pass", lambda: self.time >= end)

    def advance_watchdogs_until(self, what, done, camera=True):
        """Step the watchdogs' clock until `done()`, each time that every live node has been heard.

        Pass `camera=False` when the camera is expected to be silent.
        """
        live = {
            role
            for role, process in self.processes.running.items()
            if role not in ROS2_CONTROL_NODES and process.poll() is None and not is_frozen(process)
        }
        if camera and {"simulator", "perception"} <= live:
            live.add("camera")
        for _ in range(round(TIMEOUT / WATCHDOG_STEP)):
            self._wait_to_hear(live, unless=done)
            if done():
                return
            self._watchdog_time += WATCHDOG_STEP
            self._watchdog_clock.publish(Clock(clock=time_message(self._watchdog_time)))
        raise AssertionError(f"the watchdogs ran for {TIMEOUT} s without {what}")

    def advance_watchdogs(self, seconds):
        end = self._watchdog_time + seconds - 1e-9
        self.advance_watchdogs_until("time passing", lambda: self._watchdog_time >= end)

    def _wait_to_hear(self, roles, unless):
        self._take_senders()
        missing = set(roles)

        def all_heard():
            missing.difference_update(self._take_senders())
            return not missing

        self.client.wait(f"a message from {sorted(roles)}", lambda: unless() or all_heard())

    def _take_senders(self):
        heartbeats = [heartbeat for heartbeat, _ in self._heartbeats.take()]
        roles = {heartbeat.status[0].name.removeprefix("opaque/") for heartbeat in heartbeats}
        return roles | {"camera"} if self._sights.take() else roles

    # Playing

    def new_tower(self, algorithm="opaque", robot_type="capable"):
        """Start a tower on a cleared table, and wait for the person's turn."""
        client = self.client
        client.request(messages.AbandonGame)
        client.request(messages.ClearTable)
        start_episode(client, table_path(algorithm), robot_type)
        self.resume()
        client.wait("the person's turn", lambda: client.trial.phase is Phase.PERSON)

    def set_arm_moving(self, block="blue"):
        self.client.request(messages.PersonStacks, (block,))
        self.client.wait("the arm to move", lambda: self.speed > self._at_speed)
        self.start_recording()

    @contextmanager
    def in_mid_motion(self):
        """Hold simulated time with the arm at speed, so that the machine's load decides nothing."""
        for _ in range(20):
            self.client.wait("the arm to move", lambda: self.speed > self._at_speed)
            self.inject(SimulatedFault.CLOCK_OFF)
            self.client.spin_for(1.1)  # The nodes find that the clock no longer runs fast.
            # On a busy machine the arm may have hesitated meanwhile.
            if self.speed > self._at_speed * 2 / 3 and not self.braking:
                break
            self.inject(SimulatedFault.CLOCK_ON)
            self.wait_simulated(0.1)
        else:
            raise AssertionError("the arm was never caught at speed")
        self.start_recording()
        try:
            yield
        finally:
            self.inject(SimulatedFault.CLOCK_ON)

    def stop(self):
        """Call the `stop` service, and return its success and its message."""
        return self.client.trigger("stop", TIMEOUT)

    def resume(self, timeout=60):
        def resumed():
            accepted, _ = self.client.trigger("resume", TIMEOUT)
            self.client.spin_for(0.05)  # Do not flood the trial node.
            return accepted and not self.client.trial.pause

        self.client.wait("resume", resumed, timeout)

    def finish_round(self, count=1):
        client = self.client
        client.wait(
            "the round to be scored",
            lambda: rounds_scored(client) == count or client.trial.pause,
            timeout=120,
        )
        assert client.trial.pause is None, client.trial.pause
        return episode_result(client)

    # Faults

    def inject(self, *faults):
        for fault in faults:
            self.client.request(messages.CauseMishap, fault)

    def end_node(self, role, signal_number=signal.SIGKILL):
        """Send a node a signal that ends it, and return its exit code."""
        process = self.processes.running[role]
        process.send_signal(signal_number)
        return process.wait(TIMEOUT)

    def freeze(self, role):
        process = self.processes.running[role]
        process.send_signal(signal.SIGSTOP)
        self.client.wait(f"the {role} node to freeze", lambda: is_frozen(process))

    def thaw(self, role):
        self.processes.running[role].send_signal(signal.SIGCONT)

    # Outcomes

    def wait_for_brake(self):
        self.client.wait("a brake", lambda: self.stops)

    def wait_for_rest(self):
        self.client.wait("the arm to rest", lambda: self.speed < AT_REST)

    def pause_cause(self):
        """Wait for a pause to reach the display, and return its cause."""
        client = self.client
        client.wait("a pause", lambda: client.trial.pause and self.screen()["trial"]["pause"])
        assert self.screen()["trial"]["pause"]["detail"]
        return client.trial.pause.cause

    def watchdog_pause_cause(self, camera=True):
        """The same for a pause that takes a timeout."""
        self.advance_watchdogs_until("a pause", lambda: self.client.trial.pause, camera)
        return self.pause_cause()

    def resume_refusal(self, problem):
        """Wait until heartbeats report `problem`, and return the message that refuses a resume."""
        reports = []

        def on_heartbeat(heartbeat):
            reports.extend(status for status in heartbeat.status if problem in status.message)

        node = self.client.node
        listener = node.create_subscription(DiagnosticArray, messages.DIAGNOSTICS, on_heartbeat, 10)
        self.client.wait(f"a heartbeat with {problem!r}", lambda: len(reports) > 3)
        node.destroy_subscription(listener)
        accepted, message = self.client.trigger("resume", TIMEOUT)
        assert not accepted
        return message

    def assert_still(self):
        """The arm comes to rest without a jump, and stays there. Returns the recorded motion."""
        self.wait_simulated(0.1)
        self.wait_for_rest()
        resting_angles = self.angles
        self.wait_simulated(1.0)
        assert np.abs(self.angles - resting_angles).max() < 1e-3
        stop = measure_stop(self.rig.arm, self.set_points or self.readings)
        assert stop.top_speed < 1.2 * self.rig.limits.tool_speed, stop
        assert stop.backwards < 0.01, stop
        return stop

    def assert_stopped_smoothly(self):
        """For a stop that was given `in_mid_motion`."""
        stop = self.assert_still()
        assert stop.travel < 0.1, stop
        assert stop.backwards < 3e-4, stop
        assert stop.hardest <= 1, stop

    def assert_round_completes_after_resume(self):
        assert self.client.score.gains == ()
        self.resume()
        tower = self.finish_round()
        assert (tower.standing, tower.gains) == (("blue", "red"), (-4,))


@contextmanager
def live_rig(folder, speed, simulator=None, arm=None, rig="simulation"):
    """Start a simulated rig whose watchdogs the test advances."""
    simulator = {"speed": speed, **(simulator or {})}
    nodes = simulated_nodes(rig, folder / STORE, simulator, arm or {}, {"port": 0})
    for role in nodes.keys() - ROS2_CONTROL_NODES.keys():
        nodes[role] = {**nodes[role], "watchdog_clock": WATCHDOG_CLOCK}
    with local_rig(nodes, folder) as (client, processes):
        live = LiveRig(client, processes, rig, max_tool_speed=nodes["arm"].get("max_tool_speed"))
        if "controller_manager" in nodes:
            live.record_set_points()
        yield live
