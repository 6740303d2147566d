"""Read a protocol file, and check all that can be checked without solving its games."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from opaque_ros.errors import InputError, choose
from opaque_ros.io.records import from_plain
from opaque_ros.io.yaml_reader import read_versioned
from opaque_ros.study.protocol.factors import GAME_FACTORS, Verdict
from opaque_ros.study.protocol.presets import check_kind
from opaque_ros.study.protocol.schema import ALGORITHMS, Protocol, Texts, at_key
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


def read_protocol(path: Path) -> Protocol:
    """Read and validate a protocol, with each policy's `require` and its language filled in.

    Raises:
        InputError: Naming the file, the key and the cause.
    """
    protocol = _parse(path)
    with at_key(str(path)):
        check_kind(protocol)
        _check_keys(protocol)
        factors = {
            name.lower() if name.lower() in GAME_FACTORS else name: factor
            for name, factor in protocol.factors.items()
        }
        return _translated(replace(protocol, factors=factors, words=checked_words(protocol.words)))


def with_required_verdicts(protocol: Protocol, verdicts: Mapping[str, Verdict]) -> Protocol:
    """The protocol with the `require` of some of its policies replaced, by name."""
    changed = {
        name: replace(protocol.policies[name], require=verdict)
        for name, verdict in verdicts.items()
    }
    return replace(protocol, policies=protocol.policies | changed)


def _parse(path: Path) -> Protocol:
    """Expand the shorthand `require: VERDICT`, which is the default for every policy."""
    document = {"kind": "custom", **read_versioned(path)}
    default = Verdict.AS_NAMED
    if isinstance(document.get("require"), str):
        with at_key(f"{path}: require"):
            values = [verdict.value for verdict in Verdict]
            default = Verdict(choose(document.pop("require"), values, "value"))

    stated = document.get("require") or {}
    has_papers_policies = not (document.get("policies") or document.get("briefings"))
    if has_papers_policies and isinstance(stated, dict):
        stated = {name.lower(): verdict for name, verdict in stated.items()}
        document["require"] = dict.fromkeys(ALGORITHMS, default.value) | stated

    protocol = from_plain(Protocol, document, path)
    unstated = [
        name for name, policy in protocol.policies.items() if policy.require is Verdict.AS_NAMED
    ]
    return with_required_verdicts(protocol, dict.fromkeys(unstated, default))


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


def _translated(protocol: Protocol) -> Protocol:
    """Fill in the shipped text of the protocol's language, wherever the protocol gives none."""
    language = shipped_language(protocol.language)
    if language == shipped_language("en"):
        return protocol
    default_texts = {
        key: text
        for key, text in language.texts.items()
        if getattr(protocol.texts, key) == getattr(Texts, key)
    }
    texts = replace(protocol.texts, **default_texts)
    return replace(protocol, words=language.words | protocol.words, texts=texts)
