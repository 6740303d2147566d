"""How the stores of earlier versions are read and upgraded. No stored event is ever rewritten.

Version 1 kept only each participant's seat, and did not mark the last move of a game.
Version 2 stores each agenda in full. It kept only about 16 digits of a protocol's seed.
Version 3 adds the tables `payments` and `extent`, which says how many events the file should hold.
Version 4 adds events and protocol keys, such as a participant's recordings, and the table
`policies`, which holds each large policy table once.

A new field of an event needs no new version if it has a default. tests/fixtures/released holds
stores of every version.
"""

import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from opaque_ros.critical.briefing import BriefedState
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.steps import CaptionedPicture, Form, Play, Step
from opaque_ros.study.protocol.factors import Purpose
from opaque_ros.study.protocol.questions import Question

T = TypeVar("T")

VERSION = 4
APPLICATION_ID = int.from_bytes(b"OPAQ", "big")
FORBID_DELETES = (
    "CREATE TRIGGER no_delete BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'append-only'); END"
)

_SQL_ADDED_IN_VERSION = {
    1: f"""
        CREATE TABLE events (
            number INTEGER PRIMARY KEY,
            time REAL NOT NULL,
            participant TEXT NOT NULL,
            event TEXT NOT NULL
        );
        CREATE TRIGGER no_update BEFORE UPDATE ON events
            BEGIN SELECT RAISE(ABORT, 'append-only'); END;
        {FORBID_DELETES};
        PRAGMA application_id = {APPLICATION_ID};
    """,
    3: """
        CREATE TABLE IF NOT EXISTS extent AS SELECT coalesce(max(number), 0) AS last FROM events;
        CREATE TRIGGER IF NOT EXISTS extend AFTER INSERT ON events
            BEGIN UPDATE extent SET last = NEW.number; END;
        CREATE TABLE IF NOT EXISTS payments (
            wave INTEGER NOT NULL,
            participant TEXT NOT NULL,
            by_approval INTEGER,
            by_bonus INTEGER NOT NULL
        );
    """,
    4: "CREATE TABLE IF NOT EXISTS policies (key TEXT PRIMARY KEY, text TEXT NOT NULL);",
}


def upgrade_script(from_version: int) -> str:
    """The SQL that brings a store up to `VERSION`. An empty database has version 0."""
    steps = [sql for version, sql in _SQL_ADDED_IN_VERSION.items() if version > from_version]
    return f"{''.join(steps)} PRAGMA user_version = {VERSION};"


def with_stored_seed(plan: Plan, stored: Plan) -> Plan:
    """Keep the schedule of a study whose long seed was rounded through a float when it began."""
    stored_seed = stored.protocol.seed
    if stored_seed != int(float(plan.protocol.seed)):
        return plan
    return replace(plan, protocol=replace(plan.protocol, seed=stored_seed))


def levels_in_version_1(agenda: Sequence[Step]) -> dict[str, str]:
    """The only factor between participants was a trust study's exposure, which its forms hold."""
    exposures = [step.exposure for step in agenda if isinstance(step, Form) and step.exposure]
    return {"exposure": exposures[0]} if exposures else {}


# The rest is a frozen copy of the schedule and the wording that version 1 ran with. It shares no
# constant or function with `design` on purpose: any change here would relabel people's data.

_ALGORITHMS = ("opaque", "transparent")
_POLICIES = ("first", "second")
_EXPOSURE_TEXTS = {
    "critical": "Here is what this car does in several situations.",
    "random": "Here is what this car does in several situations.",
    "rollout": "Here is this car on a drive.",
}
_CRITICAL_QUERIES = 5
_ORDINARY_QUERIES = 2


def agenda_in_version_1(plan: Plan, seat: int) -> tuple[Step, ...]:
    """The steps that a seat was given under version 1."""
    protocol, texts = plan.protocol, plan.protocol.texts
    choices = ("I agree", "I do not agree")
    consent = Question("consent", "Do you agree to take part?", choices, correct="I agree")
    steps: list[Step] = [
        Form(Purpose.CONSENT, protocol.title, texts.consent, (consent,)),
        Form(Purpose.INSTRUCTIONS, "Instructions", texts.instructions),
    ]
    if protocol.comprehension:
        title, questions = "Check your understanding", protocol.comprehension
        steps.append(Form(Purpose.COMPREHENSION, title, texts.instructions, questions, tries=1))
    if protocol.demographics:
        steps.append(Form(Purpose.DEMOGRAPHICS, "About you", questions=protocol.demographics))
    steps_by_kind = {"towers": _tower_steps, "driving": _driving_steps, "trust": _trust_steps}
    steps += steps_by_kind[protocol.kind.value](plan, seat)
    if protocol.closing:
        steps.append(Form(Purpose.CLOSING, "Last questions", questions=protocol.closing))
    return tuple(steps)


