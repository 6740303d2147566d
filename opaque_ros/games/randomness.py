"""Catching a Python game that draws random numbers, which the solver would freeze at their first
draw.
"""

import math
import random
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opaque_ros.errors import InputError
from opaque_ros.games.states import State, is_users_own

MOST_QUESTIONS = 3_000
MOST_ROUNDS = 200
MOST_SECONDS = 0.05
"""Of processor time, after which a game that is slow to answer gets no further round."""

_ADVICE = (
    "to give a game chance, subclass ChanceGame and list each move's `outcomes` with their chances"
)


def check_repeatable(
    game: object,
    ask: Callable[[State], object],
    states: Sequence[State],
    moves: int,
    rounds: int = MOST_ROUNDS,
) -> None:
    """Ask about some states again, for at most so many `rounds`.

    `ask` covers so many `moves` of one state.

    A rare slip may never show in the answers, so the random generators within the game's reach are
    watched too.

    Raises:
        InputError: if an answer changes, or a generator moves on.
    """
    if not is_users_own(game) or not states:
        return
    sample = states[:: math.ceil(len(states) * moves / MOST_QUESTIONS)]
    deadline = time.process_time() + MOST_SECONDS
    answers = list(map(ask, sample))
    positions = _generator_positions(game)
    for _ in range(min(math.ceil(MOST_QUESTIONS / (len(sample) * moves)), rounds)):
        for state, answer in zip(sample, answers, strict=True):
            if ask(state) != answer:
                raise InputError(
                    f"the game gave two answers to one question about the state {state!r}; "
                    f"{_ADVICE}"
                )
        if time.process_time() > deadline:
            break
    if _generator_positions(game) != positions:
        raise InputError(
            "the game draws random numbers, and would be solved for their first draw alone; "
            f"{_ADVICE}"
        )


def _generator_positions(game: object) -> list[object]:
    """Where the shared generators stand, and those that the game, its class or its file holds."""
    members = [*vars(game).values(), *vars(type(game)).values()]
    files = {
        id(names): names for member in members if (names := getattr(member, "__globals__", None))
    }
    held = [*members, *(thing for names in files.values() for thing in names.values())]
    own = [
        each
        for each in held
        if isinstance(each, random.Random) and not isinstance(each, random.SystemRandom)
    ]
    positions: list[object] = [random.getstate(), *(each.getstate() for each in own)]
    # Asking for numpy's generators would import them, which is slow, and a game that uses one has
    # done so.
    if "numpy.random" in sys.modules:
        legacy: list[Any] = [
            np.random,
            *(each for each in held if isinstance(each, np.random.RandomState)),
        ]
        positions += [repr(each.get_state()) for each in legacy]
        positions += [
            repr(each.bit_generator.state) for each in held if isinstance(each, np.random.Generator)
        ]
    return positions
