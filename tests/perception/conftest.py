import pytest

from tests.support.painted_scenes import ZONE, PaintedScene


@pytest.fixture
def painter():
    return PaintedScene()


@pytest.fixture(scope="session")
def calibration():
    return PaintedScene().calibration(person_zone=ZONE)
