"""What a participant can see of a game: the choice before them, and each move once it is made.

Neither includes the policy or the robot's type, so no model of people can depend on those.
"""

import functools
from dataclasses import dataclass, field
from typing import NamedTuple

from opaque_ros.errors import InputError, choose
from opaque_ros.games import Game, Observation, State
from opaque_ros.games.beliefs import Likelihood
from opaque_ros.games.observer import Observer
from opaque_ros.games.tabulated import Transition, Turn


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
        game, turns = self.game, self.game.turns
        likelihoods = dict(zip(game.robot_actions, game.likelihoods(self.state), strict=True))
        expected = {action: [0.0] * len(game.types) for action in self.actions}
        for (human, robot), branches in _turn(game, turns.index[self.state]).branches.items():
            for arrival, reward, probabilities in branches:
                gain = reward
                if self.is_last or game.over(turns.states[arrival]):
                    gain += float(turns.final_reward[arrival])
                for type_index, probability in enumerate(probabilities):
                    weight = likelihoods[robot][type_index] * probability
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
        start: The index of the first state in `game.turns.states`. All states are given so.
        choice: `choice(state_index, is_last)` returns the `Choice` in a state.
        moves: `moves(state_index)` lists every legal move there, once for each of its outcomes.
    """

    def __init__(self, game: Game) -> None:
        self.game = game
        self.start = game.turns.index[game.start]
        self._observer = Observer(game, Likelihood())
        self.choice = functools.cache(self._build_choice)
        self.moves = functools.cache(self._build_moves)

    def find_move(
        self, state_index: int, recorded: RecordedMove
    ) -> tuple[ObservedMove, Transition]:
        """Look up a recorded move, whose actions may be in any letter case.

        Raises:
            InputError: If the game does not allow the move there, or its outcome is ambiguous.
        """
        state = self.game.turns.states[state_index]
        human = choose(recorded.human, self.game.human_actions, "move of the person")
        robot = choose(recorded.robot, self.game.robot_actions, "move of the robot")
        matches = [
            (move, branch)
            for move, branch in self.moves(state_index)
            if (move.human, move.robot) == (human, robot)
        ]
        if not matches:
            raise InputError(f"the move {human!r} with {robot!r} is not legal in state {state!r}")
        if recorded.outcome is not None:
            matches = [
                (move, branch)
                for move, branch in matches
                if (move.next_state, move.reward) == recorded.outcome
            ]
        if len(matches) == 1:
            return matches[0]
        subject = f"in state {state!r}, the move {human!r} with {robot!r}"
        if matches:
            raise InputError(f"{subject} has several outcomes, and none is recorded")
        raise InputError(f"{subject} cannot have the outcome {recorded.outcome}")

    def _build_choice(self, state_index: int, is_last: bool) -> Choice:
        state = self.game.turns.states[state_index]
        return Choice(self.game, state, _turn(self.game, state_index).human, is_last)

    def _build_moves(self, state_index: int) -> list[tuple[ObservedMove, Transition]]:
        states, turn = self.game.turns.states, _turn(self.game, state_index)
        actions = self._observer.actions_seen(states[state_index], turn.robot)
        moves = []
        for (human, robot), branches in turn.branches.items():
            for branch in branches:
                next_state = states[branch.arrival]
                observation = self._observer.move_seen(actions[robot], (), branch, next_state)
                move = ObservedMove(self.game, human, robot, next_state, branch.reward, observation)
                moves.append((move, branch))
        return moves


def _turn(game: Game, state_index: int) -> Turn:
    turn = game.turns.at(state_index)
    assert turn is not None, "the game is over in this state"
    return turn
