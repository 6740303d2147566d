"""The options with which `solve`, `classify`, `sweep` and `crossover` name a game and change it."""

import argparse
import itertools
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from opaque_ros.errors import InputError
from opaque_ros.games import (
    Bonus,
    Game,
    GridGame,
    Human,
    HumanModel,
    Learner,
    State,
    Transparency,
    reporting_user_errors,
)
from opaque_ros.games.files.loading import GAME_NAMES, game_maker, load_human_model
from opaque_ros.games.files.parameters import GameParameters


def add_game(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "game", metavar="GAME", help=f"{', '.join(GAME_NAMES)}, a YAML file, or FILE.py:FUNCTION"
    )
    parser.add_argument("--transparent", action="store_true", help="solve the transparent baseline")
    parser.add_argument(
        "--json",
        action="store_true",
        help="print one JSON object, and write only what is asked for",
    )


def add_setting(parser: argparse.ArgumentParser) -> None:
    models = ", ".join(model.value for model in HumanModel)
    parser.add_argument("--steps", type=int, metavar="N", help="the number of joint moves")
    parser.add_argument("--human", metavar="MODEL", help=f"{models}, or FILE.py:CLASS")
    parser.add_argument(
        "--rate", type=float, metavar="R", help="the human's learning rate, from 0 to 1"
    )
    parser.add_argument(
        "--weight", type=float, metavar="W", help="the weight of the transparent baseline's bonus"
    )
    parser.add_argument(
        "--bonus", choices=[bonus.value for bonus in Bonus], help="what that bonus pays for"
    )


def add_start(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--prior",
        type=float,
        nargs="+",
        metavar="P",
        help="the belief in the more capable type, or one for each type",
    )
    parser.add_argument(
        "--start",
        type=float,
        nargs="+",
        metavar="X",
        help="the first state, as a number or one for each axis",
    )


def add_people(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--people",
        type=Path,
        metavar="FILE",
        help="plan for these people, as `opaque fit` writes them",
    )


def add_priors(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--priors",
        type=float,
        nargs="+",
        metavar="P",
        help="beliefs in the most capable type (default: 0.1 to 0.9)",
    )


@contextmanager
def chosen_game(arguments: argparse.Namespace) -> Iterator[Game]:
    """Yield the game as the options change it.

    Solve it inside: a Python game's code runs until it is solved.
    """
    with _running_code(arguments):
        yield _adjuster(arguments)(game_maker(arguments.game)())


@contextmanager
def chosen_numbers(arguments: argparse.Namespace) -> Iterator[GameParameters]:
    """As `chosen_game`, for a game whose numbers are to be varied."""
    with _running_code(arguments):
        yield GameParameters(game_maker(arguments.game), _adjuster(arguments))


def game_name(arguments: argparse.Namespace) -> str:
    """A short name for titles, rows and files."""
    return _file(arguments).stem


def default_output(arguments: argparse.Namespace, kind: str, suffix: str = "") -> Path:
    """A name in the current folder that tells the options apart, such as
    tower-opaque-steps5.json.
    """
    words = [game_name(arguments), kind]
    for option in ("steps", "human", "rate", "bonus", "weight", "prior", "start"):
        if (value := getattr(arguments, option, None)) is not None:
            numbers = value if isinstance(value, list) else [value]
            is_name = option in ("human", "bonus")
            words.append(
                value.rpartition(":")[2]
                if is_name
                else option + "_".join(f"{x:.7g}" for x in numbers)
            )
    return Path("-".join(words) + suffix)


def _file(arguments: argparse.Namespace) -> Path:
    return file_of(arguments.game)


def file_of(name: str) -> Path:
    file, is_python, _ = name.rpartition(".py:")
    return Path(f"{file}.py" if is_python else name)


@contextmanager
def _running_code(arguments: argparse.Namespace) -> Iterator[None]:
    """Guard the files that the options name from being overwritten, and report what their code
    raises.
    """
    given = vars(arguments)
    models = [
        name
        for name in (given.get("human"), *(given.get("humans") or ()))
        if name and ".py" in name
    ]
    sources = {
        "game": [] if arguments.game in GAME_NAMES else [arguments.game],
        "human model": models,
    }
    outputs = [
        path
        for option in ("output", "figure", "curves", "trade_off")
        if (path := given.get(option))
    ]
    for path, (what, names) in itertools.product(outputs, sources.items()):
        if any(path.resolve() == file_of(name).resolve() for name in names):
            raise InputError(f"{path}: this is the {what}'s own file; write to another")
    with ExitStack() as stack:
        for name in dict.fromkeys(map(str, map(file_of, (arguments.game, *models)))):
            stack.enter_context(reporting_user_errors(name))
        yield


def _adjuster(arguments: argparse.Namespace) -> Callable[[Game], Game]:
    """What changes a game as the options say."""
    given = vars(arguments)
    model = None if given.get("human") is None else load_human_model(arguments.human)
    noted: list[str] = []

    def adjust(game: Game) -> Game:
        changes: dict[str, Any] = {"human": _human(game.human, model, given.get("rate"))}
        if given.get("rate") is not None and not changes["human"].uses_rate and not noted:
            if model is None:
                raise InputError(
                    f"--rate has no effect on this game's {game.human}; "
                    "add --human incremental or --human bounded-memory, or leave --rate out"
                )
            noted.append(f"opaque: note: --rate has no effect on the {changes['human']}")
            print(*noted, file=sys.stderr)
        if given.get("steps") is not None:
            changes["steps"] = arguments.steps
        weight = game.transparency.weight if given.get("weight") is None else arguments.weight
        changes["transparency"] = Transparency(
            weight, given.get("bonus") or game.transparency.bonus
        )
        if given.get("start"):
            changes["start"] = _start(game, arguments.start, game_name(arguments))
        game = game.replace(**changes)
        return game.with_prior(*arguments.prior) if given.get("prior") else game

    return adjust


def _start(game: Game, typed: list[float], name: str) -> State:
    """A state of the same form as the game's own start."""
    if isinstance(game, GridGame):
        return tuple(typed)
    own = game.start if isinstance(game.start, tuple) else (game.start,)
    if not all(isinstance(part, Real) for part in own):
        raise InputError(
            f"--start needs a grid game, or one whose state is numbers, and {name} is neither"
        )
    if len(typed) != len(own):
        raise InputError(
            f"--start needs as many numbers as {name}'s state has: {len(own)}, found {len(typed)}"
        )
    parts = [
        int(x) if isinstance(part, Integral) and x.is_integer() else x
        for part, x in zip(own, typed, strict=True)
    ]
    return tuple(parts) if isinstance(game.start, tuple) else parts[0]


def _human(own: Human, model: HumanModel | Learner | None, rate: float | None) -> Human:
    chosen = own.model if model is None else model
    if isinstance(chosen, HumanModel) and chosen.uses_rate and rate is None and own.rate is None:
        raise InputError(
            f"the {chosen.value} human needs a rate, and this game has none; add --rate R"
        )
    return Human(chosen, own.rate if rate is None else rate, own.limits)
