"""An aiohttp server on its own thread, with the guards that every page needs."""

import asyncio
import json
import logging
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from opaque_ros.errors import InputError, OpaqueError
from opaque_ros.study.protocol.words import english
from opaque_ros.web.tokens import network_token, token_middleware

PAGES = Path(__file__).parent / "pages"
LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 65_536

_BACKLOG = 4096
_CLOSE_SECONDS = 5
_LOOPBACK_NAMES = (LOOPBACK, "localhost", "::1")
_POLICY = "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'"
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _is_our_fault(record: logging.LogRecord) -> bool:
    """Keeps malformed HTTP, which is answered with 400, out of the operator's log."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


_LOGGER = logging.getLogger(__name__)
_LOGGER.addFilter(_is_our_fault)


def page_route(path: str, name: str, policy: str = _POLICY) -> web.RouteDef:
    """A route that serves the file `name` from pages/. Its scripts and styles are under /pages/."""

    async def handler(_: web.Request) -> web.Response:
        headers = {"Content-Security-Policy": policy}
        return web.Response(
            body=(PAGES / name).read_bytes(),
            content_type="text/html",
            charset="utf-8",
            headers=headers,
        )

    return web.get(path, handler)


class Server:
    """Serves `routes` until `close`.

    A handler's `InputError` becomes a 400 answer, and any other `OpaqueError` a 503.

    Args:
        port: 0 takes any free one.
        public_url: where an HTTPS proxy shows the routes. If it has a path, everything is served
            under that path too, so the proxy may strip it or leave it on.
        for_anyone: serve other machines without a token. Otherwise, off loopback, every request
            needs the token in `url`.

    Raises:
        InputError: when the address cannot be bound.
    """

    def __init__(
        self,
        routes: Iterable[web.AbstractRouteDef],
        host: str = LOOPBACK,
        port: int = 0,
        public_url: str = "",
        *,
        for_anyone: bool = False,
    ) -> None:
        self._public = urlsplit(public_url)
        self._hosts = (*_LOOPBACK_NAMES, self._public.hostname) if host in _LOOPBACK_NAMES else None
        token = "" if for_anyone or host in _LOOPBACK_NAMES else network_token()
        guards: list[Any] = [self._guard, token_middleware(token)] if token else [self._guard]
        application = web.Application(middlewares=guards, client_max_size=MAX_REQUEST_BYTES)
        served = [*routes, web.get("/pages/english.js", _english), web.static("/pages", PAGES)]
        application.add_routes(served)
        if path := self._public.path.rstrip("/"):
            application.add_routes([web.get(path, _add_slash)])
            under_path = web.Application()
            under_path.add_routes(served)
            application.add_subapp(path, under_path)
        application.on_response_prepare.append(_add_headers)
        self._loop = asyncio.new_event_loop()
        self._runner = web.AppRunner(
            application,
            access_log=None,
            logger=_LOGGER,
            shutdown_timeout=0.1,
            handler_cancellation=True,
        )
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        try:
            bound = asyncio.run_coroutine_threadsafe(self._listen(host, port), self._loop).result()
        except (OSError, OverflowError) as error:
            self.close()
            raise InputError(f"cannot serve on {host}, port {port}: {error}") from error
        address = f"[{host}]" if ":" in host else host
        query = f"?token={token}" if token else ""
        self.url = f"http://{address}:{bound}/{query}"

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result(
            timeout=_CLOSE_SECONDS
        )
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join(timeout=_CLOSE_SECONDS)
        self._loop.close()

    async def _listen(self, host: str, port: int) -> int:
        await self._runner.setup()
        await web.TCPSite(self._runner, host, port, backlog=_BACKLOG).start()
        return int(self._runner.addresses[0][1])

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            host, own_origin = request.url.host, str(request.url.origin())
        except ValueError as error:
            raise web.HTTPBadRequest(text="The Host header is malformed.") from error
        # Another site can point its own name at 127.0.0.1, or post from the visitor's browser.
        if self._hosts and host not in self._hosts:
            raise web.HTTPForbidden(text="This page is served to this machine only.")
        public_origin = f"{self._public.scheme}://{self._public.netloc}"
        if request.headers.get("Origin", own_origin) not in (own_origin, public_origin):
            raise web.HTTPForbidden(text="Requests from other sites are refused.")
        try:
            return await handler(request)
        except InputError as error:
            raise web.HTTPBadRequest(text=str(error)) from error
        except OpaqueError as error:
            raise web.HTTPServiceUnavailable(text=str(error)) from error


async def _english(_: web.Request) -> web.Response:
    """The pages' default text, which a study may override."""
    return web.Response(
        text=f"export default {json.dumps(english())};", content_type="text/javascript"
    )


async def _add_slash(request: web.Request) -> web.Response:
    """Redirect /study to /study/, since the pages use relative URLs."""
    raise web.HTTPFound(request.rel_url.with_path(f"{request.path}/").with_query(request.query))


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
