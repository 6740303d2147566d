import numpy as np
import pytest

from opaque_ros.perception.camera.timestamps import TimestampMonitor


def last_fault(stamp_at, lag=0.0):
    """The fault after 3 s of frames at 30 Hz. `stamp_at` maps an arrival time to a timestamp."""
    monitor = TimestampMonitor(max_delay=0.5, lag=lag)
    for now in 1000 + np.arange(90) / 30:
        fault = monitor.fault(stamp_at(now), age=now - stamp_at(now), arrived=now)
    return fault


@pytest.mark.parametrize(
    ("stamp_at", "words"),
    [
        (lambda now: 1e-9 * now, "stamps crawl"),
        (lambda now: 1000 + (now - 1000) / 100, "stamps crawl"),
        (lambda now: now - 0.2 * (round(30 * now) % 5 == 0), "keep jumping back"),
        (lambda now: now - 60 * (now > 1002), "jumped back"),
        (lambda now: now + 3, "3.0 s ahead"),
        (lambda now: now - 2, "2.0 s late"),
        (lambda now: now - 0.8, "usb_cam"),
    ],
)
def test_stamps_that_cannot_show_a_frames_age_are_refused_with_the_cause(stamp_at, words):
    assert words in last_fault(stamp_at)


def test_a_clock_that_is_set_back_once_and_correctly_is_no_fault():
    assert last_fault(lambda now: now - 0.2 * (now > 1002.5)) == ""


@pytest.mark.parametrize(("age", "passes"), [(0.8, True), (0.9, True), (1.0, False), (0.3, False)])
def test_an_accepted_lag_may_neither_grow_nor_shrink(age, passes):
    assert (last_fault(lambda now: now - age, lag=0.8) == "") is passes
