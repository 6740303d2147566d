"""Measure what each of a study's robots reveals about its type, and check that against its name.

A policy called opaque need not be opaque in a given game. So each one is played out over every
history, with the human that its table expects.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from opaque_ros.errors import InputError
from opaque_ros.games import HumanModel
from opaque_ros.solver import PolicyTable, Situation
from opaque_ros.study.protocol.factors import Policy, PolicyKind, Verdict
from opaque_ros.study.protocol.names import in_words

_MAX_MOVES_FOLLOWED = 200_000
_MAX_CONTINUOUS_MOVES_FOLLOWED = 2_000
_TOLERANCE = 1e-9
_POSTERIOR_DECIMALS = 12
"""Histories are merged when they reach one situation with posteriors that agree this closely."""


_ByType = NDArray[np.float64]
"""Its last axis has a value for each robot type."""


class MeasuredCondition(NamedTuple):
    """One policy in one game. A value is None if the game is too large to work it out.

    Attributes:
        game: The variant: a task, with its length if that is a factor.
        bits: The mutual information between the robot's type and all that the human sees, under
            the game's prior.
        expected_reward: The team's. A scripted or random robot has none, since no human is solved
            for it.
    """

    policy: str
    game: str
    verdict: Verdict | None
    bits: float | None
    expected_reward: float | None

    def in_words(self) -> str:
        """Such as "is not opaque, and reveals 1 bit about its type"."""
        found = in_words(self.verdict.value) if self.verdict else "too large to be given a verdict"
        verdict = f"is {found}"
        if self.bits is None:
            return verdict
        amount = f"{self.bits:.3g}"
        reveals = f"reveals {amount} {'bit' if amount == '1' else 'bits'} about its type"
        if self.bits and self.verdict is not Verdict.NOT_OPAQUE:
            return f"{verdict} to the model human, yet {reveals}"
        return f"{verdict}, and {reveals}"


class _History(NamedTuple):
    """Where a history of moves leads, and its probability with a robot of each type."""

    situation: Situation
    likelihoods: _ByType


def measure_condition(
    name: str, variant: str, policy: Policy, table: PolicyTable, is_as_solved: bool
) -> MeasuredCondition:
    """Play a policy out. The table's stated verdicts count only if it `is_as_solved`, unedited."""
    stated = table.verdicts if is_as_solved and policy.follows_table else None
    played = _play_out(policy, table)
    if played is None:
        if stated is None:
            return MeasuredCondition(name, variant, None, None, None)
        verdict = _verdict(stated.rationally_opaque, stated.fully_opaque)
        return MeasuredCondition(name, variant, verdict, None, stated.expected_reward)

    (endings, reward), prior = played, np.array(table.game.prior)
    likelihoods = np.array([ending.likelihoods for ending in endings]).reshape(-1, len(prior))
    is_played = likelihoods.sum(axis=0) > 1 - _TOLERANCE  # A type may be unable to follow a script.
    prior = prior * is_played / (prior @ is_played or 1)
    bits = _mutual_information(likelihoods, prior)
    is_bayesian = table.game.human.model is HumanModel.BAYESIAN
    is_shared_script = policy.kind is PolicyKind.SCRIPT and table.game.is_plain and not bits
    verdict = _verdict(
        rationally_opaque=_final_beliefs_match(endings, prior > 0 if is_bayesian else is_played),
        fully_opaque=stated.fully_opaque if stated else is_shared_script,
    )
    return MeasuredCondition(name, variant, verdict, bits, reward if policy.follows_table else None)


def check_condition(condition: MeasuredCondition, policy: Policy) -> None:
    """Raise `InputError` unless a condition meets its policy's `require`."""
    satisfied = {Verdict.ANY, Verdict.AS_NAMED, condition.verdict}
    if condition.verdict is Verdict.FULLY_OPAQUE:
        satisfied.add(Verdict.RATIONALLY_OPAQUE)
    if policy.require not in satisfied:
        found = condition.verdict.value if condition.verdict else "undecided"
        raise InputError(
            f"tasks.{condition.game}: the {condition.policy} table must be {policy.require.value}, "
            f"but it is {found}; change the game or the policy, or write `require: any` to run it "
            "as it is"
        )
    if policy.require is not Verdict.AS_NAMED:
        return
    names = {condition.policy.casefold(), policy.kind.value}
    # The model human may overlook or forget a telling move. A participant may notice it, so a
    # policy that is called opaque must reveal nothing at all.
    hides_type = Verdict.RATIONALLY_OPAQUE in satisfied and not condition.bits
    if PolicyKind.OPAQUE.value in names and not hides_type:
        aim, remedy = "hide", "Shorten the game (`opaque crossover` says how far)"
    elif PolicyKind.TRANSPARENT.value in names and condition.verdict is not Verdict.NOT_OPAQUE:
        aim, remedy = "show", "Raise the `weight` of its bonus"
    else:
        return
    raise InputError(
        f"tasks.{condition.game}: the {condition.policy} policy should {aim} the robot's type, but "
        f"it {condition.in_words()}. {remedy}, or give it a script or a table. "
        "To run it as it is, write `require: any`"
    )


