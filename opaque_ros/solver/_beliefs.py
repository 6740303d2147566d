"""The four human models, in exact arithmetic, so that rounding never makes two beliefs look alike or apart."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from opaque_ros.games import Game, HumanModel, exact

Odds: TypeAlias = tuple[int, ...]
"""A belief as whole numbers in lowest terms, one for each type: (4, 1) is 0.8 and 0.2."""


class Mind(NamedTuple):
    """All that a human carries from step to step. Only one of bounded memory keeps the prior."""

    odds: Odds
    prior: Odds = ()

    @property
    def belief(self) -> tuple[float, ...]:
        total = sum(self.odds)
        return tuple(weight / total for weight in self.odds)


def as_odds(chances: Iterable[float]) -> Odds:
    fractions = [exact(chance) for chance in chances]
    unit = math.lcm(*(fraction.denominator for fraction in fractions))
    return _lowest_terms([int(fraction * unit) for fraction in fractions])


def weighed(mind: Mind, likelihood: Sequence[int]) -> Mind:
    """Eq. 2. What no type still believed in could have done teaches nothing."""
    odds = [weight * chance for weight, chance in zip(mind.odds, likelihood, strict=True)]
    return Mind(_lowest_terms(odds)) if any(odds) else mind


class Observer:
    """What a game's human makes of each robot action.

    The Bayesian human learns only by comparing the action with the policy, so here that belief stays as it is.
    """

    def __init__(self, game: Game) -> None:
        self._game = game
        self._able = [[p for p in game.ranking if a in game.robot_types[p].actions] for a in game.robot_actions]
        self._likelihoods: list[tuple[Odds, ...]] = []
        self.contexts = np.zeros(len(game.rules.states), np.intp)
        """A number for each state. The human learns alike in states that share one."""
        updates: dict[HumanModel, Callable[[Mind, int], list[Mind]]] = {
            HumanModel.INCREMENTAL: self._incremental,
            HumanModel.BOUNDED_MEMORY: self._bounded_memory,
            HumanModel.BAYESIAN: lambda mind, _: [mind] * len(self._able),
            HumanModel.LIKELIHOOD: lambda mind, context: [weighed(mind, row) for row in self._likelihoods[context]],
        }
        self.after = updates[game.human.model]
        """The mind after each of the game's robot actions, given the mind before and the state's context."""
        if game.human.model is HumanModel.LIKELIHOOD:
            self._tabulate_likelihoods()
        elif game.human.rate is not None:
            self._measure_rate(game.human.rate)

    def mind(self, prior: Iterable[float]) -> Mind:
        """The mind of a human who has seen nothing yet."""
        odds = as_odds(prior)
        return Mind(odds, odds if self._game.human.model is HumanModel.BOUNDED_MEMORY else ())

    def _incremental(self, mind: Mind, context: int) -> list[Mind]:
        if sum(map(bool, mind.odds)) == 1:
            return [mind] * len(self._able)
        suspects = [next((place for place in able if mind.odds[place]), None) for able in self._able]
        minds = {place: mind if place is None else Mind(self._shifted(mind.odds, place)) for place in set(suspects)}
        return [minds[place] for place in suspects]

    def _bounded_memory(self, mind: Mind, context: int) -> list[Mind]:
        return [Mind(self._shifted(mind.prior, able[0]), mind.prior) for able in self._able]

    def _shifted(self, odds: Odds, suspect: int) -> Odds:
        """Move `rate` of belief to the least capable type that could have acted so.

        Taking it from the others in turn, not in proportion, keeps the reachable beliefs finite in any length of game.
        """
        whole = math.lcm(sum(odds), self._unit)
        stretch, scale = whole // sum(odds), whole // self._unit
        weights = [weight * stretch for weight in odds]
        floor, ceiling = self._bounds[suspect]
        wanted = min(max(weights[suspect] + self._rate * scale, floor * scale), ceiling * scale) - weights[suspect]
        for donor in self._donors[suspect]:
            if weights[donor]:
                given = min(wanted, max(weights[donor] - self._bounds[donor][0] * scale, 0))
                weights[donor] -= given
                weights[suspect] += given
                wanted -= given
        return _lowest_terms(weights)

    def _measure_rate(self, rate: float) -> None:
        """Express the rate and each type's limits in whole multiples of one unit."""
        human, ranking = self._game.human, self._game.ranking
        low, high = map(exact, human.limits if human.model is HumanModel.INCREMENTAL else (0, 1))
        others = max(len(ranking) - 1, 1)
        self._unit = math.lcm(exact(rate).denominator, low.denominator, high.denominator) * others
        self._rate = int(exact(rate) * self._unit)
        limits = {place: (low, high) if rank else (1 - high, 1 - low) for rank, place in enumerate(ranking)}
        self._bounds = {p: (int(a * self._unit / others), int(b * self._unit)) for p, (a, b) in limits.items()}
        self._donors = {place: ranking[:rank] + ranking[:rank:-1] for rank, place in enumerate(ranking)}

    def _tabulate_likelihoods(self) -> None:
        game = self._game
        varies = type(game).likelihood is not Game.likelihood
        contexts: dict[tuple[tuple[float, ...], ...], int] = {}
        for place, state in enumerate(game.rules.states[: game.rules.playable if varies else 1]):
            chances = game.likelihoods(state)
            if chances not in contexts:
                self._likelihoods.append(tuple(map(as_odds, chances)))
            self.contexts[place] = contexts.setdefault(chances, len(contexts))


def _lowest_terms(weights: Sequence[int]) -> Odds:
    divisor = math.gcd(*weights) or 1
    return tuple([weight // divisor for weight in weights])
