"""Access tokens: the operator's, and the one for any page served beyond this machine."""

import re
import secrets
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from opaque_ros.errors import InputError
from opaque_ros.io.files import keep_private, read_text
from opaque_ros.io.overwrite_guard import OWNER_ONLY_FOLDER, state_folder

_COOKIE = "opaque_token"
_SECRET_BYTES = 24
_SECRET = "[A-Za-z0-9_-]{32}"
_MAX_FILE_BYTES = 1000


def new_secret() -> str:
    return secrets.token_urlsafe(_SECRET_BYTES)


def secret_in_cookie(request: web.Request, name: str) -> str:
    """The cookie of this name, if it holds a `new_secret`.

    A browser also sends the cookies of the whole domain, and aiohttp 3.9 drops them all when one is
    oddly spelt.
    """
    cookies = ";".join(request.headers.getall("Cookie", ()))
    found = re.findall(rf"(?:^|;)\s*{re.escape(name)}=({_SECRET})\s*(?=;|$)", cookies)
    return found[-1] if found else ""


def operator_token(store: Path) -> str:
    """The token for every route that can move an arm or read participants' data."""
    return _stored_token(store.with_name(f"{store.name}.token"))


def network_token() -> str:
    """This user's token for pages that other machines can reach."""
    return _stored_token(state_folder() / "network.token")


def _stored_token(path: Path) -> str:
    """Read or create a token in a private file, so that an open tab survives a restart."""
    try:
        path.parent.mkdir(OWNER_ONLY_FOLDER, parents=True, exist_ok=True)
        keep_private(path)
        token = read_text(path, _MAX_FILE_BYTES).strip()
        if not token:
            token = new_secret()
            path.write_text(token)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error
    return token


def token_middleware(token: str) -> Callable[[web.Request, Handler], Awaitable[web.StreamResponse]]:
    """A middleware that requires `?token=` in the address, or the cookie that such an address
    leaves.

    So a page's pictures and event streams, which cannot send a header, need to know nothing of it.
    """

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        if _matches(secret_in_cookie(request, _COOKIE), token):
            return await handler(request)
        if not _matches(request.query.get("token", ""), token):
            raise web.HTTPForbidden(text="Open the address as it was printed, with its token.")
        response = await handler(request)
        response.set_cookie(_COOKIE, token, httponly=True, samesite="Lax")
        return response

    return check


def require_token(token: str, routes: Iterable[web.RouteDef]) -> list[web.RouteDef]:
    """The same routes, answering only requests with `Authorization: Bearer <token>`."""

    def guard(route: web.RouteDef) -> web.RouteDef:
        async def check(request: web.Request) -> web.StreamResponse:
            if not _matches(request.headers.get("Authorization", ""), f"Bearer {token}"):
                raise web.HTTPUnauthorized(
                    text="Open the operator's address as it was printed, with its token."
                )
            return await route.handler(request)

        return web.route(route.method, route.path, check)

    return [guard(route) for route in routes]


def _matches(offered: str, token: str) -> bool:
    return secrets.compare_digest(offered.encode(errors="replace"), token.encode())
