"""Power by simulation: runs a protocol's schedule many times, and applies the report's tests.

Each simulated study takes another resample of the fit as its truth, so the power is averaged over
what the pilot leaves unknown.
"""

import functools
import itertools
import math
import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from opaque_ros.errors import InputError, TooLarge
from opaque_ros.people.model import Experience, People, match_moves_to_game, recentred
from opaque_ros.people.population import Population
from opaque_ros.study.analysis.data.games import reward_scale
from opaque_ros.study.analysis.stats.anova import NotEstimable, fit_model
from opaque_ros.study.analysis.stats.elementary import FloatArray
from opaque_ros.study.analysis.stats.factorial import holm
from opaque_ros.study.analysis.stats.hypotheses import HypothesisTest, hypothesis_test
from opaque_ros.study.design.agenda import agenda
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.schedule import Condition, count_groups, group_of, seats_to_balance
from opaque_ros.study.design.steps import Play
from opaque_ros.study.piloting.game_sampler import GameSampler, Person
from opaque_ros.study.piloting.sample_size import PlannedTest, SampleSize, effect_of
from opaque_ros.study.protocol.hypotheses import Expectation, Hypothesis

POINTS, SCALED = "reward", "reward_scaled"
"""The measures that a model of moves can simulate."""
_MAX_GAMES = 50_000_000
_MAX_CONTINUOUS_MOVES = 200_000
"""Few games in a box repeat, and each new move takes about a millisecond."""
_CURVE_POINTS = 10
_MIN_GROUP_SIZE = 2
_MAX_SHARED_MEMORIES = 128


@dataclass(frozen=True)
class PowerCurve:
    """How often one test succeeds, by sample size.

    Attributes:
        power: The fraction of simulated studies in which it did, at each size.
        sample_size: Its effect and the range of samples for that, if the pilot gives them.
    """

    power: tuple[float, ...]
    sample_size: SampleSize | None = None

    @property
    def needed(self) -> int | None:
        """The sample to plan for, if there is one."""
        return self.sample_size.needed if self.sample_size else None


@dataclass(frozen=True)
class PowerAnalysis:
    """The result of many simulated studies.

    Attributes:
        studies: Their number.
        sizes: The sample sizes, in participants who complete the study.
        hypotheses: A curve for each of the protocol's hypotheses about reward, by name.
        effects: One for each effect in the exploratory ANOVA.
        means: For each factor, the mean reward in points at each level.
    """

    studies: int
    sizes: tuple[int, ...]
    hypotheses: Mapping[str, PowerCurve]
    effects: Mapping[str, PowerCurve]
    means: Mapping[str, Mapping[str, float]]


