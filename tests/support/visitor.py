"""A visitor at a running demo, who presses the page's buttons without a browser."""

import json
import time
import urllib.request
from contextlib import suppress

TIMEOUT = 120  # s


class Visitor:
    """`visit` and `trial` are those parts of the page's data, as it last saw them."""

    def __init__(self, url):
        self.url = url

    def sees(self, wanted):
        """Wait for a screen for which `wanted(visit, trial)` is true."""
        screen = None
        deadline = time.monotonic() + TIMEOUT
        while time.monotonic() < deadline:
            with suppress(OSError):  # The display may be restarting.
                screen = json.loads(self._fetch("state"))
                visit, trial = screen["visit"], screen["trial"]
                if visit and trial and wanted(visit, trial):
                    self.visit, self.trial = visit, trial
                    return screen
            time.sleep(0.04)
        raise AssertionError(f"the screen stayed at {screen}")

    def press(self, button, name=""):
        height = 2 * len(self.trial["rounds"]) + bool(self.trial["placed"])
        press = {"wish": button, "name": name, "tower": self.trial["tower"], "height": height}
        self._fetch("press", json.dumps(press).encode())

    def waits_for_turn(self, rounds_played=0):
        def is_turn(visit, trial):
            return (
                trial["tower"] == visit["tower"]
                and trial["phase"] == "person"
                and len(trial["rounds"]) == rounds_played
                and not trial["pause"]
            )

        self.sees(is_turn)

    def taps(self, *blocks, rounds_played=0):
        """Tap in each of these blocks, and the robot's that follows it."""
        for index, block in enumerate(blocks, rounds_played):
            self.waits_for_turn(index)
            self.press("block", block)
            self.sees(lambda _, trial: trial["asked"])
            self.press("block", self.trial["asked"])

    def guesses(self, robot_type):
        self.sees(lambda _, trial: trial["types"])
        self.press("guess", robot_type)
        self.sees(lambda visit, _: visit["stage"] == "ending")

    def _fetch(self, path, body=None):
        with urllib.request.urlopen(self.url + path, body, TIMEOUT) as response:
            return response.read()
