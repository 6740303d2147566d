"""What can be done in each state of any game, and how it can turn out."""

import contextlib
import functools
import itertools
import math
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from opaque_ros.errors import InputError
from opaque_ros.games.checks import check_move_count
from opaque_ros.games.exploration import checked_reward, final_rewards
from opaque_ros.games.randomness import check_repeatable
from opaque_ros.games.states import Numbering, State

if TYPE_CHECKING:
    from opaque_ros.games.game import Game

CHANCE_ROUNDING = 1e-9
_TURNS_KEPT = 20_000
_MOVES_BEFORE_COUNTING = 30_000
"""A game that has shown this many moves is counted before it is explored further, so that it is
refused quickly.
"""


class Outcome(NamedTuple):
    """One way that a move can turn out. The human sees the next `state` and the `reward`."""

    chance: float
    state: State
    reward: float


_TRIPLE = len(Outcome._fields)


class Transition(NamedTuple):
    """An outcome, with each type's chance of it. `arrival` is the next state's place."""

    arrival: int
    reward: float
    chances: tuple[float, ...]


class Turn(NamedTuple):
    """The human's legal actions, each type's, and the branches of each pair of a human and a robot
    action.
    """

    human: tuple[str, ...]
    robot: tuple[tuple[str, ...], ...]
    branches: Mapping[tuple[str, str], tuple[Transition, ...]]


@dataclass(frozen=True, eq=False)
class Turns:
    """A game's states, and the turn `at` each one's place: None where the game is over, or always
    out of steps.

    `goes_on` says for each place whether there is a turn.
    """

    states: Sequence[State]
    final_reward: NDArray[np.float64]
    goes_on: Sequence[bool]
    at: Callable[[int], Turn | None]

    @cached_property
    def index(self) -> dict[State, int]:
        """Each state's place in `states`."""
        return {state: place for place, state in enumerate(self.states)}


def turns_of_rules(game: "Game") -> Turns:
    """A plain game's arrays, read a state at a time."""
    rules, own = game.rules, tuple(robot_type.actions for robot_type in game.robot_types)
    chances = [tuple(float(action in actions) for actions in own) for action in game.robot_actions]

    @functools.lru_cache(_TURNS_KEPT)
    def at(place: int) -> Turn | None:
        if place >= rules.playable:
            return None
        arrivals, rewards = rules.arrival[..., place].tolist(), rules.reward[..., place].tolist()
        branches = {
            (human, robot): (Transition(arrivals[row][column], rewards[row][column], chances[row]),)
            for row, robot in enumerate(game.robot_actions)
            for column, human in enumerate(game.human_actions)
        }
        return Turn(game.human_actions, own, branches)

    return Turns(
        rules.states,
        rules.final_reward,
        [place < rules.playable for place in range(len(rules.states))],
        at,
    )


def explore_turns(game: "Game", starts: Iterable[State]) -> Turns:
    """Play every legal move from every state that `starts` can reach in time, and follow each
    outcome.
    """
    numbering = Numbering(game, starts)
    states, ask = numbering.states, functools.partial(_turn, game, numbering)
    questions = len(game.human_actions) * sum(
        len(robot_type.actions) for robot_type in game.robot_types
    )
    turns: list[Turn | None] = []
    moves, is_counted = 0, False
    for step in range(game.steps):
        if moves > _MOVES_BEFORE_COUNTING and not is_counted:
            is_counted = True
            # An answer that cannot be counted is named when it is explored.
            with contextlib.suppress(TypeError, ValueError):
                _count_ahead(game, states[len(turns) :], set(states), game.steps - step, moves)
        for state in states[len(turns) :]:
            turns.append(turn := ask(state))
            if len(turns) == 1:
                # Before exploring further, since states that are drawn at random may never stop
                # multiplying.
                check_repeatable(game, ask, [state], questions, rounds=1)
            moves += sum(map(len, turn.branches.values())) if turn else 0
            check_move_count(moves)
    check_repeatable(game, ask, states[: len(turns)], questions)
    turns += [None] * (len(states) - len(turns))
    return Turns(
        states, final_rewards(game, states), [turn is not None for turn in turns], turns.__getitem__
    )


