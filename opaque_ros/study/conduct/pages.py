"""What a participant's screen is sent. Nothing in it names or depends on the condition, beyond what they have seen."""

import hashlib
from dataclasses import dataclass, field, replace

from opaque_ros._words import points
from opaque_ros.study.conduct.driving import Drive, drawn
from opaque_ros.study.design.agenda import Form, Picture, Play, Purpose
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.protocol import Completion, Kind
from opaque_ros.study.design.questions import Question
from opaque_ros.study.storage.participant import Participant, Status


@dataclass(frozen=True)
class Page:
    """A reply must carry the `ticket`, so that one sent twice or from a stale page counts once.

    `playing`: a tower or a drive is due, and no form. `ended`: there is nothing more to do.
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


def ticket_of(participant: Participant) -> str:
    return hashlib.sha256(f"{participant.id}/{participant.revision}".encode()).hexdigest()[:12]


def form_page(form: Form) -> Page:
    questions = tuple(replace(question, correct="") for question in form.questions)
    return Page("", form.title, form.text, 0.0, questions, form.pictures, form.film)


def page_of(plan: Plan, participant: Participant) -> Page:
    step = participant.step
    if step is None:
        return last_page(plan, participant.status, sum(participant.payment(plan.protocol.pay)))
    if isinstance(step, Play):
        page = Page(title=_title(plan, participant, step), playing=True)
        if plan.protocol.kind is Kind.DRIVING:
            page = replace(page, drive=drawn(plan, step, participant.moves))
    else:
        page = form_page(step)
        if step.purpose in (Purpose.GUESS, Purpose.PREFERENCE):
            page = _after_play(plan, participant, page, step.purpose)
    return replace(page, ticket=ticket_of(participant), progress=len(participant.done) / len(participant.agenda))


def last_page(plan: Plan, status: Status, earned: float = 0.0) -> Page:
    texts, pay, recruiting = plan.protocol.texts, plan.protocol.pay, plan.protocol.recruiting
    page = Page(title="Thank you", text=texts.debrief, progress=1.0, ended=True)
    if status is Status.DECLINED:
        return replace(page, text=texts.declined)
    if status is Status.SCREENED_OUT:
        return replace(page, text=texts.screened_out, completion=recruiting.screened_out)
    text = f"{texts.debrief}\n\nYou have earned {earned:.2f} {pay.currency}." if earned else texts.debrief
    return replace(page, text=text, completion=recruiting.finished)


def _title(plan: Plan, participant: Participant, play: Play) -> str:
    count = max(step.number for step in participant.agenda if isinstance(step, Play))
    noun = "Tower" if plan.protocol.kind is Kind.TOWERS else "Drive"
    return f"{noun} {play.number} of {count}" if play.number else "Practice tower"


def _after_play(plan: Plan, participant: Participant, page: Page, purpose: Purpose) -> Page:
    *_, (_, play, done) = participant.plays()
    if plan.protocol.kind is Kind.DRIVING:
        return replace(page, title=_title(plan, participant, play), drive=drawn(plan, play, done.moves))
    scored = f"{_title(plan, participant, play)} scored {points(done.reward)}."
    return replace(page, text=scored) if purpose is Purpose.GUESS else page
