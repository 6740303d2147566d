"""Stops the running arm at seeded moments, in real time, and measures the joints' true motion.

Under real controllers it also measures the set-point that they command.

    python -m benchmarks.stops
    python -m benchmarks.stops --controllers ros2_control --rate 500 --planner moveit
    python -m benchmarks.stops --busy
    python -m benchmarks.stops --busy --record
    python -m benchmarks.stops --freeze --stops 20
    python -m benchmarks.stops --rig so101

As root, `setpriv --bounding-set -sys_nice python -m benchmarks.stops` refuses real-time priority.
"""

import argparse
import itertools
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import deque
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from std_srvs.srv import Trigger

from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.nodes.bringup.local import local_rig
from opaque_ros.nodes.bringup.node_sets import simulated_nodes, with_recorder
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.realtime import Priority, set_realtime_priority
from opaque_ros.trial.state import Phase
from tests.support.live_rig import STORE, LiveRig
from tests.support.stop_measures import measure_stop

MIN_TIMED_SPEED = 0.8
"""The share of the rig's tool speed from which a stop is timed. A slower arm may be slowing."""
SLOWED = 0.98
"""The share of its top speed since the call at which the tool counts as having begun to slow."""
BRAKE_TIMEOUT = 0.6
"""Seconds to wait for a brake. None comes if the motion ends before a frozen node is missed."""
MEAN_WAIT = 0.7
"""Seconds from the start of a motion to the stop, on average."""
BRAKING_NODES = ("arm", "trial", "perception")
"""The nodes whose silence brakes the arm."""
BLOCKS = ["red", "green", "blue", "yellow"]


class StopBench(LiveRig):
    """`set_point_stops` has each stop as real controllers commanded it."""

    def __init__(self, client, processes, rig):
        self.clock_offsets = deque(maxlen=16)
        self.set_point_stops = []
        super().__init__(client, processes, rig)
        self.timed_speed = MIN_TIMED_SPEED * self.rig.limits.tool_speed
        self.kinematics = Kinematics(self.rig.arm)
        self.stop_service = client.node.create_client(Trigger, "stop")

    def on_joint_state(self, state):
        super().on_joint_state(state)
        self.clock_offsets.append(time.monotonic() - self.time)

    def simulated_now(self):
        """Simulated time at this instant, going by the quickest of the recent readings."""
        return time.monotonic() - min(self.clock_offsets)

    def tool_speeds(self, readings):
        """The times midway between the readings, and the tool's speeds then."""
        stamps = np.array([stamp for stamp, _, _ in readings])
        path = self.kinematics.tool_path(np.array([positions for _, positions, _ in readings]))
        distances = np.linalg.norm(np.diff(path, axis=0), axis=1)
        return (stamps[1:] + stamps[:-1]) / 2, distances / np.diff(stamps)

    def get_moving(self, rng):
        """Keep a tower going until the arm is moving, a random time after it set out."""
        client = self.client
        deadline = time.monotonic() + 300
        while time.monotonic() < deadline:
            if client.trial.phase in (Phase.IDLE, Phase.FINISHED):
                self.new_tower(rng.choice(["opaque", "transparent"]))
            if client.trial.pause:
                self.resume()
            if client.trial.phase is Phase.PERSON:
                client.request(messages.PersonStacks, (rng.choice(BLOCKS),))
                client.wait("the robot's turn", lambda: client.trial.phase is not Phase.PERSON)
            if client.spin_until(lambda: self.speed > 0.1, 0.5):
                client.spin_for(rng.expovariate(1 / MEAN_WAIT))
                _, (tool_speed,) = self.tool_speeds(self.readings[-2:])
                if client.trial.pause is None and not self.braking and tool_speed > 0.02:
                    return
        raise TimeoutError("the arm did not get moving")

    def measure(self, interrupt):
        """The stop that `interrupt` causes, and the seconds until the tool slowed, or NaN."""
        self.start_recording()
        called = self.simulated_now()
        interrupt()
        self.client.wait("a brake", lambda: self.stops or self.time > called + BRAKE_TIMEOUT)
        self.wait_simulated(0.4)
        self.wait_for_rest()
        if self.set_points:
            self.set_point_stops.append(measure_stop(self.rig.arm, self.set_points))
        last_before_call = np.searchsorted([stamp for stamp, _, _ in self.readings], called) - 1
        readings = self.readings[max(0, last_before_call) :]
        stop = measure_stop(self.rig.arm, readings)
        stamps, speeds = self.tool_speeds(readings)
        travel_before_call = speeds[0] * max(0.0, called - readings[0][0])
        stop = replace(stop, travel=stop.travel - travel_before_call)
        if speeds[0] <= self.timed_speed:
            return stop, np.nan
        threshold = SLOWED * speeds.max()
        last_fast = np.flatnonzero(speeds >= threshold)[-1]
        crossing = slice(last_fast, last_fast + 2)
        return stop, np.interp(-threshold, -speeds[crossing], stamps[crossing]) - called

    def measure_stop_service(self, lock_store):
        with closing(sqlite3.connect(self.store, timeout=30)) as store:
            if lock_store:
                store.execute("BEGIN EXCLUSIVE")
            return self.measure(lambda: self.stop_service.call_async(Trigger.Request()))

    def measure_freeze(self, role):
        try:
            return self.measure(lambda: self.freeze(role))
        finally:
            self.thaw(role)
            self.client.spin_for(0.5)


