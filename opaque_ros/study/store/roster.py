"""Replay a store's events into the state of its study.

Running, resuming, exporting and analysing all read a study through this one replay.
"""

import hashlib
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.solver import PolicyTable
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.policies import fingerprint
from opaque_ros.study.design.steps import Form, Play
from opaque_ros.study.store import events, migrations
from opaque_ros.study.store.admission import BrowserRegistry, SeatAllocator
from opaque_ros.study.store.event_log import StoredEvent, read_events
from opaque_ros.study.store.events import StepCatalog
from opaque_ros.study.store.participant import (
    FORCED,
    OPERATOR,
    Participant,
    ResponseTime,
    Status,
    StepResult,
    Terms,
)
from opaque_ros.trial import events as trial_events
from opaque_ros.trial.game_in_play import Move
from opaque_ros.trial.state import Episode, Phase, TrialState, apply_event

_TABLE_KEY_LENGTH = 16
_NO_STUDY = "this store holds no study, only towers played without a protocol"
_RECOVERED = "The store was recovered from an incomplete copy, so some replies were lost."
_TRIAL_EVENTS = frozenset(trial_events.Event.__args__)
_ARM_EVENTS = {trial_events.RobotChose, trial_events.ArmSent, trial_events.ArmFinished}
"""Most of a bench's log. They add nothing to a participant's results."""
_UNSEEN_EVENTS = {
    events.BrowserReleased,
    events.NoteAdded,
    events.RecordingBegan,
    events.SessionClosed,
    trial_events.ArmHesitated,
}
"""These show the participant nothing new, so no response time counts from them."""


