"""`opaque online`: serves a study that participants take in their own browsers."""

import argparse
import gc
import re
import signal
import threading
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

from opaque_ros.cli.studies.prepare import add_protocol_argument
from opaque_ros.errors import InputError
from opaque_ros.study.session.online import OnlineStudy
from opaque_ros.study.session.study import load_plan_for
from opaque_ros.study.store.event_log import EventLog

_MAX_CONNECTIONS = 16_384
_GC_THRESHOLDS = (10_000, 50, 100)
_PUBLIC_URL = re.compile(r"https?://[^/?#\s]+(/[\w.~-]+)*", re.ASCII)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_protocol_argument(parser, default="driving")
    parser.add_argument(
        "--store",
        type=Path,
        metavar="FILE",
        help="created or continued (default: PROTOCOL.sqlite, or PROTOCOL-simulated.sqlite)",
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

    public_url = arguments.public_url.rstrip("/")
    if public_url and not _PUBLIC_URL.fullmatch(public_url):
        raise InputError(
            "--public-url must be like https://study.example.org or https://example.org/study/, "
            f"found {public_url!r}"
        )
    suffix = "-simulated.sqlite" if arguments.simulated else ".sqlite"
    store = arguments.store or Path(Path(arguments.protocol).stem + suffix)
    plan = load_plan_for(arguments.protocol, store)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _raise_open_file_limit()
    with closing(EventLog(store, exclusive=True)) as log:
        study, token = OnlineStudy(log, plan, arguments.simulated), operator_token(store)
        _make_garbage_collection_rare()
        is_https, path = public_url.startswith("https"), urlsplit(public_url).path
        routes = online_routes(study, token, secure=is_https, path=path)
        server = Server(routes, arguments.host, arguments.port, public_url, for_anyone=True)
        with closing(server), suppress(KeyboardInterrupt):
            url = f"{public_url}/" if public_url else server.url
            lines = [f"Participants: {url}", f"Operator: {url}operator#{token}", f"Store: {store}"]
            if study.needs_id:
                parameter = plan.protocol.recruiting.id_parameter
                lines.append(f"A link must carry the participant's id, as {parameter}.")
            print(*lines, sep="\n", flush=True)
            threading.Event().wait()


def _make_garbage_collection_rare() -> None:
    """A full collection stalls every request, for 0.3 s with a thousand participants connected."""
    gc.freeze()
    gc.set_threshold(*_GC_THRESHOLDS)


def _raise_open_file_limit() -> None:
    """Each participant's connection is an open file, and the usual limit is 1,024."""
    with suppress(ImportError, ValueError):  # Windows has neither the module nor the limit.
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _MAX_CONNECTIONS if hard == resource.RLIM_INFINITY else min(_MAX_CONNECTIONS, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
