"""The types of parameter that a model of people can have, declared by annotating its fields.

Each type converts to and from a point on a probability simplex: shares that sum to 1, such as a
probability and its complement. Fitting works only on those shares, so it treats all types alike.
"""

import dataclasses
import functools
import math
import typing
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypeAlias

from opaque_ros.errors import InputError
from opaque_ros.games.checks import check_distribution, check_probability

_RATE_DECIMALS = 2
"""A round rate leads to few distinct beliefs, and so to a small policy table."""


class ParameterType:
    """A probability, and the base of the other types. `moves` are the game's human actions."""

    def check(self, value: Any, name: str) -> None:
        """Raise `InputError` if the value is out of range."""
        check_probability(value, name)

    def share_count(self, moves: Sequence[str]) -> int:
        return 2

    def from_shares(self, shares: Sequence[float], moves: Sequence[str]) -> Any:
        return shares[0]

    def to_shares(self, value: Any, moves: Sequence[str]) -> list[float]:
        return [value, 1 - value]


class RateType(ParameterType):
    """A probability that is rounded to hundredths."""

    def from_shares(self, shares: Sequence[float], moves: Sequence[str]) -> float:
        return round(shares[0], _RATE_DECIMALS)


class PositiveType(ParameterType):
    """A number from 0 up, which is the odds of its two shares."""

    def check(self, value: float, name: str) -> None:
        if not 0 <= value < math.inf:
            raise InputError(f"{name} must be 0 or more, found {value!r}")

    def from_shares(self, shares: Sequence[float], moves: Sequence[str]) -> float:
        return shares[0] / shares[1]

    def to_shares(self, value: float, moves: Sequence[str]) -> list[float]:
        return [value / (1 + value), 1 / (1 + value)]


class SharesType(ParameterType):
    """A probability distribution over the human's actions."""

    def check(self, value: Mapping[str, float], name: str) -> None:
        for move, probability in value.items():
            check_probability(probability, f"{name}.{move}")
        if not value:
            raise InputError(f"{name} is empty; give a probability for each move")
        check_distribution(list(value.values()), f"the probabilities of {name}")

    def share_count(self, moves: Sequence[str]) -> int:
        return len(moves)

    def from_shares(self, shares: Sequence[float], moves: Sequence[str]) -> dict[str, float]:
        return dict(zip(moves, shares, strict=True))

    def to_shares(self, value: Mapping[str, float], moves: Sequence[str]) -> list[float]:
        return [value.get(move, 0.0) for move in moves]


Chance: TypeAlias = Annotated[float, ParameterType()]
"""A probability, from 0 to 1."""
Rate: TypeAlias = Annotated[float, RateType()]
"""From 0 to 1, fitted in hundredths. Use it for a number that changes what is remembered."""
Positive: TypeAlias = Annotated[float, PositiveType()]
"""A finite number from 0 up."""
Shares: TypeAlias = Annotated[Mapping[str, float], SharesType()]
"""A probability for each of the human's actions, by name. They sum to 1."""


@functools.cache
def parameter_types(model: type) -> dict[str, ParameterType]:
    """Return the type of each of a model's parameters, by name.

    Raises:
        InputError: If the model is not a dataclass, or a field has another annotation.
    """
    if not dataclasses.is_dataclass(model):
        raise InputError(f"{model.__name__} must be a dataclass, whose fields are its parameters")
    hints = typing.get_type_hints(model, include_extras=True)
    types = {}
    for field in dataclasses.fields(model):
        parameter_type = getattr(hints[field.name], "__metadata__", [None])[0]
        if not isinstance(parameter_type, ParameterType):
            raise InputError(
                f"{model.__name__}.{field.name} must be annotated as Chance, Rate, Positive or "
                "Shares"
            )
        types[field.name] = parameter_type
    return types
