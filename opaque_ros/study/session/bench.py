"""An in-person session: a study and a trial on one log, with one participant at the bench at a
time.
"""

from collections.abc import Mapping, Sequence

from opaque_ros.critical import critical_situations
from opaque_ros.errors import InputError
from opaque_ros.rig.checks import tower_game
from opaque_ros.rig.rig_file import Limits
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.steps import Play
from opaque_ros.study.pages.page import Page, current_page, localised
from opaque_ros.study.protocol.schema import StudyKind
from opaque_ros.study.session.decisions import answering
from opaque_ros.study.session.study import Study
from opaque_ros.study.store import events
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.study.store.participant import Participant, Status
from opaque_ros.trial import events as trial_events
from opaque_ros.trial.machine import Trial, require_reason


class BenchSession:
    """Without a `plan` it only keeps a trial's log.

    `bench` holds the options of `TowerStarted` that describe it.

    Raises:
        InputError: when the plan is not a tower study, or the log holds a study other than it.
    """

    def __init__(
        self, log: EventLog, plan: Plan | None, lean: float = Limits.lean, **bench: bool
    ) -> None:
        if plan:
            check_for_bench(plan)
        self.study = Study(log, plan, online=False if plan else None)
        if plan is None and self.participant and self.participant.status is Status.ACTIVE:
            raise InputError(
                f"{log.path}: a participant is midway through this store's study; give its protocol"
            )
        self.bench = bench
        self._in_study = plan is not None
        self.trial = Trial(self._record, max_lean=lean, before=self.study.roster.trial)

    @property
    def participant(self) -> Participant | None:
        """Whoever was enrolled last, until their session is closed."""
        return self.study.roster.seated

    @property
    def voidable(self) -> int | None:
        """The position in the participant's agenda of the tower being built or, failing that, the
        last one built.
        """
        participant = self.participant
        if participant is None or participant.status not in (Status.ACTIVE, Status.FINISHED):
            return None
        if self.trial.state.playing:
            return len(participant.done)
        return max((position for position, _, _ in participant.plays()), default=None)

    def page(self) -> Page:
        plan, participant = self.study.roster.plan, self.participant
        if participant is None:
            welcome = Page(
                title=plan.protocol.title,
                text=plan.protocol.wording.say("bench_welcome"),
                ended=True,
            )
            return localised(plan, welcome, at_bench=True)
        return current_page(self.study.roster.plan_for(participant), participant, at_bench=True)

    def answer(
        self, ticket: str, answers: Mapping[str, str], seconds: Sequence[float] = ()
    ) -> None:
        """Store the answers to the form that is due.

        The last of those between two rounds lets the tower go on.
        """
        participant = self.participant
        if not (
            participant
            and (given := answering(self.study.roster.plan, participant, ticket, answers, seconds))
        ):
            return
        waiting = participant.play.probes[len(participant.probed) :] if participant.play else ()
        if sum(probe.after_move == len(participant.moves) for probe in waiting) == 1:
            self.trial.answer_probe(trial_events.Probed(given.answers, given.seconds))
        else:
            self.study.record(participant.id, given)

    def enrol(self, name: str, simulated: bool = False) -> None:
        """Seat the next participant.

        The last one's session is closed first, even if this id is then refused.
        """
        self.close()
        self.study.enrol(name, simulated=simulated)

    def cancel_enrolment(self) -> None:
        """Take back the enrolment of whoever is at the bench.

        Raises `InputError` once their first tower has begun.
        """
        self.study.cancel_enrolment(self._active())

    def close(self) -> None:
        """Take the last participant's debrief, pay and tower off the screen.

        Their data can no longer be changed.
        """
        if self.participant and self.participant.status is Status.ACTIVE:
            raise InputError(
                f"{self.participant.id} has not finished; record them as a dropout first"
            )
        self.trial.abandon()
        if self.participant:
            self.study.record(self.participant.id, events.SessionClosed())

    def start_tower(self) -> None:
        """Begin the tower that is due, under the condition that was stored for it."""
        step, plan = self._active().step, self.study.roster.plan
        if not isinstance(step, Play) or self.trial.state.playing:
            raise InputError("no tower is due now")
        table = plan.table(step)
        self.study.check_not_declined(table)
        watched = (
            critical_situations(table, step.robot_type)
            if plan.protocol.supervised and step.number
            else {}
        )
        self.trial.start(
            table,
            step.robot_type,
            script=tuple(move.robot for move in plan.begin(step).rolled_out().moves)
            if step.luck
            else step.script,
            probes=tuple(dict.fromkeys(probe.after_move for probe in step.probes)),
            practice=not step.number,
            flagged=tuple((situation.step, situation.belief) for situation in watched),
            **self.bench,
        )

    def void(self, reason: str) -> None:
        """Discard the `voidable` tower, so that it is built again."""
        reason, position = require_reason(reason), self.voidable
        if position is None:
            raise InputError("there is no tower to void")
        self.trial.abandon()
        self.study.record(self._owner, events.TowerVoided(position, reason))

    def drop_out(self, reason: str) -> None:
        """End the study early for the participant at the bench.

        Their data stays, and their seat is free again.
        """
        participant, reason = self._active(), require_reason(reason)
        self.trial.abandon()
        self.study.record(participant.id, events.DroppedOut(reason))

    def note(self, text: str, about: str | None = None) -> None:
        """File a note under the id `about`, under the study if that is empty, or by default under
        whoever is seated.
        """
        if not text.strip():
            raise InputError("the note is empty")
        if about and about not in self.study.roster.participants:
            raise InputError(f"there is no participant {about[:80]!r}; enrol them first")
        self.study.record(self._owner if about is None else about, events.NoteAdded(text.strip()))

    @property
    def _owner(self) -> str:
        return self.participant.id if self.participant and self._in_study else ""

    def _active(self) -> Participant:
        if self.participant is None or self.participant.status is not Status.ACTIVE:
            raise InputError("no participant is at the bench; enrol one first")
        return self.participant

    def _record(self, happened: Sequence[trial_events.Event]) -> None:
        self.study.record(self._owner, *happened)


def check_for_bench(plan: Plan) -> None:
    """Raise `InputError` unless every game of the plan is a tower that a bench can play."""
    if plan.protocol.kind in (StudyKind.DRIVING, StudyKind.TRUST):
        raise InputError(
            f"a {plan.protocol.kind.value} protocol runs in a browser, with `opaque online`"
        )
    for variant, tables in plan.tables.items():
        tower_game(next(iter(tables.values())), f"tasks.{variant}")
