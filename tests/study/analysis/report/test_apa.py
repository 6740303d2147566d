import pytest

from opaque_ros.study.analysis.report import apa


@pytest.mark.parametrize(
    ("p", "text"),
    [(0.0004, "p < .001"), (0.0312, "p = .031"), (0.0503, "p = .050"), (0.9996, "p > .999")],
)
def test_a_p_value_has_three_decimals_and_no_leading_zero(p, text):
    assert apa.format_p(p) == text


def test_a_significant_p_is_not_rounded_up_to_the_threshold():
    assert apa.format_p(0.0497) == "p < .050"


def test_a_series_of_three_has_the_serial_comma():
    assert (apa.series("ab"), apa.series("abc", "or")) == ("a and b", "a, b, or c")
