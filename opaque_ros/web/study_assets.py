"""The routes of what a study's pages load: its pictures, and its text in its own language."""

import base64
import functools
from collections.abc import Callable

from aiohttp import web

from opaque_ros.io.records import to_json
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.pages.page import page_text_for, picture_key

_CACHED_PICTURES = 256
_PICTURE_HEADERS = {
    # A picture's address is a hash of it, and an SVG file can hold a script.
    "Cache-Control": "private, max-age=86400, immutable",
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
    ),
}


def study_asset_routes(plan: Callable[[], Plan]) -> list[web.RouteDef]:
    """The text loads before any page does, so that even a refusal is in the study's language."""
    script_plan: Plan | None = None
    script = ""

    async def picture(request: web.Request) -> web.Response:
        for address in plan().pictures.values():
            if picture_key(address) == request.match_info["key"]:
                media, content = _decoded(address)
                return web.Response(body=content, content_type=media, headers=_PICTURE_HEADERS)
        raise web.HTTPNotFound

    async def page_text(_: web.Request) -> web.Response:
        nonlocal script_plan, script
        if plan() is not script_plan:  # A preview has a new plan after each edit.
            script_plan = plan()
            script = (
                f"export default {to_json(page_text_for(script_plan, (), (), at_bench=False))};"
            )
        return web.Response(text=script, content_type="text/javascript")

    return [web.get("/pictures/{key}", picture), web.get("/page-text.js", page_text)]


@functools.lru_cache(maxsize=_CACHED_PICTURES)
def _decoded(address: str) -> tuple[str, bytes]:
    """The media type and content of a data URL."""
    media, _, content = address.removeprefix("data:").partition(";base64,")
    return media, base64.b64decode(content)
