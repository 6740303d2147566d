import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opaque_ros.critical import Assessment, Selection, find_critical
from opaque_ros.errors import InputError


def with_gaps(gaps, features=None):
    features = np.arange(len(gaps))[:, None] if features is None else features
    return Assessment("ab", features, q_values=[[2 * gap, 0] for gap in gaps])


def critical(assessment, **selection):
    return np.flatnonzero(find_critical(assessment, Selection(**selection)).critical).tolist()


def test_a_gap_must_exceed_the_threshold_even_after_rounding():
    assert critical(with_gaps([0.1, 0.1 + 0.2, 0.31]), threshold=0.3) == [2]


def test_an_entropy_must_lie_below_the_threshold():
    probabilities = [[1, 0, 0], [0.9, 0.1, 0], [0.5, 0.5, 0], [1 / 3] * 3]
    assessment = Assessment("abc", np.eye(4), probabilities=probabilities)
    assert critical(assessment, method="entropy", threshold=math.log(2)) == [0, 1]
    assert critical(assessment, method="entropy", threshold=0) == []
    scores = find_critical(assessment, Selection(method="entropy")).criticality
    assert scores[[0, 2, 3]] == pytest.approx([math.log(3), math.log(1.5), 0])


def test_without_probabilities_entropy_comes_from_the_soft_policy_at_the_temperature():
    found = find_critical(with_gaps([math.log(3)]), Selection(method="entropy", temperature=2))
    assert found.entropy[0] == pytest.approx(math.log(4) - 0.75 * math.log(3))


def test_the_value_method_needs_q_values():
    with pytest.raises(InputError, match="use the entropy method"):
        find_critical(Assessment("ab", [[0]], probabilities=[[1, 0]]))


def test_a_top_fraction_keeps_that_share_and_any_ties():
    assert critical(with_gaps(range(100)), top=0.07) == list(range(93, 100))
    assert critical(with_gaps([1, 5, 5, 2]), top=0.25) == [1, 2]


def test_a_state_where_every_action_is_as_good_is_never_in_the_top():
    assert critical(with_gaps([0, 0, 1]), top=1) == [2]
    assert find_critical(with_gaps([0] * 30)).shown.size == 0


def test_the_default_is_the_top_tenth_but_enough_to_show():
    assert len(critical(with_gaps(range(300)))) == 30
    assert len(critical(with_gaps(range(30)))) == 10


@pytest.mark.parametrize("seed", range(5))
def test_each_cluster_shows_its_most_critical_state(seed):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(10), [200, *[8] * 9])
    gaps = rng.uniform(1, 2, len(groups)) + 10 * (groups == 0)
    features = 1e6 + 50 * np.eye(10)[groups] + rng.normal(0, 0.1, (len(groups), 10))
    shown = find_critical(with_gaps(gaps, features), Selection(top=1, seed=seed)).shown
    most_critical = [
        np.flatnonzero(groups == group)[gaps[groups == group].argmax()] for group in range(10)
    ]
    assert shown.tolist() == sorted(most_critical, key=lambda row: -gaps[row])


def test_a_seed_fixes_the_clusters_and_the_random_states():
    rng = np.random.default_rng(0)
    assessment = with_gaps(rng.random(500), rng.random((500, 4)))
    first, again, other = (
        find_critical(assessment, Selection(top=1, seed=seed)) for seed in (1, 1, 2)
    )
    assert first.shown.tolist() == again.shown.tolist()
    assert first.random.tolist() == again.random.tolist()
    assert first.shown.tolist() != other.shown.tolist()
    assert first.random.tolist() != other.random.tolist()


@given(
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 3)), min_size=1, max_size=40),
    st.integers(1, 12),
)
def test_as_many_distinct_critical_states_are_shown_as_asked_however_alike_they_are(states, count):
    gaps, positions = zip(*states, strict=True)
    found = find_critical(
        with_gaps(gaps, 0.1 * np.array(positions)[:, None]), Selection(top=1, count=count)
    )
    shown = found.shown.tolist()
    assert len(shown) == len(set(shown)) == min(count, np.count_nonzero(gaps))
    assert found.critical[shown].all()
    assert not shown or gaps[shown[0]] == max(gaps)
    assert len(set(found.random.tolist())) == min(count, len(states))


@pytest.mark.parametrize(
    ("selection", "cause"),
    [
        ({"threshold": 1, "top": 0.5}, "not both"),
        ({"threshold": math.nan}, "threshold"),
        ({"top": 10}, "0.1 is a tenth"),
        ({"count": 0}, "count"),
        ({"temperature": 0}, "temperature"),
        ({"seed": -1}, "seed"),
        ({"method": "entropi"}, "did you mean 'entropy'"),
    ],
)
def test_an_invalid_selection_is_refused(selection, cause):
    with pytest.raises(InputError, match=cause):
        Selection(**selection)


def test_a_rare_kind_of_state_is_shown_among_very_many():
    features = np.random.default_rng(0).normal(size=(40_000, 2))
    features[123] = 1e4
    gaps = np.where(np.arange(40_000) == 123, 1, 2)
    assert 123 in find_critical(with_gaps(gaps, features), Selection(top=1)).shown
