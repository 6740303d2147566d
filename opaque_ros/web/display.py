"""The score display: one page, the state that it draws, and the camera's latest picture."""

import asyncio
import json
import math
import time
from collections.abc import Callable

from aiohttp import web

from opaque_ros.io.records import from_json, to_plain
from opaque_ros.study.protocol.questions import read_answers
from opaque_ros.study.protocol.words import Words
from opaque_ros.web.screen import ButtonPress, Controls, PersonMove, Screen, Submission
from opaque_ros.web.server import Server, page_route

_POLL_SECONDS = 0.05
_KEEP_ALIVE_SECONDS = 1.0
_VIEWER_TIMEOUT_SECONDS = 3.0


class Display:
    """Serves whatever was last put in `screen` and the pictures.

    The callbacks run on the server's thread.
    """

    def __init__(
        self,
        host: str,
        port: int,
        on_press: Callable[[ButtonPress], None],
        on_submission: Callable[[Submission], None],
        on_move: Callable[[PersonMove], None] = lambda _: None,
    ) -> None:
        self.screen = Screen()
        self.picture = self.arm_picture = b""
        self._arm_asked_at = -math.inf
        self._on_press, self._on_submission, self._on_move = on_press, on_submission, on_move
        self.server = Server(
            [
                web.get("/", self._page),
                web.get("/state", self._state),
                web.get("/events", self._events),
                web.get("/camera.jpg", self._camera),
                web.get("/arm.jpg", self._arm),
                web.post("/press", self._press),
                web.post("/move", self._move),
                web.post("/sheet", self._submission),
            ],
            host,
            port,
        )

    @property
    def arm_is_watched(self) -> bool:
        """Whether a page has lately asked for `arm_picture`."""
        return time.monotonic() - self._arm_asked_at < _VIEWER_TIMEOUT_SECONDS

    async def _page(self, request: web.Request) -> web.StreamResponse:
        # Visitors have a separate page, so that what they are told never reaches a participant.
        name = (
            "participant/display/display.html"
            if self.screen.controls is Controls.NONE
            else "participant/visitor/visit.html"
        )
        return await page_route("/", name).handler(request)

    async def _state(self, _: web.Request) -> web.Response:
        return web.json_response(to_plain(self.screen))

    async def _events(self, request: web.Request) -> web.StreamResponse:
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        sent, waited = None, 0.0
        try:
            await response.write(b"retry: 500\n\n")
            while True:
                if self.screen != sent or waited >= _KEEP_ALIVE_SECONDS:
                    sent, waited = self.screen, 0.0
                    await response.write(f"data: {json.dumps(to_plain(sent))}\n\n".encode())
                await asyncio.sleep(_POLL_SECONDS)
                waited += _POLL_SECONDS
        except ConnectionError:
            return response

    async def _camera(self, _: web.Request) -> web.Response:
        return _jpeg(self.picture)

    async def _arm(self, _: web.Request) -> web.Response:
        self._arm_asked_at = time.monotonic()
        return _jpeg(self.arm_picture)

    async def _press(self, request: web.Request) -> web.Response:
        if self.screen.controls is Controls.NONE:
            raise web.HTTPForbidden(text="This display takes no input.")
        self._on_press(from_json(ButtonPress, await request.read(), "the request"))
        return web.Response(status=204)

    async def _move(self, request: web.Request) -> web.Response:
        self._on_move(from_json(PersonMove, await request.read(), "the request"))
        return web.Response(status=204)

    async def _submission(self, request: web.Request) -> web.Response:
        submission, shown = (
            from_json(Submission, await request.read(), "the request"),
            self.screen.page,
        )
        if shown and submission.ticket == shown.ticket:
            answers = read_answers(
                shown.questions, submission.answers, Words(shown.page_text.words)
            )
            self._on_submission(Submission(submission.ticket, answers, seconds=submission.seconds))
        return web.Response(status=204)


def _jpeg(picture: bytes) -> web.Response:
    if not picture:
        return web.Response(status=204)
    return web.Response(body=picture, content_type="image/jpeg")
