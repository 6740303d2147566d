"""Finding the game, and the human model, that a user names."""

import contextlib
import functools
import re
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from opaque_ros.errors import InputError, choose
from opaque_ros.games.beliefs import Learner
from opaque_ros.games.files.schema import game_from_plain
from opaque_ros.games.game import Game
from opaque_ros.games.human_models import HumanModel
from opaque_ros.io.resources import shipped_path
from opaque_ros.io.yaml_reader import read_yaml

T = TypeVar("T")

BUILT_IN = ("example", "line", "plane", "passing", "turning", "parking", "tower")
"""The paper's games.

All are plain, so a program may ask any of them for a `move` and a `reward`.
"""
GAME_NAMES = (*BUILT_IN, "handover")
"""Every game that is known by its name alone."""

_PYTHON_NAME = re.compile(r"(?P<file>.+\.py)(:(?P<function>\w*))?")


def load_game(name: str | Path) -> Game:
    """A built-in game, a YAML file, or `file.py:function`, which runs that file and calls that
    function.

    Raises:
        InputError: naming the file and the cause.
    """
    return game_maker(name)()


def split_python_name(name: str | Path) -> tuple[Path, str] | None:
    """The file and the name, which may be empty, of `file.py:name`; None for any other text."""
    python = _PYTHON_NAME.fullmatch(str(name))
    return (Path(python["file"]), python["function"] or "") if python else None


def game_maker(name: str | Path) -> Callable[..., Game]:
    """What makes the game that `load_game` gives.

    For a Python game it takes the arguments of the file's function.
    """
    if python := split_python_name(name):
        path, function = python
        return _maker(path, function or "make_game", Game)  # type: ignore[type-abstract]
    game = _read(name)
    return lambda: game


def load_human_model(name: str) -> HumanModel | Learner:
    """A built-in human model, or `file.py:Class`, which runs that file and makes an instance of
    that `Learner`.

    Raises:
        InputError: naming the file and the cause.
    """
    if not (python := split_python_name(name)):
        return HumanModel(name)
    path, class_name = python
    if not class_name:
        raise InputError(f"{name}: name the human model's class too, as in {path}:MyHuman")
    return _maker(path, class_name, Learner)()  # type: ignore[type-abstract]


def _read(name: str | Path) -> Game:
    path = Path(name)
    if isinstance(name, str) and (
        name in GAME_NAMES or not (path.suffix or path.parent.name or _is_file(path))
    ):
        try:
            path = shipped_path("config", "games", f"{choose(name, GAME_NAMES, 'game')}.yaml")
        except InputError as error:
            raise InputError(f"{error}, or give a file") from None
        return _built_in(path)
    return game_from_plain(read_yaml(path), path)


@contextlib.contextmanager
def reporting_user_errors(name: str | Path) -> Iterator[None]:
    """Within this, what a Python game prints goes to standard error, and what it raises becomes one
    message.
    """
    python = _PYTHON_NAME.fullmatch(str(name))
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [
            frame.lineno
            for frame in frames
            if python and Path(frame.filename) == Path(python["file"])
        ]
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


def load_definition(path: Path, name: str, what: str) -> Any:
    """Run a file, and give its function or class of that name.

    Raises:
        InputError: naming the file and the cause.
    """
    if not _is_file(path):
        raise InputError(f"{path}: No such file")
    # As `python file.py` does, so that a game can import the modules beside it.
    if (folder := str(path.absolute().parent)) not in sys.path:
        sys.path.append(folder)
    try:
        with reporting_user_errors(path):
            names = runpy.run_path(str(path), run_name=f"opaque_game_{path.stem}")
    except SyntaxError as error:
        raise InputError(f"{path}: line {error.lineno}: {error.msg}") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {error}") from error
    if not callable(names.get(name)):
        raise InputError(f"{path}: there is no {what} {name!r}")
    return names[name]


def _maker(path: Path, function: str, kind: type[T]) -> Callable[..., T]:
    """A file's function, wrapped to report what goes wrong in it."""
    defined = load_definition(path, function, "function")

    @functools.wraps(defined, updated=())
    def make(**arguments: float) -> T:
        try:
            with reporting_user_errors(path):
                made = defined(**arguments)
        except TypeError as error:
            raise InputError(f"{path}: {error}") from error
        if not isinstance(made, kind):
            raise InputError(
                f"{path}: {function}() must return a {kind.__name__}, but returned "
                f"{type(made).__name__}"
            )
        return made

    return make
