"""Build the page that a participant is due to see, with its language, formatting and pictures.

A page never names the condition, and depends on it only through what they have already seen.
"""

import functools
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

from opaque_ros.games import TowerGame
from opaque_ros.io.records import stored_as
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.steps import CaptionedPicture, Form, Play, Step
from opaque_ros.study.pages.game_views import BoardView, RoadView, board_view, road_view
from opaque_ros.study.protocol.factors import LENGTH, TASK, Purpose, When
from opaque_ros.study.protocol.markup import Span, parse_markdown, walk
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.protocol.schema import Completion
from opaque_ros.study.protocol.words import fill_placeholders
from opaque_ros.study.store.participant import Participant, Status
from opaque_ros.trial.game_in_play import Move

_CACHE_SIZE = 4096
_PICTURE_KEY_LENGTH = 16
_TICKET_LENGTH = 12
_TITLED_BESIDE_GAME = (When.BETWEEN_MOVES, When.AFTER_GAME)
_SHOWN_BESIDE_GAME = (Purpose.PRACTISED, Purpose.GUESS, Purpose.PREFERENCE, *_TITLED_BESIDE_GAME)
_SHOWN_WITH_SCORE_AT_BENCH = (Purpose.GUESS, When.AFTER_GAME)


@dataclass(frozen=True)
class PageText:
    """How a page words and formats its text.

    Attributes:
        words: The protocol's replacements for the English interface text.
        names: What to show for the game's names of moves, types and states.
        formatted: The parsed Markdown of each text on the page that has any formatting.
    """

    language: str = "en"
    words: dict[str, str] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    formatted: dict[str, tuple[Span, ...]] = field(default_factory=dict)


def page_text_for(
    plan: Plan, paragraphs: Iterable[str], questions: Iterable[Question], at_bench: bool
) -> PageText:
    """The `PageText` of a page that shows these paragraphs and questions."""
    labels: list[str] = []
    for question in questions:
        labels += [question.text, *(question.scale or ()), *question.labels]
        labels += () if question.probe else question.choices
    formatted = {}
    for texts, inline in ((paragraphs, False), (labels, True)):
        for text in texts:
            if not _is_plain(text, inline):
                formatted[text] = _with_picture_urls(parse_markdown(text, inline), plan, at_bench)
    protocol = plan.protocol
    return PageText(protocol.language, protocol.words, protocol.names, formatted)


def picture_url(plan: Plan, name: str, at_bench: bool) -> str:
    """A bench's screen is sent the picture itself. Online, it is fetched once by `picture_key`."""
    picture = plan.pictures.get(name)
    if picture is None:
        return name
    return picture if at_bench else f"pictures/{picture_key(picture)}"


@functools.lru_cache(maxsize=_CACHE_SIZE)
def picture_key(picture: str) -> str:
    """A hash of a picture's content. Its file name might give the condition away."""
    return hashlib.sha256(picture.encode()).hexdigest()[:_PICTURE_KEY_LENGTH]


@functools.lru_cache(maxsize=_CACHE_SIZE)
def _is_plain(text: str, inline: bool) -> bool:
    has_escapes = "\\" in text
    spans = walk(parse_markdown(text, inline))
    return not has_escapes and all(span.tag in ("", "p") for span in spans)


def _with_picture_urls(spans: Iterable[Span], plan: Plan, at_bench: bool) -> tuple[Span, ...]:
    resolved = []
    for span in spans:
        address = picture_url(plan, span.address, at_bench) if span.tag == "img" else span.address
        children = _with_picture_urls(span.children, plan, at_bench)
        resolved.append(replace(span, address=address, children=children))
    return tuple(resolved)


@dataclass(frozen=True)
class FinishedGame:
    """A game that has just ended. At a bench it has no view, since the trial's state has it."""

    title: str
    game: int
    drive: RoadView | None = None
    board: BoardView | None = None


