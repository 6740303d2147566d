"""An in-person session: a study and a trial that share one log, with one participant at a time."""

from collections.abc import Mapping, Sequence

from opaque_ros.critical import critical_situations
from opaque_ros.errors import InputError
from opaque_ros.rig.checks import bench_game
from opaque_ros.rig.rig_file import Limits
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.policies import any_table
from opaque_ros.study.design.steps import Play
from opaque_ros.study.pages.page import Page, current_page, localised
from opaque_ros.study.protocol.factors import PolicyKind
from opaque_ros.study.session.study import Study, answer_event, check_not_declined
from opaque_ros.study.store import events
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.study.store.participant import Participant, Status
from opaque_ros.trial import events as trial_events
from opaque_ros.trial.machine import Trial, require_reason


class BenchSession:
    """Connects the study, which says which game is due, with the trial, which plays it.

    Args:
        plan: Without one there is no study, and the session only keeps the trial's log.
        lean: The largest lean of a tower at which the trial goes on, as in the rig's limits.
        bench: The options of `GameStarted` that describe this bench, such as `tapped`.

    Raises:
        InputError: If no bench can run the plan, or the log holds a different study.
    """

    def __init__(
        self, log: EventLog, plan: Plan | None, lean: float = Limits.lean, **bench: bool
    ) -> None:
        if plan and (problem := bench_problem(plan)):
            raise InputError(problem)
        self.study = Study(log, plan, online=False if plan else None)
        if plan is None and self.participant and self.participant.status is Status.ACTIVE:
            raise InputError(
                f"{log.path}: a participant is midway through this store's study; give its protocol"
            )
        self.bench = bench
        self.has_plan = plan is not None
        self.trial = Trial(
            lambda new: self._record(*new), max_lean=lean, before=self.study.roster.trial
        )

    @property
    def participant(self) -> Participant | None:
        """The participant who enrolled last, until their session is closed."""
        return self.study.roster.seated

    @property
    def voidable(self) -> int | None:
        """The index in the agenda of the tower being built or, failing that, the last one built."""
        participant = self.participant
        if participant is None or participant.status not in (Status.ACTIVE, Status.FINISHED):
            return None
        if self.trial.state.playing:
            return len(participant.results)
        return max((index for index, _, _ in participant.plays()), default=None)

    def page(self) -> Page:
        """What the participant's screen shows."""
        roster = self.study.roster
        if self.participant:
            return current_page(roster.plan_for(self.participant), self.participant, at_bench=True)
        protocol = roster.plan.protocol
        welcome = Page(title=protocol.title, text=protocol.wording.say("bench_welcome"), ended=True)
        return localised(roster.plan, welcome, at_bench=True)

    def answer(
        self, ticket: str, answers: Mapping[str, str], seconds: Sequence[float] = ()
    ) -> None:
        """Store the answers to the form that is due. A round's last probe resumes the tower."""
        participant = self.participant
        if participant is None:
            return
        event = answer_event(self.study.roster.plan, participant, ticket, answers, seconds)
        if event is None:
            return
        unanswered = (
            participant.play.probes[len(participant.probe_results) :] if participant.play else ()
        )
        if sum(probe.after_move == len(participant.moves) for probe in unanswered) == 1:
            self.trial.answer_probe(trial_events.Probed(event.answers, event.seconds))
        else:
            self.study.record(participant.id, event)

    def enrol(self, participant_id: str, simulated: bool = False) -> None:
        """Close the last session, even if this id is then refused, and seat the next person."""
        self.close()
        self.study.enrol(participant_id, simulated=simulated)

    def cancel_enrolment(self) -> None:
        """Take back the current enrolment. Raises `InputError` once a tower has begun."""
        participant = self._active_participant()
        if not participant.can_be_cancelled:
            raise InputError(
                f"{participant.id} has begun, so the enrolment stands; record a dropout instead"
            )
        self.study.record(participant.id, events.EnrolmentCancelled())

    def close(self) -> None:
        """Clear the last participant's debrief, pay and tower. Their data is then final."""
        participant = self.participant
        if participant and participant.status is Status.ACTIVE:
            raise InputError(f"{participant.id} has not finished; record them as a dropout first")
        self.trial.abandon()
        if participant:
            self.study.record(participant.id, events.SessionClosed())

    def start_episode(self) -> None:
        """Begin the tower that is due, in the condition that was stored for it."""
        play, plan = self._active_participant().step, self.study.roster.plan
        if not isinstance(play, Play) or self.trial.state.playing:
            raise InputError("no game is due now")
        table = plan.table(play)
        check_not_declined(self.study.roster, table)
        script = play.script
        if play.robot_seed:
            # A random robot's blocks do not depend on the person's, so they can be drawn now.
            script = tuple(move.robot for move in plan.begin(play).rolled_out().moves)
        is_supervised = plan.protocol.supervised and not play.is_practice
        critical = critical_situations(table, play.robot_type) if is_supervised else {}
        self.trial.start(
            table,
            play.robot_type,
            script=script,
            probes=tuple(dict.fromkeys(probe.after_move for probe in play.probes)),
            practice=play.is_practice,
            flagged=tuple((situation.step, situation.belief) for situation in critical),
            **self.bench,
        )

    def void(self, reason: str) -> None:
        """Discard the `voidable` tower, so that it is built again."""
        reason, index = require_reason(reason), self.voidable
        if index is None:
            raise InputError("there is no game to void")
        self.trial.abandon()
        self._record(events.TowerVoided(index, reason))

    def drop_out(self, reason: str) -> None:
        """End the study early for this participant. Their data stays, and their seat is freed."""
        participant, reason = self._active_participant(), require_reason(reason)
        self.trial.abandon()
        self.study.record(participant.id, events.DroppedOut(reason))

    def note(self, text: str, about: str | None = None) -> None:
        """Store a note `about` a participant's id, "" for the study, or else the current one."""
        if not text.strip():
            raise InputError("the note is empty")
        if about and about not in self.study.roster.participants:
            raise InputError(f"there is no participant {about[:80]!r}; enrol them first")
        self._record(events.NoteAdded(text.strip()), about=about)

    def _record(self, *new_events: events.Event, about: str | None = None) -> None:
        """Store events under an id, which by default is that of whoever is at the bench."""
        if about is None:
            about = self.participant.id if self.participant and self.has_plan else ""
        self.study.record(about, *new_events)

    def _active_participant(self) -> Participant:
        if self.participant is None or self.participant.status is not Status.ACTIVE:
            raise InputError("no participant is at the bench; enrol one first")
        return self.participant


def bench_problem(plan: Plan) -> str:
    """Why a bench cannot run this study. It is empty if a bench can."""
    if not plan.tables or plan.design.practises_on_road:
        return "this protocol runs in a browser, with `opaque online`"
    for variant, by_policy in plan.tables.items():
        try:
            game = bench_game(any_table(by_policy), f"tasks.{variant}")
        except InputError as error:
            return str(error)
        if game.plane and plan.protocol.supervised:
            return f"tasks.{variant}: only a tower can be supervised; set `supervised: false`"
        kinds = {plan.design.policies[name].kind for name in by_policy}
        if PolicyKind.RANDOM in kinds and not game.is_plain:
            return (
                f"tasks.{variant}: a bench draws a random robot's moves beforehand, so every move "
                "must always be legal; play it online"
            )
    return ""
