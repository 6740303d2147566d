"""Finds the weights at which the transparent baseline changes its policy.

Under one policy, Eq. 4's value is a line in the weight: reward + weight × bonus. The baseline's
value is the upper envelope of these lines. So between two weights with different lines, the next
weight to try is where the lines cross. There either a new policy beats both, or one gives way to
the other.

Eq. 4 ignores play that the human has ruled out. So two policies can share a line and still differ
in their real results. Between those, the search bisects.
"""

import decimal
import heapq
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from opaque_ros.errors import TooLarge
from opaque_ros.games.game import Bonus
from opaque_ros.solver.advice.recommendation import Advice
from opaque_ros.solver.advice.trade_off import BITS_TOLERANCE, Performance, TradeOff
from opaque_ros.solver.core.arrays import Actions, Floats, sorted_unique
from opaque_ros.solver.core.graph import StateGraph
from opaque_ros.solver.core.policy import AnyPolicy, Baseline, NextNodes, PlayResults, SolvedPolicy
from opaque_ros.solver.core.ties import reward_difference
from opaque_ros.solver.methods import solve_graph
from opaque_ros.solver.verdicts import (
    OptimalPolicies,
    as_optional_bool,
    entropy,
    round_bits,
    round_reward,
)

_WEIGHT_PRECISION = decimal.Context(prec=7)
"""Weights are tried to the digits that are printed, so typing one gives the same policy."""
_DECADES = 6
"""The search covers this many powers of ten either side of where a bonus equals a reward."""
_RELATIVE_TOLERANCE = 1e-9


class SearchBudget(NamedTuple):
    """When to stop trying weights.

    Attributes:
        steps: the total steps of all the games that are solved.
        effort: their total `SolvedPolicy.effort`.
        stop_at_ceiling: also stop once a transparent policy earns the ceiling.
    """

    steps: int
    effort: int
    stop_at_ceiling: bool = False


QUICK = SearchBudget(steps=1_500, effort=60_000_000)
BEST_ONLY = QUICK._replace(stop_at_ceiling=True)
THOROUGH = SearchBudget(steps=15_000, effort=5_000_000_000)


def search_weights(
    optimal: AnyPolicy,
    results: PlayResults,
    verdicts: Sequence[OptimalPolicies | None],
    advice: Sequence[Advice],
    budget: SearchBudget,
    baseline: AnyPolicy | None = None,
) -> list[TradeOff]:
    """The trade-off at the length of each `advice`.

    Args:
        optimal: the Eq. 4 policy, whose `results` and `verdicts` are for those lengths.
        baseline: the game's own baseline, if it has been solved already.
    """
    search = _WeightSearch(optimal, results, advice, budget)
    try:
        search.add(baseline or solve_graph(optimal.graph, Baseline.of(optimal.game)))
        is_complete = search.run()
    except TooLarge:
        is_complete = False

    trade_offs = []
    for row, (verdict, recommendation) in enumerate(zip(verdicts, advice, strict=True)):
        by_weight = {
            weight: lines[row].performance for weight, lines in sorted(search.lines.items())
        }
        eq4, *baselines = by_weight.values()
        trade_offs.append(
            TradeOff(
                optimal=eq4,
                optimal_policies=verdict,
                baseline=by_weight.get(optimal.game.transparency.weight),
                baselines=tuple(baselines),
                is_complete=is_complete,
                recommendation=recommendation,
                most_bits=search.most_bits,
                error=optimal.error(recommendation.steps),
                noise=float(optimal.tolerance.noise) * recommendation.steps,
            )
        )
    return trade_offs


class _Line(NamedTuple):
    """One policy in a game of one length: its real results, and Eq. 4's value as a line."""

    performance: Performance
    intercept: float
    slope: float

    def has_slope_of(self, other: "_Line") -> bool:
        """Two lines that touch the same convex curve are the same if their slopes are equal."""
        return math.isclose(self.slope, other.slope, rel_tol=_RELATIVE_TOLERANCE)


