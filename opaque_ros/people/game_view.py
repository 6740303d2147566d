"""All that a participant can see of a game: the choice before them, and each move once it is made.

Neither holds the policy or the robot's type, so no model of people can depend on them.
"""

import functools
from dataclasses import dataclass, field

from opaque_ros.errors import InputError, choose
from opaque_ros.games import Game, Observation, State
from opaque_ros.games.beliefs import Likelihood
from opaque_ros.games.observer import Observer
from opaque_ros.games.tabulated import Transition, Turn


@dataclass(frozen=True, eq=False)
class Choice:
    """What a person has to decide: one of the legal `actions` in `state`.

    `is_last` if the steps run out after it.
    """

    game: Game = field(repr=False)
    state: State
    actions: tuple[str, ...]
    is_last: bool

    @functools.cached_property
    def rewards(self) -> tuple[tuple[float, ...], ...]:
        """The move's expected reward by [action][type], if each type acts by its likelihoods.

        It includes the final reward where the move ends the game.
        """
        game, turns = self.game, self.game.turns
        likelihoods = dict(zip(game.robot_actions, game.likelihoods(self.state), strict=True))
        expected = {action: [0.0] * len(game.types) for action in self.actions}
        for (human, robot), branches in _turn(game, turns.index[self.state]).branches.items():
            for arrival, reward, chances in branches:
                ends = self.is_last or game.over(turns.states[arrival])
                gain = reward + ends * float(turns.final_reward[arrival])
                for place, chance in enumerate(chances):
                    expected[human][place] += likelihoods[robot][place] * chance * gain
        return tuple(map(tuple, expected.values()))


@dataclass(frozen=True, eq=False)
class SeenMove:
    """Both actions, and how they turned out.

    `observation` is the robot's as a `Learner` takes it.
    """

    game: Game = field(repr=False)
    human: str
    robot: str
    next_state: State
    reward: float
    observation: Observation = field(repr=False)


class GameView:
    """One game's choices and moves, each made once.

    A state is given by its `place` in `game.turns`.
    """

    def __init__(self, game: Game) -> None:
        self.game = game
        self.start = game.turns.index[game.start]
        self._observer = Observer(game, Likelihood())
        self.choice = functools.cache(self._choice)
        self.moves = functools.cache(self._moves)

    def find(
        self, place: int, human: str, robot: str, outcome: tuple[State, float] | None
    ) -> tuple[SeenMove, Transition]:
        """A recorded move, whose actions may be in any letter case.

        It needs its `outcome` where it has several.

        Raises:
            InputError: for a move that the game does not have there.
        """
        game, state = self.game, self.game.turns.states[place]
        human = choose(human, game.human_actions, "move of the person")
        robot = choose(robot, game.robot_actions, "move of the robot")
        ways = [
            (move, branch)
            for move, branch in self.moves(place)
            if (move.human, move.robot) == (human, robot)
        ]
        if not ways:
            raise InputError(f"the move {human!r} with {robot!r} is not legal in state {state!r}")
        if outcome is not None:
            ways = [
                (move, branch) for move, branch in ways if (move.next_state, move.reward) == outcome
            ]
        if len(ways) != 1:
            cause = (
                "has several outcomes, and none is recorded"
                if ways
                else f"cannot turn out as {outcome}"
            )
            raise InputError(f"in state {state!r}, the move {human!r} with {robot!r} {cause}")
        return ways[0]

    def _choice(self, place: int, is_last: bool) -> Choice:
        return Choice(
            self.game, self.game.turns.states[place], _turn(self.game, place).human, is_last
        )

    def _moves(self, place: int) -> list[tuple[SeenMove, Transition]]:
        """Every legal move, in each way that it can turn out."""
        game, states, turn = self.game, self.game.turns.states, _turn(self.game, place)
        actions = self._observer.actions_seen(states[place], turn.robot)
        moves = []
        for (human, robot), branches in turn.branches.items():
            for branch in branches:
                arrival = states[branch.arrival]
                observation = self._observer.move_seen(actions[robot], (), branch, arrival)
                moves.append(
                    (SeenMove(game, human, robot, arrival, branch.reward, observation), branch)
                )
        return moves


def _turn(game: Game, place: int) -> Turn:
    turn = game.turns.at(place)
    assert turn is not None
    return turn
