import os

import pytest

from opaque_ros.performance import map_on_two_cores


def test_results_come_in_order_even_if_the_second_process_dies():
    parent = os.getpid()
    assert map_on_two_cores(lambda number: number * 2, range(5)) == [0, 2, 4, 6, 8]
    assert map_on_two_cores(lambda n: n if os.getpid() == parent else os._exit(1), [1, 2]) == [1, 2]


def test_an_error_in_either_half_is_raised():
    for numbers in ([0, 1], [1, 0]):
        with pytest.raises(ZeroDivisionError):
            map_on_two_cores(lambda number: 1 / number, numbers)