class _Interval(NamedTuple):
    """A `weight` to try, between `low` and `high`. The most important interval sorts first."""

    negated_importance: int
    negated_width: float
    low: float
    weight: float
    high: float


class _WeightSearch:
    def __init__(
        self,
        optimal: AnyPolicy,
        results: PlayResults,
        advice: Sequence[Advice],
        budget: SearchBudget,
    ) -> None:
        game = optimal.game
        self._graph = optimal.graph
        self._budget = budget
        self._lengths = [recommendation.steps for recommendation in advice]
        self._ceilings = [recommendation.ceiling for recommendation in advice]
        self._total_effort = 0
        self._last_effort = 0
        self.most_bits = entropy(game.prior)

        low, high = optimal.graph.reward_range
        largest_bonus = float(np.abs(game.distances).max()) if game.bonus is Bonus.DISTANCE else 1
        exponent = round(math.log10((high - low or 1) / (largest_bonus or 1)))
        self._min_weight = float(f"1e{exponent - _DECADES}")
        self._max_weight = float(f"1e{exponent + _DECADES}")
        self.lines = {0.0: self._lines_of(optimal, results)}
        """For each weight that has been tried, a line for each length."""

    def add(self, baseline: AnyPolicy) -> None:
        if baseline.weight not in self.lines:
            self.lines[baseline.weight] = self._lines_of(baseline, baseline.play(self._lengths))
        self._total_effort += baseline.effort
        self._last_effort = baseline.effort

    def run(self) -> bool:
        """Try weights, the most informative first. Returns False if the budget ran out."""
        if max(self.lines) < self._max_weight and not self._try(self._max_weight):
            return False
        queue: list[_Interval] = []

        def enqueue(*weights: float) -> None:
            for low, high in itertools.pairwise(weights):
                if interval := self._interval(low, high):
                    heapq.heappush(queue, interval)

        enqueue(*sorted(self.lines))
        while queue:
            interval = heapq.heappop(queue)
            if not self._try(interval.weight):
                return False
            enqueue(interval.low, interval.weight, interval.high)
        return True

    def _try(self, weight: float) -> bool:
        """Solve the baseline at a weight, if the budget allows."""
        budget, game = self._budget, self._graph.game
        if len(self.lines) * game.steps > budget.steps:
            return False
        if self._total_effort + self._last_effort > budget.effort:
            return False
        if budget.stop_at_ceiling and all(map(self._is_at_ceiling, range(len(self._lengths)))):
            return False
        self.add(solve_graph(self._graph, Baseline(game.bonus, weight)))
        return True

    def _is_at_ceiling(self, row: int) -> bool:
        """Whether a transparent policy is. An opaque one may still tie with one not yet tried."""
        ceiling = self._ceilings[row]
        policies = [lines[row].performance for lines in self.lines.values()]
        return ceiling is not None and any(
            reward_difference(ceiling, policy.expected_reward, noise=0) == 0
            for policy in policies
            if policy.rationally_opaque is False
        )

    def _interval(self, low: float, high: float) -> _Interval | None:
        """What to try between two neighbouring weights, or None if there is nothing to find."""
        least = float(_WEIGHT_PRECISION.next_plus(_rounded(low))) if low else self._min_weight
        most = float(_WEIGHT_PRECISION.next_minus(_rounded(high)))
        importances = map(_importance, self.lines[low], self.lines[high])
        importance, row = max(zip(importances, itertools.count()))
        if least >= high or importance == 0:
            return None

        positive_low = max(low, self._min_weight)
        first, second = self.lines[low][row], self.lines[high][row]
        if first.has_slope_of(second):
            weight = _simple_geometric_middle(positive_low, high)
        else:
            weight = (first.intercept - second.intercept) / (second.slope - first.slope)
        weight = max(min(float(_rounded(weight)), most), least)
        return _Interval(-importance, -high / positive_low, low, weight, high)

    def _lines_of(self, policy: AnyPolicy, results: PlayResults) -> list[_Line]:
        lines = []
        slopes = _expected_bonuses(policy, self._lengths).tolist()
        for row, (steps, slope) in enumerate(zip(self._lengths, slopes, strict=True)):
            bits = round_bits(results.bits_revealed.item(row, 0))
            performance = Performance(
                weight=policy.weight,
                expected_reward=round_reward(results.expected_reward.item(row, 0)),
                bits_revealed=bits,
                rationally_opaque=as_optional_bool(results.rationally_opaque.item(row, 0)),
                tells_types_apart=None if bits is None else bits >= self.most_bits - BITS_TOLERANCE,
            )
            intercept = policy.value(steps).item(0) - policy.weight * slope
            lines.append(_Line(performance, intercept, slope))
        return lines