class StudySimulator:
    """Simulates studies of one protocol, with participants drawn from a population's individuals.

    Args:
        participants: The largest sample size.
        measure: That of the ANOVA. Each hypothesis has its own.

    Raises:
        InputError: If the protocol has no games or nothing to test, or the design has no test with
            so few participants.
    """

    def __init__(
        self, plan: Plan, population: Population, participants: int, measure: str = POINTS
    ) -> None:
        design = plan.design
        if not plan.tables:
            raise InputError(
                "this protocol has no games, and a model of moves cannot speak for ratings; "
                "give --effect in place of --people"
            )
        self._plan, self._population = plan, population
        self._sizes = _sample_sizes(participants, count_groups(design), seats_to_balance(design))
        self._plays = [
            [step for step in agenda(plan, seat) if isinstance(step, Play) and not step.is_practice]
            for seat in range(participants)
        ]
        groups = [group_of(design, seat) for seat in range(participants)]
        self._hypotheses = {
            name: _Test(self._plays, groups, hypothesis)
            for name, hypothesis in design.hypotheses.items()
            if hypothesis.measure in (POINTS, SCALED)
        }
        if not (design.factors or self._hypotheses):
            raise InputError("this protocol varies no factor, so there is no effect to find")
        # Each effect of the ANOVA is sized like a hypothesis that its levels differ.
        self._effects = {}
        factors = (*design.within, *design.between)
        for order in range(1, len(factors) + 1):
            for term in itertools.combinations(factors, order):
                levels = {name: design.levels(name) for name in term}
                hypothesis = Hypothesis(measure, Expectation.DIFFERENT, levels)
                self._effects[":".join(term)] = _Test(self._plays, groups, hypothesis)
        self._all_cells = self._effects.get(":".join(factors))
        if self._all_cells and len(self._all_cells.seats) < participants:
            raise InputError(
                "not every participant meets every condition of this design, so it has no test"
            )

        plays = list(itertools.chain(*self._plays))
        shared = functools.cache(GameSampler)

        def sampler(play: Play) -> GameSampler:  # A random robot's own seed makes no difference.
            return shared(plan.begin(replace(play, robot_seed=play.robot_seed and "any")))

        self._schedule = [[(play.task, sampler(play)) for play in games] for games in self._plays]
        self._by_memory_key: dict[Hashable, Person] = {}
        scales = dict.fromkeys(plan.tables, (0.0, 1.0))
        if SCALED in (measure, *(hypothesis.measure for hypothesis in design.hypotheses.values())):
            scales = {variant: reward_scale(plan.game(variant)) for variant in plan.tables}
        self._lowest, self._span = np.array([scales[play.variant] for play in plays]).T

    def check_size(self, studies: int) -> None:
        """Raise `TooLarge` if so many studies would take too long."""
        tables = [self._plan.table(play) for play in itertools.chain(*self._plays)]
        continuous_moves = sum(table.game.steps for table in tables if not table.is_complete)
        for count, limit, what in (
            (len(tables), _MAX_GAMES, "games"),
            (continuous_moves, _MAX_CONTINUOUS_MOVES, "moves of continuous games"),
        ):
            if count * studies > limit:
                raise TooLarge(
                    f"that is {count * studies:,} {what} to simulate, and the limit is {limit:,}; "
                    "ask for fewer --studies or --participants"
                )

    def run(self, seeds: Iterable[object], alpha: float, target: float = 0.8) -> PowerAnalysis:
        """Simulate a study for each seed. A smaller study is a larger one's first participants."""
        truths = itertools.cycle(self._population.resamples or [self._population.people])
        successes: Counter[tuple[_Test, int]] = Counter()
        design, tests = self._plan.design, (*self._hypotheses.values(), *self._effects.values())
        at_largest: dict[_Test, list[HypothesisTest]] = {test: [] for test in tests}
        reward_totals, studies = np.zeros(len(self._span)), 0
        for seed, truth in zip(seeds, truths, strict=False):
            rewards = self._draw_rewards(truth, random.Random(str(seed)))
            reward_totals += rewards
            studies += 1
            values = {POINTS: rewards, SCALED: (rewards - self._lowest) / self._span}
            means = {test: test.means(values[test.hypothesis.measure]) for test in at_largest}
            for size in self._sizes:
                for test, p in self._p_values(means, size):
                    successes[test, size] += p is not None and p < alpha
            for test, results in at_largest.items():
                results.append(test.run(means[test], self._sizes[-1]))

        def curve(test: _Test, level: float) -> PowerCurve:
            power = tuple(successes[test, size] / studies for size in self._sizes)
            planned = PlannedTest.of(test.hypothesis, design, level, sd=1.0)
            effect = effect_of(planned, at_largest[test], bool(self._population.resamples))
            if effect is None or self._population.too_few_for_intervals:
                return PowerCurve(power)
            return PowerCurve(power, SampleSize.of(*effect, target, self._sizes))

        rewards_at = defaultdict(list)
        for play, total in zip(itertools.chain(*self._plays), reward_totals, strict=True):
            for level in play.levels:
                rewards_at[level].append(total / studies)
        level_means = {
            name: {level: float(np.mean(rewards_at[name, level])) for level in factor.levels}
            for name, factor in design.factors.items()
        }
        # Holm's correction is at its strictest where the other hypotheses fail.
        strictest = alpha / max(len(design.hypotheses), 1)
        hypotheses = {name: curve(test, strictest) for name, test in self._hypotheses.items()}
        effects = {name: curve(test, alpha) for name, test in self._effects.items()}
        return PowerAnalysis(studies, self._sizes, hypotheses, effects, level_means)

    def _p_values(
        self, means: Mapping["_Test", FloatArray], size: int
    ) -> Iterator[tuple["_Test", float | None]]:
        """Yield what the report would give each test, for the first `size` participants."""
        tests = list(self._hypotheses.values())
        not_simulated = [None] * (len(self._plan.design.hypotheses) - len(tests))
        family = [*(test.run(means[test], size).p for test in tests), *not_simulated]
        yield from zip(tests, holm(family), strict=False)
        if cells := self._all_cells:
            with suppress(NotEstimable):
                model = fit_model(means[cells][:size], cells.within, cells.groups(size))
                for name, effect in model.effects().items():
                    yield self._effects[name], effect.p_corrected

    def _draw_rewards(self, truth: People, rng: random.Random) -> FloatArray:
        """Return the reward of every game in one study."""
        individuals = recentred(self._population.individuals, truth) or (truth,)
        persons: list[dict[str, Person]] = [{} for _ in individuals]
        for in_task, individual in zip(persons, individuals, strict=True):
            for task in self._plan.design.types:
                matched = match_moves_to_game(individual, self._plan.game_of_task(task))
                in_task[task] = Person(matched, self._by_memory_key.get(matched.memory_key))
                if len(self._by_memory_key) < _MAX_SHARED_MEMORIES:
                    self._by_memory_key.setdefault(matched.memory_key, in_task[task])
        rewards = []
        for games in self._schedule:
            in_task = rng.choice(persons)
            experience: dict[str, Experience] = {}
            for task, sampler in games:
                reward, experience[task] = sampler.play(in_task[task], experience.get(task), rng)
                rewards.append(reward)
        return np.array(rewards)


