"""Where a test names a call, the expected values are its output in R 4.5.3, afex 1.5.1 and emmeans
2.0.4.
"""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multitest import multipletests

from opaque_ros.study.analysis.stats.anova import NotEstimable, anova
from opaque_ros.study.analysis.stats.cell_means import Value, arrange
from opaque_ros.study.analysis.stats.post_hoc import compare, holm

G, H = "00000111111111", "00011001111011"
VALUES = [
    Value(
        f"p{s}",
        {"a": str(a), "b": str(b), "g": G[s], "h": H[s]},
        (i * i * 7 + i * 3) % 11 * (1 + a) + 3 * int(G[s]) * b + 2 * int(H[s]),
    )
    for i, (s, a, b) in enumerate(itertools.product(range(14), range(3), range(2)))
]


def values(text):
    """From `participant w g value` rows, which commas separate."""
    rows = (row.split() for row in text.split(","))
    return [Value(name, {"w": w, "g": g}, float(value)) for name, w, g, value in rows]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("g", [1, 10, 9.1677545692, 0.0127241944, 0.0127241944, 0.4782904819, 0.0220928861]),
        ("a", [2, 20, 21.8476964023, 9.31579138e-06, 0.0001785245774, 0.6860055474, 0.1454348567]),
        ("a:g:h", [2, 20, 4.3545796623, 0.0269212488, 0.0470930354, 0.3033582149, 0.0328077706]),
        ("a:b:g", [2, 20, 0.1893172807, 0.8289897150, 0.7603000720, 0.0185799770, 0.0065112513]),
    ],
)
def test_two_factors_within_and_two_between_unequal_groups(name, expected):
    """anova(aov_ez(within = c("a", "b"), between = c("g", "h")), es = c("pes", "ges")), with and
    without "GG".
    """
    effect = arrange(VALUES, "ab", "gh").anova()[name]
    sizes = effect.partial_eta_squared, effect.generalized_eta_squared
    assert [*effect.df, effect.F, effect.p, effect.p_corrected, *sizes] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("factor", "by", "expected"),
    [
        ("a", "", [(-3.1458, -4.563, 0.0021), (-7.3958, -6.450, 0.0002), (-4.25, -3.010, 0.0131)]),
        ("g", "", [(-2.2083, -3.028, 0.0127)]),
        ("b", "g", [(-1.8056, -0.331, 1), (-2.1111, -0.5, 1)]),
    ],
)
def test_comparisons_are_of_estimated_marginal_means(factor, by, expected):
    """summary(pairs(emmeans(model, ~ factor | by)), by = NULL, adjust = "holm")"""
    cells = arrange(VALUES, "ab", "gh")
    found = [
        (each.test.difference, each.test.t, each.p_holm)
        for each in compare(cells, cells.model(), factor, by)
    ]
    assert np.array(found) == pytest.approx(np.array(expected), rel=1e-3, abs=5e-5)


@settings(max_examples=6, deadline=None)
@given(seed=st.integers(0, 999), sizes=st.tuples(st.integers(2, 3), st.integers(2, 3)))
def test_unequal_groups_give_statsmodels_type_three_regressions(seed, sizes):
    draw = np.random.default_rng(seed)
    groups = [group for group in np.ndindex(sizes) for _ in range(draw.integers(2, 6))]
    frame, cells = (
        pd.DataFrame(groups, columns=["g", "h"]).astype(str),
        draw.normal(size=(len(groups), 2)),
    )
    ours = anova(cells, ["w"], {factor: frame[factor].tolist() for factor in "gh"})
    for scores, names in (
        (cells.sum(axis=1), ["", "g", "h", "g:h"]),
        (cells @ [1, -1], ["w", "w:g", "w:h", "w:g:h"]),
    ):
        theirs = anova_lm(ols("y ~ C(g, Sum) * C(h, Sum)", frame.assign(y=scores)).fit(), typ=3)
        for name, (_, row) in zip(names, theirs.iterrows(), strict=False):
            if name:
                assert [ours[name].F, ours[name].p] == pytest.approx([row["F"], row["PR(>F)"]])


@settings(max_examples=20, deadline=None)
@given(
    seed=st.integers(0, 999),
    scale=st.sampled_from([1e-9, -1, 1e9]),
    offset=st.sampled_from([0, 1e6]),
)
def test_the_order_of_rows_and_the_unit_change_no_test(seed, scale, offset):
    shuffled = [VALUES[place] for place in np.random.default_rng(seed).permutation(len(VALUES))]
    changed = arrange(
        [each._replace(value=(each.value + offset) * scale) for each in shuffled], "ab", "gh"
    ).anova()
    for name, effect in arrange(VALUES, "ab", "gh").anova().items():
        assert changed[name].p_corrected == pytest.approx(effect.p_corrected, rel=1e-6)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
@settings(max_examples=5, deadline=None)
def test_holms_correction_is_statsmodels(raw):
    assert holm(raw) == pytest.approx(multipletests(raw, method="holm")[1].tolist())


@pytest.mark.parametrize(
    ("rows", "within", "between", "reason"),
    [
        ("a 1 x 0, a 2 y 1", "w", "g", "g is not between participants, since a has both x and y"),
        ("a 1 x 0, b 2 x 1", "w", "", "w is not within participants"),
        ("a 1 x 0, a 2 y 1, a 1 y 1", "wg", "", "nobody has a value for w 2 with g x"),
        ("a 1 x 0, b 2 x 1, c 1 y 1", "", "wg", "nobody has w 2 and g y"),
        ("a 1 x 0, a 2 x 1, b 1 y 1", "w", "g", "nobody with g y has a value in every condition"),
        ("a 1 x 0, a 2 x 1, b 2 x 1, b 3 x 1", "w", "", "a comes nearest, with no value for w 3"),
        (", ".join(f"a {level} x 0" for level in range(501)), "w", "", "w has 501 levels"),
    ],
    ids=range(7),
)
def test_a_design_that_cannot_be_estimated_gets_the_reason(rows, within, between, reason):
    with pytest.raises(NotEstimable, match=reason):
        arrange(values(rows), within, between).anova()


@pytest.mark.parametrize(
    ("rows", "effect", "reason"),
    [
        (
            "a 1 x 0.1, a 2 x 0.3, b 1 x 0.4, b 2 x 0.6, c 1 y 0, c 2 y 7",
            "w",
            "no variance to test",
        ),
        ("a 1 x 0, a 2 x 3, b 1 y 4, b 2 y 6", "w", "no group has a second participant"),
        ("a 1 x 0, a 2 x 3, b 1 x 4, b 2 x 6", "w:g", "g has only one level"),
    ],
)
def test_an_effect_without_a_test_has_a_reason_and_no_number(rows, effect, reason):
    found = arrange(values(rows), "w", "g").anova()[effect]
    assert (found.F, found.p, found.partial_eta_squared, found.reason) == (None, None, None, reason)


def test_repeats_are_averaged_and_whoever_lacks_a_cell_is_named():
    cells = arrange(values("a 10 x 1, a 10 x 3, a 9 x 5, b 9 x 1"), "w")
    assert (cells.levels, cells.means.tolist()) == ({"w": ["9", "10"]}, [[5, 2]])
    assert cells.left_out == {"b": "no value for w 10"}
