"""Power by simulation: runs a protocol's schedule many times, and applies the report's tests.

Each simulated study takes another resample of the fit as its truth, so the power is averaged over
what the pilot leaves unknown.
"""

import functools
import itertools
import math
import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from opaque_ros.errors import InputError, TooLarge
from opaque_ros.people.model import Experience, People, match_moves_to_game, recentred
from opaque_ros.people.population import Population
from opaque_ros.study.analysis.data.games import reward_scale
from opaque_ros.study.analysis.stats.anova import NotEstimable, anova
from opaque_ros.study.analysis.stats.descriptives import FloatArray
from opaque_ros.study.analysis.stats.hypotheses import HypothesisTest, hypothesis_test
from opaque_ros.study.analysis.stats.post_hoc import holm
from opaque_ros.study.design.agenda import agenda
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.schedule import count_groups, group_of, seats_to_balance
from opaque_ros.study.design.steps import Play
from opaque_ros.study.piloting.game_sampler import GameSampler, Person
from opaque_ros.study.piloting.sample_size import PlannedTest, SampleSize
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
        needed: The sample to plan for, or None if the pilot gives none.
        sample_size: For a test of one difference, its effect and the range of samples for that.
    """

    power: tuple[float, ...]
    needed: int | None
    sample_size: SampleSize | None = None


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
        self._plan, self._population, self._measure = plan, population, measure
        self._sizes = _sample_sizes(participants, count_groups(design), seats_to_balance(design))
        self._plays = [_scored_plays(plan, seat) for seat in range(participants)]
        self._groups = [group_of(design, seat) for seat in range(participants)]
        self._hypotheses = {
            name: self._cells(hypothesis.compare, hypothesis)
            for name, hypothesis in design.hypotheses.items()
            if hypothesis.measure in (POINTS, SCALED)
        }
        if not (design.factors or self._hypotheses):
            raise InputError("this protocol varies no factor, so there is no effect to find")
        self._all_cells = self._cells({name: design.levels(name) for name in design.factors})
        if len(self._all_cells.seats) < participants:
            raise InputError(
                "not every participant meets every condition of this design, so it has no test"
            )
        self._difference = functools.cache(self._difference_cells)

        plays = list(itertools.chain(*self._plays))
        samplers = {_condition(play): play for play in plays}
        self._samplers = {key: GameSampler(plan.begin(play)) for key, play in samplers.items()}
        self._schedule = [
            [(play.task, self._samplers[_condition(play)]) for play in of_seat]
            for of_seat in self._plays
        ]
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
        hypotheses: dict[str, _Tally] = defaultdict(_Tally)
        effects: dict[str, _Tally] = defaultdict(_Tally)
        reward_totals, studies = np.zeros(len(self._span)), 0
        for seed, truth in zip(seeds, truths, strict=False):
            rewards = self._draw_rewards(truth, random.Random(str(seed)))
            reward_totals += rewards
            studies += 1
            values = {POINTS: rewards, SCALED: (rewards - self._lowest) / self._span}
            self._test_hypotheses(values, alpha, hypotheses)
            self._test_effects(values[self._measure], alpha, effects)

        def curve(tally: _Tally, cells: _Cells | None, level: float) -> PowerCurve:
            power = tuple(tally.successes[size] / studies for size in self._sizes)
            sample_size = self._sample_size(cells, tally.largest, level, target) if cells else None
            needed = sample_size.needed if sample_size else self._first_enough(power, target)
            if self._population.too_few_for_intervals:
                return PowerCurve(power, needed=None)
            return PowerCurve(power, needed, sample_size)

        # Holm's correction is at its strictest where the other hypotheses fail.
        strictest = alpha / max(len(self._plan.design.hypotheses), 1)
        return PowerAnalysis(
            studies,
            self._sizes,
            {
                name: curve(hypotheses[name], cells, strictest)
                for name, cells in self._hypotheses.items()
            },
            {name: curve(effects[name], self._difference(name), alpha) for name in effects},
            self._level_means(reward_totals / studies),
        )

    def _draw_rewards(self, truth: People, rng: random.Random) -> FloatArray:
        """Return the reward of every game in one study."""
        individuals = recentred(self._population.individuals, truth) or (truth,)
        persons = [self._in_each_task(individual) for individual in individuals]
        rewards = []
        for games in self._schedule:
            in_task = rng.choice(persons)
            experience: dict[str, Experience] = {}
            for task, sampler in games:
                reward, experience[task] = sampler.play(in_task[task], experience.get(task), rng)
                rewards.append(reward)
        return np.array(rewards)

    def _in_each_task(self, people: People) -> dict[str, Person]:
        persons = {}
        for task in self._plan.design.types:
            matched = match_moves_to_game(people, self._plan.game_of_task(task))
            persons[task] = Person(matched, self._by_memory_key.get(matched.memory_key))
            if len(self._by_memory_key) < _MAX_SHARED_MEMORIES:
                self._by_memory_key.setdefault(matched.memory_key, persons[task])
        return persons

    def _test_hypotheses(
        self, values: Mapping[str, FloatArray], alpha: float, tallies: Mapping[str, "_Tally"]
    ) -> None:
        means = {
            name: cells.means(values[cells.measure]) for name, cells in self._hypotheses.items()
        }
        family = self._plan.design.hypotheses
        for size in self._sizes:
            tests = {
                name: cells.test(means[name], size) for name, cells in self._hypotheses.items()
            }
            corrected = holm([tests[name].p if name in tests else None for name in family])
            for name, p in zip(family, corrected, strict=True):
                if p is not None and p < alpha:
                    tallies[name].successes[size] += 1
        for name, test in tests.items():
            tallies[name].largest.append(test)

    def _test_effects(
        self, values: FloatArray, alpha: float, tallies: Mapping[str, "_Tally"]
    ) -> None:
        means = self._all_cells.means(values)
        for size in self._sizes if self._plan.design.factors else ():
            try:
                effects = anova(
                    means[:size], self._plan.design.within, self._all_cells.groups(size)
                )
            except NotEstimable:
                continue
            for name, effect in effects.items():
                p = effect.p_corrected
                tallies[name].successes[size] += p is not None and p < alpha
        for name, tally in tallies.items():
            if cells := self._difference(name):
                tally.largest.append(cells.test(cells.means(values), self._sizes[-1]))

    def _difference_cells(self, effect: str) -> "_Cells | None":
        """An effect of two-level factors is one difference, and is sized like a hypothesis."""
        factors = self._plan.design.factors
        levels = {name: factors[name].levels for name in effect.split(":") if name in factors}
        if set(map(len, levels.values())) != {2}:
            return None
        return self._cells(levels, Hypothesis(self._measure, Expectation.DIFFERENT, levels))

    def _sample_size(
        self, cells: "_Cells", tests: Sequence[HypothesisTest], alpha: float, target: float
    ) -> SampleSize | None:
        """Size a t test from its results in the largest simulated studies.

        Their estimates vary by sampling error, which each test reports, and by the fit's own
        uncertainty, which is therefore the rest. This is a random-effects meta-analysis.
        """
        hypothesis = cells.hypothesis
        errors = [_standard_error(test) for test in tests]
        if hypothesis is None or hypothesis.is_omnibus or not any(errors):
            return None
        estimates = np.array([test.estimate or 0.0 for test in tests])
        sampling_variance = float(np.mean(np.square(errors)))
        total_variance = sampling_variance
        if self._population.resamples and len(tests) > 1:
            total_variance = max(float(estimates.var(ddof=1)), sampling_variance)
        # The simulation's own error counts as uncertainty too.
        sd = math.sqrt(total_variance - sampling_variance + total_variance / len(tests))
        planned = PlannedTest.of(hypothesis, self._plan.design, alpha, sd=1.0)
        planned = replace(planned, spread=math.sqrt(sampling_variance * tests[0].n))
        return SampleSize.of(planned, float(estimates.mean()), sd, target, self._sizes)

    def _first_enough(self, power: Sequence[float], target: float) -> int | None:
        """Return the smallest size from which a curve stays at or above `target`, if any."""
        enough = (size for index, size in enumerate(self._sizes) if min(power[index:]) >= target)
        return next(enough, None)

    def _cells(
        self, levels: Mapping[str, Sequence[str]], hypothesis: Hypothesis | None = None
    ) -> "_Cells":
        return _Cells(self._plays, self._groups, levels, hypothesis)

    def _level_means(self, mean_rewards: FloatArray) -> dict[str, dict[str, float]]:
        rewards_at = defaultdict(list)
        for play, reward in zip(itertools.chain(*self._plays), mean_rewards, strict=True):
            for name, level in play.levels:
                rewards_at[name, level].append(reward)
        return {
            name: {level: float(np.mean(rewards_at[name, level])) for level in factor.levels}
            for name, factor in self._plan.design.factors.items()
        }


class _Tally:
    """A test's `successes` at each size, and its results at the `largest`."""

    def __init__(self) -> None:
        self.successes: Counter[int] = Counter()
        self.largest: list[HypothesisTest] = []


