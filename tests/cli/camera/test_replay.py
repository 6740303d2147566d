import os
import re
from dataclasses import replace

import cv2
import numpy as np
import pytest
from rosbags.rosbag2 import StoragePlugin, Writer

from opaque_ros.perception.calibration.file import save_calibration
from opaque_ros.recording import contents
from tests.support import command_line
from tests.support.painted_scenes import PaintedScene
from tests.support.plane_games import short_table
from tests.support.recorded_scene import (
    JPEG,
    RAW,
    STRING,
    TYPES,
    RecordedScene,
    jpeg_frame,
    raw_frame,
    serialized,
)

opaque = command_line.opaque


@pytest.fixture(scope="module")
def calibration():
    return PaintedScene().calibration()


@pytest.fixture(scope="module")
def session(tmp_path_factory, calibration, tables):
    """In round 2 the camera took green for blue. The recorder was restarted in round 3."""
    folder = tmp_path_factory.mktemp("bags")
    scene = RecordedScene(folder / "demo", calibration)
    scene.start(tables["opaque"])
    scene.play("red")
    scene.film(scene=np.zeros((480, 640, 3), np.uint8))
    scene.play("blue", filmed="green")
    scene.begin_bag(folder / "demo-part2")
    scene.play("red")
    scene.film(["red"])
    scene.bag.close()
    return folder


def summary(tower):
    return tower["human_blocks"], tower["robot_blocks"], tower["reward"]


def write_foreign_bag(folder, topics, towers=(), storage=StoragePlugin.SQLITE3):
    """Its camera stamps every frame 0."""
    painter = PaintedScene()
    with Writer(folder, version=9, storage_plugin=storage) as bag:
        links = [bag.add_connection(*topic, typestore=TYPES) for topic in topics.items()]
        encoders = {RAW: raw_frame, JPEG: jpeg_frame, STRING: lambda *_: serialized(STRING, "hi")}
        for index, blocks in enumerate(towers or [()]):
            for link in links:
                message = encoders[link.msgtype](painter.picture(blocks), 0.0)
                for frame in range(3):
                    bag.write(link, 10**18 + (3 * index + frame) * 200_000_000, message)


def test_a_misreading_shows_as_a_difference_from_the_log(opaque, session):
    result = opaque.json("replay", session)
    (tower,) = result["towers"]
    assert summary(tower) == (["red", "green", "red"], ["red"] * 3, 5)
    assert summary(tower["logged"]) == (["red", "blue", "red"], ["red"] * 3, 6)
    (difference,) = result["differences"]
    assert difference | {"time": 0} == {
        **{"tower": 0, "step": 1, "player": "human", "time": 0},
        **{"logged": "blue", "seen": "green", "lasting": True},
    }
    assert not opaque.files()


@pytest.mark.slow
def test_the_page_has_each_rounds_picture_and_the_video_runs_in_real_time(opaque, session):
    text = opaque.text("replay", session, "--video", "paper.mp4")
    difference = "block: the log has blue, and the frames show green."
    page = (opaque.folder / "opaque-replay.html").read_text()
    assert difference in text
    assert difference in page
    captions = re.findall(r"<img src=\"data:image/jpeg[^>]+>\s*<figcaption>([^\n]+)", page)
    assert [caption[:8] for caption in captions[:3]] == ["Round 1:", "Round 2:", "Round 3:"]
    assert (difference in captions[3], "too dark" in captions[4], len(captions)) == (True, True, 5)
    video = cv2.VideoCapture(str(opaque.folder / "paper.mp4"))
    seconds = video.get(cv2.CAP_PROP_FRAME_COUNT) / video.get(cv2.CAP_PROP_FPS)
    assert seconds == pytest.approx(7.2, abs=0.5)


def test_another_calibration_reads_the_same_frames_afresh(opaque, session, calibration):
    names = {"green": "blue", "blue": "GREEN"}
    blocks = {names.get(name, name): block for name, block in calibration.blocks.items()}
    save_calibration(replace(calibration, blocks=blocks), opaque.folder / "other.yaml")
    result = opaque.json("replay", session, "--calibration", "other.yaml")
    assert (summary(result["towers"][0])[2], result["differences"]) == (6, [])


def test_a_block_that_was_swapped_or_never_seen_is_a_difference_too(opaque, calibration, tables):
    scene = RecordedScene(opaque.folder / "bag", calibration)
    scene.start(tables["opaque"])
    scene.film(["yellow"])
    scene.play("red")
    scene.trial.enter("blue", "hidden by a sleeve")
    scene.log_events()
    scene.bag.flush()
    lines = opaque.text("replay", "bag").splitlines()
    assert lines[1].endswith("the log has red, and the frames show yellow for a while.")
    assert lines[2].endswith("entry: hidden by a sleeve), and the frames never show it clearly.")


