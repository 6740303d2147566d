"""An in-person session: a study and a trial on one log, with one participant at the bench at a time."""

from collections.abc import Sequence

from opaque_ros.critical import critical_situations
from opaque_ros.errors import InputError
from opaque_ros.rig import Limits
from opaque_ros.study.conduct.pages import Page, page_of
from opaque_ros.study.conduct.study import Study, check_id
from opaque_ros.study.design.agenda import Play
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.protocol import Kind
from opaque_ros.study.storage import events
from opaque_ros.study.storage.participant import Participant, Status
from opaque_ros.study.storage.store import EventLog
from opaque_ros.trial import events as trial_events
from opaque_ros.trial.machine import Trial, require_reason


class Session:
    """Without a `plan` it only keeps a trial's log. `bench` holds the options of `TowerStarted` that describe it.

    Raises:
        InputError: when the plan is not a tower study, or the log holds a study other than it.
    """

    def __init__(self, log: EventLog, plan: Plan | None, lean: float = Limits.lean, **bench: bool) -> None:
        if plan and plan.protocol.kind is not Kind.TOWERS:
            raise InputError(f"a {plan.protocol.kind.value} protocol runs in a browser, with `opaque online`")
        self.study = Study(log, plan)
        if plan is None and self.participant and self.participant.status is Status.ACTIVE:
            raise InputError(f"{log.path}: a participant is midway through this store's study; give its protocol")
        self.bench = bench
        self._in_study = plan is not None
        history = [record.event for record in self.study.history if isinstance(record.event, trial_events.Event)]
        self.trial = Trial(self._record, history, lean)

    @property
    def participant(self) -> Participant | None:
        """Whoever was enrolled last."""
        return next(reversed(self.study.roster.participants.values()), None)

    def page(self) -> Page:
        plan, participant = self.study.roster.plan, self.participant
        if participant is None:
            return Page(title=plan.protocol.title, text="Welcome. We will begin shortly.", ended=True)
        return page_of(plan, participant)

    def enrol(self, name: str, simulated: bool = False) -> None:
        if self.participant and self.participant.status is Status.ACTIVE:
            raise InputError(f"{self.participant.id} has not finished; record them as a dropout first")
        check_id(name)
        self.trial.abandon()
        self.study.enrol(name, simulated=simulated)

    def start_tower(self) -> None:
        """Begin the tower that is due, under its scheduled condition."""
        step, plan = self._active().step, self.study.roster.plan
        if not isinstance(step, Play) or self.trial.state.playing:
            raise InputError("no tower is due now")
        table = plan.tables[step.task][step.algorithm]
        self.study.check_not_declined(table)
        watched = critical_situations(table, step.robot_type) if plan.protocol.supervised and step.number else {}
        self.trial.start(
            table,
            step.robot_type,
            script=() if step.number else plan.protocol.practice,
            flagged=tuple((situation.step, situation.belief) for situation in watched),
            **self.bench,
        )

    def void(self, reason: str) -> None:
        """Discard the tower being built or, failing that, the last one built, so that it is built again."""
        participant, reason = self.participant, require_reason(reason)
        if participant is None or participant.status not in (Status.ACTIVE, Status.FINISHED):
            raise InputError("no participant is at the bench")
        built = [position for position, _, _ in participant.plays()]
        if not (self.trial.state.playing or built):
            raise InputError("there is no tower to void")
        position = len(participant.done) if self.trial.state.playing else built[-1]
        self.trial.abandon()
        self.study.record(participant.id, events.Voided(position, reason))

    def drop_out(self, reason: str) -> None:
        """End the study early for the participant at the bench. Their data stays, and their seat is free again."""
        participant, reason = self._active(), require_reason(reason)
        self.trial.abandon()
        self.study.record(participant.id, events.DroppedOut(reason))

    def note(self, text: str) -> None:
        if not text.strip():
            raise InputError("the note is empty")
        self.study.record(self._owner, events.Noted(text.strip()))

    @property
    def _owner(self) -> str:
        return self.participant.id if self.participant and self._in_study else ""

    def _active(self) -> Participant:
        if self.participant is None or self.participant.status is not Status.ACTIVE:
            raise InputError("no participant is at the bench; enrol one first")
        return self.participant

    def _record(self, happened: Sequence[trial_events.Event]) -> None:
        self.study.record(self._owner, *happened)
