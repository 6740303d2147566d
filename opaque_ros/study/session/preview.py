"""Every page of a protocol, for its author to look through. Nothing is stored."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from opaque_ros.errors import InputError
from opaque_ros.study.design.agenda import agenda
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.schedule import block_size, count_groups, group_of
from opaque_ros.study.design.steps import Form, Levels, Play
from opaque_ros.study.pages.page import Page, current_page, game_title, last_page, page_ticket
from opaque_ros.study.protocol.questions import Question, read_answers
from opaque_ros.study.session.decisions import next_move
from opaque_ros.study.store.events import Enrolled
from opaque_ros.study.store.participant import Participant, Status
from opaque_ros.study.store.responses import LOG, ResponseTime
from opaque_ros.study.store.terms import Terms
from opaque_ros.trial.game_in_play import Move

_VISITS_REMEMBERED = 64
_UNTIMED = ResponseTime(0.0, LOG)
_ENDINGS = (Status.DECLINED, Status.SCREENED_OUT)


@dataclass(frozen=True)
class OutlineEntry:
    """A page to go to.

    A page's ticket starts with its stop's `key` and a space. `note` gives its condition.
    """

    key: str
    title: str
    note: str


@dataclass(frozen=True)
class PreviewOutline:
    """`groups` describes each group's first seat. `stops` are those of one seat."""

    title: str
    groups: dict[str, int]
    stops: tuple[OutlineEntry, ...]


class Preview:
    """A visit starts at any stop of any seat, as if all before it were done, and goes on as a
    participant's would.
    """

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._seats: dict[str, int] = {}
        for seat in range(block_size(count_groups(plan.design))):
            self._seats.setdefault(_in_words(tuple(group_of(plan.design, seat).items())), seat)
        self._visit = functools.lru_cache(_VISITS_REMEMBERED)(self._arrive)

    def outline(self, seat: int) -> PreviewOutline:
        stops = {_key(each): self._stop(each) for each in self._walk(seat)}
        endings = (
            OutlineEntry(ending.value, last_page(self.plan, ending).title, ending.value)
            for ending in _ENDINGS
        )
        return PreviewOutline(
            self.plan.protocol.title, dict(sorted(self._seats.items())), (*stops.values(), *endings)
        )

    def page(self, seat: int, key: str, visit: str) -> Page:
        """Where the `visit` stands that began at the stop `key`.

        Raises `InputError` if there is no such stop.
        """
        participant = self._visit(seat, key, visit)
        page = current_page(self.plan, participant)
        # The game before a visit's first stop was not played in this visit.
        result = None if _key(participant) == key else page.result
        return replace(page, ticket=_ticket(participant), result=result, shared=False)

    def receive(
        self, seat: int, key: str, visit: str, ticket: str, answers: Mapping[str, str], move: str
    ) -> Page:
        participant = self._visit(seat, key, visit)
        if ticket == _ticket(participant):
            self._reply(participant, answers, move)
        return self.page(seat, key, visit)

    def _arrive(self, seat: int, key: str, _visit: str) -> Participant:
        for participant in self._walk(seat):
            for standing in (
                participant,
                *(replace(participant, status=ending) for ending in _ENDINGS),
            ):
                if _key(standing) == key:
                    return standing
        raise InputError(f"there is no page {key[:80]!r}")

    def _walk(self, seat: int) -> Iterator[Participant]:
        """One participant, before each reply and at the end.

        They answer rightly, and play the table's moves.
        """
        enrolment = Enrolled(seat, simulated=True, levels=group_of(self.plan.design, seat))
        terms = Terms.of(self.plan.protocol)
        participant = Participant("preview", enrolment, agenda(self.plan, seat), 0.0, terms=terms)
        while step := participant.step:
            yield participant
            if isinstance(step, Form):
                participant.take_answers(
                    step, {each.id: _passing(each) for each in step.questions}, _UNTIMED
                )
            else:
                game = self.plan.begin(step).replaying(participant.moves)
                self._reply(participant, {}, game.table.human_action(game.situation))
        yield participant

    def _reply(self, participant: Participant, answers: Mapping[str, str], action: str) -> None:
        match step := participant.step:
            case Form():
                checked = read_answers(step.questions, answers, self.plan.protocol.wording)
                participant.take_answers(step, checked, _UNTIMED)
            case Play():
                moved = next_move(
                    self.plan, step, participant.moves, action, participant.enrolment.seat
                )
                move = Move(moved.human, moved.robot, moved.gain, outcome=moved.outcome)
                participant.take_move(move, moved.last, _UNTIMED)

    def _stop(self, participant: Participant) -> OutlineEntry:
        key, step = _key(participant), participant.step
        if step is None:
            return OutlineEntry(key, last_page(self.plan, Status.FINISHED).title, "debrief")
        own = tuple((name, level) for name, level in step.levels if name not in participant.levels)
        if isinstance(step, Play):
            return OutlineEntry(key, game_title(self.plan, participant, step), _in_words(own))
        when = (
            f"after move {step.after_move}"
            if step.after_move
            else step.purpose.value.replace("_", " ")
        )
        return OutlineEntry(
            key, step.title, f"{when}: {_in_words(own)}" if own and len(step.about) != 1 else when
        )


def _key(participant: Participant) -> str:
    """All moves of a game are one stop, and each of its probes is another."""
    if participant.status is not Status.ACTIVE:
        return str(participant.status.value)
    is_probe = participant.play and isinstance(participant.step, Form)
    return (
        f"{len(participant.done)}.{len(participant.probed)}"
        if is_probe
        else str(len(participant.done))
    )


def _ticket(participant: Participant) -> str:
    return f"{_key(participant)} {page_ticket(participant)}"


def _passing(question: Question) -> str:
    return question.correct or question.expect


def _in_words(levels: Levels) -> str:
    return ", ".join(f"{name} {level}" for name, level in levels)
