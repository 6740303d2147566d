"""What an importer produces from a store or a table, and all that a report reads."""

import functools
from dataclasses import dataclass, field

from opaque_ros.study.analysis.data.games import PlayedGame
from opaque_ros.study.analysis.data.measure import PARTICIPANT, Measure, varying_measure
from opaque_ros.study.analysis.data.questionnaires import Answers
from opaque_ros.study.analysis.data.sample import Sample
from opaque_ros.study.design.measures import BEFORE_ANY_GAME, WHEN_ASKED, MeasureSpec
from opaque_ros.study.protocol.hypotheses import Hypothesis
from opaque_ros.study.protocol.presets import Layout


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
