import csv

import pytest

from opaque_ros.perception.frames import load_picture
from opaque_ros.perception.learning import calibrate
from opaque_ros.perception.reader import TowerReader


@pytest.mark.parametrize(("rig", "boxed", "share"), [("studio", False, 0.95), ("desk", True, 0.75), ("desk", False, 0)])
def test_real_towers_are_read_rightly_or_not_at_all(shared, rig, boxed, share):
    with (shared / "photos" / "labels.csv").open(newline="") as file:
        photos = [
            (load_picture(shared / "photos" / row["file"]), row["blocks"].split(), tuple(map(int, row["box"].split())))
            for row in csv.DictReader(file)
            if row["file"].startswith(rig)
        ]
    reader = TowerReader(calibrate(*photos[0]))
    readings = [(reader.read(image, box if boxed and box else None), blocks) for image, blocks, box in photos]
    sure = [(list(reading.blocks), blocks) for reading, blocks in readings if reading.sure]
    assert [seen for seen, _ in sure] == [blocks for _, blocks in sure]
    assert len(sure) >= share * sum(bool(blocks) for _, blocks in readings)
