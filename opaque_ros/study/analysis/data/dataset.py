"""What an importer produces from a store or a table, and all that a report reads."""

from dataclasses import dataclass, field

from opaque_ros.study.analysis.data.games import GameResult
from opaque_ros.study.analysis.data.measure import Measure
from opaque_ros.study.analysis.data.paper_questions import TrustAnswers
from opaque_ros.study.analysis.data.questionnaires import ChoiceAnswers, ReportedBelief
from opaque_ros.study.analysis.data.sample import Sample
from opaque_ros.study.protocol.schema import Margins, StudyKind


@dataclass(frozen=True)
class Replication:
    """What is needed to repeat a published analysis: that of the tower, driving or trust study.

    Attributes:
        measures: the paper's dependent variables, by name.
        reward_scale: what 0 and 1 mean in `reward_scaled`, as a clause for the report.
        margins: those of the equivalence tests.
        chance: the probability of guessing the robot's type at random.
        trust: the answers about each query state, in the trust study.
    """

    kind: StudyKind
    measures: dict[str, Measure]
    reward_scale: str = ""
    margins: Margins = field(default_factory=Margins)
    chance: float = 0.5
    trust: TrustAnswers | None = None


@dataclass(frozen=True)
class Dataset:
    """A study's data, ready for analysis.

    Attributes:
        measures: those that are analysed by their factors alone.
        replication: set if the study has the design of one of the papers.
        games: the finished games of the participants who are analysed.
        games_left_out: the finished games of all other participants in a store.
        choices: the answers to multiple-choice questions.
        beliefs: the answers to belief probes.
        sample: everyone who enrolled, if the data come from a store.
        incomplete: for each participant who lacks data, what they lack.
        excluded: for each participant whom the protocol's rules exclude, the reason.
        warnings: what a reader should know about the data, such as a change during the study.
    """

    title: str
    measures: tuple[Measure, ...] = ()
    replication: Replication | None = None
    games: tuple[GameResult, ...] = ()
    games_left_out: tuple[GameResult, ...] = ()
    choices: tuple[ChoiceAnswers, ...] = ()
    beliefs: tuple[ReportedBelief, ...] = ()
    sample: Sample | None = None
    incomplete: dict[str, str] = field(default_factory=dict)
    excluded: dict[str, str] = field(default_factory=dict)
    simulated: bool = False
    warnings: tuple[str, ...] = ()

    @property
    def all_measures(self) -> tuple[Measure, ...]:
        """Those of a replication, and then the others."""
        replicated = self.replication.measures.values() if self.replication else ()
        return (*replicated, *self.measures)

    def count_participants(self) -> int:
        """Count those who are in at least one test."""
        measured = {row.participant for measure in self.all_measures for row in measure.values}
        players = {game.participant for game in self.games}
        return len(players | measured.difference(self.incomplete))
