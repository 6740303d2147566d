import numpy as np
import pytest

from opaque_ros.errors import OpaqueError
from opaque_ros.perception.camera.latency import estimate_latency, flash_durations, grey_thumbnail


def film_flashing_screen(painter, latency, contrast):
    """When a small screen changed, and 9 s of frames at 15 Hz that show it."""
    changes = 1 + np.cumsum([0, *flash_durations()[:-1]])
    background = painter.paint()[::4, ::4]
    frames = []
    for arrived in np.arange(0, 9, 1 / 15):
        image = painter.photograph(background)
        is_white = np.searchsorted(changes, arrived - latency) % 2
        image[20:32, 100:118] = 60 + contrast * is_white
        frames.append((arrived, grey_thumbnail(image)))
    return changes.tolist(), frames


@pytest.mark.parametrize("latency", [0.04, 0.3, 1.7])
def test_the_true_latency_is_found_from_a_small_flashing_screen(painter, latency):
    changes, frames = film_flashing_screen(painter, latency, contrast=90)
    assert estimate_latency(changes, frames) == pytest.approx(latency, abs=0.03)


def test_a_screen_out_of_view_is_an_error(painter):
    changes, frames = film_flashing_screen(painter, latency=0.1, contrast=0)
    with pytest.raises(OpaqueError, match="did not show the flashes"):
        estimate_latency(changes, frames)
