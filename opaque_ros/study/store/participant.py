"""One participant's progress through their agenda: their replies, their pay and any exclusion."""

import enum
import functools
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import NamedTuple

from opaque_ros.solver import Situation
from opaque_ros.study.design.steps import NO_SCREENING, Form, Play, Step
from opaque_ros.study.protocol.factors import Purpose
from opaque_ros.study.protocol.hypotheses import Exclusions
from opaque_ros.study.protocol.schema import Pay, PayRule, Protocol
from opaque_ros.study.store.events import Enrolled
from opaque_ros.text import counted
from opaque_ros.trial.events import ArmHesitated, Paused
from opaque_ros.trial.game_in_play import Move

# The clocks that can measure a response time, as the export names them.
BROWSER = "browser"
LOG = "log"
"""The time since the participant's previous event, which includes the network or the camera."""
OPERATOR = "operator"
"""The operator entered the block, so the time is not the participant's."""
FORCED = "forced"
"""The participant had one legal action and was not asked, so there is neither choice nor time."""


class ResponseTime(NamedTuple):
    """The time from the showing of a form or a turn to the reply.

    Attributes:
        clock: `BROWSER`, `LOG`, `OPERATOR` or `FORCED`.
        answers: The seconds to the last change of each answer, if the browser measured them.
        time: When the reply was stored, in Unix seconds.
        robot_time: At a bench, when the robot's move of that round was stored too.
    """

    seconds: float
    clock: str
    answers: tuple[float, ...] = ()
    time: float | None = None
    robot_time: float | None = None


@dataclass(frozen=True)
class StepResult:
    """A finished step: a form's answers, or a game's moves.

    Attributes:
        earlier: The wrong tries that came before the `answers`.
        timings: One for a form, or one for each move of a game.
        probes: The results of the forms between a game's moves.
        trail: A game's situations, if replaying a bench's log has given them already.
    """

    answers: dict[str, str] = field(default_factory=dict)
    moves: tuple[Move, ...] = ()
    earlier: tuple[dict[str, str], ...] = ()
    timings: tuple[ResponseTime, ...] = ()
    probes: tuple["StepResult", ...] = ()
    trail: tuple[Situation, ...] = field(default=(), compare=False, repr=False)

    @property
    def reward(self) -> float:
        return round(sum(move.gain for move in self.moves), 9)

    @property
    def reaction_seconds(self) -> list[float]:
        """Those of the `timings` that are the time that the participant took."""
        return [timing.seconds for timing in self.timings if timing.clock in (BROWSER, LOG)]


class FormResponse(NamedTuple):
    """An answered form, in its context.

    Attributes:
        position: The index in the agenda of the form or, for a probe, of its game.
        games: The games that it asks about.
        moves_before: If it asks about one game, the number of moves made in that game so far.
        earlier: The wrong tries that came before the `answers`.
    """

    position: int
    form: Form
    answers: dict[str, str]
    timing: ResponseTime
    games: tuple[tuple[Play, StepResult], ...] = ()
    moves_before: int | None = None
    earlier: tuple[dict[str, str], ...] = ()


@dataclass(frozen=True)
class Terms:
    pay: Pay = field(default_factory=Pay)
    consent: str = ""
    names: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, protocol: Protocol) -> "Terms":
        return cls(protocol.pay, protocol.texts.consent, protocol.names)

    def changes(self, before: "Terms", time: float, enrolments: int) -> Iterator[str]:
        """A sentence for the report on each thing that changed at this Unix `time`."""
        day = datetime.fromtimestamp(time, timezone.utc)
        when = f"on {day:%Y-%m-%d}, after {counted(enrolments, 'enrolment')}"
        if self.pay.has_amounts and not before.pay.has_amounts:
            yield f"The pay changed {when}; none had been stated, so it holds for those too."
        elif self.pay.unfinished is not before.pay.unfinished:
            rules = (before.pay.unfinished, self.pay.unfinished)
            change = " to ".join(rule.value if rule else "the default" for rule in rules)
            whose = "whoever enrolled later and did not finish"
            yield f"The pay changed {when}: for {whose}, from {change}."
        elif self.pay != before.pay:
            yield f"The pay changed {when}."
        if self.consent != before.consent:
            yield f"The consent text changed {when}."
        if self.names != before.names:
            yield f"The names shown to participants changed {when}."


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
        for index, (step, result) in enumerate(self.finished_steps()):
            if isinstance(step, Play) and not step.is_practice:
                yield index, step, result

    def latest_game(self) -> tuple[Play, tuple[Move, ...]]:
        """The game under way or else the last one finished, with its moves."""
        if self.play:
            return self.play, tuple(self.moves)
        latest_first = reversed(list(self.finished_steps()))
        return next((step, result.moves) for step, result in latest_first if isinstance(step, Play))

    def responses(self) -> Iterator[FormResponse]:
        """Each form that they have answered, in order, including the probes of finished games."""
        played: dict[int, tuple[Play, StepResult]] = {}
        for index, (step, result) in enumerate(self.finished_steps()):
            if isinstance(step, Play):
                game = played[step.number] = step, result
                for probe, reply in zip(step.probes, result.probes, strict=False):
                    timing, moves = reply.timings[0], probe.after_move
                    yield FormResponse(index, probe, reply.answers, timing, (game,), moves)
                continue
            games = tuple(played[number] for number in step.about if number in played)
            moves_before = len(games[0][1].moves) if len(games) == 1 else None
            yield FormResponse(
                index, step, result.answers, result.timings[0], games, moves_before, result.earlier
            )

    def finished_steps(self) -> Iterator[tuple[Step, StepResult]]:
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
        """Why someone who has finished is left out of the analysis. It is empty for all others."""
        if self.status is not Status.FINISHED:
            return ""
        failed = self.failed_checks if rules.failed_checks else 0
        if rules.failed_checks and failed >= rules.failed_checks:
            return f"failed {counted(failed, 'attention check')}"
        for step, result in self.finished_steps():
            if isinstance(step, Form) and step.tries == NO_SCREENING:
                wrong = _wrong_answers(step, result.answers)
                if wrong:
                    return f"answered {wrong[0]} wrongly"
        if self.enrolment.simulated:
            return ""
        if rules.under_minutes and self.is_fully_timed and self.minutes < rules.under_minutes:
            return f"finished in {self.minutes:.1f} min"
        if rules.move_under_seconds:
            seconds = [time for _, _, result in self.plays() for time in result.reaction_seconds]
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

    @property
    def earnings(self) -> str:
        """Such as "8.50 GBP"."""
        return f"{sum(self.payment()):.2f} {self.terms.pay.currency}"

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

    def response_time(self, now: float, browser_seconds: tuple[float, ...] = ()) -> ResponseTime:
        if browser_seconds:
            return ResponseTime(browser_seconds[0], BROWSER, browser_seconds[1:], now)
        return ResponseTime(max(now - self.waiting_since, 0.0), LOG, time=now)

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

    def finish_game(self, trail: tuple[Situation, ...] = ()) -> None:
        moves, timings, probes = tuple(self.moves), tuple(self.timings), tuple(self.probe_results)
        self.finish_step(StepResult(moves=moves, timings=timings, probes=probes, trail=trail))

    def _begin_step(self) -> None:
        self.revision += 1
        self.moves, self.timings, self.probe_results, self.wrong_tries = [], [], [], []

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


def _wrong_answers(form: Form, answers: dict[str, str]) -> list[str]:
    """The ids of the questions that have a `correct` answer, and got another."""
    marked = (question for question in form.questions if question.correct)
    return [question.id for question in marked if answers[question.id] != question.correct]
