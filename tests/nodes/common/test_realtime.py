"""Real-time priority is taken where this user may have it."""

import os
import subprocess
import sys

import pytest

from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.bringup import processes
from opaque_ros.nodes.bringup.node_sets import simulated_nodes
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.realtime import (
    Priority,
    realtime_priority_allowed,
    set_realtime_priority,
)
from tests.support.live_rig import live_rig, policies, table_path

THREADS = """
import os, sys, threading
os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
threading.Thread(target=sys.stdin.read).start()
os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
print(flush=True)
"""


@pytest.fixture
def refused(monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "sched_setscheduler", refuse)


def test_every_thread_is_raised_but_one_with_a_policy_of_its_own():
    with subprocess.Popen(
        [sys.executable, "-c", THREADS], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        allowed = set_realtime_priority(process.pid, Priority.STOP)
        assert policies(process.pid) == {os.SCHED_BATCH, os.SCHED_RR if allowed else os.SCHED_OTHER}
    assert allowed == realtime_priority_allowed()


def test_asking_changes_nothing():
    before = os.sched_getscheduler(0)
    realtime_priority_allowed()
    assert os.sched_getscheduler(0) == before


def test_a_process_that_has_ended_is_no_refusal():
    with subprocess.Popen(["true"]) as process:
        process.wait()
    assert set_realtime_priority(process.pid, Priority.STOP)


def test_a_refusal_is_reported(refused):
    assert not set_realtime_priority(os.getpid(), Priority.STOP)
    assert not realtime_priority_allowed()


def test_without_priority_a_real_arm_is_refused_at_full_speed_with_the_remedy(
    tmp_path, monkeypatch
):
    """A simulator whose heartbeat is not heard is, to the arm node, a lab's driver."""
    ordinary_user = [
        "prlimit",
        "--rtprio=0",
        *(["setpriv", "--bounding-set", "-sys_nice"] if os.getuid() == 0 else []),
    ]
    program = processes._program

    def disguised(role):
        return (
            [*program(role), "-r", "diagnostics:=unheard"]
            if role == "simulator"
            else ordinary_user + program(role)
        )

    monkeypatch.setattr(processes, "_program", disguised)
    with live_rig(tmp_path, speed=1.0) as live:
        live.client.wait("the trial node", lambda: live.client.trigger("stop", 60)[0])
        assert "or set `tool_speed: 0.1` in the rig file" in live.refusal(
            "Raise this user's rtprio limit to 10"
        )
        with pytest.raises(OpaqueError, match="rtprio"):
            live.client.request(
                messages.StartTower, str(table_path("opaque")), "capable", seconds=5
            )


def test_without_priority_a_simulated_arm_is_slowed_only_under_real_controllers(refused):
    def arm(controllers):
        return simulated_nodes("simulation", "", {"controllers": controllers}, {}, {})["arm"]

    assert arm("ros2_control")["max_tool_speed"] == 0.1
    assert "max_tool_speed" not in arm("simulated")
