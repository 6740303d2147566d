import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opaque_ros.critical import Assessment, discretise
from opaque_ros.critical.scores import entropy, soft_policy, value_gap
from opaque_ros.errors import InputError

rows = st.lists(st.floats(-1e3, 1e3), min_size=1, max_size=6)


def test_the_value_gap_is_the_best_q_minus_the_mean():
    assert value_gap([[10, 0, 2], [4, 4, 4], [-1, -7, -1]]).tolist() == [6, 0, 2]


def test_rounding_alone_makes_no_gap():
    assert value_gap([[0.1 + 0.2, 0.3]]).tolist() == [0]


def test_entropy_is_in_nats_and_ignores_impossible_actions():
    found = entropy([[1, 0, 0], [0.5, 0.5, 0], [0.5, 0.25, 0.25]])
    assert found == pytest.approx([0, math.log(2), 1.5 * math.log(2)])


def test_the_soft_policy_weighs_actions_by_the_exponential_of_q_over_the_temperature():
    assert soft_policy([[math.log(3), 0]])[0] == pytest.approx([3 / 4, 1 / 4])
    assert soft_policy([[math.log(3), 0]], temperature=0.5)[0] == pytest.approx([9 / 10, 1 / 10])


def test_a_cold_policy_over_huge_values_does_not_overflow():
    assert soft_policy([[1e9, -1e9]], temperature=1e-300).tolist() == [[1, 0]]


@given(rows, st.floats(0.1, 100))
def test_both_scores_match_the_equations_written_out(q, temperature):
    weights = [math.exp((value - max(q)) / temperature) for value in q]
    probabilities = [weight / sum(weights) for weight in weights]
    assert value_gap([q])[0] == pytest.approx(max(q) - sum(q) / len(q), abs=1e-8)
    expected = -sum(p * math.log(p) for p in probabilities if p)
    assert entropy(soft_policy([q], temperature))[0] == pytest.approx(expected, abs=1e-9)


def test_a_box_of_actions_becomes_a_grid_with_both_ends():
    grid = discretise([-1, 0], [1, 10], 3)
    assert grid.tolist() == [[x, y] for x in (-1, 0, 1) for y in (0, 5, 10)]


@pytest.mark.parametrize(
    ("low", "high", "bins", "cause"),
    [
        ([-np.inf], [1], 3, "finite"),
        ([1], [0], 3, "lower first"),
        ([0], [1], 1, "least 2"),
        ([0] * 9, [1] * 9, 9, "4,096"),
    ],
)
def test_a_box_that_cannot_be_discretised_is_refused(low, high, bins, cause):
    with pytest.raises(InputError, match=cause):
        discretise(low, high, bins)


def test_the_action_taken_is_the_likeliest_or_else_the_best():
    assert Assessment("ab", [[0]], q_values=[[0, 1]]).chosen.tolist() == [1]
    both = Assessment("ab", [[0]], q_values=[[0, 1]], probabilities=[[0.6, 0.4]])
    assert both.chosen.tolist() == [0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "q_values, probabilities or both"),
        ({"q_values": [[1, 2, 3]]}, r"q_values: expected shape \(1, 2\)"),
        ({"q_values": [[1, np.nan]]}, "q_values: row 0 .* not finite"),
        ({"q_values": [["high", 1]]}, "q_values: expected a row of numbers"),
        ({"probabilities": [[0.5, 0.6]]}, "row 0 must sum to 1"),
        ({"probabilities": [[1.5, -0.5]]}, "none negative"),
        ({"q_values": [[1, 2]], "chosen": [2]}, "from 0 to 1"),
    ],
)
def test_a_faulty_assessment_names_its_fault(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Assessment(["stop", "go"], [[0]], **arguments)
