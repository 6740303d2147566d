"""The routes of a study that participants take in their own browsers."""

import hashlib
import re
import secrets
import time

from aiohttp import web

from opaque_ros._records import from_json, to_plain
from opaque_ros.errors import InputError
from opaque_ros.study.conduct.online import OnlineStudy, Visitor
from opaque_ros.study.conduct.progress import progress
from opaque_ros.web.screen import Sheet
from opaque_ros.web.server import page
from opaque_ros.web.tokens import guarded

REQUESTS_A_SECOND = 20
ARRIVALS_A_SECOND = 300
_COOKIE = "opaque_visitor"
_COOKIE_SECONDS = 30 * 24 * 3600


class _Rate:
    """Counts each key's requests in the present second."""

    def __init__(self) -> None:
        self._second, self._counts = 0, dict[str, int]()

    def check(self, key: str, limit: int) -> None:
        if (second := int(time.monotonic())) != self._second:
            self._second, self._counts = second, {}
        self._counts[key] = self._counts.get(key, 0) + 1
        if self._counts[key] > limit:
            raise web.HTTPTooManyRequests(text="Too many requests. Please wait a moment.", headers={"Retry-After": "1"})


def online_routes(study: OnlineStudy, token: str, secure: bool = False) -> list[web.RouteDef]:
    """`secure` keeps the visitor's cookie to HTTPS."""
    rate = _Rate()

    def visitor(request: web.Request, cookie: str) -> Visitor:
        who = study.visitor(hashlib.sha256(cookie.encode()).hexdigest(), request.query)
        rate.check(who.key, REQUESTS_A_SECOND)
        if not study.knows(who):
            rate.check("", ARRIVALS_A_SECOND)
        return who

    async def show(request: web.Request) -> web.Response:
        cookie = _cookie(request) or secrets.token_urlsafe(24)
        response = web.json_response(to_plain(study.page(visitor(request, cookie))))
        response.set_cookie(_COOKIE, cookie, max_age=_COOKIE_SECONDS, httponly=True, samesite="Lax", secure=secure)
        return response

    async def receive(request: web.Request) -> web.Response:
        if not (cookie := _cookie(request)):
            raise InputError("This study needs cookies, to remember your place. Please allow them and reload.")
        sheet = from_json(Sheet, await request.read(), "the request")
        shown = study.receive(visitor(request, cookie), sheet.ticket, sheet.answers, sheet.move)
        return web.json_response(to_plain(shown))

    async def report(_: web.Request) -> web.Response:
        return web.json_response(to_plain(progress(study.roster, time.time())))

    return [
        page("/", "online.html"),
        web.get("/page", show),
        web.post("/sheet", receive),
        page("/operator", "progress.html"),
        *guarded(token, [web.get("/progress", report)]),
    ]


def _cookie(request: web.Request) -> str:
    cookie = request.cookies.get(_COOKIE, "")
    return cookie if re.fullmatch(r"[A-Za-z0-9_-]{32}", cookie) else ""
