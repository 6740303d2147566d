"""Tabulates a game by playing every legal move, breadth first, and checks each answer."""

import contextlib
import functools
import math
import numbers
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opaque_ros.errors import InputError, TooLarge
from opaque_ros.games.checks import MAX_MAGNITUDE, check_number
from opaque_ros.games.rules import Rules
from opaque_ros.games.states import State, StateNumbering, floats_in
from opaque_ros.games.tabulated import DenseGame, TabulatedGame, Transition, Turn
from opaque_ros.games.user_code import check_deterministic, is_user_defined

MAX_MOVES = 1_000_000
_PROBABILITY_TOLERANCE = 1e-9
_MOVES_BEFORE_COUNTING = 30_000
"""Past this many moves, the rest are counted first, so that a huge game is refused quickly."""


CONTINUOUS_REMEDY = "or write it as a ContinuousGame, whose solver approximates the value"


def tabulate(rules: Rules, starts: Iterable[State]) -> TabulatedGame:
    """Any game's table, with every state that `starts` can reach within the game's steps.

    Raises:
        InputError: for a bad state, reward, probability or list of legal actions, for a game that
            draws random numbers, and past `MAX_MOVES`.
    """
    numbering = StateNumbering(starts, check_rounding=is_user_defined(rules))
    states = numbering.states
    play = functools.partial(_play_turn, rules, numbering)
    robot_moves = sum(len(robot_type.actions) for robot_type in rules.robot_types)
    calls_per_state = len(rules.human_actions) * robot_moves

    turns: dict[int, Turn] = {}
    explored = moves = 0
    is_counted = False
    for steps_left in range(rules.steps, 0, -1):
        if moves > _MOVES_BEFORE_COUNTING and not is_counted:
            _count_remaining_moves(rules, states, explored, steps_left, moves)
            is_counted = True
        for state in states[explored:]:
            turn = play(state)
            if explored == 0:
                # Check at once, since states that are drawn at random may never stop multiplying.
                check_deterministic(rules, play, [state], calls_per_state, repeats=1)
            if turn:
                turns[explored] = turn
                moves += sum(map(len, turn.transitions.values()))
                _check_move_count(moves, states)
            explored += 1
    check_deterministic(rules, play, states[:explored], calls_per_state)
    return TabulatedGame(rules, states, _final_rewards(rules, states), turns)


def tabulate_plain(rules: Rules) -> DenseGame:
    """A plain game's table, from all of its `starts`. Raises as `tabulate` does."""
    starts = (rules.start, *rules.starts)
    numbering = StateNumbering(starts, check_rounding=is_user_defined(rules))
    states = numbering.states
    moves = [(human, robot) for robot in rules.robot_actions for human in rules.human_actions]

    def play(state: State) -> list[tuple[State, float]]:
        return [
            (rules.move(state, *move), _check_reward(rules.reward(state, *move), state, *move))
            for move in moves
        ]

    next_indices: list[int] = []
    rewards: list[float] = []
    explored = 0
    for step in range(rules.steps):
        frontier = states[explored:]
        explored = len(states)
        _check_move_count(explored * len(moves), states)
        for state in frontier:
            for next_state, reward in play(state):
                next_indices.append(numbering.index_of(next_state))
                rewards.append(reward)
        if step == 0:
            check_deterministic(rules, play, frontier, len(moves), repeats=1)
    check_deterministic(rules, play, states[:explored], len(moves))

    def as_array(values: Sequence[float], dtype: type) -> NDArray[Any]:
        array: NDArray[Any] = np.zeros((len(moves), len(states)), dtype)
        array[:, :explored] = np.reshape(values, (explored, len(moves))).T
        return array.reshape(len(rules.robot_actions), len(rules.human_actions), len(states))

    return DenseGame(
        rules,
        states,
        _final_rewards(rules, states),
        next_index=as_array(next_indices, np.intp),
        reward=as_array(rewards, np.float64),
        playable=explored,
    )


def _play_turn(rules: Rules, numbering: StateNumbering, state: State) -> Turn | None:
    """Every legal move of one state, or None if the game is over there."""
    if rules.over(state):
        return None
    human_actions = _legal_actions(rules.human_can(state), rules.human_actions, "the human", state)
    robot_actions = tuple(
        _legal_actions(
            rules.robot_can(state, robot.name), robot.actions, f"type {robot.name!r}", state
        )
        for robot in rules.robot_types
    )
    transitions = {}
    for robot in rules.robot_actions:
        able_types = [index for index, legal in enumerate(robot_actions) if robot in legal]
        if able_types:
            for human in human_actions:
                move = state, human, robot
                transitions[human, robot] = _transitions(rules, numbering, move, able_types)
    return Turn(human_actions, robot_actions, transitions)


