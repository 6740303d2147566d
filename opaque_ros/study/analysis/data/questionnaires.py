"""Finds what a study measured, and the factors that each measure can be analysed by."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import median
from typing import NamedTuple

from opaque_ros.study.analysis.data.scoring import (
    Probed,
    between_levels,
    plain_text,
    probes_in,
    scale_in_words,
    scales_in,
)
from opaque_ros.study.analysis.report.parts import free_name
from opaque_ros.study.analysis.stats.cell_means import Measure, Value
from opaque_ros.study.design.factorial import Design
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.steps import Purpose
from opaque_ros.study.protocol.factors import POLICY, Order, When
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.store.participant import Participant
from opaque_ros.study.store.responses import LOG, OPERATOR, FormResponse

_OWN_FORMS = {Purpose(when.value) for when in When} | {Purpose.CLOSING}
"""The papers' own questions have analyses of their own."""
_ASKED, _MOVE, _PAIR = "when asked", "move number", "order in pair"
"""Factors that come from where a question stands. A protocol's own have no space in their names."""


class Ratings(NamedTuple):
    """One filling of a scale in which every item was answered."""

    levels: Mapping[str, str]
    items: Mapping[str, float]


@dataclass(frozen=True)
class Answered(Measure):
    """The answers to one `question`, whose id is the measure's name unless that was taken."""

    question: str = ""


@dataclass(frozen=True)
class Scored(Measure):
    """A scale's scores, with the `ratings` that each came from."""

    ratings: Sequence[Ratings] = ()


@dataclass(frozen=True)
class Chosen:
    """Answers that are choices, each under the levels that it was given in."""

    name: str
    wording: str
    choices: tuple[str, ...]
    answers: list[tuple[Mapping[str, str], str]] = field(default_factory=list)


class Belief(NamedTuple):
    """A probe's answer about one game, after so many `moves` of it.

    `probed` has the robot's true type.
    """

    participant: str
    policy: str
    game: str
    moves: int
    probed: Probed


def game_measures(
    plan: Plan, participants: Sequence[Participant], scaled: Callable[[str, float], float]
) -> list[Measure]:
    """`scaled` puts a variant's reward on the 0-1 scale.

    A rehearsal's times say nothing, and are left out.
    """
    games = [
        (each, dict(play.levels), play, done)
        for each in participants
        for _, play, done in each.plays()
    ]
    points = [Value(each.id, levels, done.reward) for each, levels, _, done in games]
    found = [_by_design(Measure("reward", points, (), meaning="A game's points."), plan.design)]
    if len(plan.tables) > 1:
        shares = [
            Value(each.id, levels, scaled(play.variant, done.reward))
            for each, levels, play, done in games
        ]
        meaning = (
            "The reward from 0, the lowest that a game's rules allow at its length, to 1, the "
            "highest."
        )
        found.append(_by_design(Measure("reward_scaled", shares, (), meaning=meaning), plan.design))
    times, clocks = [], set()
    for person, levels, _, done in games:
        # The time that an operator took to enter a block is not the participant's.
        timings = [
            timing
            for timing in done.timings
            if timing.clock != OPERATOR and not person.enrolment.simulated
        ]
        if timings:
            times.append(Value(person.id, levels, median(timing.seconds for timing in timings)))
            clocks |= {timing.clock for timing in timings}
    if times:
        meaning = "The median of the seconds that a participant's moves took in a game."
        if LOG in clocks:
            meaning += (
                " Where no browser timed a move, this includes the camera's reading of it, or the "
                "network."
            )
        found.append(_by_design(Measure("move_seconds", times, (), meaning=meaning), plan.design))
    return found


