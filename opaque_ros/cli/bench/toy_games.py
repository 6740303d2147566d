"""The paper's tower game, for whatever blocks a camera was shown."""

import itertools
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from opaque_ros.errors import InputError
from opaque_ros.games import Block, Size, TowerGame, game_to_plain, load_game
from opaque_ros.io.files import write_text
from opaque_ros.text import listed

if TYPE_CHECKING:
    from opaque_ros.perception.calibration.model import Calibration

_TALLER = 1.2
"""The ratio of two blocks' heights from which they differ in size, and not by the camera's
error.
"""
_HEADER = "# Made by `opaque tabletop`. Change it as you like, and play it with --game.\n"


def toy_game(calibration: "Calibration") -> TowerGame:
    """The first type lifts the small blocks and the other lifts all.

    Raises `InputError` for a single kind.
    """
    if len(calibration.names) < 2:
        raise InputError(
            "a game needs at least two kinds of block; show a tower with another colour in it"
        )
    large = _taller(calibration) or calibration.names[len(calibration.names) // 2 :]
    small = tuple(name for name in calibration.names if name not in large)
    sizes = dict.fromkeys(small, Size.SMALL) | dict.fromkeys(large, Size.LARGE)
    blocks = tuple(
        Block(name, size, calibration.blocks[name].hex_colour) for name, size in sizes.items()
    )
    paper = load_game("tower")
    assert isinstance(paper, TowerGame)
    weak, strong = paper.robot_types
    return replace(
        paper,
        blocks=blocks,
        robot_types=(replace(weak, actions=small), replace(strong, actions=(*sizes,))),
    )


def toy_game_in_words(calibration: "Calibration") -> str:
    """Raises as `toy_game` does."""
    game = toy_game(calibration)
    large = listed([block.name for block in game.blocks if block.size is Size.LARGE])
    why = "By their height," if _taller(calibration) else "All are of about one height, so"
    return (
        f"{why} the large blocks will be {large}. They earn more, and only the {game.types[-1]} "
        "robot lifts them."
    )


def save_game(game: TowerGame, path: Path) -> None:
    text = yaml.safe_dump(
        game_to_plain(game), sort_keys=False, default_flow_style=None, allow_unicode=True, width=120
    )
    write_text(path, _HEADER + text)


def _taller(calibration: "Calibration") -> tuple[str, ...]:
    """The blocks above the widest step in height, if there is a step."""
    heights = {name: look.height for name, look in calibration.blocks.items()}
    lower, upper = max(
        itertools.pairwise(sorted(heights.values())), key=lambda pair: pair[1] / pair[0]
    )
    return (
        tuple(name for name, height in heights.items() if height >= upper)
        if upper >= _TALLER * lower
        else ()
    )
