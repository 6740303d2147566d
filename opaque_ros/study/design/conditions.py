"""What each of a study's robots gives away about its type, and the check that this is what the
protocol calls it.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from opaque_ros.errors import InputError
from opaque_ros.games import Game, HumanModel
from opaque_ros.solver import PolicyTable, Situation
from opaque_ros.study.protocol.factors import Policy, PolicyKind, Verdict

_MAX_MOVES_FOLLOWED = 200_000
_ROUNDING = 1e-9
_DECIMALS = 12
"""Histories are followed together where their posteriors agree to so many places."""

Likelihoods = list[float]
"""The probability of a history with a robot of each type."""
Endings = Sequence[tuple[Situation, Likelihoods]]
"""Where each history ends."""


@dataclass(frozen=True)
class MeasuredCondition:
    """One policy in one game, played with the human that its table expects.

    What is too large to work out is None.

    Attributes:
        game: a task, with its length if that is a factor.
        bits: the mutual information between the type and all that the human sees, under the game's
        prior.
        expected_reward: what the team earns. A script and a random robot have none, as no human is
        solved for them.
    """

    policy: str
    game: str
    verdict: Verdict | None
    bits: float | None
    expected_reward: float | None

    def in_words(self) -> str:
        """Such as "is not opaque, and reveals 1 bit about its type"."""
        verdict = (
            f"is {self.verdict.value.replace('_', ' ')}"
            if self.verdict
            else "is too large to be given a verdict"
        )
        if self.bits is None:
            return verdict
        bits = f"{self.bits:.3g}"
        is_overlooked = self.bits and self.verdict is not Verdict.NOT_OPAQUE
        joint = " to the model human, yet" if is_overlooked else ", and"
        return f"{verdict}{joint} reveals {bits} {'bit' if bits == '1' else 'bits'} about its type"


def measure_condition(
    name: str, game: str, policy: Policy, table: PolicyTable, *, is_as_solved: bool
) -> MeasuredCondition:
    """Play the policy out.

    The table's own verdicts count only if it `is_as_solved`: an edit leaves them stale.
    """
    stated = table.verdicts if is_as_solved and policy.follows_table else None
    played = _play_out(policy, table)
    if played is None:
        verdict = _verdict(stated.rationally_opaque, stated.fully_opaque) if stated else None
        return MeasuredCondition(
            name, game, verdict, None, stated.expected_reward if stated else None
        )
    endings, reward = played
    prior = _prior_of_players(endings, table.game)
    bits = _mutual_information(endings, prior)
    is_one_script = policy.kind is PolicyKind.SCRIPT and table.game.is_plain and not bits
    verdict = _verdict(
        _ends_alike(endings, prior, table.game), stated.fully_opaque if stated else is_one_script
    )
    return MeasuredCondition(name, game, verdict, bits, reward if policy.follows_table else None)


def check_required(condition: MeasuredCondition, required: Verdict) -> None:
    """Raise `InputError` unless the condition has the verdict that its protocol spells out."""
    met = {Verdict.ANY, Verdict.AS_NAMED, condition.verdict}
    if condition.verdict is Verdict.FULLY_OPAQUE:
        met.add(Verdict.RATIONALLY_OPAQUE)
    if required not in met:
        found = condition.verdict.value if condition.verdict else "undecided"
        raise InputError(
            f"tasks.{condition.game}: the {condition.policy} table must be {required.value}, but it"
            f" is {found}; change the game or the policy, or write `require: any` to run it as "
            "it is"
        )


def check_as_named(condition: MeasuredCondition, policy: Policy) -> None:
    """Raise `InputError` if a policy that is opaque or transparent by name or kind is not so in
    play.
    """
    if policy.require is not Verdict.AS_NAMED:
        return
    called = {condition.policy.casefold(), policy.kind.value}
    # The model human may overlook or forget a telling move. A participant need not, so opaque means
    # no bits at all.
    hides = (
        condition.verdict in (Verdict.FULLY_OPAQUE, Verdict.RATIONALLY_OPAQUE)
        and not condition.bits
    )
    shows = condition.verdict is Verdict.NOT_OPAQUE
    if PolicyKind.OPAQUE.value in called and not hides:
        aim, remedy = (
            "hide",
            "Shorten the game (`opaque crossover` says how far), or give it a script or a table",
        )
    elif PolicyKind.TRANSPARENT.value in called and not shows:
        aim, remedy = "show", "Raise the `weight` of its bonus, or give it a script or a table"
    else:
        return
    raise InputError(
        f"tasks.{condition.game}: the {condition.policy} policy should {aim} the robot's type, but "
        f"it {condition.in_words()}. {remedy}. To run it as it is, write `require: any`"
    )


def _verdict(rationally_opaque: bool | None, fully_opaque: bool | None) -> Verdict | None:
    if rationally_opaque is None:
        return None
    if not rationally_opaque:
        return Verdict.NOT_OPAQUE
    return Verdict.FULLY_OPAQUE if fully_opaque else Verdict.RATIONALLY_OPAQUE


def _play_out(policy: Policy, table: PolicyTable) -> tuple[Endings, float] | None:
    """The endings and the expected reward, or None if there are too many histories."""
    game = table.game
    histories, endings = [(table.start, [1.0] * len(game.types))], []
    reward, followed = 0.0, 0
    while histories:
        merged: dict[tuple[Situation, tuple[float, ...]], Likelihoods] = {}
        for situation, before in histories:
            if table.is_over(situation):
                endings.append((situation, before))
                reward += _weighted(before, game.prior) * game.final_reward(situation.state)
                continue
            for arrival, gain, after in _next_moves(policy, table, situation, before):
                reward += _weighted(after, game.prior) * gain
                total = sum(after)
                key = arrival, tuple(round(likelihood / total, _DECIMALS) for likelihood in after)
                merged[key] = (
                    [sum(pair) for pair in zip(merged[key], after, strict=True)]
                    if key in merged
                    else after
                )
                followed += 1
            if followed > _MAX_MOVES_FOLLOWED:
                return None
        histories = [(situation, likelihoods) for (situation, _), likelihoods in merged.items()]
    return endings, reward


def _next_moves(
    policy: Policy, table: PolicyTable, situation: Situation, before: Likelihoods
) -> Iterator[tuple[Situation, float, Likelihoods]]:
    """Each move that the human could see next: where it leads, its reward, and the longer history's
    likelihoods.
    """
    types = table.game.types
    for human, human_chance in table.human_chances(situation).items():
        seen: dict[tuple[str, object, float], Likelihoods] = defaultdict(lambda: [0.0] * len(types))
        arrivals = {}
        for index, robot_type in enumerate(types):
            actions = _robot_actions(policy, table, situation, robot_type) if before[index] else ()
            for action in actions:
                for outcome in table.outcomes(situation, human, action, robot_type):
                    move = action, outcome.state, outcome.reward
                    seen[move][index] += (
                        before[index] * human_chance * outcome.chance / len(actions)
                    )
                    if move not in arrivals:
                        arrivals[move] = table.after(situation, human, action, outcome)
        yield from ((arrivals[move], move[-1], after) for move, after in seen.items() if any(after))


def _robot_actions(
    policy: Policy, table: PolicyTable, situation: Situation, robot_type: str
) -> Sequence[str]:
    """Those that a type takes, all equally often."""
    if policy.follows_table:
        return [table.robot_action(situation, robot_type)]
    legal = table.robot_can(situation, robot_type)
    if policy.kind is PolicyKind.RANDOM:
        return legal
    script = policy.scripts.get(robot_type, policy.script)
    return [action for action in script[situation.step : situation.step + 1] if action in legal]


def _prior_of_players(endings: Endings, game: Game) -> dict[int, float]:
    """The prior by type index, without any type that cannot follow a script, and that the study so
    never plays.
    """
    totals = [
        math.fsum(column)
        for column in zip(*(likelihoods for _, likelihoods in endings), strict=True)
    ]
    shares = {
        index: game.prior[index] for index, total in enumerate(totals) if total > 1 - _ROUNDING
    }
    return {index: share / (math.fsum(shares.values()) or 1) for index, share in shares.items()}


def _ends_alike(endings: Endings, prior: Mapping[int, float], game: Game) -> bool:
    """Whether every type leaves the model human with the same distribution of final beliefs."""
    counted = [
        index
        for index, share in prior.items()
        if share or game.human.model is not HumanModel.BAYESIAN
    ]
    chances: dict[tuple[float, ...], dict[int, float]] = defaultdict(
        lambda: dict.fromkeys(counted, 0.0)
    )
    for situation, likelihoods in endings:
        for index in counted:
            chances[situation.belief][index] += likelihoods[index]
    return all(
        max(by_type.values()) - min(by_type.values()) < _ROUNDING for by_type in chances.values()
    )


def _mutual_information(endings: Endings, prior: Mapping[int, float]) -> float:
    bits = 0.0
    for _, likelihoods in endings:
        joint = {
            index: share * likelihoods[index]
            for index, share in prior.items()
            if share * likelihoods[index]
        }
        probability = math.fsum(joint.values())
        bits += math.fsum(
            mass * math.log2(likelihoods[index] / probability) for index, mass in joint.items()
        )
    return bits if bits > _ROUNDING else 0.0


def _weighted(likelihoods: Likelihoods, prior: Sequence[float]) -> float:
    return math.fsum(
        share * likelihood for share, likelihood in zip(prior, likelihoods, strict=True)
    )
