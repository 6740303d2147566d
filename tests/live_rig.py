"""A running rig, with ways to watch its joints and its page's data."""

import json
import urllib.request
from contextlib import contextmanager

import numpy as np
from sensor_msgs.msg import JointState

from opaque_ros._files import shipped
from opaque_ros.nodes.clients.scripted import rounds_scored, start_tower
from opaque_ros.nodes.shell import messages
from opaque_ros.nodes.shell.conversions import seconds
from opaque_ros.nodes.starting.local import local_rig, simulated_nodes
from opaque_ros.trial.state import Phase


def table_path(algorithm):
    return shipped("policies", f"tower-{algorithm}.json")


class LiveRig:
    def __init__(self, remote, processes):
        self.remote, self.processes = remote, processes
        self.time, self.speed, self.angles = 0.0, 0.0, np.zeros(7)
        remote.node.create_subscription(JointState, "joint_states", self._hear, 1)

    def _hear(self, state):
        self.time, self.angles = seconds(state.header.stamp), np.array(state.position[:7])
        self.speed = np.abs(state.velocity[:7]).max()

    def pass_time(self, simulated):
        until = self.time + simulated
        self.remote.wait("simulated time to pass", lambda: self.time >= until)

    def screen(self):
        with urllib.request.urlopen(self.remote.address + "state") as answer:
            return json.load(answer)

    def begin(self, algorithm="opaque", robot_type="capable"):
        remote = self.remote
        remote.request(messages.AbandonTower)
        remote.request(messages.ClearTable)
        start_tower(remote, table_path(algorithm), robot_type)
        self.resume()
        remote.wait("the person's turn", lambda: remote.trial.phase is Phase.PERSON)

    def set_arm_moving(self, block="blue"):
        self.remote.request(messages.PersonStacks, (block,))
        self.remote.wait("the arm to move", lambda: self.speed > 0.3)

    def paused(self):
        """Waits for a pause to reach the page, and returns its cause."""
        self.remote.wait("a pause", lambda: self.remote.trial.pause and self.screen()["trial"]["pause"])
        assert self.screen()["trial"]["pause"]["detail"]
        return self.remote.trial.pause.cause

    def assert_still(self):
        self.pass_time(0.6)
        held = self.angles
        self.pass_time(2.0)
        assert np.abs(self.angles - held).max() < 1e-3

    def resume(self):
        self.remote.wait("resume", lambda: self.remote.trigger("resume", 30)[0] and not self.remote.trial.pause)

    def finish_round(self, count=1):
        remote = self.remote
        remote.wait("the round to be scored", lambda: rounds_scored(remote) == count or remote.trial.pause, 120)
        assert remote.trial.pause is None, remote.trial.pause


@contextmanager
def live_rig(folder, speed, simulator=None, arm=None, rig="simulation"):
    nodes = simulated_nodes(
        rig, folder / "events.sqlite", {"speed": speed, **(simulator or {})}, arm or {}, {"port": 0}
    )
    with local_rig(nodes, folder) as (remote, processes):
        yield LiveRig(remote, processes)
