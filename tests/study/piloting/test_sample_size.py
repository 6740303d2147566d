import numpy as np
import pytest
from scipy import stats

from opaque_ros.study.piloting.sample_size import PlannedTest, SampleSize
from opaque_ros.study.protocol.hypotheses import Expectation

TWO_SIDED = PlannedTest(Expectation.DIFFERENT, 0.05)


@pytest.mark.parametrize(
    ("test", "effect", "count"),
    [
        (TWO_SIDED, 0.2, 199),
        (TWO_SIDED, -0.5, 34),
        (TWO_SIDED, 0.8, 15),
        (PlannedTest(Expectation.LESS, 0.05), -0.5, 27),
        (PlannedTest(Expectation.LESS, 0.05), 0.5, None),
        (PlannedTest(Expectation.DIFFERENT, 0.05, spread=2, groups=2), 0.5, 128),
        (PlannedTest(Expectation.GREATER, 0.05, spread=2, groups=2), 0.5, 102),
        (PlannedTest(Expectation.EQUIVALENT, 0.05, spread=2, groups=2, margin=0.5), 0, 140),
    ],
)
def test_the_sample_sizes_are_the_textbooks(test, effect, count):
    assert test.participants_needed(effect, 0.8) == count


def test_a_high_power_at_a_strict_alpha_is_reached_in_simulated_studies():
    effect, power, alpha = 1.3, 0.99, 0.001
    rng = np.random.default_rng(0)

    def simulated_power(count):
        studies = rng.normal(effect, size=(40_000, count))
        return (stats.ttest_1samp(studies, 0, axis=1).pvalue < alpha).mean()

    needed = PlannedTest(Expectation.DIFFERENT, alpha).participants_needed(effect, power)
    assert simulated_power(needed - 2) < power < simulated_power(needed)


def test_an_uncertain_effect_needs_the_sample_that_gives_the_power_on_average():
    size = SampleSize.of(TWO_SIDED, mean=0.5, sd=0.2, power=0.8, sizes=())
    assert size.fewest < 34 < size.needed < size.most
    rng = np.random.default_rng(0)
    studies = rng.normal(rng.normal(0.5, 0.2, (20_000, 1)), size=(20_000, size.needed))
    assert (stats.ttest_1samp(studies, 0, axis=1).pvalue < 0.05).mean() == pytest.approx(
        0.8, abs=0.015
    )


@pytest.mark.parametrize(
    ("test", "mean"),
    [
        (TWO_SIDED, -0.35),
        (PlannedTest(Expectation.GREATER, 0.05), 0.35),
        (PlannedTest(Expectation.EQUIVALENT, 0.05, margin=0.5), 0.15),
    ],
)
def test_no_sample_suffices_while_the_hypothesis_is_false_somewhere_in_the_interval(test, mean):
    size = SampleSize.of(test, mean, sd=0.2, power=0.8, sizes=(50,))
    assert (size.needed, size.most) == (None, None)
    assert size.fewest < size.on_average
    assert size.power_range[50][0] <= 0.0501 < size.power_range[50][1]
