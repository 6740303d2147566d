"""Perception's accuracy and speed, beside nearest hue by rows: python benchmarks/perception.py

Needs the `sim` extra and EGL. Every rig is calibrated from one picture, and every frame passes through JPEG.
"""

import argparse
import collections
import csv
import itertools
import time
from pathlib import Path

import cv2
import numpy as np
from perception_cases import RATE, Rig
from perception_scenes import Studio
from tqdm import tqdm

from opaque_ros.errors import InputError
from opaque_ros.perception.frames import decode_compressed, load_picture
from opaque_ros.perception.learning import calibrate
from opaque_ros.perception.reader import TowerReader
from opaque_ros.perception.sight import View
from opaque_ros.perception.watcher import TowerWatcher

TOWERS, MOVED_TOWERS, SEQUENCES = 20, 4, 4
"""For each rig."""


class NearestHue:
    """The peer: names each row of the box by the nearest calibrated hue, and divides runs by the blocks' heights.

    Told that no block `repeats`, it takes each run for one block.
    """

    def __init__(self, calibration, repeats=True):
        self._repeats = repeats
        self._names, looks = calibration.names, calibration.blocks.values()
        self._hues = self._hsv(np.uint8([[look.colours[0][::-1] for look in looks]]))[0, :, 0]
        self._heights = [look.height for look in looks]

    @staticmethod
    def _hsv(image):
        return cv2.cvtColor(image, cv2.COLOR_BGR2HSV).astype(int)

    def read(self, image, box):
        x0, y0, x1, y1 = np.maximum(box, 0)
        rows = self._hsv(np.median(image[y0:y1, (2 * x0 + x1) // 3 : (x0 + 2 * x1) // 3], 1, keepdims=True).astype("B"))
        rows = rows[rows[..., 1] > 60][::-1]
        nearest = np.abs((rows[:, :1] - self._hues + 90) % 180 - 90).argmin(1)
        runs = [(kind, len(list(group)) / self._heights[kind]) for kind, group in itertools.groupby(nearest)]
        # A box is wider than its blocks, and the top face makes the last run taller.
        unit = 0.8 * (x1 - x0)
        if not self._repeats:
            kinds = (kind for kind, length in runs if length > 0.25 * unit)
            return tuple(self._names[kind] for kind, _ in itertools.groupby(kinds))
        return tuple(self._names[kind] for kind, length in runs for _ in range(round(length / unit)))


class Tally:
    """Verdicts by set of pictures."""

    def __init__(self):
        self.counts = collections.defaultdict(collections.Counter)

    def add(self, name, reading, peer_blocks, truth):
        verdict = "not sure" if not reading.sure else "right" if reading.blocks == truth else "wrong"
        self.counts[name].update([verdict, "peer right" if peer_blocks == truth else "peer wrong"])

    def show(self):
        print("| Pictures | Right | Not sure | Wrong | Nearest hue: right | wrong |\n" + "| --- " * 6 + "|")
        for name, count in self.counts.items():
            columns = ("right", "not sure", "wrong", "peer right", "peer wrong")
            print(f"| {name} | " + " | ".join(str(count[column]) for column in columns) + " |")


def photographs(folder, tally):
    with (folder / "labels.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    for rig, boxed in (("studio", False), ("desk", True)):
        photos = [
            (load_picture(folder / row["file"]), tuple(row["blocks"].split()), tuple(map(int, row["box"].split())))
            for row in rows
            if row["file"].startswith(rig) and row["box"]
        ]
        calibration = calibrate(*photos[0])
        reader, peer = TowerReader(calibration), NearestHue(calibration, repeats=False)
        for image, blocks, box in photos:
            tally.add(rig, reader.read(image, box if boxed else None), peer.read(image, box), blocks)


def calibrated(rig):
    return calibrate(decode_compressed(rig.known.jpeg), rig.known.blocks, rig.known.box, rig.zone)


def towers(rig, calibration, tally):
    reader, peer = TowerReader(calibration), NearestHue(calibration)
    for moved in [False] * TOWERS + [True] * MOVED_TOWERS:
        shot = rig.tower(moved)
        image, name = decode_compressed(shot.jpeg), "rendered, moved camera" if moved else "rendered"
        tally.add(name, reader.read(image, shot.box if moved else None), peer.read(image, shot.box), shot.blocks)


def sequence(rig, calibration):
    """What happened in one sequence with a hand, as a set of findings."""
    watcher, findings, since_gone = TowerWatcher(calibration), {"sequences"}, 0
    for index, frame in enumerate(rig.sequence()):
        sight = watcher.see(decode_compressed(frame.jpeg), index / RATE)
        since_gone += frame.gone
        if sight.view is View.CLEAR and sight.blocks != frame.standing:
            findings.add("with a false placement")
        if sight.view is View.CLEAR and 0 < since_gone <= 0.6 * RATE:
            findings.add("clear within 0.6 s of the hand leaving")
        if frame.in_zone is not None and sight.person_near != frame.in_zone:
            findings.add("with a frame of missed hand" if frame.in_zone else "with a frame of false alarm")
    return findings


def speed(size, seed):
    """Print the CPU time of each frame: to read it alone, to watch it in a sequence with a hand, and for the peer."""
    studio, times = Studio(size), collections.defaultdict(list)

    def timed(name, work, *arguments):
        began = time.thread_time()
        work(*arguments)
        times[name].append(1000 * (time.thread_time() - began))

    for index in range(3):
        rig = Rig(studio, [seed, index])
        calibration = calibrated(rig)
        reader, peer, watcher = TowerReader(calibration), NearestHue(calibration), TowerWatcher(calibration)
        shots = [(decode_compressed(shot.jpeg), shot.box) for shot in (rig.tower(False) for _ in range(TOWERS))]
        frames = [decode_compressed(frame.jpeg) for frame in rig.sequence()]
        # The first frame builds the colour table.
        reader.read(frames[0]), watcher.see(frames[0], -1)
        for image, box in shots:
            timed("read", reader.read, image)
            timed("nearest hue", peer.read, image, box)
        for step, image in enumerate(frames):
            timed("watch", watcher.see, image, step / RATE)
    studio.close()
    figures = (f"{name} {np.median(each):.1f} / {np.percentile(each, 95):.1f}" for name, each in times.items())
    print(f"{size[0]}×{size[1]}, ms, median / 95th percentile: {'; '.join(figures)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=2029)
    parser.add_argument("--rigs", type=int, default=50, help="0 measures only photographs and speed")
    parser.add_argument("--photos", type=Path, help="a folder with labels.csv, studio/ and desk/")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    tally, findings, studio = Tally(), collections.Counter(), Studio()
    if arguments.photos:
        photographs(arguments.photos, tally)
    for index in tqdm(range(arguments.rigs), "rigs", disable=None):
        rig = Rig(studio, [arguments.seed, index])
        try:
            calibration = calibrated(rig)
        except InputError as error:
            print(f"Rig {index} was not calibrated, so its towers count as not sure: {error}")
            tally.counts["rendered"]["not sure"] += TOWERS
            tally.counts["rendered, moved camera"]["not sure"] += MOVED_TOWERS
            continue
        towers(rig, calibration, tally)
        for _ in range(SEQUENCES):
            findings.update(sequence(rig, calibration))
    studio.close()
    tally.show()
    print("; ".join(f"{count} {finding}" for finding, count in findings.most_common()), flush=True)
    for size in ((640, 480), (1920, 1080)):
        speed(size, arguments.seed)


if __name__ == "__main__":
    main()
