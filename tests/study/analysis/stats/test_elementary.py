import math

import pytest
from scipy import stats

from opaque_ros.study.analysis.stats.elementary import one_sample_t_test


def test_a_t_test_has_its_intervals_and_an_equivalence_test():
    values = [0.2, -0.1, 0.3, 0.0, 0.1, -0.2]
    test = one_sample_t_test(values, margin=0.5)
    assert test.interval == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    below_margin = stats.ttest_1samp(values, 0.5, alternative="less")
    assert test.equivalence_p == pytest.approx(below_margin.pvalue)
    assert stats.nct.cdf(test.t, 5, test.d_interval[0] * math.sqrt(6)) == pytest.approx(0.975)


def test_values_without_variance_have_no_test():
    assert one_sample_t_test([1.0, 1.0]).p is None
