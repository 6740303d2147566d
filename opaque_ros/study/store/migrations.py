"""The migration of version 1 stores, which kept each participant's seat but not what that seat met.

This is a frozen copy of the schedule and the wording that such stores ran with. It shares no
constant and no function with `design`, on purpose, and must never change: a change here would
relabel people's data.
"""

import itertools
import random
from collections.abc import Iterator, Sequence
from typing import TypeVar

from opaque_ros.critical.briefing import BriefedState
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.steps import CaptionedPicture, Form, Play, Purpose, Step
from opaque_ros.study.protocol.questions import Question

T = TypeVar("T")

_ALGORITHMS = ("opaque", "transparent")
_POLICIES = ("first", "second")
_EXPOSURES = {
    "critical": "Here is what this car does in several situations.",
    "random": "Here is what this car does in several situations.",
    "rollout": "Here is this car on a drive.",
}
_CRITICAL_QUERIES = 5
_ORDINARY_QUERIES = 2


def agenda_in_version_1(plan: Plan, seat: int) -> tuple[Step, ...]:
    protocol, texts = plan.protocol, plan.protocol.texts
    agree = Question(
        "consent", "Do you agree to take part?", ("I agree", "I do not agree"), correct="I agree"
    )
    steps: list[Step] = [
        Form(Purpose.CONSENT, protocol.title, texts.consent, (agree,)),
        Form(Purpose.INSTRUCTIONS, "Instructions", texts.instructions),
    ]
    if protocol.comprehension:
        title = "Check your understanding"
        steps.append(
            Form(Purpose.COMPREHENSION, title, texts.instructions, protocol.comprehension, tries=1)
        )
    if protocol.demographics:
        steps.append(Form(Purpose.DEMOGRAPHICS, "About you", questions=protocol.demographics))
    steps += {"towers": _towers, "driving": _drives, "trust": _trust}[protocol.kind.value](
        plan, seat
    )
    if protocol.closing:
        steps.append(Form(Purpose.CLOSING, "Last questions", questions=protocol.closing))
    return tuple(steps)


def _preference(plan: Plan) -> Form:
    asking = plan.protocol.asking
    question = Question("preference", asking.preference, scale=asking.preference_scale)
    return Form(Purpose.PREFERENCE, "Your preference", questions=(question,))


def _towers(plan: Plan, seat: int) -> Iterator[Step]:
    protocol, (task,) = plan.protocol, plan.tables
    types, numbers = plan.game(task).types, itertools.count(1)
    guess = Form(
        Purpose.GUESS, "Your guess", questions=(Question("guess", protocol.asking.guess, types),)
    )
    preference = _preference(plan)
    if protocol.practice:
        yield Play(task, "opaque", types[0], 0, protocol.practice)
    pairs = list(itertools.product(types, itertools.permutations(_ALGORITHMS)))
    for repeat in range(protocol.repeats):
        for robot_type, algorithms in _order(pairs, seat, (protocol.seed, repeat)):
            for algorithm in algorithms:
                yield from (Play(task, algorithm, robot_type, next(numbers)), guess)
            yield preference


def _drives(plan: Plan, seat: int) -> Iterator[Step]:
    seed, numbers, preference = plan.protocol.seed, itertools.count(1), _preference(plan)
    for task in _order(list(plan.tables), seat, seed):
        conditions = list(itertools.product(_ALGORITHMS, plan.game(task).types))
        for repeat in range(plan.protocol.repeats):
            for algorithm, robot_type in _order(conditions, seat, (seed, task, repeat)):
                yield from (Play(task, algorithm, robot_type, next(numbers)), preference)


def _trust(plan: Plan, seat: int) -> Iterator[Step]:
    seed, asking, states = plan.protocol.seed, plan.protocol.asking, _query_states(plan)

    def questions(text: str, phase: str) -> tuple[Question, ...]:
        order = _order(states, seat, (seed, phase))
        return tuple(
            Question(each.key, text, ("Yes", "No"), picture=each.picture, caption=each.caption)
            for each in order
        )

    yield Form(
        Purpose.QUERY, "Which situations matter?", questions=questions(asking.critical, "query")
    )
    exposure, policies = _order(
        list(itertools.product(_EXPOSURES, itertools.permutations(_POLICIES))), seat, seed
    )[0]
    for car, policy in enumerate(policies, 1):
        exhibits = getattr(plan.briefings[_POLICIES.index(policy)], exposure)
        pictures = tuple(
            CaptionedPicture(each.acted, f"{each.caption} Its action: {each.action}.")
            for each in exhibits
        )
        film, asked = exposure == "rollout", questions(asking.take_control, f"car {car}")
        yield Form(
            Purpose.EXPOSURE,
            f"Meet car {car}",
            _EXPOSURES[exposure],
            (),
            pictures,
            film,
            policy,
            exposure,
        )
        yield Form(
            Purpose.TEST,
            f"You are riding in car {car}",
            "",
            asked,
            policy=policy,
            exposure=exposure,
        )


def _query_states(plan: Plan) -> list[BriefedState]:
    chosen = []
    for briefing in plan.briefings:
        last = len(briefing.critical) - 1
        ranks = {
            round(share * last / (_CRITICAL_QUERIES - 1)) for share in range(_CRITICAL_QUERIES)
        }
        chosen += [exhibit for rank, exhibit in enumerate(briefing.critical) if rank in ranks]
    known = {exhibit.key for briefing in plan.briefings for exhibit in briefing.critical}
    ordinary = [
        exhibit
        for briefing in plan.briefings
        for exhibit in briefing.random
        if exhibit.key not in known
    ]
    chosen += sorted(ordinary, key=lambda exhibit: exhibit.criticality)[:_ORDINARY_QUERIES]
    return list({exhibit.key: exhibit for exhibit in chosen}.values())


def _order(conditions: Sequence[T], seat: int, seed: object) -> list[T]:
    """The seat's row of a Williams design."""
    count = len(conditions)
    first = [
        (-(place // 2) if place % 2 == 0 else place // 2 + 1) % count for place in range(count)
    ]
    rows = [[(entry + shift) % count for entry in first] for shift in range(count)]
    if count > 1 and count % 2:
        rows += [row[::-1] for row in rows]
    block, row = divmod(seat, len(rows))
    draw = random.Random(f"{seed}/{block}")
    shuffled = sorted(conditions, key=lambda _: draw.random())
    return [shuffled[entry] for entry in sorted(rows, key=lambda _: draw.random())[row]]
