"""Build an *agenda*: every step that one seat goes through, from consent to the last question.

A seat is a row of the schedule, which one participant fills. An agenda is stored at enrolment, so a
change here reaches only those who enrol later. In a trust study, briefings take the games' place.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from opaque_ros.critical.briefing import BriefedState
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.schedule import Condition, Run, balanced_order, blocks_of, group_of
from opaque_ros.study.design.steps import (
    NO_SCREENING,
    CaptionedPicture,
    Form,
    Levels,
    Play,
    Step,
    variant_of,
)
from opaque_ros.study.protocol.factors import (
    EXPOSURE,
    LENGTH,
    POLICY,
    ROBOT_TYPE,
    TASK,
    PolicyKind,
    Purpose,
    When,
)
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.protocol.words import fill_placeholders

_COMPREHENSION_TRIES = 2
"""Prolific asks for two tries, with the instructions in view."""
_CRITICAL_QUERIES_PER_POLICY = 5
_ORDINARY_QUERIES = 2


def agenda(plan: Plan, seat: int) -> tuple[Step, ...]:
    """Every step of a seat, in order."""
    return tuple(_AgendaBuilder(plan, seat).steps())


def consent_form(plan: Plan) -> Form:
    """The first step. It is the same for every seat, since online it comes before there is one."""
    protocol, say = plan.protocol, plan.protocol.wording.say
    choices = say("agree"), say("disagree")
    question = Question("consent", say("consent"), choices, correct=say("agree"))
    return Form(Purpose.CONSENT, protocol.title, protocol.texts.consent, (question,))


class _AgendaBuilder:
    def __init__(self, plan: Plan, seat: int) -> None:
        self._plan = plan
        self._design = plan.design
        self._say = plan.protocol.wording.say
        self._seat = seat
        self._group = group_of(plan.design, seat)
        self._games_so_far = 0

    def steps(self) -> Iterator[Step]:
        yield consent_form(self._plan)
        for form in self._introduction():
            yield self._in_condition(form, self._group)
        if practice := self._plan.practice:
            yield practice
            if not practice.task:
                text = self._plan.protocol.texts.practised
                form = Form(Purpose.PRACTISED, self._say("practice_drive"), text)
                yield self._in_condition(form, self._group)
        yield from self._forms(When.START, self._group)
        if self._plan.briefings:
            questions = self._about_each_state(self._plan.protocol.asking.critical, "query")
            yield Form(Purpose.QUERY, self._say("title_query"), questions=questions)
        for block in blocks_of(self._design, self._seat):
            yield from self._block(block)
        yield from self._forms(When.END, self._group)
        if questions := self._plan.protocol.closing:
            closing = Form(Purpose.CLOSING, self._say("title_closing"), questions=questions)
            yield self._in_condition(closing, self._group)

    def _introduction(self) -> Iterator[Form]:
        protocol, instructions = self._plan.protocol, self._plan.protocol.texts.instructions
        yield Form(Purpose.INSTRUCTIONS, self._say("title_instructions"), instructions)
        if protocol.comprehension:
            yield Form(
                Purpose.COMPREHENSION,
                self._say("title_comprehension"),
                instructions,
                protocol.comprehension,
                tries=_COMPREHENSION_TRIES,
            )
        if protocol.demographics:
            title = self._say("title_demographics")
            yield Form(Purpose.DEMOGRAPHICS, title, questions=protocol.demographics)

    def _block(self, runs: Sequence[Run]) -> Iterator[Step]:
        first_condition, games_before_block = runs[0][0], self._games_so_far
        yield from self._forms(When.BEFORE_BLOCK, first_condition)
        for run in runs:
            games_before_run = self._games_so_far
            for condition in run:
                self._games_so_far += 1
                if self._plan.briefings:
                    yield from self._briefing(condition)
                else:
                    yield from self._game(condition)
            yield from self._forms(When.AFTER_PAIR, run[0], self._games_after(games_before_run))
        block_games = self._games_after(games_before_block)
        yield from self._forms(When.AFTER_BLOCK, first_condition, block_games)

    def _games_after(self, number: int) -> tuple[int, ...]:
        return tuple(range(number + 1, self._games_so_far + 1))

    def _briefing(self, condition: Condition) -> Iterator[Form]:
        """The exposure to a policy, which is shown as a numbered car, and then the test."""
        car, policy, exposure = self._games_so_far, condition[POLICY], condition[EXPOSURE]
        shown_as, is_film = self._plan.protocol.wording.display_name, exposure == "rollout"
        pictures = []
        for state in getattr(self._plan.briefings_by_policy[policy], exposure):
            text = self._say(
                "exhibit", caption=shown_as(state.caption), action=shown_as(state.action)
            )
            pictures.append(CaptionedPicture(state.acted, text))
        title = self._say("title_exposure", car=car)
        text = self._say("shown_drive" if is_film else "shown_situations")
        exhibit = Form(Purpose.EXPOSURE, title, text, pictures=tuple(pictures), film=is_film)
        questions = self._about_each_state(self._plan.protocol.asking.take_control, f"car {car}")
        test = Form(Purpose.TEST, self._say("title_test", car=car), questions=questions)
        for form in (exhibit, test):
            yield self._in_condition(replace(form, policy=policy, exposure=exposure), condition)

    def _about_each_state(self, text: str, phase: str) -> tuple[Question, ...]:
        """A question about each query state, in counterbalanced order. Yes is the first choice."""
        choices, shown_as = (
            (self._say("yes"), self._say("no")),
            self._plan.protocol.wording.display_name,
        )
        states = [state for state, _ in queries(self._plan).values()]
        return tuple(
            Question(
                state.key, text, choices, picture=state.picture, caption=shown_as(state.caption)
            )
            for state in balanced_order(states, self._seat, (self._design.seed, phase))
        )

    def _game(self, condition: Condition) -> Iterator[Step]:
        number, policy = self._games_so_far, self._design.policies[condition[POLICY]]
        length_level = int(condition[LENGTH]) if LENGTH in condition else None
        length = self._plan.game(variant_of(condition[TASK], length_level)).steps
        is_random = policy.kind is PolicyKind.RANDOM
        probes: list[Form] = []
        for move in range(1, length):
            probes += self._forms(When.BETWEEN_MOVES, condition, (number,), move)
        yield from self._forms(When.BEFORE_GAME, condition)
        yield Play(
            condition[TASK],
            condition[POLICY],
            condition[ROBOT_TYPE],
            number,
            script=policy.script_for(condition[ROBOT_TYPE])[:length],
            robot_seed=f"{self._design.seed}/{self._seat}/{number}" if is_random else "",
            steps=length_level,
            levels=self._varying_levels(condition),
            probes=tuple(probes),
        )
        yield from self._forms(When.AFTER_GAME, condition, (number,))

    def _forms(
        self, when: When, condition: Condition, about: tuple[int, ...] = (), move: int = 0
    ) -> Iterator[Form]:
        """The design's forms that are due at this point, `about` the games of these numbers."""
        for purpose, spec in self._design.forms:
            if spec.when is not when or (spec.after_moves and move not in spec.after_moves):
                continue
            levels = {name: self._level(name, condition) for name in self._design.constant_at(when)}
            if all(levels[name] in allowed for name, allowed in spec.only.items()):
                title = spec.title or self._say("title_form")
                form = Form(purpose, title, spec.text, spec.questions, about=about, after_move=move)
                yield self._in_condition(form, levels)

    def _level(self, factor: str, condition: Condition) -> str:
        """A factor's level in the condition, or else its only level."""
        return condition.get(factor) or self._design.levels(factor)[0]

    def _varying_levels(self, condition: Condition) -> Levels:
        return tuple((name, condition[name]) for name in self._design.factors if name in condition)

    def _in_condition(self, form: Form, condition: Condition) -> Form:
        """The form as it is shown in this condition, with its placeholders filled in."""
        values = self._plan.placeholder_values(condition)
        questions = []
        for question in form.questions:
            if question.probe:
                game = self._plan.game_of_task(self._level(TASK, condition))
                question = replace(question, choices=game.types)
            text = fill_placeholders(question.text, values)
            questions.append(question if text == question.text else replace(question, text=text))
        # Someone who has already played is not sent away for a wrong answer. They finish and are
        # paid, and the analysis excludes them.
        can_be_wrong = any(question.correct for question in questions)
        return replace(
            form,
            title=fill_placeholders(form.title, values),
            text=fill_placeholders(form.text, values),
            questions=tuple(questions),
            levels=self._varying_levels(condition),
            tries=NO_SCREENING if self._games_so_far and can_be_wrong else form.tries,
        )


def queries(plan: Plan) -> dict[str, tuple[BriefedState, bool]]:
    """The query states by key, each with whether either policy finds it critical."""
    critical_keys = {state.key for briefing in plan.briefings for state in briefing.critical}
    chosen, ordinary = [], []
    for briefing in plan.briefings:
        # All ranks are sampled, since a policy tends to mishandle the states that it underrates.
        last, intervals = len(briefing.critical) - 1, _CRITICAL_QUERIES_PER_POLICY - 1
        ranks = {round(step * last / intervals) for step in range(intervals + 1)}
        chosen += [state for rank, state in enumerate(briefing.critical) if rank in ranks]
        ordinary += [state for state in briefing.random if state.key not in critical_keys]
    chosen += sorted(ordinary, key=lambda state: state.criticality)[:_ORDINARY_QUERIES]
    return {state.key: (state, state.key in critical_keys) for state in chosen}
