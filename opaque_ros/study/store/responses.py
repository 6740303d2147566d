"""What a participant's steps gave, and how long each took."""

from dataclasses import dataclass, field
from typing import NamedTuple

from opaque_ros.study.design.steps import Form, Play
from opaque_ros.study.protocol.questions import Question
from opaque_ros.trial.game_in_play import Move

BROWSER, LOG, OPERATOR = "browser", "log", "operator"


class ResponseTime(NamedTuple):
    """`seconds` from the showing of a form or a turn to the reply.

    `answers` has those to each answer's last change.

    Where no browser measured it, the `clock` is the log's, which counts from the participant's
    event before. That includes the network and any animation, or at a bench the camera's reading of
    the block. Where the operator entered the block, the time is theirs and not the participant's.
    """

    seconds: float
    clock: str
    answers: tuple[float, ...] = ()


@dataclass(frozen=True)
class StepResult:
    """What a step gave: a form's answers, or a game's moves.

    `earlier` holds the tries that came before the answers.

    `timings` has one for a form, and one for each move of a game. `probes` has what each of a
    game's probes gave.
    """

    answers: dict[str, str] = field(default_factory=dict)
    moves: tuple[Move, ...] = ()
    earlier: tuple[dict[str, str], ...] = ()
    timings: tuple[ResponseTime, ...] = ()
    probes: tuple["StepResult", ...] = ()

    @property
    def reward(self) -> float:
        return round(sum(move.gain for move in self.moves), 9)


class FormResponse(NamedTuple):
    """A form as it was answered, at `position` of the agenda or within the game there.

    `games` are those that it is about. Where that is one, `moves_before` counts the moves that had
    been made in it.
    """

    position: int
    form: Form
    answers: dict[str, str]
    timing: ResponseTime
    games: tuple[tuple[Play, StepResult], ...] = ()
    moves_before: int | None = None
    earlier: tuple[dict[str, str], ...] = ()

    def seconds(self, question: Question) -> float:
        """From the showing of the form to the last change of this answer or, if that is not known,
        to its sending.
        """
        each = self.timing.answers
        return each[self.form.questions.index(question)] if each else self.timing.seconds
