"""Whether a designer should make the robot transparent, decided from the robot's own choices.

Hiding the type must cost something while the human could still act on it, which the `Curves` say
for a Bayesian human. Any other human must also really gain, however Eq. 4's ties are broken.
Nothing here depends on an order or a name.
"""

import enum
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from opaque_ros.games import Bonus, ChanceGame, Game, TowerGame
from opaque_ros.games.tabulated import Turn
from opaque_ros.solver import limits
from opaque_ros.solver.advice.curves import Curves
from opaque_ros.solver.core.graph import StateGraph
from opaque_ros.solver.core.policy import SolvedPolicy
from opaque_ros.solver.deterministic.graph import DeterministicGraph
from opaque_ros.solver.deterministic.tie_range import RewardRange, reward_ranges
from opaque_ros.solver.methods import solve_graph
from opaque_ros.solver.verdicts import OptimalPolicies

_WEIGHTS = (10, 1, 0.1, 0.3, 0.03, 3, 0.5, 0.2, 0.05, 0.7, 0.15, 0.07, 0.04, 0.02)
"""As multiples of the weight at which a bonus is as large as a reward.

A large game is tried at only the first few.
"""
_MOST_WEIGHTS_OFF_PLAIN_GAMES = 5
_MOST_MOVES_FOR_BASELINES = 100_000_000


class AdviceReason(enum.Enum):
    """Why the advice is what it is."""

    NO_CHOICE = "no type ever has two actions"
    CANNOT_HIDE = "the types must act apart at some move, and waiting until then costs nothing"
    NO_USE = "the types need act apart only once no choice of the human's matters"
    BOTH_FREE = "neither hiding nor showing costs anything"
    SHOWING_COSTS = (
        "hiding costs nothing, and making the human certain costs something or cannot be done"
    )
    SHOWING_RISKS = (
        "hiding costs nothing, and showing is free with a Bayesian human but not by Eq. 4 with "
        "this one"
    )
    HIDING_COSTS = "hiding costs something while the human could still act on the type"
    HUMAN_GAINS_NOTHING = (
        "a Bayesian human would gain, but this one earns no more than with a robot that hides"
    )
    GAIN_UNSURE = "a Bayesian human would gain, but this one is not sure to"
    TOO_LARGE = "the game is past a size limit"


_KINDS = {
    AdviceReason.SHOWING_COSTS: OptimalPolicies.OPAQUE,
    AdviceReason.SHOWING_RISKS: OptimalPolicies.OPAQUE,
    AdviceReason.HUMAN_GAINS_NOTHING: OptimalPolicies.OPAQUE,
    AdviceReason.HIDING_COSTS: OptimalPolicies.TRANSPARENT,
    AdviceReason.TOO_LARGE: None,
}


class Candidate(NamedTuple):
    """A policy that was tried with the game's own human: Eq. 4's, or a baseline with a `bonus` at a
    `weight`.
    """

    earns: RewardRange
    bonus: Bonus | None = None
    weight: float = 0.0


class Deadline(NamedTuple):
    """The last `move` on which the types can first act apart at no cost, and the `cost` of waiting
    one more.
    """

    move: int
    cost: float


@dataclass(frozen=True)
class Advice:
    """What to do in a game of one length, and the numbers that it rests on.

    What is not needed or not known is None.

    Attributes:
        ceiling: the optimum with a Bayesian human, which no team can beat.
        hidden: the most that a robot earns which hides its type for as long as the human could act
        on it.
        showing_cost: the least that it costs to make a Bayesian human certain of the type; infinite
        if nothing does.
        outcomes_tell: whether the same action can turn out differently for two types.
        eq_4_earns: what the policies that tie in Eq. 4 earn, if the human is not Bayesian.
        ties_matter: whether they earn different amounts.
        best: of the policies tried with such a human, the one that is sure to earn most.
        most_tried: the most that any of them can earn.
    """

    reason: AdviceReason
    steps: int
    is_bayesian: bool
    ceiling: float | None = None
    hidden: float | None = None
    showing_cost: float | None = None
    deadline: Deadline | None = None
    outcomes_tell: bool = False
    eq_4_earns: RewardRange | None = None
    ties_matter: bool = False
    best: Candidate | None = None
    most_tried: float | None = None

    @property
    def kind(self) -> OptimalPolicies | None:
        """`opaque`, `transparent`, or `either` where there is no reason to design for one.

        None past a size limit.
        """
        return _KINDS.get(self.reason, OptimalPolicies.EITHER)

    def overrules(self, verdict: OptimalPolicies | None) -> bool:
        """Whether just one of this advice and Eq. 4's `verdict` calls for a transparent robot."""
        return (
            None not in (self.kind, verdict)
            and [self.kind, verdict].count(OptimalPolicies.TRANSPARENT) == 1
        )


