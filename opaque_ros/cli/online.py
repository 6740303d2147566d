"""`opaque online`: serves a study that participants take in their own browsers."""

import argparse
import re
import signal
import threading
from contextlib import closing, suppress
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.study.conduct.online import OnlineStudy
from opaque_ros.study.design.plan import load_plan
from opaque_ros.study.storage.store import EventLog


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("protocol", nargs="?", default="driving", help="driving (default), horizons, trust or a file")
    parser.add_argument("--store", type=Path, metavar="FILE", help="created or continued (default: PROTOCOL.sqlite)")
    parser.add_argument("--host", default="127.0.0.1", help="the address to serve on (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8080, help="default: %(default)s; 0 takes a free one")
    parser.add_argument("--public-url", default="", metavar="URL", help="where an HTTPS proxy shows this server")
    parser.add_argument("--simulated", action="store_true", help="mark everyone as simulated, for a dry run")


def run(arguments: argparse.Namespace) -> None:
    from opaque_ros.web.online import online_routes
    from opaque_ros.web.server import Server
    from opaque_ros.web.tokens import token_for

    public = arguments.public_url.rstrip("/")
    if public and not re.fullmatch(r"https?://[^/?#\s]+", public):
        raise InputError(f"--public-url must be like https://study.example.org, with no path; found {public!r}")
    plan = load_plan(arguments.protocol)
    store = arguments.store or Path(f"{Path(arguments.protocol).stem}.sqlite")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with closing(EventLog(store)) as log:
        study, token = OnlineStudy(log, plan, arguments.simulated), token_for(store)
        routes = online_routes(study, token, secure=public.startswith("https"))
        with closing(Server(routes, arguments.host, arguments.port, public)) as server, suppress(KeyboardInterrupt):
            url = f"{public}/" if public else server.url
            print(f"Participants: {url}\nOperator: {url}operator#{token}\nStore: {store}", flush=True)
            threading.Event().wait()
