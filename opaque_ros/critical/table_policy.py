"""Critical states of a solved game, where a robot type's Q-values follow from its table."""

import dataclasses
import itertools
import numbers
import random
from collections.abc import Iterable, Sequence

import numpy as np

from opaque_ros.critical.black_box import brief_black_box
from opaque_ros.critical.briefing import BriefedState, Briefing
from opaque_ros.critical.pictures.games import GameArtist
from opaque_ros.critical.scores import Assessment
from opaque_ros.critical.selection import Selection, find_critical
from opaque_ros.errors import InputError, TooLarge, choose
from opaque_ros.solver import PolicyTable, Situation
from opaque_ros.solver.core.arrays import Floats
from opaque_ros.solver.tables.table import Successor

# A continuous game has too many situations to list, so some are sampled from seeded plays.
_SAMPLED_PLAYS = 40
_LAPSE_PROBABILITY = 0.5
"""How often a move in those plays is drawn at random."""
_MIN_SAMPLED, _MAX_SAMPLED = 40, 300
_PLANNED_DECISIONS, _MAX_DECISIONS = 5_000, 100_000
"""In the plays that give the sample's Q-values. Each takes about a millisecond."""


class TablePolicy:
    """One robot type playing a policy table, as a `BlackBox` over situations.

    Q(s, a) is the team's expected return when the robot takes action a now, the human acts as the
    table says, and both follow the table afterwards. It is not the value that the solver maximises
    (Eq. 4): it is not weighted by the belief, and includes no transparency bonus.

    Raises:
        InputError: If the type is unknown, or the game is over at its start.
    """

    def __init__(self, table: PolicyTable, robot_type: str) -> None:
        if not len(table):
            raise InputError("the game is over at its start, so the robot never chooses")
        self.table = table
        self.robot_type = choose(robot_type, table.game.types, "robot type")
        self.actions = table.game.actions_of(self.robot_type)
        self._values: dict[Situation, float] = {}

    def action(self, situation: Situation) -> str:
        """Return the action that the table gives this type."""
        return self.table.robot_action(situation, self.robot_type)

    def q_values(self, situation: Situation) -> dict[str, float]:
        """Return the Q-value of each of the type's legal actions."""
        return {
            action: self._expected_return(self._successors(situation, action))
            for action in self.table.robot_can(situation, self.robot_type)
        }

    def situations(self, *, supervised: bool = False) -> list[Situation]:
        """Return the situations that some human play can reach, in the order of play.

        If `supervised`, include those reached when a supervisor overrules the robot. In a
        continuous game they are only a sample, which is the same every time.

        Raises:
            TooLarge: For a continuous game that is too long to assess.
        """
        table, reached = self.table, {self.table.start}
        if not table.is_complete:
            return self._sampled_situations(supervised)
        for situation in table:
            if situation not in reached or situation.step + 1 >= table.game.steps:
                continue
            legal = table.robot_can(situation, self.robot_type)
            robot_actions = legal if supervised else [self.action(situation)]
            for robot, human in itertools.product(robot_actions, table.human_can(situation)):
                successors = self._successors(situation, robot, human)
                reached.update(successor.situation for successor in successors)
        return [situation for situation in table if situation in reached]

    def rollout(self) -> list[Situation]:
        """Return the situations of one game, in which each step goes the likeliest way."""
        situations, situation = [], self.table.start
        while not self.table.is_over(situation):
            situations.append(situation)
            successors = self._successors(situation, self.action(situation))
            situation = max(successors, key=lambda successor: successor.probability).situation
        return situations

    def assess(self, states: Sequence[Situation]) -> Assessment:
        """Assess situations. The features are the step, belief, state and action, from 0 to 1."""
        chosen = [self.actions.index(self.action(situation)) for situation in states]
        step_and_belief = [(situation.step, *situation.belief) for situation in states]
        one_hot_actions = np.eye(len(self.actions))[chosen]
        features = np.hstack([step_and_belief, _numeric_coordinates(states), one_hot_actions])
        ranges = np.ptp(features, axis=0)
        scaled = (features - features.min(axis=0)) / np.where(ranges > 0, ranges, 1)

        q_values, legal = [], []
        for situation in states:
            by_action = self.q_values(situation)
            q_values.append([by_action.get(action, 0.0) for action in self.actions])
            legal.append([action in by_action for action in self.actions])
        return Assessment(self.actions, scaled, q_values=q_values, chosen=chosen, legal=legal)

    def _sampled_situations(self, supervised: bool) -> list[Situation]:
        """Return some situations of plays in which the person, and any supervisor, often lapse."""
        table, game, rng = self.table, self.table.game, random.Random(0)
        decisions_each = len(self.actions) * (game.steps + 1) // 2
        if _MIN_SAMPLED * decisions_each > _MAX_DECISIONS:
            raise TooLarge(
                f"the critical states of {game.steps:,} steps with {len(self.actions)} actions "
                f"take more than {_MAX_DECISIONS:,} decisions, which is the limit; reduce either"
            )

        def or_lapse(action: str, actions: Sequence[str]) -> str:
            lapses, index = rng.random() < _LAPSE_PROBABILITY, int(rng.random() * len(actions))
            return actions[index] if lapses else action

        # Each situation gets a random rank. Those of the rational play come first.
        visited = dict.fromkeys(self.rollout()[: _MIN_SAMPLED // 2], 0.0)
        for _ in range(_SAMPLED_PLAYS):
            situation = table.start
            while not table.is_over(situation):
                visited.setdefault(situation, rng.random())
                human = or_lapse(table.human_action(situation), game.human_actions)
                robot = self.action(situation)
                if supervised:
                    robot = or_lapse(robot, self.actions)
                situation = table.after(situation, human, robot)
        count = min(max(_PLANNED_DECISIONS // decisions_each, _MIN_SAMPLED), _MAX_SAMPLED)
        sample = sorted(visited, key=visited.__getitem__)[:count]
        return sorted(sample, key=lambda situation: (situation.step, situation.state))

    def _successors(
        self, situation: Situation, robot: str, human: str | None = None
    ) -> list[Successor]:
        """Return what can follow a robot action, by default with the expected human moves."""
        table = self.table
        human_probabilities = {human: 1.0} if human else table.human_chances(situation)
        return [
            successor._replace(probability=probability * successor.probability)
            for move, probability in human_probabilities.items()
            for successor in table.successors(situation, move, robot, self.robot_type)
        ]

    def _expected_return(self, successors: Iterable[Successor]) -> float:
        return sum(
            probability * (reward + self._value(situation))
            for probability, reward, situation in successors
        )

    def _value(self, situation: Situation) -> float:
        """Return the expected return from following the table.

        This keeps its own stack, because a game may be longer than Python's recursion limit.
        """
        game, values, stack = self.table.game, self._values, [situation]
        while situation not in values:
            current = stack[-1]
            if self.table.is_over(current):
                values[stack.pop()] = float(game.final_reward_of(current.state, self.robot_type))
                continue
            successors = self._successors(current, self.action(current))
            unsolved = [after for _, _, after in successors if after not in values]
            if unsolved:
                stack.append(unsolved[0])
            else:
                values[stack.pop()] = self._expected_return(successors)
        return values[situation]


def critical_situations(
    table: PolicyTable, robot_type: str, selection: Selection | None = None
) -> dict[Situation, dict[str, float]]:
    """Return the situations in which to alert a supervisor, with the Q-value of each action there.

    The cutoff is the briefing's, so it is set by the situations that the policy reaches by itself.
    It is also applied to those that follow a takeover. Q-values are in units of reward.
    In a continuous game they are only those of a sample.

    Raises:
        InputError: If the type is unknown, or the game is over at its start.
    """
    policy = TablePolicy(table, robot_type)
    cutoff = find_critical(policy.assess(policy.situations()), selection).cutoff
    situations = policy.situations(supervised=True)
    scores = find_critical(policy.assess(situations), selection).criticality
    return {
        situation: policy.q_values(situation)
        for situation, score in zip(situations, scores, strict=True)
        if score > cutoff
    }


def brief(
    table: PolicyTable,
    robot_type: str,
    *,
    title: str | None = None,
    selection: Selection | None = None,
) -> Briefing:
    """Make a briefing for one robot type, over the situations that some human play can reach.

    Args:
        table: A solved game's policy table.
        robot_type: The type whose policy to show.
        title: The policy's name. By default, such as "The capable robot".
        selection: How to find the critical states. By default, the top tenth by value.

    Raises:
        InputError: If the type is unknown, or the game is over at its start.
    """
    policy, artist = TablePolicy(table, robot_type), GameArtist(table)
    if not title:
        baseline = " (transparent baseline)" if table.transparent else ""
        title = f"The {policy.robot_type} robot{baseline}"
    situations, rollout = policy.situations(), policy.rollout()
    briefing = brief_black_box(
        policy, artist, situations, rollout=rollout, title=title, selection=selection
    )
    by_key = {artist.key(situation): situation for situation in (*situations, *rollout)}

    def with_notes(states: Iterable[BriefedState]) -> tuple[BriefedState, ...]:
        return tuple(
            dataclasses.replace(state, note=artist.note(by_key[state.key])) for state in states
        )

    sampled = "" if table.is_complete else " The states are a sample from simulated plays."
    return dataclasses.replace(
        briefing,
        method=briefing.method + sampled,
        critical=with_notes(briefing.critical),
        random=with_notes(briefing.random),
        rollout=with_notes(briefing.rollout),
    )


def _numeric_coordinates(situations: Sequence[Situation]) -> Floats:
    """Return the components of the states that are always numbers, one row per situation."""
    states = [situation.state for situation in situations]
    tuples = [state if isinstance(state, tuple) else (state,) for state in states]
    columns = [
        column
        for column in zip(*tuples, strict=False)
        if all(isinstance(value, numbers.Real) for value in column)
    ]
    return np.array(columns, np.float64).reshape(len(columns), len(situations)).T
