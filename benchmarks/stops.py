"""Stops the running arm at seeded moments, at real time, and measures the joints' true motion.

Under real controllers it also measures the set-point that they command.

python -m benchmarks.stops                                   # the simulator's own controller python
-m benchmarks.stops --controllers ros2_control --rate 500 --planner moveit python -m
benchmarks.stops --busy                            # both cores busy, and the store locked at every
stop python -m benchmarks.stops --freeze --stops 20               # SIGSTOP each node in turn, in
place of Stop setpriv --bounding-set -sys_nice python -m benchmarks.stops  # as root, but refused
real-time priority
"""

import argparse
import itertools
import os
import random
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from std_srvs.srv import Trigger

from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.nodes.bringup.local import local_rig
from opaque_ros.nodes.bringup.node_sets import simulated_nodes
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.realtime import Priority, set_realtime_priority
from opaque_ros.trial.state import Phase
from tests.support.live_rig import LiveRig
from tests.support.stop_measures import measure_stop

AT_SPEED = 0.2
"""Metres a second from which a stop is timed. A slower arm may be slowing already."""
SLOWED = 0.98
"""The share of its top speed since the call at which the tool counts as having begun to slow."""
UNBRAKED = 0.6
"""Seconds after which a stop is measured without a brake: a motion may end before a frozen node is
missed.
"""
NODES = ("arm", "trial", "perception")
"""Those whose silence brakes the arm."""


class Bench(LiveRig):
    def __init__(self, client, processes, folder):
        self.lags, self.commanded = [], []
        super().__init__(client, processes, joints="simulator/joint_states")
        self.kinematics, self.folder = Kinematics(self.rig.arm), folder
        self.stop_service = client.node.create_client(Trigger, "stop")

    def _hear(self, state):
        super()._hear(state)
        self.lags = [*self.lags[-15:], time.monotonic() - self.time]

    def now(self):
        """Simulated time, by the least that its readings have lately trailed this machine's
        clock.
        """
        return time.monotonic() - min(self.lags)

    def speeds(self, readings):
        stamps = np.array([stamp for stamp, _, _ in readings])
        path = self.kinematics.tool_path(np.array([positions for _, positions, _ in readings]))
        return (stamps[1:] + stamps[:-1]) / 2, np.linalg.norm(
            np.diff(path, axis=0), axis=1
        ) / np.diff(stamps)

    def get_moving(self, draw):
        """Keep a tower going until the arm is at speed, a random while after it set out."""
        client = self.client
        while True:
            if client.trial.phase in (Phase.IDLE, Phase.FINISHED):
                self.begin(draw.choice(["opaque", "transparent"]))
            if client.trial.pause:
                self.resume()
            if client.trial.phase is Phase.PERSON:
                client.request(
                    messages.PersonStacks, (draw.choice(["red", "green", "blue", "yellow"]),)
                )
                client.wait("the robot's turn", lambda: client.trial.phase is not Phase.PERSON)
            if client.within(0.5, lambda: self.speed > 0.1):
                client.within(draw.expovariate(1 / 0.7), lambda: False)
                if (
                    client.trial.pause is None
                    and not self._braked
                    and self.speeds(self.readings[-2:])[1][0] > 0.02
                ):
                    return

    def measure(self, interrupt):
        """The stop that `interrupt` causes, and the seconds until a tool at speed began to slow."""
        self.mark()
        called = self.now()
        interrupt()
        self.client.wait("a brake", lambda: self.stops or self.time > called + UNBRAKED)
        self.pass_time(0.4)
        self.client.wait("the arm to rest", lambda: self.speed < 0.005)
        if self.set_points:
            self.commanded.append(measure_stop(self.rig.arm, self.set_points))
        first = max(0, np.searchsorted([stamp for stamp, _, _ in self.readings], called) - 1)
        readings = self.readings[first:]
        stop, (stamps, speeds) = measure_stop(self.rig.arm, readings), self.speeds(readings)
        stop = replace(stop, travel=stop.travel - speeds[0] * max(0.0, called - readings[0][0]))
        slowed = SLOWED * speeds.max()
        crossing = np.flatnonzero(speeds >= slowed)[-1]
        slowing = np.interp(
            -slowed, -speeds[crossing : crossing + 2], stamps[crossing : crossing + 2]
        )
        return stop, slowing - called if speeds[0] > AT_SPEED else np.nan

    def stop(self, locked):
        with closing(sqlite3.connect(self.folder / "events.sqlite", timeout=30)) as store:
            if locked:
                store.execute("BEGIN EXCLUSIVE")
            return self.measure(lambda: self.stop_service.call_async(Trigger.Request()))

    def freeze(self, role):
        try:
            return self.measure(lambda: self.send_signal(role, signal.SIGSTOP))
        finally:
            self.send_signal(role, signal.SIGCONT)
            self.client.within(0.5, lambda: False)


