import numpy as np
import pytest

from opaque_ros.errors import OpaqueError
from opaque_ros.perception.camera.latency import estimate_latency, flash_durations, grey_thumbnail
from opaque_ros.perception.camera.timestamps import TimestampMonitor


def last_fault(stamp_at, lag=0.0):
    """After 3 s of frames at 30 Hz, each stamped `stamp_at` the time that it arrives."""
    freshness = TimestampMonitor(0.5, lag)
    return [
        freshness.fault(stamp_at(now), now - stamp_at(now), now)
        for now in 1000 + np.arange(90) / 30
    ][-1]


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
def test_stamps_that_cannot_show_a_frames_age_are_refused_by_name(stamp_at, words):
    assert words in last_fault(stamp_at)


def test_a_clock_that_is_set_back_once_and_rightly_is_no_fault():
    assert last_fault(lambda now: now - 0.2 * (now > 1002.5)) == ""


@pytest.mark.parametrize(("age", "passes"), [(0.8, True), (0.9, True), (1.0, False), (0.3, False)])
def test_an_accepted_lag_may_neither_grow_nor_shrink(age, passes):
    assert (last_fault(lambda now: now - age, lag=0.8) == "") is passes


def filmed(table, delay, contrast):
    changes, background = 1 + np.cumsum([0, *flash_durations()[:-1]]), table.scene()[::4, ::4]
    frames = []
    for arrived in np.arange(0, 9, 1 / 15):
        image = table.shot(background)
        image[20:32, 100:118] = 60 + contrast * (np.searchsorted(changes, arrived - delay) % 2)
        frames.append((arrived, grey_thumbnail(image)))
    return changes.tolist(), frames


@pytest.mark.parametrize("delay", [0.04, 0.3, 1.7])
def test_the_true_delay_is_found_from_a_small_flashing_screen(table, delay):
    assert estimate_latency(*filmed(table, delay, 90)) == pytest.approx(delay, abs=0.03)


def test_a_screen_out_of_view_gives_no_delay(table):
    with pytest.raises(OpaqueError, match="did not show the flashes"):
        estimate_latency(*filmed(table, 0.1, 0))
