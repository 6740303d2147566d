"""The options with which `solve`, `classify`, `sweep` and `crossover` name a game and change it."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from opaque_ros.errors import InputError
from opaque_ros.games import BUILT_IN, Game, GridGame, Human, HumanModel, load_game, running_code_of


def add_game(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("game", metavar="GAME", help=f"{', '.join(BUILT_IN)}, a YAML file, or FILE.py:FUNCTION")
    parser.add_argument("--transparent", action="store_true", help="solve the transparent baseline")
    parser.add_argument("--json", action="store_true", help="print one JSON object, and write only what is asked for")


def add_setting(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--steps", type=int, metavar="N", help="the number of joint moves")
    parser.add_argument("--human", metavar="MODEL", help=", ".join(model.value for model in HumanModel))
    parser.add_argument("--rate", type=float, metavar="R", help="the human's learning rate, from 0 to 1")


def add_start(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--prior", type=float, nargs="+", metavar="P", help="the belief in the capable type, or one for each type"
    )
    parser.add_argument("--start", type=float, nargs="+", metavar="X", help="the first state, a number for each axis")


def add_priors(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--priors", type=float, nargs="+", metavar="P", help="beliefs in the most capable type (default: 0.1 to 0.9)"
    )


@contextmanager
def chosen_game(arguments: argparse.Namespace) -> Iterator[Game]:
    """Yield the game as the options change it. Solve it inside: a Python game's code runs until it is solved."""
    given = vars(arguments)
    for path in (given.get("output"), given.get("figure")):
        if path and path.resolve() == _file(arguments).resolve() and arguments.game not in BUILT_IN:
            raise InputError(f"{path}: this is the game's own file; write to another")
    with running_code_of(arguments.game):
        game = load_game(arguments.game)
        changes: dict[str, Any] = {"human": _human(game.human, given.get("human"), given.get("rate"))}
        if given.get("steps") is not None:
            changes["steps"] = arguments.steps
        if given.get("start"):
            if not isinstance(game, GridGame):
                raise InputError(f"--start needs a grid game, and {game_name(arguments)} is not one")
            changes["start"] = tuple(arguments.start)
        game = game.replace(**changes)
        yield game.with_prior(*arguments.prior) if given.get("prior") else game


def game_name(arguments: argparse.Namespace) -> str:
    """A short name for titles, rows and files."""
    return _file(arguments).stem


def default_output(arguments: argparse.Namespace, kind: str, suffix: str = "") -> Path:
    """A name in the current folder that tells the options apart, such as tower-opaque-steps5.json."""
    words = [game_name(arguments), kind]
    for option in ("steps", "human", "rate", "prior", "start"):
        if (value := getattr(arguments, option, None)) is not None:
            numbers = value if isinstance(value, list) else [value]
            words.append(value if option == "human" else option + "_".join(f"{number:g}" for number in numbers))
    return Path("-".join(words) + suffix)


def _file(arguments: argparse.Namespace) -> Path:
    file, is_python, _ = arguments.game.rpartition(".py:")
    return Path(f"{file}.py" if is_python else arguments.game)


def _human(own: Human, model: str | None, rate: float | None) -> Human:
    chosen = own.model if model is None else HumanModel(model)
    if chosen.uses_rate and rate is None and own.rate is None:
        raise InputError(f"the {chosen.value} human needs a rate, and this game has none; add --rate R")
    human = Human(chosen, own.rate if rate is None else rate, own.limits)
    if rate is not None and not chosen.uses_rate:
        print(f"opaque: note: --rate has no effect on the {human}", file=sys.stderr)
    return human
