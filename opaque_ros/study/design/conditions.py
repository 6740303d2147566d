"""Measure what each of a study's robots reveals about its type, and check that against its name.

A policy called opaque need not be opaque in a given game. So each one is played out over every
history, with the human that its table expects.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from opaque_ros.errors import InputError
from opaque_ros.games import Game, HumanModel
from opaque_ros.solver import PolicyTable, Situation
from opaque_ros.study.protocol.factors import Policy, PolicyKind, Verdict

_MAX_MOVES_FOLLOWED = 200_000
_MAX_CONTINUOUS_MOVES_FOLLOWED = 2_000
_TOLERANCE = 1e-9
_POSTERIOR_DECIMALS = 12
"""Histories are merged when they reach one situation with posteriors that agree this closely."""


@dataclass(frozen=True)
class MeasuredCondition:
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
        if self.verdict:
            verdict = f"is {self.verdict.value.replace('_', ' ')}"
        else:
            verdict = "is too large to be given a verdict"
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
    likelihoods: list[float]


def measure_condition(
    name: str, variant: str, policy: Policy, table: PolicyTable, *, is_as_solved: bool
) -> MeasuredCondition:
    """Play a policy out. The table's stated verdicts count only if it `is_as_solved`, unedited."""
    stated = table.verdicts if is_as_solved and policy.follows_table else None
    played = _play_out(policy, table)
    if played is None:
        if stated is None:
            return MeasuredCondition(name, variant, None, None, None)
        verdict = _verdict(stated.rationally_opaque, stated.fully_opaque)
        return MeasuredCondition(name, variant, verdict, None, stated.expected_reward)

    endings, reward = played
    prior = _prior_of_played_types(endings, table.game)
    bits = _mutual_information(endings, prior)
    is_shared_script = policy.kind is PolicyKind.SCRIPT and table.game.is_plain and not bits
    verdict = _verdict(
        rationally_opaque=_final_beliefs_match(endings, prior, table.game),
        fully_opaque=stated.fully_opaque if stated else is_shared_script,
    )
    return MeasuredCondition(name, variant, verdict, bits, reward if policy.follows_table else None)


def check_condition(condition: MeasuredCondition, policy: Policy) -> None:
    """Raise `InputError` unless a condition meets its policy's `require`."""
    if policy.require is Verdict.AS_NAMED:
        _check_as_named(condition, policy)
        return
    satisfied = {Verdict.ANY, condition.verdict}
    if condition.verdict is Verdict.FULLY_OPAQUE:
        satisfied.add(Verdict.RATIONALLY_OPAQUE)
    if policy.require not in satisfied:
        found = condition.verdict.value if condition.verdict else "undecided"
        raise InputError(
            f"tasks.{condition.game}: the {condition.policy} table must be {policy.require.value}, "
            f"but it is {found}; change the game or the policy, or write `require: any` to run it "
            "as it is"
        )


def _check_as_named(condition: MeasuredCondition, policy: Policy) -> None:
    names = {condition.policy.casefold(), policy.kind.value}
    # The model human may overlook or forget a telling move. A participant may notice it, so a
    # policy that is called opaque must reveal nothing at all.
    is_opaque = condition.verdict in (Verdict.FULLY_OPAQUE, Verdict.RATIONALLY_OPAQUE)
    hides_type = is_opaque and not condition.bits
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
    game = table.game
    histories = [_History(table.start, [1.0] * len(game.types))]
    endings: list[_History] = []
    expected_reward, moves_followed = 0.0, 0
    limit = _MAX_MOVES_FOLLOWED if table.is_complete else _MAX_CONTINUOUS_MOVES_FOLLOWED
    while histories:
        extended = []
        for history in histories:
            if table.is_over(history.situation):
                endings.append(history)
                finals = [
                    game.final_reward_of(history.situation.state, name) for name in game.types
                ]
                expected_reward += _expected(history, game, finals)
                continue
            for longer, rewards in _extensions(history, policy, table):
                extended.append(longer)
                expected_reward += _expected(longer, game, rewards)
                moves_followed += 1
            if moves_followed > limit:
                return None
        histories = _merged(extended)
    return endings, expected_reward


