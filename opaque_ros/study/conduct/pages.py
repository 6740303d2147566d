"""What a participant's screen is sent. Nothing in it names or depends on the condition, beyond what they have seen."""

import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from opaque_ros.games import TowerGame
from opaque_ros.study.conduct._dressing import Dress, dress_of, picture_source
from opaque_ros.study.conduct.driving import Board, Drive, board, drawn
from opaque_ros.study.design._words import filled
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.protocol import Completion
from opaque_ros.study.design.questions import Question
from opaque_ros.study.design.steps import Form, Picture, Play, Purpose
from opaque_ros.study.storage.participant import Participant, Status
from opaque_ros.trial._game_in_play import Move

_QUESTIONS_REMEMBERED = 4096
_OWN_ABOUT_A_GAME = (Purpose.BETWEEN_MOVES, Purpose.AFTER_GAME)
_ABOUT_A_GAME = (Purpose.PRACTISED, Purpose.GUESS, Purpose.PREFERENCE, *_OWN_ABOUT_A_GAME)


@dataclass(frozen=True)
class Page:
    """A reply must carry the `ticket`, so that one sent twice or from a stale page counts once.

    `playing`: a game is due, and no form. `probing`: the game goes on after this form. `ended`: there is nothing more
    to do. `notice` stands out above the text, and `heading` is a form's own title beside its game. Online,
    `resume_code` is the participant's own, `resumable` offers to take one, and `shared` offers to hand the browser to
    the next person.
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
    probing: bool = False
    heading: str = ""
    dress: Dress = field(default_factory=Dress)


def ticket_of(participant: Participant) -> str:
    return hashlib.sha256(f"{participant.id}/{participant.revision}".encode()).hexdigest()[:12]


def form_page(form: Form) -> Page:
    return Page("", form.title, form.text, 0.0, tuple(map(_unkeyed, form.questions)), form.pictures, form.film)


def page_of(plan: Plan, participant: Participant, at_bench: bool = False) -> Page:
    """At a bench the game is on the table, and in a browser it is on the page."""
    step, protocol = participant.step, plan.protocol
    if step is None:
        earned = sum(participant.payment(protocol.pay))
        return last_page(plan, participant.status, earned, participant.levels, at_bench)
    ticket, progress = ticket_of(participant), participant.progress
    if isinstance(step, Play):
        page = Page(ticket, game_title(plan, participant, step), progress=progress, playing=True)
        return dressed(plan, page if at_bench else _showing(page, plan, participant, step, participant.moves), at_bench)
    notice = filled(protocol.texts.try_again, plan.fills(participant.levels)) if participant.wrong_tries else ""
    page = replace(form_page(step), ticket=ticket, progress=progress, notice=notice, probing=bool(participant.play))
    if step.purpose in _ABOUT_A_GAME and len(step.about) <= 1:
        page = _beside_its_game(plan, participant, page, step.purpose, at_bench)
    return dressed(plan, page, at_bench)


def last_page(
    plan: Plan, status: Status, earned: float = 0.0, levels: dict[str, str] | None = None, at_bench: bool = False
) -> Page:
    """`levels` are the participant's of the between factors."""
    protocol = plan.protocol
    texts, words, recruiting = protocol.texts, protocol.wording, protocol.recruiting
    returning = "" if at_bench else texts.return_study
    if status is Status.DECLINED:
        parts, completion = (texts.declined, returning), recruiting.declined
    elif status is Status.SCREENED_OUT:
        parts, completion = (texts.screened_out, returning), recruiting.screened_out
    else:
        pay = words.say("earned", amount=words.number(earned, ".2f"), currency=protocol.pay.currency)
        parts, completion = (texts.debrief, pay if earned else ""), recruiting.finished
    text = filled("\n\n".join(filter(None, parts)), plan.fills(levels or {}))
    page = Page(title=words.say("title_end"), text=text, progress=1.0, ended=True, completion=completion)
    return dressed(plan, page, at_bench)


def dressed(plan: Plan, page: Page, at_bench: bool = False) -> Page:
    """The page in the protocol's language, with its formatting and its pictures."""
    game, questions = page.drive or page.board, page.questions
    if plan.pictures:
        questions = tuple(replace(each, picture=picture_source(plan, each.picture, at_bench)) for each in questions)
    dress = dress_of(plan, (page.text, page.notice, game.text if game else ""), questions, at_bench)
    return page if dress == page.dress and not plan.pictures else replace(page, questions=questions, dress=dress)


def game_title(plan: Plan, participant: Participant, play: Play) -> str:
    """Such as "Tower 3 of 8", which tells nothing of the condition."""
    if plan.task(play).scene:
        noun = "drive"
    else:
        noun = "tower" if all(isinstance(plan.game(variant), TowerGame) for variant in plan.tables) else "game"
    say = plan.protocol.wording.say
    return say(f"title_{noun}", number=play.number, count=participant.games) if play.number else say(f"practice_{noun}")


@functools.lru_cache(maxsize=_QUESTIONS_REMEMBERED)
def _unkeyed(question: Question) -> Question:
    """Without what would tell how it is marked or scored."""
    return replace(question, correct="", expect="", reversed=False, part_of="")


def _showing(page: Page, plan: Plan, participant: Participant, play: Play, moves: Sequence[Move]) -> Page:
    """A game is drawn as a road if it has a scene, and otherwise as a board."""
    task = plan.task(play)
    game = drawn(plan, play, moves) if task.scene else board(plan, play, moves)
    if "{" in task.text:
        game = replace(game, text=filled(task.text, plan.fills(participant.levels | _levels_of(plan, play))))
    return replace(page, drive=game) if isinstance(game, Drive) else replace(page, board=game)


def _levels_of(plan: Plan, play: Play) -> dict[str, str]:
    """The practice has none, so a text shows those of its own game there, and the first of any other factor."""
    if play.number:
        return dict(play.levels)
    own = {"task": play.task, "length": str(play.steps)}
    return {name: own.get(name) or plan.design.crossed[name].levels[0] for name in plan.design.within}


def _beside_its_game(plan: Plan, participant: Participant, page: Page, purpose: Purpose, at_bench: bool) -> Page:
    """A form about a game shows how that game stands."""
    play, moves = participant.latest_game()
    title, words = game_title(plan, participant, play), plan.protocol.wording
    if not at_bench:
        heading = page.title if purpose in _OWN_ABOUT_A_GAME else ""
        return _showing(replace(page, title=title, heading=heading), plan, participant, play, moves)
    if purpose not in (Purpose.GUESS, Purpose.AFTER_GAME):
        return page
    score = sum(move.gain for move in moves)
    scored = words.say("scored_one" if abs(score) == 1 else "scored", game=title, points=words.number(score))
    return replace(page, text="\n\n".join(filter(None, (scored, page.text))))
