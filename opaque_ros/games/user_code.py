"""Running a user's Python: loading `file.py:name`, reporting errors, and catching randomness."""

import contextlib
import functools
import inspect
import itertools
import math
import random
import re
import runpy
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from opaque_ros.errors import InputError
from opaque_ros.games.states import State

T = TypeVar("T")

_PYTHON_NAME = re.compile(r"(?P<file>.+\.py)(:(?P<name>\w*))?")

# How much work `check_deterministic` may do.
_MAX_CALLS = 3_000
_MAX_REPEATS = 200
_MAX_CPU_SECONDS = 0.05

_USE_CHANCE_GAME = (
    "to give a game chance, subclass ChanceGame and list each move's `outcomes` with their "
    "probabilities"
)


def split_python_name(text: str | Path) -> tuple[Path, str] | None:
    """The two parts of `file.py:name`, where the name may be empty. None for any other text."""
    match = _PYTHON_NAME.fullmatch(str(text))
    return (Path(match["file"]), match["name"] or "") if match else None


def is_file(path: Path) -> bool:
    """Whether a path exists and is not a folder. Unlike `Path.is_file`, it accepts a pipe."""
    with contextlib.suppress(OSError):
        return path.exists() and not path.is_dir()
    return False


def load_definition(path: Path, name: str, what: str) -> Any:
    """Run a file, and return its function or class of that name. Errors call that a `what`.

    Raises:
        InputError: naming the file and the cause.
    """
    if not is_file(path):
        raise InputError(f"{path}: No such file")
    # As `python file.py` does, so that the file can import the modules beside it.
    folder = str(path.absolute().parent)
    if folder not in sys.path:
        sys.path.append(folder)
    try:
        with reporting_user_errors(path):
            namespace = runpy.run_path(str(path), run_name=f"opaque_game_{path.stem}")
    except SyntaxError as error:
        raise InputError(f"{path}: line {error.lineno}: {error.msg}") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {error}") from error
    if not callable(namespace.get(name)):
        raise InputError(f"{path}: there is no {what} {name!r}")
    return namespace[name]


def load_factory(path: Path, name: str, expected: type[T]) -> Callable[..., T]:
    """A file's function or class, wrapped to report its errors and check what it returns."""
    definition = load_definition(path, name, "function")

    @functools.wraps(definition, updated=())
    def factory(**arguments: float) -> T:
        try:
            with reporting_user_errors(path):
                result = definition(**arguments)
        except TypeError as error:
            hint = "" if arguments else f"; {name}() is called with no arguments, so give defaults"
            raise InputError(f"{path}: {error}{hint}") from error
        if not isinstance(result, expected):
            raise InputError(
                f"{path}: {name}() must return a {expected.__name__}, "
                f"but returned {type(result).__name__}"
            )
        return result

    return factory


@contextlib.contextmanager
def reporting_user_errors(name: str | Path) -> Iterator[None]:
    """Turn what the Python file `name` raises into an `InputError` with its line number.

    Anything printed meanwhile goes to standard error, so that it cannot corrupt a command's JSON.
    """
    python_name = split_python_name(name)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        if python_name is None:
            raise
        path, _ = python_name
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if Path(frame.filename) == path]
        if not lines:
            raise
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"{path}: line {lines[-1]}: {cause}") from error


def is_user_defined(definition: object) -> bool:
    """Whether a function, or an object's class, comes from outside this package."""
    return not definition.__module__.startswith(f"{__package__}.")


def check_signatures(cls: type) -> None:
    """Refuse a user's method that cannot take the arguments of the one that it replaces."""
    for base in itertools.filterfalse(is_user_defined, cls.__mro__):
        for name, original in vars(base).items():
            method = inspect.getattr_static(cls, name)
            are_functions = inspect.isfunction(method) and inspect.isfunction(original)
            if not are_functions or name.startswith("_") or not is_user_defined(method):
                continue
            parameters = list(inspect.signature(original).parameters)
            try:
                inspect.signature(method, follow_wrapped=False).bind(*parameters)
            except TypeError:
                raise InputError(
                    f"define `{name}` with these arguments: ({', '.join(parameters)})"
                ) from None


def check_deterministic(
    game: object,
    play: Callable[[State], object],
    states: Sequence[State],
    calls_per_state: int,
    repeats: int = _MAX_REPEATS,
) -> None:
    """Refuse a user's game that draws random numbers. It would be solved for its first draws.

    A sample of `states` is played again, up to `repeats` times. A rare event may never show in the
    results, so the random generators that the game can reach are watched too.

    Raises:
        InputError: if a result changes, or a generator advances.
    """
    if not is_user_defined(game) or not states:
        return
    sample = states[:: math.ceil(len(states) * calls_per_state / _MAX_CALLS)]
    affordable_repeats = math.ceil(_MAX_CALLS / (len(sample) * calls_per_state))
    deadline = time.process_time() + _MAX_CPU_SECONDS
    first_results = [play(state) for state in sample]
    generators_before = _generator_states(game)
    for _ in range(min(repeats, affordable_repeats)):
        for state, first_result in zip(sample, first_results, strict=True):
            if play(state) != first_result:
                raise InputError(
                    f"the game gave two different results for the same move in state {state!r}; "
                    f"{_USE_CHANCE_GAME}"
                )
        if time.process_time() > deadline:
            break
    if _generator_states(game) != generators_before:
        raise InputError(
            "the game draws random numbers, and would be solved for their first draw alone; "
            f"{_USE_CHANCE_GAME}"
        )


def _generator_states(game: object) -> list[object]:
    """The states of the global random generators, and of any in the game, its class or its file."""
    members = [*vars(game).values(), *vars(type(game)).values()]
    functions = [member for member in members if getattr(member, "__globals__", None)]
    namespaces = {id(function.__globals__): function.__globals__ for function in functions}
    reachable = members + [value for names in namespaces.values() for value in names.values()]

    states: list[object] = [random.getstate()]
    for value in reachable:
        if isinstance(value, random.Random) and not isinstance(value, random.SystemRandom):
            states.append(value.getstate())
    # numpy.random is slow to import, and a game that uses it has imported it already.
    if "numpy.random" in sys.modules:
        for value in (np.random, *reachable):
            if value is np.random or isinstance(value, np.random.RandomState):
                states.append(repr(value.get_state()))
            elif isinstance(value, np.random.Generator):
                states.append(repr(value.bit_generator.state))
    return states