class Roster:
    """The state of a study: its plan, its participants and its bench.

    Attributes:
        participants: By id, in order of enrolment.
        seated: The participant who enrolled last, until their session is closed.
        cancelled: The ids whose enrolment was cancelled. They stay in the log until withdrawn.
        trial: The state of the bench.
        adopted: The event that holds the current plan.
        reviews: The latest review of each policy, by the `fingerprint` of its table.
        notes: The operator's notes on the study as a whole.
        withdrawals: The number of participants who have been erased.
        versions: The versions of this package under which the study has run, where recorded.
        consent_rewordings: How often the consent text has changed, even before any enrolment.
        history: Sentences for the report on what changed, or was lost, while the study ran.
    """

    def __init__(self, stored_events: Iterable[StoredEvent] = ()) -> None:
        self.participants: dict[str, Participant] = {}
        self.seated: Participant | None = None
        self.cancelled: set[str] = set()
        self.trial = TrialState()
        self.adopted: events.ProtocolAdopted | None = None
        self.reviews: dict[str, events.PolicyReviewed] = {}
        self.notes: list[str] = []
        self.withdrawals = 0
        self.versions: list[str] = []
        self.consent_rewordings = 0
        self.history: list[str] = []
        self.step_catalog = StepCatalog()
        self.browsers = BrowserRegistry()
        self._plan: Plan | None = None
        self._tables_by_key: dict[str, PolicyTable] = {}
        self._terms = Terms()
        self._plans_by_terms: list[tuple[Terms, Plan]] = []
        self._seats = SeatAllocator()
        self._by_folded_id: dict[str, Participant] = {}
        for stored in stored_events:
            self.apply(stored)

    @property
    def plan(self) -> Plan:
        """The current plan. Raises `InputError` if the store has none."""
        if self._plan is None:
            raise InputError(_NO_STUDY)
        return self._plan

    @property
    def simulated(self) -> bool:
        """Whether the participants are simulated. A store never mixes simulated and real ones."""
        first = next(iter(self.participants.values()), None)
        return first is not None and first.enrolment.simulated

    def plan_for(self, participant: Participant) -> Plan:
        """The current plan, with the pay and the names under which this participant enrolled."""
        terms = participant.terms
        for known_terms, plan in self._plans_by_terms:
            if known_terms == terms:
                return plan
        protocol = replace(self.plan.protocol, pay=terms.pay, names=terms.names)
        plan = replace(self.plan, protocol=protocol)
        self._plans_by_terms.append((terms, plan))
        return plan

    def find(self, participant_id: str) -> Participant | None:
        """The participant with this id, in any letter case."""
        return self._by_folded_id.get(participant_id.casefold())

    def free_seat(self, now: float, promised: Collection[int] = ()) -> int:
        """The first seat that nobody holds, so that a new participant replaces a dropout."""
        return self._seats.first_free(self.idle_before(now), promised, self.plan.protocol.exclude)

    def idle_before(self, now: float) -> float:
        """An online participant who was last heard from before this time counts as a dropout."""
        return now - 60 * self.plan.protocol.recruiting.dropout_minutes

    def review_of(self, table: PolicyTable) -> events.PolicyReviewed | None:
        """The latest review of this policy, however its file was laid out."""
        return self.reviews.get(fingerprint(table)) if self.reviews else None

    def key_of_table(self, table: PolicyTable) -> str:
        """How a `PolicyReviewed` refers to one of the current plan's tables."""
        wanted = fingerprint(table)
        return next(
            key for key, stored in self._tables_by_key.items() if fingerprint(stored) == wanted
        )

    def apply(self, stored: StoredEvent) -> None:
        """Update the state with the next event of the log."""
        time, participant_id, event = stored
        participant, kind = self.participants.get(participant_id), type(event)
        if kind in _TRIAL_EVENTS:
            self.trial = apply_event(self.trial, event)  # type: ignore[arg-type]
            if participant and kind not in _ARM_EVENTS:
                _apply_trial_event(participant, event, time, self.trial)
        elif participant:
            self._apply_participant_event(participant, event, time)
        else:
            self._apply_study_event(stored)
        if participant is None:
            return
        if kind not in _TRIAL_EVENTS or participant.status is not Status.ACTIVE:
            self._seats.update(participant, is_enrolled=participant_id in self.participants)
        if kind is not events.BrowserReleased:
            participant.last_seen = time
        if kind not in _UNSEEN_EVENTS:
            participant.add_elapsed_time(time, getattr(event, "seconds", ()))  # A browser's timing.

    def _apply_study_event(self, stored: StoredEvent) -> None:
        event = stored.event
        match event:
            case events.ProtocolAdopted():
                self._adopt_plan(event)
                self._adopt_terms(Terms.of(event.protocol), stored.time)
            case events.StepPartDefined():
                self.step_catalog.add(event)
            case events.Enrolled():
                self._enrol(stored.participant, event, stored.time)
            case events.PolicyReviewed() if event.policy in self._tables_by_key:
                self.reviews[fingerprint(self._tables_by_key[event.policy])] = event
            case events.NoteAdded():
                self.notes.append(event.text)
            case events.EventsLost() if _RECOVERED not in self.history:
                self.history.append(_RECOVERED)
            case events.Withdrawn():
                self.withdrawals += 1
                # The erased enrolment may have been all that closed the session before it.
                if self.seated and self.seated.status is not Status.ACTIVE:
                    self.seated = None

    def _apply_participant_event(
        self, participant: Participant, event: events.Event, time: float
    ) -> None:
        step = participant.step
        match event:
            case events.MovePlayed() if isinstance(step, Play):
                # Version 1 did not mark a game's last move, but its games never ended early.
                steps_left = self.plan.table(step).game.steps - len(participant.moves)
                is_last = event.last or steps_left == 1
                timing = participant.response_time(time, event.seconds)
                if event.forced:
                    timing = ResponseTime(0.0, FORCED)
                participant.has_played = True
                participant.add_move(event.to_move(), is_last, timing)
            case events.FormAnswered() if isinstance(step, Form):
                timing = participant.response_time(time, event.seconds)
                participant.add_answers(step, event.answers, timing)
            case events.EnrolmentCancelled():
                del self.participants[participant.id]
                del self._by_folded_id[participant.id.casefold()]
                self.seated = None
                self.cancelled.add(participant.id)
            case events.PracticeFinished():
                participant.has_played = True
                participant.finish_step(StepResult())
            case events.TowerVoided():
                participant.void(event.step, event.reason)
            case events.DroppedOut():
                participant.drop_out(event.reason)
            case events.NoteAdded():
                participant.notes.append(event.text)
            case events.SessionClosed():
                self.seated = None
            case events.BrowserReleased():
                participant.released_at = time
            case events.BrowserAdmitted():
                participant.released_at = None
                self.browsers.admit(event.key, participant)

    def _adopt_plan(self, event: events.ProtocolAdopted) -> None:
        self.adopted, self._plan = event, event.to_plan()
        if event.version and event.version not in self.versions:
            self.versions.append(event.version)
        # A review names a table by a hash of the stored text, which no change of code can alter.
        for variant, texts in event.tables.items():
            for name, text in texts.items():
                key = hashlib.sha256(text.encode()).hexdigest()[:_TABLE_KEY_LENGTH]
                self._tables_by_key[key] = self._plan.tables[variant][name]

    def _adopt_terms(self, terms: Terms, time: float) -> None:
        before, self._terms = self._terms, terms
        self._plans_by_terms = [(terms, self.plan)]
        if before.consent not in ("", terms.consent):
            self.consent_rewordings += 1
        if self.participants:
            self.history += terms.changes(before, time, len(self.participants))
        if terms.pay.has_amounts and not before.pay.has_amounts:
            # No amount was promised before, so stating one takes nothing from anyone.
            for participant in self.participants.values():
                participant.terms = replace(participant.terms, pay=terms.pay)

    def _enrol(self, participant_id: str, event: events.Enrolled, time: float) -> None:
        if event.agenda:
            agenda = tuple(map(self.step_catalog.decode, event.agenda))
        else:
            agenda = migrations.agenda_in_version_1(self.plan, event.seat)
            event = replace(event, levels=migrations.levels_in_version_1(agenda))
        participant = Participant(participant_id, event, agenda, self._terms)
        participant.enrolled_at = participant.last_seen = participant.waiting_since = time
        self.participants[participant_id] = participant
        self._by_folded_id[participant_id.casefold()] = participant
        self.seated = participant
        self._seats.update(participant)
        if event.key:
            self.browsers.admit(event.key, participant)


