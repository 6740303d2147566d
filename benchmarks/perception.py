"""Perception's accuracy and speed, beside nearest hue by rows: python benchmarks/perception.py

Needs the `sim` extra and EGL. Every rig is calibrated from one picture, and every frame passes
through JPEG.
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
from perception_scenes import Hardship
from perception_studio import Studio
from tqdm import tqdm

from opaque_ros.errors import InputError
from opaque_ros.perception.calibration.fitting import calibrate, with_empty_place
from opaque_ros.perception.camera.image_files import decode_compressed, load_image
from opaque_ros.perception.reader import Reading, TowerReader
from opaque_ros.perception.sight import View
from opaque_ros.perception.watcher import TowerWatcher

TOWERS, MOVED_TOWERS, SEQUENCES = 20, 4, 4
"""For each rig."""
SAME_FOOT = 0.2
"""Two boxes whose lower edges are this near, in their widths, stand on one place."""
ROOMS = {
    "mirroring table": Hardship.MIRROR,
    "wood and cloth behind": Hardship.BACKGROUND,
    "pitch of 30 to 50°": Hardship.STEEP,
    "turned blocks": Hardship.TURNED,
    "coloured lamps": Hardship.LAMP,
    "all five": Hardship.ALL_FIVE,
    "pale and dark blocks, lit from above": Hardship.UNEVEN_FACES,
    "a thing right behind the tower": Hardship.THING_BEHIND,
}


class NearestHue:
    """The peer: names each row of the box by the nearest calibrated hue, and divides runs by the
    blocks' heights.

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
        rows = self._hsv(
            np.median(
                image[y0:y1, (2 * x0 + x1) // 3 : (x0 + 2 * x1) // 3], 1, keepdims=True
            ).astype("B")
        )
        rows = rows[rows[..., 1] > 60][::-1]
        nearest = np.abs((rows[:, :1] - self._hues + 90) % 180 - 90).argmin(1)
        runs = [
            (kind, len(list(group)) / self._heights[kind])
            for kind, group in itertools.groupby(nearest)
        ]
        # A box is wider than its blocks, and the top face makes the last run taller.
        unit = 0.8 * (x1 - x0)
        if not self._repeats:
            kinds = (kind for kind, length in runs if length > 0.25 * unit)
            return tuple(self._names[kind] for kind, _ in itertools.groupby(kinds))
        return tuple(
            self._names[kind] for kind, length in runs for _ in range(round(length / unit))
        )


class Tally:
    """Verdicts by set of pictures."""

    def __init__(self):
        self.counts = collections.defaultdict(collections.Counter)

    def add(self, name, reading, peer_blocks, truth):
        verdict = (
            "not sure" if not reading.sure else "right" if reading.blocks == truth else "wrong"
        )
        self.counts[name][verdict] += 1
        if peer_blocks is not None:
            self.counts[name]["peer right" if peer_blocks == truth else "peer wrong"] += 1

    def show(self):
        print(
            "| Pictures | Refused | Right | Not sure | Wrong | Nearest hue: right | wrong |\n"
            + "| --- " * 7
            + "|"
        )
        for name, count in self.counts.items():
            columns = ("refused", "right", "not sure", "wrong", "peer right", "peer wrong")
            print(
                f"| {name} | " + " | ".join(str(count[column]) for column in columns) + " |",
                flush=True,
            )


def labelled(folder):
    """The pictures, blocks and boxes in a folder's labels.csv, by the subfolder that they are
    in.
    """
    sets = collections.defaultdict(list)
    with (folder / "labels.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            if row["box"]:
                blocks, box = tuple(row["blocks"].split()), tuple(map(int, row["box"].split()))
                sets[row["file"].partition("/")[0]].append(
                    (load_image(folder / row["file"]), blocks, box)
                )
    return sets


def benches(folder, tally):
    """Calibrate on each row in turn, and read every other whose blocks are then known, with its
    box.
    """
    for name, rows in labelled(folder).items():
        for known in rows:
            try:
                calibration = calibrate(*known)
            except InputError:
                tally.counts[name]["refused"] += 1
                continue
            reader, peer = TowerReader(calibration), NearestHue(calibration)
            for image, blocks, box in (
                row for row in rows if row is not known and set(row[1]) <= set(known[1])
            ):
                tally.add(name, reader.read(image, box), peer.read(image, box), blocks)


def round_one(folder, tally):
    """Calibrate on each tower, and read with no box every picture in which its bottom block stands
    there alone.
    """
    for name, rows in labelled(folder).items():
        for tower in (row for row in rows if len(row[1]) > 1):
            reader = TowerReader(calibrate(*tower))
            for image, blocks, box in rows:
                if blocks == tower[1][:1] and has_same_foot(box, tower[2]):
                    tally.add(f"{name}, round one", reader.read(image), None, blocks)


def has_same_foot(box, other):
    across, down = abs(box[0] + box[2] - other[0] - other[2]) / 2, abs(box[3] - other[3])
    return max(across, down) < SAME_FOOT * (box[2] - box[0])


def photographs(folder, tally):
    for rig, photos in labelled(folder).items():
        boxed = rig != "studio"
        calibration = calibrate(*photos[0])
        reader, peer = TowerReader(calibration), NearestHue(calibration, repeats=False)
        for image, blocks, box in photos:
            tally.add(
                rig, reader.read(image, box if boxed else None), peer.read(image, box), blocks
            )


def calibrated(rig):
    return calibrate(decode_compressed(rig.known.jpeg), rig.known.blocks, rig.known.box, rig.zone)


def towers(rig, calibration, tally, room):
    reader, peer = TowerReader(calibration), NearestHue(calibration)
    for moved in [False] * TOWERS + [True] * MOVED_TOWERS:
        shot = rig.tower(moved)
        image, name = decode_compressed(shot.jpeg), f"{room}, moved camera" if moved else room
        tally.add(
            name,
            reader.read(image, shot.box if moved else None),
            peer.read(image, shot.box),
            shot.blocks,
        )


def growth(rig, calibration, tally, room):
    """Watch a tower grow, with a picture of the empty place.

    At the end, a block at some height is changed.
    """
    calibration = with_empty_place(calibration, decode_compressed(rig.empty()))
    watcher, peer, stamps = (
        TowerWatcher(calibration, live=False),
        NearestHue(calibration),
        itertools.count(),
    )
    for shot in rig.growth():
        image = decode_compressed(shot.jpeg)
        tally.add(
            f"{room}, watched",
            watched(watcher, image, stamps),
            peer.read(image, shot.box),
            shot.blocks,
        )


def game(rig, calibration, tally, room):
    """What a game does: one calibration, then each height from 0 up, with no box and no picture of
    the empty place.
    """
    reader, watcher, stamps = (
        TowerReader(calibration),
        TowerWatcher(calibration, live=False),
        itertools.count(),
    )
    for jpeg, blocks in rig.game():
        image = decode_compressed(jpeg)
        tally.add(f"{room}, a game's pictures", reader.read(image), None, blocks)
        tally.add(f"{room}, a game watched", watched(watcher, image, stamps), None, blocks)


def watched(watcher, image, stamps):
    """What `watcher` vouches for after half a second of `image`."""
    sight = [watcher.see(image, next(stamps) / RATE) for _ in range(RATE // 2)][-1]
    return Reading(sight.blocks, sight.view is View.CLEAR, sight.reason)


def rendered(studio, room, seeds, tally):
    """Read the towers of one kind of room.

    Returns the findings of its sequences with a hand, if it is a plain one.
    """
    findings, hardship = collections.Counter(), ROOMS.get(room, Hardship.NONE)
    for seed in tqdm(seeds, room, disable=None):
        rig = Rig(studio, seed, hardship)
        try:
            calibration = calibrated(rig)
            towers(rig, calibration, tally, room)
            game(rig, calibration, tally, room)
            if hardship:
                growth(rig, calibration, tally, room)
        except InputError as error:
            print(f"{room}, rig {seed}: {error}")
            tally.counts[room]["refused"] += 1
            continue
        for _ in range(0 if hardship else SEQUENCES):
            findings.update(sequence(rig, calibration))
    return findings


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
            findings.add(
                "with a frame of missed hand" if frame.in_zone else "with a frame of false alarm"
            )
    return findings


def speed(size, seed):
    """Print the CPU time of each frame: to read it alone, to watch it in a sequence with a hand,
    and for the peer.
    """
    studio, times = Studio(size), collections.defaultdict(list)

    def timed(name, work, *arguments):
        began = time.thread_time()
        work(*arguments)
        times[name].append(1000 * (time.thread_time() - began))

    for index in range(3):
        rig = Rig(studio, [seed, index], Hardship.NONE)
        calibration = calibrated(rig)
        reader, peer, watcher = (
            TowerReader(calibration),
            NearestHue(calibration),
            TowerWatcher(calibration),
        )
        shots = [
            (decode_compressed(shot.jpeg), shot.box)
            for shot in (rig.tower(False) for _ in range(TOWERS))
        ]
        frames = [decode_compressed(frame.jpeg) for frame in rig.sequence()]
        # The first frame builds the colour table.
        reader.read(frames[0]), watcher.see(frames[0], -1)
        for image, box in shots:
            timed("read", reader.read, image)
            timed("nearest hue", peer.read, image, box)
        for step, image in enumerate(frames):
            timed("watch", watcher.see, image, step / RATE)
    studio.close()
    figures = (
        f"{name} {np.median(each):.1f} / {np.percentile(each, 95):.1f}"
        for name, each in times.items()
    )
    print(f"{size[0]}×{size[1]}, ms, median / 95th percentile: {'; '.join(figures)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=2029)
    parser.add_argument("--rigs", type=int, default=50, help="in plain rooms")
    parser.add_argument("--hard-rigs", type=int, default=10, help="in each harder kind of room")
    parser.add_argument("--photos", type=Path, help="a folder with labels.csv, studio/ and desk/")
    parser.add_argument(
        "--benches", type=Path, nargs="*", default=[], help="folders with labels.csv, to cross-read"
    )
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    tally, studio, seed = Tally(), Studio(), arguments.seed
    if arguments.photos:
        photographs(arguments.photos, tally)
    for folder in arguments.benches:
        benches(folder, tally)
        round_one(folder, tally)
    findings = rendered(studio, "plain", [[seed, index] for index in range(arguments.rigs)], tally)
    for room, hardship in ROOMS.items():
        rendered(
            studio,
            room,
            [[seed, index, hardship.value] for index in range(arguments.hard_rigs)],
            tally,
        )
    studio.close()
    tally.show()
    print("; ".join(f"{count} {finding}" for finding, count in findings.most_common()), flush=True)
    for size in ((640, 480), (1920, 1080)):
        speed(size, arguments.seed)


if __name__ == "__main__":
    main()
