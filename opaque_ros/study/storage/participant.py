"""One participant's progress through their agenda."""

import enum
import functools
from collections.abc import Iterator
from dataclasses import dataclass, field

from opaque_ros.study.design.protocol import Pay, Unfinished
from opaque_ros.study.design.steps import Form, Play, Purpose, Step
from opaque_ros.study.storage.events import Enrolled
from opaque_ros.trial._game_in_play import Move as Move
from opaque_ros.trial.events import Paused


class Status(enum.Enum):
    ACTIVE = "active"
    FINISHED = "finished"
    DECLINED = "declined"
    SCREENED_OUT = "screened out"
    DROPPED_OUT = "dropped out"


@dataclass(frozen=True)
class Done:
    """What a step gave: a form's answers, or a game's moves. `earlier` holds the tries that came before the answers."""

    answers: dict[str, str] = field(default_factory=dict)
    moves: tuple[Move, ...] = ()
    earlier: tuple[dict[str, str], ...] = ()

    @property
    def reward(self) -> float:
        return round(sum(move.gain for move in self.moves), 9)


@dataclass
class Participant:
    """`done` has an entry for each finished step of `agenda`. `moves` and `wrong_tries` belong to the step under way.

    `revision` counts the changes to what they should be shown, so that a stale page can be told. `released` is when
    the operator let another browser take their place, until one has.
    """

    id: str
    enrolment: Enrolled
    agenda: tuple[Step, ...]
    last_seen: float
    status: Status = Status.ACTIVE
    revision: int = 0
    done: list[Done] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    faults: list[tuple[Play, Paused]] = field(default_factory=list)
    voided: list[tuple[Play, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    wrong_tries: list[dict[str, str]] = field(default_factory=list)
    released: float | None = None

    @property
    def step(self) -> Step | None:
        """The step that is due, or None once the study is over for them."""
        return self.agenda[len(self.done)] if self.status is Status.ACTIVE else None

    @property
    def progress(self) -> float:
        """The share of their steps that is done."""
        return len(self.done) / len(self.agenda)

    @functools.cached_property
    def games(self) -> int:
        """How many towers or drives their agenda has, the practice aside."""
        return sum(isinstance(step, Play) and step.number > 0 for step in self.agenda)

    def plays(self) -> Iterator[tuple[int, Play, Done]]:
        """Each finished tower or drive but the practice, with its position in the agenda."""
        for position, (step, done) in enumerate(zip(self.agenda, self.done, strict=False)):
            if isinstance(step, Play) and step.number:
                yield position, step, done

    def pay_rule(self, pay: Pay) -> Unfinished:
        """How they are paid for as long as they have not finished."""
        return pay.unfinished or (Unfinished.PRORATED if self.enrolment.key else Unfinished.FULL)

    def payment(self, pay: Pay) -> tuple[float, float]:
        """The base and the bonus earned so far. Whoever declined or was screened out earns nothing."""
        rule = Unfinished.FULL if self.status is Status.FINISHED else self.pay_rule(pay)
        if not self.done or self.status in (Status.DECLINED, Status.SCREENED_OUT) or rule is Unfinished.NOTHING:
            return 0.0, 0.0
        base = pay.base if rule is Unfinished.FULL else round(pay.base * self.progress, 2)
        bonuses = sum(done.reward > pay.bonus_over for _, _, done in self.plays())
        return base, round(pay.bonus * bonuses, 9)

    def finish_step(self, done: Done) -> None:
        self.done.append(done)
        self.moves, self.wrong_tries = [], []
        self.revision += 1
        if len(self.done) == len(self.agenda):
            self.status = Status.FINISHED

    def take_move(self, move: Move, last: bool) -> None:
        self.revision += 1
        self.moves.append(move)
        if last:
            self.finish_step(Done(moves=tuple(self.moves)))

    def take_answers(self, form: Form, answers: dict[str, str]) -> None:
        """A wrong answer uses up one of the form's tries, and at the last ends the study."""
        self.revision += 1
        wrong = any(each.correct and answers[each.id] != each.correct for each in form.questions)
        if wrong and len(self.wrong_tries) + 1 < form.tries:
            self.wrong_tries.append(answers)
            return
        self.finish_step(Done(answers, earlier=tuple(self.wrong_tries)))
        if wrong:
            self.status = Status.DECLINED if form.purpose is Purpose.CONSENT else Status.SCREENED_OUT

    def void(self, position: int, reason: str) -> None:
        """Go back to the game at `position` of the agenda."""
        play = self.agenda[position]
        if isinstance(play, Play) and play.number:
            self.voided.append((play, reason))
        del self.done[position:]
        self.revision += 1
        self.status = Status.ACTIVE

    def drop_out(self, reason: str) -> None:
        self.notes.append(f"Dropped out: {reason}")
        self.revision += 1
        self.status = Status.DROPPED_OUT
