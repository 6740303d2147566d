"""Expand a protocol's `kind` into the factors, forms and hypotheses that config/kinds lists for it.

What runs or analyses a study sees only the result, and never asks which kind it was.
"""

import functools
from dataclasses import dataclass, field

from opaque_ros.errors import InputError
from opaque_ros.io.records import from_plain
from opaque_ros.io.resources import shipped_path
from opaque_ros.io.yaml_reader import read_versioned
from opaque_ros.study.protocol.factors import (
    Factor,
    FormSpec,
    Policy,
    PolicyKind,
    Purpose,
    Verdict,
    When,
)
from opaque_ros.study.protocol.hypotheses import Hypothesis
from opaque_ros.study.protocol.questions import ProbeKind, Question
from opaque_ros.study.protocol.schema import (
    ALGORITHMS,
    Protocol,
    QuestionTexts,
    RequiredVerdicts,
    StudyKind,
)


@dataclass(frozen=True)
class Layout:
    """What a study's results are called in the export and the JSON output.

    Attributes:
        study: The output's `study`.
        game: The word for a game, which names the file of games and their numbers' column.
        factors: If given, the order of the factors, whose levels are then sorted as a table's are.
        columns: Those of the file of games, after the rewards.
        keys: The name of a factor, an effect or a measure's results, where it is not its own.
        anova_factors: The factors of a measure's ANOVA, where not all. Without any, it has none.
        shortcuts: Further top-level keys, each for the `overall` results of a measure.
    """

    study: str = "custom"
    game: str = "game"
    factors: tuple[str, ...] = ()
    columns: tuple[str, ...] = ("moves", "takeovers")
    keys: dict[str, str] = field(default_factory=dict)
    anova_factors: dict[str, tuple[str, ...]] = field(default_factory=dict)
    shortcuts: dict[str, str] = field(default_factory=dict)

    def key(self, name: str) -> str:
        """The name in the output of a measure, a factor or an interaction such as `a:b`."""
        return self.keys.get(name) or ":".join(
            self.keys.get(part, part) for part in name.split(":")
        )


@dataclass(frozen=True)
class Preset:
    """A file of config/kinds.

    Attributes:
        towers_only: Whether the game must be a tower that a bench can build.
        types_by_task: Whether each task is played with its own game's types, whatever the others'.
        practice_on_road: Whether the practice is a drive, even if the first task is not.
        guess: When the robot's type is guessed, if at all. Likewise `preference`.
    """

    factors: dict[str, Factor]
    towers_only: bool = False
    types_by_task: bool = False
    practice_on_road: bool = False
    guess: When | None = None
    preference: When | None = None
    hypotheses: dict[str, Hypothesis] = field(default_factory=dict)
    layout: Layout = field(default_factory=Layout)

    def forms(self, protocol: Protocol) -> dict[Purpose, FormSpec]:
        """Its forms in the protocol's words, each under the purpose with which it is stored."""
        asking = protocol.asking
        guess = Question("guess", asking.guess, probe=ProbeKind.GUESS)
        preference = Question("preference", asking.preference, scale=asking.preference_scale)
        return {
            Purpose(question.id): FormSpec(
                when, protocol.wording.say(f"title_{question.id}"), questions=(question,)
            )
            for question, when in ((guess, self.guess), (preference, self.preference))
            if when
        }


@functools.cache
def shipped_preset(name: str) -> Preset:
    path = shipped_path("config", "kinds", f"{name}.yaml")
    return from_plain(Preset, read_versioned(path), path)


def preset_of(protocol: Protocol) -> Preset:
    """What the protocol's `kind` stands for. Without one, that is just its own `factors`."""
    if protocol.kind is StudyKind.CUSTOM:
        return Preset(protocol.factors)
    return shipped_preset(protocol.kind.value)


def policies_of(protocol: Protocol) -> dict[str, Policy]:
    """The policies that the protocol lists, or else the paper's two. Briefings take their place."""
    if protocol.policies or protocol.briefings:
        return protocol.policies
    required = protocol.require or RequiredVerdicts(Verdict.AS_NAMED, Verdict.AS_NAMED)
    return {name: Policy(PolicyKind(name), require=getattr(required, name)) for name in ALGORITHMS}


def check_kind(protocol: Protocol) -> None:
    """Check that the protocol has the keys that its `kind` needs, and none that it rules out."""
    kind = protocol.kind
    if kind is StudyKind.TRUST:
        if len(protocol.briefings) != 2:
            raise InputError(f"briefings must name two files, found {len(protocol.briefings)}")
        if protocol.tasks:
            raise InputError("tasks: nobody plays a game in a trust study")
    elif protocol.briefings:
        raise InputError("briefings belong to `kind: trust`")
    elif not protocol.tasks:
        raise InputError("tasks: name at least one game, as in `tasks: {tower: {game: tower}}`")
    if kind is StudyKind.CUSTOM:
        if protocol.asking != QuestionTexts():
            raise InputError("asking belongs to the papers' designs; give a `kind`, or use `forms`")
    elif protocol.policies or protocol.factors:
        raise InputError(
            f"`kind: {kind.value}` brings its own policies and factors; remove it to give yours"
        )
    elif kind is StudyKind.TOWERS and len(protocol.tasks) != 1:
        raise InputError(f"tasks: a tower study has one task, found {len(protocol.tasks)}")
    elif kind is not StudyKind.TOWERS and protocol.supervised:
        raise InputError("supervised belongs to tower studies")
