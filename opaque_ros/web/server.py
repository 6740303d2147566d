"""An aiohttp server on its own thread, with the guards that every page needs."""

import asyncio
import threading
from collections.abc import Iterable
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from opaque_ros.errors import InputError

PAGES = Path(__file__).parent / "pages"
LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 16_384

_LOOPBACK_NAMES = (LOOPBACK, "localhost", "::1")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def page(path: str, name: str) -> web.RouteDef:
    """A route that serves the file `name` from pages/. Its scripts and styles are under /pages/."""

    async def handler(_: web.Request) -> web.Response:
        return web.Response(body=(PAGES / name).read_bytes(), content_type="text/html", charset="utf-8")

    return web.get(path, handler)


class Server:
    """Serves `routes` until `close`. Port 0 takes any free one. A handler's `InputError` becomes a 400 answer.

    Raises:
        InputError: when the address cannot be bound.
    """

    def __init__(self, routes: Iterable[web.AbstractRouteDef], host: str = LOOPBACK, port: int = 0) -> None:
        self._local = host in _LOOPBACK_NAMES
        application = web.Application(middlewares=[self._guard], client_max_size=MAX_REQUEST_BYTES)
        application.add_routes([*routes, web.static("/pages", PAGES)])
        application.on_response_prepare.append(_add_headers)
        self._loop = asyncio.new_event_loop()
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.1, handler_cancellation=True)
        self._loop.run_until_complete(self._runner.setup())
        try:
            self._loop.run_until_complete(web.TCPSite(self._runner, host, port).start())
        except (OSError, OverflowError) as error:
            self._loop.close()
            raise InputError(f"cannot serve on {host}, port {port}: {error}") from error
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._runner.addresses[0][1]}/"
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result(timeout=5)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join(timeout=5)
        self._loop.close()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        # Another site can point its own name at 127.0.0.1, or post from the visitor's browser.
        if self._local and request.url.host not in _LOOPBACK_NAMES:
            raise web.HTTPForbidden(text="This page is served to this machine only.")
        if request.headers.get("Origin", str(request.url.origin())) != str(request.url.origin()):
            raise web.HTTPForbidden(text="Requests from other sites are refused.")
        try:
            return await handler(request)
        except InputError as error:
            raise web.HTTPBadRequest(text=str(error)) from error


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
