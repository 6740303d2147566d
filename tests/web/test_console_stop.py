"""The console's Stop, while its other requests wait for the store."""

import json
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from opaque_ros.study.session.console import ConsoleAction
from opaque_ros.web.console import console_routes
from opaque_ros.web.server import Server


class BlockedBench:
    """Everything but a stop waits until there has been one."""

    def __init__(self):
        self.picture, self.tables = b"", {}
        self.waiting, self.stopped = threading.Event(), threading.Event()

    def state(self, reveal):
        self.waiting.set()
        return self.stopped.wait(30)

    def carry_out(self, command):
        assert command.action is ConsoleAction.STOP
        self.stopped.set()


def test_stop_passes_every_request_that_waits():
    bench = BlockedBench()
    with (
        closing(Server(console_routes(bench, "token"))) as server,
        ThreadPoolExecutor(20) as browser,
    ):

        def ask(path, body=None):
            request = urllib.request.Request(
                server.url + path, body, {"Authorization": "Bearer token"}
            )
            with urllib.request.urlopen(request) as answer:
                return answer.read()

        polls = [browser.submit(ask, "state") for _ in range(20)]
        assert bench.waiting.wait(30)
        ask("command", json.dumps({"action": "stop"}).encode())
        assert [poll.result() for poll in polls] == [b"true"] * 20
