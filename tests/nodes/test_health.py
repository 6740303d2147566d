from types import SimpleNamespace

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from opaque_ros.nodes.shell.health import Peers


def test_a_restarted_arm_is_not_ready_until_its_own_status_has_come():
    listeners = []
    peers = Peers(SimpleNamespace(create_subscription=lambda *given: listeners.append(given[2])), ["arm"], 60)

    def beat(run):
        listeners[0](DiagnosticArray(status=[DiagnosticStatus(name="opaque/arm", hardware_id=run)]))
        return peers.unready()

    peers.expect("arm", "first")
    assert beat("first") == ""
    assert beat("second") == "The arm node is not ready: it is starting"
    peers.expect("arm", "second")
    assert beat("second") == ""