def recommend(
    optimal: SolvedPolicy[StateGraph],
    curves: Curves | None,
    verdicts: Mapping[int, OptimalPolicies | None],
) -> list[Advice]:
    """The advice at some lengths, given the game's Eq. 4 policy, its curves and Eq. 4's `verdicts`
    by length.
    """
    game, is_bayesian = optimal.game, optimal.is_bayesian
    if not _has_choice(game):
        ceilings = {steps: curves.ceiling(steps) if curves else None for steps in verdicts}
        found = [
            Advice(AdviceReason.NO_CHOICE, steps, is_bayesian, ceiling)
            for steps, ceiling in ceilings.items()
        ]
    elif curves is None:
        found = [Advice(AdviceReason.TOO_LARGE, steps, is_bayesian) for steps in verdicts]
    else:
        outcomes_tell = _outcomes_tell(game)
        found = [
            replace(_for_bayesian_human(curves, steps), outcomes_tell=outcomes_tell)
            for steps in verdicts
        ]
    return (
        found if is_bayesian or curves is None else _for_own_human(optimal, curves, found, verdicts)
    )


def with_deadline(advice: Advice, curves: Curves | None) -> Advice:
    """Add by which move the types should act apart, unless they never need to."""
    if curves is None or advice.reason is AdviceReason.NO_CHOICE:
        return advice
    steps = advice.steps
    free = curves.longest_hiding(steps, lambda value: not curves.cost(value, steps))
    if free == steps:
        return advice
    return replace(
        advice, deadline=Deadline(free + 1, curves.cost(curves.hidden_for(free + 1, steps), steps))
    )


def _for_bayesian_human(curves: Curves, steps: int) -> Advice:
    ceiling, throughout = curves.ceiling(steps), curves.hidden_for(steps, steps)
    if not curves.cost(throughout, steps):
        cost = curves.cost(curves.shown_by(steps, steps), steps)
        return Advice(
            AdviceReason.SHOWING_COSTS if cost else AdviceReason.BOTH_FREE,
            steps,
            True,
            ceiling,
            ceiling,
            cost,
        )

    possible = curves.longest_hiding(steps, lambda value: value is not None)
    longest = curves.hidden_for(min(possible, steps - 1), steps)
    assert longest is not None
    if not curves.cost(longest, steps):
        is_forced = possible < steps
        return Advice(
            AdviceReason.CANNOT_HIDE if is_forced else AdviceReason.NO_USE,
            steps,
            True,
            ceiling,
            ceiling,
        )
    hidden = max(longest, curves.hidden_while_useful(steps))
    return Advice(
        AdviceReason.HIDING_COSTS if curves.cost(hidden, steps) else AdviceReason.NO_USE,
        steps,
        True,
        ceiling,
        hidden,
    )


def _for_own_human(
    optimal: SolvedPolicy[StateGraph],
    curves: Curves,
    for_bayesian: Sequence[Advice],
    verdicts: Mapping[int, OptimalPolicies | None],
) -> list[Advice]:
    """Where hiding would cost a Bayesian human, see whether Eq. 4 or a baseline really beats it
    with this one.
    """
    eq_4 = reward_ranges(optimal, list(verdicts)) or {}
    at_stake = [
        advice.steps for advice in for_bayesian if advice.reason is AdviceReason.HIDING_COSTS
    ]
    tried = _try_baselines(
        optimal, curves, {steps: Candidate(eq_4[steps]) for steps in at_stake if steps in eq_4}
    )
    found = []
    for advice in for_bayesian:
        advice = replace(advice, is_bayesian=False)
        if (
            advice.reason is AdviceReason.BOTH_FREE
            and verdicts[advice.steps] is OptimalPolicies.OPAQUE
        ):
            advice = replace(advice, reason=AdviceReason.SHOWING_RISKS)
        if earns := eq_4.get(advice.steps):
            ties_matter = bool(curves.lead(earns.high, earns.low, advice.steps))
            advice = replace(advice, eq_4_earns=earns, ties_matter=ties_matter)
        found.append(
            _weighed(advice, curves, tried.get(advice.steps, []))
            if advice.steps in at_stake
            else advice
        )
    return found