def _preference_form(plan: Plan) -> Form:
    asking = plan.protocol.asking
    question = Question("preference", asking.preference, scale=asking.preference_scale)
    return Form(Purpose.PREFERENCE, "Your preference", questions=(question,))


def _tower_steps(plan: Plan, seat: int) -> Iterator[Step]:
    protocol = plan.protocol
    (task,) = plan.tables
    types, numbers = plan.game(task).types, itertools.count(1)
    guess = Question("guess", protocol.asking.guess, types)
    if protocol.practice:
        yield Play(task, "opaque", types[0], 0, protocol.practice)
    pairs = list(itertools.product(types, itertools.permutations(_ALGORITHMS)))
    for repeat in range(protocol.repeats):
        for robot_type, algorithms in _williams_row(pairs, seat, (protocol.seed, repeat)):
            for algorithm in algorithms:
                yield Play(task, algorithm, robot_type, next(numbers))
                yield Form(Purpose.GUESS, "Your guess", questions=(guess,))
            yield _preference_form(plan)


def _driving_steps(plan: Plan, seat: int) -> Iterator[Step]:
    seed, numbers = plan.protocol.seed, itertools.count(1)
    for task in _williams_row(list(plan.tables), seat, seed):
        conditions = list(itertools.product(_ALGORITHMS, plan.game(task).types))
        for repeat in range(plan.protocol.repeats):
            for algorithm, robot_type in _williams_row(conditions, seat, (seed, task, repeat)):
                yield Play(task, algorithm, robot_type, next(numbers))
                yield _preference_form(plan)


def _trust_steps(plan: Plan, seat: int) -> Iterator[Step]:
    seed, asking, states = plan.protocol.seed, plan.protocol.asking, _query_states(plan)

    def questions(text: str, phase: str) -> tuple[Question, ...]:
        return tuple(
            Question(state.key, text, ("Yes", "No"), picture=state.picture, caption=state.caption)
            for state in _williams_row(states, seat, (seed, phase))
        )

    title = "Which situations matter?"
    yield Form(Purpose.QUERY, title, questions=questions(asking.critical, "query"))
    groups = list(itertools.product(_EXPOSURE_TEXTS, itertools.permutations(_POLICIES)))
    exposure, policies = _williams_row(groups, seat, seed)[0]
    for car, policy in enumerate(policies, 1):
        pictures = tuple(
            CaptionedPicture(state.acted, f"{state.caption} Its action: {state.action}.")
            for state in getattr(plan.briefings[_POLICIES.index(policy)], exposure)
        )
        yield Form(
            Purpose.EXPOSURE,
            f"Meet car {car}",
            _EXPOSURE_TEXTS[exposure],
            pictures=pictures,
            film=exposure == "rollout",
            policy=policy,
            exposure=exposure,
        )
        yield Form(
            Purpose.TEST,
            f"You are riding in car {car}",
            questions=questions(asking.take_control, f"car {car}"),
            policy=policy,
            exposure=exposure,
        )


def _query_states(plan: Plan) -> list[BriefedState]:
    chosen = []
    for briefing in plan.briefings:
        last = len(briefing.critical) - 1
        ranks = {round(step * last / (_CRITICAL_QUERIES - 1)) for step in range(_CRITICAL_QUERIES)}
        chosen += [state for rank, state in enumerate(briefing.critical) if rank in ranks]
    critical = {state.key for briefing in plan.briefings for state in briefing.critical}
    sampled = [state for briefing in plan.briefings for state in briefing.random]
    ordinary = [state for state in sampled if state.key not in critical]
    chosen += sorted(ordinary, key=lambda state: state.criticality)[:_ORDINARY_QUERIES]
    return list({state.key: state for state in chosen}.values())


def _williams_row(conditions: Sequence[T], seat: int, seed: object) -> list[T]:
    count = len(conditions)
    first_row = [index // 2 + 1 if index % 2 else -(index // 2) for index in range(count)]
    rows = [[(entry + shift) % count for entry in first_row] for shift in range(count)]
    if count > 1 and count % 2:
        rows += [row[::-1] for row in rows]
    block, row_index = divmod(seat, len(rows))
    rng = random.Random(f"{seed}/{block}")
    shuffled = sorted(conditions, key=lambda _: rng.random())
    return [shuffled[entry] for entry in sorted(rows, key=lambda _: rng.random())[row_index]]
