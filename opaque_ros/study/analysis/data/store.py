"""Imports a study's store. Its protocol decides what the measures and the factors are."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

from opaque_ros.study.analysis.data.dataset import Dataset, Replication
from opaque_ros.study.analysis.data.games import GameResult, paper_game_measures, reward_scale
from opaque_ros.study.analysis.data.measure import Measure, Measurement
from opaque_ros.study.analysis.data.paper_questions import (
    guess_after,
    preference_after,
    preference_anchors,
    rewording_warnings,
    trust_answers,
)
from opaque_ros.study.analysis.data.questionnaires import Questionnaires, with_design_factors
from opaque_ros.study.analysis.data.sample import Sample, between_levels
from opaque_ros.study.design.plan import Plan, steps_alike
from opaque_ros.study.design.steps import Play
from opaque_ros.study.protocol.schema import StudyKind
from opaque_ros.study.store.participant import Participant, Status
from opaque_ros.study.store.privacy import pseudonymised
from opaque_ros.study.store.responses import LOG
from opaque_ros.study.store.roster import Roster
from opaque_ros.trial.game_in_play import Move

_BUILT_IN_MEASURES = (
    "reward",
    "reward_scaled",
    "move_seconds",
    "correct_guess",
    "preference",
    "take_control",
    "judged_critical",
)
"""A question with one of these names as its id gets a number after it."""


def dataset_from_roster(roster: Roster) -> Dataset:
    """Return a study's data, with online participants under their study codes."""
    roster = pseudonymised(roster)
    plan = roster.plan
    sample = Sample.from_roster(roster)
    all_games = list(_game_results(plan, sample.enrolled))
    analysed_ids = {participant.id for participant in sample.analysed}
    games = tuple(game for game in all_games if game.participant in analysed_ids)

    replication = _replication(plan, sample.analysed, games)
    game_measures = [] if replication else _game_measures(plan, sample.analysed, games)
    questionnaires = Questionnaires(plan, sample.analysed)
    exclusions = {name: state.exclusion for name, state in sample.dispositions.items()}
    return Dataset(
        title=plan.protocol.title,
        measures=(*game_measures, *questionnaires.measures(_BUILT_IN_MEASURES)),
        replication=replication,
        games=games,
        games_left_out=tuple(game for game in all_games if game.participant not in analysed_ids),
        choices=tuple(questionnaires.choices.values()),
        beliefs=tuple(questionnaires.beliefs),
        sample=sample,
        incomplete=_unfinished(sample),
        excluded={name: reason for name, reason in exclusions.items() if reason},
        simulated=roster.simulated,
        warnings=(
            *roster.history(),
            *rewording_warnings(sample.analysed),
            *_empty_group_warnings(plan, sample.analysed),
        ),
    )


def _game_results(plan: Plan, participants: Sequence[Participant]) -> Iterator[GameResult]:
    kind = plan.protocol.kind
    scales = {variant: reward_scale(plan.game(variant)) for variant in plan.tables}
    anchors = preference_anchors(participants)

    @functools.cache  # Many drives have the same task, type and moves.
    def count_steps_alike(play: Play, moves: tuple[Move, ...]) -> int:
        return steps_alike(plan, play, moves)

    for participant in participants:
        for position, play, result in participant.plays():
            guess, preference, alike = "", None, None
            if kind is StudyKind.TOWERS:
                guess = guess_after(participant, position)
                preference = preference_after(participant, position, anchors, is_paired=True)
            elif kind is StudyKind.DRIVING:
                preference = preference_after(participant, position, anchors, is_paired=False)
                alike = count_steps_alike(replace(play, number=1), result.moves)
            lowest, span = scales[play.variant]
            yield GameResult(
                participant.id,
                play.number,
                play.task,
                play.algorithm,
                play.robot_type,
                reward=result.reward,
                reward_scaled=(result.reward - lowest) / span,
                guess=guess,
                preference=preference,
                takeovers=sum(move.takeover for move in result.moves),
                steps_alike=alike,
                levels=play.levels,
            )


def _replication(
    plan: Plan, participants: Sequence[Participant], games: Sequence[GameResult]
) -> Replication | None:
    kind = plan.protocol.kind
    if kind is StudyKind.CUSTOM:
        return None
    if kind is StudyKind.TRUST:
        answers = trust_answers(plan, participants)
        return Replication(kind, {"take_control": answers.take_control()}, trust=answers)
    return Replication(
        kind,
        paper_game_measures(kind, games),
        reward_scale="0 and 1 are the lowest and the highest score that a task's rules allow",
        margins=plan.protocol.margins,
        chance=1 / max(len(plan.game(variant).types) for variant in plan.tables),
    )


def _game_measures(
    plan: Plan, participants: Sequence[Participant], games: Sequence[GameResult]
) -> list[Measure]:
    """Return the reward and the response time, by the factors of a protocol's own design."""
    rewards = [Measurement(game.participant, dict(game.levels), game.reward) for game in games]
    measures = [Measure("reward", rewards, description="A game's points.")]
    if len(plan.tables) > 1:
        scaled = [
            Measurement(game.participant, dict(game.levels), game.reward_scaled) for game in games
        ]
        description = (
            "The reward from 0, the lowest that a game's rules allow at its length, to 1, the "
            "highest."
        )
        measures.append(Measure("reward_scaled", scaled, description=description))
    response_times = _response_times(participants)
    if response_times.values:
        measures.append(response_times)
    return [with_design_factors(measure, plan.design) for measure in measures]


def _response_times(participants: Sequence[Participant]) -> Measure:
    """Return each game's median time for a move, where a real participant made the moves."""
    values = []
    clocks: set[str] = set()
    for participant in participants:
        if participant.enrolment.simulated:
            continue
        for _, play, result in participant.plays():
            timings = [timing for timing in result.timings if timing.is_reaction]
            if timings:
                seconds = median(timing.seconds for timing in timings)
                values.append(Measurement(participant.id, dict(play.levels), seconds))
                clocks.update(timing.clock for timing in timings)
    description = "The median of the seconds that a participant's moves took in a game."
    if LOG in clocks:
        description += (
            " Where no browser timed a move, this includes the camera's reading of it, or the "
            "network."
        )
    return Measure("move_seconds", values, description=description)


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
