"""Write each participant's agenda into the log, with every condition, wording and scale.

Participants share most of their steps, and a question may hold a picture. So each game, form and
question is stored once under a key, and an enrolment lists only keys.
"""

import functools
import hashlib
from collections.abc import Iterable
from dataclasses import replace

from opaque_ros.errors import InputError
from opaque_ros.io.records import to_json
from opaque_ros.study.design.steps import Form, Play, Step
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.store.events import StepPartDefined

_KEY_LENGTH = 12
_CACHED_PARTS = 4096


class StepCatalog:
    """The parts that a log has defined. A step is encoded as its key, then its questions' keys."""

    def __init__(self) -> None:
        self._definitions: dict[str, StepPartDefined] = {}
        self._decoded: dict[str, Step] = {}

    def add(self, definition: StepPartDefined) -> None:
        self._definitions[definition.key] = definition

    def encode(self, steps: Iterable[Step]) -> tuple[list[StepPartDefined], tuple[str, ...]]:
        """Return the definitions that the log still lacks, and the encoding of each step."""
        missing: dict[str, StepPartDefined] = {}
        encoded = []
        for step in steps:
            parts = _parts_of(step)
            missing |= {part.key: part for part in parts if part.key not in self._definitions}
            encoded.append(" ".join(part.key for part in parts))
        return list(missing.values()), tuple(encoded)

    def decode(self, encoded: str) -> Step:
        """The step with this encoding. Raises `InputError` if the log lacks one of its keys."""
        if encoded not in self._decoded:
            self._decoded[encoded] = self._assemble(encoded.split())
        return self._decoded[encoded]

    def _assemble(self, keys: list[str]) -> Step:
        try:
            first, *rest = (self._definitions[key] for key in keys)
        except KeyError as error:
            raise InputError(f"the store is damaged: it does not define the step {error}") from None
        if first.form:
            questions = tuple(part.question for part in rest if part.question)
            return replace(first.form, questions=questions)
        assert first.play
        return first.play


@functools.lru_cache(maxsize=_CACHED_PARTS)
def _parts_of(step: Step) -> tuple[StepPartDefined, ...]:
    if isinstance(step, Play):
        return (StepPartDefined(_key_of(step), play=step),)
    form = replace(step, questions=())
    questions = [
        StepPartDefined(_key_of(question), question=question) for question in step.questions
    ]
    return StepPartDefined(_key_of(form), form=form), *questions


@functools.lru_cache(maxsize=_CACHED_PARTS)
def _key_of(part: Form | Play | Question) -> str:
    """Keys are only looked up, never recomputed, so a change of this hash merely adds some."""
    return hashlib.sha256(to_json(part).encode()).hexdigest()[:_KEY_LENGTH]
