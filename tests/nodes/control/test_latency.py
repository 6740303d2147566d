import pytest

from opaque_ros.nodes.control.latency import LatencyEstimator, speed_problem


def latency_with(stalls, period):
    """Poll a controller for ten seconds. Its reports stop for each (start, seconds) in `stalls`."""
    estimator = LatencyEstimator()
    for poll in range(500):
        now = 0.0203 * poll
        if not any(start <= now < start + seconds for start, seconds in stalls):
            made = now // period * period
            estimator.add(stamp=made + 1e9, arrival=made + 0.0005)
        estimator.sample(now + 0.0005)
    return estimator.latency(realtime=True)


@pytest.mark.parametrize("period", [0.001, 0.01])
@pytest.mark.parametrize(
    "stalls", [[], [(3.0, 0.05)], [(3.0, 2.0)]], ids=["steady", "one stall", "an outage"]
)
def test_a_controller_that_is_nearly_always_on_time_gets_the_least_latency(stalls, period):
    assert latency_with(stalls, period) == 0.01


@pytest.mark.parametrize("period", [0.001, 0.01])
def test_frequent_stalls_lengthen_the_latency_and_so_limit_the_speed(period):
    latency = latency_with([(second, 0.06) for second in range(1, 10)], period)
    assert latency > 0.06
    assert "wired network" in speed_problem(0.25, latency, realtime=True)
    assert not speed_problem(0.05, latency, realtime=True)