def print_summary(stops, delays, holds, timed_speed):
    travel = 1000 * np.array([stop.travel for stop in stops])
    timed = [1000 * delay for delay in delays if not np.isnan(delay)]
    print(
        f"{len(stops)} stops, {len(timed)} of them above {timed_speed:g} m/s; {holds} were "
        "holds, not brakes"
    )
    if timed:
        median, high, worst = np.percentile(timed, [50, 95, 100])
        print(
            f"2% slower after: median {median:.0f} ms, 95th percentile {high:.0f}, "
            f"worst {worst:.0f}"
        )
    print(f"travel: median {np.median(travel):.1f} mm, worst {travel.max():.1f}")


def print_smoothness(what, stops):
    backwards = max(stop.backwards for stop in stops)
    hardest = np.array([stop.hardest for stop in stops])
    print(f"{what} backwards: worst {1000 * backwards:.2f} mm")
    print(
        f"{what} share of a joint's braking limit: worst {hardest.max():.2f}; "
        f"above 1 in {(hardest > 1).sum()}"
    )


def occupy_every_core(stack):
    for _ in range(os.cpu_count()):
        spinner = subprocess.Popen(
            [sys.executable, "-c", "while True: pass"], start_new_session=True
        )
        stack.callback(spinner.wait)
        stack.callback(spinner.kill)


def main(arguments):
    rng = random.Random(arguments.seed)
    stops, delays, holds = [], [], 0
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        simulator, arm = {"controllers": arguments.controllers}, {"planner": arguments.planner}
        nodes = simulated_nodes(arguments.rig, folder / STORE, simulator, arm, {"port": 0})
        real_controllers = "controller_manager" in nodes
        if real_controllers:
            nodes["controller_manager"] |= {"update_rate": arguments.rate}
        nodes = with_recorder(nodes, arguments.record and folder / "bags")
        client, processes = stack.enter_context(local_rig(nodes, folder))
        if arguments.busy:
            occupy_every_core(stack)
        bench = StopBench(client, processes, arguments.rig)
        if real_controllers:
            bench.record_set_points()
        bench.new_tower()
        # A busy computer would slow neither real hardware nor a stopwatch.
        set_realtime_priority(processes.running["simulator"].pid, Priority.SIMULATED_HARDWARE)
        allowed = set_realtime_priority(os.getpid(), Priority.STOP)
        print(f"real-time priority is {'allowed' if allowed else 'refused'}")
        for role in itertools.islice(itertools.cycle(BRAKING_NODES), arguments.stops):
            bench.get_moving(rng)
            if arguments.freeze:
                stop, delay = bench.measure_freeze(role)
            else:
                stop, delay = bench.measure_stop_service(lock_store=arguments.busy)
            progress = f"{1000 * delay:.0f} ms, {stop}"
            print(progress, *bench.set_point_stops[-1:], file=sys.stderr, flush=True)
            stops.append(stop)
            delays.append(delay)
            holds += any(trajectory.linear for trajectory in bench.stops)
        print_summary(stops, delays, holds, bench.timed_speed)
        print_smoothness("joints", stops)
        if bench.set_point_stops:
            print_smoothness("set-point", bench.set_point_stops)
        print(f"hesitations: {(folder / 'arm.log').read_text().count('Waiting:')}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rig", default="simulation")
    parser.add_argument("--controllers", default="simulated")
    parser.add_argument("--rate", type=int, default=100, help="of real controllers, in Hz")
    parser.add_argument("--planner", default="embedded")
    parser.add_argument("--stops", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--busy", action="store_true", help="load every core, and lock the store")
    parser.add_argument("--freeze", action="store_true", help="SIGSTOP each node, in place of Stop")
    parser.add_argument("--record", action="store_true", help="record a bag meanwhile")
    main(parser.parse_args())
