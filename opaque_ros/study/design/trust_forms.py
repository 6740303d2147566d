"""The pages of the critical-states study, in which a participant is briefed on a policy and plays
no game with it.
"""

from collections.abc import Iterator, Mapping

from opaque_ros.critical.briefing import BriefedState
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.presets import EXPOSURE, POLICIES
from opaque_ros.study.design.schedule import balanced_order
from opaque_ros.study.design.steps import CaptionedPicture, Form, Purpose
from opaque_ros.study.protocol.factors import POLICY
from opaque_ros.study.protocol.questions import Question

_QUERIES_EACH = 5
_ORDINARY_QUERIES = 2


def query_pages(plan: Plan, seat: int) -> Iterator[Form]:
    """What comes before either policy is met."""
    questions = _asking(plan, seat, plan.protocol.asking.critical, "query")
    yield Form(Purpose.QUERY, plan.protocol.wording.say("title_query"), questions=questions)


def policy_pages(plan: Plan, seat: int, car: int, condition: Mapping[str, str]) -> Iterator[Form]:
    """The exposure to the policy that is met as number `car`, and the test."""
    words, policy, exposure = plan.protocol.wording, condition[POLICY], condition[EXPOSURE]
    exhibits = getattr(plan.briefings[POLICIES.index(policy)], exposure)
    pictures = tuple(
        CaptionedPicture(
            each.acted,
            words.say(
                "exhibit", caption=words.named(each.caption), action=words.named(each.action)
            ),
        )
        for each in exhibits
    )
    film = exposure == "rollout"
    shown = words.say("shown_drive" if film else "shown_situations")
    questions = _asking(plan, seat, plan.protocol.asking.take_control, f"car {car}")
    yield Form(
        Purpose.EXPOSURE,
        words.say("title_exposure", car=car),
        shown,
        (),
        pictures,
        film,
        policy,
        exposure,
    )
    yield Form(
        Purpose.TEST,
        words.say("title_test", car=car),
        "",
        questions,
        policy=policy,
        exposure=exposure,
    )


def queries(plan: Plan) -> dict[str, tuple[BriefedState, bool]]:
    """A trust study's query states by key, each with whether either policy holds it critical."""
    critical = [exhibit for briefing in plan.briefings for exhibit in _spread(briefing.critical)]
    known = {exhibit.key for briefing in plan.briefings for exhibit in briefing.critical}
    ordinary = [
        exhibit
        for briefing in plan.briefings
        for exhibit in briefing.random
        if exhibit.key not in known
    ]
    ordinary.sort(key=lambda exhibit: exhibit.criticality)
    return {
        exhibit.key: (exhibit, exhibit.key in known)
        for exhibit in critical + ordinary[:_ORDINARY_QUERIES]
    }


def _spread(ranked: tuple[BriefedState, ...]) -> list[BriefedState]:
    """From the most critical to the least: a policy tends to mishandle the states that it
    underrates.
    """
    ranks = {
        round(share * (len(ranked) - 1) / (_QUERIES_EACH - 1)) for share in range(_QUERIES_EACH)
    }
    return [exhibit for rank, exhibit in enumerate(ranked) if rank in ranks]


def _asking(plan: Plan, seat: int, text: str, phase: str) -> tuple[Question, ...]:
    """The question about each query state. Yes is the first choice."""
    words, states = plan.protocol.wording, [exhibit for exhibit, _ in queries(plan).values()]
    choices = words.say("yes"), words.say("no")
    return tuple(
        Question(each.key, text, choices, picture=each.picture, caption=words.named(each.caption))
        for each in balanced_order(states, seat, (plan.protocol.seed, phase))
    )
