"""Power by simulation: runs a protocol's schedule many times, and applies the report's ANOVA.

Samples the reward of a game quickly, as a power analysis needs millions of them.

The moves from each situation are listed once, on the first visit. After that, a move takes one
random number and a binary search.
"""

import bisect
import dataclasses
import functools
import itertools
import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist

from opaque_ros.errors import InputError
from opaque_ros.people.game_view import RecordedMove
from opaque_ros.people.model import Memory, People
from opaque_ros.people.population import Population
from opaque_ros.people.simulation import SimulatedPerson
from opaque_ros.solver import Situation
from opaque_ros.solver.figures.style import (
    COLOURS,
    MARKERS,
    legend_below,
    saved_figure,
    use_integer_ticks,
)
from opaque_ros.study.analysis.data.games import reward_scale
from opaque_ros.study.analysis.stats.anova import NotEstimable, anova
from opaque_ros.study.analysis.stats.descriptives import FloatArray
from opaque_ros.study.design.agenda import agenda
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.schedule import count_groups, group_of, seats_to_balance
from opaque_ros.study.design.steps import Play
from opaque_ros.trial.game_in_play import GameInPlay


@dataclass(slots=True)
class _Node:
    """A point in the game, for the robot and for the person.

    Attributes:
        moves: Each move's reward and next node, which is None if the game ends.
        cumulative: The cumulative probability after each move but the last.
    """

    situation: Situation
    person: SimulatedPerson
    moves: list[tuple[float, "_Node | None"]] = field(default_factory=list)
    cumulative: list[float] = field(default_factory=list)


class GameSampler:
    """Plays one simulated person with the robot of one experimental condition.

    A robot that acts at random draws its actions anew in each game.
    """

    def __init__(self, start: GameInPlay, people: People) -> None:
        self._start = start
        self._root = _Node(start.situation, SimulatedPerson.begin(people, start.table))
        self._nodes: dict[tuple[Situation, Memory], _Node] = {}

    def draw_reward(self, rng: random.Random) -> float:
        """Play one game, and return its total reward."""
        node: _Node | None = self._root
        total = 0.0
        while node:
            if not node.moves:
                self._expand(node)
            reward, node = node.moves[bisect.bisect(node.cumulative, rng.random())]
            total += reward
        return total

    def _expand(self, node: _Node) -> None:
        probabilities = []
        for probability, reward, next_node in self._list_moves(node):
            probabilities.append(probability)
            node.moves.append((reward, next_node))
        node.cumulative = list(itertools.accumulate(probabilities[:-1]))

    def _list_moves(self, node: _Node) -> Iterator[tuple[float, float, _Node | None]]:
        table, situation = self._start.table, node.situation
        robot_actions = self._robot_actions(situation)
        for human, human_probability in node.person.probabilities().items():
            if not human_probability:
                continue
            for robot in robot_actions:
                for successor in table.successors(situation, human, robot, self._start.robot_type):
                    probability = human_probability * successor.probability / len(robot_actions)
                    next_situation = successor.situation
                    if table.is_over(next_situation):
                        final_reward = table.game.final_reward(next_situation.state)
                        yield probability, successor.reward + final_reward, None
                    else:
                        move = RecordedMove(human, robot, (next_situation.state, successor.reward))
                        next_node = self._node(next_situation, node.person.after(move))
                        yield probability, successor.reward, next_node

    def _robot_actions(self, situation: Situation) -> Sequence[str]:
        """Return the robot's equally likely actions: one, unless it acts at random."""
        if self._start.robot_seed:
            return self._start.table.robot_can(situation, self._start.robot_type)
        return [dataclasses.replace(self._start, trail=(situation,)).proposed]

    def _node(self, situation: Situation, person: SimulatedPerson) -> _Node:
        return self._nodes.setdefault((situation, person.memory), _Node(situation, person))


MAX_GAMES = 50_000_000
_CURVE_POINTS = 10
_MIN_GROUP_SIZE = 2


@dataclass(frozen=True)
class PowerCurve:
    """How often each effect on reward is significant, by sample size.

    Attributes:
        studies: The number of simulated studies.
        sizes: The sample sizes, in participants who complete the study.
        power: For each effect, the fraction of significant studies at each size.
        means: For each factor, the mean reward in points at each level.
    """

    studies: int
    sizes: tuple[int, ...]
    power: Mapping[str, tuple[float, ...]]
    means: Mapping[str, Mapping[str, float]]

    def participants_needed(self, effect: str, power: float) -> int | None:
        """Return the smallest size from which the curve stays at or above `power`, if any."""
        needed = None
        for size, achieved in zip(reversed(self.sizes), reversed(self.power[effect]), strict=True):
            if achieved < power:
                break
            needed = size
        return needed


