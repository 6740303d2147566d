"""A game's numbers by name, such as `steps` or `reward.match`, so that a sweep can vary them."""

import contextlib
import inspect
import numbers
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

from opaque_ros.errors import InputError, choose
from opaque_ros.games.builtin.tower import TowerGame
from opaque_ros.games.checks import check_probability, exact
from opaque_ros.games.files.schema import game_from_plain, game_to_plain, is_python_game
from opaque_ros.games.game import Game, Transparency
from opaque_ros.games.human_models import Human

_KeyPath: TypeAlias = tuple[str | int, ...]
"""The keys and list indices that lead to a value in a game's file."""

_SYNONYMS = {"human.rate": "rate", "transparency.weight": "weight"}


class GameParameters:
    """The numbers of a game that can be varied.

    They are `steps`, `prior`, `rate`, `weight` and each type's prior; for a YAML game, every other
    number in its file; and for a Python game, its function's arguments that default to a number.

    Args:
        factory: makes the game, as `game_factory` returns it.
        adjust: applies the user's options to each game that is made.

    Attributes:
        game: the game with no parameter changed.
        values: each parameter's value in that game.
        integers: the parameters that count something.
    """

    def __init__(self, factory: Callable[..., Game], adjust: Callable[[Game], Game]) -> None:
        self._factory = factory
        self._adjust = adjust
        self.game = game = adjust(factory())
        self.values: dict[str, float] = {"steps": game.steps}
        self.integers = {"steps"}

        self._prior_indices = {
            f"types.{name}.prior": index for index, name in enumerate(game.types)
        }
        # If no type is the most capable, `resolve` raises this for a user who asks for `prior`.
        with contextlib.suppress(InputError):
            self._prior_indices["prior"] = game.most_capable
        self.values |= {name: game.prior[index] for name, index in self._prior_indices.items()}

        if game.human.uses_rate:
            self.values["rate"] = game.human.rate or 0.0
        self.values["weight"] = game.transparency.weight

        self._paths: dict[str, _KeyPath] = {}
        for path, number in [] if is_python_game(game) else _numbers_in(_file_contents(game)):
            if not _has_short_name(path):
                self._paths[_format_path(path)] = path
                self.values[_format_path(path)] = number
        self.integers |= {"parts", "headings"} & self._paths.keys()

        self._arguments: set[str] = set()
        for name, argument in inspect.signature(factory).parameters.items():
            if _is_number(argument.default):
                self._arguments.add(name)
                self.values[name] = argument.default
                if type(argument.default) is int and argument.annotation not in (float, "float"):
                    self.integers.add(name)

    def resolve(self, typed: str) -> str:
        """The parameter that a user means, by its full name or by an ending that only it has.

        Raises:
            InputError: listing the choices.
        """
        name = typed.strip()
        if name not in self.values:
            name = re.sub(r"\.(\d+)(?=\.|$)", r"[\1]", name)  # reward.0.value is reward[0].value.
        name = _SYNONYMS.get(name.casefold(), name)
        folded = name.casefold()
        if folded == "rate" and "rate" not in self.values:
            raise InputError(
                f"the {self.game.human} has no rate to vary; choose a model that has one"
            )
        if folded == "prior" and "prior" not in self.values:
            return f"types.{self.game.types[self.game.most_capable]}.prior"
        by_ending = [key for key in self.values if key.casefold().endswith(f".{folded}")]
        is_full_name = folded in map(str.casefold, self.values)
        if len(by_ending) == 1 and not is_full_name:
            return by_ending[0]
        return choose(name, self.values, "number to vary")

    def game_with(self, values: Mapping[str, float]) -> Game:
        """The game with some parameters changed. Raises `InputError` if that makes it invalid."""
        arguments, by_path, priors, settings = {}, {}, {}, {}
        for name, value in values.items():
            if name in self.integers and float(value).is_integer():
                value = int(value)
            if name in self._arguments:
                arguments[name] = value
            elif name in self._paths:
                by_path[self._paths[name]] = value
            elif name in self._prior_indices:
                priors[self._prior_indices[name]] = value
            else:
                settings[name] = value

        game = self._adjust(self._factory(**arguments)) if arguments else self.game
        if by_path:
            game = _with_file_values(game, by_path)
        if priors:
            game = game.with_prior(*complete_prior(game, priors))
        # A Python game may have fields called `rate` or `weight`, so `replace` is not given those.
        human, transparency = game.human, game.transparency
        return game.replace(
            steps=settings.get("steps", game.steps),
            human=Human(human.model, settings.get("rate", human.rate), human.limits),
            transparency=Transparency(
                settings.get("weight", transparency.weight), transparency.bonus
            ),
        )


def complete_prior(game: Game, fixed: Mapping[int, float]) -> list[float]:
    """A prior with some probabilities `fixed`, by type index.

    The other types share the remainder in the game's own proportions.
    """
    remainder = 1 - sum(exact(check_probability(prior, "a prior")) for prior in fixed.values())
    weights = {
        index: exact(robot_type.prior)
        for index, robot_type in enumerate(game.robot_types)
        if index not in fixed
    }
    if remainder < 0 or (remainder and not weights):
        terms = " + ".join(f"{prior:g}" for prior in fixed.values())
        raise InputError(f"the priors must sum to 1, but {terms} does not allow it")
    if not any(weights.values()):
        weights = dict.fromkeys(weights, exact(1))
    total = sum(weights.values())
    prior = {index: float(remainder * weight / total) for index, weight in weights.items()}
    prior.update(fixed)
    return [prior[index] for index in range(len(game.types))]


def _file_contents(game: Game) -> dict[str, Any]:
    """The game's file. A tower gets a `fails` entry for every block, so that 0 can be varied."""
    plain = game_to_plain(game, Human())
    if isinstance(game, TowerGame):
        for entry in plain["types"].values():
            entry["fails"] = dict.fromkeys(entry["blocks"], 0.0) | entry.get("fails", {})
    return plain


def _with_file_values(game: Game, values: Mapping[_KeyPath, float]) -> Game:
    plain = _file_contents(game)
    for (*parents, last), value in values.items():
        container: Any = plain
        for key in parents:
            container = container[key]
        container[last] = value
    return game_from_plain(plain, "the game").replace(human=game.human)


def _numbers_in(plain: Any, path: _KeyPath = ()) -> Iterator[tuple[_KeyPath, float]]:
    if isinstance(plain, dict):
        for key, item in plain.items():
            yield from _numbers_in(item, (*path, key))
    elif isinstance(plain, list):
        for index, item in enumerate(plain):
            yield from _numbers_in(item, (*path, index))
    elif _is_number(plain):
        yield path, plain


def _has_short_name(path: _KeyPath) -> bool:
    """Whether a number in the file is one that every game has, and so is not varied by its path."""
    is_prior = path[0] == "types" and path[2:] == ("prior",)
    return is_prior or path[0] in ("version", "steps", "human", "transparency")


def _format_path(path: _KeyPath) -> str:
    parts = [f"[{key}]" if isinstance(key, int) else f".{key}" for key in path]
    return "".join(parts).removeprefix(".")


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)
