"""The routes of a protocol's preview: a list of its pages, beside the participant's view."""

from collections.abc import Callable
from dataclasses import dataclass

from aiohttp import web

from opaque_ros.io.records import from_json, from_plain, to_json
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.session.preview import Preview
from opaque_ros.web.screen import Submission
from opaque_ros.web.server import page_route
from opaque_ros.web.study_assets import study_asset_routes

_ALLOW_OWN_FRAME = "default-src 'self'; img-src 'self' data:; frame-ancestors 'self'"


@dataclass(frozen=True)
class _Position:
    seat: int = 0
    stop: str = "0"
    visit: str = ""


def preview_routes(plan: Plan, reload: Callable[[], Plan]) -> list[web.RouteDef]:
    """Each page load calls `reload`, so that it shows the protocol's latest edit or its error."""
    preview = Preview(plan)

    async def outline(request: web.Request) -> web.Response:
        nonlocal preview
        if "reload" in request.query:
            preview = Preview(reload())
        return _json(preview.outline(_position(request).seat))

    async def show(request: web.Request) -> web.Response:
        position = _position(request)
        return _json(preview.page(position.seat, position.stop, position.visit))

    async def receive(request: web.Request) -> web.Response:
        position, submission = (
            _position(request),
            from_json(Submission, await request.read(), "the request"),
        )
        return _json(
            preview.receive(
                position.seat,
                position.stop,
                position.visit,
                submission.ticket,
                submission.answers,
                submission.move,
            )
        )

    return [
        page_route("/", "operator/preview.html"),
        page_route("/participant", "participant/online/online.html", _ALLOW_OWN_FRAME),
        *study_asset_routes(lambda: preview.plan),
        web.get("/outline", outline),
        web.get("/page", show),
        web.post("/sheet", receive),
    ]


def _position(request: web.Request) -> _Position:
    return from_plain(
        _Position,
        {key: value for key, value in request.query.items() if key != "reload"},
        "the address",
    )


def _json(value: object) -> web.Response:
    return web.json_response(text=to_json(value))
