"""`opaque online`: serves a study that participants take in their own browsers."""

import argparse
import gc
import re
import signal
import threading
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

from opaque_ros.errors import InputError
from opaque_ros.io.resources import shipped_path
from opaque_ros.study.session.online import OnlineStudy
from opaque_ros.study.session.study import load_plan_for
from opaque_ros.study.store.event_log import EventLog

_CONNECTIONS = 16_384
_GC_THRESHOLDS = (10_000, 50, 100)
_SIMULATED = "-simulated"


def _shipped_protocols() -> str:
    """Their names, for a command's help."""
    return ", ".join(
        sorted(path.stem for path in shipped_path("config", "protocols").glob("*.yaml"))
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    choices = f"{_shipped_protocols()} or a file (default: %(default)s)"
    parser.add_argument("protocol", nargs="?", default="driving", help=choices)
    parser.add_argument(
        "--store",
        type=Path,
        metavar="FILE",
        help=(
            f"created or continued (default: PROTOCOL.sqlite, or PROTOCOL{_SIMULATED}.sqlite for a "
            "dry run)"
        ),
    )
    parser.add_argument(
        "--host", default="127.0.0.1", help="the address to serve on (default: %(default)s)"
    )
    parser.add_argument(
        "--port", type=int, default=8080, help="default: %(default)s; 0 takes a free one"
    )
    parser.add_argument(
        "--public-url", default="", metavar="URL", help="where an HTTPS proxy shows this server"
    )
    parser.add_argument(
        "--simulated", action="store_true", help="mark everyone as simulated, for a dry run"
    )


def run(arguments: argparse.Namespace) -> None:
    from opaque_ros.web.online import online_routes
    from opaque_ros.web.server import Server
    from opaque_ros.web.tokens import operator_token

    public = arguments.public_url.rstrip("/")
    if public and not re.fullmatch(r"https?://[^/?#\s]+(/[\w.~-]+)*", public, re.ASCII):
        raise InputError(
            "--public-url must be like https://study.example.org or https://example.org/study/, "
            f"found {public!r}"
        )
    store = arguments.store or Path(
        f"{Path(arguments.protocol).stem}{_SIMULATED * arguments.simulated}.sqlite"
    )
    plan = load_plan_for(arguments.protocol, store)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _allow_many_connections()
    with closing(EventLog(store, exclusive=True)) as log:
        study, token = OnlineStudy(log, plan, arguments.simulated), operator_token(store)
        routes = online_routes(
            study, token, secure=public.startswith("https"), path=urlsplit(public).path
        )
        _collect_garbage_seldom()
        server = Server(routes, arguments.host, arguments.port, public, for_anyone=True)
        with closing(server), suppress(KeyboardInterrupt):
            url = f"{public}/" if public else server.url
            lines = [f"Participants: {url}", f"Operator: {url}operator#{token}", f"Store: {store}"]
            if study.needs_id:
                lines.append(
                    "A link must carry the participant's id, as "
                    f"{plan.protocol.recruiting.id_parameter}."
                )
            print(*lines, sep="\n", flush=True)
            threading.Event().wait()


def _collect_garbage_seldom() -> None:
    """A full collection holds every request up while it goes through the roster and each
    connection.
    """
    gc.freeze()
    gc.set_threshold(*_GC_THRESHOLDS)


def _allow_many_connections() -> None:
    """A process may usually open 1,024 files, and each participant's connection is one.

    Windows has no such limit.
    """
    with suppress(ImportError, ValueError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _CONNECTIONS if hard == resource.RLIM_INFINITY else min(_CONNECTIONS, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
