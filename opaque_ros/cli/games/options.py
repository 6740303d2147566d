"""The options with which commands name a game and change it."""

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
    ContinuousGame,
    Game,
    Human,
    HumanModel,
    Learner,
    State,
    Transparency,
)
from opaque_ros.games.builtin.grid import GridGame
from opaque_ros.games.files.loading import GAME_NAMES, game_factory, load_game
from opaque_ros.games.files.parameters import GameParameters
from opaque_ros.games.human_models import load_human_model
from opaque_ros.games.user_code import reporting_user_errors, split_python_name


def add_game(parser: argparse.ArgumentParser) -> None:
    """Add GAME, --transparent and --json."""
    names = ", ".join(GAME_NAMES)
    parser.add_argument("game", metavar="GAME", help=f"{names}, a YAML file, or FILE.py:FUNCTION")
    parser.add_argument("--transparent", action="store_true", help="solve the transparent baseline")
    parser.add_argument(
        "--json",
        action="store_true",
        help="print one JSON object, and write only what is asked for",
    )


def add_setting(parser: argparse.ArgumentParser) -> None:
    """Add the options for a game's length, human and baseline."""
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
    """Add --prior and --start."""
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
    """Yield the game with the options applied.

    Solve it inside the block. A Python game's code runs while it is solved, and may raise.
    """
    with _running_user_code(arguments):
        apply_options = _option_applier(arguments)
        yield apply_options(load_game(arguments.game))


@contextmanager
def chosen_parameters(arguments: argparse.Namespace) -> Iterator[GameParameters]:
    """Like `chosen_game`, for a game whose numbers are to be varied."""
    with _running_user_code(arguments):
        yield GameParameters(game_factory(arguments.game), _option_applier(arguments))


def game_name(arguments: argparse.Namespace) -> str:
    """A short name for titles, rows and files."""
    return file_of(arguments.game).stem


def file_of(name: str) -> Path:
    """The file in `file.py:name`. Any other name is taken to be a file as it stands."""
    python_name = split_python_name(name)
    return python_name[0] if python_name else Path(name)


def default_output(arguments: argparse.Namespace, kind: str, suffix: str = "") -> Path:
    """A name in the current folder that shows the options, such as tower-opaque-steps5.json."""
    words = [game_name(arguments), kind]
    for option in ("steps", "human", "rate", "bonus", "weight", "prior", "start"):
        value = getattr(arguments, option, None)
        if isinstance(value, str):
            words.append(value.rpartition(":")[2])
        elif value is not None:
            numbers = value if isinstance(value, list) else [value]
            words.append(option + "_".join(f"{number:.7g}" for number in numbers))
    return Path("-".join(words) + suffix)


@contextmanager
def _running_user_code(arguments: argparse.Namespace) -> Iterator[None]:
    """Refuse to overwrite the files that the options name, and report what their code raises."""
    given = vars(arguments)
    models = [given.get("human"), *(given.get("humans") or ())]
    model_files = [file_of(name) for name in models if name and ".py" in name]
    sources = [(file, "human model") for file in model_files]
    if arguments.game not in GAME_NAMES:
        sources.insert(0, (file_of(arguments.game), "game"))

    outputs = [given.get(option) for option in ("output", "figure", "curves", "trade_off")]
    for output, (file, what) in itertools.product(filter(None, outputs), sources):
        if output.resolve() == file.resolve():
            raise InputError(f"{output}: this is the {what}'s own file; write to another")

    with ExitStack() as stack:
        for file in dict.fromkeys((file_of(arguments.game), *model_files)):
            stack.enter_context(reporting_user_errors(file))
        yield


def _option_applier(arguments: argparse.Namespace) -> Callable[[Game], Game]:
    """A function that applies the options to a game. A sweep calls it for many games."""
    given = {option: value for option, value in vars(arguments).items() if value is not None}
    model = load_human_model(given["human"]) if "human" in given else None
    has_noted_rate = False

    def apply_options(game: Game) -> Game:
        nonlocal has_noted_rate
        human = _chosen_human(game.human, model, given.get("rate"))
        if "rate" in given and not human.uses_rate and not has_noted_rate:
            print(f"opaque: note: --rate has no effect on the {human}", file=sys.stderr)
            has_noted_rate = True
        changes: dict[str, Any] = {
            "human": human,
            "steps": given.get("steps", game.steps),
            "transparency": Transparency(
                given.get("weight", game.transparency.weight),
                given.get("bonus", game.transparency.bonus),
            ),
        }
        if "start" in given:
            changes["start"] = _chosen_start(game, given["start"], game_name(arguments))
        game = game.replace(**changes)
        return game.with_prior(*given["prior"]) if "prior" in given else game

    return apply_options


def _chosen_human(default: Human, model: HumanModel | Learner | None, rate: float | None) -> Human:
    """The game's `default` human, as --human and --rate change it."""
    if model is None:
        if rate is not None and not default.uses_rate:
            raise InputError(
                f"--rate has no effect on this game's {default}; "
                "add --human incremental or --human bounded-memory, or leave --rate out"
            )
        model = default.model
    rate = default.rate if rate is None else rate
    if rate is None and isinstance(model, HumanModel) and model.uses_rate:
        raise InputError(
            f"the {model.value} human needs a rate, and this game has none; add --rate R"
        )
    return Human(model, rate, default.limits)


def _chosen_start(game: Game, typed: list[float], name: str) -> State:
    """--start as a state of the same form as the game's own start."""
    if isinstance(game, GridGame | ContinuousGame):
        return tuple(typed)
    template = game.start if isinstance(game.start, tuple) else (game.start,)
    if not all(isinstance(part, Real) for part in template):
        raise InputError(
            f"--start needs a grid game, or one whose state is numbers, and {name} is neither"
        )
    if len(typed) != len(template):
        raise InputError(
            f"--start needs as many numbers as {name}'s state has: {len(template)}, "
            f"found {len(typed)}"
        )
    parts = [
        int(number) if isinstance(part, Integral) and number.is_integer() else number
        for part, number in zip(template, typed, strict=True)
    ]
    return tuple(parts) if isinstance(game.start, tuple) else parts[0]