def _legal_actions(
    answer: object, all_actions: Sequence[str], player: str, state: State
) -> tuple[str, ...]:
    """The game's `answer` for one player, checked and put in tie-breaking order."""
    if isinstance(answer, str) or not isinstance(answer, Iterable):
        raise InputError(
            f"the legal actions of {player} in state {state!r} must be a list of names, "
            f"found {answer!r}"
        )
    legal = list(answer)
    if not legal:
        raise InputError(
            f"{player} has no legal action in state {state!r}, where the game is not over; "
            "give a player who must wait one action, or end the game there with `over`"
        )
    for action in legal:
        if action not in all_actions:
            raise InputError(
                f"in state {state!r}, {player} is given {action!r}, "
                f"but has only {', '.join(all_actions)}"
            )
    return tuple(action for action in all_actions if action in legal)


def _transitions(
    rules: Rules, numbering: StateNumbering, move: tuple[State, str, str], able_types: Sequence[int]
) -> tuple[Transition, ...]:
    """One move's outcomes for the types that can make it. Outcomes that look alike are merged."""
    terms_by_outcome: dict[tuple[int, float], list[list[float]]] = {}
    for type_index in able_types:
        for probability, next_state, reward in _outcomes(rules, *move, rules.types[type_index]):
            outcome = numbering.index_of(next_state), _check_reward(reward, *move)
            if outcome not in terms_by_outcome:
                terms_by_outcome[outcome] = [[] for _ in rules.types]
            terms_by_outcome[outcome][type_index].append(probability)
    return tuple(
        Transition(*outcome, tuple([min(math.fsum(terms), 1.0) for terms in terms_by_type]))
        for outcome, terms_by_type in terms_by_outcome.items()
    )


def _outcomes(
    rules: Rules, state: State, human: str, robot: str, robot_type: str
) -> list[tuple[float, State, float]]:
    """The possible outcomes of a move for one type, checked to be a probability distribution."""

    def refusal(cause: str) -> InputError:
        move = f"in state {state!r} for human {human!r} and robot {robot!r} of type {robot_type!r}"
        return InputError(f"the outcomes {move}: {cause}")

    answer: Any = rules.move_outcomes(state, human, robot, robot_type)
    possible = []
    total = 0.0
    for outcome in answer if isinstance(answer, Iterable) else [answer]:
        if not isinstance(outcome, tuple | list) or len(outcome) != 3:
            found = str(answer)[:200]
            raise refusal(f"expected a list of (probability, next state, reward), found {found}")
        probability, next_state, reward = outcome
        if not isinstance(probability, float | numbers.Real) or not math.isfinite(probability):
            raise refusal(f"a probability must be a number from 0 to 1, found {probability!r}")
        if probability < 0:
            raise refusal(f"a probability must not be negative, found {float(probability):g}")
        if probability:
            possible.append((float(probability), next_state, reward))
            total += float(probability)
    if abs(total - 1) > _PROBABILITY_TOLERANCE:
        raise refusal(f"the probabilities must sum to 1, but they sum to {total:.12g}")
    return possible


def _count_remaining_moves(
    rules: Rules, states: Sequence[State], explored: int, steps_left: int, moves: int
) -> None:
    """Raise `TooLarge` if the moves still to explore would pass the limit.

    Counting checks and keeps nothing, so it is several times faster than exploring.
    """
    seen = set(states)
    frontier = set(states[explored:])
    # A malformed answer stops the count. Exploring will reach it, and say what is wrong with it.
    with contextlib.suppress(TypeError, ValueError):
        for _ in range(steps_left):
            reached: set[State] = set()
            for state in frontier:
                outcomes = _distinct_outcomes(rules, state)
                reached.update(next_state for _, _, next_state, _ in outcomes)
                moves += len(outcomes)
                _check_move_count(moves, states)
            frontier = reached - seen
            seen |= reached


def _distinct_outcomes(rules: Rules, state: State) -> set[tuple[str, str, State, float]]:
    if rules.over(state):
        return set()
    human_actions = tuple(rules.human_can(state))
    return {
        (human, robot, next_state, reward)
        for robot_type in rules.types
        for robot in rules.robot_can(state, robot_type)
        for human in human_actions
        for probability, next_state, reward in rules.move_outcomes(state, human, robot, robot_type)
        if probability
    }


def _final_rewards(rules: Rules, states: Sequence[State]) -> NDArray[np.float64]:
    rewards = [
        check_number(rules.final_reward(state), f"the final reward in state {state!r}")
        for state in states
    ]
    check_deterministic(rules, rules.final_reward, states, calls_per_state=1, repeats=1)
    return np.array(rewards)


def _check_reward(reward: float, state: State, human: str, robot: str) -> float:
    # This runs for every move, so the message is only built for a reward that may need it.
    if type(reward) in (int, float) and abs(reward) <= MAX_MAGNITUDE:
        return float(reward)
    what = f"the reward in state {state!r} for human {human!r} and robot {robot!r}"
    return check_number(reward, what)


def _check_move_count(count: int, states: Sequence[State]) -> None:
    if count > MAX_MOVES:
        has_floats = bool(list(floats_in(states[-1])))
        raise TooLarge(
            f"the game has over {MAX_MOVES:,} moves (states × human actions × robot actions × "
            "outcomes), the limit for a Python game; reduce the steps, the states or the actions"
            + (f", {CONTINUOUS_REMEDY}" if has_floats else "")
        )
