"""The papers' designs, which a protocol's `kind` is short for, as ordinary factors and forms."""

from dataclasses import dataclass, field

from opaque_ros.study.design.steps import Purpose
from opaque_ros.study.protocol.factors import (
    POLICY,
    ROBOT_TYPE,
    TASK,
    Factor,
    FormSpec,
    Order,
    Policy,
    PolicyKind,
    Verdict,
    When,
)
from opaque_ros.study.protocol.questions import ProbeKind, Question
from opaque_ros.study.protocol.schema import ALGORITHMS, Protocol, RequiredVerdicts, StudyKind

EXPOSURE = "exposure"
EXPOSURES = ("critical", "random", "rollout")
POLICIES = ("first", "second")
"""A trust study's two briefings, in the order in which its protocol lists them."""


@dataclass(frozen=True)
class Preset:
    """`forms` come before the protocol's, each under the purpose by which the analysis finds it."""

    factors: dict[str, Factor]
    forms: dict[Purpose, FormSpec] = field(default_factory=dict)


def policies_of(protocol: Protocol) -> dict[str, Policy]:
    """The policies that the protocol lists, or else the paper's two. A trust study has none."""
    if protocol.policies or protocol.kind is StudyKind.TRUST:
        return protocol.policies
    required = protocol.require or RequiredVerdicts(Verdict.AS_NAMED, Verdict.AS_NAMED)
    return {name: Policy(PolicyKind(name), require=getattr(required, name)) for name in ALGORITHMS}


def preset_of(protocol: Protocol) -> Preset:
    """The factors and forms of the protocol's `kind`. A custom study has just its `factors`."""
    asking, say = protocol.asking, protocol.wording.say
    guess = Question("guess", asking.guess, probe=ProbeKind.GUESS)
    preference = Question("preference", asking.preference, scale=asking.preference_scale)

    def asks(question: Question, when: When) -> FormSpec:
        return FormSpec(when, say(f"title_{question.id}"), questions=(question,))

    match protocol.kind:
        case StudyKind.TOWERS:
            return Preset(
                {ROBOT_TYPE: Factor(), POLICY: Factor(order=Order.PAIRED)},
                {
                    Purpose.GUESS: asks(guess, When.AFTER_GAME),
                    Purpose.PREFERENCE: asks(preference, When.AFTER_PAIR),
                },
            )
        case StudyKind.DRIVING:
            return Preset(
                {TASK: Factor(order=Order.BLOCKED), POLICY: Factor(), ROBOT_TYPE: Factor()},
                {Purpose.PREFERENCE: asks(preference, When.AFTER_GAME)},
            )
        case StudyKind.TRUST:
            exposure = Factor(EXPOSURES, between=True)
            return Preset({EXPOSURE: exposure, POLICY: Factor(POLICIES, order=Order.BY_GROUP)})
    return Preset(protocol.factors)