class StudySimulator:
    """Simulates studies of one protocol, with participants drawn from a population's individuals.

    Args:
        participants: The largest sample size.
        scaled: Whether to test the reward scaled from 0, the lowest that each game allows, to 1,
            the highest, instead of the reward in points.

    Raises:
        InputError: If the protocol has no games or no factor, or the design has no test with so
            few participants.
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
        self._plan = plan
        self._individuals = population.individuals or (population.people,)
        self._sizes = _sample_sizes(participants, count_groups(design), seats_to_balance(design))
        self._between_levels = {
            factor: [group_of(design, seat)[factor] for seat in range(participants)]
            for factor in design.between
        }
        self._samplers_of = functools.cache(self._make_samplers)

        plays_by_seat = [_scored_plays(plan, seat) for seat in range(participants)]
        self._plays = [play for plays in plays_by_seat for play in plays]
        self._conditions = {_condition(play): play for play in self._plays}
        indices = {condition: index for index, condition in enumerate(self._conditions)}
        self._conditions_by_seat = [
            [indices[_condition(play)] for play in plays] for plays in plays_by_seat
        ]

        # The ANOVA takes a mean for each cell: a participant at a combination of within levels.
        level_counts = [len(design.factors[factor].levels) for factor in design.within]
        self._cell_shape = (participants, *level_counts)
        self._play_cells = np.array(
            [self._cell(seat, play) for seat, plays in enumerate(plays_by_seat) for play in plays]
        )
        self._cell_sizes = np.bincount(self._play_cells, minlength=math.prod(self._cell_shape))
        if not self._cell_sizes.all():
            raise InputError(
                "not every participant meets every condition of this design, so it has no test"
            )
        scales = {
            variant: reward_scale(plan.game(variant)) if scaled else (0.0, 1.0)
            for variant in plan.tables
        }
        self._lowest, self._span = np.array([scales[play.variant] for play in self._plays]).T

    @property
    def games_per_study(self) -> int:
        return len(self._plays)

    def power(self, seeds: Iterable[object], alpha: float) -> PowerCurve:
        """Simulate a study for each seed. A smaller study is a larger one's first participants."""
        significant: dict[str, Counter[int]] = defaultdict(Counter)
        reward_totals = np.zeros(self.games_per_study)
        studies = 0
        for seed in seeds:
            rewards = self._draw_rewards(random.Random(str(seed)))
            reward_totals += rewards
            studies += 1
            sums = np.bincount(self._play_cells, (rewards - self._lowest) / self._span)
            cell_means = (sums / self._cell_sizes).reshape(self._cell_shape)
            for size in self._sizes:
                for effect, p in self._p_values(cell_means[:size]).items():
                    significant[effect][size] += p is not None and p < alpha
        power = {
            effect: tuple(counts[size] / studies for size in self._sizes)
            for effect, counts in significant.items()
        }
        return PowerCurve(studies, self._sizes, power, self._level_means(reward_totals / studies))

    def _draw_rewards(self, rng: random.Random) -> FloatArray:
        """Return the reward of every game in one study."""
        rewards = []
        for conditions in self._conditions_by_seat:
            samplers = self._samplers_of(rng.randrange(len(self._individuals)))
            rewards += [samplers[condition].draw_reward(rng) for condition in conditions]
        return np.array(rewards)

    def _make_samplers(self, individual: int) -> list[GameSampler]:
        people = self._individuals[individual]
        return [GameSampler(self._plan.begin(play), people) for play in self._conditions.values()]

    def _p_values(self, cell_means: FloatArray) -> dict[str, float | None]:
        size = len(cell_means)
        between = {factor: levels[:size] for factor, levels in self._between_levels.items()}
        try:
            effects = anova(cell_means, self._plan.design.within, between)
        except NotEstimable:
            return {}
        return {name: effect.p_corrected for name, effect in effects.items()}

    def _cell(self, seat: int, play: Play) -> int:
        design, levels = self._plan.design, dict(play.levels)
        indices = [design.factors[factor].levels.index(levels[factor]) for factor in design.within]
        return int(np.ravel_multi_index((seat, *indices), self._cell_shape))

    def _level_means(self, mean_rewards: FloatArray) -> dict[str, dict[str, float]]:
        rewards_at = defaultdict(list)
        for play, reward in zip(self._plays, mean_rewards, strict=True):
            for name, level in play.levels:
                rewards_at[name, level].append(reward)
        return {
            name: {level: float(np.mean(rewards_at[name, level])) for level in factor.levels}
            for name, factor in self._plan.design.factors.items()
        }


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


_SIZE_IN_INCHES = (7, 3.8)
_LEGEND_COLUMNS = 3


def draw_power(curve: PowerCurve, title: str, target: float, alpha: float, path: Path) -> None:
    """Save a line for each main effect, and for as many interactions as there are colours."""
    with saved_figure([path], title, *_SIZE_IN_INCHES) as figure:
        axes = figure.subplots()
        handles: list[Artist] = []
        lines = zip(curve.power.items(), COLOURS, MARKERS, strict=False)
        for (effect, power), colour, marker in lines:
            is_main_effect = effect in curve.means
            style = marker + ("-" if is_main_effect else "--")
            name = effect.replace(":", " × ").replace("_", " ")
            handles += axes.plot(curve.sizes, power, style, color=colour, label=name, clip_on=False)
        references = ((target, "-", f"power {target:g}"), (alpha, ":", f"no effect ({alpha:g})"))
        for level, style, name in references:
            handles.append(
                axes.axhline(level, color="0.4", linewidth=0.8, linestyle=style, label=name)
            )
        axes.set(xlabel="Complete participants", ylabel="Power", xlim=(0, None), ylim=(0, 1))
        use_integer_ticks(axes)
        legend_below(figure, handles, _LEGEND_COLUMNS)
