"""One participant's progress through their agenda, with their pay and any exclusion."""

import enum
import functools
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timezone

from opaque_ros.study.design.steps import NO_SCREENING, Form, Play, Step
from opaque_ros.study.protocol.factors import Purpose
from opaque_ros.study.protocol.scales import Exclusions
from opaque_ros.study.protocol.schema import Pay, PayRule, Protocol
from opaque_ros.study.store.events import Enrolled
from opaque_ros.study.store.responses import FormResponse, ResponseTime, StepResult
from opaque_ros.text import counted
from opaque_ros.trial.events import ArmHesitated, Paused
from opaque_ros.trial.game_in_play import Move


@dataclass(frozen=True)
class Terms:
    pay: Pay = field(default_factory=Pay)
    consent: str = ""
    names: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, protocol: Protocol) -> "Terms":
        return cls(protocol.pay, protocol.texts.consent, protocol.names)


@dataclass(frozen=True)
class TermsChange:
    """A change of terms at `time`, in Unix seconds, after this many `enrolments`."""

    time: float
    enrolments: int
    before: Terms
    after: Terms

    def sentences(self) -> list[str]:
        """A sentence for the report on each thing that changed."""
        day = datetime.fromtimestamp(self.time, timezone.utc)
        when = f"on {day:%Y-%m-%d}, after {counted(self.enrolments, 'enrolment')}"
        sentences = []
        if self.before.pay != self.after.pay:
            sentences.append(f"The pay changed {when}{self._pay_detail()}.")
        if self.before.consent != self.after.consent:
            sentences.append(f"The consent text changed {when}.")
        if self.before.names != self.after.names:
            sentences.append(f"The names shown to participants changed {when}.")
        return sentences

    def _pay_detail(self) -> str:
        old, new = self.before.pay, self.after.pay
        if new.has_amounts and not old.has_amounts:
            return "; none had been stated, so it holds for those too"
        if old.unfinished is new.unfinished:
            return ""
        rules = [pay.unfinished.value if pay.unfinished else "the default" for pay in (old, new)]
        return f": for whoever enrolled later and did not finish, from {rules[0]} to {rules[1]}"


class Status(enum.Enum):
    ACTIVE = "active"
    FINISHED = "finished"
    DECLINED = "declined"
    SCREENED_OUT = "screened out"
    DROPPED_OUT = "dropped out"


