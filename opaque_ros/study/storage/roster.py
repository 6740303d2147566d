"""The state that a store's events fold to. Running, resuming, export and analysis all read a study through it."""

import itertools
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.study.design.agenda import Form, Play, Purpose, agenda
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.storage import events
from opaque_ros.study.storage.participant import Done, Move, Participant, Status
from opaque_ros.study.storage.store import EventLog, Record
from opaque_ros.trial import events as trial_events
from opaque_ros.trial.score import gains
from opaque_ros.trial.state import Phase, State, Tower, after


class Roster:
    """`participants` is in order of enrolment, and `reviews` holds each policy's latest."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.participants: dict[str, Participant] = {}
        self.reviews: dict[str, events.PolicyReviewed] = {}
        self.notes: list[str] = []
        self.withdrawals = 0
        self.adopted: events.ProtocolAdopted | None = None
        self._plan: Plan | None = None
        self._trial = State()
        for record in records:
            self.apply(record)

    @property
    def plan(self) -> Plan:
        if self._plan is None:
            raise InputError("this store holds no study, only towers played without a protocol")
        return self._plan

    def is_idle(self, participant: Participant, now: float) -> bool:
        """Whether an online participant has been silent for long enough to count as a dropout. They may return."""
        silent = now - participant.last_seen > 60 * self.plan.protocol.recruiting.dropout_minutes
        return participant.status is Status.ACTIVE and bool(participant.enrolment.key) and silent

    def free_seat(self, now: float) -> int:
        """The first seat that nobody has finished in or is sitting in, so a replacement takes a dropout's."""
        holding = [each for each in self.participants.values() if each.status in (Status.ACTIVE, Status.FINISHED)]
        taken = {each.enrolment.seat for each in holding if not self.is_idle(each, now)}
        return next(seat for seat in itertools.count() if seat not in taken)

    def apply(self, record: Record) -> None:
        event, participant = record.event, self.participants.get(record.participant)
        if participant:
            participant.last_seen = record.time
        if isinstance(event, trial_events.Event):
            self._trial = after(self._trial, event)
            if participant:
                self._apply_trial(participant, event)
            return
        match event:
            case events.ProtocolAdopted():
                self.adopted, self._plan = event, Plan.from_event(event)
            case events.Enrolled():
                steps = agenda(self.plan, event.seat)
                self.participants[record.participant] = Participant(record.participant, event, steps, record.time)
            case events.PolicyReviewed():
                self.reviews[event.policy] = event
            case events.Withdrawn():
                self.withdrawals += 1
            case events.Noted():
                (participant.notes if participant else self.notes).append(event.text)
            case _:
                self._apply_own(self.participants[record.participant], event)

    def _apply_own(self, participant: Participant, event: events.Event) -> None:
        step = participant.step
        participant.revision += 1
        match event:
            case events.Answered() if isinstance(step, Form):
                participant.finish_step(Done(event.answers))
                if any(each.correct and event.answers[each.id] != each.correct for each in step.questions):
                    participant.status = Status.DECLINED if step.purpose is Purpose.CONSENT else Status.SCREENED_OUT
            case events.Practised():
                participant.finish_step(Done())
            case events.Moved() if isinstance(step, Play):
                participant.moves.append(Move(event.human, event.robot, event.gain))
                if len(participant.moves) == self.plan.game(step.task).steps:
                    participant.finish_step(Done(moves=tuple(participant.moves)))
            case events.Voided() if isinstance(play := participant.agenda[event.step], Play):
                if play.number:
                    participant.voided.append((play, event.reason))
                del participant.done[event.step :]
                participant.status = Status.ACTIVE
            case events.DroppedOut():
                participant.notes.append(f"Dropped out: {event.reason}")
                participant.status = Status.DROPPED_OUT

    def _apply_trial(self, participant: Participant, event: trial_events.Event) -> None:
        state, step = self._trial, participant.step
        if isinstance(event, trial_events.Paused) and state.playing and isinstance(step, Play) and step.number:
            participant.faults.append((step, event))
        elif state.tower is None or state.phase is not Phase.FINISHED:
            return
        elif isinstance(event, trial_events.RobotPlaced):
            participant.finish_step(_built(state.tower))
        elif isinstance(event, trial_events.Corrected):
            position = max(place for place, done in enumerate(participant.done) if done.moves)
            participant.done[position] = _built(state.tower)


def read_roster(path: Path) -> Roster:
    """The study in a store, which may be running. Raises `InputError` when the file holds none."""
    with closing(EventLog(path, create=False)) as log:
        roster = Roster(log.read())
    if roster.adopted is None:
        raise InputError(f"{path}: this store holds no study, only towers played without a protocol")
    return roster


def _built(tower: Tower) -> Done:
    points = gains(tower.rounds, tower.game.blocks, tower.game.rewards)
    return Done(
        moves=tuple(
            Move(
                played.person,
                played.robot,
                points[number],
                number in tower.takeovers,
                "; ".join(reason for height, reason in tower.entered if height // 2 == number),
            )
            for number, played in enumerate(tower.rounds)
        )
    )
