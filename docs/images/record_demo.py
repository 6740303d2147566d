"""Plays `opaque demo --interactive` in Chromium, and saves the README's animation and the picture
of the ending.

python docs/images/record_demo.py

It takes about three minutes. The simulation runs slowly, so that drawing keeps up, and is played
back faster.
"""

import io
import shutil
import subprocess
import sys
import time
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

HERE = Path(__file__).parent
SPEED = 0.4
PLAYBACK = 3.0
"""Times the simulation's own time."""
FRAME_MS = 100
WINDOW = {"width": 1280, "height": 720}
SIZE = (800, 450)
COLOURS = 127
LARGEST = 2_000_000
SETTLING = 1.0
"""Seconds in which the page takes a second click for a double tap, and in which its pictures catch
up.
"""


class Film:
    def __init__(self, page):
        self.page, self.frames, self.durations = page, [], []

    def shoot(self, milliseconds):
        picture = Image.open(io.BytesIO(self.page.screenshot())).convert("RGB")
        self.frames.append(picture.resize(SIZE, Image.Resampling.LANCZOS))
        self.durations.append(milliseconds)

    def hold(self, headline, seconds):
        self.page.wait_for_selector(f"#turn:text('{headline}')")
        time.sleep(SETTLING)
        self.shoot(1000 * seconds)

    def run_until(self, selector):
        while not self.page.is_visible(selector):
            due = time.monotonic() + FRAME_MS / 1000 * PLAYBACK / SPEED
            self.shoot(FRAME_MS)
            time.sleep(max(0.0, due - time.monotonic()))

    def save(self, path):
        """One palette and no dithering, so that what stands still costs nothing."""
        samples = [*self.frames[:: len(self.frames) // 8], self.frames[-1]]
        sheet = Image.new("RGB", (SIZE[0], SIZE[1] * len(samples)))
        for row, frame in enumerate(samples):
            sheet.paste(frame, (0, row * SIZE[1]))
        palette = sheet.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=3)
        first, *rest = (
            frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in self.frames
        )
        first.save(
            path, save_all=True, append_images=rest, duration=self.durations, loop=0, optimize=True
        )


def press(page, words):
    time.sleep(SETTLING)
    page.click(f"#choices button:has-text('{words}')")


def play(page):
    film = Film(page)
    film.hold("Build a tower", 3)
    press(page, "Start")
    page.wait_for_selector("#arm:visible")
    for number, block in enumerate(("red", "yellow", "yellow"), 1):
        film.hold("Your turn", 0.5)
        press(page, block)
        film.run_until(f"#rounds li:nth-child({number}) .gain:not(:empty)")
    film.hold("Which robot", 1.5)
    press(page, "capable")
    film.hold("it was the", 5)
    film.save(HERE / "demo.gif")

    press(page, "second tower")
    for number in range(1, 4):
        page.wait_for_selector(f"#progress:text('Round {number}')")
        press(page, "red")
    press(page, "confused")
    page.wait_for_selector("#ending[data-towers='2']:visible")
    Image.open(io.BytesIO(page.screenshot())).quantize(method=Image.Quantize.FASTOCTREE).save(
        HERE / "ending.png"
    )


def main():
    robot = ["--algorithm", "transparent", "--robot-type", "capable"]
    command = [
        sys.executable,
        "-m",
        "opaque_ros",
        "demo",
        "--interactive",
        *robot,
        "--speed",
        str(SPEED),
        "--json",
    ]
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as demo,
        sync_playwright() as driver,
    ):
        try:
            address = next(line.split()[1] for line in demo.stderr if line.startswith("Display: "))
            page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(
                viewport=WINDOW
            )
            page.set_default_timeout(90_000)
            page.goto(address)
            play(page)
        finally:
            demo.terminate()
    if (size := (HERE / "demo.gif").stat().st_size) > LARGEST:
        sys.exit(f"demo.gif has {size} bytes, and should have at most {LARGEST}")


if __name__ == "__main__":
    main()
