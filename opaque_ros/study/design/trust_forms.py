"""The forms of the trust study, in which participants are briefed on a policy and play no game."""

from collections.abc import Iterator, Mapping

from opaque_ros.critical.briefing import BriefedState
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.schedule import balanced_order
from opaque_ros.study.design.steps import CaptionedPicture, Form
from opaque_ros.study.protocol.factors import EXPOSURE, POLICY, Purpose
from opaque_ros.study.protocol.questions import Question

_CRITICAL_QUERIES_PER_POLICY = 5
_ORDINARY_QUERIES = 2


def query_form(plan: Plan, seat: int) -> Form:
    """The form that asks which states are critical, before either policy is shown."""
    questions = _questions(plan, seat, plan.protocol.asking.critical, "query")
    return Form(Purpose.QUERY, plan.protocol.wording.say("title_query"), questions=questions)


def policy_forms(plan: Plan, seat: int, car: int, condition: Mapping[str, str]) -> Iterator[Form]:
    """The exposure to the policy that is shown as car number `car`, and then the test."""
    words, policy, exposure = plan.protocol.wording, condition[POLICY], condition[EXPOSURE]
    pictures = []
    for state in getattr(plan.briefings_by_policy[policy], exposure):
        caption, action = words.display_name(state.caption), words.display_name(state.action)
        text = words.say("exhibit", caption=caption, action=action)
        pictures.append(CaptionedPicture(state.acted, text))
    is_film = exposure == "rollout"
    yield Form(
        Purpose.EXPOSURE,
        words.say("title_exposure", car=car),
        words.say("shown_drive" if is_film else "shown_situations"),
        pictures=tuple(pictures),
        film=is_film,
        policy=policy,
        exposure=exposure,
    )
    yield Form(
        Purpose.TEST,
        words.say("title_test", car=car),
        questions=_questions(plan, seat, plan.protocol.asking.take_control, f"car {car}"),
        policy=policy,
        exposure=exposure,
    )


def queries(plan: Plan) -> dict[str, tuple[BriefedState, bool]]:
    """The query states by key, each with whether either policy finds it critical."""
    critical_keys = {state.key for briefing in plan.briefings for state in briefing.critical}
    chosen, ordinary = [], []
    for briefing in plan.briefings:
        chosen += _evenly_spaced(briefing.critical)
        ordinary += [state for state in briefing.random if state.key not in critical_keys]
    chosen += sorted(ordinary, key=lambda state: state.criticality)[:_ORDINARY_QUERIES]
    return {state.key: (state, state.key in critical_keys) for state in chosen}


def _evenly_spaced(ranked: tuple[BriefedState, ...]) -> list[BriefedState]:
    """Sample all ranks, since a policy tends to mishandle the states that it underrates."""
    intervals = _CRITICAL_QUERIES_PER_POLICY - 1
    ranks = {round(step * (len(ranked) - 1) / intervals) for step in range(intervals + 1)}
    return [state for rank, state in enumerate(ranked) if rank in ranks]


def _questions(plan: Plan, seat: int, text: str, phase: str) -> tuple[Question, ...]:
    """A question about each query state, in a counterbalanced order. Yes is the first choice."""
    words = plan.protocol.wording
    states = [state for state, _ in queries(plan).values()]
    return tuple(
        Question(
            state.key,
            text,
            choices=(words.say("yes"), words.say("no")),
            picture=state.picture,
            caption=words.display_name(state.caption),
        )
        for state in balanced_order(states, seat, (plan.protocol.seed, phase))
    )
