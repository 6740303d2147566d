import csv
import functools
import itertools

import pytest

from opaque_ros.perception.calibration.fitting import calibrate
from opaque_ros.perception.calibration.review import calibration_warnings
from opaque_ros.perception.camera.image_files import load_image
from opaque_ros.perception.reader import TowerReader

pytestmark = pytest.mark.slow


def labelled(folder, subfolder):
    """The image, blocks and box of each row of labels.csv that is in `subfolder`."""
    load = functools.cache(load_image)
    with (folder / "labels.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["file"].startswith(subfolder)]
    photos = []
    for row in rows:
        box = tuple(map(int, row["box"].split()))
        photos.append((load(folder / row["file"]), tuple(row["blocks"].split()), box))
    return photos


def assert_never_wrong(readings, min_sure):
    sure = [(reading.blocks, blocks) for reading, blocks in readings if reading.sure]
    assert [seen for seen, _ in sure] == [blocks for _, blocks in sure]
    assert sum(bool(blocks) for _, blocks in sure) >= min_sure


# The desk's camera moves between pictures, so without a box only the towers near the calibrated
# place are found.
@pytest.mark.parametrize(
    ("rig", "boxed", "min_sure"), [("studio", False, 19), ("desk", True, 11), ("desk", False, 5)]
)
def test_real_towers_are_read_correctly_or_not_at_all(shared, rig, boxed, min_sure):
    photos = labelled(shared / "photos", rig)
    reader = TowerReader(calibrate(*photos[0]))
    readings = [
        (reader.read(image, box if boxed and box else None), blocks)
        for image, blocks, box in photos
    ]
    assert_never_wrong(readings, min_sure)


@pytest.mark.parametrize("bench", ["glossy", "wood"])
def test_every_stack_of_another_labs_bench_calibrates_and_reads_the_others(shared, bench):
    rows, readings = labelled(shared / "benches", bench), []
    readers = [TowerReader(calibrate(*row)) for row in rows]
    for known, other in itertools.permutations(range(len(rows)), 2):
        image, blocks, box = rows[other]
        if set(blocks) <= set(rows[known][1]):
            readings.append((readers[known].read(image, box), blocks))
    assert_never_wrong(readings, 0.9 * len(readings))


@pytest.mark.parametrize(("tower", "alone"), [(0, "1-0000.jpg"), (1, "2-0000.jpg")])
def test_a_towers_bottom_block_is_read_alone_with_no_box(shared, tower, alone):
    calibration = calibrate(*labelled(shared / "benches", "warm")[tower])
    image = load_image(shared / "benches" / "warm" / alone)
    assert TowerReader(calibration).read(image).blocks == ("pink",)
    assert not any("looks" in warning for warning in calibration_warnings(calibration))
