"""A solved game's robot type as a policy with exact Q-values."""

import dataclasses
import itertools
import numbers
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from opaque_ros.critical.black_box import brief_black_box
from opaque_ros.critical.briefing import BriefedState, Briefing
from opaque_ros.critical.pictures.games import GameArtist
from opaque_ros.critical.scores import Assessment, Floats
from opaque_ros.critical.selection import Selection, find_critical
from opaque_ros.errors import InputError, choose
from opaque_ros.solver import PolicyTable, Situation


class _Way(NamedTuple):
    chance: float
    reward: float
    arrival: Situation


class TablePolicy:
    """One robot type playing a table, as a `BlackBox` over situations.

    Q(s, a) is the team's expected return when the robot takes a now, the human acts as the table
    says, and both follow the table afterwards. It is not Eq. 4's value: no belief weights it, and
    it holds no transparency bonus.

    Raises:
        InputError: for an unknown type, or a game that is over before it begins.
    """

    def __init__(self, table: PolicyTable, robot_type: str) -> None:
        if not len(table):
            raise InputError("the game is over at its start, so the robot never chooses")
        self.table = table
        self.robot_type = choose(robot_type, table.game.types, "robot type")
        self.actions = table.game.actions_of(self.robot_type)
        self._returns: dict[Situation, float] = {}

    def action(self, situation: Situation) -> str:
        """What the type does."""
        return self.table.robot_action(situation, self.robot_type)

    def q_values(self, situation: Situation) -> dict[str, float]:
        """The Q of each of the type's legal actions."""
        return {
            action: self._expected(self._ways(situation, action))
            for action in self._legal(situation)
        }

    def situations(self, *, supervised: bool = False) -> list[Situation]:
        """Those that some human play can reach, step by step.

        If `supervised`, the robot may be overruled too.
        """
        return self._reach(
            self._legal if supervised else lambda situation: [self.action(situation)]
        )

    def rollout(self) -> list[Situation]:
        """The situations in which the robot chooses, with the human's likeliest moves and their
        likeliest outcomes.
        """
        run = [self.table.start]
        while not self.table.is_over(run[-1]):
            run.append(
                max(self._ways(run[-1], self.action(run[-1])), key=lambda way: way.chance).arrival
            )
        return run[:-1]

    def assess(self, states: Sequence[Situation]) -> Assessment:
        """The features are the step, the belief, the state's numbers and the action taken, each
        scaled to 0 to 1.
        """
        chosen = [self.actions.index(self.action(situation)) for situation in states]
        clock_and_belief = [(situation.step, *situation.belief) for situation in states]
        features = np.hstack(
            [clock_and_belief, _coordinates(states), np.eye(len(self.actions))[chosen]]
        )
        spans = np.ptp(features, axis=0)
        scaled = (features - features.min(axis=0)) / np.where(spans > 0, spans, 1)
        by_state = list(map(self.q_values, states))
        values = [[own.get(action, 0.0) for action in self.actions] for own in by_state]
        legal = [[action in own for action in self.actions] for own in by_state]
        return Assessment(self.actions, scaled, q_values=values, chosen=chosen, legal=legal)

    def _legal(self, situation: Situation) -> Sequence[str]:
        return self.table.robot_can(situation, self.robot_type)

    def _ways(self, situation: Situation, action: str, human: str | None = None) -> list[_Way]:
        """How a move can turn out, by default with the human that the table expects."""
        table = self.table
        return [
            _Way(chance * each.chance, each.reward, table.after(situation, move, action, each))
            for move, chance in ({human: 1.0} if human else table.human_chances(situation)).items()
            for each in table.outcomes(situation, move, action, self.robot_type)
        ]

    def _expected(self, ways: Iterable[_Way]) -> float:
        return sum(way.chance * (way.reward + self._return(way.arrival)) for way in ways)

    def _return(self, situation: Situation) -> float:
        """What following the table earns from here.

        A loop, since a game may outlast Python's recursion limit.
        """
        table, returns, waiting = self.table, self._returns, [situation]
        while situation not in returns:
            if table.is_over(last := waiting[-1]):
                returns[waiting.pop()] = float(
                    table.game.turns.final_reward[table.game.turns.index[last.state]]
                )
                continue
            ways = self._ways(last, self.action(last))
            if unknown := [way.arrival for way in ways if way.arrival not in returns]:
                waiting.append(unknown[0])
            else:
                returns[waiting.pop()] = self._expected(ways)
        return returns[situation]

    def _reach(self, actions: Callable[[Situation], Iterable[str]]) -> list[Situation]:
        table, reached = self.table, {self.table.start}
        for situation in table:
            if situation in reached and situation.step + 1 < table.game.steps:
                for action, human in itertools.product(
                    actions(situation), table.human_can(situation)
                ):
                    reached.update(way.arrival for way in self._ways(situation, action, human))
        return [situation for situation in table if situation in reached]


def critical_situations(
    table: PolicyTable, robot_type: str, selection: Selection | None = None
) -> dict[Situation, dict[str, float]]:
    """Where to alert a supervisor, with the Q of each of the type's actions there.

    By default, by Eq. 2.

    The bar is the briefing's, set by the situations that the policy reaches. It is applied to those
    that follow a takeover too.

    Raises:
        InputError: for an unknown type.
    """
    policy = TablePolicy(table, robot_type)
    cut = find_critical(policy.assess(policy.situations()), selection).cutoff
    situations = policy.situations(supervised=True)
    scores = find_critical(policy.assess(situations), selection).criticality
    return {
        each: policy.q_values(each)
        for each, score in zip(situations, scores, strict=True)
        if score > cut
    }


def brief(
    table: PolicyTable,
    robot_type: str,
    *,
    title: str | None = None,
    selection: Selection | None = None,
) -> Briefing:
    """Brief one type of a solved game, on the situations that some human play can reach.

    Raises:
        InputError: for an unknown type.
    """
    policy, artist = TablePolicy(table, robot_type), GameArtist(table)
    situations = policy.situations()
    title = (
        title
        or f"The {policy.robot_type} robot{' (transparent baseline)' if table.transparent else ''}"
    )
    briefing = brief_black_box(
        policy, artist, situations, rollout=policy.rollout(), title=title, selection=selection
    )
    by_key = {artist.key(situation): situation for situation in situations}

    def noted(exhibits: Iterable[BriefedState]) -> tuple[BriefedState, ...]:
        return tuple(
            dataclasses.replace(each, note=artist.note(by_key[each.key])) for each in exhibits
        )

    return Briefing(
        title,
        noted(briefing.critical),
        noted(briefing.random),
        noted(briefing.rollout),
        briefing.method,
    )


def _coordinates(situations: Sequence[Situation]) -> Floats:
    """The places in the states' tuples that always hold a number."""
    parts = (each.state if isinstance(each.state, tuple) else (each.state,) for each in situations)
    columns = [
        column
        for column in zip(*parts, strict=False)
        if all(isinstance(x, numbers.Real) for x in column)
    ]
    return np.array(columns, np.float64).reshape(len(columns), len(situations)).T
