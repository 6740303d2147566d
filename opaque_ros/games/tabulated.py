"""A game as a table of numbered states and the moves between them.

This is the one form in which the solver, policy tables and models of people step through a game.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from opaque_ros.errors import InputError, choose
from opaque_ros.games.rules import Rules
from opaque_ros.games.states import State

_MAX_CACHED_TURNS = 20_000


class Transition(NamedTuple):
    """One outcome of a move, for all robot types at once.

    Attributes:
        next_index: the index of the next state.
        reward: what the team earns for the move.
        probabilities: the outcome's probability for each type; 0 if the type cannot make the move.
    """

    next_index: int
    reward: float
    probabilities: tuple[float, ...]


class Turn(NamedTuple):
    """Everything that can happen in one state.

    Attributes:
        human_actions: the human's legal actions, in tie-breaking order.
        robot_actions: the same for each robot type.
        transitions: the outcomes of each legal (human action, robot action).
    """

    human_actions: tuple[str, ...]
    robot_actions: tuple[tuple[str, ...], ...]
    transitions: Mapping[tuple[str, str], tuple[Transition, ...]]


class TabulatedGame:
    """Every state that a game can reach, and the `turn` in each.

    Attributes:
        states: the states. Elsewhere a state is known by its index in this list.
        final_reward: the reward for ending in each state.
        has_moves: whether play can continue from each state. It cannot where the game is over, or
            where the state is only ever reached on the last step.
    """

    def __init__(
        self,
        rules: Rules,
        states: Sequence[State],
        final_reward: Sequence[float] | NDArray[np.float64],
        turns: dict[int, Turn],
    ) -> None:
        self.states = states
        self.final_reward: Any = final_reward
        self._human_actions = rules.human_actions
        self._robot_actions = rules.robot_actions
        self._turns = turns

    @cached_property
    def index(self) -> dict[State, int]:
        """Each state's index in `states`."""
        return {state: index for index, state in enumerate(self.states)}

    @cached_property
    def has_moves(self) -> list[bool]:
        return [index in self._turns for index in range(len(self.states))]

    def turn(self, state_index: int) -> Turn:
        """The legal moves of a state that `has_moves`, and their outcomes."""
        return self._turns[state_index]

    def turns(self) -> Iterator[Turn]:
        """The turn of every state that has moves."""
        return (self.turn(index) for index, has_moves in enumerate(self.has_moves) if has_moves)

    def legal_move(self, state_index: int, human: str, robot: str) -> tuple[str, str]:
        """Both actions as the game spells them, whatever their letter case.

        Raises:
            InputError: for an action that is unknown, or not legal in this state.
        """
        turn = self.turn(state_index)
        human = choose(human, self._human_actions, "human action")
        robot = choose(robot, self._robot_actions, "robot action")
        if human not in turn.human_actions:
            legal = ", ".join(turn.human_actions)
            raise InputError(f"the human cannot take {human!r} now, only {legal}")
        if (human, robot) not in turn.transitions:
            state = self.states[state_index]
            raise InputError(f"no type of robot can take {robot!r} in state {state!r}")
        return human, robot

    def find_transition(
        self, state_index: int, human: str, robot: str, outcome: tuple[State, float] | None = None
    ) -> Transition:
        """The transition of a move that has been played.

        Args:
            outcome: the next state and the reward. It is needed where the move has several.

        Raises:
            InputError: for an illegal move, an impossible outcome, or a missing one.
        """
        human, robot = self.legal_move(state_index, human, robot)
        matches = [
            transition
            for transition in self.turn(state_index).transitions[human, robot]
            if outcome in (None, (self.states[transition.next_index], transition.reward))
        ]
        if len(matches) == 1:
            return matches[0]
        move = f"in state {self.states[state_index]!r}, the move {human!r} with {robot!r}"
        if matches:
            raise InputError(f"{move} has several outcomes, and none is given")
        raise InputError(f"{move} cannot turn out as {outcome}")


class DenseGame(TabulatedGame):
    """A plain game's table, stored as two arrays. A `Turn` is built only when it is asked for.

    In a plain game every move is legal and has one outcome. The deterministic solver owes its speed
    to that: it backs up all states at once by indexing these arrays. A grid of 20 million moves
    also fits in them, and would not fit in memory as `Turn` objects.

    Attributes:
        next_index, reward: by [robot action, human action, state].
        playable: the number of states that have moves. They come first.
    """

    def __init__(
        self,
        rules: Rules,
        states: Sequence[State],
        final_reward: NDArray[np.float64],
        *,
        next_index: NDArray[np.intp],
        reward: NDArray[np.float64],
        playable: int,
    ) -> None:
        super().__init__(rules, states, final_reward, turns={})
        self.next_index = next_index
        self.reward = reward
        self.playable = playable
        self._actions_by_type = tuple(robot_type.actions for robot_type in rules.robot_types)

    @cached_property
    def has_moves(self) -> list[bool]:
        return [True] * self.playable + [False] * (len(self.states) - self.playable)

    def turn(self, state_index: int) -> Turn:
        turn = self._turns.get(state_index)
        if turn is None:
            if len(self._turns) >= _MAX_CACHED_TURNS:
                self._turns.clear()
            turn = self._turns[state_index] = self._build_turn(state_index)
        return turn

    def _build_turn(self, state_index: int) -> Turn:
        next_indices = self.next_index[..., state_index].tolist()
        rewards = self.reward[..., state_index].tolist()
        transitions = {}
        for row, robot in enumerate(self._robot_actions):
            can_take = tuple(float(robot in actions) for actions in self._actions_by_type)
            for column, human in enumerate(self._human_actions):
                transition = Transition(next_indices[row][column], rewards[row][column], can_take)
                transitions[human, robot] = (transition,)
        return Turn(self._human_actions, self._actions_by_type, transitions)
