"""Drives a stock Firefox, which Playwright cannot, through Mozilla's Marionette."""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

PATIENCE = 180
# Pages are on 127.0.0.1, so with no names to look up Firefox can reach nothing else.
PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.startup.page": 0,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "ui.prefersReducedMotion": 1,
}
# Keeps the page's half second after a press from running out, however slowly a busy machine
# delivers a double click.
HOLD_GUARD = """
  const real = window.setTimeout;
  let expire = () => {};
  window.setTimeout = (act, delay) => (delay === 500 ? void (expire = act) : real(act, delay));
  window.releaseGuard = () => {
    window.setTimeout = real;
    expire();
  };
"""


def eventually(find):
    deadline = time.monotonic() + PATIENCE
    while not (found := find()):
        assert time.monotonic() < deadline, "Firefox did not get there"
        time.sleep(0.05)
    return found


class Tab:
    """Clicks and keys are the browser's own, and not made by a script."""

    def __init__(self, driver):
        self.driver = driver

    def find(self, selector):
        return eventually(lambda: self.driver.find_elements("css selector", selector))[0]

    def text(self, selector):
        return self.driver.execute_script(
            "return document.querySelector(arguments[0])?.innerText", [selector]
        )

    def wait_for_text(self, selector, text):
        eventually(lambda: text in (self.text(selector) or ""))

    def click(self, selector, times=1):
        """Waits until the last press is over, as a person's next one would."""
        part = self.find(selector)
        eventually(
            lambda: self.driver.execute_script("return document.querySelector('#cover').hidden")
        )
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", [part])
        mouse = self.driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(0, 0, origin=part)
        for _ in range(times):
            mouse.pointer_down().pointer_up()
        self.driver.execute_script(HOLD_GUARD, sandbox=None)
        mouse.perform()
        self.driver.execute_script("window.releaseGuard()", sandbox=None)
        self.driver.actions.release()

    def type(self, keys):
        self.driver.actions.sequence("key", "keyboard").send_keys(keys).perform()

    def scroll_over(self, selector):
        self.driver.actions.sequence("wheel", "wheel").scroll(
            0, 0, 0, 120, origin=self.find(selector)
        ).perform()

    def keep_picture(self, name):
        if folder := os.environ.get("OPAQUE_PICTURES"):
            (Path(folder) / f"firefox-{name}.png").write_bytes(
                self.driver.screenshot(format="binary")
            )


@contextmanager
def firefox(profile):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        pytest.skip("Firefox is not installed")
    marionette = pytest.importorskip(
        "marionette_driver.marionette", reason="marionette_driver is not installed"
    )
    lines = (
        f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
        for name, value in PREFERENCES.items()
    )
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, env=os.environ | {"HOME": str(profile)}) as process:
        try:
            port_file = profile / "MarionetteActivePort"
            port = eventually(lambda: port_file.exists() and port_file.read_text())
            driver = marionette.Marionette(port=int(port))
            driver.start_session(timeout=PATIENCE)
            yield Tab(driver)
            driver.delete_session()
        finally:
            process.kill()
