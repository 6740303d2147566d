"""Must the types leave the human with one distribution of final beliefs?

Can they? Decided over fractions.

A policy picks one effect for each step and node, which all the types that get there share.
"""

import functools
import itertools
import operator
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction

from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Indices
from opaque_ros.solver.stochastic.occupancy import (
    Effect,
    Place,
    Prospect,
    Prospects,
    Spread,
    basis,
    by_node,
    is_together,
    less,
    mean,
    widest,
)

_RANDOM_POLICIES = 3
CLEARLY_APART = 1e-9
"""Two means of a number from 0 to 1, if they differ by more than this, differ by more than
rounding.
"""


class Distributions:
    """The distributions of final beliefs that a set of policies allows.

    Both questions raise `TooLarge` past a limit.

    Args:
        effects: those open with so many moves left at a node. If asked for pooled ones, it may
        leave out those in
            which the types take different actions.
        belief_number: each node's.
        scores: any number from 0 to 1 for each belief. Distributions that are alike have the same
        mean score.
        types: how many there are.
        is_bayesian: whether the human is, and so never forgets what has once told two types apart.
        spend: told of each trial.
    """

    def __init__(
        self,
        effects: Callable[[int, int, bool], list[Effect]],
        belief_number: Indices,
        scores: Sequence[float],
        types: int,
        is_bayesian: bool,
        spend: Callable[[int], None],
    ) -> None:
        self._effects_at = functools.cache(effects)
        self._belief_number, self._types, self._is_bayesian, self._spend = (
            belief_number,
            range(types),
            is_bayesian,
            spend,
        )
        self._scores = scores
        self._trials = self._all_trials = 0

    def always_alike(self, steps: int, start: int) -> bool:
        """Whether every policy gives every type the same distribution."""
        self._trials = 0
        if not self._can_part(steps, start):
            return True
        if self._is_bayesian:
            return False
        endings = self._endings(steps, start)
        # Where any policy tells the types apart, nearly every one does, and trying a few is far
        # quicker than proof.
        tried = (
            self._play_at_random(steps, start, endings, seed) for seed in range(_RANDOM_POLICIES)
        )
        return all(map(self._is_alike, tried)) and all(
            map(self._is_alike, self._spanning(steps, start, endings))
        )

    def ever_alike(self, steps: int, start: int) -> bool:
        """Whether some policy gives every type the same distribution."""
        self._trials = 0
        if self._can_stay_together(steps, start):
            return True
        return not self._is_bayesian and self._search(steps, start, self._endings(steps, start))

    def _count(self, trials: int) -> None:
        self._spend(trials)
        self._trials += trials
        self._all_trials += trials
        limits.CHANCE_SEARCH.check(self._trials)
        limits.CHANCE_SEARCHES.check(self._all_trials)

    def _effects(self, left: int, node: int, pooled: bool = False) -> list[Effect]:
        self._count(1)
        return self._effects_at(left, node, pooled)

    def _can_part(self, steps: int, start: int) -> bool:
        layer = {start}
        for left in range(steps, 0, -1):
            effects = [effect for node in layer for effect in self._effects(left, node)]
            if not all(map(is_together, effects)):
                return True
            layer = {node for effect in effects for node, _ in effect[0]}
        return False

    def _can_stay_together(self, steps: int, start: int) -> bool:
        layers: list[dict[int, list[set[int]]]] = []
        nodes = {start}
        for left in range(steps, 0, -1):
            together = {
                node: filter(is_together, self._effects(left, node, self._is_bayesian))
                for node in nodes
            }
            layers.append(
                {node: [set(dict(effect[0])) for effect in own] for node, own in together.items()}
            )
            nodes = {
                arrival for own in layers[-1].values() for arrivals in own for arrival in arrivals
            }
        for layer in reversed(layers):
            nodes = {
                node for node, own in layer.items() if any(arrivals <= nodes for arrivals in own)
            }
        return start in nodes

    def _endings(self, steps: int, start: int) -> Prospects:
        layers: list[dict[Place, list[dict[Place, float]]]] = []
        places = set(self._first_spread(start))
        for left in range(steps, 0, -1):
            layers.append({place: self._onward(left, place) for place in places})
            places = {
                arrival
                for choices in layers[-1].values()
                for arrivals in choices
                for arrival in arrivals
            }
        endings = [
            {place: self._certain(int(self._belief_number[place.number])) for place in places}
        ]
        for layer in reversed(layers):
            later = endings[-1]
            means = {
                place: [
                    mean((later[arrival], chance) for arrival, chance in arrivals.items())
                    for arrivals in choices
                ]
                for place, choices in layer.items()
            }
            endings.append({place: widest(own) for place, own in means.items()})
        return endings

    def _onward(self, left: int, place: Place) -> list[dict[Place, float]]:
        own = dict.fromkeys(
            effect[place.robot_type] for effect in self._effects(left, place.number)
        )
        return [
            {Place(place.robot_type, node): float(chance) for node, chance in arrivals}
            for arrivals in own
        ]

    def _certain(self, belief: int) -> Prospect:
        return Prospect(1 << belief, self._scores[belief], self._scores[belief])

    def _first_spread(self, start: int) -> Spread:
        return {Place(robot_type, start): Fraction(1) for robot_type in self._types}

    def _advance(
        self, spread: Spread, policy: Mapping[int, Effect], later: Mapping[Place, Prospect]
    ) -> Spread:
        """One move. `later` has the endings one step on, which say who is settled."""
        self._count(len(spread))
        moved: Spread = {}
        for place, mass in spread.items():
            if place.settled:
                moved[place] = moved.get(place, 0) + mass
                continue
            for node, chance in policy[place.number][place.robot_type]:
                arrival = Place(place.robot_type, node)
                if later[arrival].beliefs.bit_count() == 1:
                    arrival = Place(
                        place.robot_type, later[arrival].beliefs.bit_length() - 1, settled=True
                    )
                moved[arrival] = moved.get(arrival, 0) + mass * chance
        return {place: mass for place, mass in moved.items() if mass}

    def _is_alike(self, spread: Spread) -> bool:
        return all(
            spread.get(place._replace(robot_type=t)) == mass
            for place, mass in spread.items()
            for t in self._types
        )

    def _play_at_random(self, steps: int, start: int, endings: Prospects, seed: int) -> Spread:
        draw, spread = random.Random(seed), self._first_spread(start)
        for left in range(steps, 0, -1):
            policy = {node: draw.choice(self._effects(left, node)) for node in by_node(spread)}
            spread = self._advance(spread, policy, endings[left - 1])
        return spread

    def _spanning(self, steps: int, start: int, endings: Prospects) -> list[Spread]:
        """Final spreads, some of them differences, whose linear span is that of every policy's.

        A step is linear in the spread, and each node's effect adds its own term. So it is enough to
        follow the first effect everywhere, and beside that what each other effect would change at
        its node alone.
        """
        spreads = [self._first_spread(start)]
        for left in range(steps, 0, -1):
            at_node: dict[int, list[Spread]] = {}
            for spread in spreads:
                for node, part in by_node(spread).items():
                    at_node.setdefault(node, []).append(part)
            firsts, later = (
                {node: self._effects(left, node)[0] for node in at_node},
                endings[left - 1],
            )
            spreads = [self._advance(spread, firsts, later) for spread in spreads]
            for node, parts in at_node.items():
                for part, effect in itertools.product(basis(parts), self._effects(left, node)[1:]):
                    changed, usual = (
                        self._advance(part, {node: effect}, later),
                        self._advance(part, firsts, later),
                    )
                    spreads.append(less(changed, usual, Fraction(1)))
            spreads = list(
                {frozenset(spread.items()): spread for spread in spreads if spread}.values()
            )
        return spreads

    def _search(self, steps: int, start: int, endings: Prospects) -> bool:
        """Depth first through the policies, leaving any in which one type is bound for beliefs that
        another is not.
        """
        trail = [self._next_spreads(steps, self._first_spread(start), endings)]
        seen: set[tuple[int, frozenset[tuple[Place, Fraction]]]] = set()
        while trail:
            left, spread = steps - len(trail), next(trail[-1], None)
            if spread is None:
                trail.pop()
            elif not by_node(spread):
                if self._is_alike(spread):
                    return True
            elif (key := (left, frozenset(spread.items()))) not in seen and self._may_meet(
                spread, endings[left]
            ):
                seen.add(key)
                trail.append(self._next_spreads(left, spread, endings))
        return False

    def _next_spreads(self, left: int, spread: Spread, endings: Prospects) -> Iterator[Spread]:
        later, parts = endings[left - 1], by_node(spread)
        choices = [
            {
                frozenset(self._advance(part, {node: each}, later).items()): each
                for each in self._effects(left, node)
            }
            for node, part in parts.items()
        ]
        for effects in itertools.product(*(own.values() for own in choices)):
            yield self._advance(spread, dict(zip(parts, effects, strict=True)), later)

    def _may_meet(self, spread: Spread, endings: Mapping[Place, Prospect]) -> bool:
        """Whether each type can reach a belief, and a mean score, that all can."""
        reach = {
            place: self._certain(place.number) if place.settled else endings[place]
            for place in spread
        }
        of_each = [
            mean(
                (reach[place], float(mass))
                for place, mass in spread.items()
                if place.robot_type == robot_type
            )
            for robot_type in self._types
        ]
        shared = functools.reduce(operator.and_, (each.beliefs for each in of_each))
        overlap = min(each.high for each in of_each) - max(each.low for each in of_each)
        return overlap > -CLEARLY_APART and all(each.beliefs & shared for each in reach.values())
