"""A game written out move by move: how a policy table carries a plain Python game without its
code.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from opaque_ros.errors import InputError
from opaque_ros.games.game import Game
from opaque_ros.games.human_models import HumanModel
from opaque_ros.games.states import State, state_from_plain, state_to_plain


@dataclass(frozen=True)
class ListedState:
    """One state.

    `next` (places in the list of states) and `reward` are indexed [human action][robot action].
    """

    state: Any
    final_reward: float
    next: tuple[tuple[int, ...], ...] = ()
    reward: tuple[tuple[float, ...], ...] = ()
    likelihood: tuple[tuple[float, ...], ...] = ()
    """Indexed [robot action][type]."""


@dataclass(frozen=True, kw_only=True)
class ListedGame(Game):
    """Plays by looking moves up. `listed_distances` is indexed [robot action][robot action]."""

    states: tuple[ListedState, ...]
    listed_distances: tuple[tuple[float, ...], ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        robots, humans = len(self.robot_actions), len(self.human_actions)
        check_shape(self.listed_distances, [robots] * robots, "distances")
        for place, listed in enumerate(self.states):
            if listed.next:
                check_shape(listed.next, [robots] * humans, f"states[{place}].next")
                check_shape(listed.reward, [robots] * humans, f"states[{place}].reward")
            if listed.likelihood:
                check_shape(
                    listed.likelihood, [len(self.types)] * robots, f"states[{place}].likelihood"
                )
            for arrival in (
                arrival
                for row in listed.next
                for arrival in row
                if not 0 <= arrival < len(self.states)
            ):
                raise InputError(f"states[{place}].next: there is no state number {arrival}")

    def move(self, state: State, human: str, robot: str) -> State:
        arrival = self._playable(state).next[self.human_actions.index(human)][
            self.robot_actions.index(robot)
        ]
        return state_from_plain(self.states[arrival].state)

    def reward(self, state: State, human: str, robot: str) -> float:
        return self._playable(state).reward[self.human_actions.index(human)][
            self.robot_actions.index(robot)
        ]

    def final_reward(self, state: State) -> float:
        return self._by_state[state].final_reward

    def distance(self, first: str, second: str) -> float:
        return self.listed_distances[self.robot_actions.index(first)][
            self.robot_actions.index(second)
        ]

    def likelihood(self, state: State, robot_type: str, action: str) -> float:
        if chances := self._playable(state).likelihood:
            return chances[self.robot_actions.index(action)][self.types.index(robot_type)]
        return super().likelihood(state, robot_type, action)

    @cached_property
    def _by_state(self) -> Mapping[State, ListedState]:
        return {state_from_plain(listed.state): listed for listed in self.states}

    def _playable(self, state: State) -> ListedState:
        listed = self._by_state.get(state)
        if listed is None or not listed.next:
            raise InputError(f"the game lists no moves from the state {state!r}")
        return listed


def list_states(game: Game) -> tuple[ListedState, ...]:
    """Every state of `game` with its moves."""
    rules = game.rules
    arrivals, rewards = rules.arrival.T.tolist(), rules.reward.T.tolist()
    weighs = game.human.model is HumanModel.LIKELIHOOD
    return tuple(
        ListedState(
            state_to_plain(state),
            float(rules.final_reward[place]),
            tuple(map(tuple, arrivals[place])),
            tuple(map(tuple, rewards[place])),
            game.likelihoods(state) if weighs else (),
        )
        if place < rules.playable
        else ListedState(state_to_plain(state), float(rules.final_reward[place]))
        for place, state in enumerate(rules.states)
    )


def check_shape(rows: tuple[tuple[float, ...], ...], lengths: list[int], what: str) -> None:
    if (found := [len(row) for row in rows]) != lengths:
        raise InputError(f"{what}: expected lists of lengths {lengths}, found {found}")
