"""What a model of people is."""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any, ClassVar, TypeAlias

from opaque_ros.errors import InputError, choose
from opaque_ros.games import Game
from opaque_ros.people.game_view import Choice, SeenMove
from opaque_ros.people.parameters import MovesScale, scales_of

Memory: TypeAlias = Any
"""Anything hashable. A game must lead to only so many, since a planned table has rows for each."""


class OutOfRange(InputError):
    """A model's arithmetic fails at its present parameters, as a softmax overflows at a great
    precision.
    """


class People(ABC):
    """Gives the chance of each move from what a person has seen, and never from the policy or the
    robot's type.

    To write a model, subclass this as a frozen dataclass whose fields are each a `Chance`, `Rate`,
    `Positive` or `Shares`, and give it `chances`. Every method must depend on its arguments and
    those fields alone.
    """

    name: ClassVar[str]

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__)

    def __post_init__(self) -> None:
        for name, scale in scales_of(type(self)).items():
            scale.check(getattr(self, name), name)

    @abstractmethod
    def chances(self, memory: Memory, choice: Choice) -> Sequence[float]:
        """A weight for each of `choice.actions`. The weights are scaled to sum to 1."""

    def first_memory(self, game: Game) -> Memory:
        """What a person has in mind as each game begins."""
        return None

    def remember(self, memory: Memory, move: SeenMove) -> Memory:
        """What they have in mind after a move."""
        return memory

    def belief(self, memory: Memory) -> Sequence[float] | None:
        """Their belief in each type, if the model has one. Belief probes are fitted to it."""
        return None

    def memory_in_words(self, memory: Memory, game: Game) -> str:
        """A memory as a sentence, for tables and briefings."""
        return "" if memory is None else f"The person remembers {memory}."

    @property
    def memory_key(self) -> Hashable:
        """The parameters that memory and belief depend on, by default all.

        Naming fewer only saves time.
        """
        return repr(parameters_of(self))


def parameters_of(people: People) -> dict[str, Any]:
    return {name: getattr(people, name) for name in scales_of(type(people))}


def with_parameters(people: People, **changes: object) -> People:
    changed: People = dataclasses.replace(people, **changes)  # type: ignore[type-var]
    return changed


def checked_chances(people: People, memory: Memory, choice: Choice) -> list[float]:
    """`People.chances`, scaled to sum to 1.

    Raises:
        InputError: unless the model gives a weight for each action. It is `OutOfRange` where the
        weights have
            overflowed, or all come to 0.
    """
    weights, refusal = people.chances(memory, choice), InputError
    try:
        total = math.fsum(weights)
        if len(weights) == len(choice.actions) and not min(weights) < 0:
            if 0 < total < math.inf:
                return [weight / total for weight in weights]
            refusal = OutOfRange
    except OverflowError:
        refusal = OutOfRange
    except (TypeError, ValueError):
        pass
    raise refusal(
        f"the {people.name} model must give a list with a finite weight of 0 or more, not all 0, "
        f"for each of {', '.join(choice.actions)}, but with the memory {memory!r} it gave "
        f"{weights!r}"
    )


def checked_memory(people: People, memory: Memory) -> Memory:
    try:
        hash(memory)
    except TypeError:
        raise InputError(
            f"the {people.name} model's memory must be hashable, like a tuple; found {memory!r}"
        ) from None
    return memory


def spelt_for(people: People, game: Game) -> People:
    """These people, with the moves that they name spelt as the game spells them.

    Raises:
        InputError: for a move that the game does not have.
    """
    changes = {}
    for name, scale in scales_of(type(people)).items():
        if isinstance(scale, MovesScale):
            given = getattr(people, name)
            spelt = {
                choose(move, game.human_actions, f"move in {name}"): chance
                for move, chance in given.items()
            }
            if len(spelt) < len(given):
                raise InputError(f"{name}: a move is given twice, in different letter case")
            changes[name] = dict.fromkeys(game.human_actions, 0.0) | spelt
    return with_parameters(people, **changes)