@dataclass(frozen=True)
class Page:
    """Everything on a participant's screen.

    Attributes:
        ticket: A reply must carry this, so that a repeated or stale reply is ignored.
        progress: The share of the study that is done.
        film: Whether the pictures play one after another.
        drive: With `board`, the game on the page, if there is one.
        playing: Whether a move is due, and not a form.
        ended: Whether there is nothing more to do.
        notice: Text that stands out above the rest.
        resume_code: An online participant's. If `resumable`, the page offers to take one.
        shared: Whether the page offers to hand the browser to the next person.
        probing: Whether the game goes on after this form.
        heading: A form's title, where the page has the title of the game beside it.
        game: The number of the game on the page. Titles may repeat, but this does not.
        result: A browser shows this before the page, and a bench's screen beside it.
        abilities: What each type of robot can do, where a question asks for the type.
        instructions: Those that the participant has read, to look at again.
    """

    ticket: str = ""
    title: str = ""
    text: str = ""
    progress: float = 0.0
    questions: tuple[Question, ...] = ()
    pictures: tuple[CaptionedPicture, ...] = ()
    film: bool = False
    drive: RoadView | None = None
    playing: bool = False
    ended: bool = False
    completion: Completion = field(default_factory=Completion)
    notice: str = ""
    resume_code: str = ""
    resumable: bool = False
    shared: bool = False
    board: BoardView | None = None
    probing: bool = False
    heading: str = ""
    page_text: PageText = field(default_factory=PageText, metadata=stored_as("dress"))
    game: int = 0
    result: FinishedGame | None = None
    abilities: dict[str, str] = field(default_factory=dict)
    instructions: str = ""


def current_page(plan: Plan, participant: Participant, at_bench: bool = False) -> Page:
    """The page that is due. At a bench the game is on the table, and not on the page."""
    step = participant.step
    if step is None:
        earned = sum(participant.payment())
        page = last_page(plan, participant.status, earned, participant.levels, at_bench)
    else:
        page = replace(
            form_page(step) if isinstance(step, Form) else Page(playing=True),
            ticket=page_ticket(participant),
            progress=participant.progress,
            instructions=_instructions_read(participant),
        )
    if isinstance(step, Form):
        page = _with_form(page, plan, participant, step, at_bench)
    elif step:
        page = replace(page, title=game_title(plan, participant, step))
        page = page if at_bench else _with_game(page, plan, participant, step, participant.moves)

    is_between_steps = (
        participant.status in (Status.ACTIVE, Status.FINISHED) and not participant.moves
    )
    moves = participant.results[-1].moves if participant.results else ()
    if is_between_steps and moves and not _is_shown_beside_game(step):
        play = cast(Play, participant.agenda[len(participant.results) - 1])
        views = Page() if at_bench else _with_game(Page(), plan, participant, play, moves)
        title = game_title(plan, participant, play)
        page = replace(page, result=FinishedGame(title, play.number, views.drive, views.board))
    return localised(plan, page, at_bench)


def page_ticket(participant: Participant) -> str:
    """A token for the page that is due. It changes whenever the participant moves on."""
    digest = hashlib.sha256(f"{participant.id}/{participant.revision}".encode())
    return digest.hexdigest()[:_TICKET_LENGTH]


def form_page(form: Form) -> Page:
    """A form's content, with no ticket."""
    questions = tuple(map(_without_answer_key, form.questions))
    return Page(
        title=form.title,
        text=form.text,
        questions=questions,
        pictures=form.pictures,
        film=form.film,
    )


def last_page(
    plan: Plan,
    status: Status,
    earned: float = 0.0,
    levels: Mapping[str, str] | None = None,
    at_bench: bool = False,
) -> Page:
    """The ending for someone of this status, with these `levels` of the between factors."""
    protocol = plan.protocol
    texts, words, recruiting = protocol.texts, protocol.wording, protocol.recruiting
    return_request = "" if at_bench else texts.return_study
    pay = ""
    if earned:
        amount = words.number(earned, ".2f")
        pay = words.say("earned", amount=amount, currency=protocol.pay.currency)
    if status is Status.DECLINED:
        text, completion = _paragraphs(texts.declined, return_request), recruiting.declined
    elif status is Status.SCREENED_OUT:
        text = _paragraphs(texts.screened_out, pay, return_request)
        completion = recruiting.screened_out
    else:
        text, completion = _paragraphs(texts.debrief, pay), recruiting.finished
    page = Page(
        title=words.say("title_end"),
        text=fill_placeholders(text, plan.placeholder_values(levels or {})),
        progress=1.0,
        ended=True,
        completion=completion,
    )
    return localised(plan, page, at_bench)


