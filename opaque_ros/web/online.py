"""The routes of a study that participants take in their own browsers."""

import hashlib
import logging
import re
import time
from collections.abc import Awaitable
from dataclasses import dataclass, replace

from aiohttp import web

from opaque_ros.errors import InputError
from opaque_ros.io.records import from_json, to_json
from opaque_ros.study.pages.page import Page
from opaque_ros.study.session.online import OnlineStudy, Visitor
from opaque_ros.study.session.progress import study_progress
from opaque_ros.study.store.database import StoreError
from opaque_ros.web.screen import Submission
from opaque_ros.web.server import page_route
from opaque_ros.web.study_assets import study_asset_routes
from opaque_ros.web.tokens import new_secret, require_token, secret_in_cookie

REQUESTS_A_SECOND = 20
ARRIVALS_A_SECOND = 2000
"""A recruiting platform may send a thousand people at once, with two requests each."""
_COOKIE = "opaque_visitor"
_COOKIE_SECONDS = 30 * 24 * 3600


@dataclass(frozen=True)
class _Resumption:
    code: str


@dataclass(frozen=True)
class _Release:
    id: str


class _RateLimiter:
    """Refuses a key's requests past a limit within one second."""

    def __init__(self, refusal: str) -> None:
        self._refusal = refusal
        self._second, self._counts = 0, dict[str, int]()

    def check(self, key: str, limit: int) -> None:
        if (second := int(time.monotonic())) != self._second:
            self._second, self._counts = second, {}
        self._counts[key] = self._counts.get(key, 0) + 1
        if self._counts[key] > limit:
            raise web.HTTPTooManyRequests(text=self._refusal, headers={"Retry-After": "1"})


def online_routes(
    study: OnlineStudy, token: str, secure: bool = False, path: str = ""
) -> list[web.RouteDef]:
    """The participants' routes, and the operator's behind `token`.

    `secure` restricts the visitor's cookie to HTTPS. `path` is the prefix under which a proxy
    serves the study.
    """
    site = _Handlers(study, secure, path)
    return [
        page_route("/", "participant/online/online.html"),
        *study_asset_routes(lambda: study.roster.plan),
        web.get("/page", site.show),
        web.post("/sheet", site.receive),
        web.post("/resume", site.resume),
        web.post("/leave", site.leave),
        page_route("/operator", "operator/progress.html"),
        *require_token(
            token, [web.get("/progress", site.report), web.post("/release", site.release)]
        ),
    ]


class _Handlers:
    def __init__(self, study: OnlineStudy, secure: bool, path: str) -> None:
        self._say = study.roster.plan.protocol.wording.say
        self._study = study
        self._secure = secure
        self._limiter = _RateLimiter(self._say("too_fast"))
        # A browser sends a study under /a/ the cookie of one under / as well, so each needs a name
        # of its own.
        self._cookie_name = _COOKIE + re.sub(r"\W", "_", path, flags=re.ASCII)
        self._logged_problem = ""

    async def show(self, request: web.Request) -> web.Response:
        cookie = self._cookie(request) or new_secret()
        visitor = self._visitor(request, cookie)
        if self._study.is_next_person(visitor):
            cookie = new_secret()
            visitor = self._visitor(request, cookie)
        return self._with_cookie(_json(self._study.page(visitor)), cookie)

    async def receive(self, request: web.Request) -> web.Response:
        submission = from_json(Submission, await request.read(), "the request")
        visitor = self._sender(request)
        reply = self._study.receive(
            visitor, submission.ticket, submission.answers, submission.move, submission.seconds
        )
        return await self._after_commit(reply)

    async def resume(self, request: web.Request) -> web.Response:
        resumption = from_json(_Resumption, await request.read(), "the request")
        return await self._after_commit(self._study.resume(self._sender(request), resumption.code))

    async def leave(self, _: web.Request) -> web.Response:
        """Make a shared browser forget whoever has been using it."""
        if not self._study.roster.plan.protocol.recruiting.shared_browser:
            raise InputError(self._say("own_browser"))
        return self._with_cookie(_json({}), new_secret())

    async def report(self, _: web.Request) -> web.Response:
        return _json(
            replace(study_progress(self._study.roster, time.time()), problem=self._study.problem)
        )

    async def release(self, request: web.Request) -> web.Response:
        release = from_json(_Release, await request.read(), "the request")
        return _json({"resume_code": await self._study.release(release.id)})

    async def _after_commit(self, next_page: Awaitable[Page]) -> web.Response:
        """Answer with the next page. A store's error is logged, and never shown to participants."""
        try:
            return _json(await next_page)
        except StoreError as error:
            raise web.HTTPServiceUnavailable(
                text=self._say("unsaved"), headers={"Retry-After": "3"}
            ) from error
        finally:
            if self._study.problem != self._logged_problem:
                self._logged_problem = self._study.problem
                logging.getLogger(__name__).error(
                    "opaque: %s", self._logged_problem or "the store is written to again"
                )

    def _sender(self, request: web.Request) -> Visitor:
        if not (cookie := self._cookie(request)):
            raise InputError(self._say("needs_cookies"))
        return self._visitor(request, cookie)

    def _visitor(self, request: web.Request, cookie: str) -> Visitor:
        visitor = self._study.visitor(hashlib.sha256(cookie.encode()).hexdigest(), request.query)
        self._limiter.check(visitor.key, REQUESTS_A_SECOND)
        if not self._study.knows(visitor):
            self._limiter.check("", ARRIVALS_A_SECOND)
        return visitor

    def _cookie(self, request: web.Request) -> str:
        return secret_in_cookie(request, self._cookie_name)

    def _with_cookie(self, response: web.Response, cookie: str) -> web.Response:
        # With no path of its own, a cookie goes to the folder of the address that set it, wherever
        # a proxy puts that.
        response.set_cookie(
            self._cookie_name,
            cookie,
            path="",
            max_age=_COOKIE_SECONDS,
            httponly=True,
            samesite="Lax",
            secure=self._secure,
        )
        return response


def _json(value: object) -> web.Response:
    return web.json_response(text=to_json(value))
