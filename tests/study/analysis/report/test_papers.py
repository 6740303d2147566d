"""The expected values are the output of R 4.5.3, afex 1.5.1 and emmeans 2.0.4, by the call that
each test names.
"""

import numpy as np
import pytest

from opaque_ros.study.analysis.data.store import Observation, Results, Trusting
from opaque_ros.study.analysis.pipeline import analyze_dataset
from opaque_ros.study.analysis.stats.t_tests import repeated_anova
from opaque_ros.study.protocol.schema import StudyKind

SHARES = {
    "critical": [(0.1, 0.7), (0.2, 0.6), (0.0, 0.8), (0.3, 0.5), (0.2, 0.9)],
    "random": [(0.4, 0.5), (0.3, 0.6), (0.5, 0.4), (0.2, 0.5), (0.6, 0.7), (0.3, 0.3)],
    "rollout": [(0.5, 0.4), (0.4, 0.6), (0.3, 0.2), (0.6, 0.7)],
}


@pytest.fixture(scope="module")
def trust():
    rows = tuple(
        Trusting(f"{exposure}{number}", exposure, policy, share)
        for exposure, group in SHARES.items()
        for number, pair in enumerate(group)
        for policy, share in zip(("first", "second"), pair, strict=True)
    )
    return analyze_dataset(Results(StudyKind.TRUST, "trust", "", trust=rows)).numbers


def test_tukey_between_unequal_groups(trust):
    """TukeyHSD(aov(second - first ~ exposure))"""
    tests = trust["tukey"]["between"]
    assert list(tests) == ["critical less random", "critical less rollout", "random less rollout"]
    assert [test["difference"] for test in tests.values()] == pytest.approx(
        [0.42333333, 0.515, 0.09166667]
    )
    assert [test["p"] for test in tests.values()] == pytest.approx(
        [0.0078607454, 0.0041259631, 0.7381335719], rel=1e-5
    )


def test_tukey_within_each_group(trust):
    """pairs(emmeans(aov_ez(...), ~ policy * exposure, model = "univariate"), adjust = "tukey")"""
    assert [test["p"] for test in trust["tukey"]["within"].values()] == pytest.approx(
        [0.0004, 0.6631, 0.9998], abs=5e-5
    )


def test_the_mixed_anova(trust):
    """anova(aov_ez(between = "exposure", within = "policy"))"""
    effects = trust["anova"]["take_control"].values()
    assert [effect["F"] for effect in effects] == pytest.approx(
        [0.08286891204, 21.13490350499, 10.17452278925]
    )


def test_the_greenhouse_geisser_correction():
    """anova(aov_ez(within = c("a", "b")), correction = "GG"), and with correction = "none"."""
    cells = [
        [3, 5, 9, 4, 4, 7],
        [2, 6, 4, 3, 8, 2],
        [4, 4, 12, 5, 3, 9],
        [1, 5, 7, 2, 7, 8],
        [3, 7, 15, 3, 6, 6],
        [5, 6, 6, 4, 9, 11],
    ]
    effects = repeated_anova(np.reshape(cells, (6, 2, 3)), "ab").values()
    assert [effect.p for effect in effects] == pytest.approx(
        [0.845244256525, 0.007277374484, 0.274901909897]
    )
    assert [effect.p_corrected for effect in effects] == pytest.approx(
        [0.8452442565, 0.0196119302, 0.2800398667]
    )


def test_the_order_effect():
    """t.test(later, earlier, paired = TRUE). Of three games, the middle one is in neither half."""
    scores = [
        (0.2, 0.3, 0.5, 0.6),
        (0.4, 0.1, 0.4, 0.5),
        (0.6, 0.7, 0.6, 0.9),
        (0.3, 0.5, 0.2, 0.4),
        (0.1, 0.2, 0.6, 0.3),
    ]
    rows = tuple(
        Observation(f"p{person}", number, "tower", algorithm, "", score, score)
        for person, own in enumerate(scores)
        for algorithm, numbers in (("opaque", (1, 2, 3, 7)), ("transparent", (4, 5, 6)))
        for number, score in zip(numbers, own, strict=False)
    )
    order = analyze_dataset(Results(StudyKind.TOWERS, "towers", "", rows[::-1])).numbers["order"]
    opaque, transparent = order["opaque"], order["transparent"]
    assert [opaque["t"], opaque["p"], *opaque["interval"]] == pytest.approx(
        [2.138089935, 0.09930068321, -0.04777012674, 0.36777012674]
    )
    assert [transparent["t"], transparent["p"]] == pytest.approx([1.247219129, 0.2803556434])
