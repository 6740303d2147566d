"""The kinds of number that a model of people can have.

A model declares one by annotating a field with it.

Each kind is also a set of shares that sum to 1, as a chance is with its complement. Fitting works
on those alone.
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
"""A round rate leads to few beliefs, and so to a small table."""


class ParameterType:
    """A chance. `moves` are the human's actions, for the kind that has a share for each."""

    def check(self, value: Any, name: str) -> None:
        check_probability(value, name)

    def size(self, moves: Sequence[str]) -> int:
        return 2

    def from_shares(self, shares: Sequence[float], moves: Sequence[str]) -> Any:
        return shares[0]

    def to_shares(self, value: Any, moves: Sequence[str]) -> list[float]:
        return [value, 1 - value]


class RateType(ParameterType):
    def from_shares(self, shares: Sequence[float], moves: Sequence[str]) -> float:
        return round(shares[0], _RATE_DECIMALS)


class _PositiveScale(ParameterType):
    def check(self, value: float, name: str) -> None:
        if not 0 <= value < math.inf:
            raise InputError(f"{name} must be 0 or more, found {value!r}")

    def from_shares(self, shares: Sequence[float], moves: Sequence[str]) -> float:
        return shares[0] / shares[1]

    def to_shares(self, value: float, moves: Sequence[str]) -> list[float]:
        return [value / (1 + value), 1 / (1 + value)]


class SharesType(ParameterType):
    def check(self, value: Mapping[str, float], name: str) -> None:
        for move, chance in value.items():
            check_probability(chance, f"{name}.{move}")
        if not value:
            raise InputError(f"{name} is empty; give a chance for each move")
        check_distribution(list(value.values()), f"the chances of {name}")

    def size(self, moves: Sequence[str]) -> int:
        return len(moves)

    def from_shares(self, shares: Sequence[float], moves: Sequence[str]) -> dict[str, float]:
        return dict(zip(moves, shares, strict=True))

    def to_shares(self, value: Mapping[str, float], moves: Sequence[str]) -> list[float]:
        return [value.get(move, 0.0) for move in moves]


Chance: TypeAlias = Annotated[float, ParameterType()]
"""From 0 to 1."""
Rate: TypeAlias = Annotated[float, RateType()]
"""From 0 to 1, fitted in hundredths. Use it for a number that changes what is remembered."""
Positive: TypeAlias = Annotated[float, _PositiveScale()]
"""0 or more."""
Shares: TypeAlias = Annotated[Mapping[str, float], SharesType()]
"""A chance for each of the human's actions, by name."""


@functools.cache
def parameter_types(model: type) -> dict[str, ParameterType]:
    """A model's parameters.

    Raises:
        InputError: for a model that is no dataclass, or a field of no such kind.
    """
    if not dataclasses.is_dataclass(model):
        raise InputError(f"{model.__name__} must be a dataclass, whose fields are its parameters")
    hints, scales = typing.get_type_hints(model, include_extras=True), {}
    for name in (field.name for field in dataclasses.fields(model)):
        scale = getattr(hints[name], "__metadata__", [None])[0]
        if not isinstance(scale, ParameterType):
            raise InputError(
                f"{model.__name__}.{name} must be annotated as Chance, Rate, Positive or Shares"
            )
        scales[name] = scale
    return scales
