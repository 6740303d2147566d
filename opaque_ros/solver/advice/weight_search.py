"""Finding the weights at which the transparent baseline changes its policy.

Under one policy, Eq. 4's value is a line in the weight: the reward, plus the weight times the
bonus. The baseline's value is the upper edge of these lines. So between two weights with different
lines, the next to try is where those cross: there either a new policy is better than both, or one
gives way to the other. Eq. 4 is blind to play that the human has ruled out, so where the lines
agree and the real results do not, the gap is halved.
"""

import decimal
import heapq
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from opaque_ros.games import Bonus
from opaque_ros.solver import limits
from opaque_ros.solver.advice.recommendation import Advice
from opaque_ros.solver.advice.trade_off import BITS_ROUNDING, Performance, TradeOff
from opaque_ros.solver.core.arrays import Floats, sorted_unique
from opaque_ros.solver.core.graph import StateGraph
from opaque_ros.solver.core.policy import Plays, SolvedPolicy
from opaque_ros.solver.core.ties import lead
from opaque_ros.solver.methods import solve_graph
from opaque_ros.solver.verdicts import ANSWERS, OptimalPolicies, entropy, round_bits, round_reward

_DIGITS = decimal.Context(prec=7)
"""Weights are tried to this precision, so that one which is printed gives the same policy when it
is typed.
"""
_REACH = 6
"""Weights run this many powers of ten either side of that at which a bonus is as large as a
reward.
"""
_SLOPE_ROUNDING = 1e-9


class Budget(NamedTuple):
    """When to stop trying weights: after so many steps of solving, or so much `Policy.effort`, in
    all.

    Where only the best transparent policy is wanted, it is enough that one has reached the ceiling.
    """

    steps: int
    effort: int
    stops_at_ceiling: bool = False


QUICK = Budget(steps=1_500, effort=60_000_000)
BEST_ALONE = QUICK._replace(stops_at_ceiling=True)
THOROUGH = Budget(steps=15_000, effort=5_000_000_000)


class _Trial(NamedTuple):
    """The baseline at one weight. Its `results`, `values` and `slopes` are by length."""

    weight: float
    results: list[Performance]
    values: list[float]
    slopes: list[float]


def trade_offs(
    optimal: SolvedPolicy[StateGraph],
    plays: Plays,
    verdicts: Sequence[OptimalPolicies | None],
    advice: Sequence[Advice],
    budget: Budget,
    baseline: SolvedPolicy[StateGraph] | None = None,
) -> list[TradeOff]:
    """The trade-off at the length of each `advice`, from the Eq. 4 policy with its `plays` and
    `verdicts` there.
    """
    search = _Search(optimal, plays, advice, budget)
    own = optimal.game.transparency.weight
    try:
        search.add(baseline or solve_graph(optimal.graph, True))
        is_complete = search.run()
    except limits.TooLarge:
        is_complete = False
    found = []
    for row, (verdict, recommendation) in enumerate(zip(verdicts, advice, strict=True)):
        first, *others = (search.trials[weight].results[row] for weight in sorted(search.trials))
        found.append(
            TradeOff(
                optimal=first,
                optimal_policies=verdict,
                baseline=search.trials[own].results[row] if own in search.trials else None,
                baselines=tuple(others),
                is_complete=is_complete,
                recommendation=recommendation,
                most_bits=search.most_bits,
                noise=float(optimal.tolerance.noise) * recommendation.steps,
            )
        )
    return found