def _extensions(
    history: _History, policy: Policy, table: PolicyTable
) -> Iterator[tuple[_History, list[float]]]:
    """The history extended by each move that the human could see next, and its reward by type."""
    situation, types = history.situation, table.game.types
    for human, human_probability in table.human_chances(situation).items():
        likelihoods_by_move: dict[tuple[str, Situation, float], list[float]]
        likelihoods_by_move = defaultdict(lambda: [0.0] * len(types))
        rewards_by_move: dict[tuple[str, Situation, float], list[float]]
        rewards_by_move = defaultdict(lambda: [0.0] * len(types))
        for index, robot_type in enumerate(types):
            if not history.likelihoods[index]:
                continue
            actions = _robot_actions(policy, table, situation, robot_type)
            likelihood = history.likelihoods[index] * human_probability
            for action in actions:
                successors = table.successors(situation, human, action, robot_type)
                for probability, reward, arrival in successors:
                    # Rewards that depend on the type are not shown during the game.
                    move = action, arrival, 0.0 if table.game.has_own_goals else reward
                    rewards_by_move[move][index] = reward
                    likelihoods_by_move[move][index] += likelihood * probability / len(actions)
        for move, likelihoods in likelihoods_by_move.items():
            if any(likelihoods):
                yield _History(move[1], likelihoods), rewards_by_move[move]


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


def _merged(histories: Sequence[_History]) -> list[_History]:
    """Add up the histories that reach the same situation and say the same about the type."""
    merged: dict[tuple[Situation, tuple[float, ...]], list[float]] = {}
    for situation, likelihoods in histories:
        total = sum(likelihoods)
        posterior = tuple(round(value / total, _POSTERIOR_DECIMALS) for value in likelihoods)
        sums = merged.setdefault((situation, posterior), [0.0] * len(likelihoods))
        for index, value in enumerate(likelihoods):
            sums[index] += value
    return [_History(situation, sums) for (situation, _), sums in merged.items()]


def _expected(history: _History, game: Game, by_type: Sequence[float]) -> float:
    """A history's share of the expectation of a value that is given for each type."""
    return math.fsum(map(math.prod, zip(game.prior, history.likelihoods, by_type, strict=True)))


def _prior_of_played_types(endings: Sequence[_History], game: Game) -> dict[int, float]:
    """The prior by type index, without types that cannot follow a script and so are not played."""
    played = {
        index: prior
        for index, prior in enumerate(game.prior)
        if math.fsum(ending.likelihoods[index] for ending in endings) > 1 - _TOLERANCE
    }
    total = math.fsum(played.values()) or 1
    return {index: prior / total for index, prior in played.items()}


def _final_beliefs_match(
    endings: Sequence[_History], prior: Mapping[int, float], game: Game
) -> bool:
    """Whether every type leaves the model human with the same distribution of final beliefs."""
    is_bayesian = game.human.model is HumanModel.BAYESIAN
    types = [index for index, probability in prior.items() if probability or not is_bayesian]
    by_belief: dict[tuple[float, ...], dict[int, float]]
    by_belief = defaultdict(lambda: dict.fromkeys(types, 0.0))
    for situation, likelihoods in endings:
        for index in types:
            by_belief[situation.belief][index] += likelihoods[index]
    spreads = (max(by_type.values()) - min(by_type.values()) for by_type in by_belief.values())
    return all(spread < _TOLERANCE for spread in spreads)


def _mutual_information(endings: Sequence[_History], prior: Mapping[int, float]) -> float:
    """Between the robot's type and the history, in bits."""
    bits = 0.0
    for _, likelihoods in endings:
        joint = {index: probability * likelihoods[index] for index, probability in prior.items()}
        marginal = math.fsum(joint.values())
        bits += math.fsum(
            mass * math.log2(likelihoods[index] / marginal) for index, mass in joint.items() if mass
        )
    return bits if bits > _TOLERANCE else 0.0
