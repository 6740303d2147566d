"""A visitor at a running demo, who presses the page's buttons with no browser."""

import json
import time
import urllib.request
from contextlib import suppress


class Visitor:
    def __init__(self, url):
        self.url = url

    def sees(self, wanted):
        """Waits for a screen of which `wanted(visit, trial)` holds."""
        screen = None
        for _ in range(3000):
            with suppress(OSError), urllib.request.urlopen(self.url + "state") as answer:
                screen = json.load(answer)
                if screen["visit"] and screen["trial"] and wanted(screen["visit"], screen["trial"]):
                    self.visit, self.trial = screen["visit"], screen["trial"]
                    return screen
            time.sleep(0.04)
        raise AssertionError(f"the screen stayed at {screen}")

    def press(self, wish, name=""):
        height = 2 * len(self.trial["rounds"]) + bool(self.trial["placed"])
        press = {"wish": wish, "name": name, "tower": self.trial["tower"], "height": height}
        urllib.request.urlopen(self.url + "press", json.dumps(press).encode()).close()

    def has_turn(self, rounds=0):
        self.sees(
            lambda visit, trial: (
                (trial["tower"], trial["phase"], len(trial["rounds"]), trial["pause"])
                == (visit["tower"], "person", rounds, None)
            )
        )

    def taps(self, *blocks, after=0):
        for number, block in enumerate(blocks, after):
            self.has_turn(number)
            self.press("block", block)
            self.sees(lambda _, trial: trial["asked"])
            self.press("block", self.trial["asked"])

    def guesses(self, robot_type):
        self.sees(lambda _, trial: trial["types"])
        self.press("guess", robot_type)
        self.sees(lambda visit, _: visit["stage"] == "ending")
