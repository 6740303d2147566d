import pytest

from opaque_ros.perception.calibration.block_names import split_names
from opaque_ros.perception.calibration.fitting import calibrate
from opaque_ros.perception.calibration.review import calibration_warnings, question_block_list
from tests.support.painted_scenes import KNOWN, PAINTS, PaintedScene


def question_for(tower, listed, painter=None):
    painter = painter or PaintedScene()
    image, box = painter.picture(tower), painter.box(tower)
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
def test_a_list_upside_down_or_with_the_wrong_count_gets_the_real_tower_suggested(tower, listed):
    assert question_for(tower.split(), listed.split()).suggestion == tower.split()


@pytest.mark.parametrize("seams", [True, False])
@pytest.mark.parametrize("tower", [KNOWN, ("blue", "blue", "red"), ("yellow",)])
def test_a_right_list_is_not_questioned(tower, seams):
    assert question_for(tower, tower, PaintedScene(seams=seams)) is None


@pytest.mark.parametrize(
    "light", [(1.25, 1.05, 0.75), (1.4, 1.25, 0.8), (1.5, 1.42, 1.15), (1.6, 1.55, 1.3)]
)
def test_pink_in_a_warm_overexposed_picture_is_still_pink(light):
    painter, tower = PaintedScene(PAINTS | {"pink": (245, 150, 170)}), ["pink", "blue"]
    image = painter.paint(tower)
    image[340:, :300] = image[340:, 340:] = image[430:] = (70, 110, 150)
    image = painter.photograph(image, light[::-1])
    calibration = calibrate(image, tower, painter.box(tower))
    assert question_block_list(calibration, image, tower, painter.box(tower)) is None
    assert not any("looks" in warning for warning in calibration_warnings(calibration))


@pytest.mark.parametrize(
    ("names", "odd"),
    [
        (("Red", "dark_green", "navy", "yellow 2"), []),
        (("a", "b", "redwood", "blue-green"), []),
        (("orange", "green", "blue", "yellow"), []),
        (("yellow", "green", "blue", "red"), ["yellow looks red", "red looks yellow"]),
        (("small", "white", "c", "d"), ["white looks green"]),
    ],
)
def test_a_colour_word_that_contradicts_the_pixels_is_warned_of(painter, names, odd):
    warnings = calibration_warnings(calibrate(painter.picture(KNOWN), names, painter.box(KNOWN)))
    assert warnings == [
        f"The block named {words}. Is the list from the bottom up?" for words in odd
    ]


@pytest.mark.parametrize("text", ["red,blue", "red,blue,", "red;blue", " red blue "])
def test_lists_are_split_as_people_type_them(text):
    assert split_names(text) == ["red", "blue"]
