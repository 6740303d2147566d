"""The interface of a model of people, and checks on what a user's model returns."""

import dataclasses
import math
import random
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any, ClassVar, TypeAlias

import numpy as np

from opaque_ros.errors import InputError, choose
from opaque_ros.games import Game
from opaque_ros.people.game_view import Choice, ObservedMove
from opaque_ros.people.parameters import SharesType, parameter_types

_RECENTRING_ROUNDS = 15
_MIN_SHARE = 1e-12

Memory: TypeAlias = Any
"""Any hashable value. A game must lead to finitely many, since a planned table lists them all."""
Experience: TypeAlias = Any
"""What a person has kept from earlier games. It is None before their first."""


class NumericalFailure(InputError):
    """A model's weights overflow or all vanish, as a softmax does at a very high precision."""


class People(ABC):
    """A model of how people move: the probability of each move, given what they have seen.

    To write a model, subclass this as a frozen dataclass and implement `chances`. The fields are
    the parameters, each annotated as `Chance`, `Rate`, `Positive` or `Shares`. Every method must
    depend only on its arguments and those fields. None is told the robot's policy or type.

    Attributes:
        name: What reports call the model. By default, the name of the class.

    Raises:
        InputError: If a field has another annotation, or a value outside its range.
    """

    name: ClassVar[str]

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__)

    def __post_init__(self) -> None:
        for name, parameter_type in parameter_types(type(self)).items():
            parameter_type.check(getattr(self, name), name)

    @abstractmethod
    def chances(self, memory: Memory, choice: Choice) -> Sequence[float]:
        """Return a weight for each of `choice.actions`. The weights need not sum to 1."""

    def first_memory(self, game: Game) -> Memory:
        """Return what a person remembers at the start of a game. By default, None."""
        return None

    def remember(self, memory: Memory, move: ObservedMove) -> Memory:
        """Return what a person remembers after a move. By default, nothing changes."""
        return memory

    def learn(self, experience: Experience, moves: Sequence[ObservedMove]) -> Experience:
        """Return a person's experience after a game with these moves. By default, None."""
        return None

    def recall(self, experience: Experience, game: Game) -> Memory:
        """Return the memory with which an experienced person begins. By default, a newcomer's."""
        return self.first_memory(game)

    def belief(self, memory: Memory) -> Sequence[float] | None:
        """Return the person's probability of each robot type, or None if the model has no belief.

        Participants' answers to belief probes are fitted to this.
        """
        return None

    def memory_in_words(self, memory: Memory, game: Game) -> str:
        """Describe a memory in a sentence, for policy tables and briefings."""
        return "" if memory is None else f"The person remembers {memory}."

    def draw_move(self, memory: Memory, choice: Choice, rng: random.Random) -> str:
        """Draw one of `choice.actions` at random, weighted by `chances`."""
        return rng.choices(choice.actions, move_probabilities(self, memory, choice))[0]

    @property
    def memory_key(self) -> Hashable:
        """The parameter values that memory, experience and belief depend on. By default, all.

        Models with equal keys share their computed memories, so a narrower key only saves time.
        """
        return repr(parameters_of(self))


def learns_between_games(model: type[People]) -> bool:
    return model.learn is not People.learn


def opening_memory(people: People, game: Game, experience: Experience) -> Memory:
    """Return the memory with which someone begins a game, whether or not it is their first."""
    return people.first_memory(game) if experience is None else people.recall(experience, game)


def parameters_of(people: People) -> dict[str, Any]:
    """Return the value of each parameter, by name."""
    return {name: getattr(people, name) for name in parameter_types(type(people))}


def with_parameters(people: People, **changes: object) -> People:
    """Return the same model with some parameters changed."""
    changed: People = dataclasses.replace(people, **changes)  # type: ignore[type-var]
    return changed


def recentred(individuals: Sequence[People], centre: People) -> tuple[People, ...]:
    """Return individuals who differ as these do, and whose mean parameters are those of `centre`.

    Each parameter's shares are scaled by iterative proportional fitting, which keeps them in range.
    """
    changes: list[dict[str, object]] = [{} for _ in individuals]
    for name, parameter_type in parameter_types(type(centre)).items() if individuals else ():
        values = [getattr(people, name) for people in (centre, *individuals)]
        is_by_move = isinstance(parameter_type, SharesType)
        moves = list({move: 0 for value in values for move in value}) if is_by_move else []
        target, *rows = (parameter_type.to_shares(value, moves) for value in values)
        shares = np.maximum(rows, _MIN_SHARE)
        for _ in range(_RECENTRING_ROUNDS):
            shares *= np.maximum(target, _MIN_SHARE) / shares.mean(axis=0)
            shares /= shares.sum(axis=1, keepdims=True)
        for change, row in zip(changes, shares.tolist(), strict=True):
            change[name] = parameter_type.from_shares(row, moves)
    return tuple(with_parameters(centre, **change) for change in changes)


def move_probabilities(people: People, memory: Memory, choice: Choice) -> list[float]:
    """Return `People.chances`, checked and normalised to sum to 1.

    Raises:
        NumericalFailure: If the weights overflow or are all 0.
        InputError: If the model does not return a weight of 0 or more for each action.
    """
    weights = people.chances(memory, choice)
    try:
        total = math.fsum(weights)
        is_well_formed = len(weights) == len(choice.actions) and not min(weights) < 0
    except OverflowError:
        total, is_well_formed = math.inf, True
    except (TypeError, ValueError):
        total, is_well_formed = math.nan, False
    if is_well_formed and 0 < total < math.inf:
        return [weight / total for weight in weights]
    error = NumericalFailure if is_well_formed else InputError
    raise error(
        f"the {people.name} model must give a list with a finite weight of 0 or more, not all 0, "
        f"for each of {', '.join(choice.actions)}, but with the memory {memory!r} it gave "
        f"{weights!r}"
    )


def checked_memory(people: People, memory: Memory) -> Memory:
    """Return `memory`, or raise `InputError` if it is not hashable."""
    try:
        hash(memory)
    except TypeError:
        raise InputError(
            f"the {people.name} model's memory must be hashable, like a tuple; found {memory!r}"
        ) from None
    return memory


def match_moves_to_game(people: People, game: Game) -> People:
    """Return the model with each `Shares` parameter listing the game's moves, in its spelling.

    Raises:
        InputError: If a parameter names a move that the game does not have.
    """
    changes = {}
    for name, parameter_type in parameter_types(type(people)).items():
        if not isinstance(parameter_type, SharesType):
            continue
        given = getattr(people, name)
        matched = {
            choose(move, game.human_actions, f"move in {name}"): share
            for move, share in given.items()
        }
        if len(matched) < len(given):
            raise InputError(f"{name}: a move is given twice, in different letter case")
        changes[name] = dict.fromkeys(game.human_actions, 0.0) | matched
    return with_parameters(people, **changes)
