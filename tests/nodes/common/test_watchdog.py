import itertools
from contextlib import closing

import pytest
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.serialization import serialize_message

from opaque_ros.nodes.bringup.isolation import private_domain, private_namespace
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.common.messages import DIAGNOSTICS
from opaque_ros.nodes.common.polling import deserialize
from opaque_ros.nodes.common.watchdog import HeartbeatMonitor, Watchdog


@pytest.fixture
def client():
    with closing(RigClient(private_namespace(), private_domain())) as client:
        yield client


@pytest.fixture
def beat_until(client):
    """Publishes a node's heartbeat until `done()`."""
    publisher = client.node.create_publisher(DiagnosticArray, DIAGNOSTICS, 10)

    def beat_until(role, run_id, done):
        status = DiagnosticStatus(name=f"opaque/{role}", hardware_id=run_id)

        def beat():
            publisher.publish(DiagnosticArray(status=[status]))
            return done()

        client.wait(f"the heartbeat of {role}", beat)

    return beat_until


def test_a_restarted_node_is_not_ready_until_its_new_run_is_expected(client, beat_until):
    monitor = HeartbeatMonitor(client.node, ["arm"], timeout=600)
    starting = "The arm node is not ready: it is starting"
    monitor.expect_run("arm", "first")
    beat_until("arm", "first", lambda: monitor.why_not_ready() == "")
    beat_until("arm", "second", lambda: monitor.why_not_ready() == starting)
    monitor.expect_run("arm", "second")
    beat_until("arm", "second", lambda: monitor.why_not_ready() == "")


def test_an_optional_node_is_missed_only_once_heard_and_is_then_blamed_first(client, beat_until):
    clock = itertools.count().__next__
    monitor = HeartbeatMonitor(client.node, ["perception"], 0.75, ["simulator"], clock)
    assert "perception" in monitor.why_lost()
    beat_until("simulator", "", lambda: monitor.has_heard("simulator"))
    client.wait("the simulator to be missed", lambda: "simulator" in monitor.why_lost())


def test_ctrl_c_while_a_heartbeat_is_deserialised_is_still_ctrl_c(monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    serialized = serialize_message(DiagnosticArray())
    monkeypatch.setattr(Time, "__init__", interrupt)
    with pytest.raises(KeyboardInterrupt):
        deserialize(serialized, DiagnosticArray)


def test_a_watchdog_does_not_count_time_for_which_its_own_process_was_stalled():
    now = 0.0
    watchdog = Watchdog(0.75, lambda: now)
    watchdog.feed()
    now = 60.0
    assert not watchdog.expired()
    checks = []
    for _ in range(6):
        now += 0.1
        checks.append(watchdog.expired())
    assert checks == [False] * 5 + [True]