class _Search:
    def __init__(
        self,
        optimal: SolvedPolicy[StateGraph],
        plays: Plays,
        advice: Sequence[Advice],
        budget: Budget,
    ) -> None:
        game, (loss, gain) = optimal.game, optimal.graph.reward_range
        self._graph, self._lengths, self._budget = (
            optimal.graph,
            [each.steps for each in advice],
            budget,
        )
        self._effort = self._last_effort = 0
        self._ceilings = [each.ceiling for each in advice]
        self.most_bits = entropy(game.prior)
        bonus = float(np.abs(game.distances).max()) if game.bonus is Bonus.DISTANCE else 1.0
        power = round(math.log10((gain - loss or 1) / (bonus or 1)))
        self._lightest, self._heaviest = float(f"1e{power - _REACH}"), float(f"1e{power + _REACH}")
        self.trials = {0.0: self._trial(optimal, plays)}

    def add(self, baseline: SolvedPolicy[StateGraph]) -> None:
        if baseline.weight not in self.trials:
            self.trials[baseline.weight] = self._trial(baseline, baseline.play(self._lengths))
        self._effort += baseline.effort
        self._last_effort = baseline.effort

    def run(self) -> bool:
        """Try weights, the most telling first, and return whether that ended before the budget
        did.
        """
        if max(self.trials) < self._heaviest and not self._try(self._heaviest):
            return False
        gaps = [gap for pair in itertools.pairwise(sorted(self.trials)) for gap in self._gap(*pair)]
        heapq.heapify(gaps)
        while gaps:
            *_, low, weight, high = heapq.heappop(gaps)
            if not self._try(weight):
                return False
            for gap in (*self._gap(low, weight), *self._gap(weight, high)):
                heapq.heappush(gaps, gap)
        return True

    def _try(self, weight: float) -> bool:
        steps = len(self.trials) * self._graph.game.steps
        if steps > self._budget.steps or self._effort + self._last_effort > self._budget.effort:
            return False
        if self._budget.stops_at_ceiling and all(
            map(self._is_at_ceiling, range(len(self._lengths)))
        ):
            return False
        self.add(solve_graph(self._graph, True, weight))
        return True

    def _is_at_ceiling(self, row: int) -> bool:
        """Whether a transparent policy is.

        An opaque one at the ceiling may still be tied at a weight not yet tried.
        """
        ceiling, results = (
            self._ceilings[row],
            (trial.results[row] for trial in self.trials.values()),
        )
        transparent = (each for each in results if each.rationally_opaque is False)
        return ceiling is not None and any(
            not lead(ceiling, each.expected_reward, 0) for each in transparent
        )

    def _gap(self, low: float, high: float) -> list[tuple[int, float, float, float, float]]:
        """Between two neighbouring weights, the one to try, if any: after its rank, and between
        those two.
        """
        least = float(_DIGITS.next_plus(_decimal(low))) if low else self._lightest
        most = float(_DIGITS.next_minus(_decimal(high)))
        one, other = self.trials[low], self.trials[high]
        ranked = [
            (rank, row)
            for row in range(len(self._lengths))
            if (rank := _difference(one, other, row))
        ]
        if least >= high or not ranked:
            return []
        rank, row = max(ranked)
        if _has_one_line(one, other, row):
            weight = _plainest_near_middle(max(low, self._lightest), high)
        else:
            intercepts = [
                trial.values[row] - trial.weight * trial.slopes[row] for trial in (one, other)
            ]
            weight = (intercepts[0] - intercepts[1]) / (other.slopes[row] - one.slopes[row])
        weight = max(min(float(_decimal(weight)), most), least)
        return [(-rank, -high / max(low, self._lightest), low, weight, high)]

    def _trial(self, policy: SolvedPolicy[StateGraph], plays: Plays) -> _Trial:
        results = []
        for reward, raw, opaque in zip(*(each[:, 0].tolist() for each in plays), strict=True):
            bits = round_bits(raw)
            apart = None if bits is None else bits >= self.most_bits - BITS_ROUNDING
            results.append(
                Performance(policy.weight, round_reward(reward), bits, ANSWERS[opaque], apart)
            )
        values = [float(policy.value(steps)[0]) for steps in self._lengths]
        return _Trial(
            policy.weight, results, values, _expected_bonus(policy, self._lengths).tolist()
        )


def _difference(one: _Trial, other: _Trial, row: int) -> int:
    """How much it matters to look between two trials: 0 if they are of one policy."""
    first, second = one.results[row], other.results[row]
    if first.tells_types_apart != second.tells_types_apart:
        return 3
    same_reward = math.isclose(
        first.expected_reward, second.expected_reward, rel_tol=_SLOPE_ROUNDING
    )
    if (
        not same_reward
        or abs((first.bits_revealed or 0) - (second.bits_revealed or 0)) > BITS_ROUNDING
    ):
        return 2
    return int(not _has_one_line(one, other, row))


def _has_one_line(one: _Trial, other: _Trial, row: int) -> bool:
    """Two lines that both touch a convex curve are the same if their slopes are."""
    return math.isclose(one.slopes[row], other.slopes[row], rel_tol=_SLOPE_ROUNDING)


def _decimal(weight: float) -> decimal.Decimal:
    return _DIGITS.create_decimal(repr(weight))


def _plainest_near_middle(low: float, high: float) -> float:
    """The geometric middle, with as few digits as keep it well inside."""
    middle, margin = math.sqrt(low * high), (high / low) ** 0.25
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, _DIGITS.prec))
    return next((each for each in rounded if low * margin <= each <= high / margin), middle)


def _expected_bonus(policy: SolvedPolicy[StateGraph], lengths: Sequence[int]) -> Floats:
    """For each length, the slope of Eq. 4's value: the bonus to expect, with types weighted by each
    step's belief.
    """
    game, rows = policy.game, len(lengths)
    distances, bonus = np.array(game.distances), np.zeros(rows)
    keys, mass = np.zeros(0, np.intp), np.zeros(0)
    for left in range(max(lengths), 0, -1):
        joining = [
            policy.starts[0] * rows + row for row, steps in enumerate(lengths) if steps == left
        ]
        keys, mass = (
            np.append(keys, np.array(joining, np.intp)),
            np.append(mass, np.ones(len(joining))),
        )
        if not len(keys):
            continue
        augmented, row = np.divmod(keys, rows)
        (human, robot), beliefs = policy.decide(left, augmented), policy.beliefs(augmented)
        reached, masses = [], []
        for place in range(len(game.types)):
            step = policy.follow(left, augmented, human, robot, place)
            masses.append((mass * beliefs[place])[step.origin] * step.chance)
            reached.append(step.augmented * rows + row[step.origin])
            if game.bonus is Bonus.DISTANCE:
                gained = distances[robot[0], robot[1]][step.origin]
            elif game.bonus is Bonus.TELLING:
                gained = np.array(game.most_telling[place])[robot[place]][step.origin]
            else:
                gained = policy.beliefs(step.augmented)[place]
            bonus += np.bincount(row[step.origin], masses[-1] * gained, rows)
        arrivals, shares = np.concatenate(reached), np.concatenate(masses)
        keys = sorted_unique(arrivals[shares > 0])
        mass = np.bincount(keys.searchsorted(arrivals[shares > 0]), shares[shares > 0]).astype(
            float
        )
    return bonus
