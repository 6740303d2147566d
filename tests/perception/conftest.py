import pytest

from tests.perception.painting import ZONE, Table


@pytest.fixture
def table():
    return Table()


@pytest.fixture(scope="session")
def calibration():
    return Table().calibration(person_zone=ZONE)