def report(stops, delays, holds):
    travel = np.array([stop.travel for stop in stops])
    delays = 1000 * np.array(delays)[~np.isnan(delays)]
    print(
        f"{len(stops)} stops, {len(delays)} of them above {AT_SPEED} m/s; {holds} were holds, not "
        "brakes"
    )
    if len(delays):
        median, most, worst = np.percentile(delays, [50, 95, 100])
        print(
            f"2% slower after: median {median:.0f} ms, 95th percentile {most:.0f}, worst "
            f"{worst:.0f}"
        )
    print(f"travel: median {1000 * np.median(travel):.1f} mm, worst {1000 * travel.max():.1f}")


def report_smoothness(what, stops):
    backwards, hardest = np.array([(stop.backwards, stop.hardest) for stop in stops]).T
    print(f"{what} backwards: worst {1000 * backwards.max():.2f} mm")
    print(
        f"{what} share of a joint's braking limit: worst {hardest.max():.2f}; above 1 in "
        f"{(hardest > 1).sum()}"
    )


def main(arguments):
    draw, stops, delays, holds = random.Random(arguments.seed), [], [], 0
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder, simulator = Path(name), {"controllers": arguments.controllers}
        nodes = simulated_nodes(
            "simulation",
            folder / "events.sqlite",
            simulator,
            {"planner": arguments.planner},
            {"port": 0},
        )
        if "controller_manager" in nodes:
            nodes["controller_manager"] = {"update_rate": arguments.rate}
        client, processes = stack.enter_context(local_rig(nodes, folder))
        for _ in range(os.cpu_count() * arguments.busy):
            spinner = subprocess.Popen(
                [sys.executable, "-c", "while True: pass"], start_new_session=True
            )
            stack.callback(spinner.wait)
            stack.callback(spinner.kill)
        bench = Bench(client, processes, folder)
        if "controller_manager" in nodes:
            bench.judge_by_set_points()
        bench.begin()
        # A busy computer would slow neither real hardware nor a stopwatch.
        set_realtime_priority(processes.running["simulator"].pid, Priority.SIMULATED_HARDWARE)
        allowed = set_realtime_priority(os.getpid(), Priority.STOP)
        print(f"real-time priority is {'allowed' if allowed else 'refused'}")
        for role in itertools.islice(itertools.cycle(NODES), arguments.stops):
            bench.get_moving(draw)
            stop, delay = (
                bench.freeze(role) if arguments.freeze else bench.stop(locked=arguments.busy)
            )
            print(
                f"{1000 * delay:.0f} ms, {stop}", *bench.commanded[-1:], file=sys.stderr, flush=True
            )
            stops.append(stop)
            delays.append(delay)
            holds += any(each.linear for each in bench.stops)
        report(stops, delays, holds)
        report_smoothness("joints", stops)
        if bench.commanded:
            report_smoothness("set-point", bench.commanded)
        print(f"hesitations: {(folder / 'arm.log').read_text().count('Waiting:')}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--controllers", default="simulated")
    parser.add_argument(
        "--rate", type=int, default=100, help="the real controller manager's, in Hz"
    )
    parser.add_argument("--planner", default="embedded")
    parser.add_argument("--stops", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--busy", action="store_true")
    parser.add_argument("--freeze", action="store_true")
    main(parser.parse_args())
