"""Must the types leave the human with one distribution of final beliefs? Can they? Decided over fractions.

A policy picks one effect for each step and node, which all the types that get there share. A *spread* says where
each type is after some moves: its chance of each node, or of each final belief once that can no longer change.
"""

import functools
import itertools
import operator
import random
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from opaque_ros.solver import _limits
from opaque_ros.solver._graph import Indices

Effect: TypeAlias = tuple[tuple[tuple[int, Fraction], ...], ...]
"""What a joint action does at a node: for each type, its next nodes and their chances."""
_RANDOM_POLICIES = 3


class _Place(NamedTuple):
    """A type at a node or, if it is `settled`, bound for the final belief with that number."""

    robot_type: int
    number: int
    settled: bool = False


_Spread: TypeAlias = dict[_Place, Fraction]
_Endings: TypeAlias = list[dict[_Place, int]]
"""By moves left, the final beliefs that a type can reach from a node, as a bit mask."""


class Distributions:
    """The distributions of final beliefs that a set of policies allows. Both questions raise `TooLarge` past a limit.

    Args:
        effects: those open with so many moves left at a node. If asked for pooled ones, it may leave out those in
            which the types take different actions.
        belief_number: each node's.
        types: how many there are.
        is_bayesian: whether the human is, and so never forgets what has once told two types apart.
        spend: told of each trial.
    """

    def __init__(
        self,
        effects: Callable[[int, int, bool], list[Effect]],
        belief_number: Indices,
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
        self._trials = self._all_trials = 0

    def always_alike(self, steps: int, start: int) -> bool:
        """Whether every policy gives every type the same distribution."""
        self._trials = 0
        if not self._can_part(steps, start):
            return True
        if self._is_bayesian:
            return False
        endings = self._endings(steps, start)
        # Where any policy tells the types apart, nearly every one does, and trying a few is far quicker than proof.
        tried = (self._play_at_random(steps, start, endings, seed) for seed in range(_RANDOM_POLICIES))
        return all(map(self._is_alike, tried)) and all(map(self._is_alike, self._spanning(steps, start, endings)))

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
        _limits.CHANCE_SEARCH.check(self._trials)
        _limits.CHANCE_SEARCHES.check(self._all_trials)

    def _effects(self, left: int, node: int, pooled: bool = False) -> list[Effect]:
        self._count(1)
        return self._effects_at(left, node, pooled)

    def _can_part(self, steps: int, start: int) -> bool:
        layer = {start}
        for left in range(steps, 0, -1):
            effects = [effect for node in layer for effect in self._effects(left, node)]
            if not all(map(_is_together, effects)):
                return True
            layer = {node for effect in effects for node, _ in effect[0]}
        return False

    def _can_stay_together(self, steps: int, start: int) -> bool:
        layers: list[dict[int, list[set[int]]]] = []
        nodes = {start}
        for left in range(steps, 0, -1):
            together = {node: filter(_is_together, self._effects(left, node, self._is_bayesian)) for node in nodes}
            layers.append({node: [set(dict(effect[0])) for effect in own] for node, own in together.items()})
            nodes = {arrival for own in layers[-1].values() for arrivals in own for arrival in arrivals}
        for layer in reversed(layers):
            nodes = {node for node, own in layer.items() if any(arrivals <= nodes for arrivals in own)}
        return start in nodes

    def _endings(self, steps: int, start: int) -> _Endings:
        layers: list[dict[_Place, set[_Place]]] = []
        places = {_Place(robot_type, start) for robot_type in self._types}
        for left in range(steps, 0, -1):
            layers.append({place: set(self._onward(left, place)) for place in places})
            places = set().union(*layers[-1].values())
        endings = [{place: 1 << int(self._belief_number[place.number]) for place in places}]
        for layer in reversed(layers):
            endings.append({place: _union(endings[-1][each] for each in onward) for place, onward in layer.items()})
        return endings

    def _onward(self, left: int, place: _Place) -> Iterator[_Place]:
        for effect in self._effects(left, place.number):
            yield from (_Place(place.robot_type, node) for node, _ in effect[place.robot_type])

    def _first_spread(self, start: int) -> _Spread:
        return {_Place(robot_type, start): Fraction(1) for robot_type in self._types}

    def _advance(self, spread: _Spread, policy: Mapping[int, Effect], later: Mapping[_Place, int]) -> _Spread:
        """One move. `later` has the endings one step on, which say who is settled."""
        self._count(len(spread))
        moved: _Spread = {}
        for place, mass in spread.items():
            if place.settled:
                moved[place] = moved.get(place, 0) + mass
                continue
            for node, chance in policy[place.number][place.robot_type]:
                arrival = _Place(place.robot_type, node)
                if later[arrival].bit_count() == 1:
                    arrival = _Place(place.robot_type, later[arrival].bit_length() - 1, settled=True)
                moved[arrival] = moved.get(arrival, 0) + mass * chance
        return {place: mass for place, mass in moved.items() if mass}

    def _is_alike(self, spread: _Spread) -> bool:
        return all(
            spread.get(place._replace(robot_type=t)) == mass for place, mass in spread.items() for t in self._types
        )

    def _play_at_random(self, steps: int, start: int, endings: _Endings, seed: int) -> _Spread:
        draw, spread = random.Random(seed), self._first_spread(start)
        for left in range(steps, 0, -1):
            policy = {node: draw.choice(self._effects(left, node)) for node in _nodes(spread)}
            spread = self._advance(spread, policy, endings[left - 1])
        return spread

    def _spanning(self, steps: int, start: int, endings: _Endings) -> list[_Spread]:
        """Final spreads, some of them differences, whose linear span is that of every policy's.

        A step is linear in the spread, and each node's effect adds its own term. So it is enough to follow the first
        effect everywhere, and beside that what each other effect would change at its node alone.
        """
        spreads = [self._first_spread(start)]
        for left in range(steps, 0, -1):
            at_node: dict[int, list[_Spread]] = {}
            for spread in spreads:
                for node, part in _by_node(spread).items():
                    at_node.setdefault(node, []).append(part)
            firsts, later = {node: self._effects(left, node)[0] for node in at_node}, endings[left - 1]
            spreads = [self._advance(spread, firsts, later) for spread in spreads]
            for node, parts in at_node.items():
                for part, effect in itertools.product(_basis(parts), self._effects(left, node)[1:]):
                    changed, usual = self._advance(part, {node: effect}, later), self._advance(part, firsts, later)
                    spreads.append(_less(changed, usual, Fraction(1)))
            spreads = list({frozenset(spread.items()): spread for spread in spreads if spread}.values())
        return spreads

    def _search(self, steps: int, start: int, endings: _Endings) -> bool:
        """Depth first through the policies, leaving any in which one type is bound for beliefs that another is not."""
        trail = [self._next_spreads(steps, self._first_spread(start), endings)]
        seen: set[tuple[int, frozenset[tuple[_Place, Fraction]]]] = set()
        while trail:
            left, spread = steps - len(trail), next(trail[-1], None)
            if spread is None:
                trail.pop()
            elif not _nodes(spread):
                if self._is_alike(spread):
                    return True
            elif (key := (left, frozenset(spread.items()))) not in seen and self._may_meet(spread, endings[left]):
                seen.add(key)
                trail.append(self._next_spreads(left, spread, endings))
        return False

    def _next_spreads(self, left: int, spread: _Spread, endings: _Endings) -> Iterator[_Spread]:
        later, parts = endings[left - 1], _by_node(spread)
        choices = [
            {frozenset(self._advance(part, {node: each}, later).items()): each for each in self._effects(left, node)}
            for node, part in parts.items()
        ]
        for effects in itertools.product(*(own.values() for own in choices)):
            yield self._advance(spread, dict(zip(parts, effects, strict=True)), later)

    def _may_meet(self, spread: _Spread, endings: Mapping[_Place, int]) -> bool:
        reach = {place: 1 << place.number if place.settled else endings[place] for place in spread}
        of_each = [_union(mask for place, mask in reach.items() if place.robot_type == t) for t in self._types]
        shared = functools.reduce(operator.and_, of_each)
        return all(mask & shared for mask in reach.values())


def _is_together(effect: Effect) -> bool:
    return all(own == effect[0] for own in effect[1:])


def _union(masks: Iterable[int]) -> int:
    return functools.reduce(operator.or_, masks, 0)


def _by_node(spread: _Spread) -> dict[int, _Spread]:
    parts: dict[int, _Spread] = {}
    for place, mass in spread.items():
        if not place.settled:
            parts.setdefault(place.number, {})[place] = mass
    return parts


def _nodes(spread: _Spread) -> list[int]:
    return list(_by_node(spread))


def _less(spread: _Spread, other: _Spread, times: Fraction) -> _Spread:
    difference = {place: spread.get(place, 0) - times * other.get(place, 0) for place in spread | other}
    return {place: mass for place, mass in difference.items() if mass}


def _basis(spreads: Iterable[_Spread]) -> list[_Spread]:
    """By Gaussian elimination. At one node there are never more than there are types."""
    basis: list[_Spread] = []
    for spread in spreads:
        for known in basis:
            pivot = next(iter(known))
            spread = _less(spread, known, spread.get(pivot, 0) / known[pivot])
        if spread:
            basis.append(spread)
    return basis
