"""What a participant's screen is sent. Nothing in it names or depends on the condition, beyond what they have seen."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from opaque_ros._words import points
from opaque_ros.study.conduct.driving import Board, Drive, board, drawn
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.protocol import Completion, Kind
from opaque_ros.study.design.questions import Question
from opaque_ros.study.design.steps import Form, Picture, Play, Purpose
from opaque_ros.study.storage.participant import Participant, Status
from opaque_ros.trial._game_in_play import Move


@dataclass(frozen=True)
class Page:
    """A reply must carry the `ticket`, so that one sent twice or from a stale page counts once.

    `playing`: a tower or a drive is due, and no form. `ended`: there is nothing more to do. `notice` stands out above
    the text. Online, `resume_code` is the participant's own, `resumable` offers to take one, and `shared` offers to
    hand the browser to the next person.
    """

    ticket: str = ""
    title: str = ""
    text: str = ""
    progress: float = 0.0
    questions: tuple[Question, ...] = ()
    pictures: tuple[Picture, ...] = ()
    film: bool = False
    drive: Drive | None = None
    playing: bool = False
    ended: bool = False
    completion: Completion = field(default_factory=Completion)
    notice: str = ""
    resume_code: str = ""
    resumable: bool = False
    shared: bool = False
    board: Board | None = None


def ticket_of(participant: Participant) -> str:
    return hashlib.sha256(f"{participant.id}/{participant.revision}".encode()).hexdigest()[:12]


def form_page(form: Form) -> Page:
    questions = tuple(replace(each, correct="") if each.correct else each for each in form.questions)
    return Page("", form.title, form.text, 0.0, questions, form.pictures, form.film)


def page_of(plan: Plan, participant: Participant) -> Page:
    step = participant.step
    if step is None:
        return last_page(plan, participant.status, sum(participant.payment(plan.protocol.pay)))
    ticket, progress = ticket_of(participant), participant.progress
    if isinstance(step, Play):
        page = Page(ticket, game_title(plan, participant, step), progress=progress, playing=True)
        return page if plan.protocol.kind is Kind.TOWERS else _showing(page, plan, step, participant.moves)
    notice = plan.protocol.texts.try_again if participant.wrong_tries else ""
    page = replace(form_page(step), ticket=ticket, progress=progress, notice=notice)
    if step.purpose in (Purpose.PRACTISED, Purpose.GUESS, Purpose.PREFERENCE):
        return _after_game(plan, participant, page, step.purpose)
    return page


def last_page(plan: Plan, status: Status, earned: float = 0.0) -> Page:
    texts, pay, recruiting = plan.protocol.texts, plan.protocol.pay, plan.protocol.recruiting
    returning = "" if plan.protocol.kind is Kind.TOWERS else texts.return_study
    if status is Status.DECLINED:
        parts, completion = (texts.declined, returning), recruiting.declined
    elif status is Status.SCREENED_OUT:
        parts, completion = (texts.screened_out, returning), recruiting.screened_out
    else:
        parts = (texts.debrief, f"You have earned {earned:.2f} {pay.currency}." if earned else "")
        completion = recruiting.finished
    text = "\n\n".join(filter(None, parts))
    return Page(title="Thank you", text=text, progress=1.0, ended=True, completion=completion)


def game_title(plan: Plan, participant: Participant, play: Play) -> str:
    """Such as "Tower 3 of 8", which tells nothing of the condition."""
    noun = "Tower" if plan.protocol.kind is Kind.TOWERS else "Drive" if plan.task(play).scene else "Game"
    return f"{noun} {play.number} of {participant.games}" if play.number else f"Practice {noun.lower()}"


def _showing(page: Page, plan: Plan, play: Play, moves: Sequence[Move]) -> Page:
    """An online game is drawn if it has a scene, and otherwise put in words."""
    if plan.task(play).scene:
        return replace(page, drive=drawn(plan, play, moves))
    return replace(page, board=board(plan, play, moves))


def _after_game(plan: Plan, participant: Participant, page: Page, purpose: Purpose) -> Page:
    """A form about a game shows how that game ended."""
    finished = zip(reversed(participant.agenda[: len(participant.done)]), reversed(participant.done), strict=True)
    play, done = next((step, done) for step, done in finished if isinstance(step, Play))
    title = game_title(plan, participant, play)
    if plan.protocol.kind is not Kind.TOWERS:
        return _showing(replace(page, title=title), plan, play, done.moves)
    return replace(page, text=f"{title} scored {points(done.reward)}.") if purpose is Purpose.GUESS else page