def _verdict(rationally_opaque: bool | None, fully_opaque: bool | None) -> Verdict | None:
    if rationally_opaque is None:
        return None
    if not rationally_opaque:
        return Verdict.NOT_OPAQUE
    return Verdict.FULLY_OPAQUE if fully_opaque else Verdict.RATIONALLY_OPAQUE


def _play_out(policy: Policy, table: PolicyTable) -> tuple[list[_History], float] | None:
    """Every complete history and the expected reward, or None if there are too many histories."""
    game, prior = table.game, np.array(table.game.prior)
    histories = [_History(table.start, np.ones(len(game.types)))]
    endings: list[_History] = []
    expected_reward, moves_followed = 0.0, 0
    limit = _MAX_MOVES_FOLLOWED if table.is_complete else _MAX_CONTINUOUS_MOVES_FOLLOWED
    while histories:
        # Those that reach the same situation and say the same about the type are added up.
        merged: dict[tuple[Situation, tuple[float, ...]], _ByType] = {}
        for history in histories:
            if table.is_over(history.situation):
                endings.append(history)
                finals = [
                    game.final_reward_of(history.situation.state, name) for name in game.types
                ]
                expected_reward += (prior * history.likelihoods) @ finals
                continue
            for arrival, likelihoods, rewards in _next_moves(history, policy, table):
                posterior = np.round(likelihoods / likelihoods.sum(), _POSTERIOR_DECIMALS)
                key = arrival, tuple(posterior)
                merged[key] = merged.get(key, 0) + likelihoods
                expected_reward += (prior * likelihoods) @ rewards
                moves_followed += 1
            if moves_followed > limit:
                return None
        histories = [_History(arrival, likelihoods) for (arrival, _), likelihoods in merged.items()]
    return endings, float(expected_reward)


def _next_moves(
    history: _History, policy: Policy, table: PolicyTable
) -> Iterator[tuple[Situation, _ByType, _ByType]]:
    """For each move that the human could see next: where it leads, its likelihoods and rewards."""
    situation, types = history.situation, table.game.types
    for human, human_probability in table.human_chances(situation).items():
        seen: dict[tuple[str, Situation, float], _ByType]
        seen = defaultdict(lambda: np.zeros((2, len(types))))
        for index in np.flatnonzero(history.likelihoods):
            actions = _robot_actions(policy, table, situation, types[index])
            for action in actions:
                likelihood = history.likelihoods[index] * human_probability / len(actions)
                for chance, reward, arrival in table.successors(
                    situation, human, action, types[index]
                ):
                    # Rewards that depend on the type are not shown during the game.
                    shown_reward = 0.0 if table.game.has_own_goals else reward
                    likelihoods, rewards = seen[action, arrival, shown_reward]
                    likelihoods[index] += likelihood * chance
                    rewards[index] = reward
        for (_, arrival, _), (likelihoods, rewards) in seen.items():
            if likelihoods.any():
                yield arrival, likelihoods, rewards


def _robot_actions(
    policy: Policy, table: PolicyTable, situation: Situation, robot_type: str
) -> Sequence[str]:
    """The actions that a type takes here, each equally often."""
    if policy.follows_table:
        return [table.robot_action(situation, robot_type)]
    legal = table.robot_can(situation, robot_type)
    if policy.kind is PolicyKind.RANDOM:
        return legal
    scripted = policy.script_for(robot_type)[situation.step : situation.step + 1]
    return [action for action in scripted if action in legal]


def _final_beliefs_match(endings: Sequence[_History], counts: NDArray[np.bool_]) -> bool:
    """Whether each type that `counts` leaves the same distribution of the human's final beliefs."""
    by_belief: dict[tuple[float, ...], _ByType] = {}
    for situation, likelihoods in endings:
        by_belief[situation.belief] = by_belief.get(situation.belief, 0) + likelihoods[counts]
    return all(np.ptp(by_type) < _TOLERANCE for by_type in by_belief.values())


def _mutual_information(likelihoods: _ByType, prior: _ByType) -> float:
    """Between the robot's type and the history, in bits. `likelihoods` has a row per history."""
    joint = likelihoods * prior
    history, robot_type = np.nonzero(joint)
    ratios = likelihoods[history, robot_type] / joint.sum(axis=1)[history]
    bits = math.fsum(joint[history, robot_type] * np.log2(ratios))
    return bits if bits > _TOLERANCE else 0.0