def _weighed(advice: Advice, curves: Curves, tried: Sequence[Candidate]) -> Advice:
    if not tried:
        return replace(advice, reason=AdviceReason.TOO_LARGE)
    assert advice.hidden is not None
    steps, surest = advice.steps, max(candidate.earns.low for candidate in tried)
    best = next(
        candidate for candidate in tried if not curves.lead(surest, candidate.earns.low, steps)
    )
    most = max(candidate.earns.high for candidate in tried)
    # With types that always act and fare alike, the belief changes nothing, so any human earns
    # this.
    throughout = None if advice.outcomes_tell else curves.hidden_for(steps, steps)
    if curves.lead(surest, advice.hidden, steps) > 0:
        return replace(advice, best=best, most_tried=most)
    if throughout is not None and curves.lead(most, throughout, steps) <= 0:
        return replace(
            advice,
            reason=AdviceReason.HUMAN_GAINS_NOTHING,
            hidden=throughout,
            best=best,
            most_tried=most,
        )
    return replace(advice, reason=AdviceReason.GAIN_UNSURE, best=best, most_tried=most)


def _try_baselines(
    optimal: SolvedPolicy[StateGraph], curves: Curves, eq_4: Mapping[int, Candidate]
) -> dict[int, list[Candidate]]:
    """By length, Eq. 4's candidate and then the baselines', until one is sure to reach the
    ceiling.
    """
    tried = {steps: [candidate] for steps, candidate in eq_4.items()}
    for bonus, weight in _baselines(optimal):
        lengths = [
            steps for steps, so_far in tried.items() if curves.cost(so_far[-1].earns.low, steps)
        ]
        if not lengths:
            break
        try:
            ranges = reward_ranges(solve_graph(optimal.graph, True, weight, bonus), lengths) or {}
        except limits.TooLarge:
            continue
        for steps, earns in ranges.items():
            tried[steps].append(Candidate(earns, bonus, weight))
    return tried


def _baselines(optimal: SolvedPolicy[StateGraph]) -> list[tuple[Bonus, float]]:
    """Bonuses and weights that do not depend on any order.

    A tower's distance does, as it counts places in a list.
    """
    game, (loss, gain) = optimal.game, optimal.graph.reward_range
    sizes = {Bonus.TELLING: 1.0, Bonus.LEGIBILITY: 1.0}
    if len(game.types) == 2 and not isinstance(game, TowerGame):
        sizes[Bonus.DISTANCE] = (
            max(abs(distance) for row in game.distances for distance in row) or 1.0
        )
    multiples = (
        _WEIGHTS
        if isinstance(optimal.graph, DeterministicGraph)
        else _WEIGHTS[:_MOST_WEIGHTS_OFF_PLAIN_GAMES]
    )
    baselines = [
        (bonus, float(f"{multiple * (gain - loss) / size:.2g}"))
        for multiple in multiples
        for bonus, size in sizes.items()
    ]
    moves = (
        optimal.graph.situations * len(game.human_actions) * sum(map(len, optimal.graph.actions))
    )
    return baselines[: math.ceil(_MOST_MOVES_FOR_BASELINES / moves)]


def _has_choice(game: Game) -> bool:
    legal = (
        [[each.actions for each in game.robot_types]]
        if game.is_plain
        else (turn.robot for turn in _turns(game))
    )
    return any(
        len(own) > 1 and chance
        for by_type in legal
        for own, chance in zip(by_type, game.prior, strict=True)
    )


def _outcomes_tell(game: Game) -> bool:
    if not isinstance(game, ChanceGame):
        return False
    for turn in _turns(game):
        for (_, robot), branches in turn.branches.items():
            able = [
                place for place, own in enumerate(turn.robot) if robot in own and game.prior[place]
            ]
            if any(
                branch.chances[place] != branch.chances[able[0]]
                for branch in branches
                for place in able
            ):
                return True
    return False


def _turns(game: Game) -> Iterator[Turn]:
    return filter(None, map(game.turns.at, range(len(game.turns.states))))
