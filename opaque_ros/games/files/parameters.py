"""A game's numbers by name, so that each can be varied."""

import contextlib
import inspect
import numbers
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, cast

from opaque_ros.errors import InputError, choose
from opaque_ros.games.builtin.tower import TowerGame
from opaque_ros.games.checks import check_probability, exact
from opaque_ros.games.files.schema import game_from_plain, is_python_game, with_human_to_plain
from opaque_ros.games.game import Game
from opaque_ros.games.human_models import Human, Transparency

_Path = tuple[str | int, ...]
_SAME_AS = {"human.rate": "rate", "transparency.weight": "weight"}
_NOT_FROM_THE_FILE = ("version", "steps", "human", "transparency")


class GameParameters:
    """The numbers of the game that `make` gives, as `adjust` changes it.

    They are the arguments of `make` that have a number for their default; `steps`, `prior`, `rate`,
    `weight` and each type's prior; and, unless the game is written in Python, every number of its
    file, as in `reward.match`.

    Attributes:
        own: each one's value in the game as it is.
        whole: those that are whole numbers unless told otherwise.
    """

    def __init__(self, make: Callable[..., Game], adjust: Callable[[Game], Game]) -> None:
        self._make, self._adjust = make, adjust
        self.game = game = adjust(make())
        parameters = [
            each for each in inspect.signature(make).parameters.values() if _is_number(each.default)
        ]
        self._arguments = {each.name: each.default for each in parameters}
        self._plain = {} if is_python_game(game) else _file_of(game)
        self._paths = {
            _spelt(path): path for path, _ in _leaves(self._plain) if _is_read_from_the_file(path)
        }
        self._priors = {f"types.{name}.prior": place for place, name in enumerate(game.types)}
        with contextlib.suppress(
            InputError
        ):  # `key` gives the error to one who asks for this number.
            self._priors["prior"] = game.most_capable
        self.own: dict[str, float] = {
            "steps": game.steps,
            **{key: game.prior[place] for key, place in self._priors.items()},
            **({"rate": game.human.rate or 0.0} if game.human.uses_rate else {}),
            "weight": game.transparency.weight,
            **{
                key: number
                for path, number in _leaves(self._plain)
                if (key := _spelt(path)) in self._paths
            },
            **self._arguments,
        }
        counted = {
            each.name
            for each in parameters
            if type(each.default) is int and each.annotation not in (float, "float")
        }
        self.whole = counted | {"steps"} | ({"parts"} & self._paths.keys())

    def key(self, typed: str) -> str:
        """The number that a user means: by its whole name, or by an ending that only it has.

        Raises:
            InputError: listing the choices.
        """
        name = (
            re.sub(r"\.(\d+)(?=\.|$)", r"[\1]", typed.strip())
            if typed.strip() not in self.own
            else typed.strip()
        )
        name = _SAME_AS.get(name.casefold(), name)
        if name.casefold() == "rate" and "rate" not in self.own:
            raise InputError(
                f"the {self.game.human} has no rate to vary; choose a model that has one"
            )
        if name.casefold() == "prior" and "prior" not in self.own:
            return f"types.{self.game.types[self.game.most_capable]}.prior"
        endings = [key for key in self.own if key.casefold().endswith(f".{name.casefold()}")]
        is_whole_name = name.casefold() in map(str.casefold, self.own)
        return (
            endings[0]
            if len(endings) == 1 and not is_whole_name
            else choose(name, self.own, "number to vary")
        )

    def at(self, values: Mapping[str, float]) -> Game:
        """The game with some numbers changed.

        Raises:
            InputError: for values that make no game.
        """
        given = {
            key: int(x) if key in self.whole and float(x).is_integer() else x
            for key, x in values.items()
        }
        arguments = {key: given.pop(key) for key in values if key in self._arguments}
        game = self._adjust(self._make(**arguments)) if arguments else self.game
        if paths := {self._paths[key]: given.pop(key) for key in list(given) if key in self._paths}:
            game = _with_paths(game, paths)
        if shares := {
            self._priors[key]: given.pop(key) for key in list(given) if key in self._priors
        }:
            game = game.with_prior(*prior_with(game, shares))
        human, transparency = game.human, game.transparency
        return game.replace(
            steps=given.get("steps", game.steps),
            human=Human(human.model, given.get("rate", human.rate), human.limits),
            transparency=Transparency(given.get("weight", transparency.weight), transparency.bonus),
        )


def prior_with(game: Game, shares: Mapping[int, float]) -> list[float]:
    """A prior that gives the types in some places these shares.

    The others share the rest in the game's proportions.
    """
    rest = 1 - sum(exact(check_probability(share, "a prior")) for share in shares.values())
    others = {
        place: exact(t.prior) for place, t in enumerate(game.robot_types) if place not in shares
    }
    if rest < 0 or (rest and not others):
        raise InputError(
            f"the priors must sum to 1, but {' + '.join(f'{x:g}' for x in shares.values())} does "
            "not allow it"
        )
    others = others if any(others.values()) else dict.fromkeys(others, exact(1))
    total = sum(others.values())
    return [
        shares[place] if place in shares else float(rest * others[place] / total)
        for place in range(len(game.types))
    ]


def _file_of(game: Game) -> dict[str, Any]:
    """The game's file, with a chance of failing for every grasp in a tower, as one that is 0 may be
    varied too.
    """
    plain = with_human_to_plain(game, Human())
    if isinstance(game, TowerGame):
        for form in plain["types"].values():
            form["fails"] = dict.fromkeys(form["blocks"], 0.0) | form.get("fails", {})
    return plain


def _with_paths(game: Game, values: Mapping[_Path, float]) -> Game:
    plain = _file_of(game)
    for (*parents, last), value in values.items():
        holder: Any = plain
        for key in parents:
            holder = holder[key]
        holder[last] = value
    return game_from_plain(plain, "the game").replace(human=game.human)


def _leaves(plain: object, path: _Path = ()) -> Iterator[tuple[_Path, float]]:
    if isinstance(plain, dict | list):
        for key, item in plain.items() if isinstance(plain, dict) else enumerate(plain):
            yield from _leaves(item, (*path, key))
    elif _is_number(plain):
        yield path, cast(float, plain)


def _is_read_from_the_file(path: _Path) -> bool:
    return path[0] not in _NOT_FROM_THE_FILE and (path[0], *path[2:]) != ("types", "prior")


def _spelt(path: _Path) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).removeprefix(
        "."
    )


def _is_number(thing: object) -> bool:
    return isinstance(thing, numbers.Real) and not isinstance(thing, bool)
