"""What a participant answered and played at each step, and how long it took."""

from dataclasses import dataclass, field
from typing import NamedTuple

from opaque_ros.study.design.steps import Form, Play
from opaque_ros.study.protocol.questions import Question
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

    @property
    def is_reaction(self) -> bool:
        """Whether it is the time that the participant took."""
        return self.clock in (BROWSER, LOG)


@dataclass(frozen=True)
class StepResult:
    """A finished step: a form's answers, or a game's moves.

    Attributes:
        earlier: The wrong tries that came before the `answers`.
        timings: One for a form, or one for each move of a game.
        probes: The results of the forms between a game's moves.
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

    def seconds(self, question: Question) -> float:
        """The time to the last change of this answer or, if that is unknown, to submitting."""
        if not self.timing.answers:
            return self.timing.seconds
        return self.timing.answers[self.form.questions.index(question)]
