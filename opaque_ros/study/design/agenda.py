"""The steps that one seat goes through. They are stored at enrolment, so a change here reaches only later people."""

import itertools
from collections.abc import Iterator

from opaque_ros.critical import Exhibit
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.protocol import ALGORITHMS, Kind
from opaque_ros.study.design.questions import Question
from opaque_ros.study.design.schedule import balanced_order
from opaque_ros.study.design.steps import Form, Picture, Play, Purpose, Step

AGREE = Question("consent", "Do you agree to take part?", ("I agree", "I do not agree"), correct="I agree")
EXPOSURES = ("critical", "random", "rollout")
POLICIES = ("first", "second")
"""The protocol's two briefings, in the order in which it lists them."""
YES = "Yes"

_COMPREHENSION_TRIES = 2
"""Prolific asks for two, with the instructions in view."""
_QUERIES_EACH = 5
_ORDINARY_QUERIES = 2
_SHOWN = {
    "critical": "Here is what this car does in several situations.",
    "random": "Here is what this car does in several situations.",
    "rollout": "Here is this car on a drive.",
}


def agenda(plan: Plan, seat: int) -> tuple[Step, ...]:
    protocol, texts = plan.protocol, plan.protocol.texts
    body = {Kind.TOWERS: _towers, Kind.DRIVING: _drives, Kind.TRUST: _trust}[protocol.kind]
    steps: list[Step] = [
        Form(Purpose.CONSENT, protocol.title, texts.consent, (AGREE,)),
        Form(Purpose.INSTRUCTIONS, "Instructions", texts.instructions),
        Form(
            Purpose.COMPREHENSION,
            "Check your understanding",
            texts.instructions,
            protocol.comprehension,
            tries=_COMPREHENSION_TRIES,
        ),
        Form(Purpose.DEMOGRAPHICS, "About you", questions=protocol.demographics),
        *_practice(plan),
        *body(plan, seat),
        Form(Purpose.CLOSING, "Last questions", questions=protocol.closing),
    ]
    told = (Purpose.INSTRUCTIONS, Purpose.PRACTISED, Purpose.EXPOSURE)
    return tuple(step for step in steps if isinstance(step, Play) or step.questions or step.purpose in told)


def queries(plan: Plan) -> dict[str, tuple[Exhibit, bool]]:
    """A trust study's query states by key, each with whether either policy holds it critical."""
    critical = [exhibit for briefing in plan.briefings for exhibit in _spread(briefing.critical)]
    known = {exhibit.key for briefing in plan.briefings for exhibit in briefing.critical}
    ordinary = [exhibit for briefing in plan.briefings for exhibit in briefing.random if exhibit.key not in known]
    ordinary.sort(key=lambda exhibit: exhibit.criticality)
    return {exhibit.key: (exhibit, exhibit.key in known) for exhibit in critical + ordinary[:_ORDINARY_QUERIES]}


def _spread(ranked: tuple[Exhibit, ...]) -> list[Exhibit]:
    """From the most critical to the least: a policy tends to mishandle the states that it underrates."""
    ranks = {round(share * (len(ranked) - 1) / (_QUERIES_EACH - 1)) for share in range(_QUERIES_EACH)}
    return [exhibit for rank, exhibit in enumerate(ranked) if rank in ranks]


def _practice(plan: Plan) -> Iterator[Step]:
    script = plan.protocol.practice
    if script and plan.protocol.kind is Kind.TOWERS:
        (task,) = plan.tables
        yield Play(task, "opaque", plan.game(task).types[0], 0, script)
    elif script:
        yield Play("", "", "", 0, script)
        yield Form(Purpose.PRACTISED, "Practice drive", plan.protocol.texts.practised)


def _preference(plan: Plan) -> Form:
    asking = plan.protocol.asking
    question = Question("preference", asking.preference, scale=asking.preference_scale)
    return Form(Purpose.PREFERENCE, "Your preference", questions=(question,))


def _towers(plan: Plan, seat: int) -> Iterator[Step]:
    protocol, (task,) = plan.protocol, plan.tables
    types = plan.game(task).types
    guess = Form(Purpose.GUESS, "Your guess", questions=(Question("guess", protocol.asking.guess, types),))
    pairs, numbers = list(itertools.product(types, itertools.permutations(ALGORITHMS))), itertools.count(1)
    for repeat in range(protocol.repeats):
        for robot_type, algorithms in balanced_order(pairs, seat, (protocol.seed, repeat)):
            for algorithm in algorithms:
                yield from (Play(task, algorithm, robot_type, next(numbers)), guess)
            yield _preference(plan)


def _drives(plan: Plan, seat: int) -> Iterator[Step]:
    seed, numbers, preference = plan.protocol.seed, itertools.count(1), _preference(plan)
    for task in balanced_order(list(plan.tables), seat, seed):
        conditions = list(itertools.product(ALGORITHMS, plan.game(task).types))
        for repeat in range(plan.protocol.repeats):
            for algorithm, robot_type in balanced_order(conditions, seat, (seed, task, repeat)):
                yield from (Play(task, algorithm, robot_type, next(numbers)), preference)


def _trust(plan: Plan, seat: int) -> Iterator[Step]:
    protocol = plan.protocol
    states = [exhibit for exhibit, _ in queries(plan).values()]

    def asking(text: str, phase: str) -> tuple[Question, ...]:
        order = balanced_order(states, seat, (protocol.seed, phase))
        return tuple(
            Question(each.key, text, (YES, "No"), picture=each.picture, caption=each.caption) for each in order
        )

    yield Form(Purpose.QUERY, "Which situations matter?", questions=asking(protocol.asking.critical, "query"))
    conditions = list(itertools.product(EXPOSURES, itertools.permutations(POLICIES)))
    exposure, policies = balanced_order(conditions, seat, protocol.seed)[0]
    for car, policy in enumerate(policies, 1):
        exhibits = getattr(plan.briefings[POLICIES.index(policy)], exposure)
        pictures = tuple(Picture(each.acted, f"{each.caption} Its action: {each.action}.") for each in exhibits)
        film, questions = exposure == "rollout", asking(protocol.asking.take_control, f"car {car}")
        yield Form(Purpose.EXPOSURE, f"Meet car {car}", _SHOWN[exposure], (), pictures, film, policy, exposure)
        yield Form(Purpose.TEST, f"You are riding in car {car}", "", questions, policy=policy, exposure=exposure)
