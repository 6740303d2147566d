"""Opens the calibration page, for `calibrate` and `tabletop`. It needs the web extra."""

import sys
import webbrowser
from contextlib import closing

from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.web.calibration import CalibrationPage
from opaque_ros.web.server import LOOPBACK, Server


def serve_until_saved(
    page: CalibrationPage, port: int, no_browser: bool, host: str = LOOPBACK
) -> tuple[Calibration, str]:
    """Serve `page` until the user saves, and return the calibration and the page's URL."""
    with closing(Server(page.routes(), host, port)) as server:
        invitation = f"Calibrate at {server.url} (Ctrl-C leaves without saving)"
        print(invitation, file=sys.stderr, flush=True)
        if not no_browser:
            webbrowser.open(server.url)
        return page.wait_until_saved(), server.url
