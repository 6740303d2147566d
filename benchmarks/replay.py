"""Times `opaque replay` on bags of 640×480 at 30 Hz, beside only reading and decoding their frames.

    python -m benchmarks.replay
    python -m benchmarks.replay --minutes 1 --video

In each bag a hand builds towers without a rest, a block every five seconds, under sensor noise.
"""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import psutil
from rosbags.rosbag2 import Reader

from opaque_ros.recording import contents
from opaque_ros.recording.bag_writer import BagTopic, McapBagWriter
from tests.support.painted_scenes import ZONE, PaintedScene
from tests.support.recorded_scene import JPEG, START, STRING, TYPES, header, serialized

RATE = 30  # Hz
TOWER = ("red", "red", "blue", "red", "green", "red")
REACH_FRAMES, STILL_FRAMES = 2 * RATE, 3 * RATE
JOINT_STATES_PER_FRAME = 10
JOINT_STATE = "sensor_msgs/msg/JointState"


def tower_frames(painter):
    """The JPEGs of one tower, from the empty table to its last block."""
    for height in range(len(TOWER) + 1):
        blocks = TOWER[:height]
        _, top, right, _ = painter.box(blocks)
        for frame in range(REACH_FRAMES + STILL_FRAMES):
            scene = painter.paint(blocks)
            if height and frame < REACH_FRAMES:
                withdrawn = max(0, 2 * frame - REACH_FRAMES) * 6  # px
                painter.paint_hand(scene, right + withdrawn, top + 20)
            yield cv2.imencode(".jpg", painter.photograph(scene), [cv2.IMWRITE_JPEG_QUALITY, 90])[1]


def write_bag(folder, minutes, calibration, frames):
    topics = [(contents.INFO, STRING), (contents.CAMERA, JPEG), ("/joint_states", JOINT_STATE)]
    bag = McapBagWriter(folder, [BagTopic(*topic) for topic in topics])
    bag.write(contents.INFO, int(START * 1e9), serialized(STRING, contents.info_json(calibration)))
    joints = serialized(JOINT_STATE, header(START), ["joint"] * 9, *[np.zeros(9)] * 3)
    for index, jpeg in zip(range(round(minutes * 60 * RATE)), itertools.cycle(frames)):
        stamp = START + index / RATE
        frame = serialized(JPEG, header(stamp), "jpeg", jpeg.ravel())
        bag.write(contents.CAMERA, int(stamp * 1e9), frame)
        for _ in range(JOINT_STATES_PER_FRAME):
            bag.write("/joint_states", int(stamp * 1e9), joints)
        if index % RATE == 0:
            bag.flush()
    bag.close()


def replay(folder, video):
    """The towers, the seconds, the CPU seconds and the peak bytes of one whole command."""
    command = [sys.executable, "-m", "opaque_ros", "replay", folder, "--json"]
    command += ["--output", folder / "page.html", *(["--video", folder / "v.mp4"] * video)]
    began = time.monotonic()
    with tempfile.TemporaryFile() as output:
        process, peak = psutil.Popen(command, stdout=output, stderr=subprocess.DEVNULL), 0
        while process.status() != psutil.STATUS_ZOMBIE:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.05)
        seconds, cpu_seconds = time.monotonic() - began, sum(process.cpu_times()[:2])
        process.wait()
        output.seek(0)
        return json.load(output)["towers"], seconds, cpu_seconds, peak


def decode_only(folder):
    began = time.monotonic()
    with Reader(folder) as reader:
        cameras = [link for link in reader.connections if link.msgtype == JPEG]
        for *_, frame in reader.messages(cameras):
            cv2.imdecode(TYPES.deserialize_cdr(frame, JPEG).data, cv2.IMREAD_COLOR)
    return time.monotonic() - began


def main(arguments):
    painter = PaintedScene()
    calibration, frames = painter.calibration(person_zone=ZONE), list(tower_frames(painter))
    for minutes in arguments.minutes:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "bag")
            write_bag(folder, minutes, calibration, frames)
            size = sum(file.stat().st_size for file in folder.iterdir())
            towers, seconds, cpu_seconds, peak = replay(folder, arguments.video)
            expected = [list(TOWER[0::2]), list(TOWER[1::2])]
            right = sum([seen["human_blocks"], seen["robot_blocks"]] == expected for seen in towers)
            print(
                f"{minutes:g} min, {size / 1e6:.0f} MB: {seconds:.1f} s "
                f"({cpu_seconds:.1f} s of CPU), {peak / 1e6:.0f} MB "
                f"resident, {right} of {int(minutes * 60 * RATE) // len(frames)} whole towers "
                f"right; only decoding: {decode_only(folder):.1f} s"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--minutes", type=float, nargs="+", default=[1, 10])
    parser.add_argument("--video", action="store_true", help="write the video too")
    main(parser.parse_args())