class _Cells:
    """Averages a study's games by participant and within level, as one test takes them.

    Args:
        plays, groups: Each seat's games, and its level of each between factor.
        levels: Those that are compared, by factor.
        hypothesis: If given, only the games that it includes count.

    Attributes:
        seats: Those that have a game in every cell.
    """

    def __init__(
        self,
        plays: Sequence[Sequence[Play]],
        groups: Sequence[Mapping[str, str]],
        levels: Mapping[str, Sequence[str]],
        hypothesis: Hypothesis | None,
    ) -> None:
        self.hypothesis = hypothesis
        self.measure = hypothesis.measure if hypothesis else ""
        within = [name for name in levels if name not in groups[0]]
        self._shape = (len(plays), *(len(levels[name]) for name in within))
        conditions = [
            (seat, dict(play.levels)) for seat, games in enumerate(plays) for play in games
        ]
        self._games, cells = [], []
        for game, (seat, condition) in enumerate(conditions):
            if hypothesis is None or hypothesis.includes(condition):
                self._games.append(game)
                cells.append([seat, *(levels[name].index(condition[name]) for name in within)])
        indices = np.array(cells, np.intp).reshape(-1, len(self._shape)).T
        self._cells = np.ravel_multi_index(tuple(indices), self._shape)
        self._counts = self._sums(np.ones(len(conditions)))
        self.seats = np.flatnonzero(self._counts.reshape(len(plays), -1).all(axis=1))
        self._between = {
            name: [groups[seat][name] for seat in self.seats.tolist()]
            for name in levels
            if name not in within
        }

    def means(self, values: FloatArray) -> FloatArray:
        """Return the mean of a value for each game, as [one of `seats`, level of each factor]."""
        return np.asarray(self._sums(values)[self.seats] / self._counts[self.seats])

    def groups(self, count: int) -> dict[str, list[str]]:
        """Return the between levels of the first so many `seats`."""
        return {name: levels[:count] for name, levels in self._between.items()}

    def test(self, means: FloatArray, size: int) -> HypothesisTest:
        """Test the hypothesis on the study's first `size` participants."""
        assert self.hypothesis
        count = int(np.searchsorted(self.seats, size))
        return hypothesis_test(self.hypothesis, means[:count], self.groups(count))

    def _sums(self, values: FloatArray) -> FloatArray:
        sums = np.bincount(self._cells, values[self._games], math.prod(self._shape))
        return np.asarray(sums.reshape(self._shape), np.float64)


def _standard_error(test: HypothesisTest) -> float:
    """Recover it from a t test's interval. It is 0 where there was no variance."""
    if test.interval is None or not isinstance(test.df, int):
        return 0.0
    low, high = test.interval
    return float((high - low) / 2 / special.stdtrit(test.df, (1 + test.confidence) / 2))


def _scored_plays(plan: Plan, seat: int) -> list[Play]:
    """Return a participant's games, without the practice games."""
    return [step for step in agenda(plan, seat) if isinstance(step, Play) and not step.is_practice]


def _condition(play: Play) -> tuple[object, ...]:
    """Return everything that a game's moves depend on."""
    return play.variant, play.algorithm, play.robot_type, play.script, bool(play.robot_seed)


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
