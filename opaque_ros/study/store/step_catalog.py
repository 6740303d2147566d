"""Puts each participant's agenda in the log, with every game's condition and every question's
wording and scale.

Participants share most of their steps, and a question may hold a picture, so each is written out
once, under a key.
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
_PARTS_REMEMBERED = 4096


class StepCatalog:
    """What a log has defined. A step is spelt as its own key followed by those of its questions."""

    def __init__(self) -> None:
        self._defined: dict[str, StepPartDefined] = {}
        self._steps: dict[str, Step] = {}

    def learn(self, definition: StepPartDefined) -> None:
        self._defined[definition.key] = definition

    def spell(self, steps: Iterable[Step]) -> tuple[list[StepPartDefined], tuple[str, ...]]:
        """The definitions that the log still lacks, and each step's spelling."""
        spelt = [_definitions(step) for step in steps]
        new = {each.key: each for parts in spelt for each in parts if each.key not in self._defined}
        return list(new.values()), tuple(" ".join(each.key for each in parts) for parts in spelt)

    def step(self, spelling: str) -> Step:
        """Raises `InputError` for a key that the log has not defined."""
        if spelling not in self._steps:
            self._steps[spelling] = self._look_up(spelling)
        return self._steps[spelling]

    def _look_up(self, spelling: str) -> Step:
        try:
            head, *asked = (self._defined[key] for key in spelling.split())
        except KeyError as error:
            raise InputError(f"the store is damaged: it does not define the step {error}") from None
        if head.form:
            return replace(
                head.form, questions=tuple(each.question for each in asked if each.question)
            )
        assert head.play
        return head.play


@functools.lru_cache(maxsize=_PARTS_REMEMBERED)
def _definitions(step: Step) -> tuple[StepPartDefined, ...]:
    if isinstance(step, Play):
        return (StepPartDefined(_key(step), play=step),)
    bare = replace(step, questions=())
    return StepPartDefined(_key(bare), form=bare), *(
        StepPartDefined(_key(each), question=each) for each in step.questions
    )


@functools.lru_cache(maxsize=_PARTS_REMEMBERED)
def _key(part: Form | Play | Question) -> str:
    return hashlib.sha256(to_json(part).encode()).hexdigest()[:_KEY_LENGTH]
