"""Times rehearsal and analysis as whole commands, and holds 200 simulated participants online at once.

python benchmarks/studies.py
"""

import asyncio
import random
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import aiohttp
import numpy as np
import pandas as pd
from aiohttp import web
from statsmodels.stats.anova import AnovaRM

from opaque_ros.study.analysis.inference import repeated_anova
from opaque_ros.study.conduct.rehearsal import Temperament, rehearse
from opaque_ros.study.design.plan import load_plan
from opaque_ros.study.storage.roster import read_roster
from opaque_ros.study.storage.store import EventLog

OPAQUE = [sys.executable, "-m", "opaque_ros"]
PARTICIPANTS = 200
THINKING = (0.3, 1.2)
"""Seconds before each move: faster than people, for the animation alone takes 0.75."""
ANSWERS = {
    "consent": "I agree",
    "control": "Both choices added together",
    "confused": "Only go forward",
    "preference": "4",
}


def timed(label, work):
    began = time.monotonic()
    work()
    print(f"{label}: {time.monotonic() - began:.3f} s", flush=True)


def commands(folder):
    def command(*words):
        return lambda: subprocess.run([*OPAQUE, *words], cwd=folder, check=True, capture_output=True)

    timed("Rehearsing 100, report included", command("study", "rehearse", "--participants", "100"))
    with closing(EventLog(folder / "many.sqlite", durable=False)) as log:
        rehearse(log, load_plan("towers"), 1000, list(Temperament), seed=0)
    timed("Analysing 1,000, report included", command("analyze", "many.sqlite"))

    cells = np.random.default_rng(0).normal(size=(100, 2, 3, 2))
    frame = pd.DataFrame([(*index, value) for index, value in np.ndenumerate(cells)], columns=list("sabcy"))
    timed("Three-way ANOVA of 100", lambda: repeated_anova(cells, "abc"))
    timed("The same by statsmodels' AnovaRM", AnovaRM(frame, "y", "s", list("abc")).fit)


async def participant(url, number, waits, bare):
    draw, link = random.Random(number), {"PROLIFIC_PID": f"simulated-{number}"}
    await asyncio.sleep(draw.uniform(0, 2))
    async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True), raise_for_status=True) as browser:
        page = await (await browser.get(url + "page", params=link)).json()
        for _ in range(10 if bare else 100):
            await asyncio.sleep(draw.uniform(*THINKING))
            reply = {"move": draw.choice(["left", "forward", "right"])} if page["playing"] else {"answers": ANSWERS}
            began = time.monotonic()
            page = await (
                await browser.post(url + "sheet", params=link, json={"ticket": page["ticket"], **reply})
            ).json()
            if "move" in reply:
                waits.append(time.monotonic() - began)
            if page["ended"]:
                return


async def crowd(label, url, bare=False):
    waits = []
    await asyncio.gather(*(participant(url, number, waits, bare) for number in range(PARTICIPANTS)))
    median, slow = 1000 * np.percentile(waits, [50, 99])
    print(f"{label}: {len(waits)} moves, median {median:.1f} ms, 99th percentile {slow:.1f} ms")


async def bare_server():
    async def answer(_):
        return web.json_response({"ticket": "", "playing": True, "ended": False})

    application = web.Application()
    application.add_routes([web.get("/page", answer), web.post("/sheet", answer)])
    await (runner := web.AppRunner(application)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    await crowd("aiohttp, storing nothing", f"http://127.0.0.1:{runner.addresses[0][1]}/", bare=True)
    await runner.cleanup()


def online(folder):
    words = [*OPAQUE, "online", "--port", "0", "--simulated"]
    with subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            asyncio.run(crowd(f"{PARTICIPANTS} participants at once", server.stdout.readline().split()[-1]))
        finally:
            server.kill()
    everyone = read_roster(folder / "driving.sqlite").participants.values()
    print(f"Moves stored after SIGKILL: {sum(len(done.moves) for each in everyone for _, _, done in each.plays())}")
    asyncio.run(bare_server())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        commands(Path(scratch))
        online(Path(scratch))