def _count_ahead(
    game: "Game", frontier: Iterable[State], met: set[State], steps: int, moves: int
) -> None:
    """Add the moves of so many more `steps` to the count.

    It checks and keeps none, which is several times quicker.
    """
    for _ in range(steps):
        reached: set[State] = set()
        for state in itertools.filterfalse(game.over, frontier):
            humans = tuple(game.human_can(state))
            branches = {
                (human, robot, arrival, reward)
                for robot_type in game.types
                for robot in game.robot_can(state, robot_type)
                for human in humans
                for chance, arrival, reward in game._ways_of_move(state, human, robot, robot_type)
                if chance
            }
            reached.update([arrival for _, _, arrival, _ in branches])
            check_move_count(moves := moves + len(branches))
        frontier = reached - met
        met |= reached


def _turn(game: "Game", numbering: Numbering, state: State) -> Turn | None:
    if game.over(state):
        return None
    humans = _legal(game.human_can(state), game.human_actions, "the human", state)
    robots = tuple(
        _legal(game.robot_can(state, t.name), t.actions, f"type {t.name!r}", state)
        for t in game.robot_types
    )
    branches = {
        (human, robot): _branches(
            game, numbering, state, human, robot, [robot in own for own in robots]
        )
        for robot in game.robot_actions
        if any(robot in own for own in robots)
        for human in humans
    }
    return Turn(humans, robots, branches)


def _legal(given: object, listed: Sequence[str], player: str, state: State) -> tuple[str, ...]:
    """The legal actions, in the game's tie-breaking order."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(
            f"the legal actions of {player} in state {state!r} must be a list of names, found "
            f"{given!r}"
        )
    actions = list(given)
    if not actions:
        raise InputError(
            f"{player} has no legal action in state {state!r}, where the game is not over; "
            "give a player who must wait one action, or end the game there with `over`"
        )
    for action in actions:
        if action not in listed:
            raise InputError(
                f"in state {state!r}, {player} is given {action!r}, but has only "
                f"{', '.join(listed)}"
            )
    return tuple(action for action in listed if action in actions)


def _branches(
    game: "Game", numbering: Numbering, state: State, human: str, robot: str, able: Sequence[bool]
) -> tuple[Transition, ...]:
    """One move's outcomes over all the types that can make it, with equal ones merged."""
    merged: dict[tuple[int, float], list[list[float]]] = {}
    for place, robot_type in enumerate(game.types):
        if able[place]:
            given = game._ways_of_move(state, human, robot, robot_type)
            for chance, arrival, reward in _possible(given, state, human, robot, robot_type):
                key = numbering.place(arrival), float(checked_reward(reward, state, human, robot))
                merged.setdefault(key, [[] for _ in able])[place].append(chance)
    return tuple(
        Transition(*key, tuple(min(math.fsum(own), 1.0) for own in parts))
        for key, parts in merged.items()
    )


def _are_plainly_sound(given: Any) -> bool:
    """A quick test that most outcomes pass: a list of triples, whose chances are above 0 and sum to
    1.
    """
    if type(given) is not list:
        return False
    total = 0.0
    for each in given:
        if (
            type(each) is not tuple
            or len(each) != _TRIPLE
            or type(each[0]) not in (int, float)
            or each[0] <= 0
        ):
            return False
        total += each[0]
    return abs(total - 1) < CHANCE_ROUNDING / 2


def _possible(
    given: Any, state: State, human: str, robot: str, robot_type: str
) -> list[tuple[float, State, float]]:
    """Those of a game's outcomes that have any chance.

    Raises:
        InputError: naming the move, unless they are triples whose chances are a distribution.
    """
    if _are_plainly_sound(given):
        return list(given)

    def refusal(cause: str) -> InputError:
        move = f"in state {state!r} for human {human!r} and robot {robot!r} of type {robot_type!r}"
        return InputError(f"the outcomes {move}: {cause}")

    listed: list[Any] = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(each, tuple | list) and len(each) == _TRIPLE for each in listed):
        raise refusal(f"expected a list of (chance, next state, reward), found {str(given)[:200]}")
    chances = [each[0] for each in listed]
    for chance in chances:
        if not isinstance(chance, numbers.Real) or not math.isfinite(chance):
            raise refusal(f"a chance must be a number from 0 to 1, found {chance!r}")
        if chance < 0:
            raise refusal(f"a chance must not be negative, found {float(chance):g}")
    if abs((total := math.fsum(chances)) - 1) > CHANCE_ROUNDING:
        raise refusal(f"the chances must sum to 1, but they sum to {total:.12g}")
    return [(float(chance), arrival, reward) for chance, arrival, reward in listed if chance]
