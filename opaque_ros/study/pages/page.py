"""What a participant's screen is sent.

Nothing in it names or depends on the condition, beyond what they have seen.
"""

import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from opaque_ros.games import TowerGame
from opaque_ros.study.design.factorial import lengths_of
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.steps import CaptionedPicture, Form, Play, Purpose, Step, variant_of
from opaque_ros.study.pages.game_views import BoardView, RoadView, board_view, road_view
from opaque_ros.study.pages.text import PageText, page_text_for, picture_source
from opaque_ros.study.protocol.factors import TASK
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.protocol.schema import Completion
from opaque_ros.study.protocol.words import fill_placeholders
from opaque_ros.study.store.participant import Participant, Status
from opaque_ros.trial.game_in_play import Move

_QUESTIONS_REMEMBERED = 4096
_OWN_ABOUT_A_GAME = (Purpose.BETWEEN_MOVES, Purpose.AFTER_GAME)
_ABOUT_A_GAME = (Purpose.PRACTISED, Purpose.GUESS, Purpose.PREFERENCE, *_OWN_ABOUT_A_GAME)
_SCORED_AT_BENCH = (Purpose.GUESS, Purpose.AFTER_GAME)


@dataclass(frozen=True)
class GameResult:
    """A game that has just ended, under its own title.

    At a bench the trial's state holds the tower.
    """

    title: str
    game: int
    drive: RoadView | None = None
    board: BoardView | None = None


@dataclass(frozen=True)
class Page:
    """A reply must carry the `ticket`, so that one sent twice or from a stale page counts once.

    Attributes:
        playing: a game is due, and no form.
        probing: the game goes on after this form.
        ended: there is nothing more to do.
        notice: stands out above the text.
        heading: a form's own title, beside its game.
        game: the number of the game on the page. Titles may repeat, so only this tells two games
        apart.
        result: a browser shows it before this page, and a bench's screen beside it.
        abilities: what each type of robot can do, where a question asks for the type.
        instructions: those that the participant has read, to look at again.
        resume_code: the online participant's own. `resumable` offers to take one.
        shared: offers to hand the browser to the next person.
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
    dress: PageText = field(default_factory=PageText)
    game: int = 0
    result: GameResult | None = None
    abilities: dict[str, str] = field(default_factory=dict)
    instructions: str = ""


def page_ticket(participant: Participant) -> str:
    return hashlib.sha256(f"{participant.id}/{participant.revision}".encode()).hexdigest()[:12]


def form_page(form: Form) -> Page:
    return Page(
        "",
        form.title,
        form.text,
        0.0,
        tuple(map(_unkeyed, form.questions)),
        form.pictures,
        form.film,
    )


def current_page(plan: Plan, participant: Participant, at_bench: bool = False) -> Page:
    """At a bench the game is on the table, and in a browser it is on the page."""
    step = participant.step
    if step is None:
        earned = sum(participant.payment())
        page = last_page(plan, participant.status, earned, participant.levels, at_bench)
    elif isinstance(step, Play):
        page = _game_page(plan, participant, step, at_bench)
    else:
        page = _question_page(plan, participant, step, at_bench)
    if _has_just_played(participant) and not _is_about_a_game(step):
        page = replace(page, result=_result(plan, participant, at_bench))
    return localised(plan, page, at_bench)


def last_page(
    plan: Plan,
    status: Status,
    earned: float = 0.0,
    levels: dict[str, str] | None = None,
    at_bench: bool = False,
) -> Page:
    """`levels` are the participant's of the between factors."""
    protocol = plan.protocol
    texts, words, recruiting = protocol.texts, protocol.wording, protocol.recruiting
    returning = "" if at_bench else texts.return_study
    pay = (
        words.say("earned", amount=words.number(earned, ".2f"), currency=protocol.pay.currency)
        if earned
        else ""
    )
    if status is Status.DECLINED:
        parts, completion = [texts.declined, returning], recruiting.declined
    elif status is Status.SCREENED_OUT:
        parts, completion = [texts.screened_out, pay, returning], recruiting.screened_out
    else:
        parts, completion = [texts.debrief, pay], recruiting.finished
    text = fill_placeholders("\n\n".join(filter(None, parts)), plan.fills(levels or {}))
    page = Page(
        title=words.say("title_end"), text=text, progress=1.0, ended=True, completion=completion
    )
    return localised(plan, page, at_bench)


def localised(plan: Plan, page: Page, at_bench: bool = False) -> Page:
    """The page in the protocol's language, with its formatting and its pictures.

    Any ending offers the hand-over.
    """
    questions = page.questions
    if plan.pictures:
        questions = tuple(
            replace(each, picture=picture_source(plan, each.picture, at_bench))
            for each in questions
        )
    games = (shown.drive or shown.board for shown in (page, page.result) if shown)
    prose = (page.text, page.notice, page.instructions, *(game.text for game in games if game))
    shared = page.ended and plan.protocol.recruiting.shared_browser and not at_bench
    return replace(
        page,
        questions=questions,
        dress=page_text_for(plan, prose, questions, at_bench),
        shared=shared,
    )


