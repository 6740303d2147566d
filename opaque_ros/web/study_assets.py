"""What a study's pages load beside themselves: its pictures, and its words."""

import base64
import functools
from collections.abc import Callable

from aiohttp import web

from opaque_ros.io.records import to_json
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.pages.text import page_text_for, picture_key

_PICTURES_REMEMBERED = 256
_PICTURE_HEADERS = {
    # A picture's address is a hash of it, and an SVG file can hold a script.
    "Cache-Control": "private, max-age=86400, immutable",
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
    ),
}


def study_asset_routes(plan: Callable[[], Plan]) -> list[web.RouteDef]:
    """The words come before any page does, so that even a refusal to open the study is in its
    language.
    """
    scripted: Plan | None = None
    script = ""

    async def picture(request: web.Request) -> web.Response:
        for address in plan().pictures.values():
            if picture_key(address) == request.match_info["key"]:
                media, content = _decoded(address)
                return web.Response(body=content, content_type=media, headers=_PICTURE_HEADERS)
        raise web.HTTPNotFound

    async def words(_: web.Request) -> web.Response:
        nonlocal scripted, script
        if plan() is not scripted:  # A preview has a new plan after each edit.
            scripted = plan()
            script = f"export default {to_json(page_text_for(scripted, (), (), at_bench=False))};"
        return web.Response(text=script, content_type="text/javascript")

    return [web.get("/pictures/{key}", picture), web.get("/page-text.js", words)]


@functools.lru_cache(maxsize=_PICTURES_REMEMBERED)
def _decoded(address: str) -> tuple[str, bytes]:
    media, _, content = address.removeprefix("data:").partition(";base64,")
    return media, base64.b64decode(content)
