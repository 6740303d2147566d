"""`opaque check`, `teach` and `dry-run`, with the simulator node in place of a lab's drivers."""

import builtins
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from opaque_ros.arm.job import Job
from opaque_ros.arm.planning.embedded import EmbeddedPlanner
from opaque_ros.arm.route import plan_route
from opaque_ros.cli.main import main
from opaque_ros.io.resources import shipped_path
from opaque_ros.nodes.clients.preflight import arm_checks, camera_checks
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.common.messages import CauseMishap, SimulatedFault
from opaque_ros.perception.camera.image_files import load_image
from opaque_ros.rig.rig_file import load_rig
from tests.support.patient_rig import patient_rig
from tests.support.running_nodes import (
    CORRUPTED,
    assert_rig_is_sound,
    failures,
    run_preflight,
    simulated_lab,
)

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def lab(tmp_path_factory, rig):
    with simulated_lab(tmp_path_factory.mktemp("lab"), rig) as lab:
        yield lab


@pytest.fixture(autouse=True)
def patient_discovery(monkeypatch):
    monkeypatch.setattr(RigClient, "discovery_timeout", 60)


@pytest.fixture
def no_drivers(lab, monkeypatch):
    """The options that reach a namespace with nothing in it, and give up on it quickly."""
    monkeypatch.setattr(RigClient, "discovery_timeout", 0.2)
    return ["--planner", "embedded", "--domain", str(lab.processes.domain), "--namespace", "nobody"]


def type_answers(monkeypatch, answers):
    monkeypatch.setattr(builtins, "input", lambda _: next(answers))


def test_a_sound_rig_passes_the_preflight(lab, tmp_path, capsys):
    frame = tmp_path / "frame.png"
    options = ["--planner", "embedded", "--save-frame", str(frame), *lab.options]
    assert_rig_is_sound(run_preflight(capsys, patient_rig(tmp_path, camera_delay=30), *options))
    assert load_image(frame).shape == (480, 640, 3)


def test_the_preflight_finds_each_fault_with_its_remedy(no_drivers, edited_rig, capsys):
    broken = Path(edited_rig("{x: 0.21, y: 0.39}, {x: 0.21, y: 0.48}", "{x: 0.21, y: 1.4}"))
    broken.write_text(broken.read_text().replace("size: large", "size: small", 1))
    failed = failures(run_preflight(capsys, str(broken), *no_drivers))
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
    for item, remedy in remedies.items():
        assert remedy in failed[item]


def test_an_accepted_lag_is_written_into_the_rig_file(no_drivers, tmp_path, capsys, monkeypatch):
    measured = camera_checks.CameraDelay(delay=0.1, lag=0.85)
    monkeypatch.setattr(camera_checks, "measure_delay", lambda *_: measured)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(time, "sleep", lambda _: None)  # The warning before the flashes.
    monkeypatch.setattr(arm_checks, "check_plans", lambda *_: "It is slow, and tested above.")
    path = patient_rig(tmp_path)
    run_preflight(capsys, path, "--measure-delay", "--accept-lag", *no_drivers)
    assert load_rig(path).limits.camera_lag == 0.85
    (line,) = [line for line in Path(path).read_text().splitlines() if "camera_lag:" in line]
    assert "#" in line, "the key's comment is kept"


def test_teach_records_neither_a_frozen_pose_nor_one_in_mid_air(lab, tmp_path, capsys, monkeypatch):
    lab.set_finger_width(0.04)
    home = lab.hardware.latest.positions

    def operator():
        lab.move_joints(home + np.eye(7)[0] * 0.1)
        yield ""
        lab.client.request(CauseMishap, SimulatedFault.JOINTS_ON)
        yield from ("", "q")

    type_answers(monkeypatch, operator())
    path = str(tmp_path / "lab.yaml")
    with lab.fault(SimulatedFault.JOINTS_FROZEN, SimulatedFault.JOINTS_ON):
        assert main(["teach", path, "--arm", "panda", "--only", "tower", *lab.options]) == 0
    lab.move_joints(home)
    lines = capsys.readouterr().out.splitlines()
    frozen, hanging = [line for line in lines if "Not recorded" in line]
    assert "the joint states have not followed the arm" in frozen
    assert "hangs in mid-air, 276 mm above the table" in hanging
    assert load_rig(path).tower == load_rig("lab").tower


def test_teach_records_a_place_only_with_the_block_in_the_fingers(
    lab, rig, tmp_path, capsys, monkeypatch
):
    lab.set_finger_width(0.07)
    to_supply = plan_route(rig, Job("red", (), ()), rig.home, holding=False).fetch

    def operator():
        for trajectory in EmbeddedPlanner(rig).plan(to_supply):
            lab.follow(trajectory)
        yield ""
        lab.set_finger_width(0.032)
        yield from ("", "s", "q")

    type_answers(monkeypatch, operator())
    path = str(tmp_path / "new lab.yaml")
    assert main(["teach", path, "--arm", "panda", "--only", "Red", *lab.options]) == 0
    output = capsys.readouterr().out
    assert "Not recorded: the fingers are 70 mm apart" in output
    assert "Left as they were: red supply 2, red supply 3." in output
    taught, template = load_rig(path), load_rig("lab")
    first, *others = taught.blocks[0].supply
    assert first.position == pytest.approx(rig.blocks[0].supply[0].position, abs=5e-4)
    assert tuple(others) == template.blocks[0].supply[1:]
    assert taught.arm == rig.arm


def test_teach_names_a_joint_whose_reading_is_not_finite(lab, tmp_path, capsys):
    arm_file = tmp_path / "arm.yaml"
    panda = shipped_path("config", "arms", "panda.yaml").read_text()
    arm_file.write_text(panda.replace(": joint_states", f": {CORRUPTED}"))
    ended = threading.Event()
    with lab.corrupting("position", "panda_joint3", np.nan), ThreadPoolExecutor(1) as relay:
        relay.submit(lab.client.spin_until, ended.is_set, 120)
        try:
            code = main(["teach", str(tmp_path / "lab.yaml"), "--arm", str(arm_file), *lab.options])
        finally:
            ended.set()
    assert code == 1
    assert f"position of panda_joint3 from {CORRUPTED}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"), [([], "name its arm with --arm"), (["--arm", "kuka"], "unknown arm")]
)
def test_teach_creates_no_rig_without_a_known_arm(tmp_path, capsys, options, message):
    assert main(["teach", str(tmp_path / "lab.yaml"), *options]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["teach", "dry-run"])
def test_a_tower_in_mid_air_is_refused(lab, edited_rig, capsys, monkeypatch, command):
    path = edited_rig("tower: {x: 0.55, y: 0.0}", "tower: {x: 0.55, y: 0.0, z: 0.3}")
    type_answers(monkeypatch, iter("q"))
    assert main([command, path, *lab.options]) == 2
    assert "tower at (x 0.55, y 0, z 0.3) hangs in mid-air" in capsys.readouterr().err


def test_a_dry_run_refuses_hardware_that_it_cannot_show_to_be_fake(lab, capsys, monkeypatch):
    monkeypatch.setattr(RigClient, "discovery_timeout", 0.5)
    before = lab.hardware.latest.positions
    assert main(["dry-run", "simulation", "--planner", "embedded", *lab.options]) != 0
    assert "cannot be shown to be fake" in capsys.readouterr().err
    assert lab.hardware.latest.positions == pytest.approx(before, abs=1e-3)
