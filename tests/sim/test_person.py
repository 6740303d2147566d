import pytest

from opaque_ros.errors import InputError
from tests.support.stepped_hardware import SteppedHardware


@pytest.mark.slow
def test_the_person_is_imperfect_within_five_millimetres_and_ten_degrees(simulation):
    placed = []
    for seed in range(12):
        simulation.reset(seed)
        SteppedHardware(simulation).person_stacks("green")
        placed += simulation.standing()
    assert len(placed) == 12
    assert 0.003 < max(block.offset for block in placed) < 0.0052
    assert 5 < max(abs(block.pose.yaw) for block in placed) < 10.2


def test_the_person_runs_out_of_blocks(simulation):
    with pytest.raises(InputError, match="no 'red' block left"):
        simulation.person.stack("red", "red", "red", "red")
