"""`opaque check --measure-delay`: finds a camera's true delay, by flashing the terminal at it.

Some drivers' timestamps lag although their frames come on time. Such a lag can then be saved in the
rig file, so that those frames are not rejected as late.
"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from opaque_ros.cli.printing import say
from opaque_ros.errors import InputError
from opaque_ros.io.files import read_text, write_text
from opaque_ros.io.resources import shipped_path
from opaque_ros.io.yaml_reader import MAX_YAML_BYTES
from opaque_ros.rig.rig_file import Rig, load_rig, with_value

if TYPE_CHECKING:
    from opaque_ros.nodes.clients.rig_client import RigClient
    from opaque_ros.nodes.common.images import CameraTopic

_WARNING_SECONDS = 5
# ANSI escape codes.
_ALTERNATE_SCREEN = "\x1b[?1049h"
_NORMAL_SCREEN = "\x1b[0m\x1b[?1049l"
_WHITE = "\x1b[107m\x1b[2J"
_BLACK = "\x1b[40m\x1b[2J"


def measure_camera(
    client: "RigClient", camera: "CameraTopic", rig: Rig, accept: bool
) -> tuple[Rig, dict[str, object]]:
    """Measure the delay and, with `accept`, save the lag. Returns the rig and the measurements.

    Raises:
        OpaqueError: when the delay cannot be measured, or is too long.
    """
    from opaque_ros.nodes.clients.preflight.camera_checks import lag_to_accept, measure_delay

    if accept and Path(rig.path).resolve().is_relative_to(shipped_path("config").resolve()):
        raise InputError(f"{rig.path} is a shipped rig; accept the lag in a copy of your own")
    with _flashing_terminal() as flash:
        measured = measure_delay(client, camera, flash)
    lag = lag_to_accept(measured, rig.limits.camera_delay)
    say(
        f"The pictures arrive {measured.delay:.2f} s late, and their timestamps say "
        f"{measured.lag:.2f} s."
    )
    if accept and lag != rig.limits.camera_lag:
        _write_lag(Path(rig.path), lag)
        rig = load_rig(rig.path)
        say(f"Wrote camera_lag: {lag} in {rig.path}. It holds until the camera's driver restarts.")
    elif lag != rig.limits.camera_lag:
        say(
            f"To accept that, add --accept-lag, or set `camera_lag: {lag}` under `limits` in "
            f"{rig.path}."
        )
    return rig, vars(measured)


def _write_lag(path: Path, lag: float) -> None:
    text = read_text(path, MAX_YAML_BYTES)
    try:
        edited = with_value(text, ("limits", "camera_lag"), str(lag))
    except InputError:
        raise InputError(
            f"{path} has no camera_lag yet; add `camera_lag: {lag}` under `limits`"
        ) from None
    write_text(path, edited)


@contextmanager
def _flashing_terminal() -> Iterator[Callable[[bool], None]]:
    """Yields a function that paints the whole terminal white, or black."""

    def send(codes: str) -> None:
        print(codes, end="", file=sys.stderr, flush=True)

    if not sys.stderr.isatty():
        raise InputError("--measure-delay flashes the terminal, so standard error must be one")
    say(
        f"Turn this screen to the camera. In {_WARNING_SECONDS} s it flashes black and white, about"
        " once a second."
    )
    time.sleep(_WARNING_SECONDS)
    send(_ALTERNATE_SCREEN + _BLACK)
    try:
        yield lambda white: send(_WHITE if white else _BLACK)
    finally:
        send(_NORMAL_SCREEN)
