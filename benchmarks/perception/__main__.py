"""Perception's accuracy and speed, beside a nearest-hue baseline: python benchmarks/perception

Needs the `sim` extra and EGL. Every rig is calibrated from one image, and every frame passes
through JPEG.
"""

import argparse
import collections
import csv
import itertools
import time
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from cases import FRAME_RATE, RenderedRig
from renderer import SceneRenderer
from scenes import Difficulty
from tqdm import tqdm

from opaque_ros.errors import InputError
from opaque_ros.perception.calibration.fitting import calibrate, with_empty_place
from opaque_ros.perception.camera.image_files import decode_compressed, load_image
from opaque_ros.perception.reader import Reading, TowerReader
from opaque_ros.perception.sight import View
from opaque_ros.perception.watcher import TowerWatcher

TOWERS, MOVED_TOWERS, SEQUENCES = 20, 4, 4  # for each rig
SAME_FOOT = 0.2  # box widths between the feet of two towers that stand in one place
ROOMS = {
    "mirroring table": Difficulty.MIRROR,
    "wood and cloth behind": Difficulty.BACKGROUND,
    "pitch of 30 to 50°": Difficulty.STEEP,
    "turned blocks": Difficulty.TURNED,
    "coloured lamps": Difficulty.LAMP,
    "all five": Difficulty.ALL_FIVE,
    "pale and dark blocks, lit from above": Difficulty.UNEVEN_FACES,
    "an object right behind the tower": Difficulty.OBJECT_BEHIND,
}


