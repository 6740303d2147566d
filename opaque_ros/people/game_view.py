"""What a participant can see of a game: the choice before them, and each move once it is made.

Neither includes the policy or the robot's type, so no model of people can depend on those.
"""

import functools
from dataclasses import dataclass, field
from typing import NamedTuple

from opaque_ros.games import Game, Observation, State
from opaque_ros.games.human_models import Likelihood
from opaque_ros.games.observer import Observer
from opaque_ros.games.tabulated import Transition


@dataclass(frozen=True, eq=False)
class Choice:
    """A decision that a person faces.

    Attributes:
        state: The state of the game.
        actions: The person's legal actions.
        is_last: Whether the game runs out of steps after this move.
    """

    game: Game = field(repr=False)
    state: State
    actions: tuple[str, ...]
    is_last: bool

    @functools.cached_property
    def rewards(self) -> tuple[tuple[float, ...], ...]:
        """The move's expected reward as [action][type], if each type acts by its likelihoods.

        It includes the final reward where the move ends the game.
        """
        game, tabulated = self.game, self.game.tabulated
        likelihoods = dict(zip(game.robot_actions, game.likelihoods(self.state), strict=True))
        expected = {action: [0.0] * len(game.types) for action in self.actions}
        turn = tabulated.turn(tabulated.index[self.state])
        for (human, robot), transitions in turn.transitions.items():
            for next_index, reward, probabilities in transitions:
                arrival = tabulated.states[next_index]
                for type_index, robot_type in enumerate(game.types):
                    gain = reward
                    if game.has_own_goals:
                        ((_, _, gain),) = game.move_outcomes(self.state, human, robot, robot_type)
                    if self.is_last or game.over(arrival):
                        gain += game.final_reward_of(arrival, robot_type)
                    weight = likelihoods[robot][type_index] * probabilities[type_index]
                    expected[human][type_index] += weight * gain
        return tuple(map(tuple, expected.values()))


@dataclass(frozen=True, eq=False)
class ObservedMove:
    """Both players' actions and their outcome, as a model of people is shown them.

    Attributes:
        observation: The robot's action, in the form that a `Learner` takes.
    """

    game: Game = field(repr=False)
    human: str
    robot: str
    next_state: State
    reward: float
    observation: Observation = field(repr=False)


class RecordedMove(NamedTuple):
    """A move as data record it, not yet checked against the rules.

    Attributes:
        outcome: The next state and the reward. Only a move with several outcomes needs it.
    """

    human: str
    robot: str
    outcome: tuple[State, float] | None = None


class GameView:
    """The choices and moves of one game. Each is built once, so they compare by identity.

    Attributes:
        start: The index of the first state in `game.tabulated.states`. All states are given so.
        choice: `choice(state_index, is_last)` returns the `Choice` in a state.
        moves: `moves(state_index)` lists every legal move there, once for each of its outcomes.
    """

    def __init__(self, game: Game) -> None:
        self.game = game
        self.start = game.tabulated.index[game.start]
        self._observer = Observer(game, Likelihood())
        self.choice = functools.cache(self._build_choice)
        self.moves = functools.cache(self._build_moves)
        self._move = functools.cache(self._build_move)

    def find_move(
        self, state_index: int, recorded: RecordedMove
    ) -> tuple[ObservedMove, Transition]:
        """Look up a recorded move, whose actions may be in any letter case.

        Raises:
            InputError: If the game does not allow the move there, or its outcome is ambiguous.
        """
        tabulated = self.game.tabulated
        human, robot = tabulated.legal_move(state_index, recorded.human, recorded.robot)
        played = tabulated.find_transition(state_index, human, robot, recorded.outcome)
        return self._move(state_index, human, robot, played), played

    def _build_choice(self, state_index: int, is_last: bool) -> Choice:
        tabulated = self.game.tabulated
        actions = tabulated.turn(state_index).human_actions
        return Choice(self.game, tabulated.states[state_index], actions, is_last)

    def _build_moves(self, state_index: int) -> list[tuple[ObservedMove, Transition]]:
        turn = self.game.tabulated.turn(state_index)
        return [
            (self._move(state_index, human, robot, transition), transition)
            for (human, robot), transitions in turn.transitions.items()
            for transition in transitions
        ]

    def _build_move(
        self, state_index: int, human: str, robot: str, transition: Transition
    ) -> ObservedMove:
        next_state = self.game.tabulated.states[transition.next_index]
        observation = self._observer.observe(state_index, robot, transition)
        return ObservedMove(self.game, human, robot, next_state, transition.reward, observation)
