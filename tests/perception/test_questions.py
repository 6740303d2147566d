import pytest

from opaque_ros.perception.calibration.fitting import calibrate
from opaque_ros.perception.calibration.review import calibration_warnings, question_block_list
from tests.support.painted_scenes import KNOWN, PAINTS, PaintedScene


def asked(tower, listed, table=None):
    table = table or PaintedScene()
    image, box = table.picture(tower), table.box(tower)
    return question_block_list(calibrate(image, listed, box), image, listed, box)


@pytest.mark.parametrize(
    ("tower", "listed"),
    [
        ("red red green", "green red red"),
        ("red red green", "green green red"),
        ("red green green green", "green green green red"),
        ("red red green", "red green"),
        ("red green green", "red green"),
        ("red red red", "red red"),
        ("green red", "green red red"),
    ],
)
def test_a_list_upside_down_or_with_the_wrong_count_is_offered_the_tower_that_stands(tower, listed):
    assert asked(tower.split(), listed.split()).suggestion == tower.split()


@pytest.mark.parametrize("seams", [True, False])
@pytest.mark.parametrize("tower", [KNOWN, ("blue", "blue", "red"), ("yellow",)])
def test_a_right_list_is_not_questioned(tower, seams):
    assert asked(tower, tower, PaintedScene(seams=seams)) is None


@pytest.mark.parametrize(
    "light", [(1.25, 1.05, 0.75), (1.4, 1.25, 0.8), (1.5, 1.42, 1.15), (1.6, 1.55, 1.3)]
)
def test_pink_in_a_warm_overexposed_picture_is_still_pink(light):
    table, tower = PaintedScene(PAINTS | {"pink": (245, 150, 170)}), ["pink", "blue"]
    image = table.scene(tower)
    image[340:, :300] = image[340:, 340:] = image[430:] = (70, 110, 150)
    image = table.shot(image, light[::-1])
    calibration = calibrate(image, tower, table.box(tower))
    assert question_block_list(calibration, image, tower, table.box(tower)) is None
    assert not any("looks" in warning for warning in calibration_warnings(calibration))
