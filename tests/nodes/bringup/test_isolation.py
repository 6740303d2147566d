"""A lab's middleware settings neither end a local rig nor reach its nodes.

Every address here is this machine's.
"""

import os
import re

import pytest

from opaque_ros.errors import InputError
from opaque_ros.io.resources import shipped_path
from opaque_ros.nodes.bringup import processes
from opaque_ros.nodes.bringup.isolation import is_private, private_domain, private_namespace
from tests.support.running_command import running
from tests.support.visitor import Visitor

LAB_SETTINGS = {
    "RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp",
    "RCL_ASSERT_RMW_ID_MATCHES": "rmw_cyclonedds_cpp",
    "CYCLONEDDS_URI": "lab.xml",
    "ZENOH_SESSION_CONFIG_URI": "lab.json5",
    "ZENOH_CONFIG_OVERRIDE": 'mode="client"',
    "FASTRTPS_DEFAULT_PROFILES_FILE": "lab.xml",
    "FASTDDS_ENVIRONMENT_FILE": "lab.json",
    "ROS_STATIC_PEERS": "127.0.0.1",
    "ROS_SECURITY_ENABLE": "true",
    "ROS_SECURITY_STRATEGY": "Enforce",
    "GZ_RELAY": "127.0.0.1",
}


@pytest.mark.system
def test_a_demo_drops_the_labs_settings_and_a_stop_from_the_same_shell_reaches_it(
    tmp_path, monkeypatch
):
    for name, value in LAB_SETTINGS.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "DEFAULT_FASTRTPS_PROFILES.xml").write_text("Fast DDS complains if it reads this.")
    with running("tabletop", "--no-camera", "--output", "out", cwd=tmp_path) as demo:
        visitor = Visitor(demo.expect(r"Display: (\S+)"))
        visitor.waits_for_turn()
        nodes = demo.nodes()
        for node in nodes.values():
            environment = node.environ()
            assert environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
            assert {name: environment[name] for name in LAB_SETTINGS if name in environment} == {
                "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
                "FASTRTPS_DEFAULT_PROFILES_FILE": str(shipped_path("config", "udp.xml")),
            }
        namespace = re.search(r"__ns:=(\S+)", " ".join(nodes["trial"].cmdline()))[1]
        domain = nodes["trial"].environ()["ROS_DOMAIN_ID"]
        with running("stop", "--domain", domain, "--namespace", namespace, cwd=tmp_path) as stop:
            assert stop.wait(60) == 0, stop.stderr.read()
        visitor.sees(lambda _, trial: trial["pause"] and trial["pause"]["cause"] == "stopped")
    assert "XMLPARSER" not in (tmp_path / "out" / "run-1" / "trial.log").read_text()


def test_only_a_local_rigs_address_is_private():
    assert is_private(private_domain(), private_namespace())
    assert not is_private(None, private_namespace())
    assert not is_private(7, private_namespace())
    assert not is_private(private_domain(), "/opaque_bench")


def test_a_program_that_has_loaded_another_middleware_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(processes, "get_rmw_implementation_identifier", lambda: "rmw_zenoh_cpp")
    with pytest.raises(InputError, match="RMW_IMPLEMENTATION=rmw_fastrtps_cpp"):
        processes.NodeProcesses(tmp_path)