def read_roster(path: Path) -> Roster:
    """The study in a store, which may be running. Raises `InputError` if the file holds none."""
    roster = Roster(read_events(path))
    if roster.adopted is None:
        raise InputError(f"{path}: {_NO_STUDY}")
    return roster


def status_of(roster: Roster, participant: Participant, now: float) -> Status:
    """The status that pages, exports and reports show: a long silence online is a dropout.

    Such a participant may still return and finish.
    """
    is_active_online = participant.status is Status.ACTIVE and participant.is_online
    if is_active_online and participant.last_seen < roster.idle_before(now):
        return Status.DROPPED_OUT
    return participant.status


def _apply_trial_event(
    participant: Participant, event: events.Event, time: float, state: TrialState
) -> None:
    """Update the participant at the bench. `state` already includes the event."""
    episode = state.episode
    match event:  # The first two are nearly all.
        case trial_events.PersonMoved():
            timing = participant.response_time(time)
            if event.reason or (episode and episode.setup.tapped):
                timing = timing._replace(clock=OPERATOR)
            participant.timings.append(timing)
        case trial_events.RobotMoved() if episode:
            if participant.timings:
                participant.timings[-1] = participant.timings[-1]._replace(robot_time=time)
            if state.phase in (Phase.ASKING, Phase.FINISHED):
                participant.moves = list(_moves_of(episode))
            if state.phase is Phase.FINISHED:
                participant.finish_game(episode.in_play.trail)
        case trial_events.GameStarted():
            participant.has_played = True
            participant.benches.add((event.by_hand, event.tapped))
        case trial_events.TakenBack():
            del participant.timings[event.round :]
        case trial_events.Paused() if (play := participant.play) and not play.is_practice:
            if state.playing:
                participant.faults.append((play, event))
        case trial_events.ArmHesitated() if (play := participant.play) and not play.is_practice:
            participant.hesitations.append((play, event))
        case trial_events.Probed() if isinstance(participant.step, Form):
            timing = participant.response_time(time, event.seconds)
            participant.add_answers(participant.step, event.answers, timing)
        case trial_events.Corrected() if episode and state.phase is Phase.FINISHED:
            results = participant.results
            last_game = max(index for index, result in enumerate(results) if result.moves)
            results[last_game] = replace(results[last_game], moves=_moves_of(episode), trail=())


def _moves_of(episode: Episode) -> tuple[Move, ...]:
    """A tower's rounds, marked with takeovers and with the operator's reasons for entries."""
    moves = list(episode.in_play.moves)
    for index in {*episode.takeovers, *(height // 2 for height, _ in episode.entered)}:
        if index < len(moves):
            why = "; ".join(reason for height, reason in episode.entered if height // 2 == index)
            moves[index] = replace(moves[index], takeover=index in episode.takeovers, entered=why)
    return tuple(moves)
