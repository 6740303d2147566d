"""Real-time priority is taken where this user may have it, and the arm is slowed where not."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.bringup import processes
from opaque_ros.nodes.bringup.node_sets import simulated_nodes
from opaque_ros.nodes.common.messages import StartGame
from opaque_ros.nodes.common.realtime import (
    Priority,
    has_realtime_priority,
    ordinary_priority,
    realtime_priority_allowed,
    set_realtime_priority,
)
from tests.support.live_rig import live_rig, scheduling_policies, table_path

TWO_THREADS = """
import os, sys, threading
os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
threading.Thread(target=sys.stdin.read).start()
os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
print(flush=True)
"""


@pytest.fixture
def priority_refused(monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "sched_setscheduler", refuse)


def test_every_thread_gets_priority_except_one_that_has_chosen_its_policy():
    command = [sys.executable, "-c", TWO_THREADS]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        allowed = set_realtime_priority(process.pid, Priority.STOP)
        ordinary_thread = os.SCHED_RR if allowed else os.SCHED_OTHER
        assert scheduling_policies(process.pid) == {os.SCHED_BATCH, ordinary_thread}
    assert allowed == realtime_priority_allowed()


def test_asking_whether_priority_is_allowed_changes_nothing():
    before = os.sched_getscheduler(0)
    realtime_priority_allowed()
    assert os.sched_getscheduler(0) == before


def test_a_thread_has_its_priority_again_after_a_computation_that_fails():
    def scheduling():
        return os.sched_getscheduler(0), os.sched_getparam(0).sched_priority

    def compute():
        with suppress(PermissionError):
            os.sched_setscheduler(0, os.SCHED_RR, os.sched_param(Priority.STOP))
        before = scheduling()
        with pytest.raises(OpaqueError), ordinary_priority():
            assert not has_realtime_priority()
            raise OpaqueError("no plan")
        assert scheduling() == before

    with ThreadPoolExecutor(1) as thread:
        thread.submit(compute).result()


def test_a_process_that_has_ended_is_no_refusal():
    with subprocess.Popen(["true"]) as process:
        process.wait(30)
    assert set_realtime_priority(process.pid, Priority.STOP)


def test_a_refusal_is_reported(priority_refused):
    assert not set_realtime_priority(os.getpid(), Priority.STOP)
    assert not realtime_priority_allowed()


def test_without_priority_a_simulated_arm_is_slowed_only_under_real_controllers(priority_refused):
    def arm_parameters(controllers):
        return simulated_nodes("simulation", "", {"controllers": controllers}, {}, {})["arm"]

    assert arm_parameters("ros2_control")["max_tool_speed"] == 0.1
    assert "max_tool_speed" not in arm_parameters("simulated")


@pytest.mark.system
def test_without_priority_a_real_arm_is_refused_full_speed_with_the_remedy(tmp_path, monkeypatch):
    without_priority = ["prlimit", "--rtprio=0"]
    if os.getuid() == 0:
        without_priority += ["setpriv", "--bounding-set", "-sys_nice"]
    usual_command = processes.node_command

    def node_command(role, arguments):
        if role == "simulator":  # Without its heartbeat, it looks like a lab's driver.
            return [*usual_command(role), "-r", "diagnostics:=unheard"]
        return [*without_priority, *usual_command(role)]

    monkeypatch.setattr(processes, "node_command", node_command)
    with live_rig(tmp_path, speed=1.0) as live:
        live.client.wait("the trial node", lambda: live.client.trigger("stop", 60)[0])
        remedy = "Raise this user's rtprio limit to 10"
        # Another node may still be starting, and is then named first.
        live.client.wait("the remedy", lambda: remedy in live.resume_refusal(remedy))
        advice = re.search(r"set `tool_speed: ([\d.]+)` in the rig", live.resume_refusal(remedy))
        assert 0 < float(advice[1]) <= 0.1  # It is lower where a busy machine delays the reports.
        with pytest.raises(OpaqueError, match="rtprio"):
            live.client.request(StartGame, str(table_path("opaque")), "capable", timeout=5)