@dataclass
class Participant:
    """The state that a participant's events add up to. Times are in Unix seconds.

    Attributes:
        agenda: Every step that they are to go through.
        terms: The pay, consent text and names under which they enrolled.
        revision: Counts the changes to what they should be shown, so that a stale page is noticed.
        results: The result of each finished step of the agenda.
        moves: Those of the game under way. `timings` has the response time of each.
        probe_results: Those of the forms between the moves of the game under way.
        wrong_tries: The wrong answers so far to the form that is due.
        benches: The `by_hand` and `tapped` settings of their towers.
        last_seen: When they were last heard from.
        waiting_since: When they were last shown something new. Response times count from then.
        released_at: When the operator let another browser take over, until one has.
        seconds: The time that they have taken so far.
        is_fully_timed: False if `seconds` lacks a step during which the clock was set back.
    """

    id: str
    enrolment: Enrolled
    agenda: tuple[Step, ...]
    terms: Terms = field(default_factory=Terms)
    status: Status = Status.ACTIVE
    revision: int = 0
    has_played: bool = False
    results: list[StepResult] = field(default_factory=list)

    moves: list[Move] = field(default_factory=list)
    timings: list[ResponseTime] = field(default_factory=list)
    probe_results: list[StepResult] = field(default_factory=list)
    wrong_tries: list[dict[str, str]] = field(default_factory=list)

    faults: list[tuple[Play, Paused]] = field(default_factory=list)
    hesitations: list[tuple[Play, ArmHesitated]] = field(default_factory=list)
    voided: list[tuple[Play, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    benches: set[tuple[bool, bool]] = field(default_factory=set)

    enrolled_at: float = 0.0
    last_seen: float = 0.0
    waiting_since: float = 0.0
    released_at: float | None = None
    seconds: float = 0.0
    is_fully_timed: bool = True

    # Where they stand

    @property
    def step(self) -> Step | None:
        """The step that is due, which in mid-game may be a probe. None once they have ended."""
        if self.status is not Status.ACTIVE:
            return None
        step = self.agenda[len(self.results)]
        if isinstance(step, Play) and len(self.probe_results) < len(step.probes):
            probe = step.probes[len(self.probe_results)]
            if probe.after_move <= len(self.moves):
                return probe
        return step

    @property
    def play(self) -> Play | None:
        """The game that is due or under way, even while a probe holds it up."""
        step = self.agenda[len(self.results)] if self.status is Status.ACTIVE else None
        return step if isinstance(step, Play) else None

    @property
    def is_online(self) -> bool:
        return bool(self.enrolment.key)

    @property
    def can_be_cancelled(self) -> bool:
        """An enrolment can be taken back until the first game, or the practice, begins."""
        return self.status is Status.ACTIVE and not self.has_played

    @property
    def levels(self) -> dict[str, str]:
        """Their level of each between-participants factor."""
        return self.enrolment.levels

    @property
    def progress(self) -> float:
        """The share of their steps that is done."""
        return len(self.results) / len(self.agenda)

    @property
    def minutes(self) -> float:
        """The time from their enrolment, which online is their consent, to their last reply."""
        return self.seconds / 60

    @functools.cached_property
    def game_count(self) -> int:
        """The number of games in their agenda, without the practice."""
        return sum(isinstance(step, Play) and not step.is_practice for step in self.agenda)

    # What they have done

    def plays(self) -> Iterator[tuple[int, Play, StepResult]]:
        """Each finished game but the practice, with its index in the agenda and its result."""
        for index, (step, result) in enumerate(self._finished_steps()):
            if isinstance(step, Play) and not step.is_practice:
                yield index, step, result

    def latest_game(self) -> tuple[Play, tuple[Move, ...]]:
        """The game under way or else the last one finished, with its moves."""
        if self.play:
            return self.play, tuple(self.moves)
        latest_first = reversed(list(self._finished_steps()))
        return next((step, result.moves) for step, result in latest_first if isinstance(step, Play))

    def responses(self) -> Iterator[FormResponse]:
        """Each form that they have answered, in order, including the probes of finished games."""
        games_by_number: dict[int, tuple[Play, StepResult]] = {}
        for index, (step, result) in enumerate(self._finished_steps()):
            if isinstance(step, Play):
                game = games_by_number[step.number] = step, result
                for probe, reply in zip(step.probes, result.probes, strict=False):
                    timing = reply.timings[0]
                    yield FormResponse(
                        index, probe, reply.answers, timing, (game,), probe.after_move
                    )
                continue
            games = tuple(
                games_by_number[number] for number in step.about if number in games_by_number
            )
            moves_before = len(games[0][1].moves) if len(games) == 1 else None
            yield FormResponse(
                index, step, result.answers, result.timings[0], games, moves_before, result.earlier
            )

    def _finished_steps(self) -> Iterator[tuple[Step, StepResult]]:
        return zip(self.agenda, self.results, strict=False)

    # Exclusion and pay

    @property
    def failed_checks(self) -> int:
        """The number of attention checks that they have failed."""
        return sum(
            question.is_missed(response.answers[question.id])
            for response in self.responses()
            for question in response.form.questions
        )

    def exclusion(self, rules: Exclusions) -> str:
        """Why someone who has finished is left out of the analysis. It is empty if they are not."""
        failed = self.failed_checks if rules.failed_checks else 0
        if rules.failed_checks and failed >= rules.failed_checks:
            return f"failed {counted(failed, 'attention check')}"
        for step, result in self._finished_steps():
            if isinstance(step, Form) and step.tries == NO_SCREENING:
                wrong = _wrong_answers(step, result.answers)
                if wrong:
                    return f"answered {wrong[0]} wrongly"
        return "" if self.enrolment.simulated else self._exclusion_for_speed(rules)

    def _exclusion_for_speed(self, rules: Exclusions) -> str:
        if rules.under_minutes and self.is_fully_timed and self.minutes < rules.under_minutes:
            return f"finished in {self.minutes:.1f} min"
        if rules.move_under_seconds:
            timings = (timing for _, _, result in self.plays() for timing in result.timings)
            seconds = [timing.seconds for timing in timings if timing.is_reaction]
            if seconds and statistics.median(seconds) < rules.move_under_seconds:
                return f"took a median of {statistics.median(seconds):.2f} s a move"
        return ""

    @property
    def pay_rule(self) -> PayRule:
        """The rule by which they are paid, if they stop where they are."""
        if self.status is Status.FINISHED:
            return PayRule.FULL
        if not self.results or self.status is Status.DECLINED:
            return PayRule.NOTHING
        if self.status is not Status.SCREENED_OUT:
            default = PayRule.PRORATED if self.is_online else PayRule.FULL
            return self.terms.pay.unfinished or default
        failed_form, *remaining = self.agenda[len(self.results) - 1 :]
        if isinstance(failed_form, Form) and failed_form.purpose is Purpose.COMPREHENSION:
            return PayRule.NOTHING
        has_games_left = any(isinstance(step, Play) for step in remaining)
        return PayRule.FULL if self.has_played and not has_games_left else PayRule.PRORATED

    def payment(self) -> tuple[float, float]:
        """The base pay and the bonus that they have earned so far, under their terms."""
        pay, rule = self.terms.pay, self.pay_rule
        if rule is PayRule.NOTHING:
            return 0.0, 0.0
        base = pay.base if rule is PayRule.FULL else round(pay.base * self.progress, 2)
        bonus_games = sum(result.reward > pay.bonus_over for _, _, result in self.plays())
        return base, round(pay.bonus * bonus_games, 9)

    # Changes, which the roster makes as it replays events

    def add_elapsed_time(self, now: float, browser_seconds: tuple[float, ...]) -> None:
        """Add the time since their last event. If the clock was set back, use the browser's."""
        if now >= self.waiting_since:
            self.seconds += now - self.waiting_since
        elif browser_seconds:
            self.seconds += browser_seconds[0]
        else:
            self.is_fully_timed = False
        self.waiting_since = now

    def add_move(self, move: Move, is_last: bool, timing: ResponseTime) -> None:
        self.revision += 1
        self.moves.append(move)
        self.timings.append(timing)
        if is_last:
            self.finish_game()

    def add_answers(self, form: Form, answers: dict[str, str], timing: ResponseTime) -> None:
        """A wrong answer uses up one of the form's tries, and at the last try ends the study."""
        self.revision += 1
        if form.after_move:
            self.probe_results.append(StepResult(answers, timings=(timing,)))
            return
        has_failed = form.tries != NO_SCREENING and bool(_wrong_answers(form, answers))
        if has_failed and len(self.wrong_tries) + 1 < form.tries:
            self.wrong_tries.append(answers)
            return
        self.finish_step(StepResult(answers, earlier=tuple(self.wrong_tries), timings=(timing,)))
        if has_failed:
            is_consent = form.purpose is Purpose.CONSENT
            self.status = Status.DECLINED if is_consent else Status.SCREENED_OUT

    def finish_game(self) -> None:
        moves, timings, probes = tuple(self.moves), tuple(self.timings), tuple(self.probe_results)
        self.finish_step(StepResult(moves=moves, timings=timings, probes=probes))

    def finish_step(self, result: StepResult) -> None:
        self.results.append(result)
        self._begin_step()
        if len(self.results) == len(self.agenda):
            self.status = Status.FINISHED

    def void(self, index: int, reason: str) -> None:
        """Go back to the game at this index of the agenda, and discard all results from there."""
        play = self.agenda[index]
        if isinstance(play, Play) and not play.is_practice:
            self.voided.append((play, reason))
        del self.results[index:]
        self._begin_step()
        self.status = Status.ACTIVE

    def drop_out(self, reason: str) -> None:
        self.notes.append(f"Dropped out: {reason}")
        self.revision += 1
        self.status = Status.DROPPED_OUT

    def _begin_step(self) -> None:
        self.revision += 1
        self.moves, self.timings, self.probe_results, self.wrong_tries = [], [], [], []


def _wrong_answers(form: Form, answers: dict[str, str]) -> list[str]:
    """The ids of the questions that have a `correct` answer, and got another."""
    return [
        question.id
        for question in form.questions
        if question.correct and answers[question.id] != question.correct
    ]
