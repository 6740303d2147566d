import pytest

from opaque_ros.errors import InputError
from opaque_ros.games import load_game
from opaque_ros.games.builtin.tower import Block, Size, TowerReward
from opaque_ros.games.files.schema import game_from_plain
from opaque_ros.io.resources import shipped_path
from opaque_ros.io.yaml_reader import read_yaml


def test_the_tower_is_the_papers():
    tower = load_game("tower")
    red, _, blue, _ = tower.blocks
    assert (red, blue) == (Block("red", Size.SMALL), Block("blue", Size.LARGE))
    assert (tower.types, tower.prior, tower.blocks_of("confused")) == (
        ("confused", "capable"),
        (0.5, 0.5),
        ("red", "green"),
    )
    assert tower.rewards == TowerReward(5, -5, 1)
    assert [tower.rewards.of(*pair) for pair in [(red, red), (red, blue), (blue, blue)]] == [
        5,
        -4,
        7,
    ]


def test_a_failed_grasp_stacks_nothing_and_is_seen():
    plain = read_yaml(shipped_path("config", "games", "tower.yaml"))
    plain["types"]["capable"]["fails"] = {"Blue": "0.25"}
    tower = game_from_plain(plain, "tower")
    assert tower.outcomes(None, "blue", "blue", "capable") == [
        (0.75, None, 7),
        (0.25, "dropped", -4),
    ]
    for fails, message in (
        ({"blue": "1.5"}, "fails.blue must be from 0 to 1"),
        ({"pink": "0"}, "unknown block"),
    ):
        plain["types"]["capable"]["fails"] = fails
        with pytest.raises(InputError, match=message):
            game_from_plain(plain, "tower")
