"""`opaque check` and `opaque teach`, with the simulator node in place of a lab's drivers."""

import builtins
import json
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from opaque_ros.arm.control.topic_arm import TopicArm
from opaque_ros.arm.job import Job
from opaque_ros.arm.route import plan_route
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.cli.main import main
from opaque_ros.nodes.bringup.processes import NodeProcesses
from opaque_ros.nodes.clients import sampling
from opaque_ros.nodes.clients.preflight import arm_checks, camera_checks, checklist
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.control.topic_hardware import TopicHardware
from opaque_ros.perception.camera.image_files import load_image
from opaque_ros.rig.rig_file import load_rig
from tests.support.patient_rig import patient_rig


class Lab:
    def __init__(self, processes, client, rig):
        self.client, self.rig = client, rig
        self.where = ["--domain", str(processes.domain), "--namespace", processes.namespace]
        self.hardware = TopicHardware(client.node, rig.arm)
        self.planner = TopicArm(rig, self.hardware).planner
        client.wait("the simulator", lambda: not self.hardware.trouble())

    def guide(self, *trajectories):
        for trajectory in trajectories:
            self.client.within(0.1, lambda: False)
            end = self.hardware.latest.stamp + trajectory.times[-1] + 0.5
            self.hardware.send(trajectory)
            self.client.wait("the arm", lambda: self.hardware.latest.stamp > end)  # noqa: B023

    def fingers(self, width):
        self.guide(Trajectory.to_rest(self.rig.arm.gripper.joints, np.full(2, width / 2), 0.3))


@pytest.fixture(scope="module")
def lab(tmp_path_factory, rig):
    with closing(NodeProcesses(tmp_path_factory.mktemp("lab"))) as processes:
        processes.start("simulator", {"speed": 2.0})
        with closing(RigClient(processes.namespace, processes.domain, processes.check)) as client:
            yield Lab(processes, client, rig)


@pytest.fixture(autouse=True)
def any_pace(monkeypatch):
    """How fast the simulator runs depends on what else the machine is doing."""
    monkeypatch.setattr(camera_checks, "_MIN_FRAME_RATE", 0)
    monkeypatch.setattr(arm_checks, "_MIN_STATE_RATE", 0)
    monkeypatch.setattr(checklist, "_MAX_AGE", 30)
    monkeypatch.setattr(sampling, "DISCOVERY", 60)


def check(capsys, *words):
    code = main(["check", "--json", "--compressed", "--reliable", *words])
    findings = json.loads(capsys.readouterr().out)["findings"]
    failed = {finding["item"]: finding["detail"] for finding in findings if not finding["passed"]}
    assert code == bool(failed)
    return failed


def test_a_sound_rig_passes_every_check(lab, tmp_path, capsys):
    frame = tmp_path / "frame.png"
    assert (
        check(
            capsys,
            patient_rig(tmp_path, camera_delay=30),
            "--planner",
            "embedded",
            "--save-frame",
            str(frame),
            *lab.where,
        )
        == {}
    )
    assert load_image(frame).shape == (480, 640, 3)


def test_each_fault_is_found_with_its_remedy(lab, edited_rig, capsys, monkeypatch):
    monkeypatch.setattr(sampling, "DISCOVERY", 0.2)
    broken = edited_rig("{x: 0.21, y: 0.39}, {x: 0.21, y: 0.48}", "{x: 0.21, y: 1.4}")
    Path(broken).write_text(Path(broken).read_text().replace("size: large", "size: small", 1))
    failed = check(capsys, broken, "--planner", "embedded", *lab.where[:2], "--namespace", "nobody")
    remedies = {
        "policy": "'blue' is large here but small",
        "blocks": "holds 2. Add places",
        "places": "y 1.4, z 0) hangs in mid-air",
        "frames": "/nobody/camera/image_raw/compressed. Start the camera's driver",
        "view": "no frames",
        "joint states": "/nobody/joint_states. Start the arm's driver",
        "controllers": "/nobody/panda_arm_controller/joint_trajectory. Start it",
        "clocks": "Start its driver",
        "reach": "y 1.4, z 0.1) is out of reach. Teach that place again",
    }
    assert list(failed) == list(remedies)
    assert [item for item in remedies if remedies[item] not in failed[item]] == []


def test_a_place_is_taught_only_with_the_block_in_the_fingers(
    lab, rig, tmp_path, capsys, monkeypatch
):
    def operator():
        lab.guide(
            *lab.planner.plan(plan_route(rig, Job("red", (), ()), rig.home, holding=False).fetch)
        )
        yield ""
        lab.fingers(0.032)
        yield from ("", "s", "q")

    answers, path = operator(), tmp_path / "new lab.yaml"
    monkeypatch.setattr(builtins, "input", lambda _: next(answers))
    assert main(["teach", str(path), "--arm", "panda", "--only", "Red", *lab.where]) == 0
    said = capsys.readouterr().out
    assert "Not recorded: the fingers are 70 mm apart" in said
    assert "Left as they were: red supply 2, red supply 3." in said
    taught, example = load_rig(str(path)), load_rig("lab")
    assert taught.blocks[0].supply[0].position == pytest.approx(
        rig.blocks[0].supply[0].position, abs=5e-4
    )
    assert (taught.arm, taught.blocks[0].supply[1:]) == (rig.arm, example.blocks[0].supply[1:])


@pytest.mark.parametrize(
    ("words", "message"), [([], "name its arm with --arm"), (["--arm", "ur5"], "unknown arm")]
)
def test_a_new_rig_is_not_created_without_a_known_arm(tmp_path, capsys, words, message):
    assert main(["teach", str(tmp_path / "lab.yaml"), *words]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
