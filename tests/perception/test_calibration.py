import re

import pytest

from opaque_ros._files import shipped
from opaque_ros.errors import InputError
from opaque_ros.perception.calibration import load_calibration, save_calibration
from tests.perception.painting import Table


@pytest.fixture
def path(calibration, tmp_path):
    save_calibration(calibration, tmp_path / "rig.yaml")
    return tmp_path / "rig.yaml"


def test_a_saved_calibration_loads_unchanged(calibration, path):
    assert load_calibration(path) == calibration


def test_names_that_yaml_could_mistake_stay_text(tmp_path):
    paints = {"007": (200, 35, 30), "null": (35, 140, 60), "a: b #c": (30, 75, 195), "grün": (225, 190, 35)}
    save_calibration(Table(paints).calibration(list(paints)), tmp_path / "odd.yaml")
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
def test_a_damaged_file_is_refused_by_name(path, pattern, replacement, message):
    path.write_text(re.sub(pattern, replacement, path.read_text()))
    with pytest.raises(InputError, match=f"rig.yaml: .*{message}"):
        load_calibration(path)


def test_the_shipped_calibration_knows_the_study_blocks():
    assert set(load_calibration(shipped("config", "calibrations", "mujoco.yaml")).names) == set(Table().paints)
