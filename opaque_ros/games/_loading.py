"""Finding the game that a user names."""

import contextlib
import functools
import re
import runpy
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path

from opaque_ros._files import read_yaml, shipped
from opaque_ros.errors import InputError, choose
from opaque_ros.games._forms import game_from_plain
from opaque_ros.games._game import Game

BUILT_IN = ("example", "line", "plane", "passing", "turning", "parking", "tower", "handover")

_PYTHON_GAME = re.compile(r"(?P<file>.+\.py)(:(?P<function>\w*))?")


def load_game(name: str | Path) -> Game:
    """A built-in game, a YAML file, or `file.py:function`, which runs that file and calls that function.

    Raises:
        InputError: naming the file and the cause.
    """
    if python := _PYTHON_GAME.fullmatch(str(name)):
        return _run(Path(python["file"]), python["function"] or "make_game")
    path = Path(name)
    if isinstance(name, str) and (name in BUILT_IN or not (path.suffix or path.parent.name or _is_file(path))):
        try:
            path = shipped("config", "games", f"{choose(name, BUILT_IN, 'game')}.yaml")
        except InputError as error:
            raise InputError(f"{error}, or give a file") from None
        return _built_in(path)
    return game_from_plain(read_yaml(path), path)


@contextlib.contextmanager
def running_code_of(name: str | Path) -> Iterator[None]:
    """Within this, what a Python game prints goes to standard error, and what it raises becomes one message."""
    python = _PYTHON_GAME.fullmatch(str(name))
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if python and Path(frame.filename) == Path(python["file"])]
        if not (python and lines):
            raise
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"{python['file']}: line {lines[-1]}: {cause}") from error


@functools.cache
def _built_in(path: Path) -> Game:
    """Reading one takes about as long as solving it, and a game never changes."""
    return game_from_plain(read_yaml(path), path)


def _is_file(path: Path) -> bool:
    with contextlib.suppress(OSError):
        return path.exists() and not path.is_dir()
    return False


def _run(path: Path, function: str) -> Game:
    if not _is_file(path):
        raise InputError(f"{path}: No such file")
    # As `python file.py` does, so that a game can import the modules beside it.
    if (folder := str(path.absolute().parent)) not in sys.path:
        sys.path.append(folder)
    try:
        with running_code_of(path):
            names = runpy.run_path(str(path), run_name=f"opaque_game_{path.stem}")
    except SyntaxError as error:
        raise InputError(f"{path}: line {error.lineno}: {error.msg}") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {error}") from error
    if not callable(names.get(function)):
        raise InputError(f"{path}: there is no function {function!r}")
    try:
        with running_code_of(path):
            game = names[function]()
    except TypeError as error:
        raise InputError(f"{path}: {error}") from error
    if not isinstance(game, Game):
        raise InputError(f"{path}: {function}() must return a Game, but returned {type(game).__name__}")
    return game
