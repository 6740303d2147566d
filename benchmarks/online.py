"""Sends crowds of simulated participants to `opaque online` on loopback, and kills it midway.

    python benchmarks/online.py --folder DIR

DIR must be on a real disk. The baseline is an aiohttp server that stores nothing.
"""

import argparse
import asyncio
import gc
import json
import os
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

from opaque_ros.io.resources import shipped_path
from opaque_ros.study.store.roster import read_roster

THINKING_SECONDS = (0.75, 1.75)
"""Seconds before each reply. The page's animation alone takes 0.75."""
ANSWERS = {
    "consent": "I agree",
    "control": "Both choices added together",
    "confused": "Only go forward",
    "preference": "4",
}
BARE_SERVER = """
import socket
from aiohttp import web
async def answer(_):
    return web.json_response({"ticket": "", "playing": True, "ended": False})
application = web.Application()
application.add_routes([web.get("/page", answer), web.post("/sheet", answer)])
listener = socket.create_server(("127.0.0.1", 0), backlog=4096)
print(f"http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
web.run_app(application, sock=listener, backlog=4096, print=None, access_log=None)
"""


class Browser:
    """One kept-alive connection.

    A full HTTP client would take more of the shared processors than the server does.
    """

    def __init__(self, name, reader, writer):
        self.name, self._reader, self._writer, self._cookie = name, reader, writer, ""

    async def ask(self, route, sent=None):
        body = json.dumps(sent) if sent else ""
        lines = [
            f"{'POST' if sent else 'GET'} /{route}?PROLIFIC_PID={self.name} HTTP/1.1",
            "Host: 127.0.0.1",
            f"Cookie: {self._cookie}",
            f"Content-Length: {len(body)}",
            "",
            body,
        ]
        self._writer.write("\r\n".join(lines).encode())
        head = (await self._reader.readuntil(b"\r\n\r\n")).decode()
        assert head.startswith("HTTP/1.1 200"), head
        if cookie := re.search(r"Set-Cookie: ([^;]+)", head):
            self._cookie = cookie[1]
        length = int(re.search(r"Content-Length: (\d+)", head)[1])
        return json.loads(await self._reader.readexactly(length))


class Crowd:
    """`size` participants arrive within `spread` seconds, and send up to `replies` each."""

    def __init__(self, size, spread, replies):
        self.size, self.spread, self.replies = size, spread, replies
        self.moves, self.enrolments = [], []
        self.acknowledged = Counter()
        self.seconds_to_enrol_all = 0.0

    async def visit(self, url, server, kill_after=None):
        self.began = time.monotonic()
        if kill_after:
            asyncio.get_running_loop().call_later(kill_after, server.kill)
        await asyncio.gather(
            *(self._take_part(urlsplit(url).port, number) for number in range(self.size))
        )

    async def _take_part(self, port, number):
        rng = random.Random(number)
        await asyncio.sleep(rng.uniform(0, self.spread))
        with suppress(ConnectionError, asyncio.IncompleteReadError):
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            browser = Browser(f"simulated-{number}", reader, writer)
            page = await browser.ask("page")
            while not page["ended"] and self.acknowledged[browser.name] < self.replies:
                await asyncio.sleep(rng.uniform(*THINKING_SECONDS))
                move = rng.choice(["left", "forward", "right"]) if page["playing"] else ""
                began = time.monotonic()
                page = await browser.ask(
                    "sheet",
                    {"ticket": page["ticket"], "move": move, "answers": {} if move else ANSWERS},
                )
                self.acknowledged[browser.name] += 1
                if move:
                    self.moves.append(time.monotonic() - began)
                elif self.acknowledged[browser.name] == 1:
                    self.enrolments.append(time.monotonic() - began)
                    self.seconds_to_enrol_all = time.monotonic() - self.began
            writer.close()


@contextmanager
def serving(folder, *arguments):
    with subprocess.Popen(
        [sys.executable, *arguments], cwd=folder, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server.stdout.readline().split()[-1], server
        finally:
            server.kill()


def percentiles(waits):
    median, slow = 1000 * np.percentile(waits, [50, 99])
    return f"{len(waits):,}, median {median:.1f} ms, 99th percentile {slow:.1f} ms"


def measure(folder, label, crowd, kill_after=None):
    store = folder / f"{label}.sqlite"
    command = ["online", "crowd.yaml", "--port", "0", "--simulated", "--store", store]
    with serving(folder, "-m", "opaque_ros", *command) as (url, server):
        asyncio.run(crowd.visit(url, server, kill_after))
    stored = {
        name: len(person.moves) + sum(len(result.moves) or 1 for result in person.results)
        for name, person in read_roster(store).participants.items()
    }
    lost = (crowd.acknowledged - Counter(stored)).total()
    print(f"{label}: load {os.getloadavg()[0]:.1f}")
    print(f"  enrolments: {percentiles(crowd.enrolments)}")
    print(f"  all enrolled after {crowd.seconds_to_enrol_all:.1f} s")
    print(f"  moves: {percentiles(crowd.moves)}")
    print(
        f"  replies acknowledged: {crowd.acknowledged.total():,}; lost after SIGKILL: {lost}",
        flush=True,
    )


def main(folder):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    gc.disable()  # A pause in these clients would be measured as the server's.
    protocol = shipped_path("config", "protocols", "driving.yaml").read_text()
    (folder / "crowd.yaml").write_text(protocol.replace("capacity: 1000", "capacity: 2000"))
    measure(folder, "1,000 at once", Crowd(1000, spread=2, replies=100))
    measure(
        folder,
        "2,000 arrivals, killed in mid-move",
        Crowd(2000, spread=10, replies=100),
        kill_after=20,
    )
    crowd = Crowd(1000, spread=2, replies=10)
    with serving(folder, "-c", BARE_SERVER) as (url, server):
        asyncio.run(crowd.visit(url, server))
    print(f"aiohttp, storing nothing, 1,000 at once:\n  moves: {percentiles(crowd.moves)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--folder", type=Path, default=Path())
    with tempfile.TemporaryDirectory(dir=parser.parse_args().folder) as scratch:
        main(Path(scratch).resolve())
