"""A plain game's dynamics and rewards as arrays, which is all that the solver sees of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from opaque_ros.games.checks import check_move_count, check_number
from opaque_ros.games.randomness import check_repeatable
from opaque_ros.games.states import Numbering, State

if TYPE_CHECKING:
    from opaque_ros.games.game import Game


@dataclass(frozen=True, eq=False)
class Rules:
    """Eq. 1 and the rewards.

    `arrival` and `reward` are indexed [robot action, human action, state].
    """

    states: Sequence[State]
    arrival: NDArray[np.intp]
    reward: NDArray[np.float64]
    final_reward: NDArray[np.float64]
    playable: int
    """Only the first so many states have moves; the game is over by the time it reaches the
    others.
    """

    @cached_property
    def index(self) -> dict[State, int]:
        """Each state's place in `states`."""
        return {state: place for place, state in enumerate(self.states)}


def tabulate(game: "Game") -> Rules:
    """Play every move from every state that the game's starts can reach in time."""
    numbering = Numbering(game, (game.start, *game.starts))
    states = numbering.states
    moves = [(human, robot) for robot in game.robot_actions for human in game.human_actions]

    def answers(state: State) -> list[tuple[State, float]]:
        return [
            (game.move(state, *move), checked_reward(game.reward(state, *move), state, *move))
            for move in moves
        ]

    arrivals: list[int] = []
    rewards: list[float] = []
    playable = 0
    for _ in range(game.steps):
        frontier, playable = states[playable:], len(states)
        check_move_count(playable * len(moves))
        for state in frontier:
            for arrival, reward in answers(state):
                arrivals.append(numbering.place(arrival))
                rewards.append(reward)
        if len(frontier) == playable:
            # Before exploring further, since states that are drawn at random may never stop
            # multiplying.
            check_repeatable(game, answers, frontier, len(moves), rounds=1)
    check_repeatable(game, answers, states[:playable], len(moves))

    def padded(values: Sequence[float], kind: type) -> NDArray[Any]:
        table: NDArray[Any] = np.zeros((len(moves), len(states)), kind)
        table[:, :playable] = np.reshape(values, (playable, len(moves))).T
        return table.reshape(len(game.robot_actions), len(game.human_actions), len(states))

    return Rules(
        states,
        padded(arrivals, np.intp),
        padded(rewards, np.float64),
        final_rewards(game, states),
        playable,
    )


def final_rewards(game: "Game", states: Sequence[State]) -> NDArray[np.float64]:
    rewards = [
        check_number(game.final_reward(state), f"the final reward in state {state!r}")
        for state in states
    ]
    check_repeatable(game, game.final_reward, states, 1, rounds=1)
    return np.array(rewards)


def checked_reward(reward: float, state: State, human: str, robot: str) -> float:
    """Most rewards pass a quick test, which spares wording the message."""
    if type(reward) in (int, float) and -1e9 < reward < 1e9:
        return reward
    return check_number(
        reward, f"the reward in state {state!r} for human {human!r} and robot {robot!r}"
    )
