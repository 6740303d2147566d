"""The steps that one seat goes through.

They are stored at enrolment, so a change here reaches only later people.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.schedule import Condition, Run, blocks_of, group_of
from opaque_ros.study.design.steps import (
    NO_SCREENING,
    Form,
    Levels,
    Play,
    Purpose,
    Step,
    variant_of,
)
from opaque_ros.study.design.trust_forms import policy_pages, query_pages
from opaque_ros.study.protocol.factors import LENGTH, POLICY, ROBOT_TYPE, TASK, PolicyKind, When
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.protocol.words import fill_placeholders

AGREE = Question(
    "consent", "Do you agree to take part?", ("I agree", "I do not agree"), correct="I agree"
)
YES = "Yes"

_COMPREHENSION_TRIES = 2
"""Prolific asks for two, with the instructions in view."""


def agenda(plan: Plan, seat: int) -> tuple[Step, ...]:
    return tuple(_Agenda(plan, seat).steps())


def consent_form(plan: Plan) -> Form:
    """It is the same for every seat, since online it comes before there is one."""
    protocol, say = plan.protocol, plan.protocol.wording.say
    question = Question(
        AGREE.id, say("consent"), (say("agree"), say("disagree")), correct=say("agree")
    )
    return Form(Purpose.CONSENT, protocol.title, protocol.texts.consent, (question,))


class _Agenda:
    def __init__(self, plan: Plan, seat: int) -> None:
        self._plan, self._design, self._seat = plan, plan.design, seat
        self._group = group_of(plan.design, seat)
        self._met = 0

    def steps(self) -> Iterator[Step]:
        protocol, say = self._plan.protocol, self._plan.protocol.wording.say
        instructions = protocol.texts.instructions
        yield consent_form(self._plan)
        yield self._worded(
            Form(Purpose.INSTRUCTIONS, say("title_instructions"), instructions), self._group
        )
        if protocol.comprehension:
            check = Form(
                Purpose.COMPREHENSION,
                say("title_comprehension"),
                instructions,
                protocol.comprehension,
            )
            yield self._worded(replace(check, tries=_COMPREHENSION_TRIES), self._group)
        if protocol.demographics:
            about_you = Form(
                Purpose.DEMOGRAPHICS, say("title_demographics"), questions=protocol.demographics
            )
            yield self._worded(about_you, self._group)
        yield from self._practice()
        yield from self._forms(When.START, self._group)
        if self._plan.briefings:
            yield from query_pages(self._plan, self._seat)
        for block in blocks_of(self._design, self._seat):
            yield from self._block(block)
        yield from self._forms(When.END, self._group)
        if protocol.closing:
            yield self._worded(
                Form(Purpose.CLOSING, say("title_closing"), questions=protocol.closing), self._group
            )

    def _practice(self) -> Iterator[Step]:
        if play := self._plan.practice:
            yield play
            if not play.task:
                protocol = self._plan.protocol
                practised = Form(
                    Purpose.PRACTISED,
                    protocol.wording.say("practice_drive"),
                    protocol.texts.practised,
                )
                yield self._worded(practised, self._group)

    def _block(self, runs: Sequence[Run]) -> Iterator[Step]:
        before_block = self._met
        yield from self._forms(When.BEFORE_BLOCK, runs[0][0])
        for run in runs:
            before_run = self._met
            for condition in run:
                self._met += 1
                yield from (
                    self._briefed(condition) if self._plan.briefings else self._game(condition)
                )
            yield from self._forms(When.AFTER_PAIR, run[0], self._since(before_run))
        yield from self._forms(When.AFTER_BLOCK, runs[0][0], self._since(before_block))

    def _since(self, met: int) -> tuple[int, ...]:
        return tuple(range(met + 1, self._met + 1))

    def _briefed(self, condition: Condition) -> Iterator[Step]:
        return (
            self._worded(form, condition)
            for form in policy_pages(self._plan, self._seat, self._met, condition)
        )

    def _game(self, condition: Condition) -> Iterator[Step]:
        number, name, robot_type = self._met, condition[POLICY], condition[ROBOT_TYPE]
        policy = self._design.policies[name]
        steps = int(condition[LENGTH]) if LENGTH in condition else None
        length = self._plan.game(variant_of(condition[TASK], steps)).steps
        probes = (
            self._forms(When.BETWEEN_MOVES, condition, (number,), move) for move in range(1, length)
        )
        yield from self._forms(When.BEFORE_GAME, condition)
        yield Play(
            condition[TASK],
            name,
            robot_type,
            number,
            script=policy.scripts.get(robot_type, policy.script)[:length],
            luck=f"{self._design.seed}/{self._seat}/{number}"
            if policy.kind is PolicyKind.RANDOM
            else "",
            steps=steps,
            levels=self._levels(condition),
            probes=tuple(itertools.chain.from_iterable(probes)),
        )
        yield from self._forms(When.AFTER_GAME, condition, (number,))

    def _forms(
        self, when: When, condition: Condition, about: tuple[int, ...] = (), move: int = 0
    ) -> Iterator[Form]:
        for purpose, asked in self._design.forms:
            if asked.when is not when or move not in (asked.after_moves or (move,)):
                continue
            known = {
                name: condition.get(name) or self._only_level(name)
                for name in self._design.known_at(when)
            }
            if all(known[name] in levels for name, levels in asked.only.items()):
                title = asked.title or self._plan.protocol.wording.say("title_form")
                form = Form(
                    purpose, title, asked.text, asked.questions, about=about, after_move=move
                )
                yield self._worded(form, known)

    def _only_level(self, name: str) -> str:
        return self._design.crossed[name].levels[0]

    def _levels(self, condition: Condition) -> Levels:
        return tuple((name, condition[name]) for name in self._design.factors if name in condition)

    def _worded(self, form: Form, condition: Condition) -> Form:
        """The form as it is met in this condition."""
        fills = self._plan.fills(condition)
        return replace(
            form,
            title=fill_placeholders(form.title, fills),
            text=fill_placeholders(form.text, fills),
            questions=tuple(self._asked(question, condition, fills) for question in form.questions),
            levels=self._levels(condition),
            # Whoever has done the work is not sent away. They finish and are paid, and the analysis
            # leaves them out.
            tries=NO_SCREENING
            if self._met and any(question.correct for question in form.questions)
            else form.tries,
        )

    def _asked(self, question: Question, condition: Condition, fills: dict[str, str]) -> Question:
        if question.probe:
            question = replace(
                question, choices=self._plan.types_of(condition.get(TASK) or self._only_level(TASK))
            )
        text = fill_placeholders(question.text, fills)
        return question if text == question.text else replace(question, text=text)
