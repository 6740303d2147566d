"""Read a protocol file, and check all that can be checked without solving its games.

A protocol's `kind` stands for the factors, forms and hypotheses that config/kinds lists for it.
What runs or analyses a study sees only those, and never asks which kind it was.
"""

import functools
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from opaque_ros.errors import InputError, choose
from opaque_ros.io.records import from_plain
from opaque_ros.io.resources import shipped_path
from opaque_ros.io.yaml_reader import read_versioned
from opaque_ros.study.protocol.factors import (
    GAME_FACTORS,
    Factor,
    FormSpec,
    Policy,
    PolicyKind,
    Purpose,
    Verdict,
    When,
)
from opaque_ros.study.protocol.hypotheses import Hypothesis
from opaque_ros.study.protocol.names import at_key, respelt
from opaque_ros.study.protocol.questions import ProbeKind, Question
from opaque_ros.study.protocol.schema import (
    ALGORITHMS,
    Protocol,
    QuestionTexts,
    RequiredVerdicts,
    StudyKind,
    Texts,
)
from opaque_ros.study.protocol.words import checked_words, shipped_language

_MAX_REPEATS = 20
_COLUMN_NAME = re.compile(r"[^\W\d_]\w*")
"""The name of a factor or a scale heads a column of the export, and names an effect."""
_PICTURES = r"(pictures?|images?|photo\w*|videos?|frames|footage|bilder|fotos|\w*aufnahmen)"
_KEPT = r"(keep|kept|store|stored|save|saved|record|recorded|retain\w*|\w*speicher\w*|aufgez\w+)"
_PROMISE_OF_NO_PICTURES = re.compile(
    rf"\b(no|keine)( \w+)? {_PICTURES}( \w+){{0,5}} {_KEPT}\b"
    rf"|\b{_PICTURES}( \w+){{0,3}} (not|never|nicht)( \w+)? {_KEPT}\b"
    rf"|\b{_KEPT} (no|keine)( \w+)? {_PICTURES}\b"
    rf"|\b(not|never) {_KEPT}( \w+){{0,2}} {_PICTURES}\b",
    re.IGNORECASE,
)
"""The usual ways to promise that, in the languages of the shipped consent texts."""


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
        parts = (self.keys.get(part, part) for part in name.split(":"))
        return self.keys.get(name) or ":".join(parts)

    def keyed(self, by_name: Mapping[str, object]) -> dict[str, object]:
        return {self.key(name): value for name, value in by_name.items()}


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


def _check_kind(protocol: Protocol) -> None:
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


def read_protocol(path: Path) -> Protocol:
    """Read and validate a protocol, with each policy's `require` and its language filled in.

    Raises:
        InputError: Naming the file, the key and the cause.
    """
    document = {"kind": "custom", **read_versioned(path)}
    default = Verdict.AS_NAMED
    if isinstance(document.get("require"), str):  # It is short for the same for every policy.
        with at_key(f"{path}: require"):
            values = [verdict.value for verdict in Verdict]
            default = Verdict(choose(document.pop("require"), values, "value"))
    stated = document.get("require") or {}
    has_papers_policies = not (document.get("policies") or document.get("briefings"))
    if has_papers_policies and isinstance(stated, dict):
        with at_key(f"{path}: require"):
            stated = respelt(stated, str.lower)
        document["require"] = dict.fromkeys(ALGORITHMS, default.value) | stated
    protocol = from_plain(Protocol, document, path)
    unstated = (key for key, one in protocol.policies.items() if one.require is Verdict.AS_NAMED)
    protocol = with_required_verdicts(protocol, dict.fromkeys(unstated, default))

    with at_key(str(path)):
        _check_kind(protocol)
        _check_keys(protocol)
        game_factors = {key: key.lower() for key in protocol.factors if key.lower() in GAME_FACTORS}
        factors = respelt(protocol.factors, lambda key: game_factors.get(key, key))
        words, language = checked_words(protocol.words), shipped_language(protocol.language)
    if language != shipped_language("en"):
        # The language's shipped text stands wherever the protocol gives none.
        words = language.words | words
        texts = {
            key: text
            for key, text in language.texts.items()
            if getattr(protocol.texts, key) == getattr(Texts, key)
        }
        protocol = replace(protocol, texts=replace(protocol.texts, **texts))
    return replace(protocol, factors=factors, words=words)


def with_required_verdicts(protocol: Protocol, verdicts: Mapping[str, Verdict]) -> Protocol:
    """The protocol with the `require` of some of its policies replaced, by name."""
    changed = {
        name: replace(protocol.policies[name], require=verdict)
        for name, verdict in verdicts.items()
    }
    return replace(protocol, policies=protocol.policies | changed)


def _check_keys(protocol: Protocol) -> None:
    if protocol.policies and protocol.require:
        raise InputError("require: with `policies`, give each policy its own `require`")
    if protocol.supervised and protocol.blinded:
        raise InputError(
            "supervised shows the operator the robot's type, so it needs `blinded: false`"
        )
    promise = _PROMISE_OF_NO_PICTURES.search(" ".join(protocol.texts.consent.split()))
    if protocol.keep_frames and promise:
        raise InputError(
            f"keep_frames keeps the camera's pictures, but texts.consent says {promise[0]!r}; "
            "say there that they are kept, or remove keep_frames"
        )
    if not 1 <= protocol.repeats <= _MAX_REPEATS:
        raise InputError(f"repeats must be from 1 to {_MAX_REPEATS}, found {protocol.repeats}")
    for key, names in (("factors", protocol.factors), ("scales", protocol.scales)):
        for name in names:
            if not _COLUMN_NAME.fullmatch(name):
                raise InputError(
                    f"{key}: a name is a letter, then letters, digits and _, found {name!r}"
                )
    for question_id, count in Counter(question.id for _, question in protocol.questions()).items():
        if count > 1:
            raise InputError(f"two questions have the id {question_id!r}")
    for question in protocol.comprehension:
        if not question.correct:
            raise InputError(
                f"comprehension: the question {question.id!r} needs its correct answer"
            )
