"""Power by simulation: whole studies of a protocol's own schedule, each put to the test that its
report makes.
"""

import functools
import itertools
import math
import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from opaque_ros.errors import InputError
from opaque_ros.people.game_view import GameView
from opaque_ros.people.population import Population
from opaque_ros.study.analysis.data.reward_scale import reward_scale
from opaque_ros.study.analysis.stats.anova import FloatArray, NotEstimable, anova
from opaque_ros.study.design.agenda import agenda
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.schedule import count_groups, group_of, seats_to_balance
from opaque_ros.study.design.steps import Play
from opaque_ros.study.piloting.game_sampler import Pairing

MOST_GAMES = 50_000_000
_POINTS = 10
_FEWEST_IN_A_GROUP = 2


@dataclass(frozen=True)
class PowerCurve:
    """How often each effect on reward is found, in `studies` simulated ones.

    Attributes:
        sizes: the numbers of complete participants.
        power: by effect, at each size.
        means: by factor, the mean reward in points at each level.
    """

    studies: int
    sizes: tuple[int, ...]
    power: Mapping[str, tuple[float, ...]]
    means: Mapping[str, Mapping[str, float]]

    def needed(self, effect: str, power: float) -> int | None:
        """The least of `sizes` from which the curve stays at this power or above."""
        enough = itertools.takewhile(
            lambda pair: pair[1] >= power,
            zip(self.sizes[::-1], self.power[effect][::-1], strict=True),
        )
        return min((size for size, _ in enough), default=None)


class Studies:
    """Simulates one protocol, with up to `participants` in a study.

    If `scaled`, the measure is the reward from 0, the lowest that each game allows, to 1, the
    highest.

    Raises:
        InputError: for a protocol with no games or no factor, or too few participants for its
        groups.
    """

    def __init__(
        self, plan: Plan, population: Population, participants: int, *, scaled: bool = False
    ) -> None:
        design = plan.design
        if not plan.tables:
            raise InputError(
                "this protocol has no games, and a model of moves cannot speak for ratings"
            )
        if not design.factors:
            raise InputError("this protocol varies no factor, so there is no effect to find")
        self._plan, self._individuals = plan, population.individuals or (population.people,)
        self._sizes = _sizes(participants, count_groups(design), seats_to_balance(design))
        self._between = {
            name: [group_of(design, seat)[name] for seat in range(participants)]
            for name in design.between
        }
        self._shape = participants, *(len(design.factors[name].levels) for name in design.within)
        self._views = {
            table: GameView(table.game) for own in plan.tables.values() for table in own.values()
        }
        self._pairings = functools.cache(self._pairings_of)

        seats = [
            [step for step in agenda(plan, seat) if isinstance(step, Play) and step.number]
            for seat in range(participants)
        ]
        self._plays = [play for own in seats for play in own]
        self._conditions = {_condition(play): play for play in self._plays}
        numbers = {condition: number for number, condition in enumerate(self._conditions)}
        self._schedule = [[numbers[_condition(play)] for play in own] for own in seats]
        self._cells = np.array(
            [self._cell(seat, play) for seat, own in enumerate(seats) for play in own]
        )
        self._counts = np.bincount(self._cells, minlength=math.prod(self._shape))
        if not self._counts.all():
            raise InputError(
                "not every participant meets every condition of this design, so it has no test"
            )
        scales = {
            variant: reward_scale(plan.game(variant)) if scaled else (0.0, 1.0)
            for variant in plan.tables
        }
        self._lowest, self._span = np.array([scales[play.variant] for play in self._plays]).T

    @property
    def games(self) -> int:
        """In one study."""
        return len(self._plays)

    def power(self, seeds: Iterable[object], alpha: float) -> PowerCurve:
        """One study for each seed. A smaller study is the first participants of a larger one."""
        found: dict[str, Counter[int]] = {}
        totals, studies = np.zeros(self.games), 0
        for seed in seeds:
            rewards = self._rewards(random.Random(str(seed)))
            totals, studies = totals + rewards, studies + 1
            sums = np.bincount(self._cells, (rewards - self._lowest) / self._span)
            cells = (sums / self._counts).reshape(self._shape)
            for size in self._sizes:
                for effect, p in self._tested(cells[:size]).items():
                    found.setdefault(effect, Counter())[size] += p is not None and p < alpha
        power = {
            effect: tuple(counts[size] / studies for size in self._sizes)
            for effect, counts in found.items()
        }
        return PowerCurve(studies, self._sizes, power, self._means(totals / studies))

    def _rewards(self, dice: random.Random) -> FloatArray:
        rewards = []
        for conditions in self._schedule:
            pairings = self._pairings(dice.randrange(len(self._individuals)))
            rewards += [pairings[condition].reward(dice) for condition in conditions]
        return np.array(rewards)

    def _pairings_of(self, individual: int) -> list[Pairing]:
        begun = map(self._plan.begin, self._conditions.values())
        return [
            Pairing(game, self._views[game.table], self._individuals[individual]) for game in begun
        ]

    def _tested(self, cells: FloatArray) -> dict[str, float | None]:
        between = {name: levels[: len(cells)] for name, levels in self._between.items()}
        try:
            return {
                name: effect.p_corrected
                for name, effect in anova(cells, self._plan.design.within, between).items()
            }
        except NotEstimable:
            return {}

    def _cell(self, seat: int, play: Play) -> int:
        design, levels = self._plan.design, dict(play.levels)
        places = (design.factors[name].levels.index(levels[name]) for name in design.within)
        return int(np.ravel_multi_index((seat, *places), self._shape))

    def _means(self, rewards: Sequence[float] | FloatArray) -> dict[str, dict[str, float]]:
        by_level: dict[str, dict[str, list[float]]] = {
            name: {level: [] for level in factor.levels}
            for name, factor in self._plan.design.factors.items()
        }
        for play, reward in zip(self._plays, rewards, strict=True):
            for name, level in play.levels:
                if name in by_level:
                    by_level[name][level].append(reward)
        return {
            name: {level: float(np.mean(own)) for level, own in met.items()}
            for name, met in by_level.items()
        }


def _condition(play: Play) -> tuple[object, ...]:
    """All that a game's moves depend on."""
    return play.variant, play.algorithm, play.robot_type, play.script, bool(play.luck)


def _sizes(most: int, groups: int, balancing: int) -> tuple[int, ...]:
    """Evenly spaced up to `most`, in whole schedules where that leaves a curve, and otherwise in
    whole groups.
    """
    fewest = _FEWEST_IN_A_GROUP * groups
    if most < fewest:
        raise InputError(
            f"this design has no test with fewer than {fewest} participants, and {most} are "
            "asked for"
        )
    unit = balancing if most >= balancing * _POINTS / 2 else groups
    stride = unit * math.ceil(most / _POINTS / unit)
    return (*(size for size in range(stride, most, stride) if size >= fewest), most)
