import base64
import re
from dataclasses import replace
from pathlib import Path

import pytest

from opaque_ros.errors import InputError
from opaque_ros.io.resources import shipped_path
from opaque_ros.perception.calibration import load_calibration
from opaque_ros.perception.calibration.file import save_calibration
from opaque_ros.perception.calibration.fitting import refine, with_empty_place
from opaque_ros.perception.reader import TowerReader
from tests.support.painted_scenes import KNOWN, ZONE, PaintedScene, file_claiming_size


@pytest.fixture
def path(calibration, tmp_path):
    save_calibration(calibration, tmp_path / "rig.yaml")
    return tmp_path / "rig.yaml"


def test_a_saved_calibration_loads_unchanged(calibration, path):
    assert load_calibration(path) == calibration


def test_names_that_yaml_could_mistake_stay_text(tmp_path):
    paints = {
        "007": (200, 35, 30),
        "null": (35, 140, 60),
        "a: b #c": (30, 75, 195),
        "grün": (225, 190, 35),
    }
    save_calibration(PaintedScene(paints).calibration(list(paints)), tmp_path / "odd.yaml")
    assert load_calibration(tmp_path / "odd.yaml").names == tuple(paints)


def test_a_file_saved_again_on_windows_loads_the_same(calibration, path):
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_calibration(path) == calibration


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        ("version: 2", "version: 3", "version 3"),
        ("format: .*", "", "not a calibration"),
        ("640, 480", "1280, 720", "shape of the scene"),
        ("block_width:", "block_widht:", "did you mean 'block_width'"),
        (r"height: [\d.]+", "height: -1", "blocks.red: height is -1"),
        (r"white: \[\d+", "white: [300", "white is 300"),
        (r"person_zone: .*", "person_zone: [900, 0, 990, 90]", "person zone"),
        (r"(?s)(scene: \|.{600}).*", r"\1", "scene is damaged"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(path, pattern, replacement, message):
    path.write_text(re.sub(pattern, replacement, path.read_text()))
    with pytest.raises(InputError, match=f"rig.yaml: .*{message}"):
        load_calibration(path)


def test_the_shipped_calibration_knows_the_study_blocks():
    calibration = load_calibration(shipped_path("config", "calibrations", "mujoco.yaml"))
    assert set(calibration.names) == set(KNOWN)


def test_a_file_of_version_1_reads_towers_and_can_be_refined(painter, tmp_path):
    old = load_calibration(Path(__file__).with_name("version_1.yaml"))
    assert (old.names, old.person_zone, old.perspectives) == (KNOWN, ZONE, ())
    blocks = ("yellow", "red", "red")
    refined = refine(old, painter.picture(blocks), blocks, painter.box(blocks))
    save_calibration(refined, tmp_path / "new.yaml")
    for calibration in (old, load_calibration(tmp_path / "new.yaml")):
        reader = TowerReader(calibration)
        for tower in (("red",) * 6, ("blue", "blue", "green")):
            assert reader.read(PaintedScene(seams=False).picture(tower)).blocks == tower


def test_the_empty_place_is_kept(calibration, painter, path):
    with_empty = with_empty_place(calibration, painter.picture())
    save_calibration(with_empty, path)
    assert with_empty.empty
    assert load_calibration(path) == with_empty


@pytest.mark.parametrize("key", ["scene", "empty"])
def test_a_huge_thumbnail_is_refused_from_its_header(calibration, key):
    huge = base64.b64encode(file_claiming_size(16_000, 16_000, ".png")).decode()
    with pytest.raises(InputError, match="16,000×16,000, over the limit"):
        replace(calibration, **{key: huge})


def test_a_calibration_prints_as_one_short_line(calibration):
    assert repr(calibration).startswith("<Calibration of red, green, blue, yellow at 640×480")
    assert len(repr(calibration)) < 150