def _importance(first: _Line, second: _Line) -> int:
    """How much it matters to search between two policies, from 0 if they are the same to 3."""
    one, other = first.performance, second.performance
    if one.tells_types_apart != other.tells_types_apart:
        return 3
    same_reward = math.isclose(
        one.expected_reward, other.expected_reward, rel_tol=_RELATIVE_TOLERANCE
    )
    same_bits = abs((one.bits_revealed or 0) - (other.bits_revealed or 0)) <= BITS_TOLERANCE
    if not (same_reward and same_bits):
        return 2
    return 0 if first.has_slope_of(second) else 1


def _rounded(weight: float) -> decimal.Decimal:
    return _WEIGHT_PRECISION.create_decimal(repr(weight))


def _simple_geometric_middle(low: float, high: float) -> float:
    """The geometric mean, to as few digits as keep it in the middle half of the interval."""
    middle = math.sqrt(low * high)
    margin = (high / low) ** 0.25
    for digits in range(1, _WEIGHT_PRECISION.prec):
        rounded = float(f"{middle:.{digits}g}")
        if low * margin <= rounded <= high / margin:
            return rounded
    return middle


def _expected_bonuses(policy: AnyPolicy, lengths: Sequence[int]) -> Floats:
    """For each length, the slope of Eq. 4's value in the weight.

    That is the expected total bonus, with the types weighted by each step's belief. All lengths are
    played together. A node in the game of one length has the key `node × len(lengths) + row`.
    """
    row_count = len(lengths)
    totals = np.zeros(row_count)
    if not isinstance(policy, SolvedPolicy):
        return totals  # Approximate values lie on no line. With equal slopes, the search bisects.
    keys, mass = np.zeros(0, np.intp), np.zeros(0)
    for steps_left in range(max(lengths), 0, -1):
        starting_rows = np.flatnonzero(np.equal(lengths, steps_left))
        keys = np.append(keys, policy.starts[0] * row_count + starting_rows)
        mass = np.append(mass, np.ones(len(starting_rows)))
        if not len(keys):
            continue
        nodes, rows = np.divmod(keys, row_count)
        human, robot = policy.decide(steps_left, nodes)
        keys_by_type, mass_by_type = [], []
        for index, belief in enumerate(policy.beliefs(nodes)):
            step = policy.follow(nodes, human, robot, index)
            step_mass = (mass * belief)[step.origin] * step.probability
            bonus = _bonus_of_step(policy, step, robot, index)
            totals += np.bincount(rows[step.origin], step_mass * bonus, row_count)
            keys_by_type.append((step.node * row_count + rows[step.origin])[step_mass > 0])
            mass_by_type.append(step_mass[step_mass > 0])
        next_keys = np.concatenate(keys_by_type)
        keys = sorted_unique(next_keys)
        mass = np.bincount(keys.searchsorted(next_keys), np.concatenate(mass_by_type)).astype(float)
    return totals


def _bonus_of_step(
    policy: SolvedPolicy[StateGraph], step: NextNodes, robot: Actions, type_index: int
) -> Floats:
    """The game's bonus for each outcome of one type's move, before it is weighted."""
    game = policy.game
    if game.bonus is Bonus.LEGIBILITY:
        return np.asarray(policy.beliefs(step.node)[type_index])
    if game.bonus is Bonus.DISTANCE:
        by_node = np.array(game.distances)[robot[0], robot[1]]
    else:
        by_node = np.array(game.most_telling[type_index])[robot[type_index]]
    return np.asarray(by_node[step.origin])
