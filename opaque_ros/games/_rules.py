"""A game's dynamics and rewards as arrays, which is all that the solver sees of them."""

import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from opaque_ros.errors import InputError
from opaque_ros.games._checks import check_number

if TYPE_CHECKING:
    from opaque_ros.games._game import Game

State: TypeAlias = Any
"""A number, a text, None, or a tuple of those: what can be hashed, and stored in a policy table."""

MAX_LISTED_MOVES = 1_000_000


@dataclass(frozen=True, eq=False)
class Rules:
    """Eq. 1 and the rewards. `arrival` and `reward` are indexed [robot action, human action, state]."""

    states: Sequence[State]
    arrival: NDArray[np.intp]
    reward: NDArray[np.float64]
    final_reward: NDArray[np.float64]
    playable: int
    """Only the first so many states have moves; the game is over by the time it reaches the others."""

    @cached_property
    def index(self) -> dict[State, int]:
        """Each state's place in `states`."""
        return {state: place for place, state in enumerate(self.states)}


def explore(game: "Game") -> Rules:
    """Tabulate a game by playing every move from every state that its starts can reach in time."""
    states = list(dict.fromkeys(map(_storable, (game.start, *game.starts))))
    index = {state: place for place, state in enumerate(states)}
    moves = [(human, robot) for robot in game.robot_actions for human in game.human_actions]
    arrivals: list[int] = []
    rewards: list[float] = []
    playable = 0
    for _ in range(game.steps):
        frontier, playable = states[playable:], len(states)
        if playable * len(moves) > MAX_LISTED_MOVES:
            raise InputError(
                f"the game has over {MAX_LISTED_MOVES:,} moves (states × human actions × robot actions), "
                "the limit for a Python game; reduce the steps, the states or the actions"
            )
        for state in frontier:
            for human, robot in moves:
                arrival = game.move(state, human, robot)
                if not _is_hashable(arrival) or arrival not in index:
                    index[_storable(arrival)] = len(states)
                    states.append(arrival)
                arrivals.append(index[arrival])
                reward = game.reward(state, human, robot)
                if not (type(reward) in (int, float) and -1e9 < reward < 1e9):
                    check_number(reward, f"the reward in state {state!r} for human {human!r} and robot {robot!r}")
                rewards.append(reward)

    def padded(values: Sequence[float], kind: type) -> NDArray[Any]:
        table: NDArray[Any] = np.zeros((len(moves), len(states)), kind)
        table[:, :playable] = np.reshape(values, (playable, len(moves))).T
        return table.reshape(len(game.robot_actions), len(game.human_actions), len(states))

    final = [check_number(game.final_reward(state), f"the final reward in state {state!r}") for state in states]
    return Rules(states, padded(arrivals, np.intp), padded(rewards, np.float64), np.array(final), playable)


def state_to_plain(state: State) -> Any:
    """A state as JSON holds it."""
    if isinstance(state, tuple):
        return [state_to_plain(part) for part in state]
    return state.item() if isinstance(state, np.generic) else state


def state_from_plain(plain: object) -> State:
    """The inverse of `state_to_plain`."""
    return tuple(map(state_from_plain, plain)) if isinstance(plain, list) else _storable(plain)


def _is_hashable(state: object) -> bool:
    try:
        hash(state)
    except TypeError:
        return False
    return True


def _storable(state: object) -> State:
    if isinstance(state, tuple):
        for part in state:
            _storable(part)
    elif not (
        state is None
        or isinstance(state, str | numbers.Integral | np.bool_)
        or (isinstance(state, float) and math.isfinite(state))
    ):
        raise InputError(f"a state must be a finite number, a text, None or a tuple of those, found {state!r}")
    return state
