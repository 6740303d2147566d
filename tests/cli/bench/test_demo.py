import json
import os
import signal
from pathlib import Path

import psutil
import pytest

from opaque_ros.cli.main import main
from opaque_ros.recording.bag_reader import Bag
from tests.support.browser import keep_picture
from tests.support.patient_rig import patient_rig
from tests.support.running_command import running
from tests.support.visitor import Visitor


def last_headers(bag):
    """The last message of each topic, or its first transform or marker, has a header or None."""
    last = {message.topic: message for message in Bag(Path(bag)).messages()}
    headers = {}
    for topic, message in last.items():
        fields = vars(message.parsed())
        parts = fields.get("transforms") or fields.get("markers")
        headers[topic] = parts[0].header if parts else fields.get("header")
    return headers


@pytest.mark.system
def test_a_scripted_tower_survives_a_stalled_node_and_leaves_a_picture_a_bag_and_no_process(
    tmp_path, capsys
):
    words = ["--play", "Red, blue,red", "--algorithm", "transparent", "--robot-type", "capable"]
    words += ["--speed", 5, "--restock-error", 8, 20, "--seed", 1, "--record", "bags"]
    rig = patient_rig(tmp_path, heartbeat=3.0)
    with running("demo", *words, "--rig", rig, "--json", "--output", "out", cwd=tmp_path) as demo:
        demo.expect("(Display): http://127.0.0.1")
        nodes = demo.nodes()
        demo.expect("(round 1)")
        nodes["scoring"].suspend()
        demo.expect("(paused): The scoring node")
        nodes["scoring"].resume()
        (tower,) = json.loads(demo.stdout.read())["towers"]
        assert demo.wait(60) == 0
    assert " ".join(sorted(nodes)) == "arm display perception recorder scoring simulator trial"
    assert not any(node.is_running() for node in nodes.values())
    assert tower["standing"] == ["red", "yellow", "blue", "yellow", "red", "yellow"]
    assert tower["reward"] == -11
    assert (tmp_path / tower["picture"]).read_bytes().startswith(b"\x89PNG")

    assert main(["replay", str(tmp_path / "bags"), "--json"]) == 0
    replay = json.loads(capsys.readouterr().out)
    (seen,) = replay["towers"]
    assert (seen["human_blocks"], seen["reward"]) == (["red", "blue", "red"], -11)
    assert (replay["differences"], replay["warnings"]) == ([], [])
    headers = last_headers(seen["bag"])
    assert headers.keys() >= {"/joint_states", "/tf", "/tf_static", "/arm/scene", "/diagnostics"}
    assert all(
        header.frame_id and (header.stamp.sec or header.stamp.nanosec)
        for header in headers.values()
        if header
    )


@pytest.mark.system
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_ending_the_demo_ends_every_node(tmp_path, monkeypatch, number):
    monkeypatch.setenv("ROS_DOMAIN_ID", "215")
    with running("demo", "--json", cwd=tmp_path) as demo:
        assert demo.expect(r"--domain (\d+)") != "215"
        nodes = list(demo.nodes().values())
        assert {node.environ()["ROS_AUTOMATIC_DISCOVERY_RANGE"] for node in nodes} == {"LOCALHOST"}
        demo.send_signal(number)
        # A shell shows both as 128 + number. Python ends by the signal itself if Ctrl-C came within
        # an `exec`.
        assert demo.wait(30) in (128 + number, -number)
    _, alive = psutil.wait_procs(nodes, timeout=30)
    assert all(node.status() == psutil.STATUS_ZOMBIE for node in alive)
    assert not list(tmp_path.iterdir())


@pytest.mark.system
def test_a_visitor_watches_the_arm_guesses_and_is_told_why(page, tmp_path):
    from playwright.sync_api import expect  # `page` has skipped the test if it is missing.

    words = ["--interactive", "--algorithm", "transparent", "--robot-type", "capable"]
    words += ["--speed", 6, "--idle", 0]
    rig = patient_rig(tmp_path, tool_speed=0.5, tool_acceleration=3)
    with running("demo", *words, "--rig", rig, cwd=tmp_path) as demo:
        page.set_default_timeout(300_000)
        visitor = Visitor(demo.expect(r"Display: (\S+)"))
        visitor.waits_for_turn()
        assert not demo.nodes()["simulator"].children()
        page.goto(visitor.url)
        page.click("button:text('Start')")
        for number, block in enumerate(("red", "yellow", "yellow"), 1):
            page.wait_for_selector(f"#progress:text('Round {number} of 3')")
            page.wait_for_selector("#turn:text('Your turn')")
            keep_picture(page, "display")
            state = page.request.get(visitor.url + "state").text()
            assert "transparent" not in state
            assert "showing" not in state
            page.dblclick(f"#choices button:has-text('{block}')")
        page.wait_for_selector("#turn:text('Which robot was it?')")
        page.wait_for_selector("#arm:visible")
        assert page.inner_text("#score") == "10"
        # The width is 0 while a frame loads.
        expect(page.locator("#camera")).to_have_js_property("naturalWidth", 640, timeout=300_000)
        (viewer,) = demo.nodes()["simulator"].children()
        assert os.sched_getscheduler(viewer.pid) == os.SCHED_IDLE
        page.click("#choices button:has-text('confused')")
        page.wait_for_selector("#turn:text('No, it was the capable robot')")
        keep_picture(page, "answer")
        assert "the confused robot cannot lift yellow" in page.inner_text("#ending")
        page.click("text=Play a second tower")
        page.wait_for_selector("#turn:text('Your turn')")
        assert page.inner_text("#score") == "0"
    assert not viewer.is_running()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--play", "red,purple,red"], "unknown block 'purple'"),
        (["--play", "red,red"], "names 2 blocks; this tower takes 3"),
        (["--robot-type", "clever"], "unknown robot type 'clever'"),
        (["--speed", "0"], "--speed must be above 0"),
        (["--controllers", "ros2_control", "--speed", "2"], "the speed must be 1, not 2"),
        (["--restock-error", "8", "nan"], "restocking error must be from 0 to 45 degrees, not nan"),
        (["--restock-error", "8"], "expected 2 arguments"),
        (["--table", "absent.json"], "absent.json: No such file"),
        (["--game", "line"], "line: this is not a tower game or a game in a plane"),
        (["--game", "plane", "--play", "up,up"], "names 2 moves; this game takes 9"),
        (["--game", "plane", "--table", "mine.json"], "--game does not go with --table"),
        (["--shown-by", "1"], "need --game"),
    ],
)
def test_bad_options_give_one_message_before_anything_starts(capsys, words, message):
    assert main(["demo", "--json", *words]) == 2
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert message in error


def test_real_controllers_that_are_not_installed_are_named(capsys, monkeypatch):
    monkeypatch.setenv("AMENT_PREFIX_PATH", "")
    assert main(["demo", "--json", "--controllers", "ros2_control"]) == 2
    assert "need the package controller_manager" in capsys.readouterr().err


@pytest.mark.system
def test_an_unreachable_supply_is_refused_by_file_and_position(edited_rig, tmp_path):
    rig = edited_rig("{x: 0.21, y: 0.39}", "{x: 0.21, y: 1.4}")
    with running("demo", "--json", "--rig", rig, cwd=tmp_path) as demo:
        assert "y 1.4" in demo.expect(r"opaque: .*lab\.yaml: (.*out of reach)")
        assert demo.wait(60) == 2
