"""One participant's progress through their agenda."""

import enum
import functools
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, field

from opaque_ros.study.design.steps import NO_SCREENING, Form, Play, Purpose, Step
from opaque_ros.study.protocol.scales import Exclusions
from opaque_ros.study.protocol.schema import PayRule
from opaque_ros.study.store.events import Enrolled
from opaque_ros.study.store.responses import OPERATOR, FormResponse, ResponseTime, StepResult
from opaque_ros.study.store.terms import Terms
from opaque_ros.trial.events import ArmHesitated, Paused
from opaque_ros.trial.game_in_play import Move


class Status(enum.Enum):
    ACTIVE = "active"
    FINISHED = "finished"
    DECLINED = "declined"
    SCREENED_OUT = "screened out"
    DROPPED_OUT = "dropped out"


@dataclass
class Participant:
    """`done` has an entry for each finished step of `agenda`.

    `moves`, `timings`, `probed` and `wrong_tries` belong to the step under way, which has been
    waiting `since` then. `revision` counts the changes to what they should be shown, so that a
    stale page can be told. `released` is when the operator let another browser take their place,
    until one has. `terms` are those under which they enrolled. `benches` has the `by_hand` and
    `tapped` of each of their towers. `seconds` is the time that they have taken. Unless it
    `is_fully_timed`, it lacks a step during which the machine's clock was set back.
    """

    id: str
    enrolment: Enrolled
    agenda: tuple[Step, ...]
    last_seen: float
    status: Status = Status.ACTIVE
    revision: int = 0
    done: list[StepResult] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    faults: list[tuple[Play, Paused]] = field(default_factory=list)
    voided: list[tuple[Play, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    wrong_tries: list[dict[str, str]] = field(default_factory=list)
    released: float | None = None
    timings: list[ResponseTime] = field(default_factory=list)
    probed: list[StepResult] = field(default_factory=list)
    since: float = 0.0
    enrolled_at: float = 0.0
    has_played: bool = False
    terms: Terms = field(default_factory=Terms)
    hesitations: list[tuple[Play, ArmHesitated]] = field(default_factory=list)
    benches: set[tuple[bool, bool]] = field(default_factory=set)
    seconds: float = 0.0
    is_fully_timed: bool = True

    @property
    def can_be_cancelled(self) -> bool:
        """Whether their enrolment can still be taken back: until their first game begins, the
        practice included.
        """
        return self.status is Status.ACTIVE and not self.has_played

    @property
    def step(self) -> Step | None:
        """The step that is due, which in mid-game may be a probe.

        None once the study is over for them.
        """
        if self.status is not Status.ACTIVE:
            return None
        step = self.agenda[len(self.done)]
        if isinstance(step, Play) and len(self.probed) < len(step.probes):
            probe = step.probes[len(self.probed)]
            return probe if probe.after_move <= len(self.moves) else step
        return step

    @property
    def play(self) -> Play | None:
        """The game that is due or under way, even while a probe holds it up."""
        step = self.agenda[len(self.done)] if self.status is Status.ACTIVE else None
        return step if isinstance(step, Play) else None

    @property
    def levels(self) -> dict[str, str]:
        """Theirs of the between factors."""
        return self.enrolment.levels

    @property
    def failed_checks(self) -> int:
        return sum(
            each.is_missed(filled.answers[each.id])
            for filled in self.forms()
            for each in filled.form.questions
        )

    @property
    def minutes(self) -> float:
        """From their enrolment, which online is their consent, to their last answer or move."""
        return self.seconds / 60

    @property
    def progress(self) -> float:
        """The share of their steps that is done."""
        return len(self.done) / len(self.agenda)

    @functools.cached_property
    def games(self) -> int:
        """How many towers or drives their agenda has, the practice aside."""
        return sum(isinstance(step, Play) and step.number > 0 for step in self.agenda)

    def plays(self) -> Iterator[tuple[int, Play, StepResult]]:
        """Each finished tower or drive but the practice, with its position in the agenda."""
        for position, (step, done) in enumerate(zip(self.agenda, self.done, strict=False)):
            if isinstance(step, Play) and step.number:
                yield position, step, done

    def latest_game(self) -> tuple[Play, tuple[Move, ...]]:
        """The game under way or else the last one finished, with its moves."""
        if self.play:
            return self.play, tuple(self.moves)
        finished = zip(reversed(self.agenda[: len(self.done)]), reversed(self.done), strict=True)
        return next((step, done.moves) for step, done in finished if isinstance(step, Play))

    def forms(self) -> Iterator[FormResponse]:
        """Each form that they have answered, in order, with the probes of each finished game."""
        games: dict[int, tuple[Play, StepResult]] = {}
        for position, (step, done) in enumerate(zip(self.agenda, self.done, strict=False)):
            if isinstance(step, Play):
                games[step.number] = step, done
                for probe, gave in zip(step.probes, done.probes, strict=False):
                    yield FormResponse(
                        position,
                        probe,
                        gave.answers,
                        gave.timings[0],
                        ((step, done),),
                        probe.after_move,
                    )
            else:
                about = tuple(games[number] for number in step.about if number in games)
                moves = len(about[0][1].moves) if len(about) == 1 else None
                yield FormResponse(
                    position, step, done.answers, done.timings[0], about, moves, done.earlier
                )

    def exclusion(self, rules: Exclusions) -> str:
        """Why someone who has finished is left out of the analysis, if they are.

        Simulated people take no time.
        """
        if rules.failed_checks and (failed := self.failed_checks) >= rules.failed_checks:
            return f"failed {failed} attention check{'s' * (failed > 1)}"
        if wrong := next(self._wrongly_answered(), None):
            return f"answered {wrong} wrongly"
        if self.enrolment.simulated:
            return ""
        if rules.under_minutes and self.is_fully_timed and self.minutes < rules.under_minutes:
            return f"finished in {self.minutes:.1f} min"
        if rules.move_under_seconds:
            timings = (timing for _, _, done in self.plays() for timing in done.timings)
            seconds = [timing.seconds for timing in timings if timing.clock != OPERATOR]
            if seconds and (median := statistics.median(seconds)) < rules.move_under_seconds:
                return f"took a median of {median:.2f} s a move"
        return ""

    @property
    def pay_rule(self) -> PayRule:
        """How they are paid as they stand.

        Only declining, or failing the comprehension questions, earns nothing.
        """
        if self.status is Status.FINISHED:
            return PayRule.FULL
        if not self.done or self.status is Status.DECLINED:
            return PayRule.NOTHING
        if self.status is not Status.SCREENED_OUT:
            return self.terms.pay.unfinished or (
                PayRule.PRORATED if self.enrolment.key else PayRule.FULL
            )
        last, *ahead = self.agenda[len(self.done) - 1 :]
        if isinstance(last, Form) and last.purpose is Purpose.COMPREHENSION:
            return PayRule.NOTHING
        has_played_all = self.has_played and not any(isinstance(step, Play) for step in ahead)
        return PayRule.FULL if has_played_all else PayRule.PRORATED

    def payment(self) -> tuple[float, float]:
        """The base and the bonus earned so far, under the terms that they met."""
        pay, rule = self.terms.pay, self.pay_rule
        if rule is PayRule.NOTHING:
            return 0.0, 0.0
        base = pay.base if rule is PayRule.FULL else round(pay.base * self.progress, 2)
        bonuses = sum(done.reward > pay.bonus_over for _, _, done in self.plays())
        return base, round(pay.bonus * bonuses, 9)

    def count_time(self, now: float, by_browser: tuple[float, ...]) -> None:
        """Add the time since their last event.

        Where the clock has been set back, only their browser knows it.
        """
        if now >= self.since:
            self.seconds += now - self.since
        elif by_browser:
            self.seconds += by_browser[0]
        else:
            self.is_fully_timed = False
        self.since = now

    def finish_step(self, done: StepResult) -> None:
        self.done.append(done)
        self._begin_step()
        self.revision += 1
        if len(self.done) == len(self.agenda):
            self.status = Status.FINISHED

    def finish_game(self) -> None:
        self.finish_step(
            StepResult({}, tuple(self.moves), (), tuple(self.timings), tuple(self.probed))
        )

    def take_move(self, move: Move, last: bool, timing: ResponseTime) -> None:
        self.revision += 1
        self.moves.append(move)
        self.timings.append(timing)
        if last:
            self.finish_game()

    def take_answers(self, form: Form, answers: dict[str, str], timing: ResponseTime) -> None:
        """A wrong answer uses up one of the form's tries, and at the last ends the study."""
        self.revision += 1
        if form.after_move:
            self.probed.append(StepResult(answers, timings=(timing,)))
            return
        wrong = form.tries != NO_SCREENING and bool(_wrong_answers(form, answers))
        if wrong and len(self.wrong_tries) + 1 < form.tries:
            self.wrong_tries.append(answers)
            return
        self.finish_step(StepResult(answers, (), tuple(self.wrong_tries), (timing,)))
        if wrong:
            self.status = (
                Status.DECLINED if form.purpose is Purpose.CONSENT else Status.SCREENED_OUT
            )

    def void(self, position: int, reason: str) -> None:
        """Go back to the game at `position` of the agenda."""
        play = self.agenda[position]
        if isinstance(play, Play) and play.number:
            self.voided.append((play, reason))
        del self.done[position:]
        self._begin_step()
        self.revision += 1
        self.status = Status.ACTIVE

    def drop_out(self, reason: str) -> None:
        self.notes.append(f"Dropped out: {reason}")
        self.revision += 1
        self.status = Status.DROPPED_OUT

    def _begin_step(self) -> None:
        self.moves, self.timings, self.probed, self.wrong_tries = [], [], [], []

    def _wrongly_answered(self) -> Iterator[str]:
        for step, done in zip(self.agenda, self.done, strict=False):
            if isinstance(step, Form) and step.tries == NO_SCREENING:
                yield from _wrong_answers(step, done.answers)


def _wrong_answers(form: Form, answers: dict[str, str]) -> list[str]:
    return [
        question.id
        for question in form.questions
        if question.correct and answers[question.id] != question.correct
    ]
