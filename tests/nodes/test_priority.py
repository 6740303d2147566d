"""Real-time priority is taken where this user may have it, and missed aloud where not."""

import os
import subprocess
import sys

import pytest

from opaque_ros.nodes.clients._arm_checks import ArmChecks, Caution
from opaque_ros.nodes.shell._priority import Priority, priority_allowed, put_first
from tests.live_rig import policies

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
    with subprocess.Popen([sys.executable, "-c", THREADS], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        allowed = put_first(process.pid, Priority.STOP)
        assert policies(process.pid) == {os.SCHED_BATCH, os.SCHED_RR if allowed else os.SCHED_OTHER}
    assert allowed == priority_allowed()


def test_asking_changes_nothing():
    before = os.sched_getscheduler(0)
    priority_allowed()
    assert os.sched_getscheduler(0) == before


def test_a_process_that_has_ended_is_no_refusal():
    with subprocess.Popen(["true"]) as process:
        process.wait()
    assert put_first(process.pid, Priority.STOP)


def test_the_preflight_warns_of_a_refusal_with_the_remedy(refused, rig):
    assert not put_first(os.getpid(), Priority.STOP)
    with pytest.raises(Caution, match="rtprio limit to 10"):
        ArmChecks(None, rig, "embedded", rounds=3).priority()