class Answers:
    """The answers to a protocol's own forms and closing questions.

    Attention checks and free text are not here.
    """

    def __init__(self, plan: Plan, participants: Iterable[Participant]) -> None:
        self.chosen: dict[str, Chosen] = {}
        self.beliefs: list[Belief] = []
        self._plan = plan
        self._questions: dict[str, Question] = {}
        self._values: dict[str, list[Value]] = defaultdict(list)
        # A scale that is asked under different sets of factors is a measure for each set.
        self._scores: dict[str, dict[frozenset[str], list[tuple[Value, Ratings]]]] = defaultdict(
            dict
        )
        for participant in participants if _has_own_forms(plan) else ():
            group = between_levels(participant)
            for filled in participant.forms():
                if filled.form.purpose in _OWN_FORMS:
                    self._take(participant.id, filled, group | self._levels(filled))

    def measures(self, taken: Collection[str]) -> list[Measure]:
        """The questions and then the scales, under names that are not `taken`."""
        names, found = set(taken), itertools.chain(self._of_questions(), self._of_scales())
        return [
            _by_design(replace(each, name=free_name(each.name, names)), self._plan.design)
            for each in found
        ]

    def _levels(self, filled: FormResponse) -> dict[str, str]:
        form, levels = filled.form, dict(filled.form.levels)
        if form.after_move:
            levels[_MOVE] = str(form.after_move)
        if form.purpose is Purpose.AFTER_PAIR:
            (paired,) = self._plan.design.ordered(Order.PAIRED)
            levels[_PAIR] = " then ".join(
                dict(play.levels).get(paired, "") for play, _ in filled.games
            )
        return levels

    def _take(self, participant: str, filled: FormResponse, levels: dict[str, str]) -> None:
        for question in filled.form.questions:
            answer = filled.answers[question.id]
            if not answer or question.part_of or question.expect or question.correct:
                continue
            self._questions.setdefault(question.id, question)
            if (value := _number(question, answer)) is not None:
                self._values[question.id].append(Value(participant, levels, value))
            if question.options and not question.scale:
                chosen = self.chosen.setdefault(
                    question.id, Chosen(question.id, plain_text(question.text), question.options)
                )
                chosen.answers.append((levels, answer))
        for probed in probes_in(self._plan, filled):
            if probed.truth:
                self._values[probed.question.id].append(
                    Value(participant, levels, probed.shares[probed.truth])
                )
            if filled.moves_before is not None:
                ((play, _),) = filled.games
                self.beliefs.append(
                    Belief(participant, play.algorithm, play.variant, filled.moves_before, probed)
                )
        for rated in scales_in(self._plan, filled):
            if rated.score is not None:
                own = levels | {_ASKED: filled.form.purpose.value}
                scored = Value(participant, own, rated.score), Ratings(own, rated.items)
                self._scores[rated.scale].setdefault(frozenset(own), []).append(scored)

    def _of_questions(self) -> Iterator[Answered]:
        worded = {question.id: question.text for _, question in self._plan.protocol.questions()}
        for name, values in self._values.items():
            question = self._questions[name]
            meaning = _meaning(question, plain_text(worded.get(name, question.text)))
            yield Answered(name, values, (), meaning=meaning, question=name)

    def _of_scales(self) -> Iterator[Scored]:
        for name, sets in self._scores.items():
            scale = self._plan.protocol.scales[name]
            for scored in sets.values():
                values, ratings = zip(*scored, strict=True)
                label = name if len(sets) == 1 else f"{name}_{values[0].levels[_ASKED]}"
                meaning = (
                    f"The {scale.score.value} of the scale's {len(ratings[0].items)} items. "
                    f"{scale.source}"
                )
                yield Scored(label, values, (), meaning=meaning.strip(), ratings=ratings)


def _has_own_forms(plan: Plan) -> bool:
    return bool(plan.protocol.forms or plan.protocol.closing)


def _number(question: Question, answer: str) -> float | None:
    if len(question.choices) == 2 and not question.probe:
        return float(answer == question.choices[0])
    return question.value(answer)


def _meaning(question: Question, wording: str) -> str:
    if question.probe:
        return f"The chance given to the robot's true type, in answer to “{wording}”"
    if question.choices:
        return f"The share of “{question.choices[0]}”, in answer to “{wording}”"
    turned = ", turned round" * question.reversed
    if not question.scale:
        return f"The answer to “{wording}”{turned}"
    return f"“{wording}”, {scale_in_words(question)}{turned}."


def _by_design(measure: Measure, design: Design) -> Measure:
    """The measure with those factors that all its values have, and that vary among them."""
    cells = {tuple(value.levels.items()) for value in measure.values}
    met: dict[str, set[str]] = defaultdict(set)
    for factor, level in itertools.chain.from_iterable(cells):
        met[factor].add(level)
    shared = [
        factor
        for factor, levels in met.items()
        if len(levels) > 1 and all(factor in dict(cell) for cell in cells)
    ]
    within = [factor for factor in (*design.within, _ASKED, _PAIR, _MOVE) if factor in shared]
    between = tuple(factor for factor in design.between if factor in shared)
    meaning = measure.meaning
    if _MOVE in within and not _is_asked_after_the_same_moves(measure.values, within):
        within.remove(_MOVE)
        meaning += " Games differ in their moves, so it is averaged over them."
    order = {name: factor.levels for name, factor in design.factors.items()} | {
        _ASKED: tuple(when.value for when in When)
    }
    return replace(
        measure, within=tuple(within), between=between, meaning=meaning, order=order, focus=POLICY
    )


def _is_asked_after_the_same_moves(values: Iterable[Value], within: Sequence[str]) -> bool:
    others = [factor for factor in within if factor != _MOVE]
    moves = defaultdict(set)
    for participant, levels, _ in values:
        moves[(participant, *[levels[factor] for factor in others])].add(levels[_MOVE])
    return len(set(map(frozenset, moves.values()))) == 1