def game_title(plan: Plan, participant: Participant, play: Play) -> str:
    """Such as "Tower 3 of 8", which tells nothing of the condition."""
    if plan.task(play).scene:
        noun = "drive"
    else:
        noun = (
            "tower"
            if all(isinstance(plan.game(variant), TowerGame) for variant in plan.tables)
            else "game"
        )
    say = plan.protocol.wording.say
    return (
        say(f"title_{noun}", number=play.number, count=participant.games)
        if play.number
        else say(f"practice_{noun}")
    )


@functools.lru_cache(maxsize=_QUESTIONS_REMEMBERED)
def _unkeyed(question: Question) -> Question:
    """Without what would tell how it is marked or scored."""
    return replace(question, correct="", expect="", reversed=False, part_of="")


def _game_page(plan: Plan, participant: Participant, play: Play, at_bench: bool) -> Page:
    page = Page(
        page_ticket(participant),
        game_title(plan, participant, play),
        progress=participant.progress,
        playing=True,
        instructions=_instructions(participant),
    )
    return page if at_bench else _showing(page, plan, participant, play, participant.moves)


def _question_page(plan: Plan, participant: Participant, form: Form, at_bench: bool) -> Page:
    notice = (
        fill_placeholders(plan.protocol.texts.try_again, plan.fills(participant.levels))
        if participant.wrong_tries
        else ""
    )
    instructions = _instructions(participant)
    page = replace(
        form_page(form),
        ticket=page_ticket(participant),
        progress=participant.progress,
        notice=notice,
        probing=bool(participant.play),
        abilities=_abilities(plan, form),
        instructions="" if instructions == form.text else instructions,
    )
    return (
        _beside_its_game(plan, participant, page, form.purpose, at_bench)
        if _is_about_a_game(form)
        else page
    )


def _instructions(participant: Participant) -> str:
    """In the words that this participant met, once they have."""
    met = participant.agenda[: len(participant.done)]
    return next(
        (
            step.text
            for step in met
            if isinstance(step, Form) and step.purpose is Purpose.INSTRUCTIONS
        ),
        "",
    )


def _abilities(plan: Plan, form: Form) -> dict[str, str]:
    """Empty unless the form asks for the robot's type, and the types differ in their moves."""
    if not any(question.probe for question in form.questions):
        return {}
    task = dict(form.levels).get(TASK) or plan.design.crossed[TASK].levels[0]
    game, words = (
        plan.game(variant_of(task, next(iter(lengths_of(plan.protocol)), None))),
        plan.protocol.wording,
    )
    moves = {name: ", ".join(map(words.named, game.actions_of(name))) for name in game.types}
    if len(set(moves.values())) == 1:
        return {}
    key = "can_lift" if isinstance(game, TowerGame) else "can_do"
    return {name: words.say(key, moves=listed) for name, listed in moves.items()}


def _is_about_a_game(step: Step | None) -> bool:
    return isinstance(step, Form) and step.purpose in _ABOUT_A_GAME and len(step.about) <= 1


def _has_just_played(participant: Participant) -> bool:
    """Whether the last thing that they did was a game's last move."""
    if participant.status not in (Status.ACTIVE, Status.FINISHED) or participant.moves:
        return False
    return bool(participant.done and participant.done[-1].moves)


def _result(plan: Plan, participant: Participant, at_bench: bool) -> GameResult:
    """Of the game that was their last step."""
    play = participant.agenda[len(participant.done) - 1]
    assert isinstance(play, Play)
    shown = (
        Page()
        if at_bench
        else _showing(Page(), plan, participant, play, participant.done[-1].moves)
    )
    return GameResult(game_title(plan, participant, play), play.number, shown.drive, shown.board)


def _showing(
    page: Page, plan: Plan, participant: Participant, play: Play, moves: Sequence[Move]
) -> Page:
    """A game is drawn as a road if it has a scene, and otherwise as a board."""
    task = plan.task(play)
    game = road_view(plan, play, moves) if task.scene else board_view(plan, play, moves)
    if "{" in task.text:
        game = replace(
            game,
            text=fill_placeholders(
                task.text, plan.fills(participant.levels | _levels_of(plan, play))
            ),
        )
    if isinstance(game, RoadView):
        return replace(page, game=play.number, drive=game)
    return replace(page, game=play.number, board=game)


def _levels_of(plan: Plan, play: Play) -> dict[str, str]:
    """The practice has none, so a text shows those of its own game there, and the first of any
    other factor.
    """
    if play.number:
        return dict(play.levels)
    own = {"task": play.task, "length": str(play.steps)}
    return {
        name: own.get(name) or plan.design.crossed[name].levels[0] for name in plan.design.within
    }


def _beside_its_game(
    plan: Plan, participant: Participant, page: Page, purpose: Purpose, at_bench: bool
) -> Page:
    """A form about a game shows how that game stands."""
    play, moves = participant.latest_game()
    title, words = game_title(plan, participant, play), plan.protocol.wording
    if not at_bench:
        heading = page.title if purpose in _OWN_ABOUT_A_GAME else ""
        return _showing(replace(page, title=title, heading=heading), plan, participant, play, moves)
    if not page.probing:
        page = replace(page, result=GameResult(title, play.number))
    if purpose not in _SCORED_AT_BENCH:
        return page
    score = sum(move.gain for move in moves)
    scored = words.say(
        "scored_one" if abs(score) == 1 else "scored", game=title, points=words.number(score)
    )
    return replace(page, text="\n\n".join(filter(None, (scored, page.text))))
