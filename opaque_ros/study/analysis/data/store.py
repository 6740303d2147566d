"""Imports a study's store. Its protocol decides what the measures and the factors are."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from opaque_ros.study.analysis.data.dataset import Dataset
from opaque_ros.study.analysis.data.games import PlayedGame, game_measurements, played_games
from opaque_ros.study.analysis.data.measure import Measurement, long_table, split_measures
from opaque_ros.study.analysis.data.questionnaires import FormReader
from opaque_ros.study.analysis.data.sample import Sample, between_levels
from opaque_ros.study.design.measures import PAIR_PREFERENCE, MeasureSpec, analysed_measures
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.protocol.factors import POLICY, ROBOT_TYPE, TASK, Purpose
from opaque_ros.study.store.participant import Participant, Status
from opaque_ros.study.store.privacy import pseudonymised
from opaque_ros.study.store.responses import LOG
from opaque_ros.study.store.roster import Roster

_REWORDABLE = (Purpose.GUESS, Purpose.PREFERENCE, Purpose.QUERY, Purpose.TEST)
_LOG_CLOCK_NOTE = (
    "Where no browser timed a move, this includes the camera's reading of it, or the network."
)


def dataset_from_roster(roster: Roster) -> Dataset:
    """Return a study's data, with online participants under their study codes."""
    roster = pseudonymised(roster)
    plan, sample = roster.plan, Sample.from_roster(roster)
    specs = _specs(plan, sample)
    games = tuple(played_games(plan, sample.enrolled))
    analysed = (game for game in games if sample.dispositions[game.participant].is_analysed)
    forms = FormReader(plan, specs)
    table = long_table([*_game_rows(analysed, specs), *forms.measurements(sample.analysed)])

    layout = plan.design.layout
    if len(plan.tables) == 1 and not layout.anova_factors:  # It would repeat that of the reward.
        layout = replace(layout, anova_factors={"reward_scaled": ()})
    exclusions = {name: state.exclusion for name, state in sample.dispositions.items()}
    return Dataset(
        title=plan.protocol.title,
        measures=split_measures(table, specs, plan.design.between),
        specs={spec.name: spec for spec in specs},
        hypotheses=plan.design.hypotheses,
        layout=layout,
        policy_titles=plan.briefing_titles,
        games=games,
        answers=forms.answers,
        sample=sample,
        incomplete=_unfinished(sample),
        excluded={name: reason for name, reason in exclusions.items() if reason},
        simulated=roster.simulated,
        warnings=(
            *roster.history(),
            *_rewording_warnings(sample),
            *_empty_group_warnings(plan, sample.analysed),
        ),
    )


def _specs(plan: Plan, sample: Sample) -> list[MeasureSpec]:
    specs = analysed_measures(plan)
    if not sample.roster.simulated and sample.move_clocks[LOG]:
        timed = specs["move_seconds"]
        specs[timed.name] = replace(timed, description=f"{timed.description} {_LOG_CLOCK_NOTE}")
    return list(specs.values())


def _game_rows(
    games: Iterable[PlayedGame], specs: Collection[MeasureSpec]
) -> Iterator[Measurement]:
    names = [spec.name for spec in specs if not spec.source]
    # Both games of a pair hold its rating, which counts once.
    names_of_first = [name for name in names if name != PAIR_PREFERENCE]
    for participant, play, outcome in games:
        levels = (POLICY, play.algorithm), (ROBOT_TYPE, play.robot_type), (TASK, play.task)
        measured = names_of_first if play.number % 2 else names
        yield from game_measurements(
            participant, play.number, levels + play.levels, outcome, measured
        )


def _rewording_warnings(sample: Sample) -> Iterator[str]:
    """Warn of each question under `asking` that was not put to everyone in the same words."""
    for purpose in _REWORDABLE:
        versions = [
            f"{question.text!r} from {question.scale[0]!r} to {question.scale[1]!r}"
            if question.scale
            else repr(question.text)
            for question in sample.questions_shown(purpose)
        ]
        if len(versions) > 1:
            warning = (
                f"The {purpose.value} question changed during the study: {'; '.join(versions)}."
            )
            if purpose is Purpose.PREFERENCE:
                warning += " Where the ends were swapped, ratings were turned back."
            yield warning


def _unfinished(sample: Sample) -> dict[str, str]:
    reasons = {}
    for participant in sample.enrolled:
        if participant.status is not Status.FINISHED:
            status = sample.dispositions[participant.id].status.value
            progress = f"{len(participant.results)} of {len(participant.agenda)} steps"
            reasons[participant.id] = f"{status} after {progress}"
    return reasons


def _empty_group_warnings(plan: Plan, participants: Sequence[Participant]) -> Iterator[str]:
    for factor in plan.design.between:
        occupied = {between_levels(participant).get(factor) for participant in participants}
        empty = [level for level in plan.design.factors[factor].levels if level not in occupied]
        if empty:
            yield (
                f"Nobody who is analysed has {factor} {' or '.join(empty)}, so the tests are "
                "without that."
            )
