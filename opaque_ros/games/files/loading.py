"""Finding the game that a user names."""

import functools
from collections.abc import Callable
from pathlib import Path

from opaque_ros.errors import InputError, choose
from opaque_ros.games.files.schema import game_from_plain
from opaque_ros.games.game import Game
from opaque_ros.games.user_code import is_file, load_factory, split_python_name
from opaque_ros.io.resources import shipped_path
from opaque_ros.io.yaml_reader import read_yaml

GAME_NAMES = (
    "example",
    "line",
    "plane",
    "passing",
    "turning",
    "parking",
    "tower",
    "handover",
    "reach",
    "legibility",
)
"""The built-in games. Each is a file in config/games."""


def load_game(name: str | Path) -> Game:
    """Load a built-in game by name, a YAML file, or `file.py:function`.

    A Python file is run, and its function (by default `make_game`) must return a `Game`.

    Raises:
        InputError: naming the file and the cause.
    """
    return game_factory(name)()


def game_factory(name: str | Path) -> Callable[..., Game]:
    """A function that returns `load_game(name)`. It takes a Python game's own arguments."""
    if python_name := split_python_name(name):
        path, function = python_name
        return load_factory(path, function or "make_game", Game)  # type: ignore[type-abstract]
    game = _read_built_in(str(name)) if _is_built_in_name(name) else _read_file(Path(name))
    return lambda: game


def _is_built_in_name(name: str | Path) -> bool:
    """Whether the user means a built-in game, even a misspelt one, and not a file."""
    if not isinstance(name, str):
        return False
    path = Path(name)
    looks_like_file = path.suffix or path.parent.name or is_file(path)
    return name in GAME_NAMES or not looks_like_file


@functools.cache
def _read_built_in(name: str) -> Game:
    """Cached, because reading a game takes about as long as solving it, and games never change."""
    try:
        name = choose(name, GAME_NAMES, "game")
    except InputError as error:
        raise InputError(f"{error}, or give a file") from None
    return _read_file(shipped_path("config", "games", f"{name}.yaml"))


def _read_file(path: Path) -> Game:
    return game_from_plain(read_yaml(path), path)