def test_a_bag_with_no_frames_gives_the_log_and_says_so(opaque, tables):
    scene = RecordedScene(opaque.folder / "bag", calibration=None)
    scene.start(tables["opaque"])
    scene.play("red")
    scene.bag.close()
    result = opaque.json("replay", "bag", "--output", "page.html")
    assert (result["towers"], summary(result["unread"][0])) == ([], (["red"], ["red"], 5))
    assert "holds no frames" in (opaque.folder / "page.html").read_text()
    assert "no frames" in opaque.refusal("replay", "bag", "--video", "paper.mp4")


def test_a_game_in_a_plane_is_given_as_the_log_has_it(opaque, calibration):
    scene = RecordedScene(opaque.folder / "bag", calibration)
    scene.start(short_table())
    trial = scene.trial
    trial.show()
    trial.arm_finished(trial.state.jobs)
    move = trial.state.episode.in_play.human_actions[0]
    trial.steer(move)
    trial.show()
    trial.arm_finished(trial.state.jobs)
    scene.log_events()
    scene.film()
    result = opaque.json("replay", "bag", "--output", "page.html")
    assert (result["towers"], result["unread"][0]["human_blocks"]) == ([], [move])
    assert (result["warnings"], result["unread"][0]["unfinished"]) == ([], True)
    page = (opaque.folder / "page.html").read_text()
    assert (page.count("data:image/jpeg"), page.count("data:image/svg")) == (1, 1)


@pytest.mark.parametrize(
    ("image_type", "storage"), [(RAW, StoragePlugin.SQLITE3), (JPEG, StoragePlugin.MCAP)]
)
def test_another_tools_bag_with_only_images_is_read(opaque, calibration, image_type, storage):
    towers = [(), ("blue",), ("blue", "blue"), ("blue",), (), ("red", "green"), ()]
    write_foreign_bag(opaque.folder / "bag", {"/usb_cam/image": image_type}, towers, storage)
    assert "give its camera's with --calibration" in opaque.refusal("replay", "bag")
    save_calibration(calibration, opaque.folder / "camera.yaml")
    result = opaque.json("replay", "bag", "--calibration", "camera.yaml", "--output", "page.html")
    towers = [summary(tower) for tower in result["towers"]]
    assert towers == [(["blue"], ["blue"], 7), (["red"], ["green"], -5)]


def test_one_of_several_cameras_must_be_chosen(opaque, calibration):
    topics = dict.fromkeys(["/left", "/left/compressed", "/right", "/depth/image"], JPEG)
    write_foreign_bag(opaque.folder / "bag", topics, [("red", "red")])
    save_calibration(calibration, opaque.folder / "camera.yaml")
    words = "replay", "bag", "--calibration", "camera.yaml"
    assert "--image: /left, /right\n" in opaque.refusal(*words)
    assert opaque.json(*words, "--image", "right")["towers"][0]["reward"] == 5


def test_a_cut_bag_is_read_as_far_as_it_goes(opaque, session):
    whole = (session / "demo" / "demo_0.mcap").read_bytes()
    (opaque.folder / "cut.mcap").write_bytes(whole[: len(whole) * 3 // 5])
    result = opaque.json("replay", "cut.mcap")
    assert summary(result["towers"][0]) == (["red"], ["red"], 5)
    assert result["towers"][0]["unfinished"]
    assert "cut.mcap is cut short" in opaque.err


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.mcap", b"", "no ROS 2 bag"),
        ("a.mcap", b"\x89MCAP0\r\n\x01" + b"z" * 9, "cut short before its first message"),
        ("a.db3", b"Dear diary", "no ROS 2 bag"),
        ("a.jpg", b"\xff\xd8\xff", "no ROS 2 bag"),
        ("a.bag", b"#ROSBAG V2.0", "ROS 1 bag"),
    ],
)
def test_a_foreign_file_is_refused_in_one_line(opaque, name, content, message):
    (opaque.folder / name).write_bytes(content)
    assert message in opaque.refusal("replay", name)
    assert "no ROS 2 bag" in opaque.refusal("replay", ".")


def test_another_users_bag_is_not_taken_for_a_foreign_file(opaque, monkeypatch):
    (opaque.folder / "bags" / "theirs").mkdir(parents=True)
    monkeypatch.setattr(os, "access", lambda path, _: "theirs" not in str(path))
    assert "bags/theirs: Permission denied" in opaque.refusal("replay", "bags")


def test_a_bag_of_other_topics_or_of_a_later_version_is_refused(opaque, monkeypatch):
    write_foreign_bag(opaque.folder / "talk", {"/chatter": STRING})
    assert "no image topic; it holds /chatter" in opaque.refusal("replay", "talk")
    with monkeypatch.context() as later:
        later.setattr(contents, "VERSION", 2)
        RecordedScene(opaque.folder / "later", calibration=None).bag.close()
    assert "version 1, found 2" in opaque.refusal("replay", "later")