def localised(plan: Plan, page: Page, at_bench: bool = False) -> Page:
    """Finish a page with its language, formatting and pictures, and any offer to hand over."""
    questions = page.questions
    if plan.pictures:
        questions = tuple(
            replace(question, picture=picture_url(plan, question.picture, at_bench))
            for question in questions
        )
    views = [page.drive or page.board]
    if page.result:
        views.append(page.result.drive or page.result.board)
    paragraphs = [page.text, page.notice, page.instructions, *(view.text for view in views if view)]
    return replace(
        page,
        questions=questions,
        page_text=page_text_for(plan, paragraphs, questions, at_bench),
        shared=page.ended and plan.protocol.recruiting.shared_browser and not at_bench,
    )


def game_title(plan: Plan, participant: Participant, play: Play) -> str:
    """Such as "Tower 3 of 8", which tells nothing of the condition."""
    if plan.task(play).scene:
        noun = "drive"
    elif all(isinstance(game, TowerGame) for game in plan.games):
        noun = "tower"
    else:
        noun = "game"
    say = plan.protocol.wording.say
    if play.is_practice:
        return say(f"practice_{noun}")
    return say(f"title_{noun}", number=play.number, count=participant.game_count)


def _with_form(
    page: Page, plan: Plan, participant: Participant, form: Form, at_bench: bool
) -> Page:
    page = replace(page, probing=bool(participant.play), abilities=_abilities(plan, form))
    if page.instructions == form.text:
        page = replace(page, instructions="")
    if participant.wrong_tries:
        values = plan.placeholder_values(participant.levels)
        page = replace(page, notice=fill_placeholders(plan.protocol.texts.try_again, values))
    if not _is_shown_beside_game(form):
        return page

    # It is shown with the game that it asks about, or at a bench with that game's score.
    play, moves = participant.latest_game()
    title, words = game_title(plan, participant, play), plan.protocol.wording
    if not at_bench:
        heading = page.title if form.purpose in _TITLED_BESIDE_GAME else ""
        page = replace(page, title=title, heading=heading)
        return _with_game(page, plan, participant, play, moves)
    if not page.probing:
        page = replace(page, result=FinishedGame(title, play.number))
    if form.purpose not in _SHOWN_WITH_SCORE_AT_BENCH:
        return page
    score = round(sum(move.gain for move in moves), 2)  # As the scoreboard shows it.
    key = "scored_one" if abs(score) == 1 else "scored"
    sentence = words.say(key, game=title, points=words.number(score))
    return replace(page, text=_paragraphs(sentence, page.text))


def _with_game(
    page: Page, plan: Plan, participant: Participant, play: Play, moves: Sequence[Move]
) -> Page:
    task = plan.task(play)
    view = road_view(plan, play, moves) if task.scene else board_view(plan, play, moves)
    if "{" in task.text:
        levels = dict(play.levels)
        if play.is_practice:  # It shows its own task and length, and other factors' first level.
            own, design = {TASK: play.task, LENGTH: str(play.steps)}, plan.design
            levels = {name: own.get(name) or design.levels(name)[0] for name in design.within}
        values = plan.placeholder_values(participant.levels | levels)
        view = replace(view, text=fill_placeholders(task.text, values))
    if isinstance(view, RoadView):
        return replace(page, game=play.number, drive=view)
    return replace(page, game=play.number, board=view)


def _is_shown_beside_game(step: Step | None) -> bool:
    return isinstance(step, Form) and step.purpose in _SHOWN_BESIDE_GAME and len(step.about) <= 1


def _instructions_read(participant: Participant) -> str:
    """The instructions as this participant read them. It is empty until they have."""
    for step in participant.agenda[: len(participant.results)]:
        if isinstance(step, Form) and step.purpose is Purpose.INSTRUCTIONS:
            return step.text
    return ""


def _abilities(plan: Plan, form: Form) -> dict[str, str]:
    """Each type's moves in words, if the form asks for the type and the types' moves differ."""
    if not any(question.probe for question in form.questions):
        return {}
    game = plan.game_of_task(dict(form.levels).get(TASK) or plan.design.levels(TASK)[0])
    words = plan.protocol.wording
    moves = {name: ", ".join(map(words.display_name, game.actions_of(name))) for name in game.types}
    if len(set(moves.values())) == 1:
        return {}
    key = "can_lift" if isinstance(game, TowerGame) else "can_do"
    return {name: words.say(key, moves=listed) for name, listed in moves.items()}


@functools.lru_cache(maxsize=_CACHE_SIZE)
def _without_answer_key(question: Question) -> Question:
    """Remove what would tell a participant how the question is marked or scored."""
    return replace(question, correct="", expect="", reversed=False, part_of="")


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(text for text in texts if text)
