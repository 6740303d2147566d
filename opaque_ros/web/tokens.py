"""The operator's token, which guards every route that can move an arm or read participants' data."""

import secrets
from collections.abc import Iterable
from pathlib import Path

from aiohttp import web

from opaque_ros._files import read_text
from opaque_ros.errors import InputError


def token_for(store: Path) -> str:
    """The token kept beside a store, readable by its owner alone. It lasts, so that an open tab survives a restart."""
    path = store.with_name(f"{store.name}.token")
    try:
        path.touch(mode=0o600)
        if not (token := read_text(path, 1000).strip()):
            path.write_text(token := secrets.token_urlsafe(24))
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error
    return token


def guarded(token: str, routes: Iterable[web.RouteDef]) -> list[web.RouteDef]:
    """The same routes, answering only requests with `Authorization: Bearer <token>`."""

    def guard(route: web.RouteDef) -> web.RouteDef:
        async def check(request: web.Request) -> web.StreamResponse:
            offered = request.headers.get("Authorization", "").encode(errors="replace")
            if not secrets.compare_digest(offered, f"Bearer {token}".encode()):
                raise web.HTTPUnauthorized(text="Open the operator's address as it was printed, with its token.")
            return await route.handler(request)

        return web.route(route.method, route.path, check)

    return [guard(route) for route in routes]
