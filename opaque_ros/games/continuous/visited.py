"""A continuous game in tabulated form. Its states cannot be listed, so they are added in play."""

import itertools
import threading
from collections.abc import Iterator, Mapping

from opaque_ros.errors import InputError
from opaque_ros.games.rules import Rules
from opaque_ros.games.states import State
from opaque_ros.games.tabulated import TabulatedGame, Transition, Turn


class VisitedStates(TabulatedGame):
    """Looking a state up in `index` numbers it. `states` holds only those looked up so far."""

    def __init__(self, rules: Rules) -> None:
        numbering = _Numbering(rules)
        super().__init__(rules, numbering.states, numbering.final_rewards, turns={})
        self._rules = rules
        self.index = numbering
        self.has_moves = numbering.has_moves
        numbering.add(rules.start)

    def turn(self, state_index: int) -> Turn:
        robot_actions = tuple(robot_type.actions for robot_type in self._rules.robot_types)
        transitions = _Transitions(self._rules, self.states[state_index], self.index)
        return Turn(self._human_actions, robot_actions, transitions)

    def turns(self) -> Iterator[Turn]:
        raise InputError("this needs a list of the game's states, and a continuous game has none")


class _Numbering(dict[State, int]):
    """Each state's index. A new state gets the next one."""

    def __init__(self, rules: Rules) -> None:
        super().__init__()
        self._rules = rules
        self._lock = threading.Lock()
        self.states: list[State] = []
        self.final_rewards: list[float] = []
        self.has_moves: list[bool] = []

    def add(self, state: State) -> int:
        final_reward = self._rules.final_reward(state)
        with self._lock:
            if state not in self:
                self.states.append(state)
                self.final_rewards.append(final_reward)
                self.has_moves.append(True)
                self[state] = len(self.states) - 1
        return self[state]

    __missing__ = add


class _Transitions(Mapping[tuple[str, str], tuple[Transition, ...]]):
    """The moves from one state. Each is played when it is looked up, to keep few states."""

    def __init__(self, rules: Rules, state: State, index: Mapping[State, int]) -> None:
        self._rules = rules
        self._state = state
        self._index = index

    def __getitem__(self, move: tuple[str, str]) -> tuple[Transition, ...]:
        rules = self._rules
        human, robot = move
        if human not in rules.human_actions or robot not in rules.robot_actions:
            raise KeyError(move)
        can_take = tuple(float(robot in robot_type.actions) for robot_type in rules.robot_types)
        next_index = self._index[rules.move(self._state, human, robot)]
        return (Transition(next_index, rules.reward(self._state, human, robot), can_take),)

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return itertools.product(self._rules.human_actions, self._rules.robot_actions)

    def __len__(self) -> int:
        return len(self._rules.human_actions) * len(self._rules.robot_actions)
