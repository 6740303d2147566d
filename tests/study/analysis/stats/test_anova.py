"""Where a test names an R call, it expects the output of R 4.5.3, afex 1.5.1 and emmeans 2.0.4."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from opaque_ros.study.analysis.data.measure import VALUE, Measure, Measurement, long_table
from opaque_ros.study.analysis.stats.anova import fit_model
from opaque_ros.study.analysis.stats.factorial import factorial_analysis, holm
from opaque_ros.study.design.measures import MeasureSpec


def anova(scores, within, between=None):
    levels = dict(zip(within, map(range, scores.shape[1:]), strict=True))
    return fit_model(scores, levels, between or {}).effects()


def mixed_design():
    """14 participants, with `a` and `b` within, and `g` and `h` between unequal groups."""
    g_levels, h_levels = "00000111111111", "00011001111011"
    values = []
    for row, (person, a, b) in enumerate(itertools.product(range(14), range(3), range(2))):
        g, h = g_levels[person], h_levels[person]
        noise = (row * row * 7 + row * 3) % 11
        value = noise * (1 + a) + 3 * int(g) * b + 2 * int(h)
        values.append(
            Measurement(
                f"p{person}", "y", value, (("a", str(a)), ("b", str(b)), ("g", g), ("h", h))
            )
        )
    return Measure(MeasureSpec("y", "Y"), long_table(values), within=("a", "b"), between=("g", "h"))


def analyse_rows(rows, within, between=""):
    """Analyse comma-separated rows of `participant w g value`. Each factor is one letter."""
    values = [
        Measurement(participant, "y", float(value), (("w", w), ("g", g)))
        for participant, w, g, value in map(str.split, rows.split(","))
    ]
    return factorial_analysis(
        Measure(MeasureSpec("y", "Y"), long_table(values), tuple(within), tuple(between))
    )


@pytest.fixture(scope="module")
def mixed():
    return factorial_analysis(mixed_design())


@pytest.fixture(scope="module")
def statsmodels():
    return pytest.importorskip("statsmodels.api")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("g", [1, 10, 9.1677545692, 0.0127241944, 0.0127241944, 0.4782904819, 0.0220928861]),
        ("a", [2, 20, 21.8476964023, 9.31579138e-06, 0.0001785245774, 0.6860055474, 0.1454348567]),
        ("a:g:h", [2, 20, 4.3545796623, 0.0269212488, 0.0470930354, 0.3033582149, 0.0328077706]),
        ("a:b:g", [2, 20, 0.1893172807, 0.8289897150, 0.7603000720, 0.0185799770, 0.0065112513]),
    ],
)
def test_a_mixed_design_with_unequal_groups_matches_r(mixed, name, expected):
    """anova(aov_ez(within = c("a", "b"), between = c("g", "h")), es = c("pes", "ges"))"""
    effect = mixed.effects[name]
    sizes = effect.partial_eta_squared, effect.generalized_eta_squared
    assert [*effect.df, effect.F, effect.p, effect.p_corrected, *sizes] == pytest.approx(expected)


def test_the_greenhouse_geisser_correction_matches_r():
    """anova(aov_ez(within = c("a", "b")), correction = "GG"), and with correction = "none"."""
    scores = [
        [3, 5, 9, 4, 4, 7],
        [2, 6, 4, 3, 8, 2],
        [4, 4, 12, 5, 3, 9],
        [1, 5, 7, 2, 7, 8],
        [3, 7, 15, 3, 6, 6],
        [5, 6, 6, 4, 9, 11],
    ]
    effects = anova(np.reshape(scores, (6, 2, 3)), "ab").values()
    uncorrected = [0.845244256525, 0.007277374484, 0.274901909897]
    corrected = [0.8452442565, 0.0196119302, 0.2800398667]
    assert [effect.p for effect in effects] == pytest.approx(uncorrected)
    assert [effect.p_corrected for effect in effects] == pytest.approx(corrected)


@pytest.mark.parametrize(
    ("factor", "by", "expected"),
    [
        ("a", "", [(-3.1458, -4.563, 0.0021), (-7.3958, -6.450, 0.0002), (-4.25, -3.010, 0.0131)]),
        ("g", "", [(-2.2083, -3.028, 0.0127)]),
        ("b", "g", [(-1.8056, -0.331, 1), (-2.1111, -0.5, 1)]),
    ],
)
def test_comparisons_match_rs_estimated_marginal_means(factor, by, expected):
    """summary(pairs(emmeans(model, ~ factor | by)), by = NULL, adjust = "holm")"""
    analysis = factorial_analysis(mixed_design().by(*dict.fromkeys(f"{factor}abgh")))
    found = [
        (pair.test.difference, pair.test.t, pair.p_holm)
        for pair in analysis.comparisons
        if (pair.factor, "".join(pair.at)) == (factor, by)
    ]
    assert np.array(found) == pytest.approx(np.array(expected), rel=1e-3, abs=5e-5)


@pytest.mark.slow
@settings(max_examples=8, deadline=None)
@given(seed=st.integers(0, 999), shape=st.tuples(st.integers(3, 7), *[st.integers(2, 3)] * 3))
def test_a_repeated_measures_anova_matches_statsmodels(statsmodels, seed, shape):
    scores = np.random.default_rng(seed).normal(size=shape)
    rows = [(*index, value) for index, value in np.ndenumerate(scores)]
    frame = pd.DataFrame(rows, columns=list("sabcy"))
    expected = statsmodels.stats.AnovaRM(frame, "y", "s", list("abc")).fit().anova_table
    effects = anova(scores, "abc")
    assert sorted(effects) == sorted(expected.index)
    for name, effect in effects.items():
        assert [effect.F, *effect.df, effect.p] == pytest.approx(expected.loc[name].tolist())


@pytest.mark.slow
@settings(max_examples=6, deadline=None)
@given(seed=st.integers(0, 999), sizes=st.tuples(st.integers(2, 3), st.integers(2, 3)))
def test_unequal_groups_match_statsmodels_type_three_regressions(statsmodels, seed, sizes):
    rng = np.random.default_rng(seed)
    groups = [group for group in np.ndindex(sizes) for _ in range(rng.integers(2, 6))]
    frame = pd.DataFrame(groups, columns=["g", "h"]).astype(str)
    scores = rng.normal(size=(len(groups), 2))
    effects = anova(scores, ["w"], {factor: frame[factor].tolist() for factor in "gh"})

    def regression_tests(y):
        model = statsmodels.OLS.from_formula("y ~ C(g, Sum) * C(h, Sum)", frame.assign(y=y)).fit()
        return statsmodels.stats.anova_lm(model, typ=3)[["F", "PR(>F)"]].to_numpy()

    def our_tests(*names):
        return np.array([(effects[name].F, effects[name].p) for name in names])

    sums, differences = scores.sum(axis=1), scores @ [1, -1]
    assert our_tests("g", "h", "g:h") == pytest.approx(regression_tests(sums)[1:4])
    assert our_tests("w", "w:g", "w:h", "w:g:h") == pytest.approx(regression_tests(differences)[:4])


@pytest.mark.slow
@settings(max_examples=5, deadline=None)
@given(p_values=st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holms_correction_matches_statsmodels(statsmodels, p_values):
    _, expected, *_ = statsmodels.stats.multipletests(p_values, method="holm")
    assert holm(p_values) == pytest.approx(expected.tolist())


def test_one_between_factor_gives_the_one_way_anovas_of_the_means_and_the_differences():
    rng = np.random.default_rng(0)
    groups = [rng.normal([0, shift], size=(count, 2)) for shift, count in ((0, 5), (1, 8), (2, 6))]
    membership = [str(index) for index, group in enumerate(groups) for _ in group]
    effects = anova(np.concatenate(groups), ["w"], {"g": membership})
    of_means = stats.f_oneway(*(group.mean(axis=1) for group in groups))
    of_differences = stats.f_oneway(*(group @ [1, -1] for group in groups))
    expected = of_means.statistic, of_differences.statistic
    assert pytest.approx(expected) == (effects["g"].F, effects["w:g"].F)


@settings(max_examples=20, deadline=None)
@given(
    seed=st.integers(0, 999),
    scale=st.sampled_from([1e-9, -1, 1e9]),
    offset=st.sampled_from([0, 1e6]),
)
def test_the_order_of_rows_and_the_unit_change_no_test(mixed, seed, scale, offset):
    rows = mixed.measure.rows.assign(**{VALUE: (mixed.measure.rows[VALUE] + offset) * scale})
    rows = rows.sample(frac=1, random_state=seed)
    changed = factorial_analysis(replace(mixed.measure, rows=rows)).effects
    for name, effect in mixed.effects.items():
        assert changed[name].p_corrected == pytest.approx(effect.p_corrected, rel=1e-6)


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
    analysis = analyse_rows(rows, within, between)
    assert reason in analysis.reason
    assert not analysis.effects


@pytest.mark.parametrize(
    ("rows", "name", "reason"),
    [
        ("a 1 x .1, a 2 x .3, b 1 x .4, b 2 x .6, c 1 y 0, c 2 y 7", "w", "no variance to test"),
        ("a 1 x 0, a 2 x 3, b 1 y 4, b 2 y 6", "w", "no group has a second participant"),
        ("a 1 x 0, a 2 x 3, b 1 x 4, b 2 x 6", "w:g", "g has only one level"),
    ],
)
def test_an_effect_without_a_test_has_a_reason_and_no_number(rows, name, reason):
    effect = analyse_rows(rows, "w", "g").effects[name]
    assert (effect.F, effect.p, effect.partial_eta_squared) == (None, None, None)
    assert effect.reason == reason


def test_repeats_are_averaged_and_whoever_lacks_a_cell_is_named():
    cells = analyse_rows("a 10 x 1, a 10 x 3, a 9 x 5, b 9 x 1", "w").cells
    assert (cells.levels, cells.means.tolist()) == ({"w": ["9", "10"]}, [[5, 2]])
    assert cells.left_out == {"b": "no value for w 10"}
