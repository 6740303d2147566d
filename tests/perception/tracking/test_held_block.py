import math
from dataclasses import replace

import numpy as np
import pytest

from opaque_ros.perception.tracking.held_block import HeldBlockDetector
from opaque_ros.perception.watcher import TowerWatcher
from tests.support.painted_scenes import PAINTS, PaintedScene

BLOCK_PIXELS = 40
TOWER_TOP = 390
NO_DRIFT = np.ones(3)


def holding(name="red", offset=0, turn=0):
    """A block over a red one, `offset` pixels right of the finger that hides its middle."""
    painter = PaintedScene()
    image = painter.paint(["red"])
    yaw = math.radians(abs(turn))
    side, front = round(BLOCK_PIXELS * math.sin(yaw)), round(BLOCK_PIXELS * math.cos(yaw))
    shades = [0.75] * side + [1.0] * front
    row = np.outer(shades if turn > 0 else shades[::-1], PAINTS[name][::-1])
    left, top = 320 + offset - len(row) // 2, TOWER_TOP - 2 - painter.height(name)
    image[top : TOWER_TOP - 2, left : left + len(row)] = row
    image[top - 60 : top + 24, 311:329] = 240  # the finger
    image[top - 120 : top - 22, 290:350] = 60  # the gripper's body
    return painter.photograph(image)


@pytest.mark.parametrize("name", ["red", "blue"])
@pytest.mark.parametrize(("offset", "turn"), [(0, 0), (8, 0), (-5, 18), (3, -10), (14, 0)])
def test_offset_and_turn_are_measured_past_the_finger(calibration, name, offset, turn):
    held = HeldBlockDetector(calibration).find(holding(name, offset, turn), NO_DRIFT, TOWER_TOP)
    assert BLOCK_PIXELS * held.offset == pytest.approx(offset, abs=1)
    assert held.turn == pytest.approx(turn, abs=2.5)


def test_the_offset_is_toward_the_person_on_either_side_of_the_picture(calibration):
    detector = HeldBlockDetector(replace(calibration, person_zone=(0, 0, 200, 480)))
    held = detector.find(holding(offset=6), NO_DRIFT, TOWER_TOP)
    assert BLOCK_PIXELS * held.offset == pytest.approx(-6, abs=1)


def test_a_camera_that_was_calibrated_on_two_faces_reports_no_turn(calibration):
    detector = HeldBlockDetector(
        replace(calibration, stand=replace(calibration.stand, face_on=False))
    )
    assert detector.find(holding(turn=15), NO_DRIFT, TOWER_TOP).turn == 0


@pytest.mark.parametrize("last_hidden_row", range(348, 384, 2))
def test_a_side_is_found_however_much_of_it_the_finger_hides(calibration, last_hidden_row):
    # Seen from above, a low tower's highest row is the far edge of its top face.
    hidden = holding(offset=5)
    hidden[330 : last_hidden_row + 1, 300:320] = 240
    hidden[330:390, 345] = hidden[330:390, 344]  # A pixel too wide, as blur leaves it.
    held = HeldBlockDetector(calibration).find(hidden, NO_DRIFT, TOWER_TOP - 8)
    assert BLOCK_PIXELS * held.offset == pytest.approx(5, abs=1)


def test_a_shadow_across_a_square_block_is_not_a_turn(calibration):
    shaded = holding(offset=4)
    shaded[340:388, 304:318] = 0.75 * shaded[340:388, 304:318]
    held = HeldBlockDetector(calibration).find(shaded, NO_DRIFT, TOWER_TOP)
    assert (BLOCK_PIXELS * held.offset, held.turn) == (pytest.approx(4, abs=1), 0)


def test_no_block_is_found_in_empty_air_in_a_sleeve_or_beyond_the_picture(calibration):
    painter, detector = PaintedScene(), HeldBlockDetector(calibration)
    sleeve = holding()
    sleeve[340:385, 330:] = PAINTS["red"][::-1]
    assert detector.find(painter.picture(["red"]), NO_DRIFT, TOWER_TOP) is None
    assert detector.find(sleeve, NO_DRIFT, TOWER_TOP) is None
    assert detector.find(holding(), NO_DRIFT, tower_top=20) is None


def test_a_watcher_reports_the_block_over_the_tower_that_it_last_confirmed(calibration):
    painter, watcher = PaintedScene(), TowerWatcher(calibration)
    before = [watcher.see(painter.picture(["red"]), frame / 10) for frame in range(8)][-1]
    assert (before.blocks, before.held) == (("red",), None)
    assert BLOCK_PIXELS * watcher.see(holding(offset=6), 0.8).held.offset == pytest.approx(6, abs=1)
