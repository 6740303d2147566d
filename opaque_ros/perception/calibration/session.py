"""Builds a calibration interactively, one step at a time and with undo."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from opaque_ros.errors import InputError
from opaque_ros.perception.calibration.block_names import normalise_names
from opaque_ros.perception.calibration.fitting import (
    calibrate,
    refine,
    with_empty_place,
    with_person_zone,
)
from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.perception.calibration.review import ListQuestion, question_block_list
from opaque_ros.perception.images import BgrImage, Box


class _KnownTower(NamedTuple):
    image: BgrImage
    names: list[str]
    box: Box


@dataclass(frozen=True)
class CalibrationDraft:
    """A calibration in progress.

    Attributes:
        calibration: None until a tower has been learnt. Its own person zone is ignored.
        person_zone: kept apart, since it may be drawn first.
        last_tower: the tower that was just learnt, if that was the last step.
        question: a doubt about that tower's list, which the user must answer before going on.
    """

    calibration: Calibration | None = None
    person_zone: Box | None = None
    last_tower: _KnownTower | None = None
    question: ListQuestion | None = None

    def listed_boxes(self) -> list[tuple[Box, str]]:
        """Each name of the last tower with its share of the drawn box, going by the heights."""
        if self.last_tower is None or self.calibration is None:
            return []
        names = normalise_names(self.last_tower.names, self.calibration.names)
        x0, y0, x1, y1 = self.last_tower.box
        levels = np.cumsum([0, *(self.calibration.blocks[name].height for name in names)])
        fractions = levels / (levels[-1] + self.calibration.stand.top_face)
        rows = np.rint(max(y0, y1) - abs(y1 - y0) * fractions).tolist()
        return [((x0, rows[i + 1], x1, rows[i]), name) for i, name in enumerate(names)]


class CalibrationSession:
    """A history of drafts. A step that is refused raises `InputError` and changes nothing.

    Args:
        earlier: a calibration to add to. It cannot be undone.
        empty: an image of the tower's place with no tower.
    """

    def __init__(
        self,
        earlier: Calibration | None = None,
        person_zone: Box | None = None,
        empty: BgrImage | None = None,
    ) -> None:
        if earlier:
            person_zone = person_zone or earlier.person_zone
            if empty is not None:
                earlier = with_empty_place(earlier, empty)
        self._empty = empty
        self._history = [CalibrationDraft(earlier, person_zone)]

    @property
    def draft(self) -> CalibrationDraft:
        """The present state."""
        return self._history[-1]

    @property
    def can_undo(self) -> bool:
        """Whether any step has been taken."""
        return len(self._history) > 1

    def result(self) -> Calibration:
        """The finished calibration. It needs a tower, and no open question."""
        self._check_answered()
        if self.draft.calibration is None:
            raise InputError("learn a tower first")
        return with_person_zone(self.draft.calibration, self.draft.person_zone)

    def differs_from(self, saved: Calibration | None) -> bool:
        """Whether the draft holds anything that `saved` does not."""
        calibration, zone = self.draft.calibration, self.draft.person_zone
        if calibration is None:
            return zone is not None
        if saved is None or saved.person_zone != zone:
            return True
        return replace(calibration, person_zone=zone) != saved

    def learn_tower(self, image: BgrImage, names: list[str], box: Box) -> None:
        """Add a tower. If the last one's list is in question, this one replaces it."""
        history = self._history[:-1] if self.draft.question else self._history
        before = history[-1]
        if before.calibration:
            calibration = refine(before.calibration, image, names, box)
        else:
            calibration = calibrate(image, names, box)
            if self._empty is not None:
                calibration = with_empty_place(calibration, self._empty)
        question = question_block_list(calibration, image, names, box)
        tower = _KnownTower(image, names, box)
        draft = CalibrationDraft(calibration, before.person_zone, tower, question)
        self._history = [*history, draft]

    def answer(self, keep_list: bool) -> None:
        """Answer the open question, by keeping the list or by taking the suggested one."""
        question, tower = self.draft.question, self.draft.last_tower
        if question is None or tower is None:
            raise InputError("no names are in question")
        if keep_list:
            self._history[-1] = replace(self.draft, question=None)
        elif question.suggestion:
            self.learn_tower(tower.image, question.suggestion, tower.box)

    def learn_empty_place(self, image: BgrImage) -> None:
        """Add an image of the place with no tower."""
        calibration = with_empty_place(self.result(), image)
        self._history.append(CalibrationDraft(calibration, self.draft.person_zone))

    def set_person_zone(self, zone: Box | None) -> None:
        """Replace the person zone, or remove it."""
        self._check_answered()
        if self.draft.calibration:
            zone = with_person_zone(self.draft.calibration, zone).person_zone
        if zone != self.draft.person_zone:
            self._history.append(replace(self.draft, person_zone=zone))

    def undo(self) -> None:
        """Take back the last step, if there is one."""
        if self.can_undo:
            self._history.pop()

    def _check_answered(self) -> None:
        if self.draft.question:
            raise InputError("first say whether the list of blocks is right")