class _Test:
    """Averages a study's games by participant and within level, as one hypothesis takes them.

    Args:
        plays, groups: Each seat's games, and its level of each between factor.

    Attributes:
        seats: Those that have a game in every cell.
    """

    def __init__(
        self, plays: Sequence[Sequence[Play]], groups: Sequence[Condition], hypothesis: Hypothesis
    ) -> None:
        self.hypothesis, levels = hypothesis, hypothesis.compare
        within = self.within = {name: levels[name] for name in levels if name not in groups[0]}
        self._shape = (len(plays), *map(len, within.values()))
        conditions = [(seat, dict(one.levels)) for seat, own in enumerate(plays) for one in own]
        self._games, cells = [], []
        for game, (seat, condition) in enumerate(conditions):
            if hypothesis.includes(condition):
                self._games.append(game)
                cells.append([seat, *(levels[name].index(condition[name]) for name in within)])
        indices = np.array(cells, np.intp).reshape(-1, len(self._shape)).T
        self._cells = np.ravel_multi_index(tuple(indices), self._shape)
        self._counts = self._sums(np.ones(len(conditions)))
        self.seats = np.flatnonzero(self._counts.reshape(len(plays), -1).all(axis=1))
        between, seats = (name for name in levels if name not in within), self.seats.tolist()
        self._between = {name: [groups[seat][name] for seat in seats] for name in between}

    def means(self, values: FloatArray) -> FloatArray:
        """Return the mean of a value for each game, as [one of `seats`, level of each factor]."""
        return np.asarray(self._sums(values)[self.seats] / self._counts[self.seats])

    def groups(self, count: int) -> dict[str, list[str]]:
        """Return the between levels of the first so many `seats`."""
        return {name: levels[:count] for name, levels in self._between.items()}

    def run(self, means: FloatArray, size: int) -> HypothesisTest:
        """Test the hypothesis on the study's first `size` participants."""
        count = int(np.searchsorted(self.seats, size))
        return hypothesis_test(self.hypothesis, means[:count], self.groups(count))

    def _sums(self, values: FloatArray) -> FloatArray:
        sums = np.bincount(self._cells, values[self._games], math.prod(self._shape))
        return np.asarray(sums.reshape(self._shape), np.float64)


def _sample_sizes(largest: int, groups: int, schedule_size: int) -> tuple[int, ...]:
    """Return evenly spaced sizes: in whole schedules if enough fit, else in whole groups."""
    smallest = _MIN_GROUP_SIZE * groups
    if largest < smallest:
        raise InputError(
            f"this design has no test with fewer than {smallest} participants, "
            f"and {largest} are asked for"
        )
    unit = schedule_size if largest >= schedule_size * _CURVE_POINTS / 2 else groups
    stride = unit * math.ceil(largest / _CURVE_POINTS / unit)
    smaller = [size for size in range(stride, largest, stride) if size >= smallest]
    return (*smaller, largest)
