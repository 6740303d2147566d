import json
from pathlib import Path

import cv2
import pytest

from opaque_ros.cli.main import main
from opaque_ros.perception.calibration.file import save_calibration
from tests.support.painted_scenes import PaintedScene, write_video

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def calibration():
    return PaintedScene().calibration()


@pytest.fixture
def read(calibration, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save_calibration(calibration, "rig.yaml")
    cv2.imwrite("reds.jpg", PaintedScene().picture(["red"] * 6))

    def run(arguments, code=0):
        assert main(["read", "--calibration", "rig.yaml", *arguments.split()]) == code
        printed = capsys.readouterr()
        if code:
            return printed.err
        return json.loads(printed.out) if "--json" in arguments else printed.out

    return run


def test_a_picture_is_read_in_words_or_as_json(read):
    assert read("reds.jpg") == "red, red, red, red, red, red\n"
    report = read("reds.jpg --json --output seen.json")
    assert (report["blocks"], report["sure"]) == (["red"] * 6, True)
    assert json.loads(Path("seen.json").read_text()) == report


def test_not_being_sure_gives_a_reason_and_no_blocks(read):
    moved = PaintedScene(foot=(120, 460), width=30)
    cv2.imwrite("moved.png", moved.picture(["blue", "green"]))
    report = read("moved.png --json")
    assert (report["blocks"], report["sure"], bool(report["reason"])) == ([], False, True)
    assert read("moved.png --box 100 380 140 465") == "blue, green\n"


def test_a_drawing_outlines_the_blocks(read):
    read("reds.jpg --draw seen.png")
    changed = cv2.absdiff(cv2.imread("seen.png"), cv2.imread("reds.jpg")).max(2) > 40
    assert changed[195:425, 300].all()
    assert not changed[100:, :290].any()


def test_a_folder_is_read_past_a_damaged_picture(read):
    Path("broken.png").write_text("oops")
    pictures = read(". --json --draw seen")["pictures"]
    assert [(entry["file"], entry["sure"]) for entry in pictures] == [
        ("broken.png", False),
        ("reds.jpg", True),
    ]
    assert [path.name for path in Path("seen").iterdir()] == ["reds.jpg.png"]


def test_a_video_gives_each_change_and_ends_on_the_last(read):
    painter = PaintedScene(noise=0)
    one, two = painter.paint(["red"]), painter.paint(["red", "red"])
    held = painter.paint_hand(two.copy(), 328, 368)
    write_video("whole.avi", [one] * 15 + [held] * 8 + [two] * 6)
    report = read("whole.avi --json")
    assert [(entry["seconds"], entry["blocks"]) for entry in report["changes"]] == [
        (0.3, ["red"]),
        (1.5, []),
        (2.6, ["red", "red"]),
    ]
    assert (report["sure"], report["blocks"]) == (True, ["red", "red"])
    write_video("cut.avi", [one] * 6 + [held])
    assert read("cut.avi --json")["sure"] is False


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.jpg", "absent.jpg: No such file"),
        ("rig.yaml", "rig.yaml: this is not a picture or a video"),
        ("reds.jpg --box 700 0 900 90", "reds.jpg: the box 700 0 900 90 lies outside"),
        ("reds.jpg --draw reds.jpg", "would overwrite"),
        ("reds.jpg --draw seen.txt", "must end in .png or .jpg"),
        ("reds.jpg --calibration reds.jpg", "reds.jpg: this is not UTF-8 text"),
    ],
)
def test_bad_input_exits_2_with_the_cause(read, arguments, message):
    assert message in read(arguments, code=2)


GROWING = [["blue"], ["blue", "green"], ["blue", "green", "green"]]


@pytest.mark.parametrize("name", ["stream.mjpeg", "stream"])
def test_a_raw_stream_of_jpegs_is_a_video(read, name):
    frames = [
        cv2.imencode(".jpg", PaintedScene().picture(blocks))[1].tobytes() for blocks in GROWING
    ]
    Path(name).write_bytes(b"".join(frame * 10 for frame in frames))
    assert [change["blocks"] for change in read(f"{name} --json")["changes"]] == GROWING


def test_a_picture_with_no_suffix_is_still_a_picture(read):
    Path("reds.jpg").rename("reds")
    assert read("reds") == "red, red, red, red, red, red\n"


@pytest.mark.parametrize("rate", [2, 1, 0.2])
def test_a_video_with_one_frame_of_each_tower_shows_them_all(read, rate):
    write_video("sparse.mp4", [PaintedScene().picture(blocks) for blocks in GROWING], rate, "mp4v")
    report = read("sparse.mp4 --json")
    assert [change["blocks"] for change in report["changes"]] == GROWING
    assert report["blocks"] == GROWING[-1]
