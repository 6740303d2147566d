import pytest

from opaque_ros.errors import InputError
from opaque_ros.perception.calibration.session import CalibrationSession
from tests.support.painted_scenes import KNOWN, ZONE


def test_a_zone_drawn_before_any_tower_is_kept_and_can_be_undone(painter):
    session = CalibrationSession()
    session.set_person_zone(ZONE)
    with pytest.raises(InputError, match="learn a tower first"):
        session.result()
    session.learn_tower(painter.picture(KNOWN), list(KNOWN), painter.box(KNOWN))
    assert session.result().person_zone == ZONE
    session.undo()
    session.undo()
    assert (session.can_undo, session.differs_from(None)) == (False, False)


def test_a_refused_step_changes_nothing(calibration, painter):
    session = CalibrationSession(earlier=calibration)
    with pytest.raises(InputError, match="overlaps the tower"):
        session.set_person_zone(painter.box(KNOWN))
    assert (session.can_undo, session.differs_from(calibration)) == (False, False)


def test_an_open_question_must_be_answered_and_the_answer_replaces_the_tower(painter):
    session = CalibrationSession()
    session.learn_tower(painter.picture(KNOWN), list(KNOWN[::-1]), painter.box(KNOWN))
    with pytest.raises(InputError, match="whether the list of blocks is right"):
        session.result()
    session.answer(keep_list=False)
    assert session.result().names == KNOWN
    session.undo()
    assert session.draft.calibration is None
