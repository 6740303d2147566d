"""The paper's tower game, adapted to whichever toy blocks a camera was calibrated on."""

import itertools
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from opaque_ros.errors import InputError
from opaque_ros.games import TowerGame, load_game
from opaque_ros.games.builtin.tower import Block, Size
from opaque_ros.games.files.schema import game_to_plain
from opaque_ros.io.files import write_text
from opaque_ros.text import listed

if TYPE_CHECKING:
    from opaque_ros.perception.calibration.model import Calibration

_MIN_HEIGHT_RATIO = 1.2
"""The ratio of two blocks' heights that means a difference in size, and not the camera's error."""
_HEADER = "# Made by `opaque tabletop`. Change it as you like, and play it with --game.\n"


def toy_game(calibration: "Calibration") -> TowerGame:
    """The game in which the first robot type lifts only the small blocks, and the second all.

    Raises:
        InputError: if the calibration has fewer than two kinds of block.
    """
    names = calibration.names
    if len(names) < 2:
        raise InputError(
            "a game needs at least two kinds of block; show a tower with another colour in it"
        )
    large = _taller_blocks(calibration) or names[len(names) // 2 :]
    small = tuple(name for name in names if name not in large)
    sizes = dict.fromkeys(small, Size.SMALL) | dict.fromkeys(large, Size.LARGE)
    blocks = tuple(
        Block(name, size, calibration.blocks[name].hex_colour) for name, size in sizes.items()
    )
    paper = load_game("tower")
    assert isinstance(paper, TowerGame)
    confused, capable = paper.robot_types
    robot_types = (replace(confused, actions=small), replace(capable, actions=(*small, *large)))
    return replace(paper, blocks=blocks, robot_types=robot_types)


def describe_toy_game(calibration: "Calibration") -> str:
    """Say which blocks will be the large ones, and why. Raises as `toy_game` does."""
    game = toy_game(calibration)
    large = listed([block.name for block in game.blocks if block.size is Size.LARGE])
    why = "By their height," if _taller_blocks(calibration) else "All are of about one height, so"
    return (
        f"{why} the large blocks will be {large}. They earn more, and only the {game.types[-1]} "
        "robot lifts them."
    )


def save_toy_game(game: TowerGame, path: Path) -> None:
    text = yaml.safe_dump(
        game_to_plain(game), sort_keys=False, default_flow_style=None, allow_unicode=True, width=120
    )
    write_text(path, _HEADER + text)


def _taller_blocks(calibration: "Calibration") -> tuple[str, ...]:
    """The blocks above the biggest step in height, or none if there is no real step."""
    heights = {name: block.height for name, block in calibration.blocks.items()}
    steps = itertools.pairwise(sorted(heights.values()))
    lower, upper = max(steps, key=lambda step: step[1] / step[0])
    if upper < _MIN_HEIGHT_RATIO * lower:
        return ()
    return tuple(name for name, height in heights.items() if height >= upper)
