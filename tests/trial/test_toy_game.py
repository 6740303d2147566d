import pytest

from opaque_ros.errors import InputError
from opaque_ros.games.builtin.tower import Size
from opaque_ros.trial.toy_game import describe_toy_game, toy_game
from tests.support.painted_scenes import PaintedScene


def test_the_taller_blocks_are_the_ones_that_the_confused_robot_cannot_lift():
    calibration = PaintedScene().calibration(("blue", "red", "green"))
    assert toy_game(calibration).blocks_of("confused") == ("red", "green")


def test_blocks_of_one_height_are_split_by_their_order():
    cubes = PaintedScene().calibration(("red", "green", "red"))
    sizes = [(block.name, block.size) for block in toy_game(cubes).blocks]
    assert sizes == [("red", Size.SMALL), ("green", Size.LARGE)]
    assert "All are of about one height" in describe_toy_game(cubes)


def test_one_kind_of_block_makes_no_game():
    with pytest.raises(InputError, match="at least two kinds"):
        toy_game(PaintedScene().calibration(("red", "red")))
