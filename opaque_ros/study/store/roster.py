"""The state that a store's events fold to.

Running, resuming, export and analysis all read a study through it.
"""

import functools
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.steps import Form, Play
from opaque_ros.study.store import events
from opaque_ros.study.store._uncollected import uncollected
from opaque_ros.study.store.admission import BrowserRegistry, SeatAllocator
from opaque_ros.study.store.event_log import StoredEvent, read_events
from opaque_ros.study.store.migrations import agenda_in_version_1
from opaque_ros.study.store.participant import Participant, Status
from opaque_ros.study.store.responses import BROWSER, LOG, OPERATOR, ResponseTime, StepResult
from opaque_ros.study.store.step_catalog import StepCatalog
from opaque_ros.study.store.terms import Terms, TermsChanged
from opaque_ros.trial import events as trial_events
from opaque_ros.trial.game_in_play import Move
from opaque_ros.trial.state import Phase, Tower, TrialState, apply_event

_TRIAL_EVENTS = frozenset(trial_events.Event.__args__)
_TOWERS_REMEMBERED = 1024
_OFF_THE_CLOCK = (
    events.BrowserReleased,
    events.NoteAdded,
    events.SessionClosed,
    trial_events.ArmHesitated,
)
"""These show the participant nothing new, so no response time counts from them."""
_TIMED = (events.FormAnswered, events.MovePlayed, trial_events.Probed)


