"""A lab's middleware settings neither end a local rig nor reach its nodes.

Every address here is this machine's.
"""

import os

import pytest

from opaque_ros.errors import InputError
from opaque_ros.io.resources import shipped_path
from opaque_ros.nodes.bringup import processes
from opaque_ros.nodes.bringup.isolation import is_private, private_domain, private_namespace
from tests.support.running_command import running
from tests.support.visitor import Visitor

LAB = {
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


def test_a_demo_drops_the_labs_settings_and_a_stop_from_the_same_shell_reaches_it(
    tmp_path, monkeypatch
):
    for name, value in LAB.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "DEFAULT_FASTRTPS_PROFILES.xml").write_text("Fast DDS complains if it reads this.")
    with running("tabletop", "--no-camera", "--output", "out", cwd=tmp_path) as demo:
        visitor = Visitor(demo.expect(r"Display: (\S+)"))
        visitor.has_turn()
        nodes = demo.nodes()
        for environment in (node.environ() for node in nodes.values()):
            assert environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
            assert {name: environment[name] for name in LAB if name in environment} == {
                "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
                "FASTRTPS_DEFAULT_PROFILES_FILE": str(shipped_path("config", "udp.xml")),
            }
        (namespace,) = (
            word.removeprefix("__ns:=")
            for word in nodes["trial"].cmdline()
            if word.startswith("__ns")
        )
        domain = nodes["trial"].environ()["ROS_DOMAIN_ID"]
        with running("stop", "--domain", domain, "--namespace", namespace, cwd=tmp_path) as stop:
            assert stop.wait() == 0, stop.stderr.read()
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