class NearestHue:
    """The baseline: names each row of the box by its nearest hue, and divides runs by height.

    If told that no block `repeats`, it takes each run for one block.
    """

    def __init__(self, calibration, repeats=True):
        blocks = calibration.blocks.values()
        self._names = calibration.names
        self._hues = self._hsv(np.uint8([[block.colours[0][::-1] for block in blocks]]))[0, :, 0]
        self._heights = [block.height for block in blocks]
        self._repeats = repeats

    @staticmethod
    def _hsv(image):
        return cv2.cvtColor(image, cv2.COLOR_BGR2HSV).astype(int)

    def read(self, image, box):
        x0, y0, x1, y1 = np.maximum(box, 0)
        middle_third = image[y0:y1, (2 * x0 + x1) // 3 : (x0 + 2 * x1) // 3]
        rows = self._hsv(np.median(middle_third, 1, keepdims=True).astype(np.uint8))
        saturated = rows[rows[..., 1] > 60][::-1]
        nearest = np.abs((saturated[:, :1] - self._hues + 90) % 180 - 90).argmin(1)
        # A box is wider than its blocks, and the top face makes the last run taller.
        block_width = 0.8 * (x1 - x0)
        runs = [
            (self._names[kind], len(list(group)) / self._heights[kind] / block_width)
            for kind, group in itertools.groupby(nearest)
        ]
        if self._repeats:
            return tuple(name for name, blocks in runs for _ in range(round(blocks)))
        names = (name for name, blocks in runs if blocks > 0.25)
        return tuple(name for name, _ in itertools.groupby(names))


class Results:
    """Counts of outcomes, by set of images."""

    COLUMNS = "refused", "right", "not sure", "wrong", "baseline right", "baseline wrong"

    def __init__(self):
        self.counts = collections.defaultdict(collections.Counter)

    def add(self, name, reading, truth, baseline=None):
        counts = self.counts[name]
        if reading.sure:
            counts["right" if reading.blocks == truth else "wrong"] += 1
        else:
            counts["not sure"] += 1
        if baseline is not None:
            counts["baseline right" if baseline == truth else "baseline wrong"] += 1

    def print_table(self):
        rows = [("images", *self.COLUMNS), ["---"] * (1 + len(self.COLUMNS))]
        for name, counts in self.counts.items():
            rows.append([name, *(str(counts[column]) for column in self.COLUMNS)])
        for row in rows:
            print(f"| {' | '.join(row)} |", flush=True)


class Photo(NamedTuple):
    image: np.ndarray
    blocks: tuple
    box: tuple


def load_photos(folder):
    """The rows of a folder's labels.csv that have a box, by the subfolder that they are in."""
    sets = collections.defaultdict(list)
    with (folder / "labels.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            if row["box"]:
                blocks, box = tuple(row["blocks"].split()), tuple(map(int, row["box"].split()))
                subfolder, _, _ = row["file"].partition("/")
                sets[subfolder].append(Photo(load_image(folder / row["file"]), blocks, box))
    return sets


def read_photographs(folder, results):
    """Calibrate on each set's first photograph. Only `studio` has a fixed camera."""
    for name, photos in load_photos(folder).items():
        calibration = calibrate(*photos[0])
        reader, baseline = TowerReader(calibration), NearestHue(calibration, repeats=False)
        for image, blocks, box in photos:
            reading = reader.read(image, None if name == "studio" else box)
            results.add(name, reading, blocks, baseline.read(image, box))


def cross_read(folder, results):
    """Calibrate on each stack in turn, and read every other whose blocks are then known."""
    for name, photos in load_photos(folder).items():
        for known in photos:
            try:
                calibration = calibrate(*known)
            except InputError:
                results.counts[name]["refused"] += 1
                continue
            reader, baseline = TowerReader(calibration), NearestHue(calibration)
            for photo in photos:
                image, blocks, box = photo
                if photo is not known and set(blocks) <= set(known.blocks):
                    results.add(name, reader.read(image, box), blocks, baseline.read(image, box))


def read_first_rounds(folder, results):
    """Calibrate on each tower, and read with no box each image of its bottom block alone."""
    for name, photos in load_photos(folder).items():
        for tower in (photo for photo in photos if len(photo.blocks) > 1):
            reader = TowerReader(calibrate(*tower))
            for image, blocks, box in photos:
                if blocks == tower.blocks[:1] and has_same_foot(box, tower.box):
                    results.add(f"{name}, round one", reader.read(image), blocks)


def has_same_foot(box, other):
    across, down = abs(box[0] + box[2] - other[0] - other[2]) / 2, abs(box[3] - other[3])
    return max(across, down) < SAME_FOOT * (box[2] - box[0])


def calibrate_rig(rig):
    return calibrate(decode_compressed(rig.known.jpeg), rig.known.blocks, rig.known.box, rig.zone)


def read_towers(rig, calibration, results, room):
    reader, baseline = TowerReader(calibration), NearestHue(calibration)
    for moved in [False] * TOWERS + [True] * MOVED_TOWERS:
        tower = rig.tower(moved)
        image = decode_compressed(tower.jpeg)
        reading = reader.read(image, tower.box if moved else None)
        name = f"{room}, moved camera" if moved else room
        results.add(name, reading, tower.blocks, baseline.read(image, tower.box))


def watch_growth(rig, calibration, results, room):
    """Watch a tower grow and then have one block changed, with an image of the empty place."""
    calibration = with_empty_place(calibration, decode_compressed(rig.empty()))
    watcher, baseline = TowerWatcher(calibration, live=False), NearestHue(calibration)
    frame_numbers = itertools.count()
    for tower in rig.growth():
        image = decode_compressed(tower.jpeg)
        reading = watch(watcher, image, frame_numbers)
        results.add(f"{room}, watched", reading, tower.blocks, baseline.read(image, tower.box))


def play_game(rig, calibration, results, room):
    """Read each height from 0 up, with no box and no image of the empty place, as a game does."""
    reader, watcher = TowerReader(calibration), TowerWatcher(calibration, live=False)
    frame_numbers = itertools.count()
    for jpeg, blocks in rig.game():
        image = decode_compressed(jpeg)
        results.add(f"{room}, a game's pictures", reader.read(image), blocks)
        results.add(f"{room}, a game watched", watch(watcher, image, frame_numbers), blocks)


def watch(watcher, image, frame_numbers):
    """What `watcher` confirms after half a second of `image`."""
    for _ in range(FRAME_RATE // 2):
        sight = watcher.see(image, next(frame_numbers) / FRAME_RATE)
    return Reading(sight.blocks, sight.view is View.CLEAR, sight.reason)


def run_room(renderer, room, seeds, results):
    """Read the towers of one kind of room. For a plain one, return its hand sequences' findings."""
    findings, difficulty = collections.Counter(), ROOMS.get(room, Difficulty.NONE)
    for seed in tqdm(seeds, room, disable=None):
        rig = RenderedRig(renderer, seed, difficulty)
        try:
            calibration = calibrate_rig(rig)
            read_towers(rig, calibration, results, room)
            play_game(rig, calibration, results, room)
            if difficulty:
                watch_growth(rig, calibration, results, room)
        except InputError as error:
            print(f"{room}, rig {seed}: {error}")
            results.counts[room]["refused"] += 1
            continue
        if not difficulty:
            for _ in range(SEQUENCES):
                findings.update(watch_hand(rig, calibration))
    return findings


def watch_hand(rig, calibration):
    """What happened in one sequence with a hand, as a set of findings."""
    watcher, findings, frames_since_gone = TowerWatcher(calibration), {"sequences"}, 0
    for index, frame in enumerate(rig.sequence()):
        sight = watcher.see(decode_compressed(frame.jpeg), index / FRAME_RATE)
        frames_since_gone += frame.gone
        if sight.view is View.CLEAR and sight.blocks != frame.standing:
            findings.add("with a false placement")
        if sight.view is View.CLEAR and 0 < frames_since_gone <= 0.6 * FRAME_RATE:
            findings.add("clear within 0.6 s of the hand leaving")
        if frame.in_zone is True and not sight.person_near:
            findings.add("with a frame of missed hand")
        if frame.in_zone is False and sight.person_near:
            findings.add("with a frame of false alarm")
    return findings


def measure_speed(size, seed):
    """Print the CPU time for a frame: read alone, by the baseline, and watched with a hand."""
    renderer, milliseconds = SceneRenderer(size), collections.defaultdict(list)

    def timed(name, function, *arguments):
        began = time.thread_time()
        function(*arguments)
        milliseconds[name].append(1000 * (time.thread_time() - began))

    for index in range(3):
        rig = RenderedRig(renderer, [seed, index], Difficulty.NONE)
        calibration = calibrate_rig(rig)
        reader, watcher = TowerReader(calibration), TowerWatcher(calibration)
        baseline = NearestHue(calibration)
        towers = [rig.tower(moved=False) for _ in range(TOWERS)]
        images = [decode_compressed(tower.jpeg) for tower in towers]
        frames = [decode_compressed(frame.jpeg) for frame in rig.sequence()]
        # The first frame builds the colour lookup table.
        reader.read(frames[0])
        watcher.see(frames[0], -1)
        for image, tower in zip(images, towers, strict=True):
            timed("read", reader.read, image)
            timed("nearest hue", baseline.read, image, tower.box)
        for step, image in enumerate(frames):
            timed("watch", watcher.see, image, step / FRAME_RATE)
    renderer.close()
    figures = [
        f"{name} {np.median(times):.1f} / {np.percentile(times, 95):.1f}"
        for name, times in milliseconds.items()
    ]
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
    results = Results()
    if arguments.photos:
        read_photographs(arguments.photos, results)
    for folder in arguments.benches:
        cross_read(folder, results)
        read_first_rounds(folder, results)
    renderer = SceneRenderer()
    seeds = [[arguments.seed, index] for index in range(arguments.rigs)]
    findings = run_room(renderer, "plain", seeds, results)
    for room, difficulty in ROOMS.items():
        seeds = [[arguments.seed, index, difficulty.value] for index in range(arguments.hard_rigs)]
        run_room(renderer, room, seeds, results)
    renderer.close()
    results.print_table()
    print("; ".join(f"{count} {finding}" for finding, count in findings.most_common()), flush=True)
    for size in ((640, 480), (1920, 1080)):
        measure_speed(size, arguments.seed)


if __name__ == "__main__":
    main()
