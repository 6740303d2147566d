"""A study's data as it is analysed, and how a store's protocol decides its measures and factors."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from opaque_ros.study.analysis.data.games import PlayedGame, game_measurements, played_games
from opaque_ros.study.analysis.data.measure import (
    PARTICIPANT,
    Measure,
    Measurement,
    long_table,
    split_measures,
    varying_measure,
)
from opaque_ros.study.analysis.data.questionnaires import Answers, FormReader
from opaque_ros.study.analysis.data.sample import Sample
from opaque_ros.study.design.measures import (
    BEFORE_ANY_GAME,
    PAIR_PREFERENCE,
    WHEN_ASKED,
    MeasureSpec,
    analysed_measures,
)
from opaque_ros.study.protocol.factors import POLICY, ROBOT_TYPE, TASK, Purpose
from opaque_ros.study.protocol.hypotheses import Hypothesis
from opaque_ros.study.protocol.reading import Layout
from opaque_ros.study.store.participant import LOG, Status
from opaque_ros.study.store.privacy import pseudonymised
from opaque_ros.study.store.roster import Roster

_REWORDABLE = (Purpose.GUESS, Purpose.PREFERENCE, Purpose.QUERY, Purpose.TEST)
_LOG_CLOCK_NOTE = (
    "Where no browser timed a move, this includes the camera's reading of it, or the network."
)


@dataclass(frozen=True)
class Dataset:
    """A study's data, ready for analysis.

    Attributes:
        measures: the long table of the participants who are analysed, split by measure.
        specs: those of the measures that hypotheses may name, whether or not they have values.
        policy_titles: what to call each policy, where its name would tell a reader nothing.
        games: every finished game in a store, whether or not its participant is analysed.
        answers: what a store's questionnaires give besides measures.
        sample: everyone who enrolled, if the data come from a store.
        incomplete: for each participant who lacks data, what they lack.
        excluded: for each participant whom the protocol's rules exclude, the reason.
        warnings: what a reader should know about the data, such as a change during the study.
    """

    title: str
    measures: dict[str, Measure]
    specs: dict[str, MeasureSpec] = field(default_factory=dict)
    hypotheses: dict[str, Hypothesis] = field(default_factory=dict)
    layout: Layout = field(default_factory=lambda: Layout(study="table"))
    policy_titles: dict[str, str] = field(default_factory=dict)
    games: tuple[PlayedGame, ...] = ()
    answers: Answers = field(default_factory=Answers)
    sample: Sample | None = None
    incomplete: dict[str, str] = field(default_factory=dict)
    excluded: dict[str, str] = field(default_factory=dict)
    simulated: bool = False
    warnings: tuple[str, ...] = ()

    @functools.cached_property
    def outcomes(self) -> dict[str, Measure]:
        """The measures without the pre-tests that a hypothesis uses as covariates."""
        outcomes = dict(self.measures)
        covariates = {name for stated in self.hypotheses.values() for name in stated.covariates}
        for name in covariates & outcomes.keys():
            measure = outcomes[name]
            later = measure.rows[~measure.rows[WHEN_ASKED].isin(BEFORE_ANY_GAME)]
            outcomes[name] = varying_measure(measure.spec, later, measure.between)
        return {name: measure for name, measure in outcomes.items() if len(measure.rows)}

    def count_participants(self) -> int:
        """Count those who are in at least one test."""
        columns = (measure.rows[PARTICIPANT].unique() for measure in self.measures.values())
        return len(set().union(*columns).difference(self.incomplete))


def dataset_from_roster(roster: Roster) -> Dataset:
    """Return a study's data, with online participants under their study codes."""
    roster = pseudonymised(roster)
    plan, sample = roster.plan, Sample(roster)
    specs = analysed_measures(plan)
    if not roster.simulated and sample.move_clocks[LOG]:
        timed = specs["move_seconds"]
        specs[timed.name] = replace(timed, description=f"{timed.description} {_LOG_CLOCK_NOTE}")

    games = tuple(played_games(plan, sample.enrolled))
    rows: list[Measurement] = []
    built_in = [name for name, spec in specs.items() if not spec.source]
    # Both games of a pair hold its rating, which counts once.
    of_first_game = [name for name in built_in if name != PAIR_PREFERENCE]
    for participant, play, outcome in games:
        if sample.is_analysed(participant):
            levels = (POLICY, play.algorithm), (ROBOT_TYPE, play.robot_type), (TASK, play.task)
            names = of_first_game if play.number % 2 else built_in
            rows += game_measurements(
                participant, play.number, levels + play.levels, outcome, names
            )
    forms = FormReader(plan, specs.values())
    rows += forms.measurements(sample.analysed)

    layout = plan.design.layout
    if len(plan.tables) == 1 and not layout.anova_factors:  # It would repeat that of the reward.
        layout = replace(layout, anova_factors={"reward_scaled": ()})
    incomplete = {}
    for person in sample.enrolled:
        if person.status is not Status.FINISHED:
            progress = f"{len(person.results)} of {len(person.agenda)} steps"
            incomplete[person.id] = f"{sample.statuses[person.id].value} after {progress}"
    return Dataset(
        title=plan.protocol.title,
        measures=split_measures(long_table(rows), specs.values(), plan.design.between),
        specs=specs,
        hypotheses=plan.design.hypotheses,
        layout=layout,
        policy_titles=plan.briefing_titles,
        games=games,
        answers=forms.answers,
        sample=sample,
        incomplete=incomplete,
        excluded=sample.excluded,
        simulated=roster.simulated,
        warnings=(*roster.history, *_warnings(sample)),
    )


def _warnings(sample: Sample) -> Iterator[str]:
    """Warn of each question under `asking` whose words changed, and of each empty group."""
    for purpose in _REWORDABLE:
        versions = [
            repr(question.text)
            + (" from {!r} to {!r}".format(*question.scale) if question.scale else "")
            for question in sample.questions_shown(purpose)
        ]
        if len(versions) > 1:
            text = f"The {purpose.value} question changed during the study: {'; '.join(versions)}."
            if purpose is Purpose.PREFERENCE:
                text += " Where the ends were swapped, ratings were turned back."
            yield text
    design = sample.roster.plan.design
    for factor in design.between:
        occupied = {participant.levels.get(factor) for participant in sample.analysed}
        if empty := " or ".join(level for level in design.levels(factor) if level not in occupied):
            yield f"Nobody who is analysed has {factor} {empty}, so the tests are without that."