class Roster:
    """A study as its log tells it.

    Attributes:
        participants: by id, in order of enrolment.
        seated: whoever was enrolled last, until their session is closed.
        cancelled: the ids whose enrolment was cancelled. They stay in the log until they are
        withdrawn.
        trial: the bench's state.
        reviews: each policy's latest, by its fingerprint.
        notes: those about the study, and about no participant.
        versions: those of the package under which the study has run, where the log says.
        changes: each change of pay, consent text or names after the first enrolment.
        consent_rewordings: how often the consent text has changed, before the first enrolment too.
        lost_events: whether the store was recovered from a copy that lacked some.
    """

    def __init__(self, records: Iterable[StoredEvent] = ()) -> None:
        self.participants: dict[str, Participant] = {}
        self.seated: Participant | None = None
        self.cancelled: set[str] = set()
        self.trial = TrialState()
        self.reviews: dict[str, events.PolicyReviewed] = {}
        self.notes: list[str] = []
        self.withdrawals = 0
        self.versions: list[str] = []
        self.changes: list[TermsChanged] = []
        self.consent_rewordings = 0
        self.lost_events = False
        self.adopted: events.ProtocolAdopted | None = None
        self.glossary, self.browsers = StepCatalog(), BrowserRegistry()
        self._plan: Plan | None = None
        self._terms = Terms()
        self._earlier_plans: list[tuple[Terms, Plan]] = []
        self._seats = SeatAllocator(self._is_replaced)
        self._by_folded_id: dict[str, Participant] = {}
        with uncollected():
            for record in records:
                self.apply(record)

    @property
    def plan(self) -> Plan:
        if self._plan is None:
            raise InputError("this store holds no study, only towers played without a protocol")
        return self._plan

    @property
    def simulated(self) -> bool:
        """Whether the participants are simulated. A store holds only one sort."""
        first = next(iter(self.participants.values()), None)
        return first is not None and first.enrolment.simulated

    def plan_for(self, participant: Participant) -> Plan:
        """Today's plan, with the pay and the names under which they enrolled."""
        terms = participant.terms
        if terms == self._terms:
            return self.plan
        for known, plan in self._earlier_plans:
            if known == terms:
                return plan
        plan = replace(
            self.plan, protocol=replace(self.plan.protocol, pay=terms.pay, names=terms.names)
        )
        self._earlier_plans.append((terms, plan))
        return plan

    def history(self) -> list[str]:
        """Sentences on what changed while the study ran, for its report."""
        sentences = [sentence for change in self.changes for sentence in change.sentences()]
        if self.lost_events:
            sentences.append(
                "The store was recovered from an incomplete copy, so some replies were lost."
            )
        return sentences

    def find(self, name: str) -> Participant | None:
        """Whoever has this id, in any letter case."""
        return self._by_folded_id.get(name.casefold())

    def is_idle(self, participant: Participant, now: float) -> bool:
        """Whether an online participant has been silent for long enough to count as a dropout.

        They may return.
        """
        silent = participant.last_seen < self._silent_since(now)
        return participant.status is Status.ACTIVE and bool(participant.enrolment.key) and silent

    def free_seat(self, now: float, promised: Collection[int] = ()) -> int:
        """The first seat that nobody has finished in or is sitting in, so a replacement takes a
        dropout's.
        """
        return self._seats.first_free(self._silent_since(now), promised)

    def apply(self, record: StoredEvent) -> None:
        event, participant = record.event, self.participants.get(record.participant)
        if type(event) in _TRIAL_EVENTS:
            self.trial = apply_event(self.trial, event)  # type: ignore[arg-type]
            if participant:
                self._follow_trial(participant, event, record.time)
        elif participant:
            self._apply_own(participant, event, record.time)
        else:
            self._apply_common(record)
        if participant:
            self._seats.notice(participant)
            if not isinstance(event, events.BrowserReleased):
                participant.last_seen = record.time
            if not isinstance(event, _OFF_THE_CLOCK):
                participant.count_time(
                    record.time, event.seconds if isinstance(event, _TIMED) else ()
                )

    def _is_replaced(self, participant: Participant) -> bool:
        rules = self.plan.protocol.exclude
        return rules.replace and bool(participant.exclusion(rules))

    def _silent_since(self, now: float) -> float:
        return now - 60 * self.plan.protocol.recruiting.dropout_minutes

    def _apply_common(self, record: StoredEvent) -> None:
        match event := record.event:
            case events.ProtocolAdopted():
                self._adopt(event, record.time)
            case events.EventsLost():
                self.lost_events = True
            case events.StepPartDefined():
                self.glossary.learn(event)
            case events.Enrolled():
                self._enrol(record.participant, event, record.time)
            case events.PolicyReviewed():
                self.reviews[event.policy] = event
            case events.NoteAdded():
                self.notes.append(event.text)
            case events.Withdrawn():
                self.withdrawals += 1
                # The erased enrolment may have been all that ended the session before it.
                if self.seated and self.seated.status is not Status.ACTIVE:
                    self.seated = None

    def _adopt(self, event: events.ProtocolAdopted, time: float) -> None:
        self.adopted, self._plan = event, Plan.from_event(event)
        if event.version and event.version not in self.versions:
            self.versions.append(event.version)
        before, self._terms = self._terms, Terms.of(event.protocol)
        self._earlier_plans = []
        if before.consent not in ("", self._terms.consent):
            self.consent_rewordings += 1
        if self.participants and before != self._terms:
            self.changes.append(TermsChanged(time, len(self.participants), before, self._terms))
        if self._terms.pay.has_amounts and not before.pay.has_amounts:
            # No amount was promised, so stating one takes nothing from anyone.
            for participant in self.participants.values():
                participant.terms = replace(participant.terms, pay=self._terms.pay)

    def _enrol(self, name: str, event: events.Enrolled, time: float) -> None:
        steps = tuple(map(self.glossary.step, event.agenda)) or agenda_in_version_1(
            self.plan, event.seat
        )
        participant = Participant(
            name, event, steps, time, since=time, enrolled_at=time, terms=self._terms
        )
        self.seated = participant
        self.participants[name] = self._by_folded_id[name.casefold()] = participant
        self._seats.seat(participant)
        if event.key:
            self.browsers.admit(event.key, participant)

    def _cancel(self, participant: Participant) -> None:
        del self.participants[participant.id], self._by_folded_id[participant.id.casefold()]
        self._seats.unseat(participant)
        self.cancelled.add(participant.id)
        self.seated = None

    def _apply_own(self, participant: Participant, event: events.Event, time: float) -> None:
        step = participant.step
        match event:
            case events.MovePlayed() if isinstance(step, Play):
                # Version 1 did not mark the last move, and its games never ended early.
                last = event.last or len(participant.moves) + 1 == self.plan.table(step).game.steps
                move = Move(event.human, event.robot, event.gain, outcome=event.outcome)
                participant.has_played = True
                participant.take_move(move, last, _timing(participant, time, event.seconds))
            case events.FormAnswered() if isinstance(step, Form):
                participant.take_answers(
                    step, event.answers, _timing(participant, time, event.seconds)
                )
            case events.EnrolmentCancelled():
                self._cancel(participant)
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
                participant.released = time
            case events.BrowserAdmitted():
                participant.released = None
                self.browsers.admit(event.key, participant)

    def _follow_trial(self, participant: Participant, event: events.Event, time: float) -> None:
        state = self.trial
        match event:
            case trial_events.TowerStarted():
                participant.has_played = True
                participant.benches.add((event.by_hand, event.tapped))
            case trial_events.TakenBack():
                del participant.timings[event.round :]
            case trial_events.Paused() if (
                state.playing and (play := participant.play) and play.number
            ):
                participant.faults.append((play, event))
            case trial_events.ArmHesitated() if (play := participant.play) and play.number:
                participant.hesitations.append((play, event))
            case trial_events.PersonPlaced():
                timing, is_typed = (
                    _timing(participant, time),
                    event.reason or (state.tower and state.tower.setup.tapped),
                )
                participant.timings.append(timing._replace(clock=OPERATOR) if is_typed else timing)
            case trial_events.Probed() if isinstance(probe := participant.step, Form):
                participant.take_answers(
                    probe, event.answers, _timing(participant, time, event.seconds)
                )
            case trial_events.RobotPlaced() if state.tower and state.phase in (
                Phase.ASKING,
                Phase.FINISHED,
            ):
                participant.moves = list(_moves_of(state.tower))
                if state.phase is Phase.FINISHED:
                    participant.finish_game()
            case trial_events.Corrected() if state.tower and state.phase is Phase.FINISHED:
                position = max(place for place, done in enumerate(participant.done) if done.moves)
                participant.done[position] = replace(
                    participant.done[position], moves=_moves_of(state.tower)
                )


def read_roster(path: Path) -> Roster:
    """The study in a store, which may be running. Raises `InputError` when the file holds none."""
    roster = Roster(read_events(path))
    if roster.adopted is None:
        raise InputError(
            f"{path}: this store holds no study, only towers played without a protocol"
        )
    return roster


def status_of(roster: Roster, participant: Participant, now: float) -> Status:
    """The status that every page, export and report gives: someone long silent online has dropped
    out.
    """
    return Status.DROPPED_OUT if roster.is_idle(participant, now) else participant.status


def _timing(participant: Participant, time: float, seconds: tuple[float, ...] = ()) -> ResponseTime:
    return (
        ResponseTime(seconds[0], BROWSER, seconds[1:])
        if seconds
        else ResponseTime(max(time - participant.since, 0.0), LOG)
    )


@functools.lru_cache(maxsize=_TOWERS_REMEMBERED)
def _moves_of(tower: Tower) -> tuple[Move, ...]:
    moves = []
    for number, move in enumerate(tower.in_play.moves):
        reasons = "; ".join(reason for height, reason in tower.entered if height // 2 == number)
        moves.append(replace(move, takeover=number in tower.takeovers, entered=reasons))
    return tuple(moves)
