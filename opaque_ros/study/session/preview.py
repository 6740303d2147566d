"""Let a protocol's author look through every page, and play from any of them. Nothing is stored."""

import functools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from opaque_ros.errors import InputError
from opaque_ros.study.design.agenda import agenda
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.schedule import first_seats, group_of
from opaque_ros.study.design.steps import Form, Play
from opaque_ros.study.pages.page import Page, current_page, game_title, last_page, page_ticket
from opaque_ros.study.protocol.questions import read_answers
from opaque_ros.study.session.study import next_move
from opaque_ros.study.store.events import Enrolled, ProtocolAdopted
from opaque_ros.study.store.participant import LOG, Participant, ResponseTime, Status, Terms

_CACHED_VISITS = 64
_UNTIMED = ResponseTime(0.0, LOG)
_EARLY_ENDINGS = (Status.DECLINED, Status.SCREENED_OUT)


@dataclass(frozen=True)
class OutlineEntry:
    """A page to jump to. Its ticket starts with `key` and a space. `note` gives its condition."""

    key: str
    title: str
    note: str


@dataclass(frozen=True)
class PreviewOutline:
    """The pages of one seat as `stops`, and the first seat of each of the `groups`."""

    title: str
    groups: dict[str, int]
    stops: tuple[OutlineEntry, ...]


class Preview:
    """A *visit* starts at any page of any seat, and goes on from there as a participant's would."""

    def __init__(self, plan: Plan) -> None:
        # A study plays its tables as the store holds them, without a Python game's code.
        self.plan = ProtocolAdopted.from_plan(plan).to_plan()
        self._visitor = functools.lru_cache(_CACHED_VISITS)(self._new_visitor)

    def outline(self, seat: int) -> PreviewOutline:
        entries = {_key(state): self._entry(state) for state in self._walk_through(seat)}
        endings = [
            OutlineEntry(status.value, last_page(self.plan, status).title, status.value)
            for status in _EARLY_ENDINGS
        ]
        seats = first_seats(self.plan.design)
        groups = dict(sorted(zip(map(_describe, seats), seats.values(), strict=True)))
        return PreviewOutline(self.plan.protocol.title, groups, (*entries.values(), *endings))

    def page(self, seat: int, key: str, visit: str) -> Page:
        """The current page of a visit that began at `key`. Raises `InputError` for a wrong key."""
        participant = self._visitor(seat, key, visit)
        page = current_page(self.plan, participant)
        # The game before a visit's first page was not played in this visit.
        result = None if _key(participant) == key else page.result
        return replace(page, ticket=_ticket(participant), result=result, shared=False)

    def receive(
        self, seat: int, key: str, visit: str, ticket: str, answers: Mapping[str, str], move: str
    ) -> Page:
        """Act on a reply if its page is still the one that is due, and return the next page."""
        participant = self._visitor(seat, key, visit)
        step = participant.step if ticket == _ticket(participant) else None
        if isinstance(step, Form):
            checked = read_answers(step.questions, answers, self.plan.protocol.wording)
            participant.add_answers(step, checked, _UNTIMED)
        elif isinstance(step, Play):
            self._play(participant, step, move)
        return self.page(seat, key, visit)

    def _new_visitor(self, seat: int, key: str, _visit: str) -> Participant:
        """A participant who has reached the page `key`. `_visit` only separates cached ones."""
        for participant in self._walk_through(seat):
            if _key(participant) == key:
                return participant
            for status in _EARLY_ENDINGS:
                if status.value == key:
                    return replace(participant, status=status)
        raise InputError(f"there is no page {key[:80]!r}")

    def _walk_through(self, seat: int) -> Iterator[Participant]:
        """Yield one participant before each reply and at the end. They pass every check."""
        enrolment = Enrolled(seat, simulated=True, levels=group_of(self.plan.design, seat))
        terms = Terms.of(self.plan.protocol)
        participant = Participant("preview", enrolment, agenda(self.plan, seat), terms)
        while step := participant.step:
            yield participant
            if isinstance(step, Form):
                answers = {item.id: item.correct or item.expect for item in step.questions}
                participant.add_answers(step, answers, _UNTIMED)
            else:
                game = self.plan.begin(step, participant.moves)
                self._play(participant, step, game.table.human_action(game.situation))
        yield participant

    def _play(self, participant: Participant, play: Play, action: str) -> None:
        event = next_move(self.plan, play, participant.moves, action, participant.enrolment.seat)
        participant.add_move(event.to_move(), event.last, _UNTIMED)

    def _entry(self, participant: Participant) -> OutlineEntry:
        key, step = _key(participant), participant.step
        if step is None:
            return OutlineEntry(key, last_page(self.plan, Status.FINISHED).title, "debrief")
        within_levels = _describe(pair for pair in step.levels if pair[0] not in participant.levels)
        if isinstance(step, Play):
            return OutlineEntry(key, game_title(self.plan, participant, step), within_levels)
        note = step.purpose.value.replace("_", " ")
        if step.after_move:
            note = f"after move {step.after_move}"
        if within_levels and len(step.about) != 1:
            note += f": {within_levels}"
        return OutlineEntry(key, step.title, note)


def _key(participant: Participant) -> str:
    """Name the participant's page. All the moves of a game share a key, and each probe has one."""
    if participant.status is not Status.ACTIVE:
        return str(participant.status.value)
    if participant.play and isinstance(participant.step, Form):
        return f"{len(participant.results)}.{len(participant.probe_results)}"
    return str(len(participant.results))


def _ticket(participant: Participant) -> str:
    return f"{_key(participant)} {page_ticket(participant)}"


def _describe(levels: Iterable[tuple[str, str]]) -> str:
    return ", ".join(f"{name} {level}" for name, level in levels)
