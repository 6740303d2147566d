"""A solved game's robot type as a policy with exact Q-values."""

import dataclasses
import numbers
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from opaque_ros.critical._black_box import brief_black_box
from opaque_ros.critical._briefing import Briefing, Exhibit
from opaque_ros.critical._scores import Assessment, Floats
from opaque_ros.critical._selection import Selection, find_critical
from opaque_ros.critical.pictures._games import GameArtist
from opaque_ros.errors import choose
from opaque_ros.solver import PolicyTable, Situation


class TablePolicy:
    """One robot type playing a table, as a `BlackBox` over situations.

    Q(s, a) is the team's true return when the robot takes a now, the human acts as the table says, and both follow
    the table afterwards. It is not Eq. 4's value: no belief weights it, and it holds no transparency bonus.

    Raises:
        InputError: for an unknown type.
    """

    def __init__(self, table: PolicyTable, robot_type: str) -> None:
        self.table = table
        self.robot_type = choose(robot_type, table.game.types, "robot type")
        self.actions = table.game.actions_of(self.robot_type)
        self._returns: dict[Situation, float] = {}

    def action(self, situation: Situation) -> str:
        """What the type does."""
        return self.table.robot_action(situation, self.robot_type)

    def q_values(self, situation: Situation) -> dict[str, float]:
        """The Q of each of the type's own actions."""
        moves = {action: self._move(situation, action) for action in self.actions}
        return {action: reward + self._return(arrival) for action, (reward, arrival) in moves.items()}

    def situations(self, *, supervised: bool = False) -> list[Situation]:
        """Those that some human play can reach, step by step. If `supervised`, the robot may be overruled too."""
        return self._reach(lambda situation: self.actions if supervised else [self.action(situation)])

    def rollout(self) -> list[Situation]:
        """The situations in which the robot chooses, in a game with the rational human."""
        run = [self.table.start]
        while len(run) < self.table.game.steps:
            run.append(self._move(run[-1], self.action(run[-1]))[1])
        return run

    def assess(self, states: Sequence[Situation]) -> Assessment:
        """The features are the step, the belief, the state's numbers and the action taken, each scaled to 0 to 1."""
        chosen = [self.actions.index(self.action(situation)) for situation in states]
        clock_and_belief = [(situation.step, *situation.belief) for situation in states]
        features = np.hstack([clock_and_belief, _coordinates(states), np.eye(len(self.actions))[chosen]])
        spans = np.ptp(features, axis=0)
        scaled = (features - features.min(axis=0)) / np.where(spans > 0, spans, 1)
        values = [list(self.q_values(situation).values()) for situation in states]
        return Assessment(self.actions, scaled, q_values=values, chosen=chosen)

    def _move(self, situation: Situation, action: str) -> tuple[float, Situation]:
        game, human = self.table.game, self.table.human_action(situation)
        place = game.robot_actions.index(action), game.human_actions.index(human), game.rules.index[situation.state]
        return float(game.rules.reward[place]), self.table.after(situation, human, action)

    def _return(self, situation: Situation) -> float:
        """What following the table earns from here. A loop, since a game may outlast Python's recursion limit."""
        game, path = self.table.game, []
        while situation.step < game.steps and situation not in self._returns:
            reward, arrival = self._move(situation, self.action(situation))
            path.append((situation, reward))
            situation = arrival
        total = self._returns.get(situation, float(game.rules.final_reward[game.rules.index[situation.state]]))
        for earlier, reward in reversed(path):
            self._returns[earlier] = total = reward + total
        return total

    def _reach(self, actions: Callable[[Situation], Iterable[str]]) -> list[Situation]:
        table, reached = self.table, {self.table.start}
        for situation in table:
            if situation in reached and situation.step + 1 < table.game.steps:
                for action in actions(situation):
                    reached.update(table.after(situation, human, action) for human in table.game.human_actions)
        return [situation for situation in table if situation in reached]


def critical_situations(
    table: PolicyTable, robot_type: str, selection: Selection | None = None
) -> dict[Situation, dict[str, float]]:
    """Where to alert a supervisor, with the Q of each of the type's actions there. By default, by Eq. 2.

    The bar is the briefing's, set by the situations that the policy reaches. It is applied to those that follow a
    takeover too.

    Raises:
        InputError: for an unknown type.
    """
    policy = TablePolicy(table, robot_type)
    cut = find_critical(policy.assess(policy.situations()), selection).cut
    situations = policy.situations(supervised=True)
    scores = find_critical(policy.assess(situations), selection).criticality
    return {each: policy.q_values(each) for each, score in zip(situations, scores, strict=True) if score > cut}


def brief(
    table: PolicyTable, robot_type: str, *, title: str | None = None, selection: Selection | None = None
) -> Briefing:
    """Brief one type of a solved game, on the situations that some human play can reach.

    Raises:
        InputError: for an unknown type.
    """
    policy, artist = TablePolicy(table, robot_type), GameArtist(table)
    situations = policy.situations()
    title = title or f"The {policy.robot_type} robot{' (transparent baseline)' if table.transparent else ''}"
    briefing = brief_black_box(policy, artist, situations, rollout=policy.rollout(), title=title, selection=selection)
    by_key = {artist.key(situation): situation for situation in situations}

    def noted(exhibits: Iterable[Exhibit]) -> tuple[Exhibit, ...]:
        return tuple(dataclasses.replace(each, note=artist.note(by_key[each.key])) for each in exhibits)

    return Briefing(title, noted(briefing.critical), noted(briefing.random), noted(briefing.rollout), briefing.method)


def _coordinates(situations: Sequence[Situation]) -> Floats:
    """The places in the states' tuples that always hold a number."""
    parts = (each.state if isinstance(each.state, tuple) else (each.state,) for each in situations)
    columns = [column for column in zip(*parts, strict=False) if all(isinstance(x, numbers.Real) for x in column)]
    return np.array(columns, np.float64).reshape(len(columns), len(situations)).T
