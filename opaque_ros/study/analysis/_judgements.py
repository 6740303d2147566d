"""Reads a trust study's answers: what each participant said of each query state."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.presets import POLICIES
from opaque_ros.study.design.steps import Form, Purpose
from opaque_ros.study.store.participant import Participant


@dataclass(frozen=True)
class Trusting:
    """The share of critical query states in which one participant would take control from one
    policy.
    """

    participant: str
    exposure: str
    policy: str
    share: float


class Judgement(NamedTuple):
    """What one participant said of one query state: whether it is `critical`, and then of each
    policy in it.

    `critical_to` has the place of each policy that holds the state critical.
    """

    participant: str
    exposure: str
    state: str
    caption: str
    critical_to: tuple[int, ...]
    critical: bool
    takes_control: tuple[bool, ...]


def briefing_names(plan: Plan) -> tuple[str, ...]:
    """Each by its file and its title, or by its whole path where those are alike."""
    files = plan.protocol.briefings
    names = tuple(
        f"{Path(file).stem} ({each.title})"
        for file, each in zip(files, plan.briefings, strict=False)
    )
    return (
        names
        if len(set(names)) == len(names)
        else tuple(f"{place}: {file}" for place, file in enumerate(files, 1))
    )


def judgements_of(plan: Plan, participants: Iterable[Participant]) -> Iterator[Judgement]:
    critical_to = defaultdict[str, tuple[int, ...]](tuple)
    for place, briefing in enumerate(plan.briefings):
        for key in {exhibit.key for exhibit in briefing.critical}:
            critical_to[key] += (place,)
    for participant in participants if plan.briefings else ():
        forms = {
            step.policy: (step, done.answers)
            for step, done in zip(participant.agenda, participant.done, strict=True)
            if isinstance(step, Form) and step.purpose in (Purpose.QUERY, Purpose.TEST)
        }
        (query, _), (test, _) = forms[""], forms[POLICIES[0]]
        for state in query.questions:
            # Yes is the first choice of such a question.
            critical, *taken = (
                forms[policy][1][state.id] == state.choices[0] for policy in ("", *POLICIES)
            )
            about = state.id, state.caption, critical_to[state.id]
            yield Judgement(participant.id, test.exposure, *about, critical, tuple(taken))


def trusting(judgements: Iterable[Judgement]) -> Iterator[Trusting]:
    taken = defaultdict(list)
    for each in judgements:
        if each.critical_to:
            taken[each.participant, each.exposure].append(each.takes_control)
    for who, own in taken.items():
        for policy, answers in zip(POLICIES, zip(*own, strict=True), strict=True):
            yield Trusting(*who, policy, fmean(answers))
