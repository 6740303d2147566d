import pytest

from opaque_ros.io.csv_writer import csv_text, records_csv


def test_equal_values_of_different_types_are_written_differently():
    lines = csv_text("abc", [(1, True, 1.0), (False, 0, "0")]).split()
    assert lines == ["a,b,c", "1,true,1", "false,0,0"]


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("=1+1", "'=1+1"),
        (" @SUM(A1)", "' @SUM(A1)"),
        (("-x", 1), "'-x 1"),
        ("-3.5", "-3.5"),
        (-1e-20, "-1e-20"),
        ((-1, 2), "-1 2"),
        ("a\0b\ud83d", "a\ufffdb\ufffd"),
    ],
    ids=ascii,
)
def test_text_is_never_a_formula_and_numbers_are_left_alone(value, cell):
    assert csv_text(["x"], [[value]]) == f"x\r\n{cell}\r\n"


def test_records_keep_every_digit_and_tables_hide_rounding_error():
    assert records_csv([{"x": 0.1 + 0.2, "y": None}]) == "x,y\n0.30000000000000004,\n"
    assert csv_text("x", [[0.1 + 0.2]]) == "x\r\n0.3\r\n"
