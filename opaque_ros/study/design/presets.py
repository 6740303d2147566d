"""The papers' studies, in the form that any design has.

A protocol's `kind` is short for one of these.
"""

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
"""The protocol's two briefings, in the order in which it lists them."""


@dataclass(frozen=True)
class Preset:
    """`forms` come before the protocol's own, each under the purpose by which the paper's analysis
    finds it.
    """

    factors: dict[str, Factor]
    forms: dict[Purpose, FormSpec] = field(default_factory=dict)


def policies_of(protocol: Protocol) -> dict[str, Policy]:
    """The protocol's own, or else the paper's two."""
    if protocol.policies or protocol.kind is StudyKind.TRUST:
        return protocol.policies
    required = protocol.require or RequiredVerdicts(Verdict.AS_NAMED, Verdict.AS_NAMED)
    return {name: Policy(PolicyKind(name), require=getattr(required, name)) for name in ALGORITHMS}


def preset_of(protocol: Protocol) -> Preset:
    asking, words = protocol.asking, protocol.wording
    guess = Question("guess", asking.guess, probe=ProbeKind.GUESS)
    preference = Question("preference", asking.preference, scale=asking.preference_scale)
    match protocol.kind:
        case StudyKind.TOWERS:
            return Preset(
                {ROBOT_TYPE: Factor(), POLICY: Factor(order=Order.PAIRED)},
                {
                    Purpose.GUESS: FormSpec(
                        When.AFTER_GAME, words.say("title_guess"), questions=(guess,)
                    ),
                    Purpose.PREFERENCE: FormSpec(
                        When.AFTER_PAIR, words.say("title_preference"), questions=(preference,)
                    ),
                },
            )
        case StudyKind.DRIVING:
            return Preset(
                {TASK: Factor(order=Order.BLOCKED), POLICY: Factor(), ROBOT_TYPE: Factor()},
                {
                    Purpose.PREFERENCE: FormSpec(
                        When.AFTER_GAME, words.say("title_preference"), questions=(preference,)
                    )
                },
            )
        case StudyKind.TRUST:
            return Preset(
                {
                    EXPOSURE: Factor(EXPOSURES, between=True),
                    POLICY: Factor(POLICIES, order=Order.BY_GROUP),
                }
            )
    return Preset(protocol.factors)
