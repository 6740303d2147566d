from types import SimpleNamespace

import pytest
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.serialization import serialize_message

from opaque_ros.nodes.common import polling, watchdog
from opaque_ros.nodes.common.watchdog import HeartbeatMonitor, Watchdog


@pytest.fixture
def beat(monkeypatch):
    """Queues a node's heartbeat for any `HeartbeatMonitor`."""
    queue = []

    def take():
        taken, queue[:] = list(queue), []
        return taken

    monkeypatch.setattr(watchdog, "Polled", lambda *_: SimpleNamespace(take=take))
    return lambda role, run="": queue.append(
        (DiagnosticArray(status=[DiagnosticStatus(name=f"opaque/{role}", hardware_id=run)]), 0.0)
    )


def test_a_restarted_arm_is_not_ready_until_its_own_status_has_come(beat):
    peers = HeartbeatMonitor(None, ["arm"], 60)
    peers.expect("arm", "first")
    beat("arm", "first")
    assert peers.unready() == ""
    beat("arm", "second")
    assert peers.unready() == "The arm node is not ready: it is starting"
    peers.expect("arm", "second")
    beat("arm", "second")
    assert peers.unready() == ""


def test_an_optional_node_is_missed_only_once_it_has_been_heard_and_is_then_named_first(beat):
    ticks = iter(range(1000))
    peers = HeartbeatMonitor(
        None, ["perception"], 0.75, optional=["simulator"], clock=lambda: next(ticks)
    )
    assert "perception" in peers.silent()
    beat("simulator")
    assert "simulator" in [peers.silent() for _ in range(6)][-1]


def test_ctrl_c_while_a_heartbeat_is_decoded_is_still_ctrl_c(monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    encoded = serialize_message(DiagnosticArray())
    monkeypatch.setattr(Time, "__init__", interrupted)
    with pytest.raises(KeyboardInterrupt):
        polling._decoded(encoded, DiagnosticArray)


def test_a_watcher_that_was_held_up_itself_blames_nobody():
    now = 0.0
    silence = Watchdog(0.75, lambda: now)
    silence.heard()
    now = 60.0
    assert not silence.lapsed
    lapses = []
    for _ in range(6):
        now += 0.1
        lapses.append(silence.lapsed)
    assert lapses == [False] * 5 + [True]
